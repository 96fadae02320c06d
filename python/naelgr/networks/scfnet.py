"""SCFNet: an IQ branch and three constellation branches, fused.

The paper fixes the kernels, strides and pooling (its Tables 1 to 3). The widths, the batch
normalisation and the constants of its equations 2 and 3 are chosen here.
"""

import itertools
import math

import torch
from torch import Tensor, nn

from .layout import SCF_SYMBOLS

IMAGE_SIZE = 64
_REACH = 2.2  # of the image from its centre, for symbols of unit power
_FEATURES = 16  # that each branch ends in


def constellation_images(symbols: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Equations 1 to 3: linear, logarithmic and exponential maps of the count in each pixel.

    The constants make each map span 0 to 255, which is then scaled to 0 to 1.
    """
    pixels = ((symbols / (2 * _REACH) + 0.5) * IMAGE_SIZE).clamp(0, IMAGE_SIZE - 1).long()
    counts = symbols.new_zeros(len(symbols), IMAGE_SIZE**2).scatter_add(
        1, pixels[:, 1] * IMAGE_SIZE + pixels[:, 0], torch.ones_like(symbols[:, 0])
    )
    least, most = counts.amin(1, keepdim=True), counts.amax(1, keepdim=True)
    linear = ((counts - least) * 255 / (most - least)).floor().reshape(-1, IMAGE_SIZE, IMAGE_SIZE)
    logarithmic = (255 / 8 * torch.log2(linear + 1)).floor()
    exponential = (torch.exp(linear * (math.log(256) / 255)) - 1).floor()
    return linear / 255, logarithmic / 255, exponential / 255


def _stages_1d(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        convolution = nn.Conv1d(inputs, outputs, 3, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm1d(outputs), nn.ReLU(), nn.AvgPool1d(2)]
    return nn.Sequential(*layers)


def _stages_2d(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        convolution = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(2))


class SCFNet(nn.Module):
    """Takes I and Q of 1,024 symbols. Either side can be left out, for the paper's ablation."""

    def __init__(self, classes: int, width: int, iq: bool = True, constellation: bool = True):
        super().__init__()
        halvings = round(math.log2(SCF_SYMBOLS / _FEATURES))
        self.iq = _stages_1d(2, *[width] * halvings) if iq else None
        branches = (
            _stages_1d(IMAGE_SIZE, width, width),
            _stages_1d(IMAGE_SIZE, width, width),
            _stages_2d(1, width // 2, width),
        )
        self.constellation = nn.ModuleList(branches) if constellation else None
        self.fusion = nn.Sequential(
            _stages_1d(width * (iq + 3 * constellation), 2 * width),
            nn.Flatten(),
            nn.Linear(width * _FEATURES, 4 * width),
            nn.ReLU(),
            nn.Linear(4 * width, classes),
        )

    def forward(self, symbols: Tensor) -> Tensor:
        features = [self.iq(symbols)] if self.iq else []
        if self.constellation:
            linear, logarithmic, exponential = constellation_images(symbols)
            images = linear.transpose(1, 2), logarithmic, exponential[:, None]
            features += [branch(x) for branch, x in zip(self.constellation, images, strict=True)]
        scores: Tensor = self.fusion(torch.cat(features, 1))
        return scores


def variants(classes: int, width: int) -> nn.ModuleDict:
    """What a model file holds: the fused network that labels, and the two of the ablation."""
    return nn.ModuleDict(
        {
            "fused": SCFNet(classes, width),
            "iq": SCFNet(classes, width, constellation=False),
            "constellation": SCFNet(classes, width, iq=False),
        }
    )
