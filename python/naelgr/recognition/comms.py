"""Name the keyed signals among those that are not radar: SCFNet beside a likelihood test."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ..dsp import Floats, Samples, softmax
from ..families.cw import CW
from ..families.registry import registry
from ..families.waveform import KeyedFit
from ..imaging.region import Region
from ..networks.layout import SCF_SYMBOLS
from ..networks.model_file import ModelPath, read_scf_card
from ..networks.runtime import open_scf_runtime
from ..pdw import UNKNOWN, Label, Pdw

_NETWORK_WEIGHT = 0.3  # it sees the same symbols as the likelihood test
_MODEL_ERROR = 1 / 4000  # a symbol: no real burst follows its constellation's density exactly
_MERE_GUESS = 0.5  # a radar label with less confidence than this does not stand in the way


def network_input(symbols: Samples) -> Floats:
    """I and Q of 1,024 symbols. A shorter burst is repeated."""
    filled = np.resize(symbols, SCF_SYMBOLS)
    return np.stack([filled.real, filled.imag])


def is_unnamed(pdw: Pdw) -> bool:
    """Whether the radar stage left the burst open. What it calls CW may be the carrier of ASK."""
    return pdw.modulation == CW or _is_open(pdw.label)


def _is_open(label: Label | None) -> bool:
    return label is None or label.modulation == UNKNOWN or label.confidence < _MERE_GUESS


class CommsClassifier:
    """Labels the signals that carry data."""

    def __init__(self, model: ModelPath = None, device: str = "cpu") -> None:
        self.card = read_scf_card(model)
        self.network = open_scf_runtime(model, device)

    def label(self, regions: Sequence[Region]) -> list[list[Pdw]]:
        """The signals in each region. One that is not keyed keeps its record."""
        return [self.signals_in(region) for region in regions]

    def signals_in(self, region: Region) -> list[Pdw]:
        """The same for one region."""
        pdw, step = region.pdw, region.pdw.decimation
        samples = region.samples[pdw.lead_in :][: round(pdw.length / step) or None]
        families = dict.fromkeys(registry().keyed.values())
        fits = (family.fit(samples, pdw.noise_density / step or None) for family in families)
        best = max(filter(None, fits), key=lambda each: each.fit.match.evidence, default=None)
        if best is None:
            return [pdw]
        shares, (waveform, match) = self._shares(best), best.fit
        name = max(shares, key=shares.__getitem__)
        if not (_is_open(pdw.label) or name in registry().keyed[name].with_carrier):
            return [pdw]
        parameters = registry().scaled(waveform.parameters, 1 / step)
        label = Label(name, shares[name], parameters, pdw.label.arn_ran if pdw.label else None)
        moved = 0.0 if pdw.is_piece else match.carrier / step
        return [replace(pdw, label=label, center=pdw.center + moved)]

    def _shares(self, best: KeyedFit) -> dict[str, float]:
        """The probability of each label. SCFNet has its say where the family is its own."""
        is_trained = self.card.classes[0] in best.fit.waveform.labels
        labels = self.card.classes if is_trained else best.fit.waveform.labels
        odds = np.array([best.evidence.get(label, -np.inf) for label in labels])
        odds /= 1 + _MODEL_ERROR * len(best.symbols)
        if is_trained:
            odds += _NETWORK_WEIGHT * self.network(network_input(best.symbols))
        return dict(zip(labels, softmax(odds).tolist(), strict=True))
