"""Fit waveforms through a sparse channel, so that echoes are not taken for another modulation.

A fit sounds the channel, the channel is equalised, and the families search again on what that
gives. Every waveform is judged on the samples as they came, through paths of its own.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..dsp import Samples
from ..families.replica import laid_on
from ..families.waveform import Fit
from ..fitting.frame import Baseband, Frame
from ..fitting.multipath import Paths, Sounder

ALL_OF_IT = 0.95  # of a burst's energy: a fit that explains so much has no echoes to account for

_REACH = 0.25  # of the pulse, for the delays
_MOST_PATHS = 12
# There are echoes if paths add this share of the energy to one of the first few fits, and bring it
# nearly to the leader's. They add a little to any fit, and much to a poor one.
_IN_ECHOES, _SCREENED, _NEARLY = 0.08, 4, 0.9
# Shares that the best fit must explain, for the search to go on and for its result to stand.
_PROMISING, _CONVINCING = 0.45, 0.75
_ANOTHER_WAVEFORM = 0.02  # that a label's fit must gain, to sound the channel once more
_A_RIVAL = 0.8  # of the leader's energy: a label that explains less is out of the running
_ROUNDS = 4
_SUBSAMPLES = 3  # that a waveform's jumps are placed to

Search = Callable[[Frame, Sequence[str]], list[Fit]]


class _Sounding(NamedTuple):
    fit: Fit  # placed on the first arrival, with the energy and the evidence of all its paths
    sent: Samples
    paths: Paths

    @property
    def evidence(self) -> float:
        return self.fit.match.evidence

    @property
    def energy(self) -> float:
        return self.fit.match.energy

    @property
    def label(self) -> str:
        return self.fit.waveform.label


def through_echoes(
    baseband: Baseband, frame: Frame, fits: list[Fit], search: Search, labels: Sequence[str]
) -> list[Fit]:
    """Better fits than these, of any of the labels, if echoes are what they lack."""
    channel, whole = _Channel(baseband, frame), frame.least_energy
    fits = sorted(fits, key=lambda fit: -fit.match.evidence)
    found = [channel.sounded(fit, baseband, frame) for fit in fits[:_SCREENED]]
    if not any(
        each.energy > max(fit.match.energy + _IN_ECHOES * whole, _NEARLY * fits[0].match.energy)
        for each, fit in zip(found, fits, strict=False)
    ):
        return []
    found = _leaders(found + [channel.sounded(fit, baseband, frame) for fit in fits[_SCREENED:]])
    if found[0].energy < _PROMISING * whole:
        return []
    # A wrong waveform equalises the burst into its own likeness, so its rivals take their turns.
    to_beat: dict[str, float] = {}  # at first zero, which a fit with no path cannot reach
    for _ in range(_ROUNDS):
        rivals = found
        if found[0].energy > _CONVINCING * whole:
            rivals = [each for each in found if each.energy > _A_RIVAL * found[0].energy]
        pilot = next((e for e in rivals if e.evidence > to_beat.get(e.label, 0.0)), None)
        if pilot is None or len(rivals) == 1:
            break
        to_beat[pilot.label] = pilot.evidence + _ANOTHER_WAVEFORM * frame.prior.trust * whole
        beaten = {each.label for each in found} - {each.label for each in rivals}
        equalised = channel.equalised(pilot)
        again = Frame(equalised, doubtful=True)
        more = search(again, [label for label in labels if label not in beaten])
        found = _leaders(found + [channel.sounded(fit, equalised, again) for fit in more])
        if found[0].energy > ALL_OF_IT * whole:
            break
    return [each.fit for each in found] if found[0].energy > _CONVINCING * whole else []


def _leaders(found: list[_Sounding]) -> list[_Sounding]:
    """The best of each label, the best first."""
    best = {each.label: each for each in sorted(found, key=lambda each: each.evidence)}
    return sorted(best.values(), key=lambda each: -each.evidence)


class _Channel:
    """Between any waveform and one burst."""

    def __init__(self, baseband: Baseband, frame: Frame) -> None:
        self._baseband, self._trust = baseband, frame.prior.trust
        reach = math.ceil(_REACH * (baseband.end - baseband.start))
        self._sounder = Sounder(baseband.samples / np.float32(math.sqrt(baseband.noise)), reach)
        # Occam's factor for a path's complex gain and its delay.
        delays = 1 + 2 * reach * baseband.bandwidth
        self._path_cost = math.log(frame.sharpness(frame.energy) ** 2 * delays)

    def sounded(self, fit: Fit, source: Baseband, frame: Frame) -> _Sounding:
        """A fit that was made in that frame of `source`, through the paths that suit it best."""
        (waveform, match), step = fit, source.decimation
        sent = laid_on(fit, source.samples, step, _SUBSAMPLES if waveform.has_steps else 1)[0]
        paths = self._sounder.paths(sent, self._path_cost / self._trust, _MOST_PATHS)
        energy = float(paths.energies[-1])
        cost = frame.prior.trust * match.energy - match.evidence
        cost += self._path_cost * max(len(paths.delays) - 1, 0)
        match = match._replace(
            energy=energy,
            evidence=self._trust * energy - cost,
            start=match.start + paths.arrival * step,
        )
        return _Sounding(Fit(waveform, match), sent, paths)

    def equalised(self, pilot: _Sounding) -> Baseband:
        """The burst as it would have come by one path."""
        baseband, match = self._baseband, pilot.fit.match
        samples = self._sounder.equalised(pilot.sent, pilot.paths)
        start = max((match.start - 0.5) / baseband.decimation + 0.5, 0)
        end = min(start + match.length / baseband.decimation, len(samples))
        return baseband._replace(samples=samples, noise=1.0, start=start, end=end)
