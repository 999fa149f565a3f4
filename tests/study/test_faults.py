"""Whatever happens to a run, it ends in a clear message or in the tables of an undisturbed one."""

import gc
import os
import resource
import shutil
import signal
import sys
from itertools import count
from multiprocessing import get_context

import numpy as np
import pytest
import torch

import clinrecon
from clinrecon.core.errors import InputError
from clinrecon.core.files import SCRATCH
from clinrecon.networks.inference import predict
from clinrecon.study.faults import RunStopped
from clinrecon.study.modalities.mri import MriProtocol
from clinrecon.study.scan import Scan

pytestmark = [
    pytest.mark.usefixtures("no_report"),
    pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning"),
]


def own(function, **changes):
    """A study of a function that runs in this process."""
    return {
        "name": "own",
        "modality": "mri",
        "conditions": {"fast": {"mask": "gaussian1d", "fraction": 0.3}},
        "methods": {"own": {"type": "python", "callable": function}},
        "measures": ["psnr"],
    } | changes


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_twenty_runs_killed_at_random_resume_to_the_same_tables(
    cli, protocol, scans, forked, assert_same_tables, tmp_path
):
    path, steps = protocol(cohort={"path": "scans"}, measures=["psnr", "ssim"]), get_context("fork").Value("i")
    clean = clinrecon.run(path, out=tmp_path / "clean").directory
    older = clinrecon.run(path, out=tmp_path / "older", overrides=["seed=1"]).directory

    def run_until(out, fatal):
        """Die just before that one of the operations on the run's files."""
        seen = count(1)

        def audit(event, arguments):
            if event in ("open", "os.rename", "os.remove", "os.mkdir") and str(out) in str(arguments[0]):
                steps.value = next(seen)
                if steps.value == fatal:
                    os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(audit)
        clinrecon.run(path, out=out)

    def attempt(number, fatal):
        """Every other run starts over the results of another seed."""
        out = tmp_path / f"killed{number}"
        if number % 2:
            shutil.copytree(older, out)
        (child := forked(run_until, out, fatal)).join()
        assert child.exitcode == (-signal.SIGKILL if fatal else 0)
        return out, steps.value

    lengths, rng = [attempt(number, 0)[1] for number in (20, 21)], np.random.default_rng(0)
    for number in range(20):
        out, _ = attempt(number, 1 + rng.integers(lengths[number % 2]))
        if (out / ".unfinished").exists():
            assert cli("report", out).status == 2
        elif (out / "measurements.csv").exists():
            assert files(out / "images") in (files(older / "images"), files(clean / "images"))
        clinrecon.run(path, out=out)
        assert_same_tables(clean, out)
        assert files(out / "images") == files(clean / "images")
        assert not list(out.rglob(SCRATCH))


@pytest.mark.parametrize("room", [100, 5000])
def test_a_disk_that_refuses_writes_stops_the_run_which_then_resumes(
    cli, protocol, forked, assert_same_tables, tmp_path, room
):
    path, out = protocol(), tmp_path / "run"

    def cramped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        outcome = cli("run", path, "--out", out)
        assert outcome.status == 1
        assert f"{out}: the results cannot be written" in outcome.err

    (child := forked(cramped)).join()
    assert child.exitcode == 0
    assert cli("report", out).status == 2
    assert_same_tables(clinrecon.run(path, out=out).directory, clinrecon.run(path, out=tmp_path / "clean").directory)


def test_any_one_damaged_file_is_made_again(protocol, scans, tmp_path):
    path, out = protocol(cohort={"path": "scans", "cases": 1}), tmp_path / "run"
    expected, images = clinrecon.run(path, out=out).measurements, files(out / "images")
    for name, content in files(out).items():
        if content and name.name != "run.json":
            before = (out / name).stat()
            (out / name).write_bytes(content.translate(bytes.maketrans(b"123", b"231")))
            os.utime(out / name, ns=(before.st_atime_ns, before.st_mtime_ns))
            assert clinrecon.run(path, out=out).measurements.equals(expected)
            assert files(out / "images") == images
    (out / "run.json").write_text("{")
    with pytest.raises(InputError, match="Delete it and repeat"):
        clinrecon.run(path, out=out)
    (out / "run.json").unlink()
    assert clinrecon.run(path, out=out).measurements.equals(expected)


def test_an_unchanged_rerun_reads_no_image(protocol, scans, forked, tmp_path):
    path = protocol(cohort={"path": "scans"})
    expected = clinrecon.run(path, out=tmp_path / "run").measurements

    def rerun():
        opened = []
        sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
        assert clinrecon.run(path, out=tmp_path / "run").measurements.equals(expected)
        assert opened
        assert [name for name in opened if "images" in name or ".nii" in name] == []

    (child := forked(rerun)).join()
    assert child.exitcode == 0


def test_a_second_run_is_kept_out_unless_it_is_another_shard(cli, protocol, monkeypatch, tmp_path):
    path, out, intruders, statuses = protocol(), tmp_path / "run", [], []
    acquire = MriProtocol.acquire

    def intrude(*arguments):
        while intruders:
            waiting, intruders[:] = intruders[:], []
            statuses.extend((each.status, "another run" in each.err) for each in (cli(*args) for args in waiting))
        return acquire(*arguments)

    monkeypatch.setattr(MriProtocol, "acquire", intrude)
    run = ("run", path, "--out", out)
    intruders += [run, (*run, "--shard=1/2"), ("report", out)]
    assert clinrecon.run(path, out=out, overrides=["seed=1"]).complete
    intruders += [run, (*run, "--shard=1/2"), (*run, "--shard=2/3"), (*run, "--shard=2/2", "--set=seed=2")]
    intruders += [("report", out), (*run, "--shard=2/2")]
    clinrecon.run(path, out=out, shard="1/2")
    assert statuses == [(2, True)] * 8 + [(0, False)]
    assert len(clinrecon.merge(out).measurements) == 8


def test_other_peoples_files_are_left_alone(protocol, tmp_path):
    for name in ("report.html", "run.json", "images/a.txt"):
        (path := (out := tmp_path / name.replace("/", "")) / name).parent.mkdir(parents=True)
        path.write_text("mine")
        for options in ({}, {"shard": "1/2"}):
            with pytest.raises(InputError, match="hoose another --out"):
                clinrecon.run(protocol(), out=out, **options)
        assert (list(files(out).values()), len(list(out.iterdir()))) == ([b"mine"], 1)

    out = clinrecon.run(protocol(), out=tmp_path / "run").directory
    added = [out / name for name in ("notes.txt", ".lock", "images/phantom_001/.hidden", "images/phantom_001/a.nii.gz")]
    for path in (*added, out / ".unfinished"):
        path.write_text("mine")
    clinrecon.run(protocol(seed=1), out=out)
    assert {path.read_text() for path in added} == {"mine"}


def test_an_input_that_changes_under_its_case_fails_it_and_spoils_no_later_run(
    protocol, scans, assert_same_tables, monkeypatch, tmp_path
):
    path, original, screen = protocol(cohort={"path": "scans"}), (scans / "a.nii.gz").read_bytes(), Scan.screen

    def swap(scan):
        """Between the hashing of a case and its loading."""
        if scan.case.name == "a":
            shutil.copy(scans / "b.nii.gz", scans / "a.nii.gz")
        return screen(scan)

    with monkeypatch.context() as patch:
        patch.setattr(Scan, "screen", swap)
        result = clinrecon.run(path, out=tmp_path / "run")
    assert (result.failures["case"].tolist(), set(result.measurements["case"])) == (["a"], {"b", "c"})
    assert "changed" in result.failures["error"][0]
    (scans / "a.nii.gz").write_bytes(original)
    assert_same_tables(*(clinrecon.run(path, out=tmp_path / name).directory for name in ("run", "clean")))


def test_a_mask_that_changes_under_a_run_stops_it(scans, tmp_path):
    def widen(image):
        np.save(tmp_path / "mask.npy", np.abs(np.arange(64) - 32) < 20)
        return image

    np.save(tmp_path / "mask.npy", np.abs(np.arange(64) - 32) < 6)
    with pytest.raises(RunStopped, match=r"mask\.npy: this file changed"):
        clinrecon.run(
            own(widen, conditions={"fast": {"mask_file": tmp_path / "mask.npy"}}), data=scans, out=tmp_path / "o"
        )
    assert not (tmp_path / "o/measurements.csv").exists()


def test_a_file_that_the_users_code_reads_cannot_change_under_a_run(protocol, scans, monkeypatch, tmp_path):
    (gain := tmp_path / "gain.txt").write_text("1.0")
    (tmp_path / "scaled.py").write_text(
        f"def run(image):\n    with open({str(gain)!r}) as f: return image * float(f.read())"
    )
    screen = Scan.screen
    monkeypatch.setattr(
        Scan, "screen", lambda scan: (scan.case.name == "c" and gain.write_text("1.1"), screen(scan))[1]
    )
    with pytest.raises(RunStopped, match="changed during the run"):
        clinrecon.run(
            protocol(methods={"own": {"type": "python", "callable": "scaled:run"}}), data=scans, out=tmp_path / "o"
        )


def test_a_network_takes_fewer_slices_when_memory_runs_out():
    class Greedy(torch.nn.Module):
        def forward(self, batch):
            if len(batch) > self.most:
                torch.empty(2**60, dtype=torch.uint8)
            return batch * 2

    network, batch = Greedy(), torch.rand(11, 1, 4, 4)
    network.most = 3
    assert torch.equal(predict(network, batch, "fp32"), batch * 2)
    network.most = 0
    with pytest.raises(RuntimeError, match="allocate"):
        predict(network, batch, "fp32")


def test_fewer_cases_go_together_when_memory_runs_out(scans, monkeypatch, tmp_path):
    def needs_room(image):
        if sum(type(each) is Scan for each in gc.get_objects()) > most:
            raise MemoryError
        return image

    gc.collect()
    monkeypatch.setattr(MriProtocol, "cases_at_once", 3)
    most = 1
    assert clinrecon.run(own(needs_room), data=scans, out=tmp_path / "run").complete
    most = 0
    assert set(clinrecon.run(own(needs_room), data=scans, out=tmp_path / "run").failures["cause"]) == {"memory ran out"}


def test_a_finished_case_frees_its_images_without_the_garbage_collector(protocol, tmp_path):
    gc.collect()
    gc.disable()
    try:
        result = clinrecon.run(protocol(measures=["psnr", "inserted_lesions"]), out=tmp_path / "run")
        assert (len(result.measurements) > 8, [each for each in gc.get_objects() if type(each) is Scan]) == (True, [])
    finally:
        gc.enable()
