"""The viewer's plots of many pulses: frequency and amplitude against time, and their intervals."""

import functools
import html
import math
from collections.abc import Callable
from typing import Any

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

_BINS = 51
_MARGIN = 88  # pixels, which hold the digits of a radio frequency
_TRENDS: dict[str, tuple[str, str, Callable[[Pdw], float]]] = {
    "frequency": ("Frequency", "Hz", lambda pdw: pdw.frequency),
    "amplitude": ("Amplitude", "dBFS", lambda pdw: decibels(pdw.power) if pdw.power else np.nan),
}
_brush = functools.cache(pyqtgraph.mkBrush)  # pyqtgraph draws a symbol for each distinct object


class Trends(QtWidgets.QWidget):
    """`choose` hears of a pulse that is clicked."""

    def __init__(self, choose: Callable[[Pulse], None]) -> None:
        super().__init__()
        self.colours, self._now = LabelColours(), 0.0
        self.canvas, self.legend = new_canvas(), QtWidgets.QLabel()
        self.legend.setWordWrap(True)
        self.legend.setFixedHeight(2 * self.legend.fontMetrics().lineSpacing() + 2)
        self.dots, self._rings = {}, {}
        for row, (name, (title, unit, _)) in enumerate(_TRENDS.items()):
            plot = new_plot(self.canvas, row, 0, _MARGIN)
            plot.getAxis("left").enableAutoSIPrefix(unit == "Hz")
            plot.setLabel("left", title, unit)
            plot.setLabel("bottom", "Time from the latest pulse", "s")
            self.dots[name] = pyqtgraph.ScatterPlotItem(size=8, pen=None)
            self.dots[name].sigClicked.connect(lambda _, points, *event: choose(points[0].data()))
            self._rings[name] = pyqtgraph.ScatterPlotItem(size=16, pen="k", brush=None)
            plot.addItem(self._rings[name], ignoreBounds=True)
            plot.addItem(self.dots[name])
        self._intervals = new_plot(self.canvas, len(_TRENDS), 0, _MARGIN)
        self._intervals.setLabel("left", "Pulses")
        self._intervals.setLabel("bottom", "Interval within each emitter", "s")
        self.histogram = self._intervals.plot(
            stepMode="center", fillLevel=0, brush=RECEIVED, pen=RECEIVED
        )
        layout = QtWidgets.QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.legend)
        layout.addWidget(self.canvas)

    def draw(self, pulses: list[Pulse]) -> None:
        """The last of them is at time 0."""
        self._now = pulses[-1].record.start_time if pulses else 0.0
        self._place(self.dots, pulses, self.colours)
        self._draw_intervals([pulse.interval for pulse in pulses if pulse.interval])
        self.legend.setText(
            " ".join(
                f'<font color="{colour}">●</font>&nbsp;{html.escape(label)}'
                for label, colour in self.colours.items()
            )
        )

    def ring(self, pulse: Pulse | None) -> None:
        """Mark the one whose picture is shown."""
        self._place(self._rings, [pulse] if pulse else [])

    def _place(
        self, items: dict[str, Any], pulses: list[Pulse], colours: LabelColours | None = None
    ) -> None:
        for name, (_, _, value) in _TRENDS.items():
            known = [each for each in pulses if math.isfinite(value(each.record))]
            items[name].setData(
                [each.record.start_time - self._now for each in known],
                [value(each.record) for each in known],
                data=known,
                brush=None
                if colours is None
                else [_brush(colours[p.record.modulation]) for p in known],
            )

    def _draw_intervals(self, intervals: list[float]) -> None:
        if not intervals:
            self.histogram.clear()
            return
        # A gap in a train would leave the usual intervals no room.
        low, high = min(intervals), float(np.quantile(intervals, 0.99, method="higher"))
        room = 0.08 * (high - low) + abs(high) / 100
        counts, edges = np.histogram(intervals, _BINS, (low - room, high + room))
        self.histogram.setData(edges, counts)
