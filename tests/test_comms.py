import numpy as np
import pmt
import pytest
from flowgraphs import feed, pdu, run_chain, send, stored
from gnuradio import blocks, gr, naelgr
from gnuradio.naelgr.dsp import shift, unit_power
from gnuradio.naelgr.families.linear import Linear, random_symbols
from gnuradio.naelgr.simulation import channel
from gnuradio.naelgr.symbols.shaping import modulated
from signals import three_pulses


def keyed(label, rng, samples_a_symbol=6.3, roll_off=0.35, count=1024, snr_db=22):
    burst = modulated(random_symbols(label, rng, count), samples_a_symbol, roll_off, 0.3)
    return channel.in_noise(shift(burst, 0.03), rng, snr_db, 100, 100)


def fields(messages):
    return [pmt.to_python(pmt.car(each)) for each in messages]


@pytest.mark.parametrize("label", Linear.labels)
def test_each_constellation_is_named_with_its_rate(label, recognizer, rng):
    result = recognizer.recognize(keyed(label, rng), 1e6)
    assert result.modulation == label
    assert result.parameters["symbol_rate"] == pytest.approx(1e6 / 6.3, rel=0.002)
    assert result.center_frequency == pytest.approx(30e3, abs=100)


@pytest.mark.parametrize(
    ("samples_a_symbol", "roll_off", "count"),
    [(2, 0.25, 600), (200, 0.35, 200), (8, None, 128), (37.5, None, 400), (4, 0.5, 20_000)],
)
def test_rates_pulses_and_lengths(samples_a_symbol, roll_off, count, recognizer, rng):
    result = recognizer.recognize(keyed("QPSK", rng, samples_a_symbol, roll_off, count, 15), 1.0)
    assert result.modulation == "QPSK"
    assert result.parameters["symbol_rate"] == pytest.approx(1 / samples_a_symbol, rel=0.005)


def test_bare_pdus_are_named_and_noise_is_not(rng):
    block = naelgr.scf_classifier(sample_rate=48e3)
    sent = [
        pdu({"mine": 7}, keyed("16QAM", rng)),
        pmt.intern("junk"),
        pdu({}, channel.noise(rng, 6000)),
    ]
    named, noise = fields(feed(block, sent))
    assert (named["modulation"], named["mine"], noise["modulation"]) == ("16QAM", 7, "unknown")
    assert named["parameters"]["symbol_rate"] == pytest.approx(48e3 / 6.3, rel=0.002)
    assert block.malformed == 1


def test_a_bare_pdus_label_can_be_printed(rng, capfd):
    flowgraph, block = gr.top_block(), naelgr.scf_classifier()
    flowgraph.msg_connect(block, "pdus", naelgr.pulse_logger(console=True), "pdus")
    send(flowgraph, block, [pdu({}, keyed("BPSK", rng))])
    assert "BPSK" in capfd.readouterr().out


def test_radar_pulses_pass_untouched():
    sent = stored(run_chain(three_pulses()).sink)
    passed = feed(naelgr.scf_classifier(), sent)
    assert list(map(pmt.serialize_str, passed)) == list(map(pmt.serialize_str, sent)) != []


def test_the_first_route_that_fits_takes_a_burst():
    routes = [
        {"labels": ["QPSK", "bpsk"], "min_confidence": 0.9},
        {"frequency": (1e6, None), "duration": (None, 1e-3)},
        "QPSK",
    ]
    bursts = [
        {"modulation": "BPSK", "confidence": 0.95, "center_frequency": 2e6, "duration": 1e-4},
        {"modulation": "unknown", "center_frequency": 2e6, "duration": 1e-4},
        {"modulation": "QPSK", "confidence": 0.5},
        {"modulation": "LFM", "center_frequency": 2e6, "duration": 1e-2},
    ]
    router, flowgraph = naelgr.modulation_router(routes), gr.top_block()
    sinks = {port: blocks.message_debug() for port in ("out0", "out1", "out2", "rest")}
    for port, sink in sinks.items():
        flowgraph.msg_connect(router, port, sink, "store")
    send(flowgraph, router, [pdu(each, np.ones(4)) for each in bursts])
    assert [fields(stored(sink)) for sink in sinks.values()] == [[each] for each in bursts]


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ({"frequncy": (1, 2)}, "frequncy"),
        ({"duration": 3}, "pair"),
        ({"bandwidth": (2, 1)}, "highest"),
    ],
)
def test_a_bad_route_is_named(route, cause):
    with pytest.raises(naelgr.InputError, match=cause):
        naelgr.modulation_router([route])


def test_bursts_of_any_length_are_played_whole_at_the_chosen_rate():
    player, sink, flowgraph = (
        naelgr.burst_to_stream(4, gap=10),
        blocks.vector_sink_c(),
        gr.top_block(),
    )
    flowgraph.connect(player, sink)
    meta, lengths = {"sample_rate": 1e6, "parameters": {"symbol_rate": 1e5}}, (500, 600_000, 100)
    send(flowgraph, player, [pdu(meta, 3 * np.ones(length)) for length in lengths])
    played = [pmt.to_long(tag.value) for tag in sink.tags() if str(tag.key) == "packet_len"]
    assert played == [length * 4 // 10 + 10 for length in lengths]
    assert len(sink.data()) == sum(played)
    assert abs(sink.data()[100_000]) == pytest.approx(1, abs=0.01)


def ofdm_packet(rng):
    """Short and long training, then a few symbols with pilots, through an echo."""
    used = np.r_[-26:0, 1:27]

    def symbol(carriers, values):
        spectrum = np.zeros(64, complex)
        spectrum[carriers] = values
        return np.fft.ifft(spectrum)

    short, long = (
        symbol(used[used % 4 == 0], rng.choice([-2, 2], 12)),
        symbol(used, rng.choice([-1, 1], 52)),
    )
    parts = [np.resize(short, 160), long[32:], long, long]
    for _ in range(3):
        data = symbol(
            used, np.where(np.isin(abs(used), (7, 21)), 1, random_symbols("QPSK", rng, 52))
        )
        parts += [data[-16:], data]
    return unit_power(np.convolve(np.concatenate(parts), [1, 0.3j]).astype(np.complex64))


def test_short_ofdm_packets_get_no_other_label(rng):
    packets = [pdu({}, channel.in_noise(ofdm_packet(rng), rng, 25, 0, 0)) for _ in range(100)]
    assert {each["modulation"] for each in fields(feed(naelgr.scf_classifier(), packets))} <= {
        "unknown",
        "OFDM",
    }


@pytest.mark.parametrize("levels", [(0, 1), (0.4, 1)])
def test_two_level_keying_is_not_4ask(levels, recognizer, rng):
    burst = modulated(rng.choice(levels, 600).astype(np.complex64), 8, None)
    result = recognizer.recognize(channel.in_noise(burst, rng, 20, 100, 100), 1.0)
    assert result.modulation in ("OOK", "CW")
