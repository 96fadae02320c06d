"""Bring bursts to the rate and level that a demodulator expects."""

import math

import numpy as np
import soxr

from ..dsp import Floats, Samples, power
from ..errors import InputError, in_range
from .region import Region

_LONGEST = 1 << 26  # samples out for one burst


class Playback:
    """Resamples one burst after another. The pieces of a long burst join without a seam."""

    def __init__(self, samples_per_symbol: float, sample_rate: float, normalize: bool) -> None:
        self.samples_per_symbol = in_range("samples_per_symbol", samples_per_symbol, 1, 1000)
        self.sample_rate = in_range("sample_rate", sample_rate, 0)
        self._normalize = bool(normalize)
        self._stream: soxr.ResampleStream | None = None
        self._rate, self._gain, self._end = 0.0, np.float32(1), 0

    def play(self, region: Region) -> tuple[Samples, float]:
        """The burst's samples and their rate. Those of an unfinished piece before it lead them."""
        pdw, held = region.pdw, np.empty(0, np.complex64)
        if not (self._stream and pdw.is_piece and pdw.start == self._end):
            held = self.flush()
            self._begin(region)
        assert self._stream is not None
        self._end = pdw.end
        samples = _complex(self._stream.resample_chunk(_pairs(region.samples * self._gain)))
        tail = held[:0] if pdw.is_piece else self.flush()
        return np.concatenate([held, samples, tail]), self._rate

    def flush(self) -> Samples:
        """What the resampler still holds."""
        stream, self._stream = self._stream, None
        nothing = np.empty(0, np.complex64)
        return _complex(stream.resample_chunk(_pairs(nothing), last=True)) if stream else nothing

    def _begin(self, region: Region) -> None:
        pdw, rate = region.pdw, region.pdw.stream.rate / region.pdw.decimation
        parameters = pdw.label.parameters if pdw.label else {}
        symbol_rate = parameters.get("symbol_rate", 0) * pdw.stream.rate
        self._rate = self.sample_rate or self.samples_per_symbol * symbol_rate or rate
        if len(region.samples) * self._rate / rate > _LONGEST:
            raise InputError(
                f"at {self._rate:g} S/s the burst would have over {_LONGEST:,} samples"
            )
        level = pdw.power or float(power(region.samples[pdw.lead_in :]).mean())
        self._gain = np.float32(1 / math.sqrt(level) if self._normalize and level else 1)
        self._stream = soxr.ResampleStream(rate, self._rate, 2)


def _pairs(samples: Samples) -> Floats:
    return samples.view(np.float32).reshape(-1, 2)


def _complex(pairs: Floats) -> Samples:
    return np.ascontiguousarray(pairs).view(np.complex64).ravel()
