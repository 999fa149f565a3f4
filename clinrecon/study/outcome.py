"""All that remains of a case once its images are released."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field
from typing import Self

from clinrecon.cohorts.case import Case
from clinrecon.core.errors import InputError
from clinrecon.measures import Value
from clinrecon.networks.inference import out_of_memory
from clinrecon.study.arm import Summary
from clinrecon.study.examiner import ArmName, Findings, Json
from clinrecon.study.faults import stops_the_run
from clinrecon.study.scan import Screening

NO_MEMORY = "memory ran out"


@dataclass(frozen=True)
class Failure:
    """``error`` is the whole message, and ``cause`` the part that cannot identify a patient."""

    condition: str
    method: str
    stage: str
    error: str
    cause: str


@dataclass
class Outcome:
    """One case's results. ``device`` and ``precision`` are those of the process that computed them."""

    case: Case
    device: str = ""
    precision: str = ""
    digest: str = ""
    screening: Screening = field(default_factory=Screening)
    values: dict[ArmName, list[Value]] = field(default_factory=dict)
    images: dict[ArmName, Summary] = field(default_factory=dict)
    segmentations: list[Summary] = field(default_factory=list)
    findings: Findings | None = None
    shares: dict[tuple[str, ArmName], str] = field(default_factory=dict)
    """By table and arm, the store's key of what the case adds to a measure of the whole arm."""
    entries: list[str] = field(default_factory=list)
    """The store's entries that make up those shares."""
    failures: list[Failure] = field(default_factory=list)

    @contextmanager
    def attempt(self, stage: str, arm: ArmName = ("", "")) -> Iterator[None]:
        """Record an error in the block as a failure, unless it is no fault of the case, as a full disk is not."""
        try:
            yield
        except InputError as error:
            self.failures.append(Failure(*arm, stage, str(error), error.cause))
        except Exception as error:
            if stops_the_run(error):
                raise
            kind = type(error).__name__
            message, cause = f"{kind}: {error}", f"an unexpected {kind} was raised"
            if out_of_memory(error):
                message, cause = f"Memory ran out. Use fewer workers, or a larger machine. {message}", NO_MEMORY
            self.failures.append(Failure(*arm, stage, message, cause))

    def to_json(self) -> Json:
        return {
            **{name: getattr(self, name) for name in _PLAIN},
            "screening": astuple(self.screening),
            "values": [(arm, list(map(astuple, values))) for arm, values in self.values.items()],
            "images": list(self.images.items()),
            "findings": self.findings and (self.findings.facts, list(self.findings.arms.items())),
            "shares": list(self.shares.items()),
            "failures": list(map(astuple, self.failures)),
        }

    @classmethod
    def from_json(cls, case: Case, content: Json) -> Self:
        (excluded, outside), found = content["screening"], content["findings"]
        return cls(
            case,
            **{name: content[name] for name in _PLAIN},
            screening=Screening(excluded, tuple(outside)),
            values={tuple(arm): [Value(*row) for row in rows] for arm, rows in content["values"]},
            images={tuple(arm): summary for arm, summary in content["images"]},
            findings=found and Findings(case, found[0], {tuple(arm): summary for arm, summary in found[1]}),
            shares={(table, tuple(arm)): key for (table, arm), key in content["shares"]},
            failures=[Failure(*row) for row in content["failures"]],
        )


_PLAIN = ("device", "precision", "digest", "segmentations", "entries")
