"""What all the cases of a run share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from platform import python_version
from time import perf_counter

from clinrecon import __version__
from clinrecon.core.files import first_changed
from clinrecon.core.hashing import digest
from clinrecon.core.rundir import RunDirectory
from clinrecon.networks.inference import default_device, has_bf16
from clinrecon.study.faults import REPEAT, RunStopped
from clinrecon.study.parts import Part
from clinrecon.study.plan import Plan
from clinrecon.study.store import Store

_LIBRARIES = ("torch", "monai", "numpy", "scipy", "nibabel", "pydicom", "SimpleITK")


@dataclass
class Context:
    """A plan, where its results go, and the time that each stage has taken."""

    plan: Plan
    directory: RunDirectory
    timings: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    _inner: float = 0

    @cached_property
    def store(self) -> Store:
        return Store(self.directory.store)

    @cached_property
    def libraries(self) -> dict[str, str]:
        return {name: version(name) for name in _LIBRARIES}

    @property
    def versions(self) -> dict[str, str]:
        return {"clinrecon": __version__, "python": python_version(), **self.libraries}

    @cached_property
    def environment(self) -> str:
        """What decides every result besides clinrecon's own code."""
        return digest(self.libraries, default_device().type)

    @cached_property
    def precision(self) -> str:
        """The precision that networks try first."""
        return "bf16" if self.plan.protocol.precision == "auto" and has_bf16(default_device()) else "fp32"

    @cached_property
    def _identities(self) -> dict[int, str]:
        return {id(part): part.identity(self.store) for part in self.plan.parts}

    @cached_property
    def conditions(self) -> dict[str, str]:
        """Each condition's identity, with the reference's under the empty name."""
        protocol = self.plan.protocol
        return {name: protocol.condition_identity(name) for name in ("", *protocol.conditions)}

    def identity(self, part: Part) -> str:
        """The part's identity when it was first asked for."""
        return self._identities[id(part)]

    def require_unchanged(self) -> None:
        """Stop the run if a file that all cases share has changed under it."""
        if path := first_changed(self.plan.shared_files):
            raise RunStopped(f"{path}: this file changed during the run. {REPEAT}")

    def add_timings(self, timings: Mapping[str, float]) -> None:
        """Count the time of a worker or a shard."""
        for stage, seconds in timings.items():
            self.timings[stage] += seconds

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Add the block's time to ``stage``, less that of any stage timed inside it."""
        start, before = perf_counter(), self._inner
        try:
            yield
        finally:
            elapsed = perf_counter() - start
            self.timings[stage] += elapsed - (self._inner - before)
            self._inner = before + elapsed
