"""`naelgr train`."""

import os

import torch

from ..errors import InputError, in_range
from ..training.recipe import read_recipe
from ..training.stages import train
from .running import Arguments


def main(arguments: Arguments) -> int:
    """Check everything that can be checked before the hours of work."""
    recipe, output = read_recipe(arguments.recipe), arguments.output
    if output.exists() and not arguments.overwrite:
        raise InputError(f"{output} exists; choose a new name, or give --overwrite")
    if not os.access(output.parent, os.W_OK):
        raise InputError(f"{output}: the folder {output.parent} is missing or read-only")
    jobs = (os.cpu_count() or 1) if arguments.jobs is None else arguments.jobs
    torch.set_num_threads(int(in_range("--jobs", jobs, 1, 1024)))
    work = arguments.work or output.with_name(f"{output.stem}-work")
    train(recipe, output, work, arguments.device, jobs)
    print(f"Wrote {output}. The images and checkpoints in {work} can now be deleted.")
    return 0
