"""`naelgr train`."""

import os
from collections import Counter

import torch

from ..errors import InputError, in_range
from ..labels import RADAR_LABELS, UNKNOWN
from ..networks.model_file import read_card
from ..recordings.opening import open_recording
from ..training.own_data import own_bursts
from ..training.recipe import read_recipe
from ..training.stages import train
from . import options
from .running import Arguments


def main(arguments: Arguments) -> int:
    """Check everything that can be checked before the hours of work."""
    recipe = read_recipe(arguments.recipe or ("fine-tune" if arguments.fine_tune else "compact"))
    if arguments.model and recipe.model:
        raise InputError("--model is for fine-tuning, and this recipe trains a model of its own")
    recordings = [
        open_recording(file, **options.file_settings(arguments)) for file in arguments.fine_tune
    ]
    own = own_bursts(recordings, (recipe.model or read_card(arguments.model)).classes)
    for label, count in Counter(burst.label for burst in own).items():
        print(
            f"{label}: {count} bursts" + " (a new class)" * (label not in (*RADAR_LABELS, UNKNOWN))
        )
    output = arguments.output
    if output.exists() and not arguments.overwrite:
        raise InputError(f"{output} exists; choose a new name, or give --overwrite")
    if not os.access(output.parent, os.W_OK):
        raise InputError(f"{output}: the folder {output.parent} is missing or read-only")
    jobs = (os.cpu_count() or 1) if arguments.jobs is None else arguments.jobs
    torch.set_num_threads(int(in_range("--jobs", jobs, 1, 1024)))
    work = arguments.work or output.with_name(f"{output.stem}-work")
    train(recipe, output, work, arguments.device, jobs, arguments.model, own)
    print(f"Wrote {output}. The images and checkpoints in {work} can now be deleted.")
    return 0
