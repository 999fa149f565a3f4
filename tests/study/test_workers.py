"""Real worker processes, beside the run and under a Dask scheduler on loopback."""

import os
import shutil
from concurrent.futures import Future
from dataclasses import replace

import cloudpickle
import dask
import pandas as pd
import pytest
import torch
from distributed import LocalCluster

import clinrecon
from clinrecon.core.errors import InputError
from clinrecon.core.rundir import RunDirectory
from clinrecon.io.nifti import write_nifti
from clinrecon.networks.weights import locate
from clinrecon.study.context import Context
from clinrecon.study.faults import RunStopped
from clinrecon.study.ledger import Ledger
from clinrecon.study.plan import make_plan
from clinrecon.study.protocol import load_protocol
from clinrecon.study.scale import local
from clinrecon.study.scale.dispatch import Crew, Dispatch
from clinrecon.study.scale.worker import Assignment, work

# It leaves folders as its marks, since a file that it opened would count among its inputs.
FRAGILE = """
import os, signal, tempfile, time
from pathlib import Path

HERE = Path(__file__).parent
tempfile.mkdtemp(prefix=f"loaded-{os.getpid()}-", dir=HERE / "marks")

def run(image):
    print("This must not disturb a worker.")
    if (HERE / "marks/fragile").exists():
        (HERE / f"marks/worked-{os.getpid()}").mkdir(exist_ok=True)
        while len(list(HERE.glob("marks/worked-*"))) < 2:
            time.sleep(0.05)
        if image.shape[0] == 5 or (image.shape[0] == 4 and not (HERE / "marks/died").exists()):
            (HERE / "marks" / ("died" if image.shape[0] == 4 else "poisoned")).mkdir(exist_ok=True)
            os.kill(os.getpid(), signal.SIGKILL)
    return image * 1.01
"""


@pytest.fixture
def study(protocol, phantoms, tmp_path):
    """Five cases. Once told to, the method kills its process at the first sight of `c`, and at every sight of `d`."""
    for number, (name, slices) in enumerate(zip("abcde", (6, 6, 4, 5, 6), strict=True)):
        image = phantoms[number % 3].image
        write_nifti(tmp_path / f"scans/{name}.nii.gz", replace(image, data=image.data[..., :slices]))
    (tmp_path / "fragile.py").write_text(FRAGILE)
    (tmp_path / "marks").mkdir()
    return protocol(
        cohort={"path": "scans", "channels": list(image.channels)},
        methods={"swinmr": {"type": "swinmr"}, "own": {"type": "python", "callable": "fragile:run"}},
        segmenter={"mirror": False},
        measures=["psnr", "ssim", "dice", "volume_ml"],
    )


@pytest.fixture(params=["workers", "scheduler"])
def crew(request, tmp_path):
    if request.param == "workers":
        yield "--workers", 2
        return
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        dask.config.set({"temporary-directory": str(tmp_path / "dask")}),
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **options) as cluster,
    ):
        yield "--scheduler", cluster.scheduler_address


def test_workers_give_one_process_s_tables_and_their_deaths_lose_no_case(
    cli, study, crew, assert_same_tables, no_report, tmp_path
):
    alone, shared, marks = tmp_path / "alone", tmp_path / "shared", tmp_path / "marks"
    expected = clinrecon.run(study, out=alone).measurements
    (marks / "fragile").mkdir()
    outcome = cli("run", study, "--out", shared, *crew)
    assert (outcome.status, "Failed (d): its worker died" in outcome.err) == (1, True)
    assert pd.read_csv(shared / "failures.csv")[["case", "stage"]].to_numpy().tolist() == [["d", "worker"]]
    values = pd.read_csv(shared / "measurements.csv")["value"].tolist()
    assert values == pytest.approx(expected.query("case != 'd'")["value"].tolist(), abs=1e-6, nan_ok=True)
    assert (marks / "died").exists()
    loads = [path.name.split("-")[1] for path in marks.glob("loaded-*") if f"-{os.getpid()}-" not in path.name]
    assert len(loads) == len(set(loads)) >= 4  # Four died. A successor need not have loaded before the end.

    (marks / "fragile").rmdir()
    resumed = clinrecon.run(study, out=shared)
    assert "reconstruct: swinmr" not in resumed.record.timings
    assert_same_tables(alone, shared)


@pytest.fixture
def assigned(protocol, tmp_path):
    """A ledger, and the assignment that its workers would get."""
    shutil.copy(locate("swinmr-small"), tmp_path / "own.safetensors")
    settings = load_protocol(protocol(methods={"net": {"type": "swinmr", "weights": "own.safetensors"}}))
    pickled, directory = cloudpickle.dumps(settings), RunDirectory(tmp_path / "run")
    directory.locks.mkdir(parents=True)
    ledger = Ledger(Context(make_plan(settings), directory))
    return ledger, Assignment(pickled, directory.root, ledger.identity, "group")


def test_a_worker_with_other_weights_or_another_file_system_stops_the_run(assigned, tmp_path):
    _, assignment = assigned
    assert work(assignment, []).receipts == []
    with pytest.raises(RunStopped, match="cannot see this folder"):
        work(replace(assignment, root=tmp_path / "elsewhere"), [])
    weights = bytearray((tmp_path / "own.safetensors").read_bytes())
    weights[-2] ^= 1
    (tmp_path / "own.safetensors").write_bytes(weights)
    with pytest.raises(RunStopped, match="another study"):
        work(replace(assignment, run="later"), [])
    (tmp_path / "own.safetensors").unlink()
    with pytest.raises(RunStopped, match="cannot open the study"):
        work(replace(assignment, run="last"), [])


def test_workers_that_cannot_start_stop_the_run_and_fail_no_case(assigned):
    class Stillborn(Crew):
        death = local.WorkerDied

        def workers(self):
            return ["one", "two"]

        def submit(self, *_):
            (future := Future()).set_exception(local.WorkerDied())
            return future

        def close(self):
            pass

    ledger, assignment = assigned
    with pytest.raises(RunStopped, match="die as they load"):
        next(iter(Dispatch(Stillborn(), ledger, assignment, ledger.context.plan.cohort.cases)))


def test_workers_divide_the_threads_and_take_the_visible_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    shares = [(each["OMP_NUM_THREADS"], each["CUDA_VISIBLE_DEVICES"]) for each in local.shares(3)]
    assert shares == [("3", "5"), ("3", "7"), ("2", "5")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "one or more"),
        ({"workers": 2, "scheduler": "unused"}, "either"),
        ({"scheduler": "nonsense://127.0.0.1"}, "no Dask scheduler"),
        ({"shard": "3/2"}, "i/n"),
        ({"shard": "0/0"}, "i/n"),
        ({"shard": "first"}, "i/n"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(protocol, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        clinrecon.run(protocol(), out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
