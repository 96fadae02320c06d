"""Rate, tuning and time through filters, retunes, overflows and `unlock`."""

from unittest import mock

import numpy as np
import pytest
from flowgraphs import Chain, Live, run_chain, tag, time_tag, wait_until
from gnuradio import blocks, filter, gr, naelgr, uhd
from gnuradio.naelgr.blocks import upstream
from gnuradio.naelgr.blocks.conversion import Conversion
from gnuradio.naelgr.blocks.upstream import Filters
from signals import RATE, chirp, stream, three_pulses, write_sigmf

SIZE = gr.sizeof_gr_complex
TAPS = filter.firdes.low_pass(1, 1, 0.11, 0.02)


def radio_tags(offset, seconds, rate, tuning):
    return [time_tag(offset, seconds), tag(offset, "rx_rate", rate), tag(offset, "rx_freq", tuning)]


@pytest.fixture(params=["found", "known by name"])
def sight(request, monkeypatch):
    if request.param != "found":
        monkeypatch.setattr(upstream, "_blocks_in_sight", dict)


@pytest.mark.parametrize("actual", [4e6, 100e6 / 24], ids=["exact", "rounded"])
@pytest.mark.parametrize(
    ("build", "shift", "rate"),
    [
        (lambda: filter.freq_xlating_fir_filter_ccf(4, TAPS, 200e3, 4e6), 200e3, 1e6),
        (lambda: filter.fir_filter_ccf(4, TAPS), 0, 1e6),
        (lambda: blocks.keep_one_in_n(SIZE, 4), 0, 1e6),
        (lambda: filter.fft_filter_ccf(1, filter.firdes.low_pass(1, 1, 0.45, 0.05)), 0, 4e6),
    ],
    ids=["translating", "decimating", "thinning", "neither"],
)
def test_a_radio_is_followed_through_a_filter(build, shift, rate, actual, sight):
    pulses = ((start, chirp(1600, 0.02), 0.06, 10) for start in (300_000, 700_000))
    tags = radio_tags(0, 100, actual, 1e9) + radio_tags(
        400_000, 100 + 400_000 / actual, actual, 2e9
    )
    source = blocks.vector_source_c(stream(800_000, *pulses), tags=tags)
    chain = Chain(source, build(), rate=rate, center_frequency=1e9 + shift, workers=0)
    chain.run()
    expected = zip(chain.records(), (300_000, 700_000), (1e9, 2e9), strict=True)
    for record, start, tuning in expected:
        assert record["duration"] == pytest.approx(1600 / actual, rel=0.015)
        assert record["start_time"] == pytest.approx(100 + start / actual, abs=3e-5)
        # The filter was built for the rate that was asked for, and its shift is off by as much.
        slack = 2000 + shift * (actual / 4e6 - 1)
        assert record["center_frequency"] == pytest.approx(tuning + 0.06 * actual, abs=slack)
    assert chain.tagger.counts()["lost_samples"] == 0


def test_tags_override_the_parameters_behind_blocks_that_change_nothing():
    source = blocks.vector_source_c(three_pulses(), tags=radio_tags(0, 100, RATE, 1e9))
    passing = blocks.head(SIZE, 10**9), filter.fir_filter_ccf(1, [1.0])
    chain = Chain(source, *passing, rate=10e6, center_frequency=1.0002e9, workers=0)
    chain.run()
    assert chain.records()[0]["duration"] == pytest.approx(0.002, rel=0.01)
    assert chain.records()[0]["center_frequency"] == pytest.approx(1.0001e9, abs=1000)


def test_a_translating_filter_gives_its_own_shift_when_no_tuning_is_stated():
    samples = stream(400_000, (300_000, chirp(1600, 0.02), 0.06, 10))
    source = blocks.vector_source_c(samples, tags=radio_tags(0, 100, 4e6, 1e9))
    chain = Chain(source, filter.freq_xlating_fir_filter_ccf(4, TAPS, 200e3, 4e6), workers=0)
    chain.run()
    assert chain.records()[0]["center_frequency"] == pytest.approx(1e9 + 240e3, abs=2000)


def test_a_resampler_keeps_the_stated_rate_and_tags_put_right_are_taken():
    assert Conversion(Filters(None, is_fractional=True)).rate(1e6, 0.96e6) == 0.96e6
    assert Conversion(Filters(0.25)).rate(1e6, 1e6) == 1e6


def test_setters_and_tags_agree_behind_a_filter_in_either_order():
    conversion = Conversion(Filters(translates=True))
    assert conversion.tuning(100e6, 101e6) == 101e6
    conversion.restate(201e6)  # ahead of the radio's tag
    assert conversion.tuning(200e6, 201e6) == 201e6
    assert conversion.tuning(300e6, 201e6) == 301e6
    conversion.restate(301e6)  # behind it
    conversion.restate(302e6)  # the filter alone has moved
    assert conversion.tuning(300e6, 302e6) == 302e6
    assert conversion.tuning(400e6, 302e6) == 402e6


def test_samples_that_waited_through_a_retune_keep_their_tuning():
    # UHD puts the new tuning on the next packet that it reads, which is an old one.
    source = Live(
        three_pulses(), radio_tags(0, 100, RATE, 1e9) + radio_tags(9000, 100.009, RATE, 2e9)
    )
    radio = mock.Mock(get_center_freq=lambda channel: 2e9)
    radio.get_time_now.side_effect = uhd.time_spec(100.06), uhd.time_spec(100.075)
    chain = Chain(source, center_frequency=1e9, workers=0)
    chain.tagger.retune(radio, 2e9)
    chain.start()
    wait_until(lambda: not len(source.samples) and chain.tagger.silence)
    chain.tagger.finish()
    chain.wait()
    radio.set_center_freq.assert_called_once_with(2e9, 0)
    found = [(r["modulation"], round(r["center_frequency"], -4)) for r in chain.records()]
    assert found == [("LFM", 1e9 + 100e3), ("Barker", 2e9 + 350e3)]  # and none from in between


def test_an_overflow_without_a_clock_is_counted_and_cuts_its_burst():
    tags = [each for offset in (0, 71_000) for each in radio_tags(offset, 0, RATE, 1e9)[1:]]
    chain = run_chain(three_pulses(), tags, workers=0)
    assert [record["cut_short"] for record in chain.records()] == [False, True, True, False]
    assert chain.tagger.counts()["overflows"] == 1


@pytest.mark.parametrize("kind", ["stock", "decimated", "recording"])
def test_times_stay_right_after_unlock_behind_a_throttle(kind, tmp_path):
    step = 2 if kind == "decimated" else 1
    pulses = ((start * step, chirp(2000 * step), 0, 10) for start in range(8000, 1_200_000, 16_000))
    samples = stream(1_200_000 * step, *pulses)
    chain = Chain(
        naelgr.recording_source(write_sigmf(tmp_path / "take", samples))
        if kind == "recording"
        else blocks.vector_source_c(samples),
        blocks.throttle(SIZE, RATE * step),
        *[blocks.keep_one_in_n(SIZE, step)] * (step > 1),
        workers=0,
    )
    chain.start()
    for count in (5, 15):
        wait_until(lambda count=count: chain.sink.num_messages() > count)
        chain.lock()
        chain.unlock()
    chain.wait()
    slots = np.array([r["start_time"] * RATE - 8000 for r in chain.records() if not r["cut_short"]])
    assert abs(slots - 16_000 * np.round(slots / 16_000)).max() < 30
    assert round(slots[-1] / 16_000) == 74


def test_finish_ends_a_flowgraph_whose_radio_is_silent(capfd, monkeypatch):
    monkeypatch.setattr("gnuradio.naelgr.blocks.pulse_burst_tagger._SILENT_SECONDS", 0.1)
    chain = Chain(Live(), blocks.head(SIZE, 10**9), workers=0)
    chain.start()
    wait_until(lambda: chain.tagger.silence > 0.3)
    chain.tagger.finish()
    chain.wait()
    assert "".join(capfd.readouterr()).count("no samples have arrived") == 1
