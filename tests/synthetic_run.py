"""Run directories with known effects and simple images, made without running a study."""

from itertools import product

import numpy as np
import pandas as pd

from clinrecon.core.record import CaseRecord, NetworkRecord, RunRecord, StageRecord
from clinrecon.core.rundir import FAILURE_COLUMNS, MEASUREMENT_COLUMNS, RunDirectory
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import quantise, write_nifti
from clinrecon.io.tables import write_table

CHANNELS = ["flair", "t1", "t1ce", "t2"]
REGIONS = ["WT", "TC", "ET"]
FRACTIONS = {"G1D10": 0.1, "G1D30": 0.3}
HARM = {"zero_filled": 1.0, "swinmr": 0.08}
PRIMARY = {"condition": "G1D30", "method": "swinmr", "metric": "dice", "target": "WT", "margin": 0.02}
SECRET = "Doe_John"


def _values(rng, base, harm, channels, regions):
    for channel in channels if harm else ():
        psnr = 22 - 9 * np.log10(harm) + rng.normal(0, 1.2)
        yield from ((channel, "psnr", psnr), (channel, "ssim", 1 - 6 * 10 ** (-psnr / 18)))
        yield from ((channel, "rmse", 10 ** (-psnr / 20)), (channel, "nmse", 9 * 10 ** (-psnr / 10)))
    for index, region in enumerate(regions):
        dice = np.clip(base - 0.07 * index - harm * rng.normal(0.14, 0.05), 0, 1)
        yield from ((region, "dice", dice), (region, "iou", dice / (2 - dice)), (region, "nsd", dice**2))
        yield region, "hd95", 40 * (1 - dice)
        yield region, "volume_ml", 900 * (base - 0.8) / (1 + index) * (1 - harm * rng.normal(0.1, 0.1))


def _images(run, case, arms, shape, channels, regions):
    """A head with a lesion on the patient's left, towards the front."""
    x, y, z = np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij", sparse=True)
    head, lesion = (x / 0.6) ** 2 + (y / 0.75) ** 2 + z**2 < 1, np.sqrt((x + 0.3) ** 2 + (y - 0.3) ** 2 + z**2)
    affine, rng = np.diag([*(240 / np.array(shape[:2])), 155 / shape[2], 1]), np.random.default_rng(0)
    for (condition, method), harm in {**arms, ("", "labels"): 0}.items():
        folder = run.arm(case.name, condition, method)
        image = head * (60 + 9 * np.sin(25 * x) * np.cos(19 * y) + 50 * (lesion < 0.2))
        image = (image + 5 * harm * rng.random(shape)).astype(np.float32)
        for channel in channels if method != "labels" else ():
            write_nifti(folder / f"{channel}.nii.gz", quantise(Volume(image[None], affine)))
        for index, region in enumerate(regions):
            mask = lesion < (0.2 - 0.05 * index) * (1 - harm / 5)
            write_nifti(folder / f"{region}.nii.gz", Volume(mask[None], affine))


def make_run(
    root,
    *,
    subjects=8,
    harm=HARM,
    fractions=FRACTIONS,
    channels=CHANNELS,
    regions=REGIONS,
    kept=0,
    shape=(48, 48, 21),
    **record,
):
    """A method loses ``0.014 * harm / fraction`` of Dice on average. ``record`` overrides fields of run.json."""
    rng, run, rows = np.random.default_rng(1), RunDirectory(root), []
    arms = {(name, method): each * 0.1 / fractions[name] for name, (method, each) in product(fractions, harm.items())}
    cases = []
    for index in range(subjects):
        name, attributes = f"{SECRET}_{index}", {"grade": "HGG" if index % 2 else "LGG", "age": str(40 + index)}
        codes = {"code": f"C{index + 1:03}", "subject_code": f"S{index + 1:03}"}
        case = CaseRecord(name=name, subject=name, attributes=attributes, images_kept=index < kept, **codes)
        cases.append(case)
        base = rng.uniform(0.84, 0.96)
        for (condition, method), each in ({(name, "reference"): 0 for name in fractions} | arms).items():
            values = _values(rng, base, each, channels, regions)
            rows += [(name, name, condition, method, *value, case.code, "") for value in values]
        if case.images_kept:
            _images(run, case, {("", "reference"): 0} | arms, shape, channels, regions)
    network = NetworkRecord(
        name="stand-in", sha256="0" * 64, parameters=1000, training="Untrained", overlap="checked", precision="fp32"
    )
    fields = {
        "name": "synthetic",
        "modality": "mri",
        "protocol": {"seed": 0, "cohort": {"path": f"/home/{SECRET}"}},
        "cohort": StageRecord(description="Made-up scores and geometric images.", citations=["A source."]),
        "cases": cases,
        "channels": channels,
        "regions": regions,
        "conditions": {name: StageRecord(description="A mask.", sampling_fraction=f) for name, f in fractions.items()},
        "methods": {name: StageRecord(description="A stand-in.") for name in harm},
        "segmenter": StageRecord(description="A stand-in.", networks=[network]) if regions else None,
        "definitions": {"dice": "Twice the overlap over the sum of the volumes."},
    }
    run.write_record(RunRecord(**fields | record))
    write_table(run.measurements, pd.DataFrame(rows, columns=MEASUREMENT_COLUMNS))
    write_table(run.failures, pd.DataFrame(columns=FAILURE_COLUMNS))
    return run
