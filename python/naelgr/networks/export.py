"""Turn the torch modules into ONNX graphs."""

import logging
import warnings

import torch
from torch import Tensor, nn

from .layout import SCF_SYMBOLS
from .loading import load_ensemble, load_scfnets
from .model_file import ModelPath, read_card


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
