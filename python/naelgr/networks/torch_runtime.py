"""Inference with the torch modules themselves, and their export to ONNX."""

import logging
import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..dsp import Floats
from .layout import SCF_SYMBOLS
from .loading import load_ensemble, load_scfnets, torch_device
from .model_file import ModelPath, read_card
from .runtime import Opinion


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


def export_graph(model: ModelPath, part: str) -> bytes:
    """An ONNX graph for one burst: `quick` is PRN with NAN, `deep` is ARN, or `scfnet`."""
    if part == "scfnet":
        return _export(load_scfnets(model)["fused"], symbols=torch.zeros(1, 2, SCF_SYMBOLS))
    ensemble, size = load_ensemble(model), read_card(model).image.size
    image = torch.zeros(1, 1, size, size)
    if part == "quick":
        return _export(ensemble, images=image)
    *_, early, late = ensemble(image)
    return _export(ensemble.arn, early=early, late=late)


def _export(network: nn.Module, **inputs: Tensor) -> bytes:
    # The exporter's remarks are about torch's own insides, and no user can act on them.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network, tuple(inputs.values()), input_names=list(inputs), dynamo=True, verbose=False
        )
    assert program is not None
    return bytes(program.model_proto.SerializeToString())
