"""The figures of the evaluation report."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .statistics import Share

Results = dict[str, Any]


def _figure(columns: int = 1, width: float = 6.4, height: float = 4.2) -> tuple[Figure, list[Axes]]:
    figure = Figure((width * columns, height), dpi=110, layout="constrained")
    return figure, list(figure.subplots(1, columns, squeeze=False)[0])


def _with_intervals(axes: Axes, places: Any, shares: list[Share], **style: Any) -> None:
    values, lows, highs, _ = np.array(shares).T
    errors = np.maximum([values - lows, highs - values], 0)
    axes.errorbar(list(places), values, errors, marker="o", markersize=4, capsize=2, **style)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)


def accuracy(results: Results) -> Figure:
    """Accuracy against SNR."""
    figure, (axes,) = _figure()
    cued, stream = results["cued"], results.get("stream")
    curves = {"accuracy": "Cued", "networks": "Cued, networks alone", "prn": "Cued, PRN alone"}
    for key, label in curves.items():
        _with_intervals(axes, cued, [each[key] for each in cued.values()], label=label)
    if stream:
        found = [each["right"] for each in stream.values()]
        _with_intervals(axes, stream, found, label="Stream: found and labelled", linestyle="--")
    axes.set(xlabel="SNR in the whole band (dB)", ylabel="Right labels", ylim=(0, 1.02))
    axes.legend(loc="lower right")
    return figure


def confusions(matrices: dict[str, dict[str, dict[str, int]]]) -> Figure:
    """A confusion matrix under each title."""
    figure, panels = _figure(len(matrices), 5.4, 5.0)
    for axes, (title, matrix) in zip(panels, matrices.items(), strict=True):
        answers = list(dict.fromkeys([*matrix, *(name for row in matrix.values() for name in row)]))
        counts = np.array([[row.get(name, 0) for name in answers] for row in matrix.values()])
        shares = counts / counts.sum(axis=1, keepdims=True)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(
                column, row, counts[row, column], ha="center", va="center", color=colour, size=7
            )
        axes.set_xticks(range(len(answers)), answers, rotation=90, parse_math=False)
        axes.set_yticks(range(len(matrix)), list(matrix), parse_math=False)
        axes.set(title=title, xlabel="Answer", ylabel="Truth")
    return figure


def calibration(results: Results) -> Figure:
    """The share of right answers against their confidence."""
    figure, (axes,) = _figure(width=4.6)
    means, shares = zip(*results["calibration"]["bins"], strict=True)
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    _with_intervals(axes, means, list(shares))
    axes.set(xlabel="Confidence", ylabel="Right labels")
    return figure


def gate_costs(results: Results) -> Figure:
    """Accuracy against time a pulse, as each gate sends more pulses to the deep branch."""
    figure, panels = _figure(2)
    titles = {"without_fit": "Networks alone", "with_fit": "With the waveform fit"}
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        for index, (name, gate) in enumerate(results["gates"][key].items()):
            _with_intervals(axes, [gate["ms"]], [gate["accuracy"]], color=f"C{index}", label=name)
            if gate["curve"]:
                axes.plot(*zip(*gate["curve"], strict=True), color=f"C{index}", linewidth=1)
        axes.set(title=title, xlabel="Time a pulse (ms)", ylabel="Right labels")
    panels[-1].legend(loc="lower right")
    return figure


def strongest_rows(results: Results) -> Figure:
    """The paper's Figure 8."""
    figure, panels = _figure(2, 4.2, 3.2)
    for axes, (kind, counts) in zip(panels, results["f_max"].items(), strict=True):
        axes.bar(np.arange(1, len(counts) + 1), counts)
        axes.set(title=f"PRN {kind}", xlabel="f_max (row of the gradient map)", ylabel="Pulses")
    return figure


def ablation(comms: Results) -> Figure:
    """SCFNet's halves and its rivals, against SNR and against carrier offset."""
    figure, (by_snr, by_offset) = _figure(2, 5.2)
    for axes, rows in ((by_snr, comms["by_snr"]), (by_offset, comms["by_offset"])):
        for name in next(iter(rows.values())):
            _with_intervals(axes, rows, [row[name] for row in rows.values()], label=name)
    by_snr.set(xlabel="Es/N0 (dB)", ylabel="Right labels")
    by_offset.set_xscale("symlog", linthresh=1e-4)
    by_offset.set(xlabel="Largest carrier offset (cycles a symbol), at 10 dB")
    by_snr.legend(loc="lower right")
    return figure
