"""`naelgr companion`."""

import os
import shutil
import sys
from pathlib import Path

from ..caches import cache_folders, keep
from ..errors import InputError
from .running import Arguments

BLOCK_DEFINITIONS = Path(__file__).parents[1] / "grc"
EXAMPLES = BLOCK_DEFINITIONS.with_name("examples")

_INSTALLED = "share/gnuradio/grc/blocks/naelgr_*.block.yml"
# Companion calls its terminal with -e and a command, as one word or, in later versions, as several.
_RUN_IN_CONSOLE = '#!/bin/sh\nshift\n[ $# = 1 ] && eval "exec $1"\nexec "$@"\n'


def _console_runner() -> Path:
    """Stands in for a terminal, so that a flowgraph's output stays in Companion's console."""
    runner = keep(cache_folders(), "run-in-console", _RUN_IN_CONSOLE.encode())
    if runner is None:
        raise InputError("Companion needs a folder to write in: set XDG_CACHE_HOME to one")
    runner.chmod(0o700)
    return runner


def _flowgraph(name: str) -> str:
    """A file, or an example's copy in the working folder, where it can be edited and run."""
    if Path(name).is_file():
        return name
    examples = {file.stem: file for file in sorted(EXAMPLES.glob("*.grc"))}
    example = examples.get(name.removeprefix("examples/").removesuffix(".grc"))
    if example is None:
        raise InputError(f"{name}: no such file, nor one of the examples: {', '.join(examples)}")
    if not os.path.lexists(example.name):
        shutil.copyfile(example, example.name)
    return example.name


def main(arguments: Arguments) -> int:
    """Start Companion in this interpreter, since Run uses the one that Companion is in."""
    search = os.pathsep.join([str(Path(sys.base_prefix) / "bin"), os.environ.get("PATH", "")])
    launcher = shutil.which("gnuradio-companion", path=search)
    if launcher is None:
        raise InputError("gnuradio-companion is not installed, or not on the PATH")
    files = [_flowgraph(file) for file in arguments.files]
    # Installed beside GNU Radio, the blocks are found anyway, and a second copy draws warnings.
    are_found = Path(launcher).is_relative_to(sys.prefix) and any(Path(sys.prefix).glob(_INSTALLED))
    own = None if are_found else str(BLOCK_DEFINITIONS.resolve())
    paths = filter(None, [own, os.environ.get("GRC_BLOCKS_PATH")])
    environment = os.environ | {"GRC_BLOCKS_PATH": os.pathsep.join(paths)}
    environment.setdefault("GR_CONF_GRC_XTERM_EXECUTABLE", str(_console_runner()))
    os.execve(sys.executable, [sys.executable, launcher, *files], environment)
