"""A scan of a phantom, with attenuation, scatter and Poisson noise."""

from typing import Annotated

import numpy as np
from pydantic import Field

from clinrecon.core.hashing import derive_seed
from clinrecon.core.settings import Settings
from clinrecon.spect.phantom import TorsoPhantom
from clinrecon.spect.projections import Projections
from clinrecon.spect.rays import trace
from clinrecon.spect.scanner import Scanner


class AcquisitionSettings(Settings):
    """How a phantom is scanned. Every angle lasts as long as a one-angle scan."""

    myocardial_counts: Annotated[float, Field(gt=0, le=1e9)] = 500_000
    """Unscattered counts expected from the left ventricle's wall at the first angle, over all pinholes."""
    scatter_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.3
    """The scattered share of the first angle's counts."""


def expected_counts(
    phantom: TorsoPhantom,
    scanner: Scanner,
    settings: AcquisitionSettings | None = None,
    *,
    angles: int | None = None,
) -> Projections:
    """The noise-free scan at the scanner's first ``angles`` angles (by default all)."""
    settings = settings or AcquisitionSettings()
    primary, scatter = trace(phantom.activity, phantom.attenuation, scanner, scanner.angle_count(angles))
    wall, _ = trace(phantom.wall_activity, phantom.attenuation, scanner, 1)
    odds = settings.scatter_fraction / (1 - settings.scatter_fraction)
    total = primary + scatter * (odds * primary[0].sum() / scatter[0].sum())
    return Projections(total * (settings.myocardial_counts / wall.sum()), scanner.digest)


def simulate(
    phantom: TorsoPhantom,
    scanner: Scanner,
    settings: AcquisitionSettings | None = None,
    *,
    angles: int | None = None,
    seed: int = 0,
) -> Projections:
    """A noisy scan. Fewer ``angles`` give exactly the first angles of the whole scan, at less cost.

    The noise depends on both the phantom and ``seed``: change ``seed`` for a repeat scan.
    """
    expected = expected_counts(phantom, scanner, settings, angles=angles)
    rng = np.random.default_rng(derive_seed("spect noise", phantom.recipe, seed))
    return Projections(rng.poisson(expected.counts).astype(np.float32), scanner.digest)
