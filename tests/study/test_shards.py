import shutil

import pytest

import clinrecon
from clinrecon.core.errors import InputError
from clinrecon.networks.weights import locate
from clinrecon.study.methods.dependencies import Dependencies
from clinrecon.study.store import Store

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")


def test_shards_merge_into_one_process_s_tables_and_report(cli, protocol, assert_same_tables, tmp_path):
    (tmp_path / "mine.py").write_text("def run(image):\n    return image * 1.01\n")
    path = protocol(
        cohort={"source": "phantom", "cases": 3, "shape": [64, 64, 4]},
        methods={"own": {"type": "python", "callable": "mine:run"}, "swinmr": {"type": "swinmr"}},
        segmenter={"mirror": False},
        measures=["psnr", "dice"],
    )
    whole, out = clinrecon.run(path, out=tmp_path / "whole"), tmp_path / "shards"
    for number in (0, 2):
        assert cli("run", path, "--out", out, "--shard", f"{number}/4").status == 0
    refused = cli("report", out)
    assert (refused.status, "shards 1/4 and 3/4 has not finished" in refused.err) == (2, True)
    assert not (out / "measurements.csv").exists()
    assert [clinrecon.run(path, out=out, shard=f"{n}/4").cases for n in (1, 3)] == [["phantom_001"], ["phantom_003"]]

    path.unlink()
    merged = cli("report", out)
    assert (merged.status, merged.out.startswith(whole.verdict)) == (0, True)
    assert_same_tables(whole.directory, out, ("measurements", "failures", "comparisons"))


def test_simultaneous_shards_train_and_tune_once(spect_study, forked, assert_same_tables, no_report, tmp_path):
    steps = {"steps": 2, "task.slices": 4, "validation": 0, "validations": 1}
    study = spect_study(
        cohort={"source": "phantom", "cases": 3},
        methods={
            "net": {"type": "cnn3d", "train": {"folds": 2, "set": steps}},
            "tuned": {"type": "tuned_mlem", "validation": {"source": "phantom", "cases": 1}},
        },
        measures=["psnr", "mbp", "low_uptake_extent"],
    )
    shards = [forked(lambda n: clinrecon.run(study, out=tmp_path / "shards", shard=f"{n}/2"), n) for n in (1, 2)]
    for shard in shards:
        shard.join()
    assert [shard.exitcode for shard in shards] == [0, 0]
    merged = clinrecon.merge(tmp_path / "shards")
    assert merged.failures.empty
    assert len(list((tmp_path / "shards/weights").glob("*.safetensors"))) == 2

    shutil.copytree(tmp_path / "shards/weights", tmp_path / "whole/weights")
    shutil.copy(tmp_path / "shards/run.json", tmp_path / "whole")
    assert_same_tables(clinrecon.run(study, out=tmp_path / "whole").directory, merged.directory)


@pytest.fixture
def sharded(protocol, scans, no_report, tmp_path):
    """Both shards of a study of three files have run. Returns the way to run one again."""
    shutil.copy(locate("swinmr-small"), tmp_path / "own.safetensors")
    path = protocol(methods={"net": {"type": "swinmr", "weights": "own.safetensors"}})

    def run(shard, *overrides):
        return clinrecon.run(path, data=scans, out=tmp_path / "run", shard=shard, overrides=overrides)

    run("1/2"), run("2/2")
    return run


@pytest.mark.parametrize("change", ["seed=1", "analysis.alpha=0.1", "keep_images=1", "count"])
def test_mismatched_shards_are_not_merged(sharded, tmp_path, change):
    sharded("2/3") if change == "count" else sharded("2/2", change)
    with pytest.raises(InputError, match=r"1/[23] .*another protocol, cohort or number"):
        clinrecon.merge(tmp_path / "run")


def test_stale_shards_are_named_until_they_have_run_again(sharded, scans, assert_same_tables, tmp_path):
    out = tmp_path / "run"
    shutil.copy(scans / "a.nii.gz", scans / "b.nii.gz")
    with pytest.raises(InputError, match="shard 2/2 is out of date"):
        clinrecon.merge(out)
    sharded("2/2")
    assert len(clinrecon.merge(out).measurements) == 3

    weights = bytearray((tmp_path / "own.safetensors").read_bytes())
    weights[-2] ^= 1
    (tmp_path / "own.safetensors").write_bytes(weights)
    sharded("1/2")
    with pytest.raises(InputError, match="shard 2/2 is out of date"):
        clinrecon.merge(out)
    sharded("2/2")
    (out / "images/c/fast/net/image.nii.gz").write_bytes(b"damaged")
    with pytest.raises(InputError, match="shard 1/2 is out of date"):
        clinrecon.merge(out)
    (scans / "c.nii.gz").unlink()
    with pytest.raises(InputError, match="other cases"):
        clinrecon.merge(out)

    sharded(None)
    assert_same_tables(clinrecon.run(tmp_path / "study.yaml", data=scans, out=tmp_path / "fresh").directory, out)


def test_a_shards_failures_reach_the_merged_study(cli, sharded, scans, tmp_path):
    (scans / "b.nii.gz").write_bytes(b"damaged")
    assert sharded("2/2").failures["case"].tolist() == ["b"]
    outcome = cli("report", tmp_path / "run")
    assert (outcome.status, "Failed (b" in outcome.err) == (1, True)


def test_shards_refuse_a_method_that_only_one_process_has(tmp_path):
    methods = {"own": {"type": "python", "callable": lambda image: image}}
    with pytest.raises(InputError, match="module:name"):
        clinrecon.run(
            {"name": "x", "modality": "mri", "methods": methods, "measures": ["psnr"]}, out=tmp_path, shard="1/2"
        )


def test_the_files_that_one_shards_method_read_are_not_forgotten_by_another(tmp_path):
    store, shards = Store(tmp_path / "store"), [Dependencies(), Dependencies()]
    (generation,) = {each.generation(store, "key") for each in shards}
    for name, shard in zip("ab", shards, strict=True):
        (tmp_path / name).write_text("first")
        with shard.watch():
            (tmp_path / name).read_text()
    assert Dependencies().generation(store, "key") == generation
    (tmp_path / "a").write_text("second")
    assert Dependencies().generation(store, "key") != generation
