"""Accuracy of the perfusion measures.

python benchmarks/cardiac_accuracy.py          100 torso phantoms on which nothing was tuned
python benchmarks/cardiac_accuracy.py FOLDER   real scans, turned and shifted
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial.transform import Rotation

from clinrecon.core.volume import Volume
from clinrecon.io.images import read_image
from clinrecon.measures.cardiac.limits import Normals, NormalScan, ScanKind
from clinrecon.measures.cardiac.locate import VentricleNotFoundError, locate
from clinrecon.measures.cardiac.scores import score
from clinrecon.measures.cardiac.space import degrees_between, unit
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.spect.matrix import system_matrix
from clinrecon.spect.mlem import mlem
from clinrecon.spect.phantom import torso_phantom
from clinrecon.spect.scanner import load_scanner
from clinrecon.spect.simulate import simulate

SEEDS = range(7000, 7100)


def phantoms() -> None:
    scanner = load_scanner()
    truths, scans = [], []
    for seed in SEEDS:
        phantom = torso_phantom(seed, scanner.grid)
        truths.append(phantom.truth)
        scans.append(simulate(phantom, scanner))
    cases = []
    for seed, truth, image in zip(SEEDS, truths, mlem(scans, system_matrix(scanner)), strict=True):
        try:
            ventricle = locate(image)
        except VentricleNotFoundError as error:
            print(f"Seed {seed}: {error}")
            continue
        kind = ScanKind(simulated=True, sex=truth.sex)
        cases.append((str(seed), truth, kind, ventricle, sample_uptake(image, ventricle)))
    normals = Normals(
        scans=[
            NormalScan(subject=name, kind=kind, values=uptake.polar.values)
            for name, truth, kind, _, uptake in cases
            if not truth.defects
        ]
    )
    rows = []
    for name, truth, kind, ventricle, uptake in cases:
        extent = score(uptake.polar, normals.limits_for(kind, without={name})).defect_extent
        rows.append(
            {
                "long_axis": degrees_between(ventricle.axis, truth.long_axis),
                "apex": np.linalg.norm(ventricle.apex - truth.apex),
                "base": np.linalg.norm(ventricle.base - truth.base),
                "truth": truth.defect_extent,
                "error": extent.pop("LV") - truth.defect_extent,
                "right": any(max(extent, key=extent.get) == defect.territory for defect in truth.defects),
                "rv": "RV" in uptake.profiles and np.isfinite(uptake.profiles["RV"].fwhm_mm),
            }
        )
    table = pd.DataFrame(rows)
    sick, large, well = (table.query(rule) for rule in ("truth > 0", "truth >= 10", "truth == 0"))
    print(f"Found {len(table)} of {len(SEEDS)}; RV FWHM defined in {table.rv.sum()}")
    print("Errors in degrees and mm:", table[["long_axis", "apex", "base"]].agg(["median", "max"]).round(1), sep="\n")
    print(f"Right territory: {large.right.sum()} of {len(large)} defects of 10 %LV or more")
    bias, absolute = sick.error.mean(), sick.error.abs()
    print(f"Extent error, {len(sick)} defects: mean {bias:+.1f}, absolute {absolute.mean():.1f}", end=", ")
    print(f"largest {absolute.max():.1f} %LV")
    print(f"Extent, {len(well)} normals: mean {well.error.mean():.1f}, largest {well.error.max():.1f} %LV")


def patients(folder: Path) -> None:
    def measure(image: Volume) -> tuple[float, float]:
        uptake = sample_uptake(image, locate(image))
        return uptake.low_uptake_extent["LV"], uptake.mbp

    rng, rows = np.random.default_rng(0), []
    for path in sorted(folder.iterdir()):
        image = read_image(path)
        extent, mbp = measure(image)
        middle = np.array(image.shape) / 2
        for about, toward in unit(rng.normal(size=(5, 2, 3))):
            turn = Rotation.from_rotvec(20 * about, degrees=True).as_matrix()
            offset = middle - turn @ middle + 20 * toward / image.spacing
            for name, order in (("cubic", 3), ("trilinear", 1)):
                moved = ndimage.affine_transform(image.data[0], turn, offset, order=order)
                new_extent, new_mbp = measure(Volume(moved[None], image.affine))
                rows.append((name, path.name, abs(new_extent - extent), 100 * abs(new_mbp / mbp - 1)))
    table = pd.DataFrame(rows, columns=["resampling", "scan", "low-uptake extent (%LV)", "MBP (%)"])
    print("Largest changes:", table.groupby(["resampling", "scan"]).max().round(1), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        patients(Path(sys.argv[1]))
    else:
        phantoms()
