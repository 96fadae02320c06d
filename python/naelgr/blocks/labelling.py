"""What the two classifier blocks have in common."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import pmt

from ..burst import Burst, Fields
from ..errors import positive
from ..recognition.team import BATCH, Team
from .ledger import PDUS
from .pmts import to_pmt, with_fields
from .scheduler import Pdu, PduBlock


class Reading(NamedTuple):
    """A PDU, its burst if that is to be labelled, and the fields that a bare one lacked."""

    pdu: Pdu
    burst: Burst | None
    added: Fields


class LabellingBlock(PduBlock):
    """Has a team label the bursts in its PDUs, and sends them all on in their order."""

    def __init__(self, name: str, team: Team, sample_rate: float) -> None:
        self.set_sample_rate(sample_rate)
        self._team = team
        team.wait_until_ready()
        super().__init__(name)
        self.message_port_register_out(PDUS)

    def set_sample_rate(self, sample_rate: float) -> None:
        """Set the rate assumed for PDUs that do not state theirs."""
        self._sample_rate = positive("sample_rate", sample_rate)

    def read(self, pdu: Pdu) -> Reading:
        """Take a PDU apart."""
        raise NotImplementedError

    def note_labelled(self, pdu: Pdu) -> None:
        """Called before a PDU whose burst was read goes on."""

    def process(self, pdus: Iterator[Pdu]) -> None:
        for readings, found in self._team.label(self._batches(pdus), self._label):
            labels = iter(found)
            for pdu, burst, added in readings:
                meta, data, _ = pdu
                if burst:
                    label = added | next(labels)
                    meta = with_fields(meta, label)
                    if "center_frequency" in label:
                        data = to_pmt(burst.labelled(label).samples)
                    self.note_labelled(pdu)
                self.message_port_pub(PDUS, pmt.cons(meta, data))

    def _label(self, bursts: list[Burst]) -> list[Fields]:
        """A burst that the classifier fails on goes on unlabelled, and takes no other with it."""
        if len(bursts) > 1:
            with contextlib.suppress(Exception):
                return self._team.classifier.label(bursts)
            return [label for burst in bursts for label in self._label([burst])]
        with self.surviving("PDU"):
            return self._team.classifier.label(bursts)
        return [{}]

    def _batches(self, pdus: Iterator[Pdu]) -> Iterator[tuple[list[Reading], list[Burst]]]:
        while taken := list(itertools.islice(pdus, BATCH)):
            readings = []
            for pdu in taken:
                with self.surviving("PDU"):
                    readings.append(self.read(pdu))
            yield readings, [each.burst for each in readings if each.burst]
