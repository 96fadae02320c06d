"""NAEL's decision: accept PRN's answer, or run ARN."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..dsp import Floats, softmax
from ..errors import one_of
from ..families.registry import registry
from ..imaging.region import Region
from ..networks.model_file import SHIPPED_SCFNET, ModelPath, model_path, read_card
from ..networks.opinion import Opinion
from ..networks.runtime import open_runtime
from ..pdw import Pdw
from .comms import CommsClassifier, is_unnamed
from .evidence import weigh
from .naming import Named, Namer
from .plain import plain_pulse
from .portraits import PortraitLabels, radar_label
from .rare import or_rare
from .separating import signals_in
from .sharpening import baseband_of, labelled, placed_in_input

MODES = ("adaptive", "never", "always")
TRUST_THRESHOLD = 0.97  # of NAN: a wrong label costs more than the deep branch does


class Classifier:
    """Labels imaged regions. `comms`, if given, takes the signals that are not radar."""

    def __init__(
        self,
        model: ModelPath = None,
        device: str = "cpu",
        mode: str = "adaptive",
        comms: CommsClassifier | None = None,
    ):
        self.card = read_card(model)
        self.set_mode(mode)
        self.runtime = open_runtime(model, device)
        self.comms, self._portraits = comms, PortraitLabels()
        # A model leaves out the labels that its recipe did. Newer families are always fitted.
        trained = {*self.card.classes, *read_card().classes}
        self._untrained = [label for label in registry().radar if label not in trained]

    def set_mode(self, mode: str) -> None:
        """Choose when ARN runs: when NAN says so (`adaptive`), `never` or `always`."""
        self.mode = one_of("mode", mode, MODES)

    def signals_in(self, region: Region) -> list[Pdw]:
        """The labelled record of each signal in the region, the strongest first."""
        return self.label([region])[0]

    def label(self, regions: Sequence[Region]) -> list[list[Pdw]]:
        """The same for a batch of regions, which the networks take together."""
        named = [self._outright(each) for each in regions]
        rest = iter(self._named([r for r, pdw in zip(regions, named, strict=True) if not pdw]))
        return [
            [pdw] if pdw else self._separated(region, next(rest))
            for region, pdw in zip(regions, named, strict=True)
        ]

    def _outright(self, region: Region) -> Pdw | None:
        """The record of a plain pulse, or of a piece of a signal that stays on."""
        if portrait := region.portrait:
            label = self._portraits.of(
                portrait, lambda: radar_label(portrait, self._namer(tries_rare=True)), self.mode
            )
            return self.with_comms(region, replace(region.pdw, label=label))[0]
        return plain_pulse(region) if self.mode != "always" else None

    def _namer(self, tries_rare: bool) -> Namer:
        return Namer(lambda part: self._named([part], tries_rare)[0], self.card.image)

    def _named(self, regions: Sequence[Region], tries_rare: bool = True) -> list[Named]:
        opinions = self.runtime.propose([r.image for r in regions if r.image is not None])
        doubted = [n for n, opinion in enumerate(opinions) if self.distrusts(opinion)]
        refined = dict(
            zip(doubted, self.runtime.refine([opinions[n] for n in doubted]), strict=True)
        )
        return [
            self.decide(region, opinion, refined.get(n), tries_rare)
            for n, (region, opinion) in enumerate(zip(regions, opinions, strict=True))
        ]

    def _separated(self, region: Region, whole: Named) -> list[Pdw]:
        # What subtraction leaves would often pass for a code that may have any chips.
        namer = self._namer(tries_rare=False)
        signals = signals_in(region, whole, namer) if region.is_from_stream else [whole.pdw]
        return [each for signal in signals for each in self.with_comms(region, signal)]

    def with_comms(self, region: Region, signal: Pdw) -> list[Pdw]:
        """The radar stage's signal, or the next stage's where it has a better label."""
        if self.comms and is_unnamed(signal):
            return self.comms.signals_in(region.around(signal))
        return [signal]

    def distrusts(self, opinion: Opinion) -> bool:
        """Whether ARN is to run."""
        return self.mode == "always" or (
            self.mode == "adaptive" and opinion.trust < TRUST_THRESHOLD
        )

    def shares(self, opinion: Opinion, arn_scores: Floats | None) -> dict[str, float]:
        """The networks' probability for each class."""
        scores = opinion.scores if arn_scores is None else (opinion.scores + arn_scores) / 2
        return dict(zip(self.card.classes, softmax(scores).tolist(), strict=True))

    def decide(
        self, region: Region, opinion: Opinion, arn_scores: Floats | None, tries_rare: bool = True
    ) -> Named:
        """Fit waveforms to the region: PRN's class and its twins, or all that ARN leaves open."""
        baseband, arn_ran = baseband_of(region), arn_scores is not None
        verdict = weigh(baseband, self.shares(opinion, arn_scores), not arn_ran, self._untrained)
        verdict = or_rare(baseband, verdict) if tries_rare else verdict
        fit = verdict.fit and placed_in_input(verdict.fit, region.pdw)
        return Named(labelled(region.pdw, baseband, verdict, arn_ran), fit, verdict.explained)


class Stages(NamedTuple):
    """A classifier's settings, which can travel to another process."""

    model: ModelPath = None
    device: str = "cpu"
    mode: str = "adaptive"
    scf_model: ModelPath = None
    radar_only: bool = False

    def classifier(self) -> Classifier:
        """For radar and, unless `radar_only`, for communication signals."""
        comms = None if self.radar_only else CommsClassifier(self.scf_model, self.device)
        return Classifier(self.model, self.device, self.mode, comms)

    def portable(self) -> "Stages":
        """For a process with a working folder of its own."""
        model, scf_model = (m and model_path(m).absolute() for m in (self.model, self.scf_model))
        return self._replace(model=model, scf_model=scf_model)

    def version(self) -> tuple[int, ...]:
        """Changes when a model file does."""
        files = model_path(self.model), model_path(self.scf_model, SHIPPED_SCFNET)
        return tuple(file.stat().st_mtime_ns for file in files if file.exists())
