"""The cohort of brain phantoms."""

from clinrecon.cohorts.case import CaseData
from clinrecon.cohorts.kinds import Phantom
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.mri.phantom import CHANNELS, DEFAULT_SHAPE, REGIONS, brain_phantom


def _simulate(seed: int, settings: CohortSettings) -> CaseData:
    return CaseData(*brain_phantom(seed, shape=settings.shape or DEFAULT_SHAPE, slice_mm=settings.slice_mm))


BRAIN = Phantom(
    _simulate,
    CHANNELS,
    REGIONS,
    "Each is a procedural skull-stripped brain with folded cortex, ventricles, texture, a bias field and "
    "noise, and holds one glioma with oedema, a core and an enhancing rim. The labels are the simulated "
    "truth.",
)
