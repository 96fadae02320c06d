"""NAEL's three networks: PRN proposes a class, NAN judges it, and ARN looks again."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .layers import CEBlock, FEBlock, SCBlock
from .layout import MAP_SIZE, Block, Layout

RELIABLE, UNRELIABLE = 0, 1


def _fe_blocks(inputs: int, table: tuple[Block, ...]) -> nn.Sequential:
    widths = [inputs, *(block[0] for block in table)]
    return nn.Sequential(*(FEBlock(widths[n], *block) for n, block in enumerate(table)))


class Proposal(NamedTuple):
    """PRN's class scores and gradient map, and the two feature maps that ARN reuses."""

    scores: Tensor
    gradient_map: Tensor
    early: Tensor
    late: Tensor


class PRN(nn.Module):
    """The preliminary recognition network."""

    def __init__(self, layout: Layout, classes: int) -> None:
        super().__init__()
        self.sc = SCBlock(layout.sc_channels)
        self.early = _fe_blocks(layout.sc_channels, layout.prn_early)
        self.late = _fe_blocks(layout.prn_early[-1][0], layout.prn_late)
        self.ce = CEBlock(layout.prn_late[-1][0], layout.prn_ce_channels)
        self.classifier = nn.Linear(layout.prn_ce_channels, classes)

    def forward(self, images: Tensor) -> Proposal:
        early = self.early(self.sc(images))
        late = self.late(early)
        features = self.ce(late)
        scores = self.classifier(features.mean((2, 3)))
        return Proposal(scores, self.gradient_map(features, scores), early, late)

    def gradient_map(self, features: Tensor, scores: Tensor) -> Tensor:
        """Equations 7 and 8. Behind pooling and one linear layer, the gradient is a weight row."""
        importance = self.classifier.weight[scores.argmax(1)] / MAP_SIZE**2
        weighted = importance.unsqueeze(1) @ features.flatten(2)
        return weighted.relu().reshape(-1, MAP_SIZE, MAP_SIZE)


class NAN(nn.Module):
    """The noise-aware network. With `classes` of 0 it reads the map alone, as in the paper."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.reads_scores = classes > 0
        inputs = MAP_SIZE**2 + (classes + 1 if self.reads_scores else 0)
        self.layers = nn.Sequential(
            nn.Linear(inputs, 256),
            nn.BatchNorm1d(256),
            nn.ReLU6(),
            nn.Linear(256, 512),
            nn.BatchNorm1d(512),
            nn.ReLU6(),
            nn.Linear(512, 2),
        )

    def forward(self, gradient_map: Tensor, scores: Tensor) -> Tensor:
        inputs = gradient_map.flatten(1)
        if self.reads_scores:
            shares = scores.softmax(1)
            doubt = (1.0001 - shares.amax(1, keepdim=True)).log() / 4
            inputs = torch.cat([inputs, shares, doubt], 1)
        verdict: Tensor = self.layers(inputs)
        return verdict


class ARN(nn.Module):
    """The advanced recognition network, which reads PRN's feature maps and not the image."""

    def __init__(self, layout: Layout, classes: int) -> None:
        super().__init__()
        self.early = _fe_blocks(layout.prn_early[-1][0], layout.arn_early)
        self.late = _fe_blocks(layout.arn_early[-1][0] + layout.prn_late[-1][0], layout.arn_late)
        self.ce = CEBlock(layout.arn_late[-1][0], layout.arn_ce_channels)
        self.classifier = nn.Linear(layout.arn_ce_channels, classes)

    def forward(self, early: Tensor, late: Tensor) -> Tensor:
        features = self.ce(self.late(torch.cat([self.early(early), late], 1)))
        scores: Tensor = self.classifier(features.mean((2, 3)))
        return scores


class Ensemble(nn.Module):
    """All three networks. `forward` is the part that every pulse pays for: PRN and NAN."""

    def __init__(self, layout: Layout, classes: int) -> None:
        super().__init__()
        self.prn = PRN(layout, classes)
        self.nan = NAN(classes)
        self.arn = ARN(layout, classes)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """NAN's probability that PRN is right, then PRN's `Proposal`."""
        proposal = self.prn(images)
        trust = self.nan(proposal.gradient_map, proposal.scores).softmax(1)[:, RELIABLE]
        return trust, *proposal
