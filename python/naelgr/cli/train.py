"""`naelgr train`."""

import os
from collections import Counter
from pathlib import Path

import torch

from ..errors import InputError, in_range
from ..networks.model_file import read_card
from ..recordings.opening import open_recording
from ..training.own_data import OwnBurst, own_bursts
from ..training.recipe import ScfRecipe, read_recipe
from ..training.scfnet import train_scfnet
from ..training.stages import train
from . import options
from .running import Arguments


def main(arguments: Arguments) -> int:
    """Check everything that can be checked before the hours of work."""
    recipe = read_recipe(arguments.recipe or ("fine-tune" if arguments.fine_tune else "compact"))
    if arguments.model and recipe.model:
        raise InputError("--model is for fine-tuning, and this recipe trains a model of its own")
    is_scfnet = isinstance(recipe, ScfRecipe)
    if is_scfnet and arguments.fine_tune:
        raise InputError("only the NAEL ensemble can be fine-tuned")
    output = arguments.output or Path("scfnet.safetensors" if is_scfnet else "nael.safetensors")
    if output.exists() and not arguments.overwrite:
        raise InputError(f"{output} exists; choose a new name, or give --overwrite")
    if not os.access(output.parent, os.W_OK):
        raise InputError(f"{output}: the folder {output.parent} is missing or read-only")
    jobs = (os.cpu_count() or 1) if arguments.jobs is None else arguments.jobs
    torch.set_num_threads(int(in_range("--jobs", jobs, 1, 1024)))
    work = arguments.work or output.with_name(f"{output.stem}-work")
    if isinstance(recipe, ScfRecipe):
        train_scfnet(recipe, output, work, arguments.device, jobs)
    else:
        own = _own_bursts(arguments, (recipe.model or read_card(arguments.model)).classes)
        train(recipe, output, work, arguments.device, jobs, arguments.model, own)
    print(f"Wrote {output}. The examples and checkpoints in {work} can now be deleted.")
    return 0


def _own_bursts(arguments: Arguments, classes: tuple[str, ...]) -> list[OwnBurst]:
    settings = options.file_settings(arguments)
    own = own_bursts([open_recording(file, **settings) for file in arguments.fine_tune], classes)
    for label, count in Counter(burst.label for burst in own).items():
        print(f"{label}: {count} bursts" + " (a new class)" * (label not in classes))
    return own
