"""What every way of running the ensemble gives."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from ..dsp import Floats


class Opinion(NamedTuple):
    """PRN's and NAN's view of one image."""

    trust: float  # NAN's probability that PRN is right
    scores: Floats
    gradient_map: Floats
    features: tuple[Any, Any]  # for ARN


class Runtime(Protocol):
    """The two steps of the ensemble."""

    def propose(self, images: Sequence[Floats]) -> list[Opinion]:
        """Run PRN and NAN."""

    def refine(self, opinions: Sequence[Opinion]) -> list[Floats]:
        """Run ARN on PRN's features, and return its scores."""
