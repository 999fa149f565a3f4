"""PSNR that each method gains over zero filling, in dB, as the mean over cases and contrasts.

    python benchmarks/mri_accuracy.py COHORT [--masks DIR] [--every N] [--methods a,b] [--conditions a,b]

`--masks` is a folder with the SwinMR authors' mask files. `--every N` scores every Nth slice alone.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd
from skimage.metrics import peak_signal_noise_ratio

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.core.volume import Volume
from clinrecon.mri.acquisition import Undersampling
from clinrecon.study.methods import METHODS
from clinrecon.study.parts import Arm, Job

parser = ArgumentParser(description=__doc__)
parser.add_argument("cohort", type=Path)
parser.add_argument("--masks", type=Path)
parser.add_argument("--every", type=int, default=1)
parser.add_argument("--methods", default="l1_wavelet,admm_net,unet,dagan,piddgan,swinmr,cascade")
parser.add_argument("--conditions")
options = parser.parse_args()

families = {"gaussian1d": 0.3, "equispaced": 0.25, "random": 0.25, "gaussian2d": 0.3, "poisson": 0.2}
conditions = {name: {"mask": name, "fraction": f} for name, f in (families | {"radial": 0.1, "spiral": 0.1}).items()}
conditions["noise"] = conditions["gaussian1d"] | {"noise": 0.2}
conditions["coils"] = conditions["equispaced"] | {"coils": 8}
if options.masks:
    thirty, ten = ({"mask_file": options.masks / f"GaussianDistribution1DMask_{n}.mat"} for n in (30, 10))
    conditions = {
        "G1D30": thirty | {"phase": "none"},
        "G1D10": ten | {"phase": "none"},
        "G1D30_phase": thirty,
    } | conditions
if options.conditions:
    conditions = {name: conditions[name] for name in options.conditions.split(",")}
methods = {name: METHODS[name].model_validate({}) for name in options.methods.split(",")}


def psnr(image: Volume, reference: Volume) -> float:
    pairs = zip(reference.slices, image.slices, strict=True)
    return np.mean([peak_signal_noise_ratio(truth, ours, data_range=truth.max()) for truth, ours in pairs])


rows = []
for seed, case in enumerate(open_cohort(CohortSettings(path=options.cohort), seed=0).cases):
    whole = case.load().image
    reference = Volume(whole.data[..., options.every // 2 :: options.every], whole.affine, whole.channels)
    for condition, settings in conditions.items():
        acquired = Undersampling(**settings).acquire(reference, seed=seed, mask_seed=12345)
        job = Job(Arm(case, condition, ""), lambda a=acquired: a, lambda r=reference: r, "auto")
        plain = psnr(acquired.image, reference)
        gains = {name: psnr(method.reconstruct(job), reference) - plain for name, method in methods.items()}
        rows.append({"condition": condition, "zero-filled PSNR": plain} | gains)
print(pd.DataFrame(rows).groupby("condition", sort=False).mean().round(2).to_string())
