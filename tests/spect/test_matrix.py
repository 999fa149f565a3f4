import numpy as np
import pytest
from scipy import sparse

from clinrecon.core.errors import InputError
from clinrecon.spect import matrix as module
from clinrecon.spect.matrix import read_matrix, system_matrix
from clinrecon.spect.mlem import MlemSettings, mlem


@pytest.fixture
def load(small, tmp_path, monkeypatch):
    """The first angle as a new process would get it, with the cache in ``tmp_path / "cache"``."""
    monkeypatch.setenv("CLINRECON_CACHE", str(tmp_path / "cache"))

    def first_angle(scanner=small):
        module._system_matrix.cache_clear()
        return system_matrix(scanner, angles=1).angles[0]

    return first_angle


def test_the_cache_is_read_back(load, tmp_path):
    built = load()
    (path,) = tmp_path.rglob("*.npz")
    sparse.save_npz(path, 2 * built)
    assert (load() != 2 * built).nnz == 0


@pytest.mark.parametrize("damage", [lambda b: b[:1000], lambda b: b[:9000] + b"\xff" * 8 + b[9008:]])
def test_a_damaged_cache_is_rebuilt(load, tmp_path, damage):
    built = load()
    (path,) = tmp_path.rglob("*.npz")
    path.write_bytes(damage(path.read_bytes()))
    assert (load() != built).nnz == 0


def test_new_code_replaces_its_entry_and_new_geometry_adds_one(load, small, tmp_path, monkeypatch):
    load()
    (old,) = tmp_path.rglob("*.npz")
    monkeypatch.setattr(module, "code_digest", lambda _: "changed")
    load()
    load(small.model_copy(update={"angles_deg": (3.0,)}))
    assert len(list(tmp_path.rglob("*.npz"))) == 2
    assert not old.exists()


def test_an_unwritable_cache_is_only_a_warning(load, tmp_path, caplog):
    (tmp_path / "cache").touch()
    assert load().nnz
    assert "CLINRECON_CACHE" in caplog.text


def test_too_many_angles_are_refused(small):
    with pytest.raises(InputError, match="3 angles"):
        system_matrix(small, angles=3)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_users_matrix_reconstructs_like_ours(matrix, small, scans, tmp_path, layout):
    sparse.save_npz(tmp_path / "a.npz", sparse.vstack(matrix.angles, layout, float), compressed=False)
    own = read_matrix(tmp_path / "a.npz", small)
    settings = MlemSettings(iterations=3, keep_rim=True)
    np.testing.assert_allclose(mlem(scans, own, settings)[0].data, mlem(scans, matrix, settings)[0].data, 1e-5)
    assert own.digest != matrix.digest


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a.T, "transpose"),
        (lambda a: a[:-1], "2736 rows an angle"),
        (lambda a: -a, "negative"),
        (lambda a: a * np.nan, "NaN"),
        (lambda a: a * 0, "only zeros"),
        (lambda a: a * 1j, "complex"),
    ],
)
def test_faulty_matrices_are_refused(matrix, small, tmp_path, change, message):
    sparse.save_npz(tmp_path / "a.npz", change(matrix.angles[0]), compressed=False)
    with pytest.raises(InputError, match=rf"a\.npz.*{message}"):
        read_matrix(tmp_path / "a.npz", small)


def test_other_files_are_refused(matrix, small, tmp_path):
    np.savez(tmp_path / "dense.npz", np.ones((3, 3)))
    np.save(tmp_path / "plain.npy", np.ones((3, 3)))
    stray = matrix.angles[0].copy()
    stray.indices[0] = 10**6
    sparse.save_npz(tmp_path / "stray.npz", stray, compressed=False)
    for name in ("dense.npz", "plain.npy", "stray.npz"):
        with pytest.raises(InputError, match="not a sparse matrix"):
            read_matrix(tmp_path / name, small)
    with pytest.raises(InputError, match="No such file"):
        read_matrix(tmp_path / "absent.npz", small)
