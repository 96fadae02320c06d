"""The NAEL paper's building blocks."""

from torch import Tensor, nn


def _convolution(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


class SCBlock(nn.Sequential):
    """Standard convolution (equation 3), which halves the image."""

    def __init__(self, channels: int) -> None:
        super().__init__(*_convolution(1, channels, 3, stride=2), nn.ReLU6(inplace=True))


class FEStage(nn.Module):
    """Expand, convolve depth-wise (equation 5), compress: Figure 5 with `skip`, else Figure 6."""

    def __init__(self, inputs: int, outputs: int, expansion: int, stride: int, skip: bool) -> None:
        super().__init__()
        wide = inputs * expansion
        self.skip = skip
        self.layers = nn.Sequential(
            *_convolution(inputs, wide, 1),
            nn.ReLU6(inplace=True),
            *_convolution(wide, wide, 3, stride, groups=wide),
            nn.ReLU6(inplace=True),
            *_convolution(wide, outputs, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.layers(features)
        return features + result if self.skip else result


class FEBlock(nn.Sequential):
    """Feature extraction: one stage that sets the shape, then `repeats - 1` with skips."""

    def __init__(self, inputs: int, outputs: int, expansion: int, repeats: int, stride: int):
        super().__init__(
            FEStage(inputs, outputs, expansion, stride, skip=False),
            *(FEStage(outputs, outputs, expansion, 1, skip=True) for _ in range(repeats - 1)),
        )


class CEBlock(nn.Sequential):
    """Channel expansion, ahead of the classifier."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(*_convolution(inputs, outputs, 1), nn.ReLU6(inplace=True))
