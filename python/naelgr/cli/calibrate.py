"""`naelgr calibrate`."""

import numpy as np

from ..calibration.detector import fit as fit_detector
from ..calibration.evidence import fit as fit_evidence
from ..errors import in_range
from .running import Arguments

_PARTS = {"detector": fit_detector, "evidence": fit_evidence}
_CALIBRATION_STREAM = 3  # leads every seed here; training's lead with 1, and evaluation's with 2


def main(arguments: Arguments) -> int:
    """Print each fitted constant beside what a new simulation makes of it."""
    effort = in_range("--effort", arguments.effort, 0.001, 1000)
    rng = np.random.default_rng([_CALIBRATION_STREAM, int(in_range("--seed", arguments.seed, 0))])
    print(f"{'Constant':<56}{'In use':>10}{'Fitted':>10}")
    for part in [arguments.only] if arguments.only else _PARTS:
        for name, in_use, fitted in _PARTS[part](rng, effort):
            print(f"{name:<56}{in_use:>10.4g}{fitted:>10.4g}", flush=True)
    return 0
