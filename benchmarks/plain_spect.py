"""The MLEM script that a careful user would write. Run as ``python benchmarks/plain_spect.py FUNCTION ARGUMENT...``."""

import sys

import nibabel as nib
import numpy as np
from scipy import sparse


def scipy_mlem(forward, back, sensitivity, counts, iterations):
    """The textbook loop in float32."""
    image = (sensitivity > 0).astype(np.float32)
    scale = np.divide(1, sensitivity, out=np.zeros_like(image), where=sensitivity > 0)
    for _ in range(iterations):
        expected = forward @ image
        image *= scale * (back @ np.divide(counts, expected, out=np.zeros_like(counts), where=expected > 0))
    return image


def reconstruct(counts, matrix, out):
    forward = sparse.load_npz(matrix)
    image = scipy_mlem(forward, forward.T, forward.sum(axis=0), np.load(counts).ravel(), 50)
    nib.save(nib.Nifti1Image(image.reshape(50, 70, 70).T, np.diag([4, 4, 4, 1])), out)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
