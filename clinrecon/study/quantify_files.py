"""What ``clinrecon quantify`` leaves in its run directory."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from clinrecon.core.codes import case_codes
from clinrecon.core.files import atomic, write_text
from clinrecon.core.hashing import file_digest
from clinrecon.core.record import REFERENCE, CaseRecord, RunRecord, StageRecord
from clinrecon.core.rundir import FAILURE_COLUMNS, MEASUREMENT_COLUMNS, RunDirectory
from clinrecon.io.nifti import write_nifti
from clinrecon.io.tables import write_table
from clinrecon.measures.cardiac.limits import MATCHED
from clinrecon.measures.measure import Value
from clinrecon.report.cardiac.document import METHOD, CasePage, perfusion_report
from clinrecon.report.cardiac.figures import Perfusion, case_figure
from clinrecon.report.figures.style import drawing
from clinrecon.report.render import to_html, to_pdf
from clinrecon.study.examine import Examined, Failure, QuantifySettings
from clinrecon.study.scan_list import Scan

CONDITION = "acquired"
_MASK, _GEOMETRY, _FIGURE = _CASE_FILES = ("myocardium.nii.gz", "ventricle.json", "perfusion.svg")


@dataclass(frozen=True)
class Measured:
    """One scan's results. ``notes`` are whole sentences, free of identifiers."""

    found: Examined
    code: str
    perfusion: Perfusion
    values: list[Value]
    notes: list[str]


def describe(
    scans: Sequence[Scan],
    cases: Sequence[Measured],
    settings: QuantifySettings,
    limits: Path | None,
    *,
    simulated: bool,
) -> RunRecord:
    kinds = {case.found.scan.name: case.found.kind.model_dump(include=set(MATCHED)) for case in cases}
    codes = case_codes([(scan.name, scan.subject) for scan in scans])
    records = [
        CaseRecord(
            name=scan.name,
            subject=scan.subject,
            code=code,
            subject_code=subject_code,
            attributes={key: value for key, value in kinds.get(scan.name, scan.attributes).items() if value},
            digest=file_digest(scan.path) if scan.name in kinds else "",
        )
        for scan, (code, subject_code) in zip(scans, codes, strict=True)
    ]
    metrics = {value.metric for case in cases for value in case.values}
    notes = []
    if unscored := [case.code for case in cases if not case.perfusion.scores]:
        reason = f"no limits match {', '.join(unscored)}" if limits else "none were given"
        notes.append(f"Defect size, defect extent, TPD and scores need normal limits, and {reason}.")
    return RunRecord(
        command="quantify",
        name="quantify",
        modality="spect",
        protocol={"settings": settings.model_dump(), "limits": limits and file_digest(limits)},
        simulated=simulated,
        cases=records,
        regions=["LV", "RV"],
        conditions={CONDITION: StageRecord(description="The scans were measured as given.")},
        methods={REFERENCE: StageRecord(description=METHOD)},
        definitions={name: text for name, text in settings.definitions().items() if name in metrics},
        notes=notes,
        versions={name: version(name) for name in ("clinrecon", "numpy", "scipy")},
        device="cpu",
    )


def write_results(
    directory: RunDirectory, record: RunRecord, cases: Sequence[Measured], failed: Sequence[Failure]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Replace any earlier result, and return the measurements and the failures."""
    known = {case.name: case for case in record.cases}
    rows = [
        (scan.subject, scan.name, CONDITION, REFERENCE, v.target, v.metric, v.value, case.code, v.note)
        for case, scan in ((case, case.found.scan) for case in cases)
        for v in case.values
    ]
    errors = [(f.scan.name, "", "", f.stage, str(f.error), known[f.scan.name].code, f.error.cause) for f in failed]
    measurements = pd.DataFrame(rows, columns=MEASUREMENT_COLUMNS)
    failures = pd.DataFrame(errors, columns=FAILURE_COLUMNS)
    pages = [_page(case, known[case.found.scan.name]) for case in cases]
    report = perfusion_report(record, pages, dict(zip(failures["code"], failures["cause"], strict=True)))
    html, pdf = to_html(report), to_pdf(report)

    _remove_earlier(directory)
    directory.write_record(record)
    for case, page in zip(cases, pages, strict=True):
        folder = directory.case(case.found.scan.name)
        write_nifti(folder / _MASK, case.found.ventricle.myocardium(case.found.image))
        case.found.ventricle.save(folder / _GEOMETRY)
        write_text(folder / _FIGURE, page.svg)
    write_table(directory.measurements, measurements)
    write_table(directory.failures, failures)
    write_text(directory.html, html)
    with atomic(directory.pdf) as scratch:
        scratch.write_bytes(pdf)
    return measurements, failures


def _page(case: Measured, record: CaseRecord) -> CasePage:
    kind, uptake = case.found.kind, case.found.uptake
    detail = ", ".join(filter(None, [record.subject_code, kind.state, kind.position]))
    caption = (
        f"{detail}. The outline is the mid-wall surface, {case.found.ventricle.length_mm:.0f} mm long. "
        f"The blood pool of the MBP ratio holds {uptake.cavity_ml:.0f} mL."
    )
    title = f"{case.code} (simulated)" if kind.simulated else case.code
    return CasePage(case.code, detail, case.values, case.notes, caption, drawing(case_figure)(case.perfusion, title))


def _remove_earlier(directory: RunDirectory) -> None:
    """Only files that this command wrote, so that no stale mask stands beside a case that now fails."""
    for case in directory.read_record().cases if directory.record.exists() else []:
        folder = directory.case(case.name)
        for name in _CASE_FILES:
            (folder / name).unlink(missing_ok=True)
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
