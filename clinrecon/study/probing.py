"""A probe's work on one case: a changed twin of the case goes through every arm beside it."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from clinrecon.cohorts.case import CaseData
from clinrecon.core.hashing import derive_seed, digest
from clinrecon.measures.measure import Probe, Value
from clinrecon.study.arm import ArmWork, measure_identity
from clinrecon.study.scan import Scan


class Probing:
    """The twin keeps the case's name, and so its mask, phase and noise. Its images are stored as any others."""

    def __init__(self, probe: Probe[Any], scan: Scan) -> None:
        self._probe, self._scan = probe, scan
        recipe = digest(scan.digest, measure_identity(probe))
        self._twin = Scan(scan.context, replace(scan.case, load=self._load, files=(), recipe=recipe))
        self._reference: ArmWork | None = None

    def measure(self, work: ArmWork) -> list[Value]:
        """The values of an arm. The reference arm comes first."""
        twin = ArmWork(self._twin, work.arm, self._reference, self._probe.folder)
        self._reference = self._reference or twin
        twin.reconstruct()
        key = digest("probed", work.image_key, twin.image_key)
        return work.values(key, lambda: self._probe.read(self._design, work.aligned.image, twin.aligned.image))

    @cached_property
    def _design(self) -> Any:
        data = self._scan.data
        return self._probe.design(data.image, data.labels, derive_seed(self._probe.folder, self._scan.seed))

    def _load(self) -> CaseData:
        data = self._scan.data
        return data.with_image(self._probe.alter(self._design, data.image))
