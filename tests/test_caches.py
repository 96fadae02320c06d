"""Compiled code and exported networks, after an upgrade, after damage and with nowhere to write."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest
from gnuradio import naelgr
from gnuradio.naelgr.networks import export, onnx_runtime
from programs import ROOT

FILES = {
    "__init__.py": "",
    "sizes.py": "from typing import NamedTuple\nSTEP = 1\n"
    "class Pair(NamedTuple):\n a: int\n b: int\n",
    "inner.py": "from .compiling import inlined\nfrom .sizes import STEP\n"
    "@inlined\ndef inner(x): return x + STEP\n",
    "outer.py": "from .compiling import compiled\nfrom .inner import inner\n"
    "@compiled\ndef outer(pair): return inner(pair.a)\n",
}
SCRIPT = (
    "from toy.outer import outer; from toy.sizes import Pair\n"
    "print(outer(Pair(a=10, b=20)), 'compiled' if outer.stats.cache_misses else 'loaded')"
)


@pytest.fixture
def toy(tmp_path):
    """A package that compiles as ours does."""
    (package := tmp_path / "toy").mkdir()
    for name in ("compiling.py", "code_cache.py", "caches.py"):
        shutil.copy(Path(naelgr.__file__).with_name(name), package)
    for name, text in FILES.items():
        (package / name).write_text(text)
    return package


def run(toy, **environment):
    kept = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.check_output(
        command, cwd=toy.parent, env=kept | environment, text=True
    ).strip()


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_code_is_compiled_again_when_what_went_into_it_changes_and_only_then(toy):
    assert run(toy) == "11 compiled"
    edit(toy / "sizes.py", "STEP = 1", "UNUSED = 5\nSTEP = 1")
    edit(toy / "outer.py", "@compiled", "# a remark\n@compiled")
    assert run(toy) == "11 loaded"
    edit(toy / "inner.py", "x + STEP", "x - STEP")
    assert run(toy) == "9 compiled"
    edit(toy / "sizes.py", "STEP = 1", "STEP = 3")
    assert run(toy) == "7 compiled"
    assert len(list(toy.rglob("*.nbc"))) == 2
    edit(toy / "sizes.py", " a: int\n b: int", " b: int\n a: int")
    assert run(toy) == "7 compiled"
    for file in toy.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:1000])
    assert run(toy) == "7 compiled"


def test_a_read_only_install_with_no_home(toy, tmp_path):
    (toy / "__pycache__").write_text("")  # permissions would not stop root
    homeless = {"HOME": os.devnull, "TMPDIR": str(tmp_path)}
    assert [run(toy, **homeless) for _ in range(2)] == ["11 compiled", "11 loaded"]
    (tmp_path / f"naelgr-{os.getuid()}").chmod(0o777)  # what others can write is not run
    assert run(toy, **homeless) == "11 compiled"


def test_the_receiver_runs_with_no_home(tmp_path):
    naelgr.nael_classifier(workers=0)
    homeless = {"HOME": os.devnull, "TMPDIR": str(tmp_path)}
    cache = {"XDG_CACHE_HOME": str(platformdirs.user_cache_path())}  # which spares an export
    command = [sys.executable, ROOT / "apps" / "intercept_n210.py", "--simulate", "--radar-only"]
    output = subprocess.check_output(
        [*command, "--duration=0.1"], env=os.environ | homeless | cache, text=True
    )
    assert "5 detected" in output


def test_the_signal_path_is_not_compiled_twice():
    script = (
        "from gnuradio.naelgr import code_cache\n"
        "from gnuradio.naelgr.recognition import warm_up\n"
        "code_cache.keep = lambda folders, name, data: print(name)\n"
        "warm_up.warm_up_detection(), warm_up.warm_up_classifier(warm_up.Classifier())"
    )
    naelgr.pulse_burst_tagger(1e6), naelgr.nael_classifier(workers=0)
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""


def test_a_truncated_network_is_exported_again(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_runtime, "_shared_session", onnx_runtime._shared_session.__wrapped__)
    monkeypatch.setattr(onnx_runtime, "cache_folders", lambda: [tmp_path])
    monkeypatch.setattr(export, "export_graph", functools.cache(export.export_graph))
    onnx_runtime.onnx_scfnet(None)
    (file,) = tmp_path.iterdir()
    graph = file.read_bytes()
    for length in (0, 1000, len(graph) - 1):
        file.write_bytes(graph[:length])
        assert onnx_runtime.onnx_scfnet(None) and file.read_bytes() == graph
