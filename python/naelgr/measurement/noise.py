"""The level of the noise, from cells of a spectrogram that signal may fill in part."""

import functools

import numpy as np
import scipy.special

from ..compiling import compiled
from ..dsp import Floats, Samples, power

_MOST_ROUNDS, _SETTLED = 40, 0.005  # the level's last step is then far below its own error

_BLIP_LEVEL = 0.35  # steps squared: Gaussian noise of this power has longer tails than any blips

_WINDOW_CUTOFF = 3.0  # times the level: keeps 95% of the cells of noise
_ROLL_OFF = 8  # receivers roll off in this part of the band at each end, which says little
_LIKE_NOISE = 0.8  # of the window's power: a level so high may be the burst's own
_QUIETEST = 1e-7  # of the window's power: the noise assumed in a noise-free window
_ENVELOPE_DOUBT = 8.0  # over √samples: a wide margin on the fourth moment's sampling error
_CLEAR_END = 10.0  # nats by which an end of the window must be quieter than the rest
_SHORTEST_END = 8  # samples; fewer say too little of the level
_QUIET_END = 0.6  # of the window's power: a shallower dip may be the burst's own
_PADDING = 1e-6  # of the window's power: an end so quiet was filled in, and is not noise


def cell_quantile(share: float, frames: int) -> float:
    """What `share` of unit-noise cells stay below. The mean of `frames` powers has a gamma law."""
    return float(scipy.special.gammaincinv(frames, share)) / frames


@functools.cache
def censored_mean(cutoff: float, frames: int) -> float:
    """The mean of the unit-noise cells that stay below `cutoff`."""
    below = scipy.special.gammainc([frames + 1, frames], frames * cutoff)
    return float(below[0] / below[1])


def censored_level(cells: Floats, guess: float, cutoff: float, frames: int = 1) -> float:
    """The noise level nearest `guess`, judged only by the cells under `cutoff` times itself.

    It is the estimator of a censored-mean CFAR detector. Each cell averages `frames` powers.
    """
    return _settled_level(cells, guess, cutoff, censored_mean(cutoff, frames))


@compiled
def _settled_level(cells: Floats, level: float, cutoff: float, kept_mean: float) -> float:
    for _ in range(_MOST_ROUNDS):
        limit = np.float32(cutoff * level)
        total = count = np.float32(0)
        for n in range(cells.size):
            kept = np.float32(cells[n] <= limit)
            total, count = total + kept * cells[n], count + kept
        level, previous = float(total) / max(float(count), 1.0) / kept_mean, level
        if abs(level - previous) <= _SETTLED * previous:
            break
    return level


@compiled
def quantisation_noise(samples: Samples) -> float:
    """The least noise that a converter with these steps can be trusted to, or 0 if none shows.

    Noise under one step is a run of one code with lone blips. Its power says little of their size.
    """
    parts, step = samples.view(np.float32), np.float32(np.inf)
    for n in range(2, parts.size - 2):
        blip = abs(parts[n] - parts[n - 2])
        step = min(step, blip if blip > 0 and parts[n - 2] == parts[n + 2] else step)
    return _BLIP_LEVEL * float(step) ** 2 if step < np.inf else 0.0


def window_noise(window: Samples, cells: Floats, one_sided: bool = False) -> float:
    """The noise's power a sample in a window with one burst, whose spectrogram is `cells`.

    A stream's floor has a level for each bin. A window is too short for that, and may have no
    cell free of its burst, so it gets one level and two more bounds on it.
    """
    bins, powers = cells.shape[1], power(window)
    lowest = bins // 2 + 1 if one_sided else bins // _ROLL_OFF
    flat = cells[:, lowest : -(bins // _ROLL_OFF)].ravel()
    mean = float(powers.sum()) / len(window)
    level = censored_level(flat, float(flat.sum()) / flat.size, _WINDOW_CUTOFF)
    level = min(level, _noise_by_envelope(window))
    if level > _LIKE_NOISE * mean:
        level = min(level, _noise_at_ends(powers))
    return max(level, _QUIETEST * mean, 1e-30)


@compiled
def _noise_by_envelope(window: Samples) -> float:
    """The M2M4 estimator as an upper bound, for codes so wide that no cell is free of them."""
    second = fourth = 0.0
    for n in range(window.size):
        square = float(window[n].real) ** 2 + float(window[n].imag) ** 2
        second, fourth = second + square / window.size, fourth + square * square / window.size
    signal_squared = 2 * second**2 - fourth
    doubt = _ENVELOPE_DOUBT / np.sqrt(window.size) * max(second**2 - signal_squared, 0.0)
    return second - np.sqrt(max(signal_squared - doubt, 0.0)) if signal_squared > doubt else np.inf


@compiled
def _noise_at_ends(powers: Floats) -> float:
    """The level of the window's ends, if they are clearly quieter than the rest."""
    mean, best, level = powers.mean(), _CLEAR_END, np.inf
    for side in (powers, powers[::-1].copy()):
        total = 0.0
        for count in range(1, powers.size // 2):
            total += side[count - 1]
            ratio = total / (count * mean)
            if count >= _SHORTEST_END and _PADDING < ratio < _QUIET_END and side[0] > 0:
                evidence = count * (ratio - 1 - np.log(ratio))
                if evidence > best:
                    best, level = evidence, ratio * mean * (1 + 1 / np.sqrt(count))
    return level
