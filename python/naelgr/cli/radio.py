"""Set up a USRP for the headless receiver."""

import logging
import re
import time
from collections.abc import Callable
from typing import Any

from ..errors import InputError, in_range
from ..units import with_prefix
from .running import Arguments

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


class Radio:
    """A UHD source, tuned and with its clock set."""

    def __init__(self, arguments: Arguments, rate: float, frequency: float) -> None:
        from gnuradio import uhd

        self._uhd, self._lo_offset = uhd, arguments.lo_offset
        address = arguments.address.removeprefix("addr=")
        stream = uhd.stream_args(cpu_format="fc32", otw_format=arguments.wire_format, channels=[0])
        try:
            self.source = uhd.usrp_source(f"addr={address}", stream)
            self._configure(arguments, rate, frequency)
        except (RuntimeError, LookupError, ValueError) as error:
            raise InputError(f"the radio at {address}: {' '.join(str(error).split())}") from error

    def tune(self, frequency: float) -> None:
        """Retune with the setter, which tags the stream; the command port would not."""
        self.source.set_center_freq(self._uhd.tune_request(frequency, self._lo_offset), 0)

    def _configure(self, arguments: Arguments, rate: float, frequency: float) -> None:
        source = self.source
        if arguments.subdevice:
            source.set_subdev_spec(arguments.subdevice, 0)
        source.set_samp_rate(rate)
        self.rate = float(source.get_samp_rate())
        if abs(self.rate / rate - 1) > 1e-6:
            nearest = with_prefix(self.rate, "S/s", 6)
            logging.getLogger("naelgr").warning("the radio runs at %s, its nearest rate", nearest)
        self.tune(frequency)
        if arguments.gain is None:
            source.set_normalized_gain(0.5, 0)
        else:
            source.set_gain(arguments.gain, 0)
        if arguments.antenna:
            source.set_antenna(arguments.antenna, 0)
        self._set_clock(arguments.time_source)

    def _set_clock(self, time_source: str) -> None:
        source, time_spec = self.source, self._uhd.time_spec
        if time_source == "host":
            source.set_time_now(time_spec(time.time()), self._uhd.ALL_MBOARDS)
            return
        source.set_time_source("gpsdo" if time_source == "gpsdo" else "external", 0)
        if time_source == "gpsdo":
            source.set_clock_source("gpsdo", 0)
            locked = lambda: source.get_mboard_sensor("gps_locked", 0).to_bool()  # noqa: E731
            _wait_for(locked, 30, "its GPSDO has no lock")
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
