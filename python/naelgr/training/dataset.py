"""Images for training, made by the code that makes them at run time."""

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..dsp import Floats, Integers
from ..imaging.image import band_and_image
from ..imaging.locate import locate
from ..labels import RADAR_LABELS, UNKNOWN
from ..networks.model_file import ModelCard
from ..waveforms.pulses import pick
from .examples import draw_example
from .own_data import OwnBurst

_SHARD = 1000
_UNKNOWN_WEIGHT = 2  # it stands for many kinds of signal
_TRAINING_STREAM = 1  # leads every seed here, so that no evaluation can draw the same pulses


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
    at_hand = {*RADAR_LABELS, UNKNOWN, *(burst.label for burst in own)}
    turns = [n for n, label in enumerate(card.classes) if label in at_hand]
    turns += [n for n, label in enumerate(card.classes) if label == UNKNOWN] * (_UNKNOWN_WEIGHT - 1)
    targets = np.resize(turns, count)
    if not file.exists():
        unfinished = file.with_suffix(".partial")
        shape = (count, card.image.size, card.image.size)
        images = np.lib.format.open_memmap(unfinished, "w+", np.float16, shape)
        starts = range(0, count, _SHARD)
        shards = [(start, targets[start : start + _SHARD]) for start in starts]
        make = partial(_shard, card, seed, own)
        with (
            ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool,
            tqdm(desc=f"{file.stem} images", total=count, mininterval=1) as progress,
        ):
            side_by_side = jobs > 1 and len(shards) > 1 and not own
            made = pool.map(make, shards) if side_by_side else map(make, shards)
            for start, shard in zip(starts, made, strict=True):
                images[start : start + len(shard)] = shard
                progress.update(len(shard))
        images.flush()
        unfinished.replace(file)
    return Dataset(np.load(file, mmap_mode="r"), targets)


def _shard(
    card: ModelCard, seed: tuple[int, ...], own: Sequence[OwnBurst], shard: tuple[int, Integers]
) -> Floats:
    start, targets = shard
    rng = np.random.default_rng([_TRAINING_STREAM, *seed, start])
    by_class = {label: [burst for burst in own if burst.label == label] for label in card.classes}
    images = []
    for label in (card.classes[target] for target in targets):
        can_simulate = label in (*RADAR_LABELS, UNKNOWN)
        if by_class[label] and not (can_simulate and rng.random() < 0.5):
            window, place = pick(rng, by_class[label]).varied(rng)
        else:
            window, center = draw_example(label, rng)
            place = locate(window, center)
        images.append(band_and_image(window, place, card.image)[1])
    return np.array(images, np.float16)
