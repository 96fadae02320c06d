"""Between model files and torch modules."""

from pathlib import Path

import torch

from ..errors import InputError
from .model_file import ModelCard, ModelPath, model_path, read_card, read_weights, write_model
from .nael import Ensemble


def load_ensemble(path: ModelPath = None) -> Ensemble:
    """The ensemble in a model file, ready for inference on the CPU."""
    card = read_card(path)
    weights = {name: torch.from_numpy(array) for name, array in read_weights(path).items()}
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{model_path(path)}: some weights are NaN or infinite")
    with torch.device("meta"):  # nothing is allocated, and torch's random state is left alone
        ensemble = Ensemble(card.layout, len(card.classes))
    try:
        ensemble.load_state_dict(weights, assign=True)
    except RuntimeError as error:
        raise InputError(f"{model_path(path)}: the weights do not fit the model card") from error
    return ensemble.float().eval()


def save_ensemble(path: Path, card: ModelCard, ensemble: Ensemble) -> None:
    """Write an ensemble as a model file."""
    weights = {name: tensor.cpu().numpy() for name, tensor in ensemble.state_dict().items()}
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
