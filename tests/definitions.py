"""Each radar waveform written out from its definition, with none of the project's code."""

import math

import numpy as np

BARKER_13 = [1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1]


def chip_phases(label, count):
    m = math.isqrt(count)
    laws = {
        "Barker": lambda n, i, j: math.acos(BARKER_13[n]),
        "Frank": lambda n, i, j: 2 * math.pi * i * j / m,
        "P1": lambda n, i, j: -math.pi / m * (m - 2 * j - 1) * (j * m + i),
        "P2": lambda n, i, j: -math.pi / (2 * m) * (2 * i + 1 - m) * (2 * j + 1 - m),
        "P3": lambda n, i, j: math.pi * n**2 / count,
        "P4": lambda n, i, j: math.pi * n**2 / count - math.pi * n,
    }
    return np.array([laws[label](n, n % m, n // m) for n in range(count)])


def defined_pulse(label, length):
    """Samples, the first of them at time 0, and their parameters in cycles a sample."""
    u = np.arange(length) / length
    if label in ("Barker", "Frank", "P1", "P2", "P3", "P4"):
        count = {"Barker": 13, "P3": 50}.get(label, 64)
        phase = chip_phases(label, count)[(u * count).astype(int)]
        return np.exp(1j * phase), {"code_length": count, "chip_rate": count / length}
    k, sweep, hops = 6, 0.08, [1, 3, 0, 4, 5, 2]
    j, cycles = np.floor(k * u), sweep * length
    flips = {
        "T1": 2 * (k * u - j) * j,
        "T2": (k * u - j) * (2 * j - k + 1),
        "T3": cycles * u**2,
        "T4": cycles * (u**2 - u),
    }
    if label in flips:
        parameters = {"segments": k} if label in ("T1", "T2") else {"sweep": sweep}
        return (-1.0) ** np.floor(flips[label]) + 0j, parameters
    frequency, parameters = {
        "CW": (0 * u, {}),
        "LFM": (sweep * (0.5 - u), {"sweep": -sweep}),
        "TriLFM": (sweep * (0.5 - abs(2 * u - 1)), {"sweep": sweep}),
        "NLFM": (sweep / 2 * np.tan(1.2 * (2 * u - 1)) / np.tan(1.2), {"sweep": sweep}),
        "Costas": (
            0.03 * (np.take(hops, (u * 6).astype(int)) - 2.5),
            {"hops": hops, "hop_spacing": 0.03, "costas": False},
        ),
    }[label]
    return np.exp(2j * np.pi * np.cumsum(frequency)), parameters
