"""Figures for signals that never stop, and for the pulses around them."""

from functools import partial

from ...families.registry import PAPER_LABELS
from ...simulation.field import always_on as scenes
from ...simulation.field.radars import CONTINUOUS_LABELS
from ..statistics import share
from .bench import Bench, Figures, false_claims, headed, usual_figures, verdicts
from .scoring import PERIOD_TOLERANCE, coverage, has_label, is_followed, is_sole_train

_SNRS = (10, -10, -20)
_FAINT_DB = -15
_THROUGHOUT = 0.9  # of the run


def always_on(bench: Bench) -> Figures:
    """Continuous-wave radars."""
    figures: Figures = {}
    for snr_db in _SNRS:
        scores = [
            bench.play(scenes.always_on(bench.rng, label, snr_db, bench.run_length))
            for label in bench.in_turn(CONTINUOUS_LABELS, bench.scaled(len(CONTINUOUS_LABELS)))
        ]
        right = share([is_followed(each) for each in scores])
        figures |= headed(f"{snr_db} dB", {"Right": right, "False claims": false_claims(scores)})
    return figures


def beside(bench: Bench) -> Figures:
    """Pulses in and beside something that stays on."""
    scores = [
        each
        for is_radar in (True, False)
        for each in bench.play_many(
            partial(scenes.beside, is_radar=is_radar), bench.pulses // 2, 50
        )
    ]
    return usual_figures(scores, [v for v in verdicts(scores) if not v.signal.continuous])


def faint_trains(bench: Bench) -> Figures:
    """Trains whose pulses are too faint to be found singly."""
    right = []
    for label in bench.in_turn(PAPER_LABELS, bench.scaled(24)):
        scene = scenes.faint_train(bench.rng, label, _FAINT_DB, bench.run_length)
        summaries = bench.chain.emitters(bench.play(scene).records)
        names = "modulation", "pri"
        right.append(is_sole_train(summaries, scene.trains[0], names, PERIOD_TOLERANCE))
    return {f"{_FAINT_DB} dB: right": share(right)}


def qpsk_and_train(bench: Bench) -> Figures:
    """A link that stays on, and a radar that has nothing to do with it."""
    scores = [
        bench.play(scenes.qpsk_and_train(bench.rng, bench.run_length))
        for _ in range(bench.scaled(4))
    ]
    covered = [
        coverage(signal, [piece for piece in pieces if has_label(piece, signal)])
        for signal, pieces in (each.verdicts[0] for each in scores)
    ]
    return {
        "QPSK named throughout": share([each >= _THROUGHOUT for each in covered]),
        "Pulses right": share([v.right for v in verdicts(scores) if not v.signal.continuous]),
        "False claims": false_claims(scores),
    }
