"""The links of the flowgraph that a block is in, which GNU Radio does not tell the block."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from gnuradio import gr

_STARTERS = gr.top_block.start.__code__, gr.top_block.unlock.__code__


class Link(NamedTuple):
    """Blocks go by their aliases, and hierarchical ones are flattened."""

    sender: str
    port: str  # the sender's
    receiver: str


class Wiring(NamedTuple):
    """The links as they were at the last `start` or `unlock`."""

    streams: tuple[Link, ...] = ()
    messages: tuple[Link, ...] = ()

    @staticmethod
    def around(block: Any) -> "Wiring":
        """Call from the block's `start`, while the thread that starts the flowgraph waits."""
        for frame in sys._current_frames().values():
            if frame.f_code in _STARTERS:
                flowgraph = frame.f_locals["self"]
                wiring = Wiring(_links(flowgraph.edge_list()), _links(flowgraph.msg_edge_list()))
                if block.alias() in (link.receiver for link in wiring.streams + wiring.messages):
                    return wiring
        return Wiring()

    def feeders(self, alias: str) -> int:
        """How many message links end at a block, from blocks that can finish before it does."""
        after, links = {alias}, self.streams + self.messages
        while more := {link.receiver for link in links if link.sender in after} - after:
            after |= more
        return sum(link.receiver == alias and link.sender not in after for link in self.messages)

    def paths_to(self, alias: str) -> Iterator[tuple[Link, ...]]:
        """Each way by which samples reach a block, from the block back to a source."""
        inputs = [link for link in self.streams if link.receiver == alias]
        for link in inputs:
            yield from ((link, *rest) for rest in self.paths_to(link.sender))
        if not inputs:
            yield ()


def _links(listing: str) -> tuple[Link, ...]:
    ends = (line.split("->", 1) for line in listing.splitlines())
    return tuple(Link(*start.rpartition(":")[::2], end.rpartition(":")[0]) for start, end in ends)
