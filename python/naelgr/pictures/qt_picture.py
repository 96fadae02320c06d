"""Draw a picture in the viewer, with pyqtgraph, which is quick enough for a live stream."""

import math
from typing import Any

import numpy as np
from PyQt5 import QtCore, QtWidgets  # before pyqtgraph, which takes the Qt that is loaded

# isort: split
import pyqtgraph

from ..dsp import Floats
from .drawing import COLUMNS, IMAGE_COLOURS, KEY, ROWS, Picture, Plot

_INK = "#30363d"
_MAP_COLOUR, _MAP_OPACITY = (255, 176, 0), 130  # of 255


class _Axis(pyqtgraph.AxisItem):
    """pyqtgraph's own leaves a short axis with one number."""

    def tickSpacing(self, low: float, high: float, pixels: float) -> list[tuple[float, float]]:
        rough = abs(high - low) / max(pixels / (70 if self.orientation == "bottom" else 35), 3.5)
        if not 0 < rough < math.inf:
            return []
        decade = 10.0 ** math.floor(math.log10(rough))
        return [(next(n * decade for n in (1, 2, 5, 10) if n * decade >= 0.7 * rough), 0)]


def new_canvas() -> pyqtgraph.GraphicsLayoutWidget:
    """White, whatever other blocks have made pyqtgraph's default."""
    canvas = pyqtgraph.GraphicsLayoutWidget()
    canvas.setBackground("w")
    canvas.ci.setContentsMargins(2, 2, 8, 2)
    canvas.ci.setSpacing(2)
    return canvas


def new_plot(
    canvas: pyqtgraph.GraphicsLayoutWidget, row: int, column: int, margin: int = 62
) -> pyqtgraph.PlotItem:
    """Its size does not follow its labels, so that nothing moves from pulse to pulse."""
    axes = {side: _Axis(side, pen=_INK, textPen=_INK) for side in ("left", "bottom")}
    plot = canvas.addPlot(row, column, enableMenu=False, axisItems=axes)
    plot.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Ignored)
    plot.getAxis("left").setWidth(margin)
    return plot


def plain_label() -> QtWidgets.QLabel:
    """One that takes no text for markup, and that a long text does not widen."""
    label = QtWidgets.QLabel()
    label.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    label.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
    return label


class PictureView(QtWidgets.QWidget):
    """A pulse's caption and plots, with the network's gradient map over its image."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self.notes, self.picture = plain_label(), plain_label(), Picture("", [], [])
        self.title.setStyleSheet("font-weight: bold")
        self.notes.setFixedHeight(3 * self.notes.fontMetrics().lineSpacing() + 2)
        self.notes.setAlignment(QtCore.Qt.AlignmentFlag.AlignTop)
        key = " ".join(f'<font color="{colour}">●</font> {name}' for name, colour in KEY.items())
        canvas = new_canvas()
        self._plots = [new_plot(canvas, *divmod(n, COLUMNS)) for n in range(ROWS * COLUMNS)]
        self._image, self.gradient_map = (
            pyqtgraph.ImageItem(axisOrder="row-major") for _ in range(2)
        )
        shades = pyqtgraph.ColorMap(None, [pyqtgraph.mkColor(each) for each in IMAGE_COLOURS])
        self._image.setLookupTable(shades.getLookupTable())
        layout = QtWidgets.QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.title, 0, 0)
        layout.addWidget(QtWidgets.QLabel(key + "&nbsp;" * 20), 0, 1)
        layout.addWidget(self.notes, 1, 0, 1, 2)
        layout.addWidget(canvas, 2, 0, 1, 2)
        layout.setColumnStretch(0, 1)

    def draw(self, picture: Picture) -> None:
        """One with no plots leaves the axes empty."""
        self.picture = picture
        self.title.setText(picture.title)
        self.notes.setText("\n".join(picture.notes))
        self.gradient_map.clear()
        for axes in self._plots:
            axes.clear()
        for axes, plot in zip(self._plots, picture.plots, strict=False):
            self._draw(axes, plot)

    def draw_map(self, gradient_map: Floats, seconds: float, low: float, high: float) -> None:
        """Over so long from the pulse's start, and between these offsets in Hz."""
        tint = np.full((*gradient_map.shape, 4), (*_MAP_COLOUR, 0), np.uint8)
        spread = gradient_map - gradient_map.min()
        tint[..., 3] = _MAP_OPACITY * (spread / max(float(spread.max()), 1e-30)) ** 2
        self.gradient_map.setImage(tint, levels=(0, 255))
        across, up = self.picture.time_unit, self.picture.frequency_unit
        self.gradient_map.setRect(QtCore.QRectF(0, low / up, seconds / across, (high - low) / up))

    def _draw(self, axes: pyqtgraph.PlotItem, plot: Plot) -> None:
        axes.setTitle(plot.title, color=_INK, size="9pt")
        for side, label in (("bottom", plot.x_label), ("left", plot.y_label)):
            axes.getAxis(side).enableAutoSIPrefix(False)
            axes.setLabel(side, label)
        axes.setAspectLocked(plot.is_square)
        axes.setRange(xRange=plot.x_limits, yRange=plot.y_limits, padding=0)
        if plot.image is not None:
            (left, right), (low, high) = plot.x_limits, plot.y_limits
            self._image.setImage(plot.image, levels=(0, 255))
            self._image.setRect(QtCore.QRectF(left, low, right - left, high - low))
            axes.addItem(self._image)
            axes.addItem(self.gradient_map)
        for x, y, colour, width, is_dotted in plot.curves:
            item: Any
            if is_dotted:
                shown = np.isfinite(y)
                item = pyqtgraph.ScatterPlotItem(
                    x[shown], y[shown], size=width, brush=colour, pen=None
                )
            else:
                pen = pyqtgraph.mkPen(colour, width=int(width))
                item = pyqtgraph.PlotCurveItem(x, y, pen=pen, connect="finite")
            axes.addItem(item)
