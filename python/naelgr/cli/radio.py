"""Set up a USRP for the headless receiver."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import InputError, in_range
from ..units import with_prefix
from .running import Arguments

# Of full scale. At UHD's own 1, a step of sc8 is -42 dBFS, and a quiet band's noise is under it.
DEFAULT_PEAK = 1 / 16

_GAIN_STEP = 1.0  # dB
_TOP_RATES = {"sc16": 25e6, "sc8": 50e6}  # what gigabit Ethernet carries
_HOST = re.compile(r"[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?")


def check_radio_options(arguments: Arguments, rate: float) -> None:
    """Refuse what can be refused before any packet is sent."""
    # Given no address, UHD would broadcast on every network interface.
    if not _HOST.fullmatch(arguments.address.removeprefix("addr=")):
        raise InputError(
            f"--address must be an IP address or a host name, not {arguments.address!r}"
        )
    if not arguments.frequency:
        raise InputError("--address needs --frequency")
    in_range(f"--rate as {arguments.wire_format}", rate, 1e3, _TOP_RATES[arguments.wire_format])
    if arguments.peak is not None:
        in_range("--peak", arguments.peak, 1 / 256, 1)
        if arguments.wire_format != "sc8":
            raise InputError("--peak is for --wire-format sc8")


class Radio:
    """A UHD source, tuned to the first of the frequencies and with its clock set."""

    def __init__(self, arguments: Arguments, rate: float, frequencies: list[float]) -> None:
        from gnuradio import uhd

        self._uhd, self._lo_offset = uhd, arguments.lo_offset
        self._address = arguments.address.removeprefix("addr=")
        wire = arguments.wire_format
        scale = f"peak={arguments.peak or DEFAULT_PEAK}" if wire == "sc8" else ""
        stream = uhd.stream_args(cpu_format="fc32", otw_format=wire, args=scale, channels=[0])
        with self.blamed():
            self.source = uhd.usrp_source(f"addr={self._address}", stream)
            self._configure(arguments, rate, frequencies)

    def request(self, frequency: float) -> Any:
        """What to ask of the source, with its LO set aside."""
        return self._uhd.tune_request(frequency, self._lo_offset)

    def fault(self, cause: str) -> InputError:
        """An error that names the radio."""
        return InputError(f"the radio at {self._address}: {' '.join(cause.split())}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """For calls to UHD, whose errors become one line."""
        try:
            yield
        except (RuntimeError, LookupError, ValueError, OSError) as error:
            raise self.fault(str(error)) from error

    def _configure(self, arguments: Arguments, rate: float, frequencies: list[float]) -> None:
        source, log = self.source, logging.getLogger("naelgr")
        if arguments.subdevice:
            source.set_subdev_spec(arguments.subdevice, 0)
        own_clock = "gpsdo" if arguments.time_source == "gpsdo" else None
        self._set_reference(arguments.clock_source or own_clock)
        source.set_samp_rate(rate)
        self.rate = float(source.get_samp_rate())
        if abs(self.rate / rate - 1) > 1e-6:
            log.warning("the radio runs at %s, its nearest rate", with_prefix(self.rate, "S/s", 6))
        # UHD clips a frequency or a gain that is out of range, and says nothing.
        tunable = source.get_freq_range(0)
        for frequency in frequencies:
            if not tunable.start() <= frequency <= tunable.stop():
                low, high, asked = (
                    with_prefix(each, "Hz", 6)
                    for each in (tunable.start(), tunable.stop(), frequency)
                )
                raise InputError(f"it tunes from {low} to {high}, and not to {asked}")
        source.set_center_freq(self.request(frequencies[0]), 0)
        if arguments.gain is None:
            source.set_normalized_gain(0.5, 0)
        else:
            source.set_gain(arguments.gain, 0)
            if abs((gain := float(source.get_gain(0))) - arguments.gain) > _GAIN_STEP:
                log.warning("the radio's gain is %g dB, its nearest", gain)
        if arguments.antenna:
            source.set_antenna(arguments.antenna, 0)
        self._set_clock(arguments.time_source)

    def _set_reference(self, name: str | None) -> None:
        """Before tuning, since the synthesizers lock to it."""
        if name:
            self.source.set_clock_source(name, 0)
        if name not in (None, "internal"):
            _wait_for(lambda: self._senses("ref_locked"), 5, f"no lock to the {name} reference")

    def _senses(self, name: str) -> bool:
        return bool(self.source.get_mboard_sensor(name, 0).to_bool())

    def _set_clock(self, time_source: str) -> None:
        source, time_spec = self.source, self._uhd.time_spec
        if time_source == "host":
            source.set_time_now(time_spec(time.time()), self._uhd.ALL_MBOARDS)
            return
        source.set_time_source("gpsdo" if time_source == "gpsdo" else "external", 0)
        if time_source == "gpsdo":
            _wait_for(lambda: self._senses("gps_locked"), 30, "its GPSDO has no lock")
        last = source.get_time_last_pps().get_real_secs()
        _wait_for(lambda: source.get_time_last_pps().get_real_secs() != last, 2.5, "no PPS arrives")
        now = round(time.time())  # the edge has just passed, so the host need only be near
        if time_source == "gpsdo":
            now = source.get_mboard_sensor("gps_time", 0).to_int()
        source.set_time_next_pps(time_spec(now + 1.0))
        time.sleep(1.1)


def _wait_for(condition: Callable[[], Any], seconds: float, failure: str) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise InputError(failure)
        time.sleep(0.02)
