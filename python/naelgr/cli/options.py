"""Groups of options that several commands take."""

import argparse
from pathlib import Path
from typing import Any

from .. import units
from ..errors import InputError
from .running import Arguments, hertz, seconds, typed


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Options for the classifier."""
    group = parser.add_argument_group("classifier")
    group.add_argument("--model", metavar="FILE", help="a model file (default: the shipped one)")
    group.add_argument("--scf-model", metavar="FILE", help="the same for PSK, QAM and ASK")
    group.add_argument("--radar-only", action="store_true", help="leave PSK, QAM and ASK unknown")
    group.add_argument("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    group.add_argument(
        "--mode",
        choices=("adaptive", "never", "always"),
        default="adaptive",
        help="when the deep network runs (default: adaptive)",
    )


def model_settings(arguments: Arguments) -> dict[str, Any]:
    """Keywords for the radar classifier."""
    return {name: getattr(arguments, name) for name in ("model", "device", "mode")}


def stage_settings(arguments: Arguments) -> dict[str, Any]:
    """Keywords for both classifiers together."""
    comms = {"scf_model": arguments.scf_model, "radar_only": arguments.radar_only}
    return model_settings(arguments) | comms


def add_emitter_options(parser: argparse.ArgumentParser) -> None:
    """Options for the tracker."""
    add = parser.add_argument_group("emitters").add_argument
    add("--emitters", type=Path, metavar="FILE", help="write the list of emitters, as JSON")
    add("--library", type=Path, metavar="FILE", help="name emitters from this YAML file")


def add_file_options(parser: argparse.ArgumentParser, rate: bool = True) -> None:
    """Options that describe a raw file, and override what another says of itself."""
    group = parser.add_argument_group(
        "recordings", "These describe raw files and override headers."
    )
    if rate:
        group.add_argument("--rate", type=hertz, help="sample rate, such as 10e6 or 10M")
        group.add_argument("--center-frequency", type=hertz, metavar="HZ", help="the tuning")
    group.add_argument("--format", help="cf32, ci16, ci8, cu8, wav or any SigMF datatype")
    group.add_argument(
        "--channel", type=int, metavar="N", help="of a file with several (default: 0)"
    )
    group.add_argument("--invert-spectrum", action="store_true", help="undo swapped I and Q")


def file_settings(arguments: Arguments) -> dict[str, Any]:
    """Keywords for opening a recording."""
    names = ("center_frequency", "format", "channel", "invert_spectrum")
    return {"sample_rate": arguments.rate} | {name: getattr(arguments, name) for name in names}


def _band(text: str) -> tuple[float, float]:
    low, colon, high = text.partition(":")
    if not colon:
        raise InputError(f"{text!r} is not a band, such as 433.8M:434M")
    return units.hertz(low), units.hertz(high)


def add_detection_options(parser: argparse.ArgumentParser) -> None:
    """Options for the tagger."""
    add = parser.add_argument_group("detection").add_argument
    add(
        "--false-alarms",
        type=float,
        default=1.0,
        metavar="N",
        help="an hour, from noise (default: 1)",
    )
    add("--min-duration", type=seconds, metavar="TIME", help="leave out shorter bursts")
    add("--max-duration", type=seconds, metavar="TIME", help="leave out longer bursts")
    add("--min-snr", type=float, metavar="DB", help="leave out weaker bursts")
    add("--max-snr", type=float, metavar="DB", help="leave out stronger bursts")
    add(
        "--ignore",
        type=typed(_band),
        action="append",
        default=[],
        metavar="LOW:HIGH",
        help="leave out bursts centred in this band; repeatable",
    )


def limit_settings(arguments: Arguments) -> dict[str, Any]:
    """Keywords for the tagger's limits."""
    return {
        "min_duration": arguments.min_duration,
        "max_duration": arguments.max_duration,
        "min_snr_db": arguments.min_snr,
        "max_snr_db": arguments.max_snr,
        "ignore_bands": arguments.ignore,
    }


def add_search_options(parser: argparse.ArgumentParser) -> None:
    """All that decide which bursts a recording has, and their ids."""
    parser.add_argument(
        "--use-annotations", action="store_true", help="label the bursts that a SigMF file marks"
    )
    add_detection_options(parser)
    add_file_options(parser)
    add_model_options(parser)


def search_words(arguments: Arguments) -> list[str]:
    """Those of them that were given, as they would be typed again."""
    parser, words = argparse.ArgumentParser(), []
    add_search_options(parser)
    for name, default in vars(parser.parse_args([])).items():
        option, value = f"--{name.replace('_', '-')}", getattr(arguments, name)
        if name == "ignore":
            words += [f"{option}={low}:{high}" for low, high in value]
        elif value != default:
            text = str(value).removesuffix(".0") if isinstance(value, float) else value
            words.append(option if value is True else f"{option}={text}")
    return words
