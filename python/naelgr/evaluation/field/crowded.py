"""Figures for crowded bands and imperfect receivers."""

from functools import partial

from ...simulation.field import crowded as scenes
from ...simulation.field import receivers
from ..statistics import rate, share
from .bench import Bench, Figures, false_claims, headed, usual_figures, verdicts
from .scoring import is_named

_PAIRS = {
    "One band, 5 + 5 dB": partial(scenes.pairs, snrs_db=(5, 5), apart=False),
    "One band, 20 + 5 dB": partial(scenes.pairs, snrs_db=(20, 5), apart=False),
    "Apart, 30 + 5 dB": partial(scenes.pairs, snrs_db=(30, 5), apart=True),
}
_EMPTY_SCENE = 1_250_000  # samples: twice what the tagger learns its floor from
_FLOOD = 100  # records, beyond which more samples would only cost time


def short_pulses(bench: Bench) -> Figures:
    """Plain pulses down to 3 samples, close together."""
    return usual_figures(bench.play_many(scenes.short_pulses, bench.pulses))


def fast_trains(bench: Bench) -> Figures:
    """Dwells of a high pulse rate. The pulses of a dwell fare alike, so there are more of them."""
    return usual_figures(bench.play_many(scenes.fast_trains, bench.scaled(40), 10))


def dense(bench: Bench) -> Figures:
    """50,000 pulses a second."""
    return usual_figures(bench.play_many(scenes.dense, bench.pulses, 1200))


def overdriven(bench: Bench) -> Figures:
    """Clipped pulses and their images."""
    return usual_figures(bench.play_many(scenes.overdriven, bench.pulses))


def pairs(bench: Bench) -> Figures:
    """Two pulses at once."""
    figures: Figures = {}
    for name, make in _PAIRS.items():
        scores = bench.play_many(make, bench.pulses // 2)
        right = [verdict.right for verdict in verdicts(scores)]
        both = share([a and b for a, b in zip(right[::2], right[1::2], strict=True)])
        figures |= headed(name, {"Both right": both, "False claims": false_claims(scores)})
    return figures


def under_traffic(bench: Bench) -> Figures:
    """Pulses inside OFDM bursts."""
    scores = bench.play_many(scenes.under_traffic, -(-bench.pulses // scenes.PULSES_A_BURST), 40)
    return usual_figures(scores, [v for v in verdicts(scores) if v.signal.label != "OFDM"])


def narrow_channels(bench: Bench) -> Figures:
    """Neighbouring FSK channels."""
    count = bench.scaled(20)
    return usual_figures([bench.play(scenes.narrow_channels(bench.rng)) for _ in range(count)])


def empty_receivers(bench: Bench) -> Figures:
    """Records where there is no signal."""
    figures: Figures = {}
    length = min(bench.run_length, _EMPTY_SCENE)
    for kind in receivers.RECEIVER_KINDS:
        records = samples = 0
        while samples < bench.scaled(10_000_000) and records < _FLOOD:
            records += len(bench.play(receivers.empty_receiver(bench.rng, kind, length)).records)
            samples += length
        figures[f"Records in 10⁷ samples: {kind}"] = rate(records, samples, 1e7, ",.1f")
    return figures


def gain_steps(bench: Bench) -> Figures:
    """Records from noise under an automatic gain control."""
    steps = min(bench.scaled(10), 10)
    records = bench.play(receivers.gain_steps(bench.rng, steps)).records
    return {
        "Records a step": rate(len(records), steps, style=",.1f"),
        "Named records": sum(map(is_named, records)),
    }
