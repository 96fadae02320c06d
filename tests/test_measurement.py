import math

import numpy as np
import pytest
import scipy.signal
from gnuradio.naelgr.dsp import power
from gnuradio.naelgr.fourier import fft
from gnuradio.naelgr.measurement.band import measure_band
from gnuradio.naelgr.measurement.edges import cusum, find_edge, find_edges, max_subarray
from gnuradio.naelgr.measurement.excess import excess_evidence, power_test
from gnuradio.naelgr.measurement.locate import locate
from gnuradio.naelgr.measurement.noise import cell_quantile, censored_level, censored_mean
from gnuradio.naelgr.measurement.scan import Box, find_hit
from gnuradio.naelgr.measurement.spectrogram import Spectrogram, hann_taper, sine_taper
from hypothesis import given
from hypothesis import strategies as st
from signals import chirp, stream, tone


def noise_cells(rng, rows, bins=64):
    return rng.exponential(size=(rows, bins)).astype(np.float32)


def strongest(cells, first_row=0, cap=math.inf):
    return find_hit(cells, first_row, math.inf, 25.0, cap)


@pytest.mark.parametrize(("length", "hop", "bins"), [(64, 64, 64), (64, 32, 64), (50, 7, 128)])
def test_the_spectrogram_is_scipys(length, hop, bins):
    samples, taper = stream(40_000, (900, chirp(), 0.2, 10)), hann_taper(length)
    *_, expected = scipy.signal.spectrogram(
        samples, 1.0, taper, length, length - hop, bins, detrend=False, return_onesided=False
    )
    expected = np.fft.fftshift(expected.T, axes=1)
    rows = Spectrogram(taper, hop, bins).rows(samples, len(expected))
    np.testing.assert_allclose(rows, expected, rtol=1e-3, atol=1e-4)


def test_a_row_is_the_mean_of_its_frames_and_noise_gives_cells_of_one():
    samples, taper = stream(65_000), sine_taper(32)
    single = Spectrogram(taper, 16).rows(samples, 3000)
    rows = Spectrogram(taper, 16, frames_a_row=3).rows(samples, 1000)
    np.testing.assert_allclose(rows, single.reshape(1000, 3, 32).mean(axis=1), rtol=1e-4)
    assert rows.mean() == pytest.approx(1, abs=0.02)


def test_frames_start_where_they_are_told_and_stay_inside_the_samples():
    samples, spectrogram = stream(100), Spectrogram(hann_taper(16), 32.5)
    expected = [spectrogram.rows(samples[start:], 1)[0] for start in (0, 22, 55, 84)]
    np.testing.assert_allclose(spectrogram.rows(samples, 4, first=-10), expected, rtol=1e-5)
    short = samples[:5]
    assert np.array_equal(spectrogram.rows(short, 1), spectrogram.rows(np.pad(short, (0, 11)), 1))


def test_the_glrt_is_the_ratio_of_exponential_likelihoods(rng):
    cells = 3 * rng.exponential(size=20)
    level = cells.mean()
    expected = np.sum(-np.log(level) - cells / level + cells)
    assert excess_evidence(cells.sum(), 20.0) == pytest.approx(expected)
    test = power_test(level, 40.0)
    assert np.sum(test.nats * (cells - test.threshold)) == pytest.approx(expected)
    assert excess_evidence(19.0, 20.0) == 0


@pytest.mark.parametrize("box", [Box(40, 42, 9, 11), Box(24, 40, 12, 20), Box(0, 128, 16, 32)])
@pytest.mark.parametrize("bins", [32, 64])
def test_the_scan_finds_a_box_at_any_scale(box, bins, rng):
    cells = noise_cells(rng, 256, bins)
    assert not strongest(cells).evidence
    area = (box.after - box.first) * (box.high - box.low)
    cells[box.first : box.after, box.low : box.high] += 1 + 100 / area
    assert strongest(cells).box == box


def test_the_scan_skips_early_rows_and_a_cap_picks_the_smallest_box(rng):
    cells = noise_cells(rng, 256)
    cells[32:64, 8:16] += 100
    assert strongest(cells).box == Box(32, 64, 8, 16)
    first, after, low, high = strongest(cells, cap=60.0).box
    assert (after - first, high - low) == (2, 2) and 32 <= first < 64 and 8 <= low < 16
    assert strongest(cells, first_row=200).box.after > 200


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=30))
def test_the_maximum_subarray_is_the_best_of_all_runs(numbers):
    values = np.array(numbers, np.float32)
    first, after = max_subarray(values, 0.5)
    runs = [values[a:b] for b in range(len(values) + 1) for a in range(b)]
    assert first < after
    assert np.sum(values[first:after] - 0.5) == max(np.sum(run - 0.5) for run in runs)


def test_cusum_bridges_a_dip_and_gives_up_at_a_gap():
    values = np.array([-3, 2, 2, -1, 2, -4, -4, 20], np.float32)
    assert cusum(values, 0.0, 1, 5.0) == (1, 5)
    assert cusum(values, 0.0, 1, 9.0) == (1, 8)
    assert cusum(values, 0.0, 0, 2.0) == (0, 0)


@pytest.mark.parametrize(("snr_db", "within"), [(25, 2), (6, 12)])
def test_both_edges_and_each_alone_agree_with_the_truth(snr_db, within):
    samples = stream(3000, (1000, tone(900), 0.2, snr_db))
    alone = [
        find_edge(samples, near, rising, 0.2, 0.2, 1.0)
        for near, rising in ((1040, True), (1950, False))
    ]
    assert alone == pytest.approx([1000, 1900], abs=within)
    assert find_edges(power(samples), 1.0, 0.5) == pytest.approx((1000, 1900), abs=within)


def test_an_edge_is_not_carried_across_a_gap_to_a_neighbour():
    samples = stream(3000, (500, tone(460), 0.2, 20), (1000, tone(900), 0.2, 20))
    assert find_edge(samples, 1010, True, 0.2, 0.2, 1.0) == pytest.approx(1000, abs=2)


def test_the_statistics_of_noise_cells():
    assert censored_mean(3.0, 1) == pytest.approx(1 - 3 / math.expm1(3))
    assert censored_mean(2.5, 2) == pytest.approx((math.exp(5) - 18.5) / (math.exp(5) - 6))
    assert cell_quantile(0.5, 1) == pytest.approx(math.log(2))
    median = cell_quantile(0.5, 2)
    assert (1 + 2 * median) * math.exp(-2 * median) == pytest.approx(0.5)


@pytest.mark.parametrize("frames", [1, 2])
@pytest.mark.parametrize("busy", [0, 0.7])
def test_the_noise_level_is_found_under_strong_signals(frames, busy, rng):
    cells = rng.gamma(frames, 4 / frames, 50_000).astype(np.float32)
    cells[: round(busy * cells.size)] += 400
    assert censored_level(cells, 2.0, 3.0, frames) == pytest.approx(4, rel=0.04)


def test_a_band_has_its_centre_width_and_energy():
    samples = stream(4000, (0, chirp(4000, 0.1), -0.2, 5))
    band = measure_band(fft(samples, 4096), 4000, np.ones(1))
    assert (band.center, band.width) == pytest.approx((-0.2, 0.1), abs=0.015)
    assert band.energy == pytest.approx(4000 * 10**0.5, rel=0.05)


@pytest.mark.parametrize(
    ("window", "snr_db"), [(2400, 20), (2400, 0), (200_000, 20), (200_000, -6)]
)
def test_a_burst_and_the_noise_are_found_in_a_window_of_any_length(window, snr_db):
    start = window // 8
    place = locate(stream(window, (start, chirp(), 0.1, snr_db)))
    assert (place.start, place.end) == pytest.approx((start, start + 2000), abs=100)
    assert place.noise[0] == pytest.approx(1, rel=0.2)


def test_hops_on_either_side_of_the_strongest_belong_to_the_burst():
    hops = [(80_000 + 2048 * n, tone(2048), center, 0) for n, center in enumerate([0.1, -0.1] * 4)]
    place = locate(stream(300_000, *hops))
    assert (place.start, place.end) == pytest.approx((80_000, 80_000 + 8 * 2048), abs=200)
