"""Run flowgraphs and snippets as users do. One that two releases share is run only once."""

import atexit
import functools
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from signals import three_pulses, write_sigmf

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests" / "released" / "0.2.0"
scenes = SimpleNamespace(**runpy.run_path(str(RELEASED / "scenes.py")))

_scratch = tempfile.TemporaryDirectory()
atexit.register(_scratch.cleanup)
_scripts = {}  # by the text of their flowgraphs


def compile_all(examples):
    """The script that grcc makes of each flowgraph with today's blocks, by its name."""
    if new := [each for each in examples if each.read_text() not in _scripts]:
        folder = Path(tempfile.mkdtemp(dir=_scratch.name))
        grcc = shutil.which("grcc", path=f"{sys.base_prefix}/bin{os.pathsep}{os.environ['PATH']}")
        environment = os.environ | {"GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(folder)}
        subprocess.run([sys.executable, grcc, "-o", folder, *new], env=environment, check=True)
        _scripts.update({each.read_text(): folder / f"{each.stem}.py" for each in new})
    return {each.stem: _scripts[each.read_text()] for each in examples}


@functools.cache
def output_of(script, *arguments):
    return subprocess.run(
        [sys.executable, script, *arguments], check=True, capture_output=True, text=True
    ).stdout


def output_with_payloads(script):
    """What an example that demodulates packets prints, and then its packets."""
    return output_of(
        "-c",
        f"import sys; sys.path.insert(0, {str(script.parent)!r}); import pmt\n"
        f"from {script.stem} import {script.stem} as Example\n"
        "example = Example(); example.run(); got = example.payloads\n"
        "for n in range(got.num_messages()):\n"
        "    print(bytes(pmt.u8vector_elements(pmt.cdr(got.get_message(n)))))",
    )


@functools.cache
def recording_of_three():
    return write_sigmf(Path(_scratch.name, "take"), three_pulses())


def labels_in(output):
    return re.findall(r"(\S+) +\d+% .* MHz .* wide ", output)


def worst_phase_error(received, sent):
    """Of the symbols after the first 200, in which the demodulator's loops lock."""
    first = abs(np.correlate(received, sent[200:], "valid")).argmax()
    errors = np.array(received[first : first + len(sent) - 200]) / sent[200:]
    return abs(np.angle(errors / errors.mean())).max()
