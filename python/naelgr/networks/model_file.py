"""Model files: safetensors that carry their class list, image recipe, layout and format version."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from ..errors import InputError, in_range
from ..files import replacing
from ..imaging.image import ImageRecipe
from .layout import Layout

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "nael.safetensors"
SHIPPED_SCFNET = SHIPPED_MODEL.with_name("scfnet.safetensors")

_MOST_CLASSES, _WIDEST_SCFNET = 1000, 512

ModelPath = str | Path | None


@dataclass(frozen=True)
class ModelCard:
    """All that is needed to rebuild an ensemble around its weights, and to feed it."""

    classes: tuple[str, ...]
    image: ImageRecipe
    layout: Layout

    def __post_init__(self) -> None:
        _check_classes(self.classes)
        self.layout.check(self.image.size)


@dataclass(frozen=True)
class ScfCard:
    """The same for SCFNet. `width` is the channels in each branch."""

    classes: tuple[str, ...]
    width: int

    def __post_init__(self) -> None:
        _check_classes(self.classes)
        in_range("width", self.width, 1, _WIDEST_SCFNET)


def _check_classes(classes: tuple[str, ...]) -> None:
    in_range("the number of classes", len(classes), 1, _MOST_CLASSES)


Card = TypeVar("Card", ModelCard, ScfCard)
_KINDS = {ModelCard: "nael", ScfCard: "scfnet"}


def model_path(path: ModelPath, shipped: Path = SHIPPED_MODEL) -> Path:
    """The file that `path` names; the shipped model if it is empty."""
    return Path(path).expanduser() if path else shipped


def read_card(path: ModelPath = None) -> ModelCard:
    """Read a NAEL model's description, without its weights and without torch."""
    return _read_card(model_path(path), ModelCard)


def read_scf_card(path: ModelPath = None) -> ScfCard:
    """Read an SCFNet model's description."""
    return _read_card(model_path(path, SHIPPED_SCFNET), ScfCard)


def _read_card(file: Path, kind: type[Card]) -> Card:
    if not file.is_file():
        raise InputError(f"{file}: no such model file")
    try:
        with safetensors.safe_open(file, "numpy") as opened:
            header = msgspec.json.decode((opened.metadata() or {})["naelgr"])
        version = header["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(f"{file} has model format {version}; upgrade gr-naelgr to read it")
        if header["kind"] != _KINDS[kind]:
            raise InputError(f"{file} holds a {header['kind']} model, not a {_KINDS[kind]} one")
        return msgspec.convert(header, kind)
    except safetensors.SafetensorError as error:
        raise InputError(f"{file} is not a whole safetensors file: {error}") from error
    except msgspec.ValidationError as error:
        raise InputError(f"{file} has no valid model card: {error}") from error
    except (KeyError, TypeError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(f"{file} is not a gr-naelgr model: it has no valid model card") from error


def read_weights(path: ModelPath = None) -> dict[str, NDArray[Any]]:
    """A model's tensors by name."""
    return safetensors.numpy.load_file(model_path(path))


def write_model(path: Path, card: ModelCard | ScfCard, weights: Mapping[str, NDArray[Any]]) -> None:
    """Write a model file. What was at `path` stays until the new file is whole."""
    header = {"format_version": FORMAT_VERSION, "kind": _KINDS[type(card)], **asdict(card)}
    write_tensors(path, weights, {"naelgr": json.dumps(header)})


def write_tensors(path: Path, tensors: Mapping[str, NDArray[Any]], header: dict[str, str]) -> None:
    """Replace `path` with a safetensors file in one step."""
    ordered = {name: tensor.copy(order="C") for name, tensor in tensors.items()}
    with replacing(path) as partial:
        partial.write_bytes(safetensors.numpy.save(ordered, header))
