"""The ways in which GNU Radio's scheduler trips Python blocks, dealt with once."""

import itertools
import mmap
import signal
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pmt
from gnuradio import blocks, gr

from ..errors import InputError
from ..recordings.fields import STREAM_ID
from .faults import Guarded
from .pmts import Pmt, chosen_fields, symbol
from .status import PDUS, StreamStatus
from .upstream import Upstream
from .wiring import Wiring

WORK_DONE = -1
IDLE_SECONDS = 0.002

_SYSTEM, _TO_SOURCES = symbol("system"), symbol("to_sources")
_DONE = pmt.cons(symbol("done"), pmt.from_long(1))
_LONGEST_STEP = 0.1  # seconds of silence counted at a time: the process may have been suspended
_AT_A_TIME = 256  # PDUs, after which the scheduler can stop the block

# A flowgraph keeps no reference to a Python block, and one that is collected crashes the process.
_connected: dict[int, Any] = {}


class Pinned:
    """Makes a block outlive the function that built it, from the moment it is connected."""

    def to_basic_block(self) -> Any:
        _connected[id(self)] = self
        return vars(self)[
            "_impl" if isinstance(self, gr.hier_block2) else "gateway"
        ].to_basic_block()


class PollingBlock(Pinned, Guarded, gr.basic_block):
    """A stream block that is called in large chunks, and also once its input has ended.

    `work` is never told of the end. So the input also feeds a stock sink, the `witness`, which
    the scheduler does stop, and this block asks for no input and sleeps when it has little.
    """

    def __init__(self, name: str, chunk: int) -> None:
        gr.basic_block.__init__(self, name, [np.complex64], [np.complex64])
        self.witness = blocks.null_sink(gr.sizeof_gr_complex)
        self.chunk, self._witness_done = chunk, False
        self.unread = 0  # when last interrupted: `unlock` and `start` empty every buffer
        self.upstream = Upstream(Wiring(), name)
        self.silence, self._polled = 0.0, 0.0  # seconds for which it has waited for input
        self.message_port_register_out(_TO_SOURCES)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        # Buffers are sized by this before `start`, where it is undone lest a file's tail be lost.
        self.set_output_multiple(chunk)

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [0]

    def start(self) -> bool:
        self.set_output_multiple(1)
        self._witness_done, self._witness_detail = False, self.witness.detail()  # slow to fetch
        self.silence = 0.0
        with self.surviving("flowgraph"):
            self.upstream = Upstream(Wiring.around(self), self.alias())
        return True

    def stop(self) -> bool:
        self.set_output_multiple(self.chunk)
        self._witness_detail = None
        if not self.detail().done():
            time.sleep(0.02)  # for the source and the witness to stop as well
            with self.surviving("flowgraph"):
                self.unread = max(self._count_unread(), self.upstream.sent() - self.nitems_read(0))
        return True

    def end_sources(self) -> None:
        """Call before ending. A source learns of that from a full buffer, so never if silent."""
        for source in () if self._witness_done else self.upstream.sources():
            target = pmt.cons(symbol(source), _SYSTEM)
            self.message_port_sub(_TO_SOURCES, target)
            self.message_port_pub(_TO_SOURCES, _DONE)
            self.message_port_unsub(_TO_SOURCES, target)

    def _count_unread(self) -> int:
        """Python is told only the share of the buffer that is full. The witness shows its size."""
        shares = []
        for detail in (self.detail(), self.witness.detail()):
            detail.reset_perf_counters()
            detail.stop_perf_counters(0, 0)
            shares.append(detail.pc_input_buffers_full(0))
        behind = self.witness.nitems_read(0) - self.nitems_read(0)
        page = mmap.PAGESIZE // gr.sizeof_gr_complex
        size = behind / (shares[0] - shares[1]) if behind > page else 2 * self.chunk + page
        return round(shares[0] * (page * round(size / page) - 1))

    def input_has_ended(self, available: int) -> bool:
        """Call once in each `work`. The witness must have stopped before the input was counted."""
        ended = self._witness_done and not available
        self._witness_done = self._witness_detail.done()
        polled, self._polled = self._polled, time.monotonic()
        self.silence = 0 if available else self.silence + min(self._polled - polled, _LONGEST_STEP)
        return ended


class Pdu(NamedTuple):
    """A PDU's two halves, and the status of its stream."""

    meta: Pmt
    data: Pmt
    stream: StreamStatus | None


class PduBlock(Pinned, Guarded, gr.basic_block):
    """Takes PDUs in batches, holds the imager back when behind, and waits for all its feeders."""

    def __init__(self, name: str, outputs: list[type] | None = None) -> None:
        gr.basic_block.__init__(self, name, None, outputs)
        self.stream: StreamStatus | None = None  # of the latest PDU
        self._feeders = 0  # links whose senders still run
        self._streams: set[StreamStatus] = set()
        self.message_port_register_in(PDUS)
        self.set_msg_handler(PDUS, self.handle_pdus)
        self.set_msg_handler(_SYSTEM, self.handle_system)

    def process(self, pdus: Iterator[Pdu]) -> None:
        """Deal with PDUs, each of which leaves the queue as it is read."""
        raise NotImplementedError

    def backlog(self) -> int:
        """How many PDUs wait for this block."""
        return int(self.nmsgs(PDUS))

    def conclude(self) -> None:
        """The last PDU has been dealt with."""

    def start(self) -> bool:
        with self.surviving("flowgraph"):
            self._feeders = Wiring.around(self).feeders(self.alias())
        return True

    def stop(self) -> bool:
        while self._streams:  # a queue that nothing reads must not hold the imager back
            self._streams.pop().consumers.discard(self)
        return True

    def handle_pdus(self, message: Pmt) -> None:
        with self.surviving("batch of PDUs"):
            self.process(self._waiting_pdus(message))

    def _waiting_pdus(self, message: Pmt) -> Iterator[Pdu]:
        for count in itertools.count(1):
            pdu = None
            with self.surviving("PDU"):
                pdu = self._opened(message)
            if pdu:
                yield pdu
            if count == _AT_A_TIME or (message := self.delete_head_nowait(PDUS)) is None:
                return

    def handle_system(self, message: Pmt) -> None:
        """The scheduler would stop the block at the first feeder's end, with PDUs still queued."""
        self._feeders -= 1
        if self._feeders > 0:
            return
        while (waiting := self.delete_head_nowait(PDUS)) is not None:
            self.handle_pdus(waiting)
        with self.surviving("end of the input"):
            self.conclude()
        let_receivers_catch_up()
        self.system_handler(message)

    def _opened(self, message: Pmt) -> Pdu:
        if not (pmt.is_pair(message) and pmt.is_dict(pmt.car(message))):
            raise InputError("it is not a pair of a dictionary and a vector")
        meta, data = pmt.car(message), pmt.cdr(message)
        if not pmt.is_c32vector(data):
            raise InputError("its vector does not hold complex samples")
        stream = StreamStatus.find(chosen_fields(meta, [STREAM_ID]).get(STREAM_ID))
        if stream:
            if stream not in self._streams:
                self._streams.add(stream)
                stream.consumers.add(self)
            self.stream = stream
        return Pdu(meta, data, stream)


def let_receivers_catch_up() -> None:
    """A stock block drops a message that arrives together with the news of its feeder's end."""
    time.sleep(0.01)


def finish_on_signals(*taggers: Any) -> None:
    """Have Ctrl-C and SIGTERM end the taggers' input, so that `wait` returns with nothing lost.

    A second signal ends the process at once.
    """

    def finish(number: int, frame: object) -> None:
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.SIG_DFL)
        for tagger in taggers:
            tagger.finish()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, finish)
