"""`naelgr companion`."""

import os
import shutil
import sys
from pathlib import Path

from ..errors import InputError
from .running import Arguments

BLOCK_DEFINITIONS = Path(__file__).parents[1] / "grc"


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
    os.execve(sys.executable, [sys.executable, launcher, *arguments.files], environment)
