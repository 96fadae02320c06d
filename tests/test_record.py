"""The typed record, and its fields in Hz, seconds and dB."""

import pytest
from gnuradio import naelgr
from gnuradio.naelgr.pdw import Label, Pdw, Stream
from gnuradio.naelgr.recordings.fields import from_fields, to_fields

PDW = Pdw(
    Stream(rate=2e6, tuning=1e9, offset=1000, time=(1_700_000_000, 0.25), source="take"),
    start=5000,
    length=400,
    center=-0.125,
    bandwidth=0.05,
    power=0.01,
    snr=100.0,
    noise_density=2e-4,
    decimation=4,
    lead_in=10,
    burst_id=7,
    label=Label("P4", 0.9, {"code_length": 20, "chip_rate": 0.05, "period": 400.0}, False),
)
FIELDS = {
    "source": "take",
    "burst_id": 7,
    "start_offset": 5000,
    "end_offset": 5400,
    "start_time": 1_700_000_000.252,
    "duration": 200e-6,
    "center_frequency": 999.75e6,
    "bandwidth": 100e3,
    "snr_db": 20.0,
    "pwr_db": -20.0,
    "noise_density": -100.0,
    "sample_rate": 500e3,
    "input_rate": 2e6,
    "lead_in": 10,
    "cut_short": False,
    "toa": 2499.75e-6,
    "clipped": False,
    "continuous": False,
    "modulation": "P4",
    "confidence": 0.9,
    "arn_ran": False,
}
PARAMETERS = {"code_length": 20, "chip_rate": 100e3, "period": 200e-6}


@pytest.mark.parametrize("pdw", [PDW, from_fields(FIELDS | {"parameters": PARAMETERS})])
def test_fields_are_in_physical_units(pdw):
    fields = to_fields(pdw)
    assert fields.pop("parameters") == pytest.approx(PARAMETERS, rel=1e-12)
    assert fields == {
        name: pytest.approx(value, rel=1e-12) if isinstance(value, float) else value
        for name, value in FIELDS.items()
    }


def test_what_is_not_measured_yet_is_left_out():
    names = {"start_offset", "start_time", "center_frequency", "bandwidth", "input_rate"}
    assert set(to_fields(Pdw(Stream(), 100))) == names


@pytest.mark.parametrize(
    "fields", [{"duration": -1}, {"snr_db": None}, {"pwr_db": 1e9}, {"sample_rate": 0}]
)
def test_a_bad_field_is_named(fields):
    with pytest.raises(naelgr.InputError, match=next(iter(fields))):
        from_fields(fields)
