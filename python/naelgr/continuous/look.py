"""One look at a long window: what stays on in it, that is not being followed yet."""

from collections.abc import Callable
from typing import NamedTuple

from ..dsp import Floats, Samples
from .acquiring import acquire
from .bands import Occupied, survey
from .occupant import Occupant
from .periods import combs_in
from .repeater import Repeater
from .spectrum import long_spectrum
from .steady import Steady

MOST_SIGNALS = 8  # each costs some passes over every sample

_MOST_REJECTED = 3  # combs, of carriers and of pulses that are found singly
_IN_DOUBT, _MOSTLY = (6.0, 80.0), 0.6  # nats in a pulse; the share of the pulses
_POLISHING = 3  # passes over the window


class Receiver(NamedTuple):
    """What a look needs to know of the rest."""

    rate: float
    one_sided: bool  # its samples were real, and hold nothing below 0 Hz
    count_bursts: Callable[[Samples, Steady], int]  # that the detector finds in a signal's band


class Findings(NamedTuple):
    """What a look found."""

    new: list[Steady]
    is_unsettled: bool  # something may have begun too late in the window to tell


def look(
    samples: Samples, offset: int, known: list[Steady], receiver: Receiver, takes_sweeps: bool
) -> Findings:
    """The samples start at `offset`, and are without what can be subtracted of the known signals.

    A slow sweep is better left to the detector, unless that would learn it as noise.
    """
    spectrum = long_spectrum(samples, receiver.one_sided)
    repeaters = _repeaters_in(samples, offset, spectrum, known, receiver)
    occupants = [each for each in known if isinstance(each, Occupant)]
    while True:
        left = _polished(repeaters, samples, offset)
        bands, is_unsettled = survey(
            left, long_spectrum(left, receiver.one_sided) if repeaters else spectrum, receiver.rate
        )
        hosts = [(e.center, e.width, e.power) for e in (*bands, *occupants) if e.portrait]  # type: ignore[attr-defined]
        own = [each for each in repeaters if not any(each.is_part_of(*host) for host in hosts)]
        if own == repeaters:
            break
        repeaters = own
    for occupant in occupants:
        occupant.compare(bands)
    new: list[Steady] = [*repeaters]
    others = [*known, *repeaters]
    new += [Occupant(band) for band in bands if _is_new(band, others, takes_sweeps)]
    return Findings(new[: MOST_SIGNALS - len(known)], is_unsettled)


def _is_new(band: Occupied, others: list[Steady], takes_sweeps: bool) -> bool:
    is_known = any(each.accounts_for(band.center, band.width, band.power) for each in others)
    return not is_known and (takes_sweeps or not band.drifts)


def _repeaters_in(
    samples: Samples, offset: int, spectrum: Floats, known: list[Steady], receiver: Receiver
) -> list[Repeater]:
    """Each is taken out before the next is sought."""
    seen = [each for each in known if isinstance(each, Repeater)]
    wanted, rejected, combs = list[Repeater](), 0, combs_in(spectrum)
    while combs and rejected < _MOST_REJECTED and len(wanted) < MOST_SIGNALS:
        acquired = acquire(samples, combs.pop(0))
        repeater = acquired and Repeater(acquired, samples, offset)
        if not repeater or any(map(repeater.is_trace_of, seen)):
            rejected += 1
            continue
        seen.append(repeater)
        if repeater.is_real and not _is_found_singly(repeater, samples, receiver):
            wanted.append(repeater)
        else:
            rejected += 1
        samples = samples.copy()
        repeater.follow(samples, offset)
        combs = combs_in(long_spectrum(samples, receiver.one_sided))
    return wanted


def _is_found_singly(train: Repeater, samples: Samples, receiver: Receiver) -> bool:
    """Pulses that the detector finds keep their own records."""
    if not _IN_DOUBT[0] < train.pulse_evidence < _IN_DOUBT[1]:
        return train.pulse_evidence > _IN_DOUBT[0]
    return receiver.count_bursts(samples, train) > _MOSTLY * len(samples) / train.period


def _polished(repeaters: list[Repeater], samples: Samples, offset: int) -> Samples:
    """What they leave, once each has learned from what all leave. Any that fails is dropped."""
    left = samples
    for rounds_left in range(_POLISHING, -1, -1) if repeaters else ():
        left = samples.copy()
        for each in repeaters:
            each.follow(left, offset)
        for each in repeaters:
            (each.relearn if rounds_left else each.learn)(left)
        repeaters[:] = [each for each in repeaters if each.is_real or not rounds_left]
    for each in repeaters:
        each.tidy(left)
    return left
