"""Fixtures for every test."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

from clinrecon.cli.app import main
from clinrecon.spect.scanner import load_scanner

DATA = Path(os.environ.get("CLINRECON_DATA", Path(__file__).parents[2] / "shared" / "data"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not DATA.is_dir():
        stop = pytest.fail if os.environ.get("CLINRECON_REQUIRE_DATA") else pytest.skip
        stop("no development data: set CLINRECON_DATA to its folder")


@pytest.fixture(scope="session")
def data():
    """The development data. Mark the tests that use it with ``real_data``."""
    return DATA


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLINRECON_CACHE", os.environ.get("CLINRECON_CACHE") or str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def coarse_scanner_file(tmp_path_factory):
    """The bundled scanner with 8 mm voxels and two angles."""
    path = tmp_path_factory.mktemp("camera") / "camera.yaml"
    coarse = {
        "grid": {"shape": [36, 36, 26], "voxel_mm": 8},
        "detector": {"pixels": 16, "pitch_mm": 4.92},
        "angles_deg": [0, 10],
    }
    path.write_text(yaml.safe_dump(load_scanner().model_dump(mode="json") | coarse))
    return path


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run ``clinrecon`` with the given arguments in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["clinrecon", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run
