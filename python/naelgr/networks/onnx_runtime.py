"""Run the networks in ONNX Runtime.

The graphs are exported from the torch modules on first use and cached by content, so later runs do
not import torch at all.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..caches import cache_folders, keep, recall
from ..dsp import Floats
from .model_file import SHIPPED_SCFNET, ModelPath, model_path
from .opinion import Opinion

_GRAPH_SOURCES = ("layers.py", "nael.py", "scfnet.py", "export.py")


def onnx_scfnet(model: ModelPath) -> Callable[[Floats], Floats]:
    """SCFNet on the CPU."""
    session = _session(model_path(model, SHIPPED_SCFNET), "scfnet")
    return lambda symbols: session.run(None, {"symbols": symbols[None]})[0][0]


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
    load = functools.partial(
        onnxruntime.InferenceSession, sess_options=options, providers=["CPUExecutionProvider"]
    )
    name = f"{key}.{part}.onnx"
    if session := recall(cache_folders(), name, load):
        return session
    from .export import export_graph

    graph = export_graph(model, part)
    keep(cache_folders(), name, graph)
    return load(graph)
