"""A burst made ready for fitting: in units of the noise, at whatever rate a waveform needs."""

import bisect
import math
from typing import NamedTuple

from ..compiling import compiled
from ..dsp import Samples
from ..fourier import fast_size, fft, zoom
from ..measurement.excess import excess_evidence
from .prior import Prior, search_cost

_MISMATCH = 1 / 800  # of a burst's energy counts as noise: echoes, phase noise and filters
_CLEAR_BAND = 14.0  # nats of energy evidence, below which the measured band says little
_FAINT = 90.0  # noise densities: so little energy may show only a part of the band
_EDGE_SLACK = 0.004, 0.08  # of the length: how far off the surest and the least sure edges may be
_DOUBTFUL_SLACK = 0.06  # and those that a first fit has cast doubt on
_REACH = 3.5  # edge slacks that the frame takes in on each side
_FLOOR_ERROR = 0.04  # of the noise's level, near the burst; half as much again across the band
_LEAST_SHARPNESS = 8.0  # noise densities: a fainter fit is not known to its resolution at all
_ZOOMS = sorted(m << shift for m in (4, 5, 6, 7) for shift in range(5, 11))


class Match(NamedTuple):
    """Where a search put a waveform, and how well it explains the burst.

    All is counted in input samples from the baseband's first, of which sample n spans n to n + 1.
    """

    energy: float  # that the waveform explains, in noise densities
    evidence: float  # log likelihood ratio against noise, averaged over the waveforms searched
    start: float
    length: float
    carrier: float


class Peak(NamedTuple):
    """The best that a search found, in the units of the fit."""

    score: float  # its energy, as far as that is trusted, less what the prior charges
    energy: float
    start: float
    end: float
    carrier: float


class Baseband(NamedTuple):
    """A burst as the imager measured it. All is counted in its own samples."""

    samples: Samples
    noise: float  # density, as power a sample
    start: float
    end: float
    bandwidth: float
    energy: float  # in noise densities
    decimation: float  # input samples to each of these
    carrier_error: float | None = None  # where the caller gave the centre
    cut_short: bool = False
    periodic: bool = False  # the samples are two periods, and the pulse starts anywhere


class Frame:
    """The part of a baseband in which the pulse may lie. `doubtful` distrusts the measurements."""

    def __init__(self, baseband: Baseband, doubtful: bool = False) -> None:
        length = baseband.end - baseband.start
        cells = max(baseband.bandwidth * length, 1.0)
        clarity = excess_evidence(cells + baseband.energy, cells) + 1
        slack = min(3 / clarity + 3 / baseband.energy + _EDGE_SLACK[0], _EDGE_SLACK[1])
        slack = length * (0.5 if baseband.periodic else max(slack, _DOUBTFUL_SLACK * doubtful))
        self.first = max(0, math.floor(baseband.start - _REACH * slack - 1))
        samples = baseband.samples[self.first : math.ceil(baseband.end + _REACH * slack + 1)]
        self.size = size = fast_size(len(samples) + 1)
        self._spectrum, self._noise = fft(samples, size), baseband.noise
        self._zooms: dict[int, Samples] = {}

        start, end = baseband.start, baseband.end
        bounded = start < 1 and end > len(baseband.samples) - 1 and not baseband.cut_short
        if bounded and slack > 0.03 * length:  # the caller's own cut, which errs on the wide side
            slack = min(slack, 0.045 * length)
            start, end = start + 0.9 * slack, end - 0.9 * slack
        self.length = (end - start) / size
        self.is_doubtful = doubtful
        self.shows_band = clarity > _CLEAR_BAND
        self.is_faint = not self.shows_band or baseband.energy < _FAINT
        self.bandwidth = max(baseband.bandwidth * size, 2 / self.length)
        carrier_slack = (0.15 + min(0.35, 8 / clarity) + 0.15 * doubtful) * self.bandwidth + 1.5
        if baseband.carrier_error is not None and not doubtful:
            carrier_slack = baseband.carrier_error * size + 0.1
        # The measured centre was itself a search of the whole band.
        self._carriers = (
            size * baseband.decimation if baseband.carrier_error is None else 2 * carrier_slack
        )
        self.energy, self.least_energy, self.energy_evidence = self._measured(baseband, cells)
        # The imager's sum may reach across the whole band, where the noise is less sure.
        whole_band = length * baseband.decimation
        doubt = 4 * math.sqrt(whole_band) + 1.5 * _FLOOR_ERROR * whole_band
        self.least_total = baseband.energy - doubt
        free = 1.0 if baseband.cut_short or doubtful else 0.0
        self.prior = Prior(
            (start - self.first - 0.5) / size,
            (end - self.first - 0.5) / size,
            slack / size,
            0.002 * self.length if baseband.periodic else 1.0,
            carrier_slack,
            (-0.5 - self.first) / size - free,
            (len(baseband.samples) - self.first - 0.5) / size + free,
            1 / (1 + _MISMATCH * self.energy),
            float(size * baseband.decimation),
        )

    @property
    def is_periodic(self) -> bool:
        """Whether the pulse is one period of two, with a known length and an unknown start."""
        return self.prior.length_slack < 1

    def zoomed(self, cycles: float) -> Samples:
        """The window with at least this bandwidth, scaled so that |x|² sums to energy."""
        index = bisect.bisect_left(_ZOOMS, cycles)
        count = _ZOOMS[index] if index < len(_ZOOMS) else fast_size(cycles)
        if count not in self._zooms:
            self._zooms[count] = self.filtered(count, count)
        return self._zooms[count]

    def filtered(self, cycles: int, count: int) -> Samples:
        """The window with just this bandwidth, as `count` samples."""
        return zoom(self._spectrum, 0, cycles, count, math.sqrt(self.size / count / self._noise))

    def match(self, peak: Peak, cost: float) -> Match:
        """A search's GLRT peak less its Occam factor, of which `cost` is the family's own part."""
        sharpness, samples = self.sharpness(peak.energy), self.prior.input_samples
        # Every family searches for an amplitude, a phase and a carrier.
        cost += 2 * math.log(sharpness)
        cost += search_cost(self._carriers, 1 / (self.length * sharpness))
        start = (self.first / self.size + peak.start) * samples + 0.5
        length = (peak.end - peak.start) * samples
        return Match(peak.energy, peak.score - cost, start, length, peak.carrier / samples)

    def sharpness(self, energy: float) -> float:
        """How many times finer than its resolution a parameter is known."""
        return math.sqrt(max(energy * self.prior.trust, _LEAST_SHARPNESS))

    def edges_cost(self, resolution: float) -> float:
        """Occam's factor for the edges, each known to this share of the pulse."""
        one = search_cost(2.5 * self.prior.edge_slack, resolution * self.length)
        return one if self.is_periodic else 2 * one

    def _measured(self, baseband: Baseband, cells: float) -> tuple[float, float, float]:
        """The energy near the burst's band; the least it may be; and the evidence that it gives."""
        reach = self.bandwidth * (1.2 if baseband.energy > 3 * cells else 0.6) + 2
        kept = min(round(2 * reach), self.size)
        samples = self.filtered(kept, fast_size(kept))
        scale = len(samples) / self.size
        first, after = (
            round((edge - self.first) * scale) for edge in (baseband.start, baseband.end)
        )
        noise = kept * max(after - first, 1) / len(samples)
        energy = max(_energy(samples[first : max(after, first + 1)]) - noise, 1.0)
        least = max(energy - 1.5 * math.sqrt(2 * energy + noise + (_FLOOR_ERROR * noise) ** 2), 0.0)
        return energy, least, excess_evidence(cells + least, cells)


@compiled
def _energy(samples: Samples) -> float:
    total = 0.0
    for n in range(samples.size):
        total += samples[n].real ** 2 + samples[n].imag ** 2
    return total
