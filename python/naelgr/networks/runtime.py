"""Run the ensemble: in ONNX Runtime on a CPU, where it is several times as fast, else in torch.

The ONNX graphs are exported from the torch modules on first use and cached by content, so later
runs on a CPU do not import torch at all.
"""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import platformdirs

from ..dsp import Floats
from .model_file import ModelPath, model_path

_GRAPH_SOURCES = ("layers.py", "nael.py", "torch_runtime.py")


class Opinion(NamedTuple):
    """PRN's and NAN's view of one image."""

    trust: float  # NAN's probability that PRN is right
    scores: Floats
    gradient_map: Floats
    features: tuple[Any, Any]  # for ARN


class Runtime(Protocol):
    """The two steps of the ensemble."""

    def propose(self, images: Sequence[Floats]) -> list[Opinion]:
        """Run PRN and NAN."""

    def refine(self, opinions: Sequence[Opinion]) -> list[Floats]:
        """Run ARN on PRN's features, and return its scores."""


def open_runtime(model: ModelPath, device: str) -> Runtime:
    """The fastest way to run a model on the device."""
    if device == "cpu":
        return OnnxRuntime(model)
    from .torch_runtime import TorchRuntime

    return TorchRuntime(model, device)


class OnnxRuntime:
    """One image at a time: batches are no faster here, and would make rounding depend on timing."""

    def __init__(self, model: ModelPath) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._quick, self._deep = (
            onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            for graph in _graphs(model)
        )

    def propose(self, images: Sequence[Floats]) -> list[Opinion]:
        outputs = (self._quick.run(None, {"images": image[None, None]}) for image in images)
        return [
            Opinion(float(trust[0]), scores[0], gradient_map[0], (early, late))
            for trust, scores, gradient_map, early, late in outputs
        ]

    def refine(self, opinions: Sequence[Opinion]) -> list[Floats]:
        features = (opinion.features for opinion in opinions)
        return [self._deep.run(None, {"early": a, "late": b})[0][0] for a, b in features]


def _graphs(model: ModelPath) -> list[bytes]:
    sources = [model_path(model), *map(Path(__file__).with_name, _GRAPH_SOURCES)]
    key = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:32]
    folder = platformdirs.user_cache_path("naelgr")
    files = [folder / f"{key}.{part}.onnx" for part in ("quick", "deep")]
    with contextlib.suppress(OSError):
        return [file.read_bytes() for file in files]
    from .torch_runtime import export_graphs

    graphs = export_graphs(model)
    with contextlib.suppress(OSError):  # without a cache, each start is only slower
        folder.mkdir(parents=True, exist_ok=True)
        for file, graph in zip(files, graphs, strict=True):
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as partial:
                partial.write(graph)
            Path(partial.name).replace(file)
    return graphs
