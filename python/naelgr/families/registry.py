"""The only list of the families: every class in this folder that has labels."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..units import NO_UNIT, SECONDS, Unit
from . import __path__ as _folders
from .waveform import KeyedWaveform, RadarWaveform, Waveform

# The classes of the NAEL paper, in its order.
PAPER_LABELS = ("LFM", "Costas", "Barker", "Frank", "P1", "P2", "P3", "P4", "T1", "T2", "T3", "T4")

# Any waveform may repeat: with gaps, or beyond the band, so that only its slope shows.
_OF_REPEATS = {"period": SECONDS, "duty_cycle": NO_UNIT, "slope": Unit("Hz/s", 2)}


class Registry(NamedTuple):
    """The family of each label, by the stage that names it, and the unit of each parameter."""

    radar: dict[str, type[RadarWaveform]]
    keyed: dict[str, type[KeyedWaveform]]
    units: dict[str, Unit]
    rare: dict[str, type[RadarWaveform]]

    @property
    def labels(self) -> tuple[str, ...]:
        """Of both stages."""
        return tuple(self.radar | self.keyed | self.rare)

    def family(self, label: str) -> type[Waveform]:
        """The class of the waveforms with this label."""
        return self.radar.get(label) or self.keyed.get(label) or self.rare[label]

    def scaled(self, parameters: Mapping[str, Any], rate: float) -> dict[str, Any]:
        """Parameters in another unit of time, which holds `rate` of their own."""
        units = self.units
        return {name: units.get(name, NO_UNIT).scaled(v, rate) for name, v in parameters.items()}


@functools.cache
def registry() -> Registry:
    """Radar labels come in the paper's order, and then in that of their modules' names."""
    families = dict.fromkeys(
        value
        for module in pkgutil.iter_modules(_folders, f"{__package__}.")
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, type) and issubclass(value, Waveform)
    )
    radar = {name: f for f in families if issubclass(f, RadarWaveform) for name in f.labels}
    rare = {name: radar.pop(name) for name, family in radar.copy().items() if family.is_rare}
    keyed = {name: f for f in families if issubclass(f, KeyedWaveform) for name in f.labels}
    units = {name: unit for family in families for name, unit in family.units.items()}
    ordered = {label: radar[label] for label in PAPER_LABELS} | radar
    return Registry(ordered, keyed, units | _OF_REPEATS, rare)
