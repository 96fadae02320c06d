"""The rate, tuning and time that recording programs put in a file's name."""

import re
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from .. import units
from ..pdw import Time
from .recording import Capture, Load, log

_DATE, _CLOCK = r"(?P<Y>\d{4})(?P<m>\d\d)(?P<d>\d\d)", r"(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)"
_DECIMAL = r"\d{1,12}(?:\.\d{1,9})?"

GQRX = re.compile(
    rf"(?P<utc>gqrx)_{_DATE}_{_CLOCK}_(?P<tuning>\d{{1,12}})_(?P<rate>\d{{1,12}})_fc\b", re.I
)
_PATTERNS = (
    GQRX,
    # SDR#, HDSDR and SDRuno
    re.compile(rf"{_DATE}_{_CLOCK}(?P<utc>Z)?_(?P<tuning>{_DECIMAL}[kM]?Hz)", re.I),
    # SDR++
    re.compile(
        rf"_(?P<tuning>{_DECIMAL}Hz)_(?P<H>\d\d)-(?P<M>\d\d)-(?P<S>\d\d)"
        r"_(?P<d>\d\d)-(?P<m>\d\d)-(?P<Y>\d{4})"
    ),
    # KiwiSDR's recorder
    re.compile(rf"{_DATE}T{_CLOCK}(?P<utc>Z)_(?P<tuning>\d{{1,12}})_(?:.*_)?iq\."),
    # rtl_433
    re.compile(rf"_(?P<tuning>{_DECIMAL}M)_(?P<rate>{_DECIMAL}k)[._]"),
)
_SOUND = re.compile(r"(?:^|_)audio_\d+Hz_|Hz_AF\b", re.I)


class Facts(NamedTuple):
    """What is known of the first sample. A rate of 0 is unknown."""

    rate: float = 0.0
    tuning: float = 0.0
    time: Time | None = None

    def capture(self, count: int, load: Load) -> Capture:
        """The one capture of a file that they describe."""
        time = self.time or (0, 0.0)
        return Capture(0, count, load, self.rate, self.tuning, time, self.time is not None)


def facts_in_name(path: Path, wants_time: bool = True) -> Facts:
    """Nothing, unless the name has one of the programs' own forms."""
    found = next((m.groupdict() for each in _PATTERNS if (m := each.search(path.name))), {})
    rate, tuning = (units.hertz(found.get(name, "0")) for name in ("rate", "tuning"))
    time = _time(path, found) if wants_time and "Y" in found else None
    return Facts(rate, tuning, time)


def is_sound(path: Path) -> bool:
    """Demodulated sound is named after the station, but does not lie at its frequency."""
    return bool(_SOUND.search(path.name))


def _time(path: Path, found: dict[str, str]) -> Time | None:
    year, month, day, hour, minute, second = (int(found[part]) for part in "YmdHMS")
    zone = timezone.utc if found.get("utc") else None
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=zone).astimezone(zone)
    except (ValueError, OverflowError):
        log.warning("%s: the time in its name does not exist, so times count from 0", path)
        return None
    if not zone:
        log.warning(
            "%s: the time in its name has no zone, and is taken as %s; set TZ for another",
            path,
            moment.tzname(),
        )
    return int(moment.timestamp()), 0.0
