import multiprocessing
import sys

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import torch
import yaml

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import write_nifti
from clinrecon.report.build import ReportResult

SHAPE = (64, 64, 6)


@pytest.fixture(scope="session")
def phantoms():
    cohort = open_cohort(CohortSettings(source="phantom", cases=3, shape=SHAPE), seed=5)
    return [case.load() for case in cohort.cases]


@pytest.fixture
def brats(tmp_path, phantoms):
    """Three phantoms stored as BraTS patients."""
    for number, data in enumerate(phantoms):
        name = f"BraTS2021_0000{number}"
        for channel in data.image.channels:
            write_nifti(tmp_path / "brats" / name / f"{name}_{channel}.nii.gz", data.image.select([channel]))
        labels = np.array([0, 2, 1, 4], np.uint8)[data.labels.data.sum(0, keepdims=True)]
        write_nifti(tmp_path / "brats" / name / f"{name}_seg.nii.gz", Volume(labels, data.image.affine))
    return tmp_path / "brats"


@pytest.fixture
def scans(tmp_path, phantoms):
    """A folder with one NIfTI file per case."""
    (tmp_path / "scans").mkdir()
    for name, data in zip("abc", phantoms, strict=True):
        nib.save(nib.Nifti1Image(data.image["t2"], data.image.affine), tmp_path / "scans" / f"{name}.nii.gz")
    return tmp_path / "scans"


@pytest.fixture
def protocol(tmp_path):
    """Write a small protocol with the given keys changed, and return its path."""

    def write(**changes):
        content = {
            "name": "small",
            "modality": "mri",
            "cohort": {"source": "phantom", "cases": 2, "shape": list(SHAPE)},
            "conditions": {"fast": {"mask": "gaussian1d", "fraction": 0.3}},
            "methods": {"zero_filled": {"type": "zero_filled"}},
            "measures": ["psnr"],
        }
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(content | changes, sort_keys=False))
        return tmp_path / "study.yaml"

    return write


@pytest.fixture
def no_report(monkeypatch):
    """Leave out the report, for the tests that look at measurements alone."""
    monkeypatch.setattr("clinrecon.study.runner.write_report", lambda *_, **__: ReportResult("", None, None, None))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.fixture
def forked():
    """Start a function in a copy of this process, which has its imports done."""
    children = []

    def start(function, *arguments):
        def alone():
            torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
            function(*arguments)

        children.append(child := multiprocessing.get_context("fork").Process(target=alone))
        child.start()
        return child

    yield start
    for child in children:
        child.kill()
        child.join()


@pytest.fixture
def assert_same_tables():
    def check(first, second, tables=("measurements", "failures")):
        for table in tables:
            ours, theirs = (pd.read_csv(folder / f"{table}.csv") for folder in (first, second))
            assert len(ours) or table == "failures"
            pd.testing.assert_frame_equal(ours, theirs, rtol=0, atol=1e-6)

    return check


@pytest.fixture
def spect_study(coarse_scanner_file):
    """A small SPECT protocol's content, with any changes."""
    content = {
        "name": "x",
        "modality": "spect",
        "scanner": coarse_scanner_file,
        "cohort": {"source": "phantom", "cases": 2},
        "reference": {"iterations": 12},
        "conditions": {"one": {"angles": 1}},
        "measures": ["psnr"],
    }
    return lambda **changes: content | changes
