"""Name one burst from Python."""

from dataclasses import InitVar, dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..dsp import Floats, Samples
from ..errors import InputError, positive
from ..imaging.region import Region
from ..imaging.window import checked_samples, region_in_window
from ..networks.model_file import ModelPath
from ..pdw import Pdw, Stream
from ..recognition.classifier import Stages
from ..recordings.fields import to_fields

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..pictures.refit import Explained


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
    # No field, so that `asdict` gives plain values and results compare by those.
    found: InitVar[tuple[Region, Pdw] | None] = None

    def __post_init__(self, found: tuple[Region, Pdw] | None) -> None:
        vars(self)["found"] = found

    @property
    def runners_up(self) -> dict[str, float]:
        """The next likeliest labels, with their probabilities."""
        label = self._region.pdw.label
        return dict(label.runners_up) if label else {}

    @property
    def samples(self) -> Samples:
        """The burst with a margin, centred on 0 Hz. Of one that repeats, its mean period."""
        return self._explained.samples

    @property
    def sample_rate(self) -> float:
        """Of `samples` and `fitted`, which may have been decimated."""
        return self._explained.rate

    @property
    def image(self) -> Floats:
        """The Choi-Williams image that the networks read, from its lowest frequency up."""
        assert self._region.image is not None
        return self._region.image

    @property
    def fitted(self) -> Samples | None:
        """The label's best waveform, sample for sample with `samples`, if it has one."""
        return self._explained.fitted

    def plot(self) -> "Figure":
        """The picture of the burst."""
        from ..pictures.figure import figure_of
        from ..pictures.pulse import picture_of

        return figure_of(picture_of(self._explained))

    @cached_property
    def _region(self) -> Region:
        if not (found := vars(self)["found"]):
            raise InputError("only a result of `recognize` has samples")
        region, pdw = found
        return region.around(pdw)

    @cached_property
    def _explained(self) -> "Explained":
        from ..pictures.refit import explain

        return explain(self._region)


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
        pdw = self._classifier.signals_in(region)[0]
        record = to_fields(pdw)
        return Recognition(**{n: record[n] for n in _NAMES if n in record}, found=(region, pdw))
