"""The sizes of the networks, which can be read without torch."""

from dataclasses import dataclass

SCF_SYMBOLS = 1024  # that SCFNet reads at a time

# One FE block, as in the paper's Table IV: output channels, expansion, repeats, stride.
Block = tuple[int, int, int, int]


@dataclass(frozen=True)
class Layout:
    """ARN starts from PRN's `early` features, and takes in PRN's `late` ones after `arn_early`."""

    sc_channels: int
    prn_early: tuple[Block, ...]
    prn_late: tuple[Block, ...]
    prn_ce_channels: int
    arn_early: tuple[Block, ...]
    arn_late: tuple[Block, ...]
    arn_ce_channels: int
