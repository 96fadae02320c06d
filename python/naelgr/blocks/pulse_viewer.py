"""The block that shows pulses and emitters in a Qt window."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from functools import partial

import pmt
from msgspec.structs import replace
from PyQt5 import QtWidgets

from ..errors import InputError, in_range
from ..imaging.region import Region
from ..imaging.window import checked_samples, region_in_window
from ..networks.model_file import ModelPath, read_card
from ..networks.runtime import open_runtime
from ..pdw import Pdw
from ..pictures.panel import Panel
from ..pictures.recent import Detail, Held, Pulse, Recent
from ..recordings.fields import CONTEXT, IMAGE, IMAGE_EXTENT, IMAGE_RECIPE, PORTRAIT
from .emitter_tracker import EMITTERS
from .pdus import own_stream, pdw_of
from .pmts import Pmt, array, array_field, chosen_fields, fields_of, recalled_pdw, symbol
from .scheduler import Pdu, PduBlock

_MOST_A_FRAME = 500  # pulses; a faster stream is thinned
_MOST_EMITTERS = 1000
_BUSY_INTERVAL = 2.0  # seconds between frames while a stage has a queue, and needs the cores
_RESTING = 3.0  # times as long as a frame took, before the next


class pulse_viewer(PduBlock):
    """Shows the PDUs on `pdus`, and the summaries on `emitters`. Put `widget` in a Qt layout.

    It redraws every `update_interval` seconds, and plots the last `history` pulses. `model` is the
    classifier's, whose gradient map is shown. No stage ever waits for it.
    """

    def __init__(
        self, *, update_interval: float = 0.25, history: int = 500, model: ModelPath = None
    ) -> None:
        if QtWidgets.QApplication.instance() is None:
            raise InputError("pulse_viewer needs a QApplication: set Generate Options to QT GUI")
        interval = in_range("update_interval", update_interval, 0.02, 60)
        count = int(in_range("history", history, 1, 20_000))
        self.widget = Panel(count, interval, self.refresh, partial(self.surviving, "PDU"))
        self._runtime, self._recipe = open_runtime(model, "cpu"), read_card(model).image
        super().__init__("pulse_viewer")
        self.message_port_register_in(EMITTERS)
        self.set_msg_handler(EMITTERS, self.handle_emitter)
        # The scheduler's thread only queues messages. Qt's thread reads them.
        self._waiting, self._lock = Recent[Pdw | Pmt](_MOST_A_FRAME), threading.Lock()
        self._summaries: deque[Pmt] = deque(maxlen=_MOST_EMITTERS)
        self._drawn = self._rested = -math.inf

    def backlog(self) -> int:
        return 0

    def process(self, pdus: Iterator[Pdu]) -> None:
        for meta, data, _ in pdus:
            size = pmt.length(data)
            read = partial(self._detail, meta, data) if size else None
            pulse = Held(recalled_pdw(meta) or meta, size + _held_with(meta), read)
            with self._lock:
                self._waiting.add(pulse)

    def handle_emitter(self, message: Pmt) -> None:
        self._summaries.append(message)

    def conclude(self) -> None:
        while (waiting := self.delete_head_nowait(EMITTERS)) is not None:
            self.handle_emitter(waiting)

    def refresh(self) -> None:
        """Draw what has arrived, unless paused. Qt's timer calls this."""
        began = time.monotonic()
        is_behind = self.stream is not None and self.stream.backlog() > 0
        due = max(self._rested, self._drawn + _BUSY_INTERVAL * is_behind)
        if began < due or self.widget.pause.isChecked():
            return
        with self._lock:
            arrived, self._waiting = self._waiting, Recent(_MOST_A_FRAME)
        if summaries := [self._summaries.popleft() for _ in range(len(self._summaries))]:
            with self.surviving("summary of an emitter"):
                self.widget.add_emitters(map(fields_of, summaries))
        if pulses := list(self._with_records(arrived)):
            with self.surviving("PDU"):
                self.widget.add_pulses(pulses, arrived.has_lost_some)
        self._drawn = time.monotonic()
        self._rested = self._drawn + min(_RESTING * (self._drawn - began), _BUSY_INTERVAL)

    def _with_records(self, arrived: Recent[Pdw | Pmt]) -> Iterator[Pulse]:
        for pulse in arrived:
            with self.surviving("PDU"):
                record = pulse.record if isinstance(pulse.record, Pdw) else pdw_of(pulse.record)
                yield Held(record, pulse.size, pulse.read)

    def _detail(self, meta: Pmt, data: Pmt, pdw: Pdw) -> Detail:
        samples = checked_samples(array(data))
        measured = pdw.length, pdw.bandwidth, pdw.power, pdw.noise_density, pdw.decimation
        if not all(measured) or pdw.lead_in >= len(samples):  # it is from a stock block
            found = region_in_window(samples, own_stream(pdw), self._recipe)
            label = pdw.label and replace(pdw.label, parameters={})
            return Detail(
                found._replace(pdw=replace(found.pdw, burst_id=pdw.burst_id, label=label))
            )
        pixels, recipe = array_field(meta, IMAGE), chosen_fields(meta, [IMAGE_RECIPE])
        if pixels is None or recipe.get(IMAGE_RECIPE) != str(self._recipe):
            return Detail(Region(pdw, samples))
        image = pixels.astype("float32").reshape(self._recipe.size, -1)
        gradient_map = self._runtime.propose([image])[0].gradient_map.reshape(8, 8)
        return Detail(Region(pdw, samples), gradient_map, array_field(meta, IMAGE_EXTENT))


def _held_with(meta: Pmt) -> int:
    """The size of a dictionary's arrays, in samples."""
    values = (pmt.dict_ref(meta, symbol(name), pmt.PMT_NIL) for name in (IMAGE, CONTEXT, PORTRAIT))
    return sum(pmt.length(each) for each in values if pmt.is_uniform_vector(each))
