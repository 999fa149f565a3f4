from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import xlogy

from clinrecon.core.errors import InputError
from clinrecon.spect.filters import Gaussian
from clinrecon.spect.matrix import system_matrix
from clinrecon.spect.mlem import MlemSettings, back_project, mlem
from clinrecon.spect.projector import projector


def whole(matrix, angles=None):
    return sparse.vstack(matrix.angles[:angles], "csr", float)


def solve(scans, matrix, **settings):
    return [image.slices.ravel() for image in mlem(scans, matrix, MlemSettings(keep_rim=True, **settings))]


def textbook(weights, scan, iterations, subsets):
    views = np.arange(scan.counts.size).reshape(scan.angles * 19, -1)
    parts = [(weights[rows], scan.counts.ravel()[rows]) for rows in (views[s::subsets].ravel() for s in range(subsets))]
    image = (weights.sum(axis=0) > 0) * (scan.counts.sum(dtype=float) / weights.sum())
    for _ in range(iterations):
        for part, counts in parts:
            sensitivity = part.sum(axis=0)
            seen = sensitivity > 0
            image[seen] *= (part.T @ (counts / np.maximum(part @ image, 1e-300)))[seen] / sensitivity[seen]
    return image


@given(st.integers(0, 2**32), st.sampled_from([1, 2, 8, 17]), st.sampled_from([1, 3]))
def test_back_projection_is_the_adjoint(small, seed, cases, subsets):
    operator = projector(system_matrix(small), subsets, "cpu")
    views, generator = operator.subsets(2)[-1], torch.Generator().manual_seed(seed)
    image = torch.randn(len(operator.voxels), cases, generator=generator)
    data = torch.randn(len(views.pixels), cases, generator=generator)
    projected = views.forward(image)
    gap = (projected * data).sum(dim=0) - (image * views.back(data)).sum(dim=0)
    assert gap.abs().max() < 1e-6 * projected.norm() * data.norm() / cases


@pytest.mark.parametrize(("angles", "iterations", "subsets"), [(1, 50, 1), (2, 50, 1), (2, 5, 4), (2, 1, 38)])
def test_images_equal_a_float64_scipy_loop(matrix, scans, angles, iterations, subsets):
    scans = [scan.first(angles) for scan in scans * 2]
    ours = solve(scans, matrix, iterations=iterations, subsets=subsets)[1]
    theirs = textbook(whole(matrix, angles), scans[1], iterations, subsets)
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6 * theirs[matrix.shown].max())


def test_likelihood_rises_and_counts_are_conserved(matrix, scans):
    weights = whole(matrix)
    reached = weights.sum(axis=1) > 0
    counts, likelihoods = scans[0].counts.ravel()[reached], []
    for iterations in range(1, 16):
        expected = (weights @ solve(scans[:1], matrix, iterations=iterations)[0])[reached]
        assert expected.sum() == pytest.approx(counts.sum(dtype=float), rel=1e-5)
        likelihoods.append((xlogy(counts, expected) - expected).sum())
    assert (np.diff(likelihoods) > 0).all()


def test_a_case_does_not_depend_on_its_batch(matrix, scans):
    empty, bright = (replace(scans[1], counts=scans[1].counts * gain) for gain in (0, 1e6))
    (alone,) = solve(scans[:1], matrix)
    crowd = solve([empty, scans[2].first(1), scans[0], bright, *scans * 7], matrix)
    for position in (2, 34):
        assert np.abs(crowd[position] - alone).max() < 1e-5 * alone.max()
    assert not crowd[0].any()
    np.testing.assert_allclose(crowd[3], crowd[5] * 1e6, atol=1e-5 * crowd[3].max())


def test_thinned_and_one_angle_images_share_the_full_scale(matrix, scans):
    central = np.linalg.norm(matrix.scanner.grid.centres(), axis=1) < 70
    full, *others = solve([scans[0], scans[0].first(1), scans[0].thin(0.25, seed=0)], matrix, iterations=10)
    for image in others:
        assert image[central].sum() == pytest.approx(full[central].sum(), rel=0.05)


def test_the_rim_is_blanked_before_the_filter(matrix, scans):
    smoothing = Gaussian(fwhm_mm=20)
    (kept,) = solve(scans[:1], matrix, iterations=3)
    (image,) = mlem(scans[:1], matrix, MlemSettings(iterations=3, post_filter=smoothing))
    np.testing.assert_array_equal(image.data, smoothing.apply(matrix.scanner.grid.volume(kept * matrix.shown)).data)


def test_back_projection_is_the_transpose(matrix, scans):
    (image,) = back_project(scans[:1], matrix)
    np.testing.assert_allclose(image.slices.ravel(), whole(matrix).T @ scans[0].counts.ravel(), rtol=1e-5)
    flat = replace(scans[0], counts=np.full_like(scans[0].counts, 7))
    (mean,) = back_project([flat], matrix, normalise=True)
    np.testing.assert_allclose(mean.slices.ravel()[matrix.shown], 7, rtol=1e-5)


def test_mismatches_are_refused(matrix, small, scans):
    with pytest.raises(InputError, match="different scanner"):
        mlem([replace(scans[0], scanner_digest="other")], matrix)
    with pytest.raises(InputError, match="2 angles and the system matrix only 1"):
        mlem(scans, system_matrix(small, angles=1))
    with pytest.raises(InputError, match="38 views"):
        mlem(scans, matrix, MlemSettings(subsets=39))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("cases", [1, 5])
def test_cuda_agrees_with_the_cpu(matrix, scans, cases):
    cpu, cuda = (mlem(scans[:cases], matrix, device=device)[0].data for device in ("cpu", "cuda"))
    np.testing.assert_allclose(cuda, cpu, atol=1e-4 * cpu.max())
