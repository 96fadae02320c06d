"""What the blocks before a tagger do to its samples, and how many they hold.

Stock filters pass `rx_rate` and `rx_freq` on unchanged, and `unlock` empties every buffer.
"""

import itertools
import re
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

from gnuradio import gr

from .wiring import Link, Wiring

# By the start of a block's name.
_PLAIN = re.compile(
    r"throttle|head|skiphead|copy|delay|selector|mute|conjugate|swap_iq|phase_shift|correctiq"
    r"|multiply_const|add_|dc_blocker|agc|feedforward_agc|iir_filter|float_to_complex|tag_"
    r"|pulse_burst_tagger"
)
_KEEPS_TUNING = re.compile(r"(interp_)?fir_filter|fft_filter|keep_one|interleaved_|\w*resampler")
_TRANSLATES = re.compile(r"freq_xlating|rotator|multiply(_cc|_conj|\d)|pfb_(channelizer|decimator)")
_FRACTIONAL = re.compile(r"\w*resampler|keep_m_in_n")
_UNEVEN = re.compile(
    r"skiphead|delay|selector|pulse_burst_tagger"
)  # gives more or less than it took

_SYNCHRONOUS = gr.gr_python.sync_block, gr.sync_block
_MOST_PATHS = 256
_MOST_ITEMS = 256  # in a collection that is searched for blocks


class Filters(NamedTuple):
    """What lies between the source and the tagger. By default, nothing."""

    ratio: float | None = 1.0  # of the rate to the source's, if known
    is_fractional: bool = False  # the ratio need not be a whole number, or one over it
    translates: bool | None = False  # None if it may
    shift: float = 0.0  # Hz: as much of the translation as is known


class Upstream:
    """The paths from the sources to one block."""

    def __init__(self, wiring: Wiring, alias: str) -> None:
        self.paths = tuple(itertools.islice(wiring.paths_to(alias), _MOST_PATHS))

    def sources(self) -> set[str]:
        """Their aliases."""
        return {path[-1].sender for path in self.paths if path}

    def filters(self) -> Filters:
        """From the blocks' names, and from the blocks themselves where they can be found."""
        between = {link.sender for path in self.paths for link in path[:-1]}
        if all(map(_PLAIN.match, between)):
            return Filters()
        found = _blocks_in_sight()
        names = [_name(alias, found) for alias in between]
        ratios = {_ratio(path[:-1], found) for path in self.paths}
        keep_tuning = all(_PLAIN.match(name) or _KEEPS_TUNING.match(name) for name in names)
        tuners = [found[alias] for alias in between if hasattr(found.get(alias), "center_freq")]
        return Filters(
            ratios.pop() if len(ratios) == 1 else None,
            any(map(_FRACTIONAL.match, names)),
            any(map(_TRANSLATES.match, names)) or (False if keep_tuning else None),
            sum(tuner.center_freq() for tuner in tuners),
        )

    def sent(self) -> int:
        """The most samples, at the block's own rate, that a block before it has sent it."""
        sent, ratio = 0.0, 1.0
        found = _blocks_in_sight() if any(len(path) > 1 for path in self.paths) else {}
        for link in (path := max(self.paths, key=len)):
            block, name = found.get(link.sender), _name(link.sender, found)
            written = 0 if block is None else block.nitems_written(int(link.port))
            sent = max(sent, written * ratio)
            if link is path[-1] or _UNEVEN.match(name):
                break
            if not _PLAIN.match(name):
                if block is None or not written:
                    break
                ratio *= written / block.nitems_read(0)
        return round(sent)


def remember_neighbours(connecting: FrameType) -> None:
    """Have the flowgraph keep stock blocks that were made in the call that connects them."""
    while connecting.f_code.co_name == "<listcomp>" and connecting.f_back:
        connecting = connecting.f_back
    if connecting.f_code is gr.hier_block2.connect.__code__:
        parent, points = connecting.f_locals["self"], connecting.f_locals["points"]
        # Not radios: one that is kept cannot be opened again, and their tags give the time anyway.
        kept = ("gnuradio.blocks", "gnuradio.filter", "gnuradio.analog")
        stock = [point for point in points if type(point).__module__.startswith(kept)]
        senders = (block for block in stock if block.output_signature().max_streams())
        vars(parent).setdefault("_naelgr_neighbours", set()).update(senders)


def _name(alias: str, found: dict[str, Any]) -> str:
    return found[alias].name() if alias in found else alias


def _ratio(path: tuple[Link, ...], found: dict[str, Any]) -> float | None:
    ratio = 1.0
    for link in path:
        if not _PLAIN.match(_name(link.sender, found)):
            block = found.get(link.sender)
            # A general block need not state its ratio, and then gives 1.
            if block is None or (
                block.relative_rate() == 1 and not isinstance(block, _SYNCHRONOUS)
            ):
                return None
            ratio *= block.relative_rate()
    return ratio


def _blocks_in_sight() -> dict[str, Any]:
    """By alias. Python cannot ask GNU Radio for a block, so this looks among the program's own."""
    blocks, seen = {}, set()
    waiting = [value for names in _namespaces() for value in tuple(names.values())]
    while waiting:
        value = waiting.pop()
        kind = type(value)
        if issubclass(kind, gr.block) or (
            issubclass(kind, gr.gateway.gateway_block) and "gateway" in vars(value)
        ):
            blocks[value.alias()] = value
        elif id(value) not in seen:
            seen.add(id(value))
            if issubclass(kind, gr.hier_block2):
                waiting += tuple(vars(value).values())
            elif kind in (list, tuple, set, dict) and len(value) <= _MOST_ITEMS:
                waiting += tuple(value.values() if kind is dict else value)
    return blocks


def _namespaces() -> Iterator[dict[str, Any]]:
    frame: FrameType | None
    for frame in sys._current_frames().values():
        while frame:
            if not frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
                yield frame.f_locals
            frame = frame.f_back
