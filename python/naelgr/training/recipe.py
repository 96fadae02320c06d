"""Training recipes: YAML files that fix an ensemble's shape, its data and its schedule."""

from pathlib import Path
from typing import Annotated

import msgspec
import msgspec.yaml

from ..errors import InputError
from ..families.linear import Linear
from ..families.registry import registry
from ..networks.model_file import SHIPPED_MODEL, ModelCard, ScfCard
from ..pdw import UNKNOWN
from ..yaml_files import bounded_yaml

_SHIPPED = ("compact", "paper", "fine-tune", "scfnet")
_LARGEST_FILE = 1  # megabytes

_Seed = Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]


class Stage(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One network's schedule."""

    examples: Annotated[int, msgspec.Meta(ge=2, le=100_000_000)]
    steps: Annotated[int, msgspec.Meta(ge=1, le=100_000_000)]
    batch: Annotated[int, msgspec.Meta(ge=2, le=65_536)]
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=100)]
    weight_decay: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.02


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Everything that decides the trained weights."""

    seed: _Seed
    prn: Stage
    nan: Stage
    arn: Stage
    model: ModelCard | None = None  # left out for fine-tuning


class ScfRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The same for SCFNet."""

    seed: _Seed
    model: ScfCard
    scfnet: Stage


def read_recipe(name: str | Path) -> Recipe | ScfRecipe:
    """Read a recipe file, or a shipped recipe by name."""
    file = SHIPPED_MODEL.with_name(f"{name}.yml") if name in _SHIPPED else Path(name)
    text = bounded_yaml(file, _LARGEST_FILE)
    try:
        entries = msgspec.yaml.decode(text, type=dict | None) or {}
        kind: type[Recipe | ScfRecipe] = ScfRecipe if "scfnet" in entries else Recipe
        recipe: Recipe | ScfRecipe = msgspec.convert(entries, kind, strict=False)
    except (msgspec.DecodeError, ValueError, LookupError, AttributeError) as error:
        # PyYAML lets the last three out for a value such as `2024-13-01` or `!!bool maybe`.
        raise InputError(f"{file}: {' '.join(str(error).split())}") from error
    known = Linear.labels if kind is ScfRecipe else (*registry().radar, UNKNOWN)
    strange = sorted(set(recipe.model.classes if recipe.model else ()) - set(known))
    if strange:
        raise InputError(f"{file}: there is no waveform called {', '.join(strange)}")
    return recipe
