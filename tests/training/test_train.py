import numpy as np
import pandas as pd
import pytest
import torch

import clinrecon
from clinrecon.cohorts.case import Case
from clinrecon.core.document import load_document
from clinrecon.core.errors import InputError
from clinrecon.networks.weights import open_weights, read_tensors
from clinrecon.training.data import validation_subjects
from clinrecon.training.loop import Trainer
from clinrecon.training.losses import charbonnier, frequency_charbonnier
from clinrecon.training.optimiser import Optimisation
from clinrecon.training.recipe import RECIPES, Recipe

SMALL_COHORT = ["phantoms=0", "cohort={source: phantom, cases: 2, shape: [64, 64, 6]}", "compile=false"]
TINY_SWIN = [
    *SMALL_COHORT,
    "network={type: swinmr, width: 16, depths: [2], heads: 2, token: 2}",
    "task={type: reconstruction, crop: [32, 64], conditions: [{mask: gaussian1d, fraction: 0.3}]}",
    "optimiser={method: muon, rate: 5e-3, schedule: linear, average: 0.5}",
    "precision=fp32",
]


def test_losses_equal_their_formulas():
    error = np.random.default_rng(0).normal(size=(2, 1, 6, 5))
    spectrum = np.fft.fft2(error)
    assert charbonnier(torch.tensor(error)) == pytest.approx(np.sqrt(error**2 + 1e-9).mean())
    expected = np.mean([np.sqrt(part**2 + 1e-9) for part in (spectrum.real, spectrum.imag)])
    assert frequency_charbonnier(torch.tensor(error)) == pytest.approx(expected)


def test_the_papers_schedule_halves_every_tenth_of_the_second_half():
    rates = [Optimisation(rate=8, schedule="halving").rate_at(step / 100) for step in (0, 49, 50, 59, 60, 75)]
    assert rates == [8, 8, 4, 4, 2, 1]


def test_the_split_is_by_subject_and_ignores_order():
    cases = [Case(f"{subject}-{scan}", str(subject), None) for subject in range(10) for scan in range(3)]
    held_out = validation_subjects(cases, 0.2, seed=1)
    assert len(held_out) == 2
    assert held_out == validation_subjects(cases[::-1], 0.2, seed=1) != validation_subjects(cases, 0.2, seed=2)
    assert not validation_subjects(cases[:3], 0.2, seed=1)


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_recipe_uses_the_preset_in_its_name(path):
    network = load_document(path, Recipe).network
    assert network == type(network)(preset=path.stem.rpartition("-")[2])


def test_the_command_trains_and_writes_a_card_and_curves(cli, tmp_path):
    out = tmp_path / "w.safetensors"
    arguments = ["train", "swinmr-small", "--out", out, *(f"--set={each}" for each in (*TINY_SWIN, "steps=40"))]
    assert cli(*arguments).status == 0
    scores = pd.read_csv(tmp_path / "w.curves.csv")["score"].dropna()
    assert scores.iloc[-1] > scores.iloc[0] + 1
    card = open_weights(out).card
    assert (card.simulated_only, len(card.fingerprints)) == (True, 8)
    assert "40 steps" in card.training
    assert sorted(path.name for path in tmp_path.iterdir()) == ["w.curves.csv", "w.curves.png", "w.safetensors"]
    again = cli(*arguments)
    assert (again.status, "the file exists" in again.err) == (2, True)


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    settings = [*TINY_SWIN, "steps=8", "validations=2"]
    clinrecon.train("swinmr-small", out=tmp_path / "whole.safetensors", overrides=settings)
    step, steps = Trainer._step, []

    def interrupted_once(trainer):
        steps.append(trainer.progress.step)
        if len(steps) == 6:
            raise KeyboardInterrupt
        step(trainer)

    monkeypatch.setattr(Trainer, "_step", interrupted_once)
    out = tmp_path / "resumed.safetensors"
    with pytest.raises(KeyboardInterrupt):
        clinrecon.train("swinmr-small", out=out, overrides=settings)
    with pytest.raises(InputError, match="another recipe"):
        clinrecon.train("swinmr-small", out=out, overrides=[*settings, "batch=2"])
    clinrecon.train("swinmr-small", out=out, overrides=settings)
    assert steps == [0, 1, 2, 3, 4, 5, 4, 5, 6, 7]
    torch.testing.assert_close(read_tensors(out)[0], read_tensors(tmp_path / "whole.safetensors")[0], atol=0, rtol=0)


def test_a_time_budget_ends_training(tmp_path):
    card = clinrecon.train("swinmr-small", out=tmp_path / "w.safetensors", overrides=[*TINY_SWIN, "minutes=1e-9"])
    assert "for 1 steps" in card.training


@pytest.mark.parametrize("recipe", ["brats-unet-small", "brats-unet-paper"])
def test_the_segmenters_loss_falls(tmp_path, recipe):
    settings = [*SMALL_COHORT, "network.width=8", "task.crop=[48, 48]", "steps=30", "batch=4", "validations=1"]
    clinrecon.train(recipe, out=tmp_path / "w.safetensors", overrides=[*settings, "precision=fp32"])
    loss = pd.read_csv(tmp_path / "w.curves.csv")["cross_entropy"]
    assert loss[-5:].mean() < 0.7 * loss[:5].mean()
