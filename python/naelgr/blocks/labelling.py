"""What the two classifier blocks have in common."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import pmt

from ..errors import positive
from ..imaging.region import Region
from ..pdw import Pdw
from ..workers.labelling import BATCH, Labeller, Signals
from .pdus import changed
from .pmts import Pmt, to_pmt
from .scheduler import Pdu, PduBlock
from .status import PDUS


class Reading(NamedTuple):
    """A PDU, its region if that is to be labelled, and its record unless it is cut afresh."""

    pdu: Pdu
    region: Region | None = None
    was: Pdw | None = None
    has_failed: bool = False  # to be read


class LabellingBlock(PduBlock):
    """Labels the regions in its PDUs, and sends a PDU on for each signal, in their order."""

    def __init__(self, name: str, labeller: Labeller, sample_rate: float) -> None:
        self.set_sample_rate(sample_rate)
        self._labeller = labeller
        labeller.wait_until_ready()
        super().__init__(name)
        self.message_port_register_out(PDUS)

    def set_sample_rate(self, sample_rate: float) -> None:
        """Set the rate assumed for PDUs that do not state theirs."""
        self._sample_rate = positive("sample_rate", sample_rate)

    def read(self, pdu: Pdu) -> Reading:
        """Take a PDU apart."""
        raise NotImplementedError

    def note_labelled(self, pdu: Pdu, signals: int) -> None:
        """Called before the signals of a PDU's region go on."""

    def unlabelled(self, reading: Reading) -> Pmt:
        """The PDU that goes on for a burst which this block has failed on."""
        raise NotImplementedError

    def process(self, pdus: Iterator[Pdu]) -> None:
        publish = self.message_port_pub
        for readings, found in self._labeller.label(self._batches(pdus), self._label):
            answers = iter(found)
            for reading in readings:
                try:
                    results = self._results(reading, next(answers) if reading.region else [])
                except Exception as error:
                    self.report(error, "burst")
                    results = [self.unlabelled(reading)]
                for result in results:
                    publish(PDUS, result)

    def _results(self, reading: Reading, signals: list[Pdw]) -> list[Pmt]:
        pdu, region, was, has_failed = reading
        if region is None and not has_failed:
            return [pmt.cons(pdu.meta, pdu.data)]
        if region is None or not signals:
            return [self.unlabelled(reading)]
        results = []
        for signal in signals:
            is_same = was is not None and signal.center == was.center
            data = pdu.data if is_same else to_pmt(region.around(signal).samples)
            results.append(pmt.cons(changed(pdu.meta, was, signal), data))
        self.note_labelled(pdu, len(signals))
        return results

    def _label(self, regions: list[Region]) -> Signals:
        """A region that the classifier fails on gets no signals, and takes no other with it."""
        if len(regions) != 1:
            with contextlib.suppress(Exception):  # it is met again below, and reported there
                return self._labeller.classifier.label(regions)
            return [signals for region in regions for signals in self._label([region])]
        with self.surviving("burst"):
            return self._labeller.classifier.label(regions)
        return [[]]

    def _batches(self, pdus: Iterator[Pdu]) -> Iterator[tuple[list[Reading], list[Region]]]:
        while taken := list(itertools.islice(pdus, BATCH)):
            readings = []
            for pdu in taken:
                try:
                    readings.append(self.read(pdu))
                except Exception as error:
                    self.report(error, "PDU")
                    if pdu.stream:  # it has been counted, so it must be accounted for
                        readings.append(Reading(pdu, has_failed=True))
            yield readings, [each.region for each in readings if each.region]
