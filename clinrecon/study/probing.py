"""A probe's work on one case: a changed twin of the case goes through every arm beside it."""

from dataclasses import replace
from functools import cache
from typing import Any

from clinrecon.cohorts.case import CaseData
from clinrecon.core.hashing import derive_seed, digest
from clinrecon.measures.measure import Probe, Value
from clinrecon.study.arm import ArmWork, measure_identity
from clinrecon.study.scan import Scan


class Probing:
    """The twin keeps the case's name, and so its mask, phase and noise. Its images are stored as any others."""

    def __init__(self, probe: Probe[Any], scan: Scan) -> None:
        # Closures, since the twin must not refer to this object: a cycle would keep the case's images in memory.
        seed = derive_seed(probe.folder, scan.seed)
        design = cache(lambda: probe.design(scan.data.image, scan.data.labels, seed))

        def load() -> CaseData:
            return scan.data.with_image(probe.alter(design(), scan.data.image))

        self._probe, self._design = probe, design
        recipe = digest(scan.digest, measure_identity(probe))
        self._twin = Scan(scan.context, replace(scan.case, load=load, files=(), recipe=recipe))
        self._reference: ArmWork | None = None

    def measure(self, work: ArmWork) -> list[Value]:
        """The values of an arm. The reference arm comes first."""
        twin = ArmWork(self._twin, work.arm, self._reference, self._probe.folder)
        self._reference = self._reference or twin
        twin.reconstruct()
        key = digest("probed", work.image_key, twin.image_key)
        return work.values(key, lambda: self._probe.read(self._design(), work.aligned.image, twin.aligned.image))
