"""Figures for labels on real air: everyday signals, echoes, packets, and signals with no label."""

from collections.abc import Callable, Sequence
from functools import partial

from numpy.random import Generator

from ...families.registry import PAPER_LABELS
from ...simulation.field import on_air as scenes
from ...simulation.field.scene import Scene
from ...simulation.field.traffic import EVERYDAY, NO_FAMILY_KINDS
from ..statistics import share
from .bench import Bench, Figures, false_claims, headed, verdicts

_A_SCENE = 25  # transmissions, of up to a million samples each


def everyday(bench: Bench) -> Figures:
    """The commonest signals on the air."""
    figures: Figures = {}
    for label in EVERYDAY:
        scores = bench.play_many(partial(scenes.everyday, label=label), bench.scaled(50), _A_SCENE)
        right = share([verdict.measured for verdict in verdicts(scores)])
        figures |= headed(label, {"Right": right, "False claims": false_claims(scores)})
    return figures


def no_family(bench: Bench) -> Figures:
    """Signals for which any name is wrong."""
    count = -(-bench.pulses // len(NO_FAMILY_KINDS))
    scores = {
        kind: bench.play_many(partial(scenes.no_family, kind=kind), count)
        for kind in NO_FAMILY_KINDS
    }
    scores["all"] = [each for kind in scores.values() for each in kind]
    return {f"False claims: {kind}": false_claims(each) for kind, each in scores.items()}


def _windows(
    bench: Bench, make: Callable[[Generator, str], Scene], labels: Sequence[str]
) -> Figures:
    scores = [bench.play(make(bench.rng, label)) for label in bench.in_turn(labels, bench.pulses)]
    right = share([verdict.right for verdict in verdicts(scores)])
    return {"Right": right, "False claims": false_claims(scores)}


def echoes(bench: Bench) -> Figures:
    """Paper pulses through a long channel."""
    return _windows(bench, scenes.echoes, PAPER_LABELS)


def packets(bench: Bench) -> Figures:
    """PSK and QAM as links send them."""
    return _windows(bench, scenes.packet, scenes.PACKET_LABELS)
