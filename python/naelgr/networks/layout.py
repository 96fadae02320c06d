"""The sizes of the networks, which can be read without torch."""

from dataclasses import dataclass

from ..errors import InputError, in_range

MAP_SIZE = 8  # rows and columns of the features that PRN ends with
SCF_SYMBOLS = 1024  # that SCFNet reads at a time

# Each is many times what the paper's networks have.
_MOST_CHANNELS, _MOST_EXPANSION, _MOST_STAGES, _MOST_WEIGHTS = 8192, 32, 256, 200_000_000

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

    def check(self, image_size: int) -> None:
        """Refuse networks that could not run on such images, or are too large to build."""
        tables = self.prn_early, self.prn_late, self.arn_early, self.arn_late
        blocks = [block for table in tables for block in table]
        if not all(tables):
            raise InputError("each part of a layout needs at least one block")
        ends = self.sc_channels, self.prn_ce_channels, self.arn_ce_channels
        for channels in (*ends, *(block[0] for block in blocks)):
            in_range("a layer's channels", channels, 1, _MOST_CHANNELS)
        for _, expansion, repeats, stride in blocks:
            in_range("a block's expansion", expansion, 1, _MOST_EXPANSION)
            in_range("a block's repeats", repeats, 1, _MOST_STAGES)
            in_range("a block's stride", stride, 1, image_size)
        in_range("the sum of the repeats", sum(block[2] for block in blocks), 1, _MOST_STAGES)
        early, late = self.prn_early[-1][0], self.prn_late[-1][0]
        inputs = self.sc_channels, early, early, self.arn_early[-1][0] + late
        in_range("the number of weights", sum(map(_weights, inputs, tables)), 1, _MOST_WEIGHTS)
        shared = _shrunk(image_size // 2, self.prn_early)
        if {_shrunk(shared, self.prn_late), _shrunk(shared, self.arn_early)} != {MAP_SIZE}:
            raise InputError("the strides must bring both branches to an 8×8 map")


def _weights(inputs: int, table: tuple[Block, ...]) -> int:
    """Those of the 1×1 convolutions, which are nearly all."""
    count = 0
    for outputs, expansion, repeats, _ in table:
        count += expansion * (inputs * (inputs + outputs) + (repeats - 1) * 2 * outputs**2)
        inputs = outputs
    return count


def _shrunk(size: int, table: tuple[Block, ...]) -> int:
    for *_, stride in table:
        size = -(-size // stride)
    return size
