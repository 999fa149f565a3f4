"""The MRI scripts that a careful user would write: float32, slice by slice, with scikit-image's and MONAI's metrics.

They take the weights, the simulated k-space and the segmenter's preprocessing from clinrecon, so that the results can
be compared. Run as ``python benchmarks/plain_mri.py FUNCTION ARGUMENT...``.
"""

import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import torch
from monai import metrics
from scipy.ndimage import gaussian_filter1d
from skimage.metrics import mean_squared_error, peak_signal_noise_ratio, structural_similarity

from clinrecon import networks
from clinrecon.core.hashing import derive_seed
from clinrecon.core.volume import Volume
from clinrecon.mri.acquisition import Undersampling
from clinrecon.networks.segmenter_input import prepare, with_context
from clinrecon.networks.tumour import REGIONS, drop_specks, region_probabilities

CHANNELS = ("flair", "t1", "t1ce", "t2")
CONDITIONS = {"G1D10": 0.1, "G1D30": 0.3}


def read(paths, names):
    files = [nib.load(path) for path in paths]
    return Volume.stack({n: f.get_fdata(dtype=np.float32) for n, f in zip(names, files, strict=True)}, files[0].affine)


def read_case(folder):
    return read([folder / f"{folder.name}_{name}.nii.gz" for name in CHANNELS], CHANNELS)


@torch.no_grad()
def each_slice(acquired, network, *, takes_kspace=False):
    result = np.zeros_like(acquired.image.slices)
    for index in np.ndindex(result.shape[:2]):
        given = torch.from_numpy(acquired.image.slices[index])
        if (peak := given.max()) > 0:
            kspace = (acquired.kspace[index][None] / peak, acquired.mask[None, None])
            made = network(*kspace) if takes_kspace else network(given[None, None] / peak)
            result[index] = made[0, 0].clamp_min(0) * peak
    return acquired.image.with_slices(result)


@torch.no_grad()
def find_tumour(image, network):
    given, frame = prepare(image, network.size.normalisation)
    found = []
    for index in torch.arange(given.shape[1]):
        one = with_context(given, index[None], network.size.context_mm, frame.slice_mm)
        found.append((region_probabilities(network(one)) + region_probabilities(network(one.flip(3))).flip(3)) / 2)
    found = torch.cat(found).transpose(0, 1)
    found[0] = torch.from_numpy(gaussian_filter1d(found[0].numpy(), 1.5 / frame.slice_mm, axis=0)).maximum(found[1])
    return drop_specks(frame.leave(found, REGIONS), 0.5)


def fidelity(image, reference):
    for name, ours, theirs in zip(image.channels, image.slices, reference.slices, strict=True):
        peak, error = float(theirs.max()), mean_squared_error(theirs, ours)
        pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if b.any()]
        yield name, "psnr", peak_signal_noise_ratio(theirs, ours, data_range=peak)
        yield name, "ssim", np.mean([structural_similarity(a, b, data_range=peak) for a, b in pairs])
        yield name, "rmse", np.sqrt(error) / peak
        yield name, "nmse", error / np.mean(theirs**2)


def overlap(regions, labels):
    truth = np.stack([labels > 0, (labels > 0) & (labels != 2), labels > 2])
    masks = torch.from_numpy(np.ascontiguousarray(regions.data))[None], torch.from_numpy(truth)[None]
    surface = {"include_background": True, "spacing": regions.spacing.tolist()}
    scores = {
        "dice": metrics.compute_dice(*masks, ignore_empty=False),
        "iou": metrics.compute_iou(*masks, ignore_empty=False),
        "hd95": metrics.compute_hausdorff_distance(*masks, percentile=95, **surface),
        "nsd": metrics.compute_surface_dice(*masks, [1.0] * 3, **surface),
        "volume_ml": masks[0].sum((2, 3, 4)) * regions.voxel_ml,
    }
    for metric, values in scores.items():
        yield from ((name, metric, float(value)) for name, value in zip(REGIONS, values[0], strict=True))


def study(cohort, out, swinmr_code="clinrecon"):
    """The work of `brats_downstream`, less its saved images, statistics and report. Writes a table to ``out``."""
    swinmr, cascade, segmenter = (networks.load(f"{name}-small").eval() for name in ("swinmr", "cascade", "brats-unet"))
    if swinmr_code == "authors":
        from authors import as_theirs

        swinmr = as_theirs(swinmr, 240)
    rows = []
    for folder in sorted(Path(cohort).iterdir()):
        reference, labels = read_case(folder), nib.load(folder / f"{folder.name}_seg.nii.gz").get_fdata()
        whole = list(overlap(find_tumour(reference, segmenter), labels))
        seeds = {"seed": derive_seed(0, folder.name), "mask_seed": derive_seed("mask", 0)}
        for condition, fraction in CONDITIONS.items():
            acquired = Undersampling(mask="gaussian1d", fraction=fraction).acquire(reference, **seeds)
            arms = {
                "zero_filled": acquired.image,
                "swinmr": each_slice(acquired, swinmr),
                "cascade": each_slice(acquired, cascade, takes_kspace=True),
            }
            rows += [(folder.name, condition, "reference", *row) for row in whole]
            for method, image in arms.items():
                scores = [*fidelity(image, reference), *overlap(find_tumour(image, segmenter), labels)]
                rows += [(folder.name, condition, method, *row) for row in scores]
    columns = ["subject", "condition", "method", "target", "metric", "value"]
    pd.DataFrame(rows, columns=columns).to_csv(out, index=False)


def reconstruct(path, out):
    acquired = Undersampling(mask="gaussian1d", fraction=0.3).acquire(read([path], ["image"]))
    image = each_slice(acquired, networks.load("swinmr-small").eval())
    nib.save(nib.Nifti1Image(image.data[0], image.affine), out)


def segment(folder, out):
    regions = find_tumour(read_case(Path(folder)), networks.load("brats-unet-small").eval())
    nib.save(nib.Nifti1Image(regions.data.sum(0, dtype=np.uint8), regions.affine), out)


def train(steps, out):
    """The examples and loss of `swinmr-small` on two phantoms, with Adam in float32."""
    from clinrecon.cohorts import CohortSettings
    from clinrecon.training.recipe import load_recipe

    recipe, rng = load_recipe("swinmr-small"), np.random.default_rng(0)
    task, network = recipe.task, recipe.network.build()
    cases = task.open_cohort(CohortSettings(source="phantom", cases=2), 0).cases
    first, second = (task.prepare(case.load(), recipe.network) for case in cases)
    optimiser = torch.optim.Adam(network.parameters(), recipe.optimiser.rate)
    for _ in range(int(steps)):
        batch = task.draw([first] * recipe.batch, recipe.network, rng)
        optimiser.zero_grad()
        sum(task.losses(network(batch[0]), batch).values()).backward()
        optimiser.step()
    torch.save({"weights": network.state_dict(), "score": task.score(network, second, recipe.network)}, out)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
