"""Small studies that consist of reading alone, run once and shared by the tests of the export."""

import os
import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

import clinrecon
from clinrecon.core.rundir import RunDirectory
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import write_nifti
from clinrecon.reader_study.export import export_readers
from clinrecon.reader_study.key import Key
from tests.measures.cardiac.hearts import Heart

PATIENT, METHOD = "Lindqvist", "deepvendor"
AFFINE = np.eye(4)
AFFINE[:3] = np.c_[Rotation.from_euler("xz", [8, -5], degrees=True).as_matrix() * (2, 2.5, -4), (-20, -31, 7)]


def program(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CLINRECON_REQUIRE_DATA") else pytest.skip)(f"{name} is not on PATH")
    return path


@dataclass(frozen=True)
class Export:
    run: RunDirectory
    out: Path
    key: Key
    key_path: Path

    def item(self, case, method, reader="A"):
        return next(i for i in self.key.of(reader) if i.name == case and [a.method for a in i.arms] == [method])


def export(run, folder, *changes, readers=("A", "B")):
    places = {"out": folder / "out", "key": folder / "key.json"}
    key = export_readers(run.root, readers=readers, overrides=[f"reader_study.{each}" for each in changes], **places)
    return Export(run, places["out"], key, places["key"])


def run_study(folder, rows, modality, **changes):
    (folder / "manifest.csv").write_text("\n".join(rows))
    vendor = {"type": "precomputed", "path": folder / "vendor", "intensity": "none"}
    protocol = {"name": f"{METHOD} trial", "modality": modality, "cohort": {"path": folder / "manifest.csv"}}
    protocol |= {"methods": {METHOD: vendor}, "reader_study": {}}
    assert clinrecon.run(protocol | changes, out=folder / "run").failures.empty
    return RunDirectory(folder / "run")


def _head(number):
    """Odd cases have a bright lesion at the patient's left, towards the front."""
    x, y, z = np.meshgrid(np.linspace(-1, 1, 24), np.linspace(-1, 1, 20), np.arange(3), indexing="ij")
    lesion = (np.hypot(x + 0.35, y - 0.35) < 0.2) * (number % 2)
    texture = np.random.default_rng(number).uniform(0, 20, x.shape)
    return ((np.hypot(x, y) < 0.8) * (100 + 10 * z + texture + 150 * lesion)).astype(np.float32)


@cache
def mri_run(base):
    """Nine oblique scans. The vendor's are smoother, on another scale, and have faint noise around the head."""
    folder, rows = base / "reading_mri", ["subject,t1,t2,diagnosis"]
    for number in range(9):
        name, head = f"{PATIENT}{number}", _head(number)
        for channel, image in (("t1", head), ("t2", head**2)):
            other = 37 * (gaussian_filter(image, (0.3, 0.3, 0)) + np.float32(0.005) * image.max())
            write_nifti(folder / f"{name}_{channel}.nii.gz", Volume(image[None], AFFINE))
            write_nifti(folder / "vendor" / f"{name}_{channel}.nii.gz", Volume(other[None], AFFINE))
        rows.append(f"{name},{name}_t1.nii.gz,{name}_t2.nii.gz,{'Yes' if number % 2 else 'no'}")
    return run_study(folder, rows, "mri")


@cache
def spect_run(base):
    """An inferior defect at stress that is gone at rest, and a stress scan with a lateral defect."""
    folder, rows = base / "reading_spect", ["case,subject,image,state,diagnosis"]
    for name, subject, state, defect in (
        ("a", 1, "stress", "inferior"),
        ("b", 1, "rest", ""),
        ("c", 2, "stress", "lateral"),
    ):
        image = Heart(defect=defect).image()
        write_nifti(folder / f"{name}.nii.gz", image)
        write_nifti(folder / "vendor" / f"{name}.nii.gz", replace(image, data=37 * image.data))
        rows.append(f"{name},{PATIENT}{subject},{name}.nii.gz,{state},defect")
    return run_study(folder, rows, "spect")


@cache
def _shared(base, modality):
    if modality == "spect":
        return export(spect_run(base), base / "export_spect", readers=["A"])
    return export(mri_run(base), base / "export_mri", "questions=[quality, abnormality, preference]")


def shared_export(tmp_path_factory, modality="mri"):
    """An export that the tests only read."""
    return _shared(tmp_path_factory.getbasetemp(), modality)
