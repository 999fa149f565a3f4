"""Cardiac SPECT studies: conditions are cut from each case's whole scan, or the images are taken as they are."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from pydantic import Field

from clinrecon.cohorts import Cohort
from clinrecon.cohorts.case import CaseData
from clinrecon.cohorts.perfusion import perfusion_cohort
from clinrecon.cohorts.projections import ProjectionData, has_projections
from clinrecon.cohorts.torso import Simulation
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import code_digest, derive_seed, digest
from clinrecon.core.record import REFERENCE, StageRecord
from clinrecon.core.settings import UserPath
from clinrecon.measures.perfusion import Perfusion
from clinrecon.networks.inference import default_device
from clinrecon.spect.acquisition import Camera, SpectAcquisition, SpectCondition, reconstruct_together
from clinrecon.spect.mlem import MlemSettings
from clinrecon.spect.projector import BATCH
from clinrecon.spect.scanner import load_scanner
from clinrecon.study.examiner import Examiner
from clinrecon.study.methods.foreign import Foreign
from clinrecon.study.methods.method import Method
from clinrecon.study.methods.mlem import WholeScanMlem
from clinrecon.study.methods.stored import Stored, Unchanged
from clinrecon.study.methods.truth import Truth, has_truth
from clinrecon.study.parts import Acquired
from clinrecon.study.perfusion.cases import with_attributes
from clinrecon.study.perfusion.examiner import PerfusionExaminer
from clinrecon.study.perfusion.settings import StudyPerfusion
from clinrecon.study.protocol import Protocol


class SpectProtocol(Protocol):
    """A study of myocardial perfusion scans."""

    conditions: dict[str, SpectCondition] = Field({"acquired": SpectCondition()}, min_length=1)
    """The shorter or weaker scans, by name. `{}` simulates nothing, and is all that images allow."""
    scanner: UserPath | None = None
    """The camera's geometry as a YAML file. By default, the bundled 19-pinhole camera."""
    matrix: UserPath | None = None
    """Your own system matrix for your own projections, in place of the one that the geometry gives."""
    simulation: Simulation = Simulation()
    """The phantoms and their scans, where the cohort is `source: phantom`."""
    reference: MlemSettings = MlemSettings()
    """How the reference arm is made from all of a case's projections. The plain reconstruction that `python` and
    `onnx` methods start from is made in the same way, from the condition's."""
    perfusion: StudyPerfusion = StudyPerfusion()
    """The perfusion measures' settings, per-case overrides and normal limits."""

    cases_at_once: ClassVar[int] = BATCH

    @cached_property
    def camera(self) -> Camera:
        return Camera(load_scanner(self.scanner), self.matrix, self.reference, default_device().type, alike=True)

    @property
    def whole_angles(self) -> int:
        """The angles of a whole scan."""
        return (self.cohort.source and self.simulation.angles) or self.camera.angles

    def open_cohort(self) -> Cohort:
        cohort = perfusion_cohort(self.cohort, self.simulation, self.camera, seed=self.seed)
        self._check_fit(cohort)
        return with_attributes(cohort, self.perfusion)

    def _check_fit(self, cohort: Cohort) -> None:
        if len(channels := cohort.cases[0].channels) > 1:
            cause = f"the cases have the channels {', '.join(channels)}, and a SPECT case is one image"
            raise InputError(cause, "Give each scan its own row, with its file in the column `image`.")
        available = self.whole_angles if has_projections(cohort) else 0
        for name, condition in self.conditions.items():
            if condition.simulates and not available:
                cause = f"condition {name} is cut from projections, and the cohort holds reconstructed images"
                raise InputError(cause, "Give projections, or start from the protocol spect_patients.")
            if (condition.angles or 0) > available:
                cause = f"condition {name} asks for {condition.angles} angles of a scan that has {available}"
                raise InputError(cause, "Ask for fewer.")

    def arms(self, cohort: Cohort) -> dict[str, Method]:
        """Where only perfusion is measured, which ignores the intensity scale, no method's scale is checked."""
        arms: dict[str, Method] = {
            REFERENCE: WholeScanMlem(**dict(self.reference)) if has_projections(cohort) else Stored()
        }
        any_scale = all(
            m.any_scale if isinstance(m, Perfusion) else "scan_time" in m.definitions() for m in self.measures
        )
        for name, method in self.methods.items():
            if any_scale and isinstance(method, Foreign) and method.intensity is None:
                arms[name] = method.model_copy(update={"intensity": "none"})
            elif has_truth(cohort.cases[0]) or not isinstance(method, Truth):
                arms[name] = method
        return arms

    def examiner(self, arms: Mapping[str, Method]) -> Examiner | None:
        metrics = [name for measure in self.measures if isinstance(measure, Perfusion) for name in measure.metrics]
        return PerfusionExaminer(self.perfusion, metrics, arms) if metrics or self.reader_study else None

    def acquire(self, data: CaseData, condition: str, seed: int) -> Acquired:
        if not isinstance(data, ProjectionData):
            return Unchanged(data.image)
        settings = self.conditions.get(condition, SpectCondition())
        return settings.acquire(data.projections(), self.camera, seed=derive_seed("thinning", seed))

    def reconstruct_plainly(self, acquisitions: Sequence[Acquired]) -> None:
        reconstruct_together([each for each in acquisitions if isinstance(each, SpectAcquisition)], self.reference)

    def condition_identity(self, condition: str) -> str:
        settings = self.conditions.get(condition, SpectCondition())
        return digest(settings.model_dump(), self.camera.digest, code_digest(SpectCondition.__module__))

    def describe(self, condition: str) -> StageRecord:
        settings = self.conditions[condition]
        if not settings.simulates:
            return StageRecord(description="Nothing was removed: the scans were used as acquired.")
        angles = {None: "Every angle of the scan was", 1: "The scan's first angle was"}.get(
            settings.angles, f"The scan's first {settings.angles} angles were"
        )
        counts = "with all its counts"
        if settings.fraction < 1:
            counts = f"and thinned binomially to {settings.fraction:.0%} of the dose or time"
        shared = "These counts are part of the reference's, so the two arms share some noise."
        whole = self.whole_angles
        return StageRecord(
            description=f"{angles} kept{',' * (settings.fraction == 1)} {counts}. {shared}",
            sampling_fraction=settings.fraction * (settings.angles or whole) / whole,
        )
