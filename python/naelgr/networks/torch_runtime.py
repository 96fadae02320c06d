"""Inference with the torch modules themselves."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from ..dsp import Floats
from .loading import load_ensemble, load_scfnets, torch_device
from .model_file import ModelPath
from .opinion import Opinion


class TorchRuntime:
    """Runs whole batches on a device, where PRN's features wait for ARN."""

    def __init__(self, model: ModelPath, device: str) -> None:
        self._device = torch_device(device)
        self._ensemble = load_ensemble(model).to(self._device)

    @torch.inference_mode()
    def propose(self, images: Sequence[Floats]) -> list[Opinion]:
        if not images:
            return []
        batch = torch.from_numpy(np.stack(images))[:, None].to(self._device)
        *results, early, late = self._ensemble(batch)
        trust, scores, maps = (result.cpu().numpy() for result in results)
        return [
            Opinion(float(trust[n]), scores[n], maps[n], (early[n], late[n]))
            for n in range(len(images))
        ]

    @torch.inference_mode()
    def refine(self, opinions: Sequence[Opinion]) -> list[Floats]:
        if not opinions:
            return []
        features = zip(*(opinion.features for opinion in opinions), strict=True)
        return list(self._ensemble.arn(*map(torch.stack, features)).cpu().numpy())


def torch_scfnet(model: ModelPath, device: str) -> Callable[[Floats], Floats]:
    """SCFNet on a device."""
    target = torch_device(device)
    network = load_scfnets(model)["fused"].to(target)
    return lambda symbols: network(torch.from_numpy(symbols)[None].to(target))[0].cpu().numpy()
