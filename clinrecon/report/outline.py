"""Which sections a report has, in which order."""

from collections.abc import Callable

from clinrecon import __version__
from clinrecon.core.registry import Registry
from clinrecon.core.text import counted
from clinrecon.report.context import Context
from clinrecon.report.model import Report, Section
from clinrecon.report.wording import DOT

_HERE = "clinrecon.report.sections"

SECTIONS: Registry[Callable[[Context], Section]] = Registry(
    "report_section",
    {
        "verdict": f"{_HERE}.verdict:verdict",
        "cases": f"{_HERE}.cases:cases",
        "endpoint": f"{_HERE}.endpoint:endpoint",
        "sweep": f"{_HERE}.sweep:sweep",
        "arms": f"{_HERE}.perfusion_summary:perfusion_summary",
        "lesions": f"{_HERE}.lesions:lesions",
        "cost": f"{_HERE}.whole_arm:cost",
        "images": f"{_HERE}.images:images",
        "images.spect": f"{_HERE}.perfusion:perfusion_images",
        "diagnosis": f"{_HERE}.diagnosis:diagnosis",
        "readers": "clinrecon.report.readers.document:reader_study",
        "results": f"{_HERE}.results:results",
        "distances": f"{_HERE}.whole_arm:distances",
        "agreement": f"{_HERE}.agreement:agreement",
        "ranking": f"{_HERE}.ranking:ranking",
        "prediction": f"{_HERE}.ranking:prediction",
        "per_case": f"{_HERE}.per_case:per_case",
        "methods": f"{_HERE}.methods:methods",
        "provenance": f"{_HERE}.methods:provenance",
    },
)
"""A section named ``images.spect`` takes the place of ``images`` in studies of that modality."""

_OPENING = (
    "verdict",
    "cases",
    "endpoint",
    "sweep",
    "arms",
    "lesions",
    "cost",
    "images",
    "diagnosis",
    "readers",
    "results",
    "distances",
    "agreement",
    "ranking",
    "prediction",
)
_CLOSING = ("per_case", "methods", "provenance")


def outline(modality: str) -> list[str]:
    """The names of the sections. Any that is registered but not placed here comes before the closing ones."""
    registered = list(SECTIONS)
    added = [name for name in registered if "." not in name and name not in _OPENING + _CLOSING]
    names = [*_OPENING, *added, *_CLOSING]
    return [f"{name}.{modality}" if f"{name}.{modality}" in registered else name for name in names]


def compose(context: Context) -> Report:
    record, study = context.record, context.study
    sections = [SECTIONS[name](context) for name in outline(record.modality)]
    subjects = study.rows["subject"].nunique() or len({case.subject for case in record.cases if case.images_kept})
    facts = [
        record.modality.upper(),
        counted(subjects, "phantom" if record.simulated else "subject"),
        counted(len(study.conditions), "condition") if len(study.conditions) > 1 else "",
        f"{counted(len(study.methods) - 1, 'method')} against {record.reference}" if study.methods[1:] else "",
        record.analyses[-1].date[:10],
    ]
    marks = ["Simulated phantoms, not patients" if record.simulated else "", record.banner]
    footer = f"clinrecon {__version__}{DOT}Research use only"
    kept = [section for section in sections if section.blocks]
    return Report(record.name, DOT.join(filter(None, facts)), list(filter(None, marks)), footer, kept)
