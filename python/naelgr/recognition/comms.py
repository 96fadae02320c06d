"""Name the signals that are not radar: each keyed family's evidence, and SCFNet beside it."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ..continuous.steady import Kind
from ..dsp import Floats, Samples, softmax, wrapped
from ..families.cw import CW
from ..families.registry import registry
from ..families.waveform import KeyedFit
from ..imaging.region import Region
from ..networks.layout import SCF_SYMBOLS
from ..networks.model_file import ModelPath, read_scf_card
from ..networks.runtime import open_scf_runtime
from ..pdw import UNKNOWN, Label, Pdw, runners_up
from ..symbols.excerpt import Excerpt, excerpt_of
from .portraits import PortraitLabels

_NETWORK_WEIGHT = 0.3  # it sees the same symbols as the likelihood test
_MODEL_ERROR = 1 / 4000  # a symbol: no real burst follows its constellation's density exactly
_FOREIGN = 3.0  # nats for a Gaussian signal, which stands for all that no family describes
_OVER_RADAR = 60.0  # nats: a radar pulse with echoes is not Gaussian either
_WELL_EXPLAINED = 0.75  # of a burst's energy: a radar label that explains so much stands
_CLEAR = 3.0  # SNR in its own band, under which no keyed family could overrule a radar's fit
_MERE_GUESS = 0.5  # a radar label with less confidence than this does not stand in the way


def network_input(symbols: Samples) -> Floats:
    """I and Q of 1,024 symbols. A shorter burst is repeated."""
    filled = np.resize(symbols, SCF_SYMBOLS)
    return np.stack([filled.real, filled.imag])


def is_unnamed(pdw: Pdw) -> bool:
    """Whether the radar stage left the burst open, or its label is open to challenge.

    What it calls CW may be the carrier of AM or ASK. A fit that leaves much of a clear burst
    unexplained may be to a part of FSK or LoRa.
    """
    if pdw.label is None or pdw.modulation == CW or _is_open(pdw.label):
        return True
    is_clear = pdw.snr >= _CLEAR * pdw.bandwidth
    return is_clear and (pdw.label.explained or 1.0) < _WELL_EXPLAINED


def _is_open(label: Label | None) -> bool:
    return label is None or label.modulation == UNKNOWN or label.confidence < _MERE_GUESS


class CommsClassifier:
    """Labels the signals that carry data."""

    def __init__(self, model: ModelPath = None, device: str = "cpu") -> None:
        self.card = read_scf_card(model)
        self._portraits = PortraitLabels()
        self.network = open_scf_runtime(model, device)

    def label(self, regions: Sequence[Region]) -> list[list[Pdw]]:
        """The signals in each region. One that is not keyed keeps its record."""
        return [self.signals_in(region) for region in regions]

    def signals_in(self, region: Region) -> list[Pdw]:
        """The same for one region."""
        pdw, portrait = region.pdw, region.portrait
        if portrait is None:
            return self._named(region)
        if portrait.kind != Kind.EXCERPT:
            return [pdw]
        samples, noise, step, _ = portrait
        own = replace(pdw, length=len(samples) * step, decimation=step, noise_density=noise * step)
        label = self._portraits.of(
            portrait, lambda: self._named(Region(own, samples))[0].label, pdw.modulation
        )
        return [replace(pdw, label=label)]

    def _named(self, region: Region) -> list[Pdw]:
        pdw, step = region.pdw, region.pdw.decimation
        samples = region.samples[pdw.lead_in :][: round(pdw.length / step) or None]
        is_open = _is_open(pdw.label)
        needed = _FOREIGN if is_open or pdw.modulation == CW else _OVER_RADAR
        excerpt = excerpt_of(samples, pdw.noise_density / step or None)
        found = _explain(excerpt, needed) if excerpt else None
        if found is None:
            return [pdw]
        best, shares = found
        if best.symbols is not None and self.card.classes[0] in best.evidence:
            shares = self._with_network(shares, best.symbols)
        name, (waveform, match) = max(shares, key=shares.__getitem__), best.fit
        arn_ran = pdw.label.arn_ran if pdw.label else None
        label = Label(name, shares[name], {}, arn_ran, runners_up=runners_up(shares))
        if name == UNKNOWN:
            is_refuted = pdw.modulation == CW and UNKNOWN in best.evidence
            return [replace(pdw, label=label) if is_refuted else pdw]
        if not (is_open or name in registry().keyed[name].rivals_radar):
            return [pdw]
        label = replace(label, parameters=registry().scaled(waveform.parameters, 1 / step))
        moved = 0.0 if pdw.is_piece else match.carrier / step
        return [
            replace(pdw, label=label, center=wrapped(pdw.center + moved) if moved else pdw.center)
        ]

    def _with_network(self, shares: dict[str, float], symbols: Samples) -> dict[str, float]:
        """SCFNet has its say on how its own classes divide their share."""
        own = np.array([shares[label] for label in self.card.classes])
        odds = np.log(own + 1e-300) + _NETWORK_WEIGHT * self.network(network_input(symbols))
        divided = (softmax(odds) * own.sum()).tolist()
        return shares | dict(zip(self.card.classes, divided, strict=True))


def _explain(excerpt: Excerpt, needed: float) -> tuple[KeyedFit, dict[str, float]] | None:
    """The best family's fit, and the probability of each label.

    A label has to beat a Gaussian signal of the same spectrum by the `needed` nats.
    """
    families = dict.fromkeys(registry().keyed.values())
    tried = (each for each in families if excerpt.line[1] <= each.most_in_a_line)
    fits = [fit for family in tried if (fit := family.explain(excerpt))]
    if not fits:
        return None
    best = max(fits, key=lambda each: each.fit.match.evidence)
    evidence = {UNKNOWN: excerpt.evidence(excerpt.gaussian_cost) + needed}
    for fit in fits:
        evidence |= {
            name: max(each, evidence.get(name, each)) for name, each in fit.evidence.items()
        }
    count = len(excerpt if best.symbols is None else best.symbols)
    shares = softmax(np.array([*evidence.values()]) / (1 + _MODEL_ERROR * count))
    return best, dict(zip(evidence, shares.tolist(), strict=True))
