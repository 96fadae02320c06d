"""The headless receiver's flowgraph."""

import itertools
import sys
import threading
import time
from typing import Any

from gnuradio import blocks, gr
from tqdm import tqdm

from ..blocks.cwd_imager import cwd_imager
from ..blocks.emitter_tracker import emitter_tracker
from ..blocks.nael_classifier import nael_classifier
from ..blocks.pulse_burst_tagger import pulse_burst_tagger
from ..blocks.pulse_logger import pulse_logger
from ..blocks.radar_source import radar_source
from ..blocks.recording_source import recording_source
from ..blocks.scf_classifier import scf_classifier
from ..blocks.scheduler import PduBlock, finish_on_signals
from ..errors import InputError, in_range, positive
from ..recordings.emitters import background_text, table_text
from . import options
from .clipping import ClippingWarning
from .radio import Radio, check_radio_options
from .running import Arguments, complain

_DEFAULT_RATE = 10e6
_SIMULATED_PULSES_A_SECOND = 50
_STATUS_SECONDS = 5.0
_SILENT_SECONDS = 3.0


def classifier_blocks(arguments: Arguments) -> list[PduBlock]:
    """The one or two that the options ask for, in their order."""
    stages: list[PduBlock] = [nael_classifier(**options.model_settings(arguments))]
    if not arguments.radar_only:
        stages.append(scf_classifier(model=arguments.scf_model, device=arguments.device))
    return stages


class Receiver(gr.top_block):
    """Source, tagger, imager, classifier and logger. Only the source depends on the mode."""

    def __init__(self, arguments: Arguments) -> None:
        super().__init__("intercept_n210")
        self._arguments = arguments
        self._frequencies = [each for group in arguments.frequency or [] for each in group]
        self._radio: Radio | None = None
        self._replay: recording_source | None = None
        self._error: Exception | None = None
        rate = positive("--rate", _DEFAULT_RATE if arguments.rate is None else arguments.rate)
        self._check(rate)
        if arguments.replay:
            arguments.center_frequency = self._frequencies[0] if self._frequencies else None
            self._replay = recording_source(arguments.replay, **options.file_settings(arguments))
            rate = self._replay.recording.captures[0].sample_rate

        # The slow steps and the likely mistakes come first, so that the radio's clock is fresh.
        stages = classifier_blocks(arguments)
        self._tracker: emitter_tracker | None = None
        if arguments.emitters or arguments.library:
            self._tracker = emitter_tracker(
                library=arguments.library, path=arguments.emitters or "", model=arguments.model
            )
            stages.append(self._tracker)
        overload = arguments.overload or ("wait" if self._replay else "drop")
        imager = cwd_imager(overload=overload, model=arguments.model)
        self._tagger = pulse_burst_tagger(
            rate,
            center_frequency=self._frequencies[0] if self._frequencies else 0.0,
            false_alarms_per_hour=arguments.false_alarms,
            settling_time=0.0 if self._replay else arguments.settle,
            source="simulation" if arguments.simulate else arguments.address or "",
            **options.limit_settings(arguments),
        )
        self._logger = pulse_logger(
            arguments.log or "",
            console=not arguments.quiet,
            keep_samples=arguments.keep_samples,
            recording=self._replay.recording if self._replay else "",
        )
        for feeder, fed in itertools.pairwise([imager, *stages, self._logger]):
            self.msg_connect(feeder, "pdus", fed, "pdus")
        if arguments.publish:
            self.msg_connect(stages[-1], "pdus", _publisher(arguments.publish), "in")
        self.connect(*self._source(rate), self._tagger, imager)

    def _check(self, rate: float) -> None:
        arguments = self._arguments
        if arguments.address is not None:
            check_radio_options(arguments, rate)
        if arguments.duration is not None:
            positive("--duration", arguments.duration)
        if len(self._frequencies) > 1:
            if arguments.replay:
                raise InputError("a recording cannot be retuned; give one --frequency or none")
            if positive("--dwell", arguments.dwell) <= in_range("--settle", arguments.settle, 0):
                raise InputError("--dwell must be longer than --settle")

    def _source(self, rate: float) -> list[Any]:
        arguments, size = self._arguments, gr.sizeof_gr_complex
        if self._replay:
            chain = [self._replay]
        elif arguments.simulate:
            spacing = round(min(max(rate / _SIMULATED_PULSES_A_SECOND, 16_000), 1e7))
            chain = [
                radar_source(rate, snr_db=arguments.snr, spacing=spacing),
                blocks.throttle(size, rate),
            ]
        else:
            self._radio = Radio(arguments, rate, self._frequencies)
            chain, rate = [self._radio.source], self._radio.rate
            if arguments.invert_spectrum:
                chain.append(blocks.conjugate_cc())
        if arguments.duration is not None:
            chain.append(blocks.head(size, round(min(arguments.duration * rate, 2.0**62))))
        return chain

    def run_to_end(self) -> int:
        """Run until the input ends or a signal comes, and return the exit status."""
        finish_on_signals(self._tagger)
        began = time.monotonic()
        self.start()
        waiter = threading.Thread(target=self.wait, daemon=True)
        waiter.start()
        if len(self._frequencies) > 1:
            threading.Thread(target=self._scan, args=(waiter,), daemon=True).start()
        try:
            self._watch(waiter)
        finally:  # also if what reads the progress has gone
            if waiter.is_alive():
                self._tagger.finish()
                waiter.join()
        if self._tracker and self._tracker.emitters():
            print(table_text(self._tracker.emitters()))
        print(f"Summary after {time.monotonic() - began:.1f} s: {self._counts()}", flush=True)
        if carriers := self._tagger.carriers():
            print(background_text(carriers), flush=True)
        if error := self._failure():
            complain(error)
        return 1 if error else 0

    def _failure(self) -> Exception | None:
        unread = self._replay.error if self._replay else None
        return self._error or self._logger.error or self._tagger.error or unread

    def _is_unheard(self) -> bool:
        """Whether the console was the only output, and its reader has gone."""
        others = self._arguments.log or self._arguments.publish or self._arguments.emitters
        return self._logger.has_lost_reader and not others

    def _counts(self) -> str:
        counts = self._tagger.counts()
        if self._tracker and self._tracker.crowded_out():
            counts = {**counts, "crowded_out_of_the_tracker": self._tracker.crowded_out()}
        return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items())

    def _watch(self, waiter: threading.Thread) -> None:
        """Show progress, and finish if the radio or the outputs have failed."""
        total = self._replay.recording.length if self._replay else None
        # Lines for pulses would tear a bar on the same terminal.
        hidden = not total or (sys.stdout.isatty() and not self._arguments.quiet)
        due, clipping, is_running = time.monotonic() + _STATUS_SECONDS, ClippingWarning(), True
        with tqdm(
            total=total, unit="S", unit_scale=True, leave=False, disable=hidden or None
        ) as bar:
            while is_running:
                waiter.join(0.1)
                is_running = waiter.is_alive()
                clipping.note(self._logger.clipped > 0)
                if self._radio and self._tagger.silence > _SILENT_SECONDS and not self._error:
                    self._error = self._radio.fault(f"no samples for {_SILENT_SECONDS:g} s")
                if self._failure() or self._is_unheard():
                    self._tagger.finish()
                if self._replay:
                    bar.update(self._replay.position - bar.n)
                if time.monotonic() > due:
                    due += _STATUS_SECONDS
                    bar.write(f"So far: {self._counts()}", file=sys.stderr)

    def _scan(self, waiter: threading.Thread) -> None:
        for frequency in itertools.islice(itertools.cycle(self._frequencies), 1, None):
            waiter.join(self._arguments.dwell)
            if not waiter.is_alive():
                return
            try:
                self._tune(frequency)
            except InputError as error:
                self._error = error
                return

    def _tune(self, frequency: float) -> None:
        if self._radio is None:
            self._tagger.set_center_frequency(frequency)
            return
        with self._radio.blamed():
            self._tagger.retune(self._radio.source, self._radio.request(frequency))


def _publisher(where: str) -> Any:
    from gnuradio import zeromq

    endpoint = f"tcp://127.0.0.1:{where}" if where.isdecimal() else where
    try:
        if where.isdecimal():
            in_range("the port", int(where), 1, 65_535)
        return zeromq.pub_msg_sink(endpoint)
    except (RuntimeError, InputError) as error:
        raise InputError(f"cannot publish on {endpoint}: {error}") from error
