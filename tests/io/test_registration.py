from dataclasses import replace

import numpy as np
import pytest

from clinrecon.core.errors import InputError
from clinrecon.io.registration import register
from clinrecon.mri.phantom import brain_phantom
from tests.io.builders import motion


def scan(seed, shape=(90, 120, 40)):
    return brain_phantom(seed, shape=shape, slice_mm=140 / shape[2])[0].select(["t1"])


@pytest.fixture(scope="module")
def reference():
    return scan(3)


def test_a_known_motion_is_recovered_from_a_scan_on_another_grid(reference):
    moved = motion((6, -4, 9), (25, -8, 40))
    second = scan(3, (100, 130, 45))
    second = replace(second, data=second.data * 7, affine=moved @ second.affine)
    found = register(second, reference)
    corners = np.array([(*(120 * np.array(corner) - 60), 1) for corner in np.ndindex(2, 2, 2)]).T
    assert np.abs(found.matrix @ moved @ corners - corners).max() < 0.5
    assert found.rotation_degrees == pytest.approx(np.linalg.norm((6, -4, 9)), abs=0.3)
    assert found.apply(second).data is second.data
    np.testing.assert_array_equal(register(second, reference).matrix, found.matrix)


def test_an_aligned_scan_is_left_alone(reference):
    np.testing.assert_array_equal(register(reference, reference).matrix, np.eye(4))


def test_another_patient_fails_the_check(reference):
    with pytest.raises(InputError, match="registration failed: the correlation"):
        register(scan(4), reference)
