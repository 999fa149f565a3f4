"""What a protocol will compute, worked out and checked before any image is."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from clinrecon.cohorts import Cohort
from clinrecon.cohorts.case import Case
from clinrecon.core.errors import InputError, suggest
from clinrecon.core.files import Stamps, stamps
from clinrecon.core.metrics.imaging import AGREEMENT
from clinrecon.core.record import REFERENCE
from clinrecon.core.settings import Settings
from clinrecon.networks.weights import Weights
from clinrecon.stats.check import check_analysis
from clinrecon.study.examiner import Examiner
from clinrecon.study.measure_checks import check_measures
from clinrecon.study.methods.method import Method
from clinrecon.study.parts import Arm, Part, Setting
from clinrecon.study.protocol import Protocol


@dataclass(frozen=True)
class Plan:
    """A protocol with its cases listed and its networks loaded.

    Attributes:
        kept: The cases whose images stay.
        shared_files: The files that the protocol names, such as masks, as they were before any was read.
    """

    protocol: Protocol
    cohort: Cohort
    kept: frozenset[str]
    shared_files: Stamps = field(default_factory=dict)

    @cached_property
    def methods(self) -> dict[str, Method]:
        """Every method by name, the reference first."""
        return self.protocol.arms(self.cohort)

    @cached_property
    def examiner(self) -> Examiner | None:
        return self.protocol.examiner(self.methods)

    @cached_property
    def arms(self) -> list[tuple[str, str]]:
        """Each (condition, method) in the order of computing. The reference's condition is empty."""
        return [("", REFERENCE)] + [
            (condition, name)
            for condition in self.protocol.conditions
            for name, method in self.methods.items()
            if name != REFERENCE and (method.conditions is None or condition in method.conditions)
        ]

    @property
    def parts(self) -> list[Part]:
        return [*self.methods.values(), *filter(None, [self.protocol.segmenter])]

    @property
    def networks(self) -> list[Weights]:
        return [weights for part in self.parts for weights in part.networks()]

    @property
    def channels(self) -> list[str]:
        return list(dict.fromkeys(channel for case in self.cohort.cases for channel in case.channels))

    @property
    def regions(self) -> tuple[str, ...]:
        """The regions that every arm is segmented into."""
        return self.protocol.segmenter.regions if self.protocol.segmenter else ()

    @property
    def labelled(self) -> tuple[str, ...]:
        """The regions that the cohort's labels mark."""
        return tuple(dict.fromkeys(region for case in self.cohort.cases for region in case.regions))

    @property
    def metrics(self) -> dict[str, list[str]]:
        """Each metric that the study can give, with its targets."""
        unlabelled = not all(case.regions for case in self.cohort.cases)
        return {
            metric: measure.targets(self.channels, self.regions if "regions" in measure.needs else self.labelled)
            for measure in self.protocol.measures
            for metric in measure.definitions()
            if unlabelled or not metric.endswith(AGREEMENT)
        }

    @cached_property
    def forecast(self) -> list[str]:
        """What the methods will do before the first case."""
        cases = self.cohort.cases
        return [line for name, m in self.methods.items() for line in m.forecast(Setting(name, self.protocol, cases))]

    def prepare(self, directory: Path, *, progress: bool = False) -> None:
        """Train or tune the arms that ask for it, unless ``directory`` holds the results. It precedes any case."""
        for name, method in self.methods.items():
            method.prepare(Setting(name, self.protocol, self.cohort.cases, directory, progress))

    def arms_of(self, cases: tuple[Case, ...], method: str | None = None) -> list[Arm]:
        return [Arm(case, *arm) for case in cases for arm in self.arms if method in (None, arm[1])]


def make_plan(protocol: Protocol) -> Plan:
    """List the cases, load the networks, and refuse whatever can be seen to be wrong without reading a voxel."""
    shared_files = stamps(_files(protocol))
    cohort = protocol.open_cohort()
    cases = cohort.cases
    plan = Plan(protocol, cohort, _kept(protocol, [case.name for case in cases]), shared_files)
    for name, method in plan.methods.items():
        method.check(plan.arms_of(cases, name))
    _ = plan.forecast
    if protocol.segmenter:
        protocol.segmenter.check(plan.arms_of(cases))
    if plan.examiner is None and (needy := [m for m in protocol.measures if "examiner" in m.needs]):
        names = ", ".join(name for measure in needy for name in measure.definitions())
        raise InputError(f"a study of {protocol.modality} cannot measure {names}", "Remove them from `measures`.")
    _ = plan.networks
    if plan.labelled and plan.regions and not set(plan.labelled) & set(plan.regions):
        cause = f"the segmenter finds {', '.join(plan.regions)}, and the labels mark {', '.join(plan.labelled)}"
        raise InputError(cause, "Give the regions the same names, or set cohort.use_labels to false.")
    check_analysis(
        protocol.analysis,
        conditions=protocol.conditions,
        methods=plan.methods,
        metrics=plan.metrics,
        targets=plan.metrics,
        attributes=[case.attributes for case in cases],
    )
    check_measures(protocol, plan.channels)
    return plan


def _files(value: object) -> Iterator[Path]:
    if isinstance(value, Path) and value.is_file():
        yield value
    elif isinstance(value, Settings):
        yield from _files([getattr(value, name) for name in type(value).model_fields])
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _files(item)


def _kept(protocol: Protocol, names: list[str]) -> frozenset[str]:
    choice = protocol.keep_images
    if not isinstance(choice, tuple):
        return frozenset(names[: choice if isinstance(choice, int) else {"all": None, "none": 0}[choice]])
    for name in set(choice) - set(names):
        raise InputError(f"keep_images names no case of the cohort: '{name}'", suggest(name, names[:20]))
    return frozenset(choice)
