"""The cardiac networks in studies: trained on a coarse scanner, and the bundled weights on the bundled one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import clinrecon
from clinrecon import networks
from clinrecon.cohorts import CohortSettings
from clinrecon.cohorts.torso import Simulation, torso_cohort
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.images import read_image
from clinrecon.io.nifti import write_nifti
from clinrecon.measures.cardiac.locate import locate
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.networks.weights import open_weights
from clinrecon.spect.acquisition import Camera, SpectCondition
from clinrecon.spect.filters import Gaussian
from clinrecon.spect.phantom import torso_phantom
from clinrecon.spect.scanner import load_scanner
from clinrecon.spect.simulate import simulate
from clinrecon.study.methods.tuned_mlem import smooth_within
from clinrecon.study.plan import make_plan
from clinrecon.study.protocol import load_protocol
from clinrecon.training.pairs import projection_pairs

TYPES = ("cnn3d", "dual_cnn3d", "sstrans3d", "tipnet")
PNET = {"grid": [36, 36, 26], "pixels": 16}
QUICK = {"steps": 3, "task.slices": 4, "validation": 0, "validations": 1}


@pytest.fixture
def counts(coarse_scanner_file, tmp_path):
    scanner = load_scanner(coarse_scanner_file)
    (tmp_path / "counts").mkdir()
    for seed, name in enumerate("abc"):
        np.save(tmp_path / "counts" / f"{name}.npy", simulate(torso_phantom(seed, scanner.grid), scanner).counts)
    return tmp_path / "counts"


@pytest.mark.parametrize("kind", TYPES)
def test_each_paper_recipe_completes_a_step_with_its_critic(coarse_scanner_file, tmp_path, kind):
    changes = [f"task.scanner={coarse_scanner_file}", "task.reference.iterations=12", "task.slices=2", "batch=1"]
    changes += ["phantoms=1", "steps=1", *[f"network.pnet={PNET}"] * (kind == "tipnet")]
    card = clinrecon.train(f"{kind.replace('_', '-')}-paper", out=tmp_path / "w.safetensors", overrides=changes)
    terms = pd.read_csv(tmp_path / "w.curves.csv").drop(columns="step")
    assert set(terms) == {"mae", "ssim", "sobel", "adversarial", "critic", *["pnet"] * (kind == "tipnet")}
    assert (np.isfinite(terms) & (terms != 0)).all(axis=None)
    assert card.simulated_only


def test_folds_never_see_their_subjects_and_are_trained_once(spect_study, counts, tmp_path):
    tuned = {"type": "cnn3d", "weights": "cnn3d-small", "train": {"folds": "leave_one_out", "set": QUICK}}
    protocol = spect_study(methods={"tuned": tuned})
    result = clinrecon.run(protocol, data=counts, out=tmp_path / "run")
    assert result.failures.empty
    assert not any(case.excluded for case in result.record.cases)
    assert len(result.measurements) == 3
    stage = result.record.methods["tuned"]
    assert not stage.withheld
    assert "leave-one-subject-out" in stage.description
    assert all("fine-tuned for 3 steps of 1 example" in each.training for each in stage.networks)
    files = sorted((tmp_path / "run/weights").glob("*.safetensors"))
    stamps = [path.stat().st_mtime_ns for path in files]
    again = clinrecon.run(protocol, data=counts, out=tmp_path / "run")
    assert (len(files), [path.stat().st_mtime_ns for path in files]) == (3, stamps)
    pd.testing.assert_frame_equal(again.measurements, result.measurements)

    # One fold's weights in another study: the two patients that it was trained on are recognised.
    reused = spect_study(methods={"fold": {"type": "cnn3d", "weights": files[0]}})
    cases = clinrecon.run(reused, data=counts, out=tmp_path / "other").record.cases
    assert sum("training cases" in case.excluded for case in cases) == 2


def test_weights_trained_on_a_studys_phantoms_leave_them_out_elsewhere(spect_study, tmp_path):
    train = {"folds": 2, "set": QUICK | {"network.pnet": PNET}}
    first = clinrecon.run(spect_study(methods={"net": {"type": "tipnet", "train": train}}), out=tmp_path / "run")
    assert len(first.measurements) == 2
    weights = next((tmp_path / "run/weights").glob("*.safetensors"))
    second = clinrecon.run(spect_study(methods={"net": {"type": "tipnet", "weights": weights}}), out=tmp_path / "other")
    assert sum(bool(case.excluded) for case in second.record.cases) == 1


def test_image_pairs_fine_tune_an_image_only_network(tmp_path):
    rng, affine = np.random.default_rng(0), np.diag([-4.0, 4, 4, 1])
    for name in ("a_one", "a_four", "b_one", "b_four"):
        write_nifti(tmp_path / f"{name}.nii.gz", Volume(rng.random((1, 24, 24, 24), np.float32), affine))
    rows = "".join(f"{name},{name}_one.nii.gz,{name}_four.nii.gz\n" for name in "ab")
    (tmp_path / "pairs.csv").write_text("subject,few_view,target\n" + rows)
    changes = ["phantoms=0", "steps=2", "start_from=cnn3d-small"]
    options = {"data": tmp_path / "pairs.csv", "out": tmp_path / "w.safetensors"}
    assert not clinrecon.train("cnn3d-small", overrides=changes, **options).simulated_only
    before, after = (networks.load(each).stages[0].head.weight for each in ("cnn3d-small", options["out"]))
    assert 0 < (before - after).abs().max() < 0.01
    with pytest.raises(InputError, match="needs projections"):
        clinrecon.train("tipnet-small", overrides=changes[:2], **options | {"out": tmp_path / "t.safetensors"})


def test_tipnet_is_refused_another_geometry_more_angles_and_images(spect_study, scans):
    tipnet = {"net": {"type": "tipnet"}}
    with pytest.raises(InputError, match="another scanner's geometry"):
        make_plan(load_protocol(spect_study(methods=tipnet)))
    with pytest.raises(InputError, match="reads 19 projections, and the scan has 38"):
        make_plan(load_protocol(spect_study(methods=tipnet, scanner=None, conditions={"two": {"angles": 2}})))
    with pytest.raises(InputError, match="needs projections"):
        make_plan(load_protocol(spect_study(methods=tipnet, conditions={"all": {}}), data=scans))


def test_the_tuned_filter_is_no_worse_than_none_and_is_named(spect_study, tmp_path):
    filters = [{"type": "gaussian", "fwhm_mm": width} for width in (10, 60)]
    tuned = {"type": "tuned_mlem", "validation": {"source": "phantom", "cases": 2}, "filters": filters}
    methods = {"mlem": {"type": "mlem", "iterations": 12}, "tuned": tuned}
    protocol = spect_study(methods=methods, conditions={"weak": {"angles": 1, "fraction": 0.01}})
    result = clinrecon.run(protocol | {"measures": ["psnr", "heart_psnr", "mbp", "mbp_deviation"]}, out=tmp_path)
    assert "Gaussian post-filter of 10 mm" in result.record.methods["tuned"].description
    values = result.measurements.pivot(index=["case", "method"], columns="metric", values="value").unstack()
    assert (values["psnr", "tuned"] > values["psnr", "mlem"] + 1).all()
    np.testing.assert_allclose(values["mbp_deviation", "mlem"], abs(values["mbp", "mlem"] - values["mbp", "reference"]))
    assert values["heart_psnr", "reference"].isna().all()
    assert (values["heart_psnr", "mlem"] < values["psnr", "mlem"]).all()


def test_smoothing_keeps_a_uniform_region_and_its_blank_rim():
    image = Volume(np.pad(np.full((1, 9, 9, 9), 3, np.float32), [(0, 0), *[(4, 4)] * 3]), np.diag([4.0, 4, 4, 1]))
    np.testing.assert_allclose(smooth_within(image, Gaussian(fwhm_mm=12)).data, image.data, atol=1e-5)


@pytest.fixture(scope="module")
def unseen():
    """Four study phantoms on the bundled scanner."""
    camera = Camera(load_scanner())
    cohort = torso_cohort(CohortSettings(source="phantom", cases=4), Simulation(), camera.scanner, seed=11)
    return projection_pairs([case.load() for case in cohort.cases], SpectCondition(angles=1), camera)


def stacked(pairs, *names):
    return tuple(torch.stack([pair[name].float() for pair, _ in pairs]) for name in names)


def decibels(made, target):
    return -10 * (made - target).square().mean((1, 2, 3, 4)).log10()


@pytest.mark.parametrize("kind", TYPES)
def test_the_bundled_weights_gain_three_decibels_on_unseen_phantoms(unseen, kind):
    image, back, counts, target = stacked(unseen, "image", "back", "counts", "target")
    weights = open_weights(f"{kind}-small")
    made = networks.predict(weights.module, (image, back, counts) if kind == "tipnet" else image)[:, :1]
    assert (decibels(made, target) - decibels(image, target)).mean() > 3
    assert weights.card.simulated_only


def test_pnet_draws_a_heart_and_uses_its_projections(unseen):
    back, counts, target = stacked(unseen, "back", "counts", "target")
    with torch.no_grad():
        own, shuffled = (networks.load("tipnet-small").pnet(each, back) for each in (counts, counts.roll(1, 0)))
    assert (decibels(own, target) - decibels(shuffled, target)).mean() > 0.2
    for made, (_, reference) in zip(own, unseen, strict=True):
        found, true = locate(reference.with_slices(made.clamp_min(0).numpy())), locate(reference)
        assert np.linalg.norm(found.apex + found.base - true.apex - true.base) / 2 < 10


@pytest.mark.real_data
def test_an_image_only_network_keeps_a_real_heart_in_place(cli, data, tmp_path):
    source = next((data / "spect/patients").glob("*.dcm"))
    assert cli("reconstruct", source, "--method", "sstrans3d", "--out", tmp_path / "out.nii.gz").status == 0
    given, made = read_image(source), read_image(tmp_path / "out.nii.gz")
    assert made.same_grid(given)
    before, after = (sample_uptake(replace(given, data=each.data), locate(given)) for each in (given, made))
    assert 0.9 < np.corrcoef(before.polar.values.ravel(), after.polar.values.ravel())[0, 1] < 0.9999
    refused = cli("reconstruct", source, "--method", "tipnet", "--out", tmp_path / "no.nii.gz")
    assert (refused.status, "needs projections" in refused.err) == (2, True)
