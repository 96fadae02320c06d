"""The comms protocol, and the SCFNet paper's ablation beside cumulants and the Bayes bound."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from ..dsp import Floats, Samples
from ..families.linear import Linear, constellation
from ..networks.loading import load_scfnets
from ..networks.model_file import ModelPath
from ..pdw import UNKNOWN
from ..recognition.classifier import Classifier
from ..recognition.comms import network_input
from ..symbols.likelihood import Observed
from ..training.scfnet import bare_symbols
from . import trials
from .statistics import Share, share

ABLATION_SNRS = (-10, -5, 0, 5, 10, 20)
ABLATION_OFFSETS = (0, 1e-4, 3e-4, 1e-3, 1e-2)  # cycles a symbol, at 10 dB
_NETWORKS = {"iq": "IQ alone", "constellation": "Constellation alone", "fused": "Fused"}
_RATE_TOLERANCE = 0.005


def _named_or_unknown(kind: str, index: int, rng: Generator) -> trials.Trial:
    """Many of these bursts are too short to prove their family."""
    return trials.foreign(kind, index, rng)._replace(answers=(kind, UNKNOWN))


_PROTOCOLS: dict[str, trials.Protocol] = {
    **{f"Es/N0 of {snr_db} dB": partial(trials.comms, snr_db) for snr_db in (20, 10, 5, 0)},
    "Whole range, with drift, 25 dB": trials.varied_comms,
    **{
        f"{kind} gets no other label, 5 dB": partial(_named_or_unknown, kind)
        for kind in ("FSK", "OFDM")
    },
    "noise stays unknown, 5 dB": partial(trials.foreign, "noise"),
}


def study_comms(classifier: Classifier, model: ModelPath, count: int, seed: int) -> dict[str, Any]:
    """Whole bursts through both stages, then bare symbols through each rival."""
    bursts = {}
    for name, protocol in _PROTOCOLS.items():
        right, in_time = [], []
        for trial in trials.trials(name, protocol, count, seed):
            answer = trial.answer(classifier)
            right.append(trial.accepts(answer))
            if trial.symbol_rate:
                error = answer.parameters.get("symbol_rate", 0) / trial.symbol_rate - 1
                in_time.append(abs(error) <= _RATE_TOLERANCE)
        bursts[name] = {"accuracy": share(right), "symbol_rate": share(in_time)}
    assert classifier.comms is not None
    ablate = partial(_ablation, load_scfnets(model), classifier.comms.card.classes, count, seed)
    return {
        "bursts": bursts,
        "by_snr": {snr_db: ablate(snr_db, 0) for snr_db in ABLATION_SNRS},
        "by_offset": {offset: ablate(10, offset) for offset in ABLATION_OFFSETS},
    }


def _ablation(
    networks: torch.nn.ModuleDict,
    classes: tuple[str, ...],
    count: int,
    seed: int,
    snr_db: float,
    offset: float,
) -> dict[str, Share]:
    """The bound is told the carrier, so it sees the same symbols with no offset."""
    truth = [Linear.labels[index % len(Linear.labels)] for index in range(count)]

    def drawn(offset: float) -> list[Samples]:
        rng = trials.generator(f"ablation {snr_db}", seed)
        return [bare_symbols(label, rng, snr_db, offset) for label in truth]

    def accuracy(decide: Callable[[Samples], str], bursts: list[Samples]) -> Share:
        return share(
            [decide(symbols) == label for symbols, label in zip(bursts, truth, strict=True)]
        )

    bursts = drawn(offset)
    batches = torch.from_numpy(np.stack([network_input(symbols) for symbols in bursts])).split(32)
    results = {}
    for key, name in _NETWORKS.items():
        answers = torch.cat([networks[key](batch).argmax(1) for batch in batches]).tolist()
        results[name] = share(
            [classes[a] == label for a, label in zip(answers, truth, strict=True)]
        )
    results["Cumulants"] = accuracy(partial(by_cumulants, snr_db=snr_db), bursts)
    results["Bayes bound"] = accuracy(partial(_by_known_likelihood, snr_db=snr_db), drawn(0))
    return results


def _by_known_likelihood(symbols: Samples, snr_db: float) -> str:
    observed = Observed(symbols, 0.5)
    return max(Linear.labels, key=lambda label: observed.known(constellation(label), snr_db))


def by_cumulants(symbols: Samples, snr_db: float) -> str:
    """The class whose cumulants are nearest. Told the SNR, as Gaussian noise only scales them."""
    measured = _cumulants(symbols, 1 / (1 + 10 ** (-snr_db / 10)))
    return min(
        Linear.labels,
        key=lambda c: np.sum((_cumulants(constellation(c).points, 1) - measured) ** 2),
    )


def _cumulants(z: Samples, signal: float) -> Floats:
    """|C10|, |C20|, |C40| and C42, over the signal's power."""
    m20, m21 = np.mean(z**2), np.mean(abs(z) ** 2)
    c40, c42 = np.mean(z**4) - 3 * m20**2, np.mean(abs(z) ** 4) - abs(m20) ** 2 - 2 * m21**2
    return np.array(
        [abs(z.mean()) / signal**0.5, abs(m20) / signal, abs(c40) / signal**2, c42 / signal**2]
    )
