import json

import numpy as np
import pytest
import torch
import yaml
from gnuradio import naelgr
from gnuradio.naelgr.evaluation import statistics
from gnuradio.naelgr.networks.model_file import (
    SHIPPED_MODEL,
    read_card,
    read_scf_card,
    read_weights,
)
from gnuradio.naelgr.networks.nael import Ensemble
from gnuradio.naelgr.simulation.foreign import foreign_burst
from gnuradio.naelgr.training import loop
from gnuradio.naelgr.training.recipe import read_recipe
from signals import chirp, stream, write_sigmf
from torch.utils.flop_counter import FlopCounterMode


def shortened(name, folder, **stage):
    recipe = yaml.safe_load(SHIPPED_MODEL.with_name(f"{name}.yml").read_text())
    for network in ("prn", "nan", "arn"):
        recipe[network] |= stage
    path = folder / "recipe.yml"
    path.write_text(yaml.safe_dump(recipe))
    return path


def test_the_shipped_model_has_the_compact_recipes_shape():
    assert json.dumps(vars(read_recipe("compact").model.layout)) == json.dumps(
        vars(read_card().layout)
    )
    assert read_recipe("compact").model.image == read_card().image


def test_the_papers_size_has_its_costs_and_trains(command, tmp_path):
    card = read_recipe("paper").model
    ensemble = Ensemble(card.layout, 12).eval()
    with FlopCounterMode(display=False) as prn:
        proposal = ensemble.prn(torch.zeros(1, 1, 256, 256))
    with FlopCounterMode(display=False) as arn:
        ensemble.arn(proposal.early, proposal.late)
    costs = [counter.get_total_flops() / 2e6 for counter in (prn, arn)]
    assert costs == pytest.approx([394, 459], rel=0.01)

    recipe, model = (
        shortened("paper", tmp_path, examples=4, steps=2, batch=2),
        tmp_path / "m.safetensors",
    )
    assert command("train", "--recipe", recipe, "-o", model, "--jobs=1")[0] == 0
    assert read_card(model).image.size == 256
    assert read_weights(model)["arn.ce.1.num_batches_tracked"] == 2


def test_scfnet_trains_and_loads(command, tmp_path):
    recipe = yaml.safe_load(SHIPPED_MODEL.with_name("scfnet.yml").read_text())
    recipe["scfnet"] |= {"examples": 16, "steps": 2, "batch": 4}
    (tmp_path / "recipe.yml").write_text(yaml.safe_dump(recipe))
    model = tmp_path / "m.safetensors"
    assert command("train", "--recipe", tmp_path / "recipe.yml", "-o", model, "--jobs=1")[0] == 0
    assert read_scf_card(model) == read_scf_card()
    with pytest.raises(naelgr.InputError, match="holds a scfnet model"):
        naelgr.Recognizer(model=model)


def test_a_resumed_run_gives_the_same_weights(command, tmp_path, monkeypatch):
    recipe = shortened("compact", tmp_path, examples=34, steps=6, batch=4)
    train = lambda name: command("train", "--recipe", recipe, "-o", tmp_path / name, "--jobs=1")  # noqa: E731
    status, _, progress = train("whole")
    assert status == 0 and "prn: 100%" in progress

    schedule = loop._schedule
    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", -1)
        patch.setattr(
            loop,
            "_schedule",
            lambda step, steps: schedule(step, steps) if step < 3 else interrupt(),
        )
        assert train("resumed")[0] == 130
    assert "3/6" in train("resumed")[2]
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "resumed").read_bytes()
    assert "give --overwrite" in train("whole")[2]


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("steps:", "stepz:", "stepz"),
        ("batch: 64", "batch: 0", "prn.batch"),
        ("TriLFM", "AM", "AM"),
        ("3, 3, 2]", "3, 3, 1]", "strides"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(old, new, cause, command, tmp_path):
    (tmp_path / "r.yml").write_text(
        SHIPPED_MODEL.with_name("compact.yml").read_text().replace(old, new)
    )
    status, _, errors = command("train", "--recipe", tmp_path / "r.yml", "-o", tmp_path / "m")
    assert status == 1 and cause in errors and errors.count("\n") == 1


def annotated(base, rng, seed, count):
    """Chirps, and bursts of a kind that the shipped model has no name for."""
    bursts = [
        ("lfm", chirp()) if n % 3 == 0 else ("Link", foreign_burst("OFDM", rng, 2000, 0.2))
        for n in range(count)
    ]
    placed = [(3000 * n + 100, burst, 0.1, 15) for n, (_, burst) in enumerate(bursts)]
    marks = [
        {"core:sample_start": 3000 * n, "core:sample_count": 2200, "core:label": label}
        for n, (label, _) in enumerate(bursts)
    ]
    return write_sigmf(base, stream(3000 * count, *placed, seed=seed), annotations=marks)


def test_fine_tuning_on_and_evaluating_against_recordings(command, tmp_path, rng):
    seen, unseen = (
        annotated(tmp_path / name, rng, seed, 60) for name, seed in (("a", 1), ("b", 2))
    )
    recipe, model = (
        shortened("fine-tune", tmp_path, examples=900, steps=300, batch=32, learning_rate=0.003),
        tmp_path / "m.safetensors",
    )
    status, output, _ = command(
        "train", "--fine-tune", seen, "--recipe", recipe, "-o", model, "--jobs=1"
    )
    assert status == 0 and "Link: 40 bursts (a new class)" in output
    accuracies = []
    for options in ([], ["--model", model]):
        assert (
            command("evaluate", unseen, "-o", tmp_path / "report", "--overwrite", *options)[0] == 0
        )
        accuracies.append(
            json.loads((tmp_path / "report" / "results.json").read_text())["accuracy"]["value"]
        )
    assert accuracies[0] == pytest.approx(1 / 3) and accuracies[1] > 0.8
    assert naelgr.Recognizer(model=model).recognize(chirp(), 1).modulation == "LFM"


def test_the_report(command, tmp_path):
    status, output, _ = command("evaluate", "--pulses=12", "--seed=1000", "-o", tmp_path)
    assert status == 0 and "| -4 | 100.0%" in output
    report = (tmp_path / "report.md").read_text()
    for plot in ("accuracy", "confusion", "calibration", "gates", "f_max"):
        assert f"({plot}.png)" in report and (tmp_path / f"{plot}.png").stat().st_size > 5000
    gates = json.loads((tmp_path / "results.json").read_text())["gates"]
    assert len(gates["with_fit"]) == len(gates["without_fit"]) == 6
    assert gates["detection"]["Shipped NAN"]["auc"]["value"] > 0.8


def test_the_cued_protocol_runs_alone(command, tmp_path):
    status, output, _ = command("evaluate", "--protocol=cued", "--pulses=12", "-o", tmp_path)
    assert status == 0 and "## Cued pulses" in output and "## Streams" not in output


def test_statistics_against_known_values():
    assert statistics.share([True] * 81 + [False] * 182)[1:3] == pytest.approx(
        (0.2553, 0.3662), abs=1e-4
    )
    one = np.array([True] * 9 + [False])
    assert statistics.paired_p_value(one, ~one) == pytest.approx(22 / 1024)
    assert (
        statistics.area_under_roc(
            np.array([0.1, 0.4, 0.35, 0.8]), np.array([0, 0, 1, 1], bool)
        ).value
        == 0.75
    )
    assert statistics.calibration_error(np.full(10, 0.65), one) == pytest.approx(0.25)
