"""The list of field protocols, and their run."""

from collections.abc import Callable, Sequence
from typing import Any

from ..statistics import bootstrapped, calibration_error
from ..study import progress
from ..trials import generator
from . import always_on, crowded, on_air, trains
from .bench import Bench, Figures
from .chain import Chain

FIELD_PROTOCOLS: dict[str, Callable[[Bench], Figures]] = {
    "short-pulses": crowded.short_pulses,
    "fast-trains": crowded.fast_trains,
    "pairs": crowded.pairs,
    "under-traffic": crowded.under_traffic,
    "narrow-channels": crowded.narrow_channels,
    "empty-receivers": crowded.empty_receivers,
    "gain-steps": crowded.gain_steps,
    "overdriven": crowded.overdriven,
    "dense": crowded.dense,
    "always-on": always_on.always_on,
    "beside": always_on.beside,
    "faint-trains": always_on.faint_trains,
    "qpsk-and-train": always_on.qpsk_and_train,
    "everyday": on_air.everyday,
    "echoes": on_air.echoes,
    "packets": on_air.packets,
    "no-family": on_air.no_family,
    "descriptors": trains.descriptors,
    "real-radars": trains.real_radars,
    "eight-radars": trains.eight_radars,
    "strays": trains.strays,
    "many-emitters": trains.many_emitters,
}


def study_field(chain: Chain, names: Sequence[str], pulses: int, seed: int) -> dict[str, Any]:
    """The named protocols' figures. Each has random numbers of its own, whatever else is run."""
    figures, answers = {}, []
    for name in progress(names, "field", len(names)):
        bench = Bench(chain, generator(name, seed), pulses)
        figures[name] = FIELD_PROTOCOLS[name](bench)
        answers += bench.answers
    error = bootstrapped(lambda rows: calibration_error(rows[:, 0], rows[:, 1] > 0), answers)
    return {"through": chain.name, "protocols": figures, "calibration": error}
