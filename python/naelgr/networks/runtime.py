"""Choose how to run the networks: ONNX Runtime is several times as fast on a CPU as torch."""

from collections.abc import Callable

from ..dsp import Floats
from .model_file import ModelPath
from .onnx_runtime import OnnxRuntime, onnx_scfnet
from .opinion import Runtime


def open_runtime(model: ModelPath, device: str) -> Runtime:
    """The fastest way to run a NAEL model on the device."""
    if device == "cpu":
        return OnnxRuntime(model)
    from .torch_runtime import TorchRuntime

    return TorchRuntime(model, device)


def open_scf_runtime(model: ModelPath, device: str) -> Callable[[Floats], Floats]:
    """SCFNet as a function from one burst's symbols to its class scores."""
    if device == "cpu":
        return onnx_scfnet(model)
    from .torch_runtime import torch_scfnet

    return torch_scfnet(model, device)
