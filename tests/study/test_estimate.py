import re

import pytest

import clinrecon


def test_the_estimate_of_disk_is_near_the_truth_and_the_check_writes_nothing(cli, protocol, no_report, tmp_path):
    path = protocol(cohort={"source": "phantom", "cases": 3, "shape": [96, 96, 24]})
    text = cli("check", path, "--out", tmp_path / "run").out
    assert "6 of the first case's 24 slices" in text
    assert all(line in text for line in ("Time: about", "Memory: about", "Not counted: the report."))
    assert not (tmp_path / "run").exists()
    clinrecon.run(path, out=tmp_path / "run")
    written = sum(file.stat().st_size for file in (tmp_path / "run/images").rglob("*.gz"))
    assert float(re.search(r"Disk: about ([\d.]+) MB", text)[1]) * 1e6 == pytest.approx(written, rel=0.5)


def test_the_estimate_names_what_it_could_not_try(cli, protocol, scans, no_report, tmp_path):
    trained = {"type": "swinmr", "train": {"folds": 2, "set": {"steps": 1}}}
    path = protocol(methods={"zero_filled": {"type": "zero_filled"}, "net": trained}, measures=["psnr", "cost"])
    text = cli("check", path, "--data", scans).out
    assert "Time: at least" in text
    assert re.search(r"Not counted: the time of net, .*training and tuning", text)
    (scans / "a.nii.gz").write_bytes(b"damaged")
    outcome = cli("check", protocol(), "--data", scans)
    assert (outcome.status, "No estimate" in outcome.out) == (0, True)
