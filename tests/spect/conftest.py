"""A coarse copy of the bundled scanner, which keeps most tests quick."""

import pytest

from clinrecon.spect.matrix import system_matrix
from clinrecon.spect.phantom import torso_phantom
from clinrecon.spect.scanner import Detector, Grid, load_scanner
from clinrecon.spect.simulate import simulate


@pytest.fixture(scope="session")
def scanner():
    return load_scanner()


@pytest.fixture(scope="session")
def small(scanner):
    changes = {
        "grid": Grid(shape=(24, 22, 16), voxel_mm=12),
        "detector": Detector(pixels=12, pitch_mm=6.5),
        "angles_deg": (0.0, 10.0),
    }
    return scanner.model_copy(update=changes)


@pytest.fixture
def matrix(small):
    return system_matrix(small)


@pytest.fixture(scope="session")
def scans(small):
    return [simulate(torso_phantom(seed, small.grid), small) for seed in range(5)]
