"""Name PSK, QAM and ASK among the bursts that are not radar: SCFNet beside a likelihood test."""

from collections.abc import Sequence

import numpy as np

from ..burst import Burst, Fields
from ..dsp import Floats, Samples, softmax
from ..fields import PIECE
from ..labels import UNKNOWN
from ..networks.layout import SCF_SYMBOLS
from ..networks.model_file import ModelPath, read_scf_card
from ..networks.runtime import open_scf_runtime
from ..symbols.keying import find_keying

_NETWORK_WEIGHT = 0.3  # it sees the same symbols as the likelihood test
_MODEL_ERROR = 1 / 4000  # a symbol: no real burst follows its constellation's density exactly
_MERE_GUESS = 0.5  # a radar label with less confidence than this does not stand in the way


def network_input(symbols: Samples) -> Floats:
    """I and Q of 1,024 symbols. A shorter burst is repeated."""
    filled = np.resize(symbols, SCF_SYMBOLS)
    return np.stack([filled.real, filled.imag])


def burst_samples(burst: Burst) -> tuple[Samples, float | None]:
    """The samples without their padding, and the noise density as power a sample, if known."""
    fields, rate = burst.fields, burst.fields["sample_rate"]
    first = int(fields.get("lead_in", 0))
    after = first + round(fields["duration"] * rate) if "duration" in fields else None
    density = fields.get("noise_density")
    return burst.samples[first:after], None if density is None else 10 ** (density / 10) * rate


def is_unnamed(fields: Fields) -> bool:
    """Whether the radar stage left the burst open. What it calls CW may be the carrier of ASK."""
    return fields.get("modulation") == "CW" or _is_open(fields)


def _is_open(fields: Fields) -> bool:
    label = fields.get("modulation", UNKNOWN)
    return bool(label == UNKNOWN or fields.get("confidence", 1.0) < _MERE_GUESS)


class CommsClassifier:
    """Labels linearly keyed bursts."""

    def __init__(self, model: ModelPath = None, device: str = "cpu") -> None:
        self.card = read_scf_card(model)
        self.network = open_scf_runtime(model, device)

    def label(self, bursts: Sequence[Burst]) -> list[Fields]:
        """The fields that name each burst, or none."""
        return [self._label(burst) for burst in bursts]

    def _label(self, burst: Burst) -> Fields:
        keying = find_keying(*burst_samples(burst))
        if keying is None:
            return {}
        evidence = np.array([keying.evidence.get(name, -np.inf) for name in self.card.classes])
        evidence /= 1 + _MODEL_ERROR * len(keying.symbols.values)
        shares = softmax(evidence + _NETWORK_WEIGHT * self.network(network_input(keying.aligned)))
        if not (_is_open(burst.fields) or self.card.classes[shares.argmax()] == "4ASK"):
            return {}
        rate = burst.fields["sample_rate"]
        fields = {
            "modulation": self.card.classes[shares.argmax()],
            "confidence": float(shares.max()),
            "parameters": {"symbol_rate": keying.symbols.rate * rate},
        }
        if not burst.fields.get(PIECE):
            fields["center_frequency"] = (
                burst.fields.get("center_frequency", 0.0) + keying.center * rate
            )
        return fields
