"""Batched MLEM against a plain SciPy loop on the same matrix, and the resolution that it reaches.

Run as ``python benchmarks/mlem.py [--cases 32] [--angles 1] [--iterations 50]``.
"""

from argparse import ArgumentParser
from dataclasses import replace

import numpy as np
from plain_spect import scipy_mlem
from scipy import sparse
from scipy.signal import peak_widths
from timing import compare

from clinrecon.spect.filters import Butterworth
from clinrecon.spect.matrix import system_matrix
from clinrecon.spect.mlem import MlemSettings, mlem
from clinrecon.spect.phantom import torso_phantom
from clinrecon.spect.scanner import Grid, load_scanner
from clinrecon.spect.simulate import expected_counts, simulate
from clinrecon.spect.weights import angle_weights


def speed(scanner, matrix, cases, iterations):
    angles = len(matrix.angles)
    scans = [simulate(torso_phantom(seed, scanner.grid), scanner, angles=angles) for seed in range(cases)]
    forward = sparse.vstack(matrix.angles).tocsr()
    back, sensitivity = forward.T.tocsr(), forward.sum(axis=0)  # The loop's best case: both products as CSR.
    settings, images = MlemSettings(iterations=iterations, keep_rim=True), {}

    def peer():
        images["peer"] = [scipy_mlem(forward, back, sensitivity, s.counts.ravel(), iterations) for s in scans]

    def ours():
        images["ours"] = [image.slices.ravel() for image in mlem(scans, matrix, settings)]

    compare(f"MLEM, {cases} cases, {angles} angles, {iterations} iterations", peer, ours, repeats=1)
    shown = matrix.shown
    gap = max(np.abs(a - b)[shown].max() / a[shown].max() for a, b in zip(*images.values(), strict=True))
    print(f"Largest difference from SciPy: {gap:.1e} of the image's maximum")


def fwhm(line):
    """In samples, with the half-maximum crossings interpolated linearly."""
    line, peak = line.astype(float), [line.argmax()]
    return peak_widths(line, peak, prominence_data=(line[peak], np.array([0]), np.array([len(line) - 1])))[0][0]


def resolution(scanner, matrix, iterations):
    """A 1 mm source at (2, 2, 2) mm, a voxel's centre: alone, and as a faint addition to a torso's scan."""
    angles = len(matrix.angles)
    fine = scanner.model_copy(update={"grid": Grid(shape=(5, 5, 5), voxel_mm=1)})
    point = np.concatenate([angle_weights(fine, angle)[:, [-1]].toarray() for angle in range(angles)])
    torso = expected_counts(torso_phantom(0, scanner.grid), scanner, angles=angles)
    point = point.reshape(torso.counts.shape) * (1000 * angles / point.sum())
    scans = [replace(torso, counts=counts) for counts in (point, torso.counts + point, torso.counts)]
    alone, added, without = mlem(scans, matrix, MlemSettings(iterations=iterations))
    for name, image in {
        "in air": alone,
        "in air, Butterworth": Butterworth().apply(alone),
        "in a torso": added.with_slices(added.slices - without.slices),
    }.items():
        values = image["image"]
        i, j, k = np.unravel_index(values.argmax(), values.shape)
        widths = [fwhm(line) for line in (values[:, j, k], values[i, :, k], values[i, j])]
        print(f"Point-source FWHM {name}, (x, y, z): {np.round(widths * image.spacing, 1)} mm")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    for option, default in (("--cases", 32), ("--angles", 1), ("--iterations", 50)):
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    camera = load_scanner()
    weights = system_matrix(camera, angles=options.angles)
    resolution(camera, weights, options.iterations)
    speed(camera, weights, options.cases, options.iterations)
