"""The viewer's plots of many pulses: frequency and amplitude against time, and their intervals."""

import functools
import html
from collections.abc import Callable

import numpy as np
from PyQt5 import QtWidgets

# isort: split
import pyqtgraph

from ..dsp import decibels
from ..pdw import Pdw
from .colours import LabelColours
from .drawing import RECEIVED
from .qt_picture import new_canvas, new_plot
from .recent import Pulse

_BINS = 50
_TRENDS: dict[str, tuple[str, str, Callable[[Pdw], float]]] = {
    "frequency": ("Frequency", "Hz", lambda pdw: pdw.frequency),
    "amplitude": ("Amplitude", "dBFS", lambda pdw: decibels(pdw.power) if pdw.power else np.nan),
}
_brush = functools.cache(pyqtgraph.mkBrush)  # pyqtgraph draws a symbol for each distinct object


class Trends(QtWidgets.QWidget):
    """`choose` hears of a pulse that is clicked."""

    def __init__(self, choose: Callable[[Pulse], None]) -> None:
        super().__init__()
        self.colours, self._pulses, self._now = LabelColours(), list[Pulse](), 0.0
        self.canvas, self._legend = new_canvas(), QtWidgets.QLabel()
        self._legend.setWordWrap(True)
        self._legend.setFixedHeight(2 * self._legend.fontMetrics().lineSpacing() + 2)
        self.dots, self._rings = {}, {}
        for row, (name, (title, unit, _)) in enumerate(_TRENDS.items()):
            plot = new_plot(self.canvas, row, 0)
            plot.getAxis("left").enableAutoSIPrefix(unit == "Hz")
            plot.setLabel("left", title, unit)
            plot.setLabel("bottom", "Time from the latest pulse", "s")
            self.dots[name] = pyqtgraph.ScatterPlotItem(size=8, pen=None)
            self.dots[name].sigClicked.connect(lambda _, points, *event: choose(points[0].data()))
            self._rings[name] = pyqtgraph.ScatterPlotItem(size=16, pen="k", brush=None)
            plot.addItem(self._rings[name], ignoreBounds=True)
            plot.addItem(self.dots[name])
        self._intervals = new_plot(self.canvas, len(_TRENDS), 0)
        self._intervals.setLabel("left", "Pulses")
        self._intervals.setLabel("bottom", "Interval within each emitter", "s")
        self.histogram = self._intervals.plot(
            stepMode="center", fillLevel=0, brush=RECEIVED, pen=RECEIVED
        )
        layout = QtWidgets.QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._legend)
        layout.addWidget(self.canvas)

    def draw(self, pulses: list[Pulse]) -> None:
        """The last of them is at time 0."""
        self._pulses, self._now = pulses, pulses[-1].record.start_time if pulses else 0.0
        brushes = [_brush(self.colours[pulse.record.modulation]) for pulse in pulses]
        self._place(self.dots, pulses, brush=brushes, data=pulses)
        self._draw_intervals([pulse.interval for pulse in pulses if pulse.interval])
        self._legend.setText(
            " ".join(
                f'<font color="{colour}">●</font>&nbsp;{html.escape(label)}'
                for label, colour in self.colours.items()
            )
        )

    def ring(self, pulse: Pulse | None) -> None:
        """Mark the one whose picture is shown."""
        self._place(self._rings, [pulse] if pulse else [])

    def _place(
        self, items: dict[str, pyqtgraph.ScatterPlotItem], pulses: list[Pulse], **looks: object
    ) -> None:
        times = np.array([pulse.record.start_time for pulse in pulses]) - self._now
        for name, (_, _, value) in _TRENDS.items():
            items[name].setData(times, np.array([value(each.record) for each in pulses]), **looks)

    def _draw_intervals(self, intervals: list[float]) -> None:
        if not intervals:
            self.histogram.clear()
            return
        # A gap in a train would leave the usual intervals no room.
        low, high = min(intervals), float(np.quantile(intervals, 0.99, method="higher"))
        room = 0.08 * (high - low) + abs(high) / 100
        counts, edges = np.histogram(intervals, _BINS + 1, (low - room, high + room))
        self.histogram.setData(edges, counts)
