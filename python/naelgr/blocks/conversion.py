"""Turn the rate and tuning that a radio tags into those behind the filters that follow it."""

import math
from collections import deque

from .upstream import Filters

_MOST_ROUNDING = 0.15  # of its rate: an N210 has nothing between 20 and 25 MS/s
_TUNING_SLACK = 100.0  # Hz by which a radio may miss what it was asked for


class Conversion:
    """The tagger's parameters show what the filters did to the first tags. Later ones follow."""

    def __init__(self, filters: Filters) -> None:
        self._filters = filters
        self._ratio: float | None = None
        self._radio_rate = math.inf
        self._radio_tuning: float | None = None
        self._stated = 0.0
        self._shifts: deque[float] = deque(maxlen=256)  # the last is in force

    def rate(self, tagged: float, stated: float) -> float:
        """For an `rx_rate` tag. `stated` is the tagger's rate so far."""
        if self._ratio is None:
            self._ratio = self._first_ratio(stated / tagged)
        self._radio_rate = tagged
        rate = tagged * self._ratio
        return stated if math.isclose(rate, stated, rel_tol=1e-12) else rate

    def tuning(self, tagged: float, stated: float) -> float:
        """For an `rx_freq` tag. `stated` is the tagger's tuning so far."""
        if self._filters.translates is False:
            return tagged
        if self._radio_tuning is None:
            is_in_band = abs(stated - tagged) <= self._radio_rate / 2
            is_believed = stated and (is_in_band or self._filters.translates)
            self._shifts.append(stated - tagged if is_believed else self._filters.shift)
        elif tagged != self._radio_tuning:
            # A setter that only ran ahead of this tag did not mean a new shift.
            for shift in tuple(self._shifts):
                if abs(tagged + shift - self._stated) < _TUNING_SLACK:
                    self._shifts.clear()
                    self._shifts.append(shift)
        self._radio_tuning = tagged
        return tagged + self._shifts[-1]

    def restate(self, tuning: float) -> None:
        """The tagger has been given its tuning, as the filter's or the radio's has changed."""
        self._stated = tuning
        if self._radio_tuning is not None:
            self._shifts.append(tuning - self._radio_tuning)

    def _first_ratio(self, stated: float) -> float:
        if known := self._filters.ratio:  # unless the tags were put right after the filter
            return min(known, 1.0, key=lambda ratio: abs(math.log(ratio / stated)))
        whole = round(stated) if stated > 1 else 1 / round(1 / stated)
        is_rounding = abs(whole / stated - 1) < _MOST_ROUNDING and not self._filters.is_fractional
        return whole if is_rounding else stated
