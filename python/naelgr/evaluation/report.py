"""Write results as a Markdown report with plots, and as JSON."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..files import replacing, write_text
from . import plots
from .gates import MAP_ONLY, SHIPPED
from .plots import Results
from .statistics import Estimate, Share
from .study import CONFUSION_SNRS


def write_report(results: Results, folder: Path) -> str:
    """Write report.md, results.json and the plots. Returns the headline tables."""
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / "results.json", json.dumps(_plain(results), indent=1))
    headlines, details = _recordings(results) if "recordings" in results else _protocols(results)
    parts = ["# Evaluation", "Intervals are 95%. `unknown` and missed pulses count as wrong."]
    for part in (*headlines, *details):
        if isinstance(part, tuple):
            name, figure = part
            with replacing(folder / f"{name}.png") as partial:
                figure.savefig(partial, format="png")
            parts.append(f"![{name}]({name}.png)")
        else:
            parts.append(part)
    write_text(folder / "report.md", "\n\n".join(parts) + "\n")
    return "\n\n".join(part for part in headlines if isinstance(part, str))


Parts = list[str | tuple[str, Figure]]


def _plain(value: Any) -> Any:
    if isinstance(value, Share | Estimate):
        return {name: getattr(value, name) for name in Share._fields}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _as_text(name: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&!])", r"\\\1", " ".join(name.split()))


def _recordings(results: Results) -> tuple[Parts, Parts]:
    rows = [(_as_text(label), got.trials, got) for label, got in results["by_class"].items()]
    rows.append(("All", results["accuracy"].trials, results["accuracy"]))
    return [_table(("Label", "Bursts", "Right"), rows)], [
        f"Recordings: {', '.join(map(_as_text, results['recordings']))}.",
        ("confusion", plots.confusions({"": results["confusion"]})),
        f"Expected calibration error: {results['calibration']['error']:.3f}.",
        ("calibration", plots.calibration(results)),
    ]


def _protocols(results: Results) -> tuple[Parts, Parts]:
    headlines: Parts = [f"{results['pulses']:,} pulses a figure, seed {results['seed']}."]
    details: Parts = []
    if "cued" in results:
        headlines += _cued(results)
        details += _cued_details(results)
    sections: dict[str, Callable[[Results], Parts]] = {
        "stream": _streams,
        "beyond": lambda rows: ["## Beyond the paper", _table(("Protocol", "Right"), rows.items())],
        "emitters": lambda rows: ["## Emitters", _table(("Protocol", "Share"), rows.items())],
        "comms": _comms,
        "field": _field,
        "manifest": _manifest,
    }
    for name, section in sections.items():
        if name in results:
            headlines += section(results[name])
    return headlines, details


def _cued(results: Results) -> Parts:
    columns = ("accuracy", "networks", "arn_ran", "parameters")
    return [
        "## Cued pulses",
        _table(
            ("SNR (dB)", "Right", "Networks alone", "ARN ran", "Parameters right too"),
            ((snr_db, *(row[name] for name in columns)) for snr_db, row in results["cued"].items()),
        ),
        f"Expected calibration error, -20 to -8 dB: {results['calibration']['error']:.3f}.",
        ("accuracy", plots.accuracy(results)),
    ]


def _cued_details(results: Results) -> Parts:
    cued = results["cued"]
    labels = list(cued[CONFUSION_SNRS[0]]["arn_runs"])
    return [
        "## Confusion and calibration",
        ("confusion", plots.confusions({f"{n} dB": cued[n]["confusion"] for n in CONFUSION_SNRS})),
        ("calibration", plots.calibration(results)),
        *_gates(results),
        "## ARN's runs by class",
        _table(("SNR (dB)", *labels), ((n, *row["arn_runs"].values()) for n, row in cued.items())),
        "## Where PRN looked, at -15 dB",
        ("f_max", plots.strongest_rows(results)),
    ]


def _streams(streams: Results) -> Parts:
    rows = ((snr_db, *row.values()) for snr_db, row in streams.items())
    return ["## Streams", _table(("SNR (dB)", "Found", "Found and right", "Extra records"), rows)]


def _figures(figures: Results) -> list[tuple[str, Any, str]]:
    """An exact count has no interval and no trials."""
    return [
        (name, f"{got:,}", "") if isinstance(got, int) else (name, got, f"{got.trials:,}")
        for name, got in figures.items()
    ]


def _field(field: Results) -> Parts:
    rows = (
        (f"`{protocol}`", *row)
        for protocol, figures in field["protocols"].items()
        for row in _figures(figures)
    )
    parts: Parts = [
        "## Field protocols",
        f"Through {field['through']}.",
        _table(("Protocol", "Figure", "Value", "Trials"), rows),
    ]
    if field["calibration"].trials:
        parts.append(f"Expected calibration error of the named records: {field['calibration']}.")
    return parts


def _manifest(manifest: Results) -> Parts:
    rows = (
        (
            _as_text(name),
            ", ".join(row["accepted"]) or "no record",
            _as_text(", ".join(f"{count} {label}" for label, count in row["labels"].items())),
            "yes" if row["met"] else "unreadable" if "unreadable" in row else "no",
            row["false_claims"],
        )
        for name, row in manifest["files"].items()
    )
    return [
        "## Recordings",
        f"Through {manifest['through']}. What each should hold is the manifest's `expected`.",
        _table(("Figure", "Value", "Trials"), _figures(manifest["figures"])),
        _table(("Recording", "Accepted", "Records", "Met", "False claims"), rows),
    ]


def _comms(comms: Results) -> Parts:
    parts: Parts = [
        "## Communication signals",
        _table(
            ("Bursts", "Right", "Symbol rate within 0.5%"),
            ((name, *row.values()) for name, row in comms["bursts"].items()),
        ),
        "SCFNet's ablation is on bare symbols, with no carrier recovery and no likelihood test.",
    ]
    for key, title in (("by_snr", "Es/N0 (dB)"), ("by_offset", "Offset (cycles a symbol), 10 dB")):
        rivals = next(iter(comms[key].values()))
        parts.append(
            _table((title, *rivals), ((at, *row.values()) for at, row in comms[key].items()))
        )
    return [*parts, ("ablation", plots.ablation(comms))]


def _gates(results: Results) -> Parts:
    gates = results["gates"]
    map_only, shipped = (gates["detection"][name]["auc"] for name in (MAP_ONLY, SHIPPED))
    verdict = "a poorer gate than" if map_only.high < shipped.low else "not shown to be poorer than"
    parts: Parts = [
        "## The gate",
        f"All cued pulses together. Each gate sends on the {gates['share_sent']:.1%} that it "
        "trusts least. Precision and recall are of trusted answers, against PRN being right. The "
        f"gradient map alone is {verdict} the shipped NAN, which reads PRN's scores as well.",
        _table(
            ("Gate", "AUC", "Precision", "Recall", "PRN's errors caught"),
            ((name, *row.values()) for name, row in gates["detection"].items()),
        ),
    ]
    for key, title in (("without_fit", "Networks alone"), ("with_fit", "With the fit")):
        rows = (
            (name, row["accuracy"], f"{row['ms']:.2f}", f"{row['p_against_shipped']:.2g}")
            for name, row in gates[key].items()
        )
        parts.append(_table((title, "Right", "ms a pulse", "McNemar's p against shipped"), rows))
    return [*parts, ("gates", plots.gate_costs(results))]
