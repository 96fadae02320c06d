"""The ways in which GNU Radio's scheduler trips Python blocks, dealt with once."""

import itertools
import mmap
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pmt
from gnuradio import blocks, gr

from ..recordings.fields import STREAM_ID
from .pmts import Pmt, chosen_fields, symbol
from .status import PDUS, StreamStatus

WORK_DONE = -1
IDLE_SECONDS = 0.002

_SYSTEM = symbol("system")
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


class Guarded:
    """For blocks that must outlive bad input: an exception would end the thread and hang `wait`."""

    logger: Any
    malformed = 0  # how many messages or tags were refused

    @contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """Log and count what goes wrong inside."""
        try:
            yield
        except Exception as error:
            self.malformed += 1
            if self.malformed <= 10 or self.malformed % 1000 == 0:
                self.logger.warn(f"ignored malformed {what} ({self.malformed} so far): {error}")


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
        self.set_tag_propagation_policy(gr.TPP_DONT)
        # Buffers are sized by this before `start`, where it is undone lest a file's tail be lost.
        self.set_output_multiple(chunk)

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [0]

    def start(self) -> bool:
        self.set_output_multiple(1)
        self._witness_done, self._witness_detail = False, self.witness.detail()  # slow to fetch
        return True

    def stop(self) -> bool:
        self.set_output_multiple(self.chunk)
        self._witness_detail = None
        if not self.detail().done():
            time.sleep(0.02)  # for the source and the witness to stop as well
            self.unread = self._count_unread()
        return True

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
        self._feeders_done = 0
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
        self._feeders_done = 0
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
        self._feeders_done += 1
        if self._feeders_done < self._feeders():
            return
        while (waiting := self.delete_head_nowait(PDUS)) is not None:
            self.handle_pdus(waiting)
        self.conclude()
        let_receivers_catch_up()
        self.system_handler(message)

    def _opened(self, message: Pmt) -> Pdu:
        if not (pmt.is_pair(message) and pmt.is_dict(pmt.car(message))):
            raise ValueError("it is not a pair of a dictionary and a vector")
        meta, data = pmt.car(message), pmt.cdr(message)
        if not pmt.is_c32vector(data):
            raise ValueError("its vector does not hold complex samples")
        stream = StreamStatus.find(chosen_fields(meta, [STREAM_ID]).get(STREAM_ID))
        if stream:
            stream.consumers.add(self)
            self.stream = stream
        return Pdu(meta, data, stream)

    def _feeders(self) -> int:
        """How many links from our own running blocks end here. Other blocks cannot be seen."""
        links = 0
        for block in tuple(_connected.values()):
            if isinstance(block, gr.hier_block2):
                continue
            ports = block.message_ports_out()
            for index in range(pmt.length(ports)):
                targets = block.message_subscribers(pmt.vector_ref(ports, index))
                names = (pmt.car(pmt.nth(n, targets)) for n in range(pmt.length(targets)))
                links += sum(pmt.eqv(name, self.alias_pmt()) for name in names)
        return links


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
