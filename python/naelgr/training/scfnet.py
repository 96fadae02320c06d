"""Train SCFNet, and its two halves for the ablation."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..chance import log_uniform
from ..dsp import Floats, Samples, decibels, shift, unit_power
from ..families.linear import Linear, random_symbols
from ..networks.loading import save_network, torch_device
from ..networks.scfnet import variants
from ..recognition.comms import network_input
from ..simulation import channel
from ..simulation.pulses import any_comms_burst
from .dataset import cached_examples
from .loop import claim, optimise
from .recipe import ScfRecipe


def bare_symbols(label: str, rng: Generator, es_n0_db: float, offset: float) -> Samples:
    """The paper's input: 1,024 noisy symbols, turning by up to `offset` cycles a symbol."""
    symbols = shift(random_symbols(label, rng, 1024), rng.uniform(-offset, offset))
    return unit_power(channel.in_noise(symbols, rng, es_n0_db, 0, 0))


def _example(label: str, rng: Generator) -> Floats:
    """Half are what the blind receiver makes of a burst, and half are the paper's."""
    if rng.random() < 0.5:
        burst, samples_a_symbol = any_comms_burst(label, rng, longest=8000)
        snr_db = rng.uniform(3, 30) - decibels(samples_a_symbol)
        found = Linear.fit(channel.in_noise(burst, rng, snr_db, 0, 0), None)
        if found and found.symbols is not None:
            return network_input(found.symbols)
    offset = log_uniform(rng, 1e-5, 1e-2) * (rng.random() < 0.5)
    return network_input(bare_symbols(label, rng, rng.uniform(-10, 25), offset))


def train_scfnet(recipe: ScfRecipe, output: Path, work: Path, device: str, jobs: int) -> None:
    """Train and write a model. A run resumes from what it left in `work`."""
    card, stage, target = recipe.model, recipe.scfnet, torch_device(device)
    claim(work, recipe)
    torch.manual_seed(recipe.seed)
    networks = variants(len(card.classes), card.width).to(target)
    targets = np.arange(stage.examples) % len(card.classes)
    labels = [card.classes[index] for index in targets]
    symbols = cached_examples(_example, labels, (recipe.seed, 4), work / "symbols.npy", jobs)
    for name, network in networks.items():

        def loss(rng: Generator, network: torch.nn.Module = network) -> Tensor:
            rows = rng.integers(len(targets), size=stage.batch)
            batch = torch.from_numpy(symbols[rows]).to(target).float()
            # Every constellation is its own mirror image, and the order of symbols means nothing.
            batch = batch.roll(int(rng.integers(batch.shape[2])), 2)
            batch[::2, 1] *= -1
            return cross_entropy(network(batch), torch.from_numpy(targets[rows]).to(target))

        optimise(network, loss, stage, (recipe.seed, 4), work / f"{name}.safetensors")
    save_network(output, card, networks)
