"""Name one burst from Python."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import positive
from ..imaging.window import checked_samples, region_in_window
from ..networks.model_file import ModelPath
from ..pdw import Stream
from ..recordings.fields import to_fields
from .classifier import Stages


@dataclass(frozen=True)
class Recognition:
    """A burst's label and measurements. Offsets, times and frequencies count from the samples'."""

    modulation: str
    confidence: float
    arn_ran: bool
    parameters: dict[str, Any]
    start_offset: int
    end_offset: int
    duration: float
    center_frequency: float
    bandwidth: float
    snr_db: float
    pwr_db: float
    toa: float = 0.0
    rise_time: float | None = None
    fall_time: float | None = None
    droop_db: float | None = None
    peak_db: float | None = None
    clipped: bool = False


_NAMES = [field.name for field in fields(Recognition)]


class Recognizer:
    """Does for one burst what the imager and the two classifiers do in a flowgraph.

    `model` and `scf_model` are model files, by default the shipped ones. `device` is `cpu`, `cuda`
    or another of torch's. `mode` says when ARN runs: `adaptive`, `never` or `always`. With
    `radar_only`, communication signals stay `unknown`.
    """

    def __init__(
        self,
        *,
        model: ModelPath = None,
        device: str = "cpu",
        mode: str = "adaptive",
        scf_model: ModelPath = None,
        radar_only: bool = False,
    ) -> None:
        self._classifier = Stages(model, device, mode, scf_model, radar_only).classifier()

    def recognize(
        self,
        samples: ArrayLike,
        sample_rate: float,
        *,
        offset: float | None = None,
        invert_spectrum: bool = False,
    ) -> Recognition:
        """Name the burst in `samples`, which may have noise around it.

        `offset` is the burst's centre in Hz, where it is known to within 0.1% of the rate.
        `invert_spectrum` undoes a receiver that swaps I and Q, before anything else is done.
        """
        window = checked_samples(samples)
        region = region_in_window(
            window.conj() if invert_spectrum else window,
            Stream(positive("sample_rate", sample_rate)),
            self._classifier.card.image,
            offset,
            one_sided=not (np.iscomplexobj(samples) or invert_spectrum),
        )
        record = to_fields(self._classifier.signals_in(region)[0])
        return Recognition(**{name: record[name] for name in _NAMES if name in record})
