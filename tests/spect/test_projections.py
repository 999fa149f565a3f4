from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinrecon.core.errors import InputError
from clinrecon.spect.projections import Projections, read_projections, write_projections


@given(st.floats(0.05, 1), st.integers(0, 2**32))
def test_thinned_counts_are_poisson(fraction, seed):
    full = Projections(np.random.default_rng(0).poisson(40, (2, 19, 32, 32)).astype(np.float32), "")
    thin = full.thin(fraction, seed=seed)
    assert (thin.counts <= full.counts).all()
    assert thin.counts.mean() == pytest.approx(40 * fraction, rel=0.02)
    assert thin.counts.var() == pytest.approx(40 * fraction, rel=0.04)
    assert thin.exposure == fraction
    np.testing.assert_array_equal(thin.first(1).counts, full.first(1).thin(fraction, seed=seed).counts)


def test_impossible_requests_are_refused(scans):
    with pytest.raises(InputError, match="fraction of 50"):
        scans[0].thin(50, seed=0)
    with pytest.raises(InputError, match="not whole counts"):
        replace(scans[0], counts=scans[0].counts / 3).thin(0.5, seed=0)
    with pytest.raises(InputError, match="negative"):
        replace(scans[0], counts=scans[0].counts - 5)
    with pytest.raises(InputError, match="3 angles"):
        scans[0].first(3)


def test_files_keep_the_exposure_and_the_geometry(scans, small, tmp_path):
    half, path = scans[0].thin(0.5, seed=0), tmp_path / "scan.npz"
    write_projections(path, half)
    read = read_projections(path, small)
    np.testing.assert_array_equal(read.counts, half.counts)
    assert read.exposure == 0.5
    with pytest.raises(InputError, match="another scanner geometry"):
        read_projections(path, small.model_copy(update={"angles_deg": (0.0, 5.0)}))


@pytest.mark.parametrize("shape", [(2, 19, 12, 12), (38, 12, 12), (-1,)])
def test_plain_arrays_are_read(scans, small, tmp_path, shape):
    counts = np.asfortranarray(scans[0].counts.reshape(shape), ">u4")
    np.save(tmp_path / "a.npy", counts)
    np.savez(tmp_path / "a.npz", sinogram=counts)
    for name in ("a.npy", "a.npz"):
        np.testing.assert_array_equal(read_projections(tmp_path / name, small).counts, scans[0].counts)


ONES = np.ones((19, 12, 12))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"counts": ONES.T}, r"shape \(12, 12, 19\)"),
        ({"counts": -ONES}, "negative"),
        ({"counts": ONES * np.inf}, "infinite"),
        ({"counts": ONES * 0}, "only zeros"),
        ({"counts": ONES.astype(object)}, "not a NumPy"),
        ({"counts": ONES, "format_version": 2}, "version 2 is newer"),
        ({"counts": ONES, "exposure": 0}, "exposure is 0"),
        ({"stress": ONES, "rest": ONES}, "none is named 'counts'"),
    ],
)
def test_faulty_files_are_refused(small, tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=rf"a\.npz.*{message}"):
        read_projections(tmp_path / "a.npz", small)
