"""SPECT cases that hold projections and no image, and the user's own as a cohort."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.kinds import Cohort, Layout
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.errors import InputError
from clinrecon.io.folders import children, has_suffix
from clinrecon.spect.projections import SUFFIXES, Projections, read_projections
from clinrecon.spect.scanner import Scanner
from clinrecon.spect.truth import TorsoTruth


@dataclass(frozen=True, kw_only=True)
class ProjectionData(CaseData):
    """``image`` is a phantom's true activity; for a patient it is blank, and only gives the scanner's grid.

    Attributes:
        projections: The whole scan. A phantom's is simulated at the first call.
    """

    projections: Callable[[], Projections]
    truth: TorsoTruth | None = None


class ProjectionCase(Case):
    """A case whose ``load`` gives ``ProjectionData``."""


def has_projections(cohort: Cohort) -> bool:
    return isinstance(cohort.cases[0], ProjectionCase)


def projection_case(name: str, subject: str, path: Path, scanner: Scanner) -> ProjectionCase:
    return ProjectionCase(name, subject, partial(_load, path, scanner), files=(path,), recipe=scanner.digest)


def _load(path: Path, scanner: Scanner) -> ProjectionData:
    scan = read_projections(path, scanner)
    return ProjectionData(scanner.grid.volume(np.zeros(scanner.grid.size, np.float32)), projections=lambda: scan)


def projection_files(scanner: Scanner, *, besides: Path | None) -> Layout:
    """A folder with one projection file per case, which may hold the system matrix ``besides``. Or one such file."""

    def files(root: Path) -> list[Path]:
        paths = children(root) if root.is_dir() else [root]
        return [path for path in paths if has_suffix(path, SUFFIXES) and path.resolve() != besides]

    def list_cases(root: Path, settings: CohortSettings) -> list[Case]:
        return [projection_case(path.stem, path.stem, path, scanner) for path in files(root)]

    return Layout(lambda root: bool(files(root)), list_cases, "one projection file each, taken to be one subject each")


def as_projections(cohort: Cohort, scanner: Scanner) -> Cohort:
    """The cohort with its files read as projections, if that is what they are."""
    raw = [case for case in cohort.cases if len(case.files) == 1 and has_suffix(case.files[0], SUFFIXES)]
    if not raw:
        return cohort
    cases = []
    for case in cohort.cases:
        if case in raw:
            read = projection_case(case.name, case.subject, case.files[0], scanner)
            cases.append(replace(read, attributes=case.attributes))
        elif case.files:
            cause = "some cases are projections and others are images, so their reference arms would differ in kind"
            raise InputError(cause, "Study them apart.", case.files[0])
        else:  # Its own loader says which file is missing.
            cases.append(ProjectionCase(**vars(case)))
    return replace(cohort, cases=tuple(cases), module=__name__)
