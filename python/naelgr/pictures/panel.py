"""The viewer's Qt widget."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from PyQt5 import QtCore, QtGui, QtWidgets

from ..pdw import Pdw
from ..recordings.emitters import COLUMNS, table_row
from ..recordings.fields import Fields, to_fields
from ..recordings.logs import measurements
from .caption import caption
from .drawing import Picture
from .pulse import picture_of
from .qt_picture import PictureView
from .qt_tables import Table
from .qt_trends import Trends
from .recent import Pulse, Recent
from .refit import explain

_PULSE_COLUMNS = "Burst", "Emitter", "Label", "Sure", "Time", "Frequency", "Duration", "SNR"
_MOST_EMITTERS = 1000
_SMALLEST, _USUAL = QtCore.QSize(900, 560), QtCore.QSize(1400, 820)


class Panel(QtWidgets.QWidget):
    """One pulse's picture, the recent pulses as plots and as a table, and the emitters.

    `refresh` is called on Qt's thread every `interval` seconds. Qt would end the program at an
    exception, so a picture is drawn within the `guard`.
    """

    def __init__(
        self,
        history: int,
        interval: float,
        refresh: Callable[[], None],
        guard: Callable[[], AbstractContextManager[None]],
    ) -> None:
        super().__init__()
        self._recent, self._guard = Recent[Pdw](history), guard
        self._last_heard: dict[int, Pdw] = {}
        self._emitters: dict[int, Fields] = {}
        self._only: int | None = None  # the emitter that was chosen
        self._shown: Pulse | None = None
        self._has_opened = False

        self.pause = QtWidgets.QPushButton("Pause")
        self.pause.setCheckable(True)
        self.pause.toggled.connect(lambda is_on: self.pause.setText("Resume" if is_on else "Pause"))
        self.everything = QtWidgets.QPushButton("All emitters")
        self.everything.setEnabled(False)
        self.everything.clicked.connect(lambda: self._choose_emitter(None))
        self.map_switch = QtWidgets.QCheckBox("Where the network looked, in amber")
        self.map_switch.setChecked(True)
        self.view, self.trends = PictureView(), Trends(self._choose_pulse)
        self.map_switch.toggled.connect(self.view.gradient_map.setVisible)
        self.view.draw(Picture("Waiting for a pulse", [], []))
        colours = self.trends.colours
        self.pulse_table = Table(
            _PULSE_COLUMNS, _pulse_row, lambda p: colours[p.record.modulation], self._choose_pulse
        )
        self.emitter_table = Table(
            COLUMNS,
            table_row,
            lambda summary: colours[summary["modulation"]],
            lambda summary: self._choose_emitter(summary["emitter_id"]),
        )
        self._lay_out()
        self._timer = QtCore.QTimer(self)
        self._timer.timeout.connect(refresh)
        self._timer.start(round(1000 * interval))

    def sizeHint(self) -> QtCore.QSize:
        return _USUAL

    def showEvent(self, event: QtGui.QShowEvent) -> None:
        """Companion's window holds a scroll area, which opens small whatever is in it."""
        if not self._has_opened and (window := self.window()) is not self:
            room = self.screen().availableGeometry().size() - QtCore.QSize(20, 50)
            wanted = (_USUAL + QtCore.QSize(60, 60)).boundedTo(room)
            QtCore.QTimer.singleShot(0, lambda: window.resize(window.size().expandedTo(wanted)))
        self._has_opened = True

    def add_pulses(self, pulses: Iterable[Pulse], follows_a_gap: bool) -> None:
        """Show the latest of them. No interval is taken across pulses that the viewer skipped."""
        if follows_a_gap or len(self._last_heard) > 20 * _MOST_EMITTERS:
            self._last_heard.clear()
        for pulse in pulses:
            pdw = pulse.record
            if pdw.emitter_id is not None and not pdw.is_piece:
                if last := self._last_heard.get(pdw.emitter_id):
                    pulse.interval = _seconds_between(last, pdw)
                self._last_heard[pdw.emitter_id] = pdw
            self._recent.add(pulse)
        self._show_pulses()

    def add_emitters(self, summaries: Iterable[Fields]) -> None:
        """Newer summaries replace older ones, and those of the emitters that they took in."""
        news = {each["emitter_id"]: each for each in summaries}
        merged = {number for each in news.values() for number in each.get("merged_ids") or ()}
        for summary in news.values():
            table_row(summary)  # a malformed one is to fail here, and not as Qt paints
        kept = (each for number, each in (self._emitters | news).items() if number not in merged)
        latest = sorted(kept, key=lambda each: each["last_seen"])[-_MOST_EMITTERS:]
        self._emitters = {each["emitter_id"]: each for each in latest}
        self.emitter_table.fill(sorted(latest, key=lambda each: each["emitter_id"]))
        self.emitter_table.mark(lambda summary: summary["emitter_id"] == self._only)

    def _choose_pulse(self, pulse: Pulse) -> None:
        self.pause.setChecked(True)  # or the next would take its place
        self._show(pulse)

    def _choose_emitter(self, emitter_id: int | None) -> None:
        self._only = emitter_id
        self.everything.setEnabled(emitter_id is not None)
        self.emitter_table.mark(lambda summary: summary["emitter_id"] == emitter_id)
        self._show_pulses()

    def _show_pulses(self) -> None:
        pulses = list(self._recent)
        if self._only is not None:
            ids = {self._only, *(self._emitters.get(self._only, {}).get("merged_ids") or ())}
            pulses = [each for each in pulses if each.record.emitter_id in ids]
        self.trends.draw(pulses)
        self.pulse_table.fill(pulses[::-1])
        self._show(
            next((each for each in pulses[::-1] if each.read), pulses[-1] if pulses else None)
        )

    def _show(self, pulse: Pulse | None) -> None:
        self.trends.ring(pulse)
        self.pulse_table.mark(lambda each: each is pulse)
        if pulse is None:
            self.view.draw(Picture("No pulse of it is among the recent ones", [], []))
        elif pulse is not self._shown:
            with self._guard():
                self._draw(pulse)
        self._shown = pulse

    def _draw(self, pulse: Pulse) -> None:
        self.view.draw(Picture(*caption(pulse.record, ["Its samples are not held"]), []))
        if pulse.read:
            region, gradient_map, extent = pulse.read(pulse.record)
            burst = explain(region)
            self.view.draw(picture_of(burst))
            is_of_a_part = burst.periods or region.pdw.is_piece  # and the map of another
            if gradient_map is not None and extent is not None and not is_of_a_part:
                self.view.draw_map(gradient_map, extent[0], *(extent[1:] - region.pdw.frequency))

    def _lay_out(self) -> None:
        controls = QtWidgets.QHBoxLayout()
        for control in (self.pause, self.everything, self.map_switch):
            controls.addWidget(control)
        controls.addStretch()
        controls.addWidget(QtWidgets.QLabel("Click a pulse or an emitter"))
        plots, tables = QtWidgets.QHBoxLayout(), QtWidgets.QHBoxLayout()
        plots.addWidget(self.view, 13)
        plots.addWidget(self.trends, 7)
        tables.addWidget(self.pulse_table, 8)
        tables.addWidget(self.emitter_table, 10)
        for part in (self.view, self.trends, self.pulse_table, self.emitter_table):
            part.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Ignored)
        layout = QtWidgets.QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.addLayout(controls)
        layout.addLayout(plots, 5)
        layout.addLayout(tables, 2)
        self.setMinimumSize(_SMALLEST)


def _seconds_between(earlier: Pdw, later: Pdw) -> float:
    """By the samples, which are finer than a Unix time, unless some were lost in between."""
    by_clock, by_samples = later.start_time - earlier.start_time, later.toa - earlier.toa
    return by_samples if abs(by_samples - by_clock) < later.duration + 1e-6 else by_clock


def _pulse_row(pulse: Pulse) -> list[str]:
    pdw, fields = pulse.record, to_fields(pulse.record)
    del fields["bandwidth"]
    cells = [
        ".".join(str(each) for each in (pdw.burst_id, pdw.signal_index) if each is not None),
        str(fields.get("emitter_id", "")),
        "(dropped)" if pdw.dropped else fields.get("modulation", ""),
        f"{pdw.label.confidence:.0%}" if pdw.label else "",
        *(each.removeprefix("SNR").strip() for each in measurements(fields)),
    ]
    return cells + [""] * (len(_PULSE_COLUMNS) - len(cells))
