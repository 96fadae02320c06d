"""Looking into small and large recordings: from Python, with `inspect`, and in the report."""

import runpy
import tempfile
import time
from pathlib import Path

import numpy as np
from gnuradio import naelgr
from gnuradio.naelgr.dsp import shift
from gnuradio.naelgr.simulation import channel
from measuring import NAELGR, RATE, command_seconds, ms, row, seconds_for, seed, table

browsing = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "browsing.py"))

RADARS, SLOT = 10, 600  # each takes its turn, at a random time within so many samples


def scene(pulses):
    """Plain pulses of ten turning radars, each with its own frequency and width."""
    rng = seed("report")
    samples = channel.noise(rng, SLOT * pulses)
    for number in range(pulses):
        radar = number % RADARS
        level = 10 ** (1.3 + 0.4 * np.sin(number / (900 + 170 * radar)))
        pulse = shift(np.full(20 + 6 * radar, level, np.complex64), 0.08 * radar - 0.36)
        start = SLOT * number + 50 + rng.integers(200)
        samples[start : start + len(pulse)] += pulse
    return samples * np.float32(1e-3)


def in_a_browser(page):
    """The time to open it, and the longest that a zoom or a choice of emitter takes to paint."""
    with browsing["chromium"]() as browser:
        began = time.perf_counter()
        reader = browsing["Reader"](browser, page)
        opening, steps = time.perf_counter() - began, []
        whole = reader.limits("spectrogram")
        for _ in range(6):
            start, end = np.interp((0.3, 0.7), (0, 1), reader.limits("spectrogram"))
            steps.append(
                seconds_for(
                    reader.drag,
                    "spectrogram",
                    (start, -4 + len(steps) / 9),
                    (end, 4 - len(steps) / 9),
                )
            )
        assert np.ptp(reader.limits("spectrogram")) < np.ptp(whole) / 100
        steps.append(seconds_for(reader.click, "#reset"))
        choosing = seconds_for(reader.click, "#emitters tbody tr")
        assert not reader.faults
        return ms(opening), f"{ms(np.median(steps))}; {ms(max(steps))}", ms(choosing)


def measured(pulses, folder):
    file, page = folder / f"{pulses}.cf32", folder / f"{pulses}.html"
    scene(pulses).tofile(file)

    def command(*arguments):
        return ms(command_seconds(*NAELGR, *arguments, file, "--rate=10M", runs=1, folder=folder))

    began = time.perf_counter()
    result = naelgr.analyze(file, RATE, progress=False)
    analysing, last = time.perf_counter() - began, int(result.bursts.burst_id.max())
    return {
        "Records": f"{len(result.bursts):,}",
        "`naelgr.analyze`": ms(analysing),
        "`plot` of its last burst, as a PNG": ms(
            seconds_for(lambda: result.plot(last)._repr_png_())
        ),
        "`naelgr inspect`, the first burst": command("inspect", "--burst=0", "--overwrite"),
        "The last": command("inspect", f"--burst={last}"),
        "`naelgr analyze` with a list of emitters": command("analyze", f"--emitters={pulses}.json"),
        "With a report": command("analyze", "-o", page),
        "The report's size": f"{page.stat().st_size / 1e6:.1f} MB",
        **dict(
            zip(
                ("Opening it", "A drag to zoom: median; longest", "Choosing an emitter"),
                in_a_browser(page),
                strict=True,
            )
        ),
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        naelgr.analyze(scene(100), RATE, progress=False).plot(0)  # the imports
        small, large = (measured(pulses, Path(folder)) for pulses in (1000, 100_000))
    table("What", "1,000 pulses, 5 MB", "100,000 pulses, 480 MB")
    for name in small:
        row(name, small[name], large[name])
