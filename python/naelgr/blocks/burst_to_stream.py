"""The block that feeds bursts to stock demodulators."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from ..dsp import Samples
from ..errors import in_range
from ..imaging.playback import Playback
from ..imaging.region import Region
from ..imaging.window import checked_samples
from ..recordings.fields import PDU_ONLY
from .pdus import pdw_of
from .pmts import Pmt, array, fields_of, symbol, to_pmt
from .scheduler import Pdu, PduBlock
from .tags import NEW_BURST

_PACKET_LENGTH = symbol("packet_len")


class burst_to_stream(PduBlock):
    """Plays each PDU's samples, of any length, and drops none.

    A burst with a `symbol_rate` comes out at `samples_per_symbol`. A `sample_rate` above 0 is
    used for all bursts instead, which suits AM and FM. `normalize` brings each to unit power.
    `gap` zeros follow each, and push its end through the filters downstream.
    """

    def __init__(
        self,
        samples_per_symbol: float = 4.0,
        *,
        sample_rate: float = 0.0,
        normalize: bool = True,
        gap: int = 512,
    ) -> None:
        self._playback = Playback(samples_per_symbol, sample_rate, normalize)
        self._gap = np.zeros(int(in_range("gap", gap, 0, 1 << 20)), np.complex64)
        super().__init__("burst_to_stream", outputs=[np.complex64])
        self._queue: deque[tuple[Samples, Pmt | None]] = deque()

    def backlog(self) -> int:
        return super().backlog() + len(self._queue)

    def process(self, pdus: Iterator[Pdu]) -> None:
        for meta, data, _ in pdus:
            with self.surviving("PDU"):
                pdw = pdw_of(meta, sample_rate=1.0)
                if not pdw.dropped:
                    samples, rate = self._playback.play(Region(pdw, checked_samples(array(data))))
                    lead_in = round(pdw.lead_in * pdw.decimation * rate / pdw.stream.rate)
                    fields = fields_of(meta, PDU_ONLY) | {"lead_in": lead_in, "sample_rate": rate}
                    samples = samples if pdw.is_piece else np.concatenate([samples, self._gap])
                    self._queue.append((samples, to_pmt(fields)))

    def conclude(self) -> None:
        if len(tail := self._playback.flush()):
            self._queue.append((np.concatenate([tail, self._gap]), to_pmt({})))

    def general_work(self, inputs: list[Samples], outputs: list[Samples]) -> int:
        while self._queue and not len(self._queue[0][0]):
            self._queue.popleft()
        if not self._queue:
            return 0
        samples, record = self._queue[0]
        if record is not None:
            self.add_item_tag(0, self.nitems_written(0), NEW_BURST, record)
            self.add_item_tag(0, self.nitems_written(0), _PACKET_LENGTH, to_pmt(len(samples)))
        count = min(len(samples), len(outputs[0]))
        outputs[0][:count] = samples[:count]
        self._queue[0] = samples[count:], None
        return count
