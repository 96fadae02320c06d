"""Between model files and torch modules."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch
from torch import nn

from ..errors import InputError
from .model_file import (
    SHIPPED_SCFNET,
    ModelCard,
    ModelPath,
    ScfCard,
    model_path,
    read_card,
    read_scf_card,
    read_weights,
    write_model,
)
from .nael import Ensemble
from .scfnet import variants

Network = TypeVar("Network", bound=nn.Module)


def load_ensemble(path: ModelPath = None) -> Ensemble:
    """The ensemble in a model file, ready for inference on the CPU."""
    card = read_card(path)
    return _loaded(model_path(path), lambda: Ensemble(card.layout, len(card.classes)))


def load_scfnets(path: ModelPath = None) -> nn.ModuleDict:
    """The `variants` of SCFNet in a model file."""
    card = read_scf_card(path)
    return _loaded(
        model_path(path, SHIPPED_SCFNET), lambda: variants(len(card.classes), card.width)
    )


def _loaded(file: Path, build: Callable[[], Network]) -> Network:
    weights = {name: torch.from_numpy(array) for name, array in read_weights(file).items()}
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{file}: some weights are NaN or infinite")
    try:
        with torch.device("meta"):  # nothing is allocated, and torch's random state is left alone
            network = build()
        network.load_state_dict(weights, assign=True)
    except (RuntimeError, IndexError, ValueError) as error:
        raise InputError(f"{file}: the weights do not fit the model card") from error
    return network.float().eval().requires_grad_(False)


def save_network(path: Path, card: ModelCard | ScfCard, network: nn.Module) -> None:
    """Write a network as a model file."""
    weights = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    write_model(path, card, weights)


def torch_device(name: str) -> torch.device:
    """The device called `name`, if this machine has it."""
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        reason = str(error).splitlines()[0].split(". ")[0][:120]
        raise InputError(f"device {name!r} cannot be used: {reason}") from error
    return device
