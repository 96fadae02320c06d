"""Quantities as people type and read them."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from .errors import InputError

NEGATIVE = re.compile(r"-\.?\d")

# Bounded, so that no text takes long to refuse.
_NUMBER = r"\s*([-+]?(?:\d[\d_]{0,40}(?:\.\d{0,40})?|\.\d{1,40})(?:e[-+]?\d{1,3})?)\s*"
_THOUSANDS = re.compile(r"\s*\d{1,3}(,\d{3}){2,}\s*[a-z/]*\s*")
_HERTZ = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}  # no radio works in millihertz
_SECONDS = {"": 1, "s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60, "h": 3600}


def hertz(text: str) -> float:
    """Read a frequency or a rate: `10e6`, `10M`, `2.4 GHz`, `250 kS/s`."""
    lowered = text.lower()
    if _THOUSANDS.fullmatch(lowered):
        lowered = lowered.replace(",", "")
    match = re.fullmatch(_NUMBER + r"([kmg]?)(?:hz|sps|sa?/s|s|bd|baud)?\s*", lowered)
    if not match:
        raise InputError(f"{text!r} is not a frequency or rate, such as 10e6, 10M or 2.4GHz")
    return float(match[1].replace("_", "")) * _HERTZ[match[2]]


def seconds(text: str) -> float:
    """Read a duration: `0.5`, `20 us`, `10min`."""
    match = re.fullmatch(_NUMBER + r"(\S{0,3}?)(?:(?<=s)ecs?)?\s*", text.lower().replace("μ", "µ"))
    if not match or match[2] not in _SECONDS:
        raise InputError(f"{text!r} is not a duration, such as 0.5, 20us or 10min")
    return float(match[1].replace("_", "")) * _SECONDS[match[2]]


def whole_number(text: str) -> float:
    """Read a count."""
    if not re.fullmatch(r"\s*\d{1,18}\s*", text):
        raise InputError(f"{text!r} is not a whole number")
    return int(text)


def prefixed(value: float, unit: str) -> tuple[float, str]:
    """The multiple of `unit` that suits a value, and its name: 1e6 and `MHz`."""
    thousands = max(-3, min(3, math.floor(math.log10(abs(value)) / 3))) if value else 0
    return 1000.0**thousands, ("n", "µ", "m", "", "k", "M", "G")[thousands + 3] + unit


def with_prefix(value: float, unit: str, digits: int = 4) -> str:
    """`value` with an SI prefix, such as `1.250 MHz`."""
    value = float(f"{value:.{digits}g}")  # which may reach the next prefix
    size, name = prefixed(value, unit)
    return f"{value / size:#.{digits}g} {name}"


def megahertz(value: float) -> str:
    """Always in MHz, so that a column lines up: to 100 Hz, or to 1 Hz near zero."""
    return f"{value / 1e6:.{6 if abs(value) < 2e4 else 4}f} MHz"


class Unit(NamedTuple):
    """How a waveform's parameter is scaled, printed and typed."""

    symbol: str = ""
    per_second: int = 0  # 1 for a rate, -1 for a time
    read: Callable[[str], float] | None = None  # where an emitter library can bound it

    def scaled(self, value: Any, rate: float) -> Any:
        """The value in another unit of time, which holds `rate` of its own."""
        return value * rate**self.per_second if self.per_second else value

    def show(self, value: Any) -> str:
        """The value as one word."""
        if self.symbol:
            return with_prefix(value, self.symbol).replace(" ", "")
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


HERTZ, BAUD, SECONDS = Unit("Hz", 1, hertz), Unit("Bd", 1, hertz), Unit("s", -1, seconds)
COUNT, NO_UNIT = Unit(read=whole_number), Unit()
