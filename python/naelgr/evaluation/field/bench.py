"""What every field protocol works with: the chain, random scenes, and the common figures."""

import math
from collections.abc import Callable, Iterable, Sequence

from numpy.random import Generator

from ...simulation.field.always_on import RUN
from ...simulation.field.scene import Scene
from ..statistics import Estimate, Share, rate, share
from .chain import Chain
from .scoring import Score, Verdict, is_named, score

Figures = dict[str, Share | Estimate | int]

FULL_SIZE = 1200  # pulses a figure

_A_SCENE = 200  # signals
_SHORTEST_RUN = 500_000  # samples


class Bench:
    """Plays one protocol's scenes. `pulses` sets how many, and below the full size how long."""

    def __init__(self, chain: Chain, rng: Generator, pulses: int) -> None:
        self.chain, self.rng, self.pulses = chain, rng, pulses
        self.run_length = min(max(self.scaled(RUN), _SHORTEST_RUN), RUN)
        self.answers: list[tuple[float, bool]] = []  # each named record's confidence and truth

    def scaled(self, count: int) -> int:
        """How many of something that the full size has `count` of."""
        return math.ceil(count * self.pulses / FULL_SIZE)

    def play(self, scene: Scene) -> Score:
        """Run a scene through the chain, and score it."""
        scored = score(scene.signals, self.chain.records(scene), scene.is_window)
        pairs = zip(scored.records, scored.true_labels, strict=True)
        self.answers += [(record["confidence"], true) for record, true in pairs if is_named(record)]
        return scored

    def play_many(
        self, make: Callable[[Generator, int], Scene], count: int, a_scene: int = _A_SCENE
    ) -> list[Score]:
        """`count` of what `make` counts, in scenes small enough to hold in memory."""
        sizes = (min(a_scene, count - done) for done in range(0, count, a_scene))
        return [self.play(make(self.rng, size)) for size in sizes]

    def in_turn(self, labels: Sequence[str], count: int) -> list[str]:
        """`count` labels, each as often as the others."""
        return [labels[index % len(labels)] for index in range(count)]


def verdicts(scores: Iterable[Score]) -> list[Verdict]:
    """Of all the scenes together."""
    return [verdict for each in scores for verdict in each.verdicts]


def false_claims(scores: Sequence[Score]) -> Estimate:
    """For each signal sent."""
    return rate(sum(each.false_claims for each in scores), len(verdicts(scores)))


def usual_figures(scores: Sequence[Score], counted: Sequence[Verdict] | None = None) -> Figures:
    """Found and right, of the `counted` signals or else of all; and false claims."""
    counted = verdicts(scores) if counted is None else counted
    return {
        "Found": share([verdict.found for verdict in counted]),
        "Right": share([verdict.right for verdict in counted]),
        "False claims": false_claims(scores),
    }


def headed(heading: str, figures: Figures) -> Figures:
    """The figures of one of a protocol's conditions."""
    return {f"{heading}: {name[0].lower()}{name[1:]}": got for name, got in figures.items()}
