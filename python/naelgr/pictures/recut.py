"""Cut a record's samples out of its recording again, for its picture."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from ..buffer import SlidingBuffer
from ..continuous.look import Receiver
from ..continuous.watch import Watch
from ..detection.grid import BINS, BLOCK, ROW, fill_rows
from ..detection.tones import cancel_tones, find_tones
from ..dsp import Samples, copy_finite, power, shift
from ..errors import InputError
from ..families.waveform import Fit
from ..imaging.cutout import PASSBAND, Channel, cut
from ..imaging.region import Region
from ..pdw import Pdw
from ..recognition.cancelling import explained_by
from ..recognition.sharpening import baseband_of
from ..recordings.recording import Recording
from .drawing import Picture
from .pulse import picture_of
from .refit import explain, radar_fit

_MARGIN, _LEAST_MARGIN = 0.15, 12  # of the burst, and cut samples, on each side
_BEFORE = 4 * BLOCK  # samples from which spurs are learned
_WATCHED = 1 << 17  # and from which signals that stay on are
_RINGING = 0.05  # of its power
_CROWDED = 1.2  # times the power of the signal and the noise
_PASSED = 0.75  # of the bandwidth on each side, where a neighbour is close


def picture_in(
    recording: Recording, records: Iterable[Pdw], burst_id: int, signal_index: int = 0
) -> Picture:
    """That of one among the recording's records, which are read only as far as its burst."""
    bursts = itertools.groupby(records, lambda pdw: pdw.burst_id)
    signals = next((list(own) for number, own in bursts if number == burst_id), None)
    if not signals:
        raise InputError(f"{recording.name} has no burst {burst_id!r} with these settings")
    for place, pdw in enumerate(signals):
        if (pdw.signal_index or 0) == signal_index:
            return picture_of(explain(recut(recording, pdw, signals[:place])))
    held = f"the signals 0 to {len(signals) - 1}" if len(signals) > 1 else "only one signal"
    raise InputError(f"burst {burst_id} has {held}, and no signal {signal_index!r}")


def recut(recording: Recording, pdw: Pdw, stronger: Sequence[Pdw] = ()) -> Region:
    """Its region, clear of spurs, of signals that repeat for ever, and of `stronger` ones on it."""
    capture, over = recording.capture_at(pdw.start), [s for s in stronger if _overlap(s, pdw)]
    start = min(each.start - 2 * _margin(each) for each in (pdw, *over))
    end = min(max(each.end + 2 * _margin(each) for each in (pdw, *over)), capture.end)
    first = max(start - _BEFORE, capture.start)

    def cleaned(window: Samples) -> Region:
        if not pdw.is_piece:  # or its own carrier would be among them
            _cancel_spurs(window, start - first)
        for each in over:
            _cancel_signal(window, first, each)
        return _region(window, first, pdw)

    region = cleaned(_read(recording, first, end))
    if pdw.is_piece or not _lies_on_something(region):
        return region
    return cleaned(_without_steady(recording, first, end))


def _read(recording: Recording, first: int, after: int) -> Samples:
    window = np.empty(after - first, np.complex64)
    copy_finite(recording.read(first, after), window)
    return window


def _lies_on_something(region: Region) -> bool:
    """Whether its margins hold more than noise and its own ringing."""
    pdw, levels = region.pdw, power(region.samples)
    margins = np.delete(
        levels, slice(pdw.lead_in, pdw.lead_in + round(pdw.length / pdw.decimation))
    )
    usual = _RINGING * pdw.power + 2 * pdw.noise_density / pdw.decimation
    return bool(len(margins) and np.median(margins) > usual)


def _without_steady(recording: Recording, first: int, after: int) -> Samples:
    """These samples, less what the detector would find to stay on about them."""
    capture = recording.capture_at(first)
    start = max(min(first, capture.end - _WATCHED), capture.start)
    end = min(max(start + _WATCHED, after), capture.end)
    raw = SlidingBuffer(np.complex64, first=start)
    raw.extend(end - start)[:] = _read(recording, start, end)
    # Every train counts as found singly, so that the burst's own is not taken away.
    receiver = Receiver(capture.sample_rate, recording.one_sided, lambda samples, _: len(samples))
    watch, window = Watch(raw, start, end - start, receiver), np.empty(after - first, np.complex64)
    watch.advance(end, is_final=True)
    watch.look(start, is_final=True)
    watch.clean(first, window)
    return window


def _overlap(one: Pdw, other: Pdw) -> bool:
    in_band = abs(one.center - other.center) < (one.bandwidth + other.bandwidth) / 2
    return in_band and one.start < other.end and other.start < one.end


def _step(pdw: Pdw) -> int:
    return max(round(pdw.decimation), 1)


def _margin(pdw: Pdw) -> int:
    return max(round(_MARGIN * pdw.length), _LEAST_MARGIN * _step(pdw))


def _region(window: Samples, origin: int, pdw: Pdw) -> Region:
    """In a band with room to spare, unless that lets in a neighbour."""
    step, start = _step(pdw), pdw.start - origin
    lead_in = min(_margin(pdw), start) // step
    edges = start - lead_in * step, min(pdw.end - origin + _margin(pdw), len(window))
    wide = PASSBAND / step if step > 1 else 0.5
    narrow = min(wide, _PASSED * max(pdw.bandwidth, 4 / pdw.length))
    samples = cut(window, *edges, Channel(pdw.center, wide, wide, step), 0)
    level = power(samples[lead_in:][: math.ceil(pdw.length / step)]).mean()
    if level > _CROWDED * (pdw.power + pdw.noise_density / step) or pdw.signal_index is not None:
        samples = cut(window, *edges, Channel(pdw.center, narrow, narrow, step), 0)
    return Region(replace(pdw, decimation=step, lead_in=lead_in), samples)


def _cancel_spurs(window: Samples, before: int) -> None:
    if before >= BLOCK // 4:
        rows = np.empty((before // ROW, BINS), np.float32)
        fill_rows(rows, window, 0)
        cancel_tones(window, find_tones(window[:before], np.median(rows, axis=0)))


def _cancel_signal(window: Samples, origin: int, pdw: Pdw) -> None:
    region = _region(window, origin, replace(pdw, decimation=1, signal_index=None))
    if fit := radar_fit(baseband_of(region), pdw.modulation):
        start = fit.match.start + pdw.start - origin - region.pdw.lead_in
        placed = Fit(fit.waveform, fit.match._replace(start=start))
        taken = explained_by(placed, shift(window, -pdw.center), pdw.center, pdw.noise_density)
        window -= shift(taken.linear, pdw.center)
