"""FSK, OOK, OFDM, LoRa, AM, FM and packets, written out from their definitions."""

import numpy as np
import pytest
import scipy.signal
from gnuradio import blocks, digital, gr
from gnuradio.naelgr.families.linear import Linear
from gnuradio.naelgr.families.registry import registry
from gnuradio.naelgr.imaging.region import Region
from gnuradio.naelgr.pdw import Label, Pdw, Stream
from gnuradio.naelgr.recognition.comms import CommsClassifier, is_unnamed
from gnuradio.naelgr.symbols.shaping import modulated
from signals import stream

TEXT = np.unpackbits(np.frombuffer(b"No scrambler has been at this line of text. " * 4, np.uint8))


def received(burst, snr_db=15):
    burst = (burst / np.sqrt(np.mean(abs(burst) ** 2))).astype("c8")
    return stream(len(burst) + 400, (200, burst, 0.07, snr_db))


def at_frequency(frequency):
    return np.exp(2j * np.pi * np.cumsum(frequency))


def held(values, each):
    return np.asarray(values)[(np.arange(int(len(values) * each)) / each).astype(int)]


def speech(rng, length=20_000):
    band = scipy.signal.butter(4, (0.005, 0.04), "bandpass")
    audio = scipy.signal.lfilter(*band, rng.standard_normal(length))
    return audio / abs(audio).max()


def chirps(shifts, chips=256, each=2.7):
    time = np.arange(int(len(shifts) * chips * each)) / (chips * each)
    return at_frequency(((time + np.take(shifts, time.astype(int)) / chips) % 1 - 0.5) / each)


def assert_named(result, label, **parameters):
    assert result.modulation == label and result.confidence > 0.9
    assert {name: result.parameters[name] for name in parameters} == pytest.approx(
        parameters, rel=0.03
    )


@pytest.mark.parametrize(("tones", "index"), [(2, 0.5), (2, 5), (4, 1), (8, 0.8)])
def test_fsk(tones, index, recognizer, rng):
    levels = np.r_[np.resize([0, tones - 1], 16), rng.integers(tones, size=150)] - (tones - 1) / 2
    result = recognizer.recognize(received(at_frequency(held(levels, 31.4) * index / 31.4)), 31.4)
    assert_named(result, "FSK", tones=tones, symbol_rate=1)
    assert result.parameters["deviation"] == pytest.approx(index * (tones - 1) / 2, rel=0.1)
    assert result.center_frequency == pytest.approx(0.07 * 31.4, abs=0.05)


def test_gnu_radios_gmsk(recognizer):
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    source = blocks.vector_source_b(np.packbits(TEXT[:400]).tolist())
    flowgraph.connect(source, digital.gmsk_mod(6, 0.3), sink)
    flowgraph.run()
    assert_named(
        recognizer.recognize(received(np.array(sink.data())), 6), "FSK", tones=2, symbol_rate=1
    )


@pytest.mark.parametrize("code", [([0, 1], [1, 0]), ([1, 0, 0, 0], [1, 1, 1, 0]), ([0], [1])])
def test_ook(code, recognizer):
    keying = np.trim_zeros(np.concatenate([code[bit] for bit in TEXT[:120]]))
    assert_named(recognizer.recognize(received(held(keying, 17.3)), 17.3), "OOK", symbol_rate=1)


def test_ofdm(recognizer, rng):
    grid = rng.choice([1, 1j, -1, -1j], (20, 256)) * (abs(np.fft.fftfreq(256)) < 0.2)
    bodies = np.fft.ifft(grid)
    result = recognizer.recognize(received(np.hstack([bodies[:, -32:], bodies]).ravel()), 256)
    assert_named(result, "OFDM", subcarrier_spacing=1, cyclic_prefix=1 / 8)


def test_lora(recognizer, rng):
    burst = chirps(np.r_[[0] * 8, rng.integers(256, size=16)])
    assert_named(recognizer.recognize(received(burst), 2.7), "LoRa", spreading_factor=8, sweep=1)


def test_am(rng):
    found = registry().keyed["AM"].fit(received(1 + 0.8 * speech(rng), 25), 1.0)
    assert found.fit.waveform.label == "AM"
    assert found.fit.waveform.parameters["depth"] == pytest.approx(0.8, abs=0.1)


def test_fm(recognizer, rng):
    result = recognizer.recognize(received(at_frequency(0.06 * speech(rng))), 1.0)
    assert_named(result, "FM")
    assert result.parameters["deviation"] == pytest.approx(0.06, rel=0.15)


@pytest.mark.parametrize("label", [each for each in registry().keyed if each not in Linear.labels])
def test_a_family_fits_what_it_draws(label, rng):
    family = registry().keyed[label]
    sent = family.draw(label, rng, 20_000)
    found = family.fit(received(sent.samples(), 25), 1.0).fit.waveform
    assert found.parameters == pytest.approx(sent.parameters, rel=0.15)
    assert np.mean(abs(found.samples()) ** 2) == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize(
    "burst",
    [
        chirps([0] * 20),
        held([1, 0, 0, 0] * 60, 20),
        at_frequency(held([1, 3, 0, 4, 5, 2] * 20, 50) / 50),
        at_frequency(held([-1, 1, 1, -1, 1, -1, -1, -1, 1, 1, -1, 1], 200) / 100),
    ],
    ids=["a sawtooth", "a pulse train", "repeated hops", "a dozen symbols"],
)
def test_what_carries_no_data_gets_no_keyed_label(burst):
    region = Region(Pdw(Stream(), decimation=1, noise_density=1), received(burst))
    assert CommsClassifier().signals_in(region)[0].modulation == "unknown"


def test_only_a_doubtful_radar_label_is_challenged(rng):
    def called_costas(explained):
        return Pdw(Stream(), decimation=1, label=Label("Costas", 1.0, explained=explained))

    assert is_unnamed(called_costas(0.6)) and not is_unnamed(called_costas(0.95))
    samples = received(at_frequency(held(TEXT[:100], 20) / 20))
    assert CommsClassifier().signals_in(Region(called_costas(0.6), samples))[0].modulation == "FSK"


def ring(count):
    return np.exp(2j * np.pi * np.arange(count) / count)


def square(side):
    return np.add.outer(*[np.arange(1 - side, side, 2) * each for each in (1, 1j)]).ravel()


@pytest.mark.parametrize(
    ("label", "points"),
    [("BPSK", ring(2)), ("QPSK", ring(4)), ("8PSK", ring(8)), ("16QAM", square(4))],
)
def test_a_packet_of_text_with_an_echo_and_drift(label, points, recognizer):
    width = int(np.log2(len(points)))
    data = points[TEXT[: 220 * width].reshape(-1, width) @ 2 ** np.arange(width)]
    burst = modulated(np.r_[np.resize([points[0], -points[0]], 16), data].astype("c8"), 5.3, 0.3)
    burst = (burst + 0.3j * np.roll(burst, 4)) * at_frequency(
        np.arange(len(burst)) * 1.5e-5 / 5.3**2
    )
    assert_named(recognizer.recognize(received(burst, 14), 5.3), label, symbol_rate=1)


@pytest.mark.parametrize(
    "points",
    [
        ring(16),
        square(16),
        np.r_[ring(4), 2.8 * ring(12), 5.3 * ring(16)],
        np.arange(8),
        np.arange(-3, 4, 2),
    ],
    ids=["16PSK", "256QAM", "32APSK", "8ASK", "4PAM"],
)
def test_a_constellation_that_has_no_label(points, recognizer, rng):
    burst = modulated(rng.choice(points, 800).astype("c8"), 5.3, 0.3)
    assert recognizer.recognize(received(burst, 16), 1.0).modulation == "unknown"
