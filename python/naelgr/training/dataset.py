"""Images for training, made by the code that makes them at run time."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..dsp import Floats, Integers
from ..imaging.image import band_and_image
from ..imaging.locate import locate
from ..labels import UNKNOWN
from ..networks.model_file import ModelCard
from .examples import draw_example

_SHARD = 1000
_UNKNOWN_WEIGHT = 2  # it stands for many kinds of signal
_TRAINING_STREAM = 1  # leads every seed here, so that no evaluation can draw the same pulses


class Dataset(NamedTuple):
    """Half-precision images, and the index of each one's class."""

    images: Floats
    targets: Integers


def simulated(card: ModelCard, count: int, seed: tuple[int, ...], file: Path, jobs: int) -> Dataset:
    """`count` examples, kept in `file` so that a resumed run need not make them again."""
    extra = [card.classes.index(UNKNOWN)] * (_UNKNOWN_WEIGHT - 1) if UNKNOWN in card.classes else []
    targets = np.resize([*range(len(card.classes)), *extra], count)
    if not file.exists():
        unfinished = file.with_suffix(".partial")
        shape = (count, card.image.size, card.image.size)
        images = np.lib.format.open_memmap(unfinished, "w+", np.float16, shape)
        starts = range(0, count, _SHARD)
        shards = [(start, targets[start : start + _SHARD]) for start in starts]
        make = partial(_shard, card, seed)
        with (
            ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool,
            tqdm(desc=f"{file.stem} images", total=count, mininterval=1) as progress,
        ):
            made = pool.map(make, shards) if jobs > 1 and len(shards) > 1 else map(make, shards)
            for start, shard in zip(starts, made, strict=True):
                images[start : start + len(shard)] = shard
                progress.update(len(shard))
        images.flush()
        unfinished.replace(file)
    return Dataset(np.load(file, mmap_mode="r"), targets)


def _shard(card: ModelCard, seed: tuple[int, ...], shard: tuple[int, Integers]) -> Floats:
    start, targets = shard
    rng = np.random.default_rng([_TRAINING_STREAM, *seed, start])
    examples = (draw_example(card.classes[target], rng) for target in targets)
    images = [band_and_image(each.window, locate(*each), card.image)[1] for each in examples]
    return np.array(images, np.float16)
