"""Draw a picture with matplotlib."""

import io

from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .drawing import COLUMNS, IMAGE_COLOURS, KEY, ROWS, Picture


class PictureFigure(Figure):
    """A notebook shows it without pyplot, which would keep every figure alive."""

    def show(self, warn: bool = True) -> None:
        """Open it in a window, as `pyplot.show` does."""
        from matplotlib import pyplot

        pyplot.figure(FigureClass=lambda **settings: self)  # type: ignore[arg-type]
        pyplot.show()

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


def figure_of(picture: Picture) -> Figure:
    """Its text is never read as mathematics."""
    figure = PictureFigure((12, 7), dpi=100)
    figure.subplots_adjust(0.068, 0.075, 0.985, 0.815, wspace=0.26, hspace=0.38)
    figure.suptitle(picture.title, x=0.012, ha="left", size=15, weight="bold", parse_math=False)
    figure.text(0.012, 0.935, "\n".join(picture.notes), va="top", parse_math=False, linespacing=1.3)
    key = [Line2D([], [], color=colour, label=name, linewidth=2) for name, colour in KEY.items()]
    figure.legend(handles=key, loc="upper right", ncols=len(key), frameon=False)
    for axes, plot in zip(figure.subplots(ROWS, COLUMNS).flat, picture.plots, strict=True):
        if plot.image is not None:
            extent = *plot.x_limits, *plot.y_limits
            colours = LinearSegmentedColormap.from_list("image", IMAGE_COLOURS)
            axes.imshow(plot.image, colours, aspect="auto", origin="lower", extent=extent)
        for curve in plot.curves:
            size, line = 72 / figure.dpi * curve.width, "o" if curve.is_dotted else "-"
            axes.plot(curve.x, curve.y, line, color=curve.colour, lw=size, ms=size, mew=0)
        axes.set(xlabel=plot.x_label, xlim=plot.x_limits, ylabel=plot.y_label, ylim=plot.y_limits)
        axes.set_title(plot.title, size=11)
        axes.set_aspect(1 if plot.is_square else "auto")
        axes.grid(color="#e6e9ed", alpha=float(plot.image is None))
        axes.tick_params(labelsize=9)
    return figure
