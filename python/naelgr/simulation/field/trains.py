"""Scenes for the tracker: radars as they are built, alone and together, and crowds of pulses."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...chance import log_uniform, pick
from ...dsp import Floats, decibels
from .scene import LEAD_IN, RATE, Scene, SceneBuilder, Signal, Train, plain

_MISSING = 0.05
_STRAYS = 0.1  # for each pulse of a radar
_RUN = 2_400_000  # samples: 200 to 600 pulses, and two cycles or more of any pattern
_SCAN = 7_200_000  # three turns, each with a few pulses in the main lobe
_SIDELOBES_DB, _ECHO_DB = -32, -13
_CHANNELS, _CHANNEL_SPACING = 12, 0.05


class _Radar(NamedTuple):
    """What every kind has: its first pulse, its mean interval, and how long it is heard."""

    pulse: Signal
    interval: float
    run: int

    @property
    def length(self) -> float:
        return self.pulse.end - self.pulse.start

    def at(self, delays: Floats) -> list[Signal]:
        start, end = self.pulse.start, self.pulse.end
        return [self.pulse._replace(start=start + each, end=end + each) for each in delays]

    def cycling(self, kind: str, pattern: Floats) -> tuple[list[Signal], Train]:
        """Whole cycles of the pattern, so that the mean interval is the pattern's own."""
        cycles = max(int(self.run / self.interval / len(pattern)), 1)
        intervals = np.tile(pattern / pattern.mean() * self.interval, cycles)
        return self.at(np.cumsum(intervals)), Train("CW", kind, self.interval / RATE)

    def steady(self) -> tuple[list[Signal], Train]:
        return self.cycling("fixed", np.ones(1))


def _agile(radar: _Radar, rng: Generator) -> tuple[list[Signal], Train]:
    pulses, train = radar.steady()
    channels = (np.arange(_CHANNELS) - (_CHANNELS - 1) / 2) * _CHANNEL_SPACING
    channels += rng.uniform(-1, 1) * _CHANNEL_SPACING
    return [pulse._replace(center=rng.choice(channels)) for pulse in pulses], train


def _dwell(radar: _Radar, rng: Generator) -> tuple[list[Signal], Train]:
    levels = rng.permutation(np.cumprod(rng.uniform(1.1, 1.4, 3)))
    return radar.cycling("dwell", np.repeat(levels, rng.integers(16, 33)))


def _sliding(radar: _Radar, rng: Generator) -> tuple[list[Signal], Train]:
    pattern = np.linspace(1, rng.uniform(1.5, 3), rng.integers(20, 41))
    return radar.cycling("sliding", pattern[:: pick(rng, (-1, 1))])


def _echoed(radar: _Radar, rng: Generator) -> tuple[list[Signal], Train]:
    pulses, train = radar.steady()
    delay = rng.uniform(1.5 * radar.length, 0.45 * radar.interval)
    echoes = [
        p._replace(start=p.start + delay, end=p.end + delay, snr_db=p.snr_db + _ECHO_DB)
        for p in pulses
    ]
    return pulses + echoes, train


def _turning(radar: _Radar, rng: Generator) -> tuple[list[Signal], Train]:
    pulses, train = radar.steady()
    beamwidth, peak_db = rng.uniform(6, 10) / 360, rng.uniform(45, 55)
    turns = 3 * np.arange(len(pulses)) / len(pulses) + rng.uniform(-0.3, 0.3)
    off_axis = (turns % 1 - 0.5) / beamwidth
    main_lobe = 0.5 ** (4 * off_axis**2)
    sidelobes = 10 ** (_SIDELOBES_DB / 10) * np.sin(np.pi * off_axis) ** 2
    gains = np.maximum(main_lobe, sidelobes)
    return (
        [p._replace(snr_db=peak_db + decibels(g)) for p, g in zip(pulses, gains, strict=True)],
        train._replace(scan_period=len(pulses) * radar.interval / 3 / RATE),
    )


def _random_pairs(radar: _Radar, rng: Generator) -> tuple[list[Signal], Train]:
    spacing = rng.uniform(2.5, 4) * radar.length
    gaps = 3 * spacing + rng.exponential(2 * radar.interval, int(radar.run / radar.interval))
    firsts = np.cumsum(gaps)
    firsts = firsts[firsts < radar.run]
    return radar.at(np.concatenate([firsts, firsts + spacing])), Train("CW", None, None)


_KINDS: dict[str, Callable[[_Radar, Generator], tuple[list[Signal], Train]]] = {
    "agile": _agile,
    "dwell and switch": _dwell,
    "sliding": _sliding,
    "echo": _echoed,
    "turning": _turning,
    "pairs": _random_pairs,
}
RADAR_KINDS = tuple(_KINDS)


def _any_pulse(rng: Generator, earliest: float, latest: float, longest: int = 200) -> Signal:
    start, length = rng.uniform(earliest, latest), log_uniform(rng, 20, longest)
    return plain(start, length, rng.uniform(-0.35, 0.35), rng.uniform(25, 35))


def _radars(rng: Generator, kinds: Sequence[str], strays_a_pulse: float, longest: int) -> Scene:
    run = min(_SCAN if "turning" in kinds else _RUN, longest)
    sent: list[Signal] = []
    trains = []
    for emitter, kind in enumerate(kinds):
        interval = log_uniform(rng, 4000, 12_000)
        first = _any_pulse(rng, LEAD_IN, LEAD_IN + interval)._replace(emitter=emitter)
        pulses, train = _KINDS[kind](_Radar(first, interval, run), rng)
        sent += [pulse for pulse in pulses if rng.random() >= _MISSING]
        trains.append(train)
    sent += [
        _any_pulse(rng, LEAD_IN, LEAD_IN + run) for _ in range(round(strays_a_pulse * len(sent)))
    ]
    builder = SceneBuilder(rng)
    for pulse in sent:
        builder.add_pulse(pulse)
    return builder.scene(trains=trains)


def real_radar(rng: Generator, kind: str, longest: int = _SCAN) -> Scene:
    """One radar, with a twentieth of its pulses missing."""
    return _radars(rng, [kind], 0.0, longest)


def eight_radars(rng: Generator, longest: int = _SCAN) -> Scene:
    """One of each kind and two more, with strays."""
    kinds = [*RADAR_KINDS, pick(rng, RADAR_KINDS), pick(rng, RADAR_KINDS)]
    return _radars(rng, kinds, _STRAYS, longest)


def strays(rng: Generator, count: int) -> list[Signal]:
    """Pulses of no emitter, a thousand a second. They have no samples."""
    return [_any_pulse(rng, 0, count * RATE / 1000, 2000) for _ in range(count)]


def many_emitters(rng: Generator, count: int) -> list[Signal]:
    """A dozen pulses of each, interleaved. They have no samples.

    Each has a frequency and a width of its own, so that capacity is all that is tested.
    """
    lengths = 4000 * 1.5 ** np.arange(5)
    centers = np.linspace(-0.4, 0.4, -(-count // len(lengths)))
    pulses = []
    for emitter in range(count):
        channel, width = divmod(emitter, len(lengths))
        starts = (rng.random() + np.arange(12)) * log_uniform(rng, 0.05, 0.1) * RATE
        pulses += [plain(at, lengths[width], centers[channel], 30, emitter) for at in starts]
    return pulses
