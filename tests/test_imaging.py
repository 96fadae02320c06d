import numpy as np
import pytest
from gnuradio.naelgr.dsp import shift
from gnuradio.naelgr.fourier import analytic
from gnuradio.naelgr.imaging.cwd import choi_williams
from gnuradio.naelgr.imaging.image import ImageRecipe
from gnuradio.naelgr.imaging.window import region_in_window
from gnuradio.naelgr.pdw import Stream
from gnuradio.naelgr.simulation import channel
from signals import chirp, code, stream


def equation_2(y, rows, sigma):
    """The paper's double integral as a direct sum, with τ = 2m."""
    count = len(y)
    result = np.zeros((rows, count), complex)
    frequencies = (np.arange(rows) - rows // 2) / (2 * rows)
    for m in range(1 - rows // 2, rows // 2):
        tau, mu = 2 * m, np.arange(abs(m), count - abs(m))
        products = y[mu + m] * y[mu - m].conj()
        for t in range(count):
            kernel = 1.0 * (mu == t)
            if tau:
                kernel = np.sqrt(sigma / (4 * np.pi * tau**2)) * np.exp(
                    -((mu - t) ** 2) / (4 * tau**2 / sigma)
                )
            result[:, t] += np.exp(-2j * np.pi * frequencies * tau) * (kernel @ products)
    return result.real


@pytest.mark.parametrize("sigma", [1.0, 10.0])
def test_the_distribution_is_equation_2(sigma, rng):
    samples = channel.noise(rng, 256)
    expected = equation_2(samples, 32, sigma)
    assert abs(choi_williams(samples, 32, 256, sigma) - expected).max() < 1e-4 * abs(expected).max()


def test_a_column_is_the_mean_of_its_span():
    samples = chirp(512, 0.3)
    expected = equation_2(samples, 64, 10.0).reshape(64, 64, 8).mean(axis=2)
    assert np.corrcoef(choi_williams(samples, 64, 64, 10.0).ravel(), expected.ravel())[0, 1] > 0.99


@pytest.mark.parametrize(
    ("length", "sweep", "center"), [(500, 0.8, 0), (2000, 0.2, -0.3), (64_000, 0.00625, 0.4)]
)
def test_a_burst_is_centred_and_zoomed_whatever_its_size(length, sweep, center):
    window = stream(length + length // 5, (length // 10, chirp(length, sweep), center, 15))
    burst = region_in_window(window, Stream(), ImageRecipe())
    ridge = burst.image.argmax(axis=0)
    assert np.polyfit(np.arange(4, 52), ridge[4:52], 1)[0] == pytest.approx(0.63, abs=0.13)
    assert ridge[4:52].min() > 6 and ridge[4:52].max() < 58  # empty rows above and below
    assert burst.pdw.center == pytest.approx(center, abs=sweep / 20)
    assert burst.pdw.bandwidth == pytest.approx(sweep, rel=0.15)
    assert burst.pdw.start == pytest.approx(length // 10, abs=length / 100)
    assert 10 * np.log10(burst.pdw.snr) == pytest.approx(15, abs=1)


def test_cut_samples_keep_their_level_and_are_padded():
    burst = region_in_window(
        stream(9000, (2000, code("P4", 5000), 0.2, 30)), Stream(), ImageRecipe()
    )
    lead_in, rate = burst.pdw.lead_in, 1 / burst.pdw.decimation
    during = burst.samples[lead_in : lead_in + round(5000 * rate)]
    assert rate < 0.2 and lead_in >= 8 and len(burst.samples) >= 2 * lead_in + len(during) - 1
    assert np.mean(abs(during) ** 2) == pytest.approx(1000, rel=0.08)
    assert np.mean(abs(burst.samples[: lead_in - 4]) ** 2) < 10


def test_the_analytic_signal_of_a_cosine():
    expected = shift(np.ones(3000, np.complex64), 0.11)
    assert analytic(expected.real)[300:-300] == pytest.approx(expected[300:-300], abs=1e-3)
