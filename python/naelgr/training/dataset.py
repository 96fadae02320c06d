"""Images for training, made by the code that makes them at run time."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from ..chance import pick
from ..dsp import Floats, Integers
from ..families.registry import registry
from ..imaging.image import ImageRecipe, band_and_image
from ..measurement.locate import locate
from ..networks.model_file import ModelCard
from ..pdw import UNKNOWN
from .examples import draw_example
from .own_data import OwnBurst

_SHARD = 1000
_UNKNOWN_WEIGHT = 2  # it stands for many kinds of signal
_TRAINING_STREAM = 1  # leads every seed here, so that no evaluation can draw the same pulses

Draw = Callable[[str, Generator], Floats]


class Dataset(NamedTuple):
    """Half-precision images, and the index of each one's class."""

    images: Floats
    targets: Integers


def simulated(
    card: ModelCard,
    count: int,
    seed: tuple[int, ...],
    file: Path,
    jobs: int,
    own: Sequence[OwnBurst] = (),
) -> Dataset:
    """`count` examples, kept in `file` so that a resumed run need not make them again.

    A class that has bursts among `own` takes half its examples from them.
    """
    at_hand = {*registry().radar, UNKNOWN, *(burst.label for burst in own)}
    turns = [n for n, label in enumerate(card.classes) if label in at_hand]
    turns += [n for n, label in enumerate(card.classes) if label == UNKNOWN] * (_UNKNOWN_WEIGHT - 1)
    targets = np.resize(turns, count)
    by_class = {label: [burst for burst in own if burst.label == label] for label in card.classes}
    labels = [card.classes[target] for target in targets]
    draw = partial(_image, card.image, by_class)
    return Dataset(cached_examples(draw, labels, seed, file, 1 if own else jobs), targets)


def _image(
    recipe: ImageRecipe, own: dict[str, list[OwnBurst]], label: str, rng: Generator
) -> Floats:
    can_simulate = label in (*registry().radar, UNKNOWN)
    if own[label] and not (can_simulate and rng.random() < 0.5):
        window, place = pick(rng, own[label]).varied(rng)
    else:
        window, center = draw_example(label, rng)
        place = locate(window, center)
    return band_and_image(window, place, recipe)[1]


def cached_examples(
    draw: Draw, labels: list[str], seed: tuple[int, ...], file: Path, jobs: int
) -> Floats:
    """An example for each label, in half precision, the same however many `jobs` make them."""
    if not file.exists():
        unfinished = file.with_suffix(".partial")
        shape = (len(labels), *draw(labels[0], np.random.default_rng(0)).shape)
        examples = np.lib.format.open_memmap(unfinished, "w+", np.float16, shape)
        starts = range(0, len(labels), _SHARD)
        shards = [(start, labels[start : start + _SHARD]) for start in starts]
        make = partial(_shard, draw, seed)
        with (
            ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool,
            tqdm(desc=f"{file.stem} examples", total=len(labels), mininterval=1) as progress,
        ):
            made = pool.map(make, shards) if jobs > 1 and len(shards) > 1 else map(make, shards)
            for start, shard in zip(starts, made, strict=True):
                examples[start : start + len(shard)] = shard
                progress.update(len(shard))
        examples.flush()
        unfinished.replace(file)
    return np.load(file, mmap_mode="r")


def _shard(draw: Draw, seed: tuple[int, ...], shard: tuple[int, list[str]]) -> Floats:
    start, labels = shard
    rng = np.random.default_rng([_TRAINING_STREAM, *seed, start])
    return np.array([draw(label, rng) for label in labels], np.float16)
