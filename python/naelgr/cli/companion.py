"""`naelgr companion`."""

import os
import shutil
import sys
from pathlib import Path

import platformdirs

from ..errors import InputError
from .running import Arguments

BLOCK_DEFINITIONS = Path(__file__).parents[1] / "grc"

# Companion calls its terminal with -e and a command, as one word or, in later versions, as several.
_RUN_IN_CONSOLE = '#!/bin/sh\nshift\n[ $# = 1 ] && eval "exec $1"\nexec "$@"\n'


def _console_runner() -> Path:
    """Stands in for a terminal, so that a flowgraph's output stays in Companion's console."""
    runner = platformdirs.user_cache_path("naelgr", ensure_exists=True) / "run-in-console"
    runner.write_text(_RUN_IN_CONSOLE)
    runner.chmod(0o700)
    return runner


def main(arguments: Arguments) -> int:
    """Start Companion in this interpreter, since Run uses the one that Companion is in."""
    search = os.pathsep.join([str(Path(sys.base_prefix) / "bin"), os.environ.get("PATH", "")])
    launcher = shutil.which("gnuradio-companion", path=search)
    if launcher is None:
        raise InputError("gnuradio-companion is not installed, or not on the PATH")
    for file in arguments.files:
        if not Path(file).is_file():
            raise InputError(f"{file}: no such file")
    paths = filter(None, [str(BLOCK_DEFINITIONS.resolve()), os.environ.get("GRC_BLOCKS_PATH")])
    environment = os.environ | {"GRC_BLOCKS_PATH": os.pathsep.join(paths)}
    environment.setdefault("GR_CONF_GRC_XTERM_EXECUTABLE", str(_console_runner()))
    os.execve(sys.executable, [sys.executable, launcher, *arguments.files], environment)
