"""Streams of many kinds, at 10 MS/s."""

import numpy as np
from gnuradio.naelgr.dsp import shift
from gnuradio.naelgr.families.lfm import Lfm
from gnuradio.naelgr.families.linear import Linear, random_symbols
from gnuradio.naelgr.families.registry import PAPER_LABELS
from gnuradio.naelgr.simulation import channel, pulses
from gnuradio.naelgr.simulation.foreign import foreign_burst
from gnuradio.naelgr.symbols.shaping import modulated
from measuring import seed


def spaced(name, burst, count, gap, snr_db, reach=0.2):
    """Unit noise with `count` bursts, each followed by about `gap` samples of noise alone."""
    rng = seed(name)
    parts = [channel.noise(rng, 200_000)]
    for number in range(count):
        samples = shift(burst(rng, number), rng.uniform(-reach, reach))
        parts.append(channel.noise(rng, len(samples) + int(gap * rng.uniform(0.7, 1.3))))
        parts[-1][: len(samples)] += np.float32(10 ** (snr_db / 20)) * samples
    return np.concatenate(parts)


def paper(rng, number):
    return channel.paper_channel(pulses.paper_pulse(PAPER_LABELS[number % 12], rng).samples(), rng)


def stretched(length):
    def burst(rng, number):
        pulse = pulses.paper_pulse(PAPER_LABELS[number % 12], rng)
        return pulse.stretched(length / pulse.length).samples()

    return burst


def chirp(length, width):
    return lambda rng, _: Lfm("LFM", length, rng.uniform(0.9, 1) * width * length).samples()


def keyed(symbols):
    def burst(rng, number):
        values = random_symbols(Linear.labels[number % 8], rng, symbols)
        return modulated(values, rng.uniform(4, 8), rng.uniform(0.2, 0.5))

    return burst


def unknown(rng, number):
    kind = ("FSK", "OFDM", "FM", "noise")[number % 4]
    return foreign_burst(kind, rng, int(rng.uniform(2000, 20_000)), rng.uniform(0.02, 0.2))


# The arguments of `spaced`.
STREAMS = {
    "Paper pulses at 0 dB, 16,000 apart": (paper, 2400, 16_000, 0),
    "The same at -10 dB": (paper, 1200, 16_000, -10),
    "The same at 40 dB": (paper, 1200, 16_000, 40),
    "Sparse: 500,000 apart": (paper, 120, 500_000, 0),
    "Dense: 1,000 apart": (paper, 3600, 1000, 5),
    "Chirps of 64 samples, 1,000 apart": (chirp(64, 0.3), 5000, 1000, 15),
    "Chirps of 10,000 samples, 0.8 of the band wide": (chirp(10_000, 0.8), 1000, 20_000, 10, 0),
    "Paper pulses of a million samples": (stretched(1e6), 24, 1_000_000, 5),
    "Chirps of a million samples, 0.2 wide": (chirp(1_000_000, 0.2), 16, 1_500_000, 5),
    "Bursts of 1,024 symbols": (keyed(1024), 800, 20_000, 15),
    "Bursts of 100,000 symbols": (keyed(100_000), 32, 700_000, 15),
    "A band two thirds full of unknown signals": (unknown, 1000, 6000, 10),
}
