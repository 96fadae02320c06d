"""Run the networks: in ONNX Runtime on a CPU, where it is several times as fast, else in torch.

The ONNX graphs are exported from the torch modules on first use and cached by content, so later
runs on a CPU do not import torch at all.
"""

import contextlib
import functools
import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import platformdirs

from ..dsp import Floats
from .model_file import SHIPPED_SCFNET, ModelPath, model_path

_GRAPH_SOURCES = ("layers.py", "nael.py", "scfnet.py", "torch_runtime.py")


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
    """The fastest way to run a NAEL model on the device."""
    if device == "cpu":
        return OnnxRuntime(model)
    from .torch_runtime import TorchRuntime

    return TorchRuntime(model, device)


def open_scf_runtime(model: ModelPath, device: str) -> Callable[[Floats], Floats]:
    """SCFNet as a function from one burst's symbols to its class scores."""
    if device == "cpu":
        session = _session(model_path(model, SHIPPED_SCFNET), "scfnet")
        return lambda symbols: session.run(None, {"symbols": symbols[None]})[0][0]
    from .torch_runtime import torch_scfnet

    return torch_scfnet(model, device)


class OnnxRuntime:
    """One image at a time: batches are no faster here, and would make rounding depend on timing."""

    def __init__(self, model: ModelPath) -> None:
        self._quick, self._deep = (_session(model_path(model), part) for part in ("quick", "deep"))

    def propose(self, images: Sequence[Floats]) -> list[Opinion]:
        outputs = (self._quick.run(None, {"images": image[None, None]}) for image in images)
        return [
            Opinion(float(trust[0]), scores[0], gradient_map[0], (early, late))
            for trust, scores, gradient_map, early, late in outputs
        ]

    def refine(self, opinions: Sequence[Opinion]) -> list[Floats]:
        features = (opinion.features for opinion in opinions)
        return [self._deep.run(None, {"early": a, "late": b})[0][0] for a, b in features]


def _session(model: Path, part: str) -> Any:
    sources = [model, *map(Path(__file__).with_name, _GRAPH_SOURCES)]
    key = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:32]
    return _shared_session(model, part, key)


@functools.lru_cache(maxsize=12)
def _shared_session(model: Path, part: str, key: str) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    graph = _graph(model, part, platformdirs.user_cache_path("naelgr") / f"{key}.{part}.onnx")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _graph(model: Path, part: str, cached: Path) -> bytes:
    with contextlib.suppress(OSError):
        return cached.read_bytes()
    from .torch_runtime import export_graph

    graph = export_graph(model, part)
    with contextlib.suppress(OSError):  # without a cache, each start is only slower
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=cached.parent, delete=False) as partial:
            partial.write(graph)
        Path(partial.name).replace(cached)
    return graph
