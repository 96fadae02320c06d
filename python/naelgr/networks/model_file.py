"""Model files: safetensors that carry their class list, image recipe, layout and format version."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from ..errors import InputError
from ..imaging.image import ImageRecipe
from .layout import Layout

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "nael.safetensors"

ModelPath = str | os.PathLike[str] | None


@dataclass(frozen=True)
class ModelCard:
    """All that is needed to rebuild an ensemble around its weights, and to feed it."""

    classes: tuple[str, ...]
    image: ImageRecipe
    layout: Layout


def model_path(path: ModelPath) -> Path:
    """The file that `path` names; the shipped model if it is empty."""
    return Path(path).expanduser() if path else SHIPPED_MODEL


def read_card(path: ModelPath = None) -> ModelCard:
    """Read a model's description, without its weights and without torch."""
    file = model_path(path)
    if not file.is_file():
        raise InputError(f"{file}: no such model file")
    try:
        with safetensors.safe_open(file, "numpy") as opened:
            header = json.loads((opened.metadata() or {})["naelgr"])
        version, kind = int(header["format_version"]), header["kind"]
        if version > FORMAT_VERSION:
            raise InputError(f"{file} has model format {version}; upgrade gr-naelgr to read it")
        if kind != "nael":
            raise InputError(f"{file} holds a {kind} model, not a NAEL ensemble")
        classes = tuple(map(str, header["classes"]))
        return ModelCard(classes, ImageRecipe(**header["image"]), Layout(**header["layout"]))
    except safetensors.SafetensorError as error:
        raise InputError(f"{file} is not a whole safetensors file: {error}") from error
    except (KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{file} is not a gr-naelgr model: it has no valid model card") from error


def read_weights(path: ModelPath = None) -> dict[str, NDArray[Any]]:
    """A model's tensors by name."""
    return safetensors.numpy.load_file(model_path(path))


def write_model(path: Path, card: ModelCard, weights: Mapping[str, NDArray[Any]]) -> None:
    """Write a model file. What was at `path` stays until the new file is whole."""
    header = {"format_version": FORMAT_VERSION, "kind": "nael", **asdict(card)}
    write_tensors(path, weights, {"naelgr": json.dumps(header)})


def write_tensors(path: Path, tensors: Mapping[str, NDArray[Any]], header: dict[str, str]) -> None:
    """Replace `path` with a safetensors file in one step."""
    partial = path.with_name(path.name + ".partial")
    ordered = {name: tensor.copy(order="C") for name, tensor in tensors.items()}
    partial.write_bytes(safetensors.numpy.save(ordered, header))
    partial.replace(path)
