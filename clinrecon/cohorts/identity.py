"""Which data a cohort or a case stands for."""

from os import PathLike

from clinrecon.cohorts.case import Case
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.hashing import digest, file_digest


def case_digest(case: Case) -> str:
    """Changes with anything that decides the case's voxels. A missing file is left for ``load`` to report."""
    files = [file_digest(path) if path.is_file() else None for path in case.files]
    return digest(files, case.recipe, case.channels, case.regions)


def at_path(settings: CohortSettings | None, path: str | PathLike[str]) -> CohortSettings:
    """``settings`` for ``--data``: how files are read is kept, and what described other cases is dropped."""
    dropped = {"source", "path", "shape", "slice_mm", "contrast"} | (
        {"cases"} if settings and settings.source else set()
    )
    kept = settings.model_dump(exclude=dropped, exclude_unset=True) if settings else {}
    return CohortSettings.model_validate(kept | {"path": path})
