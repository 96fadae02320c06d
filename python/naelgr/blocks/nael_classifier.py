"""The block that names radar modulations."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pmt

from ..burst import Burst, Fields
from ..dsp import mean
from ..errors import in_range, positive
from ..fields import IMAGE, IMAGE_RECIPE, MEASURED_FIELDS, PIECE
from ..imaging.window import burst_in_window, checked_samples
from ..networks.model_file import ModelPath
from ..recognition.classifier import Stages
from ..recognition.team import BATCH, DEFAULT_WORKERS, Team
from .ledger import PDUS, StatusPort
from .pmts import array, array_field, chosen_fields, to_pmt, with_fields
from .scheduler import Pdu, PduBlock

_READ = (*MEASURED_FIELDS, "cut_short", "dropped", PIECE, IMAGE_RECIPE)


class _Read(NamedTuple):
    pdu: Pdu
    burst: Burst | None  # nothing for one that was shed
    added: Fields  # what a bare PDU lacked


class nael_classifier(PduBlock):
    """Adds `modulation`, `confidence`, `arn_ran` and `parameters` to each PDU.

    `model` is a model file, by default the shipped one. `device` is `cpu`, `cuda` or another of
    torch's. `mode` says when ARN runs: `adaptive`, `never` or `always`. `sample_rate` is assumed
    for PDUs from stock blocks that do not state theirs. `workers` is how many other processes
    share the labelling: by default one, if there is a second core.
    """

    def __init__(
        self,
        *,
        model: ModelPath = None,
        device: str = "cpu",
        mode: str = "adaptive",
        sample_rate: float = 1.0,
        workers: int | None = None,
    ) -> None:
        count = DEFAULT_WORKERS if workers is None else int(in_range("workers", workers, 0, 32))
        self._sample_rate = positive("sample_rate", sample_rate)
        stages = Stages(model, device, mode, radar_only=True)
        self._classifier = stages.classifier()
        self._team = Team(self._classifier)
        self._team.hire(stages, count)
        self._recipe_name = str(self._classifier.card.image)
        self._team.warm_up()
        super().__init__("nael_classifier")
        self.message_port_register_out(PDUS)
        self._status = StatusPort(self)
        self._labelled = 0

    def set_mode(self, mode: str) -> None:
        """Choose when ARN runs."""
        self._classifier.set_mode(mode)

    def set_sample_rate(self, sample_rate: float) -> None:
        """Set the rate assumed for PDUs that do not state theirs."""
        self._sample_rate = positive("sample_rate", sample_rate)

    def counts(self) -> dict[str, int]:
        """What the `status` port gives."""
        stream = self.ledger.counts() if self.ledger else {"labelled": self._labelled}
        return stream | {"malformed": self.malformed}

    def process(self, pdus: Iterator[Pdu]) -> None:
        for batch, found in self._team.label(self._batches(pdus)):
            labels = iter(found)
            for (meta, data, ledger), burst, added in batch:
                if burst:
                    label = added | next(labels)
                    meta = with_fields(meta, label)
                    if "center_frequency" in label:
                        data = to_pmt(burst.labelled(label).samples)
                    self._labelled += 1
                    if ledger:
                        ledger.labelled += 1
                self.message_port_pub(PDUS, pmt.cons(meta, data))
            self._status.report(self.counts())

    def conclude(self) -> None:
        self._status.report(self.counts(), final=True)

    def _batches(self, pdus: Iterator[Pdu]) -> Iterator[tuple[list[_Read], list[Burst]]]:
        while taken := list(itertools.islice(pdus, BATCH)):
            batch = []
            for pdu in taken:
                with self.surviving("PDU"):
                    batch.append(self._read(pdu))
            yield batch, [each.burst for each in batch if each.burst]

    def _read(self, pdu: Pdu) -> _Read:
        fields = chosen_fields(pdu.meta, _READ)
        if fields.get("dropped") is True:
            return _Read(pdu, None, {})
        samples, recipe = checked_samples(array(pdu.data)), self._classifier.card.image
        for name in MEASURED_FIELDS:
            in_range(name, fields.get(name, 0))
        rate = positive("sample_rate", fields.get("sample_rate", self._sample_rate))
        if not all(name in fields for name in MEASURED_FIELDS):
            burst = burst_in_window(samples, rate, recipe).placed_by(fields)
            return _Read(pdu, burst, dict(burst.fields))
        for name in ("duration", "bandwidth", "input_rate"):
            positive(name, fields[name])
        in_range("lead_in", fields["lead_in"], 0, len(samples) - 1)
        image = array_field(pdu.meta, IMAGE)
        if image is None or fields.get(IMAGE_RECIPE) != self._recipe_name:
            image = burst_in_window(samples, rate, recipe).image
        pixels = np.ascontiguousarray(image, np.float32).ravel()
        in_range("the image's mean", mean(pixels))
        return _Read(pdu, Burst(fields, samples, pixels.reshape(recipe.size, recipe.size)), {})
