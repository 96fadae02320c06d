"""Follow a signal that repeats, and subtract it: one template, with a gain that wanders."""

import math

import numpy as np
import scipy.ndimage

from ..dsp import Floats, Samples, power, shift
from ..measurement.edges import max_subarray
from ..measurement.excess import excess_evidence
from . import folding
from .acquiring import Acquired
from .folding import ENERGY, MATCH, NORM, SLOPE_MATCH, SLOPE_NORM, SLOPE_OVERLAP, Clock
from .spectrum import CELL, usual_power
from .steady import BANDS, Kind, Portrait, Steady

_A_CARRIER = 0.5  # of the power in one line: the rest is only its modulation
_NO_GAP, _GAPLESS = 0.97, 0.88  # duty cycles: with none at all, and with too little for pulses
_WHOLE_BAND, _FADING_IN = 0.75, 0.03  # of the band and of its length, for a sweep's pass
_COHERENCE = 10.0  # times the memory of its gain's filter, in a stretch that shows its timing
_LOOP_GAIN = 0.6
_TURN_CELLS = 64  # over which the carrier's error is measured
# Noise densities: what a stretch holds of it, the most that counts, and the least that shows it.
_A_STRETCH, _MOST_COUNTED, _IS_THERE = 40.0, 16.0, 5.0
_TEMPLATE_NOISE = 0.3  # of a period's evidence
_SHORTEST_STRETCH = 32  # cells
_UNEXPLAINED, _NOISE_RISE = 0.3, 2.5  # of its power and of the noise: more left is another waveform
_REMNANT = 5e-3  # of its power, as a density: what phase noise leaves where it is at the moment
_MARGIN = 4.0  # times the typical click at a phase
_LEAST_ENERGY = 200.0  # noise densities in its mean period
_RUN_AWAY = 5.0  # its gain squared, where it has been fitted to something else
_ITS_TRACE = 1.0, 0.03  # of its power, that subtracting it may leave in its band and elsewhere
_SAME_CLOCK = 3e-5
_SPILL = 3.0  # times the aliases' mean density, which they reach in places
_AT_THE_EDGE = 0.44  # cycles a sample, beyond which a signal's own band is there
_CENTRED = 0.1  # of another's bandwidth
_ITS_NOISE = 3.0  # times what it adds on average
_AMPLE = 5000.0  # noise densities: more would not change its label
_SETTLED, _RELEARNING = 4, 8  # pieces, after which it learns from only one in so many


class Repeater(Steady):
    """A continuous-wave radar, a sweep wider than the band, or a train of faint pulses."""

    portrait: Portrait

    def __init__(self, acquired: Acquired, samples: Samples, offset: int) -> None:
        """From the samples that it was acquired in, which start at `offset`."""
        self._template, period, self.center, self.width = acquired
        self._carrier, self._offset, self._clock = self.center, offset, Clock(0.0, 1 / period)
        self._level, self._pieces, self._portrayed = 1.0, 0, 0.0
        self._length, self._seen = len(samples), offset + len(samples) - CELL
        self._margins: Floats = np.zeros(1)
        self._usual = self._floor = usual_power(samples)
        self._followed: tuple[slice, Clock, float, Samples] | None = None
        self.shortest_piece = math.ceil(3 * period)
        self._describe(afresh=True)

    @property
    def period(self) -> float:
        """In samples."""
        return 1 / self._clock.rate

    @property
    def is_real(self) -> bool:
        """Whether it is more than a carrier, and more than noise."""
        lines = power(self._template.trusted)
        is_there = self._template.energy > _LEAST_ENERGY and self._level < _RUN_AWAY
        return bool(is_there and lines.max() <= _A_CARRIER * lines.sum())

    @property
    def pulse_evidence(self) -> float:
        """The nats in the power of one pulse; none if it is no train of pulses."""
        cells = max(self._duty * self.period * self.width, 1.0)
        evidence = excess_evidence(cells + self.power * self.period / self.noise, cells)
        return evidence * (self.portrait.kind == Kind.PULSE)

    @property
    def power_when_on(self) -> float:
        return self.power / self._duty

    @property
    def floor(self) -> float:
        return min(self.noise, self._floor)

    def is_trace_of(self, other: "Repeater") -> bool:
        """Whether it may be no more than what subtracting the other has left."""
        if self.width > _WHOLE_BAND and self.power < 2 * other.remains.min():
            return True  # its clicks, which may repeat after any number of its chips
        ratio = max(self.period / other.period, other.period / self.period)
        # The template of a faint one may lack whole tones.
        is_apart = other._template.energy > _AMPLE and not other.overlaps(self.center, self.width)
        is_weak = self.power < _ITS_TRACE[is_apart] * other.power
        return is_weak and abs(ratio / round(ratio) - 1) < _SAME_CLOCK + 1 / (
            self.width * self._length
        )

    def is_part_of(self, center: float, width: float, power: float) -> bool:
        """Whether it may be the pilots or the frame marks of a stronger signal in that band."""
        # Its centre is known only to a line, which is coarse for a period of a symbol or so.
        is_centred = abs(self.center - center) < _CENTRED * width + 1 / self.period
        return is_centred and self.width < 2 * width and self.power < power

    def follow(self, samples: Samples, offset: int) -> tuple[int, int]:
        turn, rate = self._clock
        self._clock = clock = Clock(turn + (offset - self._offset) * rate, rate)
        self._offset, self._followed, carrier = offset, None, self._carrier
        replica, sums = folding.cell_sums(samples, self._template.table, clock, carrier)
        first, after = self._cells_on(sums)
        if after == first:
            return 0, 0
        sums, span = sums[first:after], slice(first * CELL, min(after * CELL, len(samples)))
        gains, weights = folding.smoothed_gains(sums, self.noise, self._usual, self._level)
        folding.subtract(samples[span], replica[span], gains)
        left = usual_power(samples[span]) or self._usual
        level = float(np.average(power(gains), weights=sums[:, NORM].real + 1e-300))
        has_risen = left > _UNEXPLAINED * self.power + _NOISE_RISE * self._usual
        if has_risen and level < self._level / 2:
            folding.subtract(samples[span], replica[span], -gains)
            return 0, 0
        self._usual, self._level, self.power = left, level, level * self._template.power
        at_span = Clock(clock.turn + span.start * rate, rate)
        self._followed = span, at_span, carrier, gains
        self._steer(sums, weights, gains, span.start)
        return span.start, span.stop

    def tidy(self, residual: Samples) -> None:
        if self._followed and self._margins.any():
            span, clock, *_ = self._followed
            margins = self._margins * math.sqrt(self._level)
            folding.declick(residual[span], clock, margins, self._floor)

    def learn(self, residual: Samples) -> None:
        is_new = self._offset >= self._seen  # samples that were folded twice would pass for proof
        self._pieces += is_new
        if self._pieces <= _SETTLED or not self._pieces % _RELEARNING:
            self._learn(residual, folds=is_new, margins=True)

    def relearn(self, residual: Samples) -> None:
        """Start again from what it has left of the samples that it was acquired in."""
        self._learn(residual, folds=True, margins=False)

    def _learn(self, residual: Samples, folds: bool, margins: bool) -> None:
        if not self._followed:
            return
        (span, clock, carrier, gains), template = self._followed, self._template
        if (span.stop - span.start) * clock.rate < 2:
            return
        centred = shift(residual[span], -carrier, -2 * math.pi * (carrier * span.start % 1))
        levels, self._floor = folding.raised_levels(centred, clock, len(template.orders))
        if margins:
            # What is left at some phases is from edges too sharp for the rate.
            clicks = folding.clicks(centred, clock, len(levels), self._floor)
            clicks = scipy.ndimage.maximum_filter1d(clicks, 3, mode="wrap")
            more = np.maximum(self._margins, _MARGIN * clicks / math.sqrt(self._level))
            self._margins = np.minimum(more, 2 * math.sqrt(template.peak))
        if folds:
            halves = template.empty_tables(2)
            folding.fold(centred, gains, clock, levels, halves)
            template.add(template.harmonics(halves), self._level * len(centred), not margins)
            self._describe(afresh=not margins)

    @property
    def remains(self) -> Floats:
        is_inside = abs(self.center) + self.width / 2 < _AT_THE_EDGE
        spill = _SPILL * self._level * self._template.aliases * is_inside
        # A template of few periods takes noise from those, and adds it to the rest.
        own = max(_REMNANT * self.power, self.noise * (1 + _ITS_NOISE / self._template.periods))
        return np.maximum((self.distances < self.width / 2 + 2 / BANDS) * own, spill)

    def accounts_for(self, center: float, width: float, power: float) -> bool:
        if self.overlaps(center, width) and power < _UNEXPLAINED * self.power:
            return True
        return bool(power < self.remains.min())

    def _describe(self, afresh: bool) -> None:
        """The portrait, and so the label, changes only while it is faint and fast improving."""
        template = self._template
        self.noise, self.power = template.noise, self._level * template.power
        if afresh or (self._portrayed < _AMPLE and template.energy > 3 * self._portrayed):
            self._portrayed = template.energy
            self._duty = template.duty if template.duty < _NO_GAP else 1.0
            kind = Kind.PERIOD if self._duty > _GAPLESS else Kind.PULSE
            kind = Kind.PASSES if self._duty < 1 and self._is_a_pass() else kind
            step = self.period / len(template.orders)
            self.portrait = template.portrait()._replace(step=step, kind=kind)

    def _cells_on(self, sums: Samples) -> tuple[int, int]:
        """In stretches that each show it, and then to the cell."""
        needed = _A_STRETCH * self.noise / self.power
        length = max(
            _SHORTEST_STRETCH, math.ceil(max(needed, self.period * (self._duty < 1)) / CELL)
        )
        starts = np.arange(0, max(len(sums) - length, 0) + 1, length)
        matches, norms = (np.add.reduceat(sums[:, each], starts) for each in (MATCH, NORM))
        shown = abs(matches) ** 2 / (norms.real * self.noise + 1e-300)
        if len(starts) == 1 or shown.max() < _IS_THERE:
            return 0, len(sums) * bool(len(sums) < length or shown[0] > _IS_THERE)
        shown = np.where(norms.real > 0, np.minimum(shown, _MOST_COUNTED), _IS_THERE + 1e-3)
        early, late = max_subarray(shown, _IS_THERE)
        gains = matches / (norms.real + 1e-300)

        def nats(first: int, after: int, beside: int) -> Floats:
            """For its being on in each cell, with the gain of a stretch that it fills."""
            gain, part = gains[min(max(beside, early), late - 1)], sums[first:after]
            own = abs(gain) ** 2 * part[:, NORM].real
            # A pulse on top of it may match it in any phase, and is no sign that it has stopped.
            is_clear = part[:, ENERGY].real < own + 2 * CELL * self._usual
            odds = 2 * (part[:, MATCH] * gain.conjugate()).real - own
            return np.where(is_clear, odds, np.maximum(odds, 0)) / self.noise

        first, after = 0, len(sums)
        # Between pulses the template holds some noise, which is always absent.
        usual = float(np.median(abs(gains * matches))) / self.noise
        absent = -max(_A_STRETCH, _TEMPLATE_NOISE * (self._duty < 1) * usual)
        if early or np.cumsum(nats(0, length, 1)).min() < absent:
            low = max(early - 1, 0) * length
            first = low + int(np.cumsum(nats(low, (early + 1) * length, early + 1)).argmin())
        if late < len(starts) or np.cumsum(nats(starts[-1], after, late - 2)[::-1]).min() < absent:
            low = (late - 1) * length
            after = low + 1 + int(np.cumsum(nats(low, (late + 2) * length, late - 2)).argmax())
        return first, max(after, first)

    def _steer(self, sums: Samples, weights: Floats, gains: Samples, start: int) -> None:
        """Correct the timing, the period and the carrier.

        No dot products: BLAS's threads would spin on the other core until the next piece.
        """
        # In stretches that are too short for its phase to wander by more than noise moves it.
        span = _COHERENCE / math.sqrt(folding.PHASE_NOISE * self.power_when_on / self.noise)
        length = min(max(round(span / CELL), 2), max(len(sums) // 8, 1))
        count = len(sums) // length
        if count < 2:
            return
        parts = np.einsum(
            "ijk,ij->ki",
            sums[: count * length].reshape(count, length, -1),
            weights[: count * length].reshape(count, length),
        )
        norms = parts[NORM].real + 1e-300
        gain, overlap = parts[MATCH] / norms, parts[SLOPE_OVERLAP]
        pulls = ((parts[SLOPE_MATCH] - overlap * gain) * gain.conj()).real
        sureness = abs(gain) ** 2 * (parts[SLOPE_NORM].real - abs(overlap) ** 2 / norms) + 1e-300
        times = start + (np.arange(count) + 0.5) * length * CELL
        middle = np.average(times, weights=sureness)
        late = pulls.sum() / sureness.sum()
        drift = (pulls * (times - middle)).sum() / (
            (sureness * (times - middle) ** 2).sum() + 1e-300
        )
        drift *= _LOOP_GAIN if self._pieces else 1.0
        self._clock = Clock(self._clock.turn + late - drift * middle, self._clock.rate + drift)
        lag = min(_TURN_CELLS, len(gains) // 2)
        turning = np.angle((gains[lag:] * gains[:-lag].conj()).sum()) / (2 * math.pi * lag * CELL)
        self._carrier += _LOOP_GAIN * float(turning)

    def _is_a_pass(self) -> bool:
        """Whether it fills the band, and fades in and out as a sweep does through a filter."""
        below = np.cumsum(power(self._template.trusted), dtype=float) + 1e-300
        if np.mean(abs(below / below[-1] - 0.5) < 0.4) < 0.8 * _WHOLE_BAND:
            return False
        powers = np.sort(power(self._template.table))
        faint, strong = np.searchsorted(powers, np.array([0.05, 0.6]) * powers[-1])
        return bool(strong - faint > _FADING_IN * (len(powers) - faint))
