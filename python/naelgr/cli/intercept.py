"""The options of the headless receiver, apps/intercept_n210.py."""

from collections.abc import Sequence
from pathlib import Path

from .. import units
from . import options
from .radio import DEFAULT_PEAK
from .running import Arguments, Parser, hertz, run, seconds, typed


def _frequencies(text: str) -> list[float]:
    return [units.hertz(part) for part in text.split(",")]


def _parser() -> Parser:
    parser = Parser(
        prog="intercept_n210.py", description="Find and label radar pulses from a USRP N210."
    )
    source = parser.add_argument_group("source").add_mutually_exclusive_group(required=True)
    source.add_argument("--address", metavar="IP", help="the radio's address")
    source.add_argument("--replay", type=Path, metavar="FILE", help="a recording in its place")
    source.add_argument("--simulate", action="store_true", help="simulated pulses in its place")

    add = parser.add_argument_group("radio").add_argument
    add(
        "--frequency",
        "--center-frequency",
        type=typed(_frequencies),
        nargs="+",
        action="extend",
        metavar="HZ",
        help="the tuning, such as 1.9025G; several are stepped through",
    )
    add("--rate", type=hertz, help="sample rate (default: 10M, or the recording's)")
    add("--gain", type=float, metavar="DB", help="default: the middle of the radio's range")
    add("--antenna", help="such as RX2 or TX/RX")
    add("--subdevice", metavar="SPEC", help="such as A:0")
    add("--lo-offset", type=hertz, default=0.0, metavar="HZ", help="moves the LO's spur")
    add("--wire-format", choices=("sc16", "sc8"), default="sc16", help="sc8 doubles the top rate")
    add("--peak", type=float, help=f"the level at which sc8 clips (default: {DEFAULT_PEAK})")
    add(
        "--clock-source",
        choices=("internal", "external", "gpsdo"),
        help="the 10 MHz reference (default: internal, but gpsdo with that time source)",
    )
    add("--time-source", choices=("host", "pps", "gpsdo"), default="host", help="default: host")
    add("--dwell", type=seconds, default=1.0, metavar="TIME", help="on each frequency (default: 1)")
    add(
        "--settle",
        type=seconds,
        default=0.01,
        metavar="TIME",
        help="after a retune (default: 10ms)",
    )

    add = parser.add_argument_group("running").add_argument
    add("--duration", type=seconds, metavar="TIME", help="of samples (default: until Ctrl-C)")
    add("--log", "--output", type=Path, metavar="FILE", help="add records to a .jsonl or .csv file")
    add("--keep-samples", action="store_true", help="store each burst's samples beside the log")
    add(
        "--publish",
        "--zmq",
        metavar="PORT",
        help="PDUs over ZeroMQ, on loopback; or tcp://HOST:PORT",
    )
    add("--quiet", action="store_true", help="print no line for each pulse")
    add("--overload", choices=("wait", "drop"), help="default: drop, but wait for --replay")
    add("--snr", type=float, default=0.0, metavar="DB", help="of simulated pulses (default: 0)")
    options.add_emitter_options(parser)
    options.add_detection_options(parser)
    options.add_file_options(parser, rate=False)
    options.add_model_options(parser)
    return parser


def _receive(arguments: Arguments) -> int:
    from .receiver import Receiver

    return Receiver(arguments).run_to_end()


def main(argv: Sequence[str] | None = None) -> int:
    """Run the receiver, and return the exit status."""
    return run(_receive, _parser().parse_args(argv))
