"""The block that shows pulses and emitters in a Qt window."""

import math
import time
from collections import deque
from collections.abc import Iterator

from PyQt5 import QtWidgets

from ..errors import InputError, in_range
from ..networks.model_file import ModelPath, read_card
from ..networks.runtime import open_runtime
from ..pictures.panel import Panel
from ..recordings.fields import IMAGE, IMAGE_EXTENT, IMAGE_RECIPE, PDU_ONLY, Fields
from .emitter_tracker import EMITTERS
from .pmts import Pmt, array_field, chosen_fields, fields_of
from .scheduler import Pdu, PduBlock

_DOT = ("start_time", "center_frequency", "modulation")
_MOST_A_FRAME = 200  # pulses; a faster stream is thinned
_MOST_EMITTERS = 1000
_BUSY_INTERVAL = 2.0  # seconds between frames while a stage has a queue, and needs the cores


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
        self.widget = Panel(int(in_range("history", history, 1, 20_000)), interval, self.refresh)
        self._runtime, self._recipe_name = open_runtime(model, "cpu"), str(read_card(model).image)
        super().__init__("pulse_viewer")
        self.message_port_register_in(EMITTERS)
        self.set_msg_handler(EMITTERS, self.handle_emitter)
        # The scheduler's thread only queues messages. Qt's thread reads them.
        self._pulses: deque[Pmt] = deque(maxlen=_MOST_A_FRAME)
        self._summaries: deque[Pmt] = deque(maxlen=_MOST_EMITTERS)
        self._emitters: dict[int, Fields] = {}
        self._drawn = -math.inf

    def backlog(self) -> int:
        return 0

    def process(self, pdus: Iterator[Pdu]) -> None:
        self._pulses.extend(meta for meta, _, _ in pdus)

    def handle_emitter(self, message: Pmt) -> None:
        self._summaries.append(message)

    def conclude(self) -> None:
        while (waiting := self.delete_head_nowait(EMITTERS)) is not None:
            self.handle_emitter(waiting)

    def refresh(self) -> None:
        """Draw what has arrived. Qt's timer calls this."""
        is_behind = self.stream is not None and self.stream.backlog() > 0
        if is_behind and time.monotonic() < self._drawn + _BUSY_INTERVAL:
            return
        self._drawn = time.monotonic()
        if pulses := [self._pulses.popleft() for _ in range(len(self._pulses))]:
            with self.surviving("PDU"):
                self._show(pulses)
        if summaries := [self._summaries.popleft() for _ in range(len(self._summaries))]:
            with self.surviving("summary of an emitter"):
                self._tabulate(summaries)

    def _show(self, pulses: list[Pmt]) -> None:
        dots = (chosen_fields(meta, _DOT) for meta in pulses)
        self.widget.add_dots(
            (float(dot["start_time"]), float(dot["center_frequency"]), str(dot.get("modulation")))
            for dot in dots
            if "start_time" in dot and "center_frequency" in dot
        )
        imaged = (meta for meta in reversed(pulses) if array_field(meta, IMAGE) is not None)
        latest = next(imaged, pulses[-1])
        self.widget.show_pulse(fields_of(latest, PDU_ONLY))
        pixels, extent = array_field(latest, IMAGE), array_field(latest, IMAGE_EXTENT)
        if pixels is not None and extent is not None:
            image = pixels.astype("float32")
            image = image.reshape(math.isqrt(image.size), -1)
            gradient_map = None
            if chosen_fields(latest, [IMAGE_RECIPE]).get(IMAGE_RECIPE) == self._recipe_name:
                gradient_map = self._runtime.propose([image])[0].gradient_map.reshape(8, 8)
            self.widget.show_image(image, gradient_map, extent)

    def _tabulate(self, summaries: list[Pmt]) -> None:
        emitters = self._emitters | {each["emitter_id"]: each for each in map(fields_of, summaries)}
        latest = sorted(emitters.values(), key=lambda each: each["last_seen"])[-_MOST_EMITTERS:]
        self.widget.show_emitters(latest)
        self._emitters = {each["emitter_id"]: each for each in latest}
