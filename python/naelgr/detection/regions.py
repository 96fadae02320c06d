"""From an episode's fragments to its regions, without the side effects of the stronger ones."""

import numpy as np

from ..dsp import mean
from ..measurement.scan import Box
from .events import FARTHEST_HIDDEN
from .fragments import DOUBTFUL, SURE, VERDICT, Fragments, raise_skirts
from .grid import BINS, ROW, by_bin, spanned
from .grouping import group, shared_bins
from .prediction import is_mirrored, predicted_share
from .second_look import stands_out
from .view import Area, View

_CLEARANCE = 4  # rows from any other fragment, whose splatter would pass for a line
_MOST_SHARE = 0.35  # of its host's power: the third harmonic of a square wave, through echoes
_PREDICTED = 0.25  # of its power. Noise in the host's samples, and echoes, hide the rest
_TAIL = 0.005  # of its power: what a transmitter leaks, or a receiver rings with, a while after
_HAS_SKIRTS = 2.0  # SNR, below which a signal's side effects are under the noise
_BESIDE = 2, 8  # bins from a fragment, where only another signal's splatter is above the noise
_SPLATTERED = 2.0  # times the noise there
_MOST_ARMS, _ONE_ARM = 2, 8.0  # of a code, and the times by which one may be weaker than the rest
_LONGEST_CODE = 1 << 14  # samples
_MOST_BEYOND = 8  # times its host's length: a guest that goes on for longer is clear of it mostly


def regions_of(view: View, fragments: Fragments) -> list[Area]:
    """The regions, the strongest first."""
    _look_again(view, fragments)
    is_sure = fragments.table[:, VERDICT] == SURE
    table, powers = fragments.table[is_sure], fragments.powers[is_sure]
    boxes = [Box(*row[:VERDICT]) for row in table.tolist()]
    parts = [{box: level} for box, level in zip(boxes, powers.tolist(), strict=True)]
    areas = [_area(each) for each in parts]
    # Whole signals come first, since among many fragments some take turns by chance.
    by_turns = False
    while len(areas) > 1:
        table = np.array([a.box if a.box.high <= BINS else a.fragments[0] for a in areas])
        owners = group(
            view.cells, table, np.array([area.peak for area in areas]), by_turns
        ).tolist()
        members: dict[int, dict[Box, float]] = {}
        for owner, each in zip(owners, parts, strict=True):
            members.setdefault(owner, {}).update(each)
        if len(members) == len(parts):
            if by_turns:
                break
            by_turns = True
        parts = list(members.values())
        areas = [_area(each) for each in parts]
    areas = _with_arms(view, parts, areas) if len(areas) > 1 else areas
    areas.sort(key=lambda each: -each.peak)
    if view.around.guard_band[0] == 0:  # real samples hold nothing below 0 Hz
        areas = [area for area in areas if area.box.high > BINS // 2 + 1]
    regions = []
    while areas:
        host, *areas = areas
        regions.append(host)
        areas = _clear_of(view, host, areas)
    return regions


def _with_arms(view: View, parts: list[dict[Box, float]], areas: list[Area]) -> list[Area]:
    """A binary code that sweeps has two arms, and echoes can fade one where it meets the other."""
    order = sorted(range(len(areas)), key=lambda n: areas[n].box.first)
    arms: dict[int, int] = {}
    for place, host in enumerate(order):
        box = areas[host].box
        if host in arms or (box.after - box.first) * ROW > _LONGEST_CODE:
            continue
        for index in order[place + 1 : place + 1 + _MOST_ARMS]:
            arm = areas[index]
            is_during = box.first < arm.box.first < box.after >= arm.box.after - _CLEARANCE
            if is_during and _ONE_ARM * arm.peak > areas[host].peak and index not in arms:
                samples = view.samples[view.offset(box.first) : view.offset(box.after)]
                if is_mirrored(samples, arm.box):
                    parts[host].update(parts[index])
                    arms[index] = host
    return [_area(part) for n, part in enumerate(parts) if n not in arms] if arms else areas


def _clear_of(view: View, host: Area, weaker: list[Area]) -> list[Area]:
    """Those of the weaker areas that the host neither hides nor predicts."""
    if host.peak < _HAS_SKIRTS * view.around.noise_power:
        return weaker
    box, rows = host.box, host.box.after - host.box.first
    reach = min(_MOST_BEYOND * rows + _CLEARANCE, FARTHEST_HIDDEN // ROW)
    near = [
        area
        for area in weaker
        if box.first - reach <= area.box.first
        and area.box.after <= box.after + reach
        and area.power < _MOST_SHARE * host.peak
    ]
    met = [area for area in near if _shared_rows(area.box, box) > -_CLEARANCE]
    met = [a for a in met if _shared_rows(a.box, box) >= -1 or a.power < _TAIL * host.peak]
    hidden = [a for a in met if any(shared_bins(a.box, each) >= -1 for each in host.fragments)]
    if any(_is_splattered(view, box, area.box) for area in met if area not in hidden):
        hidden = met.copy()
    for area in hidden:  # the host's skirts break a weaker signal up, and its parts go together
        hidden += [
            other
            for other in near
            if other not in hidden and _shared_rows(area.box, other.box) > -_CLEARANCE
        ]
    host.hidden.extend(area.box for area in hidden)
    gone = hidden + [a for a in met if a not in hidden and _predicts(view, box, a.box)]
    return [area for area in weaker if area not in gone] if gone else weaker


def _look_again(view: View, fragments: Fragments) -> None:
    """Make sure of the doubtful fragments that a coherent sum shows to be pulses."""
    listed = [(Box(*row[:VERDICT]), row[VERDICT]) for row in fragments.table.tolist()]
    taken = [box for box, verdict in listed if verdict == SURE]
    for index, (box, verdict) in enumerate(listed):
        if verdict == DOUBTFUL and all(_shared_rows(box, other) <= -_CLEARANCE for other in taken):
            taken.append(box)
            if stands_out(view, box):
                fragments.table[index, VERDICT] = SURE
                raise_skirts(view.cells, view.around.noise, box, fragments.skirts)


def _shared_rows(one: Box, other: Box) -> int:
    return min(one.after, other.after) - max(one.first, other.first)


def _area(powers: dict[Box, float]) -> Area:
    """Its band is the rest of the circle from the widest gap between the boxes."""
    boxes = list(powers)
    low, high = min(box.low for box in boxes), max(box.high for box in boxes)
    if low <= 1 and high >= BINS - 1:
        reached, widest = 0, BINS - (high - low) + 2
        for box in sorted(boxes, key=lambda each: each.low):
            if box.low - reached > widest and reached:
                low, high, widest = box.low, reached + BINS, box.low - reached
            reached = max(reached, box.high)
    first, after = min(box.first for box in boxes), max(box.after for box in boxes)
    energy = sum(level * (box.after - box.first) for box, level in powers.items())
    return Area(
        Box(first, after, low, high), energy / (after - first), max(powers.values()), boxes, []
    )


def _is_splattered(view: View, host: Box, box: Box) -> bool:
    """Whether the box lies in the thick of the host's sidelobes."""
    levels = by_bin(view.cells, host.first, host.after) / (host.after - host.first)
    sides = (
        (box.low - _BESIDE[1], box.low - _BESIDE[0]),
        (box.high + _BESIDE[0], box.high + _BESIDE[1]),
    )
    return max(mean(spanned(levels, *side)) for side in sides) > _SPLATTERED


def _predicts(view: View, host: Box, guest: Box) -> bool:
    rows = guest.after - guest.first
    if rows - _shared_rows(guest, host) > 2 + rows // 4:
        return False
    samples = view.samples[view.offset(guest.first - 1) : view.offset(guest.after + 1)]
    return predicted_share(samples, host, guest) > _PREDICTED
