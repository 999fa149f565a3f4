"""Seeded input files for the benchmarks."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from scipy import sparse

from clinrecon.io.nifti import write_nifti
from clinrecon.mri.phantom import brain_phantom
from clinrecon.spect.matrix import system_matrix
from clinrecon.spect.mlem import mlem
from clinrecon.spect.phantom import torso_phantom
from clinrecon.spect.scanner import load_scanner
from clinrecon.spect.simulate import simulate


def brats_case(folder: Path, slices: int, seed: int = 0) -> Path:
    """A 240 x 240 brain phantom in BraTS's layout."""
    image, regions = brain_phantom(seed, shape=(240, 240, slices), slice_mm=min(5, 155 / slices))
    labels = np.array([0, 2, 1, 4], np.uint8)[regions.data.sum(0)]
    folder.mkdir(parents=True)
    for name, voxels in [*zip(image.channels, image.data, strict=True), ("seg", labels)]:
        nib.save(nib.Nifti1Image(voxels, image.affine), folder / f"{folder.name}_{name}.nii.gz")
    return folder


def projections(folder: Path, angles: int) -> tuple[Path, Path]:
    """A torso phantom's counts, and the system matrix as a file for the plain script."""
    scanner, counts, matrix = load_scanner(), folder / f"counts{angles}.npy", folder / f"matrix{angles}.npz"
    np.save(counts, simulate(torso_phantom(0, scanner.grid), scanner, angles=angles).counts.astype(np.float32))
    sparse.save_npz(matrix, sparse.vstack(system_matrix(scanner, angles=angles).angles).tocsr(), compressed=False)
    return counts, matrix


def perfusion_scans(folder: Path, count: int) -> Path:
    scanner = load_scanner()
    scans = [simulate(torso_phantom(seed, scanner.grid), scanner, angles=1) for seed in range(count)]
    for seed, image in enumerate(mlem(scans, system_matrix(scanner, angles=1))):
        write_nifti(folder / f"scan{seed}.nii.gz", image)
    return folder


def measurements(path: Path, subjects: int, methods: int) -> Path:
    rng, names = np.random.default_rng(0), ["reference", *(f"method{n}" for n in range(methods))]
    levels = [range(subjects), names, ["WT", "TC", "ET"], ["dice", "iou"]]
    table = pd.MultiIndex.from_product(levels, names=["subject", "method", "target", "metric"]).to_frame(index=False)
    own = rng.uniform(0.6, 0.9, subjects)[table["subject"]]
    table.assign(value=own + rng.normal(0, 0.01, len(table))).to_csv(path, index=False)
    return path


def ratings(path: Path, readers: int, cases: int) -> Path:
    rng, levels = np.random.default_rng(0), [range(readers), ["reference", "fast"], range(cases)]
    table = pd.MultiIndex.from_product(levels, names=["reader", "modality", "case"]).to_frame(index=False)
    truth = table["case"] % 2
    latent = 1.5 * truth + rng.normal(0, 0.7, cases)[table["case"]] + rng.normal(0, 0.7, len(table))
    table.assign(truth=truth, rating=np.digitize(latent, [-0.5, 0.3, 1.1, 1.9]) + 1).to_csv(path, index=False)
    return path
