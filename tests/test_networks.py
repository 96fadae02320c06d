import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch
from gnuradio import naelgr
from gnuradio.naelgr.families.registry import registry
from gnuradio.naelgr.networks.loading import load_ensemble
from gnuradio.naelgr.networks.model_file import SHIPPED_MODEL, read_card, read_weights
from gnuradio.naelgr.networks.nael import NAN
from gnuradio.naelgr.networks.onnx_runtime import OnnxRuntime
from gnuradio.naelgr.networks.torch_runtime import TorchRuntime
from signals import chirp


def test_the_gradient_map_is_equations_7_and_8():
    prn = load_ensemble().prn.requires_grad_()
    kept = []
    prn.ce.register_forward_hook(lambda module, inputs, output: kept.append(output))
    proposal = prn(torch.randn(5, 1, 64, 64, generator=torch.manual_seed(0)))
    (gradient,) = torch.autograd.grad(proposal.scores.amax(1).sum(), kept)
    expected = (gradient.mean((2, 3), keepdim=True) * kept[0]).sum(1).relu()
    assert expected.shape == (5, 8, 8) and expected.max() > 0
    assert torch.allclose(proposal.gradient_map, expected, atol=1e-6)


def test_the_papers_nan_has_its_layers():
    sizes = [layer.weight.shape for layer in NAN(0).layers if isinstance(layer, torch.nn.Linear)]
    assert sizes == [(256, 64), (512, 256), (2, 512)]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_exported_networks_agree_with_torch(device, rng):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no CUDA GPU")
    images = list(rng.standard_normal((3, 64, 64), dtype=np.float32))
    results = []
    for runtime in (OnnxRuntime(None), TorchRuntime(None, device)):
        opinions = runtime.propose(images)
        parts = [np.r_[o.trust, o.scores, o.gradient_map.ravel()] for o in opinions]
        results.append(np.hstack([parts, runtime.refine(opinions)]))
    assert results[0] == pytest.approx(results[1], abs=1e-3 if device == "cpu" else 5e-2)


def test_the_shipped_model_describes_itself_and_is_small():
    assert read_card().classes == (*registry().radar, "unknown")
    assert sum(file.stat().st_size for file in SHIPPED_MODEL.parent.iterdir()) < 10e6


def rewritten(path, weights=None, **changes):
    with safetensors.safe_open(SHIPPED_MODEL, "numpy") as shipped:
        header = json.loads(shipped.metadata()["naelgr"]) | changes
    safetensors.numpy.save_file(weights or read_weights(), path, {"naelgr": json.dumps(header)})


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the model was unpickled",)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such model file"),
        (lambda path: path.write_bytes(pickle.dumps(Trap())), "not a whole safetensors file"),
        (
            lambda path: path.write_bytes(SHIPPED_MODEL.read_bytes()[:-99]),
            "not a whole safetensors",
        ),
        (
            lambda path: safetensors.numpy.save_file({"a": np.zeros(1)}, path),
            "not a gr-naelgr model",
        ),
        (lambda path: rewritten(path, format_version=2), "upgrade gr-naelgr"),
        (lambda path: rewritten(path, classes=["LFM"]), "do not fit"),
        (
            lambda path: rewritten(
                path, read_weights() | {"prn.classifier.bias": np.full(16, np.nan)}
            ),
            "NaN",
        ),
    ],
)
def test_a_bad_model_is_named(write, cause, tmp_path):
    write(tmp_path / "model.safetensors")
    with pytest.raises(naelgr.InputError, match=cause):
        naelgr.Recognizer(model=tmp_path / "model.safetensors")


def test_a_missing_device_is_named():
    with pytest.raises(naelgr.InputError, match="device 'cuda:99' cannot be used"):
        naelgr.Recognizer(device="cuda:99")


def test_arn_runs_only_when_asked(monkeypatch):
    refined = []
    refine = OnnxRuntime.refine
    monkeypatch.setattr(OnnxRuntime, "refine", lambda s, o: refined.extend(o) or refine(s, o))
    assert not naelgr.Recognizer().recognize(chirp(), 1).arn_ran and not refined
    assert naelgr.Recognizer(mode="always").recognize(chirp(), 1).arn_ran and len(refined) == 1


def test_the_core_needs_no_gnu_radio_and_a_second_run_no_torch(recognizer):
    script = (
        "import sys; sys.modules['gnuradio.gr'] = sys.modules['pmt'] = None\n"
        "from gnuradio import naelgr\n"
        "assert 'numba' not in sys.modules\n"
        "assert naelgr.Recognizer().recognize([1j] * 500, 1e6).modulation == 'CW'\n"
        "assert 'torch' not in sys.modules\n"
        "import gnuradio.naelgr.training.stages, gnuradio.naelgr.evaluation.report\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
