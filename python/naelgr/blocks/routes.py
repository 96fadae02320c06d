"""Which bursts go where."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import InputError, in_range
from ..recordings.fields import Fields

# Each range that a route can set, and the field that it bounds.
_RANGES = {"frequency": "center_frequency", "bandwidth": "bandwidth", "duration": "duration"}
ROUTED_FIELDS = ("modulation", "confidence", *_RANGES.values())

RouteSpec = str | Sequence[str] | Mapping[str, Any]


class Route:
    """Conditions that a burst must all meet. A bare label, or a list of labels, is a route too."""

    def __init__(self, spec: RouteSpec) -> None:
        conditions = dict(spec) if isinstance(spec, Mapping) else {"labels": spec}
        labels = conditions.pop("labels", ())
        names = labels.replace(",", " ").split() if isinstance(labels, str) else labels
        if not isinstance(names, list | tuple | set) or not all(isinstance(n, str) for n in names):
            raise InputError(f"a route's labels must be names such as 'QPSK', not {labels!r}")
        self._labels = {name.casefold() for name in names}
        least = in_range("min_confidence", conditions.pop("min_confidence", 0), 0, 1)
        self._limits = {"confidence": (least, 1.0)} if least else {}
        for name, limits in conditions.items():
            if name not in _RANGES:
                known = ", ".join(("labels", "min_confidence", *_RANGES))
                raise InputError(f"a route has no condition {name!r}; it can have {known}")
            if limits is not None:
                self._limits[_RANGES[name]] = _range(name, limits)

    def takes(self, fields: Fields) -> bool:
        """Whether the burst meets every condition. One on a field that it lacks is not met."""
        if self._labels and str(fields.get("modulation")).casefold() not in self._labels:
            return False
        limits = self._limits.items()
        return all(low <= fields.get(name, math.nan) <= high for name, (low, high) in limits)


def _range(name: str, limits: Any) -> tuple[float, float]:
    if not isinstance(limits, list | tuple) or len(limits) != 2:
        raise InputError(f"a route's {name} must be a pair (lowest, highest), not {limits!r}")
    low = -math.inf if limits[0] is None else in_range(f"the lowest {name}", limits[0])
    return low, math.inf if limits[1] is None else in_range(f"the highest {name}", limits[1], low)
