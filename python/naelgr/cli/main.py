"""The `naelgr` command. Each subcommand's module is imported only when it runs."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from .. import __version__
from . import options
from .running import Arguments, Parser, hertz, run


def _parser() -> Parser:
    parser = Parser(prog="naelgr", description="Find radar pulses and name their modulation.")
    parser.add_argument("--version", action="version", version=f"gr-naelgr {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, purpose: str) -> Parser:
        return commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )

    demo = command("demo", "run the blocks on a simulated scene")
    demo.add_argument("--snr", type=float, default=0.0, metavar="DB", help="default: 0")
    demo.add_argument("--pulses", type=int, default=75, metavar="N", help="default: 75")
    demo.add_argument("--seed", type=int, default=0, metavar="N", help="another scene")
    demo.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: naelgr-demo.html")
    demo.add_argument("--overwrite", action="store_true", help="replace a file named by --output")
    options.add_model_options(demo)

    analyze = command("analyze", "find and label every burst in recordings")
    analyze.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="or a folder, a pattern, or - for stdin"
    )
    analyze.add_argument(
        "--output",
        "-o",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="write .jsonl, .csv, .sigmf-meta or .html in place of printing; repeatable",
    )
    analyze.add_argument("--overwrite", action="store_true", help="replace outputs, except SigMF")
    add = analyze.add_argument_group("many recordings").add_argument
    add("--jobs", "-j", type=int, default=1, metavar="N", help="recordings at once (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="work on this Dask cluster")
    add("--resume", action="store_true", help="skip what an earlier run to this output finished")
    options.add_emitter_options(analyze)
    options.add_search_options(analyze)

    inspect = command("inspect", "draw the picture of one burst of a recording")
    add = inspect.add_argument
    add("file", type=Path, metavar="FILE", help="with the options that `analyze` was given")
    add("--burst", type=int, required=True, metavar="N", help="its burst_id")
    add("--signal", type=int, default=0, metavar="N", help="its signal_index (default: 0)")
    add("--output", "-o", type=Path, metavar="FILE", help=".png, .svg, .pdf (default: burst-N.png)")
    add("--overwrite", action="store_true", help="replace the picture")
    options.add_search_options(inspect)

    classify = command("classify", "label files that each hold one burst")
    classify.add_argument("files", nargs="+", type=Path, metavar="FILE")
    classify.add_argument(
        "--offset", type=hertz, metavar="HZ", help="the burst's centre from the tuning, if known"
    )
    for each in (analyze, classify):
        each.add_argument("--json", action="store_true", help="print one JSON record a line")
    options.add_file_options(classify)
    options.add_model_options(classify)

    train = command("train", "train a model; run it again to resume")
    train.add_argument(
        "--recipe", help="compact (the default), paper, fine-tune, scfnet or a YAML file"
    )
    train.add_argument(
        "--fine-tune",
        nargs="+",
        default=[],
        type=Path,
        metavar="FILE",
        help="adapt a model to the labelled annotations of SigMF recordings",
    )
    train.add_argument("--model", metavar="FILE", help="to fine-tune (default: the shipped one)")
    train.add_argument(
        "--output",
        "-o",
        type=Path,
        metavar="FILE",
        help="the model",
    )
    train.add_argument("--overwrite", action="store_true", help="replace the model file")
    train.add_argument("--work", type=Path, metavar="DIR", help="for images and checkpoints")
    train.add_argument("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    train.add_argument("--jobs", type=int, metavar="N", help="cores to use (default: all)")
    options.add_file_options(train)

    evaluate = command("evaluate", "measure a model, and write a report with plots")
    evaluate.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="annotated SigMF, in place of simulation",
    )
    evaluate.add_argument(
        "--output",
        "-o",
        type=Path,
        default=Path("evaluation"),
        metavar="DIR",
        help="for the report",
    )
    evaluate.add_argument("--overwrite", action="store_true", help="replace an earlier report")
    evaluate.add_argument("--pulses", type=int, default=1200, metavar="N", help="for each figure")
    evaluate.add_argument("--seed", type=int, default=0, metavar="N", help="other pulses")
    evaluate.add_argument(
        "--protocol",
        action="append",
        default=[],
        metavar="NAME",
        help="run only this one, such as cued, short-pulses or field; repeatable",
    )
    evaluate.add_argument(
        "--blocks", action="store_true", help="play field scenes and recordings through the blocks"
    )
    evaluate.add_argument(
        "--recordings",
        type=Path,
        metavar="DIR",
        help="score those that its manifest.json lists (default: $NAELGR_RECORDINGS)",
    )
    options.add_file_options(evaluate)
    options.add_model_options(evaluate)

    calibrate = command("calibrate", "fit the source's fitted constants again, for developers")
    calibrate.add_argument("--only", choices=("detector", "evidence"), help="default: both")
    calibrate.add_argument("--effort", type=float, default=1.0, metavar="X", help="default: 1")
    calibrate.add_argument("--seed", type=int, default=0, metavar="N", help="other simulations")

    companion = command("companion", "open GNU Radio Companion with these blocks")
    companion.add_argument(
        "files", nargs="*", metavar="FLOWGRAPH", help="or an example, such as simulated_scene"
    )
    return parser


def _dispatch(arguments: Arguments) -> int:
    status: int = importlib.import_module(f".{arguments.command}", __package__).main(arguments)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    return run(_dispatch, _parser().parse_args(argv))
