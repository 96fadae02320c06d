"""One stage's optimisation loop, which can be stopped and resumed without changing the result."""

import hashlib
import math
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
import safetensors.torch
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import tqdm

from ..errors import InputError
from ..networks.model_file import write_tensors
from .recipe import Stage

CHECKPOINT_SECONDS = 60.0
_WARM_UP = 0.03  # of the steps


def claim(work: Path, recipe: msgspec.Struct, *inputs: bytes) -> None:
    """Make the work folder. Refuse to resume from the checkpoints of another recipe or input."""
    origin = hashlib.sha256(b"".join([msgspec.json.encode(recipe), *inputs])).hexdigest()
    stamp = work / "origin.txt"
    if stamp.exists() and stamp.read_text() != origin:
        raise InputError(
            f"{work} holds a run of another recipe or other data; choose another --work"
        )
    work.mkdir(parents=True, exist_ok=True)
    stamp.write_text(origin)


def optimise(
    network: nn.Module,
    batch_loss: Callable[[Generator], Tensor],
    stage: Stage,
    seed: tuple[int, ...],
    checkpoint: Path,
) -> None:
    """Train `network` alone. `batch_loss` draws a batch with the generator that it is given."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=stage.weight_decay, fused=True)
    done = _restore(checkpoint, network, optimiser) if checkpoint.exists() else 0
    network.train()
    saved_at, mean_loss = time.monotonic(), 0.0
    steps = range(done, stage.steps)
    progress = tqdm(steps, checkpoint.stem, total=stage.steps, initial=done, mininterval=1)
    for step in progress:
        optimiser.param_groups[0]["lr"] = stage.learning_rate * _schedule(step, stage.steps)
        loss = batch_loss(np.random.default_rng([*seed, step]))
        if not loss.isfinite():
            raise InputError(f"{checkpoint.stem} diverged at step {step}; lower its learning_rate")
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        mean_loss += (loss.item() - mean_loss) / min(step - done + 1, 500)
        progress.set_postfix(loss=f"{mean_loss:.4f}", refresh=False)
        if step + 1 == stage.steps or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            _save(checkpoint, network, optimiser, step + 1)
            saved_at = time.monotonic()
    network.eval()


def _schedule(step: int, steps: int) -> float:
    warming = min(1.0, (step + 1) / (_WARM_UP * steps))
    return warming * (1 + math.cos(math.pi * step / steps)) / 2


def _save(file: Path, network: nn.Module, optimiser: torch.optim.Optimizer, done: int) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    arrays = {name: value.cpu().numpy() for name, value in tensors.items()}
    write_tensors(file, {**arrays, "steps/done": np.array(done)}, {})


def _restore(file: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    groups: dict[str, dict[str, Tensor]] = {}
    for key, value in safetensors.torch.load_file(file).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = value
    network.load_state_dict(groups["network"])
    # The fused optimiser needs each moment laid out in memory as its parameter is.
    state = {
        index: {
            name: torch.empty_like(parameter).copy_(value) if name != "step" else value
            for name, value in groups[str(index)].items()
        }
        for index, parameter in enumerate(network.parameters())
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(groups["steps"]["done"])
