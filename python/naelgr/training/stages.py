"""The paper's three stages: PRN, then NAN, then ARN, each with the others held still."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..dsp import Integers
from ..errors import InputError
from ..families.registry import registry
from ..networks.loading import load_ensemble, save_network, torch_device
from ..networks.model_file import ModelCard, ModelPath, read_card
from ..networks.nael import NAN, PRN, RELIABLE, UNRELIABLE, Ensemble
from ..pdw import UNKNOWN
from .dataset import Dataset, simulated
from .loop import claim, optimise
from .own_data import OwnBurst
from .recipe import Recipe, Stage

_EASY_WEIGHT = 0.1  # how often ARN sees a pulse that NAN trusts, against one that it distrusts


class Verdicts(NamedTuple):
    """What a trained PRN made of a dataset, and whether it was right."""

    gradient_maps: Tensor
    scores: Tensor
    truth: Tensor


def train(
    recipe: Recipe,
    output: Path,
    work: Path,
    device: str = "cpu",
    jobs: int = 1,
    start: ModelPath = None,
    own: Sequence[OwnBurst] = (),
) -> None:
    """Train an ensemble and write it to `output`. A run resumes from what it left in `work`.

    A recipe with no model fine-tunes `start`. The labels of `own` that it lacks become classes.
    """
    target = torch_device(device)
    torch.manual_seed(recipe.seed)
    torch.backends.cudnn.deterministic = True
    card = _card(recipe.model or read_card(start), own, is_new=recipe.model is not None)
    ensemble = Ensemble(card.layout, len(card.classes)).eval()
    if recipe.model is None:
        _inherit(ensemble, load_ensemble(start))
    origin = [] if recipe.model else [ensemble.prn.classifier.weight.detach().numpy().tobytes()]
    claim(work, recipe, *origin, *(burst.label.encode() + burst.window.tobytes() for burst in own))
    ensemble.to(device=target, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def examples(name: str, number: int, stage: Stage) -> Dataset:
        seed = (recipe.seed, number)
        return simulated(card, stage.examples, seed, work / f"{name}.npy", jobs, own)

    def run(name: str, number: int, stage: Stage, loss: Callable[[Generator], Tensor]) -> None:
        network = ensemble.get_submodule(name)
        optimise(network, loss, stage, (recipe.seed, number), work / f"{name}.safetensors")

    data = examples("prn", 0, recipe.prn)
    run("prn", 0, recipe.prn, _prn_loss(ensemble.prn, data, recipe.prn.batch))
    # NAN learns where PRN fails, which shows only on pulses that PRN has not seen.
    verdicts = prn_verdicts(ensemble.prn, examples("nan", 1, recipe.nan))
    run("nan", 1, recipe.nan, nan_loss(ensemble.nan, verdicts, recipe.nan.batch))
    data = examples("arn", 2, recipe.arn)
    run("arn", 2, recipe.arn, _arn_loss(ensemble, data, recipe.arn.batch))
    save_network(output, card, ensemble)


def _card(card: ModelCard, own: Sequence[OwnBurst], is_new: bool) -> ModelCard:
    labels = dict.fromkeys(burst.label for burst in own)
    forgotten = [name for name in card.classes if name not in (*registry().radar, UNKNOWN, *labels)]
    if forgotten and not is_new:
        raise InputError(
            f"the model would forget {', '.join(forgotten)}: give their recordings too"
        )
    return replace(card, classes=tuple(dict.fromkeys([*card.classes, *labels])))


@torch.no_grad()
def _inherit(ensemble: Ensemble, trained: Ensemble) -> None:
    """Take over trained weights. New classes start blank, and NAN afresh if there are any."""
    fresh = ensemble.state_dict()
    is_wider = ensemble.prn.classifier.out_features > trained.prn.classifier.out_features
    for name, tensor in trained.state_dict().items():
        if ".classifier." in name:
            fresh[name].zero_()[: len(tensor)] = tensor
        elif not (is_wider and name.startswith("nan.")):
            fresh[name].copy_(tensor)


def _batch(data: Dataset, rows: Integers, prn: PRN) -> tuple[Tensor, Tensor]:
    device = prn.classifier.weight.device
    images = torch.from_numpy(data.images[rows]).to(device).float()[:, None]
    return images, torch.from_numpy(data.targets[rows]).to(device)


def _prn_loss(prn: PRN, data: Dataset, batch: int) -> Callable[[Generator], Tensor]:
    def loss(rng: Generator) -> Tensor:
        images, targets = _batch(data, rng.integers(len(data.targets), size=batch), prn)
        return cross_entropy(prn(images).scores, targets)

    return loss


@torch.no_grad()
def prn_verdicts(prn: PRN, data: Dataset) -> Verdicts:
    """Run a trained PRN over a whole dataset."""
    parts = []
    for rows in np.array_split(np.arange(len(data.targets)), len(data.targets) // 32 + 1):
        images, targets = _batch(data, rows, prn)
        proposal = prn(images)
        truth = torch.where(proposal.scores.argmax(1) == targets, RELIABLE, UNRELIABLE)
        parts.append((proposal.gradient_map, proposal.scores, truth))
    return Verdicts(*map(torch.cat, zip(*parts, strict=True)))


def nan_loss(nan: NAN, verdicts: Verdicts, batch: int) -> Callable[[Generator], Tensor]:
    """NAN's task: tell whether PRN was right."""

    def loss(rng: Generator) -> Tensor:
        rows = torch.from_numpy(rng.integers(len(verdicts.truth), size=batch))
        verdict = nan(verdicts.gradient_maps[rows], verdicts.scores[rows])
        return cross_entropy(verdict, verdicts.truth[rows])

    return loss


def _arn_loss(ensemble: Ensemble, data: Dataset, batch: int) -> Callable[[Generator], Tensor]:
    verdicts = prn_verdicts(ensemble.prn, data)
    with torch.no_grad():
        pairs = zip(verdicts.gradient_maps.split(4096), verdicts.scores.split(4096), strict=True)
        doubt = torch.cat([ensemble.nan(*pair).softmax(1)[:, UNRELIABLE] for pair in pairs])
    # The weights depend on the image alone, so ARN's probabilities stay calibrated.
    shares = np.cumsum(np.clip(20 * doubt.cpu().numpy(), _EASY_WEIGHT, 1), dtype=float)

    def loss(rng: Generator) -> Tensor:
        rows = np.searchsorted(shares, rng.random(batch) * shares[-1])
        images, targets = _batch(data, rows, ensemble.prn)
        with torch.no_grad():
            proposal = ensemble.prn(images)
        return cross_entropy(ensemble.arn(proposal.early, proposal.late), targets)

    return loss
