"""The block that plays simulated pulse trains."""

from collections.abc import Sequence

import numpy as np
from gnuradio import gr

from ..dsp import Samples
from ..errors import in_range, positive
from ..families.registry import registry
from ..simulation.parade import Parade, continuous_radars
from .pmts import symbol, to_pmt
from .scheduler import WORK_DONE, Pinned

SENT = symbol("sent")

_EVERY_LABEL = tuple(registry().radar)


class radar_source(Pinned, gr.sync_block):
    """Plays one pulse train for each modulation, in noise, as fast as it is read.

    A `sent` tag on each pulse's first sample says what it is. The source ends after `pulses`
    pulses; 0 plays for ever. A radar for each name in `continuous` is on all the while.
    docs/blocks.md describes each parameter.
    """

    def __init__(
        self,
        sample_rate: float = 10e6,
        *,
        modulations: Sequence[str] = _EVERY_LABEL,
        snr_db: float = 0.0,
        noise_db: float = -40.0,
        spacing: int = 16_000,
        pulses: int = 0,
        seed: int = 0,
        continuous: Sequence[str] = (),
        continuous_snr_db: float = -15.0,
    ) -> None:
        self._parade = Parade(modulations, snr_db, noise_db, spacing, seed)
        self._continuous = continuous_radars(continuous, int(seed))
        self.set_continuous_snr_db(continuous_snr_db)
        self._sample_rate = positive("sample_rate", sample_rate)
        self._left = int(in_range("pulses", pulses, 0)) or -1
        gr.sync_block.__init__(self, "radar_source", None, [np.complex64])
        self._slots = self._parade.slots()
        self._unplayed: Samples = np.empty(0, np.complex64)

    def set_sample_rate(self, sample_rate: float) -> None:
        """Set the rate that the `sent` tags' Hz and seconds refer to."""
        self._sample_rate = positive("sample_rate", sample_rate)

    def set_snr_db(self, snr_db: float) -> None:
        """Set the pulses' power over the noise in the whole band."""
        self._parade.set_snr_db(snr_db)

    def set_continuous_snr_db(self, continuous_snr_db: float) -> None:
        """Set the power of each radar that stays on, over the noise in the whole band."""
        self._continuous_snr_db = in_range("continuous_snr_db", continuous_snr_db, -40, 100)

    def set_noise_db(self, noise_db: float) -> None:
        """Set the noise power in dBFS."""
        self._parade.set_noise_db(noise_db)

    def set_spacing(self, spacing: int) -> None:
        """Set the samples from one pulse's start to the next one's."""
        self._parade.set_spacing(spacing)

    def work(self, inputs: list[Samples], outputs: list[Samples]) -> int:
        if not len(self._unplayed):
            if not self._left:
                return WORK_DONE
            self._left -= 1
            self._unplayed, sent = next(self._slots)
            self._add_continuous()
            truth = {
                "modulation": sent.label,
                "center_frequency": sent.center * self._sample_rate,
                "duration": (sent.end - sent.start) / self._sample_rate,
            }
            self.add_item_tag(0, self.nitems_written(0) + sent.start, SENT, to_pmt(truth))
        count = min(len(outputs[0]), len(self._unplayed))
        outputs[0][:count], self._unplayed = self._unplayed[:count], self._unplayed[count:]
        return count

    def _add_continuous(self) -> None:
        first = self.nitems_written(0)
        gain = np.float32(10 ** ((self._parade.noise_db + self._continuous_snr_db) / 20))
        for radar in self._continuous:
            self._unplayed += gain * radar.samples(first, len(self._unplayed))
            if not first:
                truth = {
                    "modulation": radar.label,
                    "center_frequency": radar.center * self._sample_rate,
                    "period": radar.period / self._sample_rate,
                }
                self.add_item_tag(0, 0, SENT, to_pmt(truth))
