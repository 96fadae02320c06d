"""The viewer's Qt widget."""

import html
from collections import deque
from collections.abc import Callable, Iterable

import numpy as np
from PyQt5 import QtCore, QtWidgets  # before pyqtgraph, which takes the Qt that is loaded

# isort: split
import pyqtgraph

from ..dsp import Floats
from ..recordings.emitters import COLUMNS, table_row
from ..recordings.fields import Fields
from ..recordings.logs import readable_line

_GATE_NOTES: dict[object, str] = {
    True: "  Deep network ARN ran",
    False: "  Deep network ARN did not run",
}
_MOST_ROWS = 100
_MAP_OPACITY = 110  # of 255


class Panel(QtWidgets.QWidget):
    """The latest pulse, recent pulses in time and frequency, and the emitters.

    `refresh` is called on Qt's thread every `interval` seconds.
    """

    def __init__(self, history: int, interval: float, refresh: Callable[[], None]) -> None:
        super().__init__()
        self.caption = QtWidgets.QLabel("Waiting for a pulse")
        self.caption.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        self.image = pyqtgraph.ImageItem(axisOrder="row-major")
        self.image.setLookupTable(pyqtgraph.colormap.get("magma").getLookupTable())
        self.gradient_map = pyqtgraph.ImageItem(axisOrder="row-major")
        self.dots = pyqtgraph.ScatterPlotItem(size=6, pen=None)
        self._pulse_plot = _plot(
            "Latest pulse; cyan is where the network looked", self.image, self.gradient_map
        )
        self.legend = QtWidgets.QLabel()
        for line in (self.caption, self.legend):
            line.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
        self.table = QtWidgets.QTableWidget(0, len(COLUMNS))
        self.table.setHorizontalHeaderLabels(COLUMNS)
        self.table.setEditTriggers(QtWidgets.QAbstractItemView.NoEditTriggers)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(22)
        self.table.horizontalHeader().setStretchLastSection(True)
        layout = QtWidgets.QGridLayout(self)
        layout.addWidget(self.caption, 0, 0, 1, 2)
        layout.addWidget(self._pulse_plot, 1, 0)
        layout.addWidget(_plot("Recent pulses", self.dots), 1, 1)
        layout.addWidget(self.legend, 2, 0, 1, 2)
        layout.addWidget(self.table, 3, 0, 1, 2)
        layout.setRowStretch(1, 3)
        layout.setRowStretch(3, 2)
        self.setMinimumSize(600, 400)
        self._recent: deque[tuple[float, float, str]] = deque(maxlen=history)
        self._brushes: dict[str, object] = {}
        self._timer = QtCore.QTimer(self)
        self._timer.timeout.connect(refresh)
        self._timer.start(round(1000 * interval))

    def sizeHint(self) -> QtCore.QSize:
        return QtCore.QSize(900, 600)

    def show_pulse(self, fields: Fields) -> None:
        """Describe the latest pulse."""
        gate = _GATE_NOTES.get(fields.get("arn_ran"), "")
        self.caption.setText(" ".join(readable_line(fields | {"arn_ran": False}).split()) + gate)
        self.image.clear()
        self.gradient_map.clear()

    def show_image(self, image: Floats, gradient_map: Floats | None, extent: Floats) -> None:
        """`extent` is the image's seconds, and its lower and upper edges in Hz."""
        seconds, low, high = extent.tolist()
        place = QtCore.QRectF(0, low, seconds, high - low)
        self.image.setImage(image, levels=(0, max(float(image.max()), 1e-6)))
        self.image.setRect(place)
        if gradient_map is not None:
            tint = np.full((*gradient_map.shape, 4), (0, 255, 255, 0), np.uint8)
            spread = gradient_map - gradient_map.min()
            tint[..., 3] = _MAP_OPACITY * (spread / max(float(spread.max()), 1e-30)) ** 2
            self.gradient_map.setImage(tint, levels=(0, 255))
            self.gradient_map.setRect(place)
        self._pulse_plot.setRange(place, padding=0)

    def add_dots(self, dots: Iterable[tuple[float, float, str]]) -> None:
        """Each is a time, a frequency and a label. Times are shown back from the latest."""
        self._recent.extend(dots)
        if self._recent:
            times, frequencies, labels = zip(*self._recent, strict=True)
            for label in set(labels) - set(self._brushes):
                colour = pyqtgraph.intColor(7 * len(self._brushes), 24)
                self._brushes[label] = pyqtgraph.mkBrush(colour)
                key = f'<font color="{colour.name()}">●</font>&nbsp;{html.escape(label)} '
                self.legend.setText(self.legend.text() + key)
            brushes = [self._brushes[label] for label in labels]
            self.dots.setData(np.array(times) - times[-1], np.array(frequencies), brush=brushes)

    def show_emitters(self, emitters: list[Fields]) -> None:
        """Fill the table, with the emitters that have the most pulses."""
        largest = sorted(emitters, key=lambda summary: -summary["pulses"])[:_MOST_ROWS]
        self.table.setRowCount(len(largest))
        for row, summary in enumerate(sorted(largest, key=lambda summary: summary["emitter_id"])):
            for column, text in enumerate(table_row(summary)):
                self.table.setItem(row, column, QtWidgets.QTableWidgetItem(text))
        self.table.resizeColumnsToContents()


def _plot(title: str, *items: object) -> pyqtgraph.PlotWidget:
    plot = pyqtgraph.PlotWidget(title=title)
    plot.setLabel("bottom", "Time", "s")
    plot.setLabel("left", "Frequency", "Hz")
    for item in items:
        plot.addItem(item)
    return plot
