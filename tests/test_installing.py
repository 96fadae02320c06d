import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from gnuradio import naelgr

ROOT = Path(__file__).parents[1]


def test_the_wheel_would_hold_every_package():
    listed = (ROOT / "pyproject.toml").read_text()
    packages = [file.parent.name for file in (ROOT / "python" / "naelgr").glob("*/__init__.py")]
    assert packages and all(f'"gnuradio.naelgr.{name}"' in listed for name in packages)


def test_every_library_that_is_imported_is_declared():
    source = "".join(file.read_text() for file in (ROOT / "python" / "naelgr").rglob("*.py"))
    statement = r"^ *(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)[\w.]* import )"
    imported = {"".join(names) for names in re.findall(statement, source, re.MULTILINE)}
    declared = re.findall(r'"(?:python-)?(\w+)[\[>]', (ROOT / "pyproject.toml").read_text())
    # These come with GNU Radio, PyYAML and Dask.
    others = {"gnuradio", "pmt", "PyQt5", "yaml", "distributed"}
    assert imported - {*sys.stdlib_module_names, *declared, *others} == set()


def test_the_manifest_is_current_and_in_the_wheel():
    assert yaml.safe_load((ROOT / "MANIFEST.yml").read_text())["version"] == naelgr.__version__
    assert '/manifests/naelgr" = ["MANIFEST.yml"]' in (ROOT / "pyproject.toml").read_text()


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
def test_cmake_installs_a_whole_module(tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    subprocess.run(
        ["cmake", "-S", ROOT, "-B", build, f"-DPython3_EXECUTABLE={sys.executable}"], check=True
    )
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True)
    (package,) = prefix.glob("lib/**/gnuradio/naelgr")
    assert (package / "models" / "nael.safetensors").is_file()
    assert (prefix / "share/gnuradio/grc/blocks/naelgr_cwd_imager.block.yml").is_file()
    assert (prefix / "share/gnuradio/manifests/naelgr/MANIFEST.yml").is_file()
    with (package / "__init__.py").open("a") as file:
        file.write('__version__ = "installed"\n')
    version = subprocess.check_output(
        [prefix / "bin" / "naelgr", "--version"], cwd=tmp_path, text=True
    )
    assert version == "gr-naelgr installed\n"


def test_the_demo(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, output, _ = command("demo")
    assert status == 0 and "75 of 75 found and rightly labelled, in 75 records" in output
    assert "Harbour Watch" in output and "Grasshopper" in Path("naelgr-demo.html").read_text()
