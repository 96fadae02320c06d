"""Fit any set of classes to a frame, sharing the work that they have in common."""

from collections.abc import Collection

from .codes import fit_binary, fit_polyphase
from .curved import fit_curve
from .frame import Fit, Frame
from .hopping import fit_hops
from .lines import find_lines
from .seeds import Seeds
from .sweeps import fit_sweep, fit_unmodulated

# Classes so alike that the energy left unexplained by one does not point to the other.
TWINS = {
    "P1": ("P4",),
    "P2": ("P4",),
    "P4": ("P1", "P2"),
    "Frank": ("P3",),
    "P3": ("Frank",),
    "NLFM": ("LFM",),
}


def fit_classes(frame: Frame, labels: Collection[str], thorough: bool = False) -> list[Fit]:
    """The best waveform of each class that has one. `thorough` tries every chirp rate."""
    lines: Seeds | None = None
    fits: list[Fit | None] = []
    for label in labels:
        if label == "CW":
            fits.append(fit_unmodulated(frame))
        elif label == "Costas":
            fits.append(fit_hops(frame))
        elif label == "NLFM":
            fits.append(fit_curve(frame))
        elif label in ("Barker", "T1", "T2"):
            fits.append(fit_binary(frame, label))
        else:
            steepest = 2.0 if "TriLFM" in labels else 1.0
            lines = lines or Seeds(find_lines(frame, thorough, steepest), frame.prior)
            is_sweep = label in ("LFM", "TriLFM", "T3", "T4")
            fits.append((fit_sweep if is_sweep else fit_polyphase)(frame, lines, label))
    return [fit for fit in fits if fit]
