"""Compare the ways of deciding which pulses deserve the deep branch."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..dsp import Floats
from ..networks.loading import load_ensemble
from ..networks.model_file import ModelPath, read_card
from ..networks.nael import NAN, RELIABLE
from ..training.dataset import simulated
from ..training.loop import optimise
from ..training.recipe import Stage
from ..training.stages import nan_loss, prn_verdicts
from .cued import Table
from .statistics import Flags, area_under_roc, paired_p_value, share

SHIPPED, MAP_ONLY = "Shipped NAN", "Gradient map alone (the paper's NAN)"


def map_only_trust(model: ModelPath, maps: Floats, examples: int) -> Floats:
    """Train the paper's NAN, which reads nothing but the gradient map, and run it on `maps`."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # so that the result does not depend on the machine's cores
    gate, seed = NAN(classes=0), (0, 3)
    stage = Stage(examples, max(10, examples // 60), 256, learning_rate=1e-3, weight_decay=0.1)
    with tempfile.TemporaryDirectory() as folder:
        data = simulated(read_card(model), examples, seed, Path(folder, "gate.npy"), jobs=1)
        verdicts = prn_verdicts(load_ensemble(model).prn, data)
        optimise(gate, nan_loss(gate, verdicts, stage.batch), stage, seed, Path(folder, "gate"))
    with torch.no_grad():
        return gate(torch.from_numpy(maps), torch.empty(0)).softmax(1)[:, RELIABLE].numpy()


def study_gates(table: Table, map_trust: Floats, rng: np.random.Generator) -> dict[str, Any]:
    """How well each gate foresees PRN's errors, and what accuracy it buys at what cost."""
    trusts = {
        SHIPPED: table["trust"],
        MAP_ONLY: map_trust,
        "Softmax threshold": table["prn_confidence"],
        "Random": rng.random(len(map_trust)),
    }
    prn_right, sent = table["quick"] == table["truth"], int(table["arn_ran"].sum())
    # Every gate is set to send as many pulses on as the shipped one does.
    choices = {name: _least_trusted(trust, sent) for name, trust in trusts.items()}
    choices[SHIPPED] = table["arn_ran"]
    detection = {
        name: {
            "auc": area_under_roc(trust, prn_right),
            "precision": share(prn_right[~choices[name]]),
            "recall": share(~choices[name][prn_right]),
            "errors_caught": share(choices[name][~prn_right]),
        }
        for name, trust in trusts.items()
    }
    choices |= {"PRN alone": np.zeros_like(prn_right), "ARN always": np.ones_like(prn_right)}
    return {
        "share_sent": sent / len(prn_right),
        "detection": detection,
        "without_fit": _costs(table, trusts, choices, ""),
        "with_fit": _costs(table, trusts, choices, "_fit"),
    }


def _least_trusted(trust: Floats, count: int) -> Flags:
    return np.argsort(np.argsort(trust, kind="stable")) < count


def _costs(
    table: Table, trusts: dict[str, Floats], choices: dict[str, Flags], branch: str
) -> dict[str, Any]:
    def outcome(deep: Flags) -> tuple[Flags, float]:
        right = np.where(deep, table[f"deep{branch}"], table[f"quick{branch}"]) == table["truth"]
        times = np.where(deep, table[f"deep{branch}_ms"], table[f"quick{branch}_ms"])
        return right, float(times.mean())

    shipped, results = outcome(choices[SHIPPED])[0], {}
    for name, deep in choices.items():
        right, milliseconds = outcome(deep)
        counts = [len(deep) * step // 20 for step in range(21) if name in trusts]
        curve = [outcome(_least_trusted(trusts[name], count)) for count in counts]
        results[name] = {
            "accuracy": share(right),
            "ms": milliseconds,
            "p_against_shipped": paired_p_value(right, shipped),
            "curve": [(cost, float(flags.mean())) for flags, cost in curve],
        }
    return results


def strongest_rows(table: Table) -> dict[str, list[int]]:
    """Equation 9's f_max, counted for PRN's right answers and for its wrong ones."""
    rows, right = table["gradient_map"].sum(axis=2).argmax(axis=1), table["quick"] == table["truth"]
    size = table["gradient_map"].shape[1]
    kinds = {"right": right, "wrong": ~right}
    return {
        name: np.bincount(rows[flags], minlength=size).tolist() for name, flags in kinds.items()
    }
