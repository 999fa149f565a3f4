"""``clinrecon readers analyse``: statistics and a report on imported scores, or on any table of ratings."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from clinrecon import __version__
from clinrecon.core.errors import InputError, suggest
from clinrecon.core.record import REFERENCE, RunRecord
from clinrecon.core.rundir import RunDirectory
from clinrecon.io.numbers import Decimal
from clinrecon.io.tables import read_table
from clinrecon.reader_study.imported_readings import imported_readings
from clinrecon.reader_study.score_table import About, is_imported, typed
from clinrecon.report.build import ReportResult, spoken, write_report
from clinrecon.report.caveats import unknown_overlap
from clinrecon.report.readers.document import verdict_blocks
from clinrecon.report.render import template_folders
from clinrecon.stats.readers.analysis import analyse_readings
from clinrecon.stats.readers.options import with_options
from clinrecon.stats.readers.readings import Readings
from clinrecon.stats.readers.settings import ReaderAnalysis
from clinrecon.stats.readers.store import DatedAnalysis, ReadingsRecord, compare_sources, save_readings
from clinrecon.stats.readers.table import READER, plain_readings


def analyse_scores(
    table: Path,
    out: Path,
    options: Mapping[str, Any] | None = None,
    *,
    name: str | None = None,
    scripted: bool = False,
    sheet: str | None = None,
    decimal: Decimal | None = None,
    templates: Path | None = None,
) -> ReportResult:
    """Report on ``table`` in ``out``: a new folder, or the run whose images were read, whose report it then joins.

    Args:
        options: Settings of ``ReaderAnalysis``, on top of those that the study's design declared.
        name: The title of a report of its own.
        scripted: Declares that a program gave the scores.
    """
    run, text = RunDirectory(out), read_table(table, expect=READER, sheet=sheet)
    about = About.beside(table, scores := typed(text)) if is_imported(text) else None
    readings = imported_readings(scores, about) if about else plain_readings(text, decimal=decimal)
    readings = replace(readings, scripted=scripted or readings.scripted)
    study = run.read_record() if run.record.exists() else None
    joins = study is not None and study.command == "run"
    if joins:
        readings = _joined(readings, about, run, table)
    else:
        run.claim("readers")
        if about and _same_images(origin := RunDirectory(Path(about.run)), about):
            readings = _in_light_of(origin, readings)
    if table.resolve() in [path.resolve() for path in (run.readings, run.comparisons, *out.glob("tables/*"))]:
        raise InputError("the table would be overwritten by the results", "Choose another --out.", table)
    if templates is None and study and (chosen := study.protocol.get("templates")):
        templates = Path(chosen)
    template_folders(templates)

    declared = [DatedAnalysis(date=about.exported, settings=about.design.analysis)] if about else []
    settings = with_options(declared[0].settings if declared else ReaderAnalysis(), options or {}, readings)
    analyse_readings(readings, settings, table)
    history = ReadingsRecord.load(run.readings_record).analyses if run.readings_record.exists() else declared
    if not history or history[-1].settings != settings:
        history = [*history, DatedAnalysis(date=datetime.now(UTC), settings=settings)]
    if not joins:
        title = name or (about.study if about else "Reader study")
        run.write_record(RunRecord(command="readers", name=title, versions={"clinrecon": __version__}))
    save_readings(run, readings, ReadingsRecord.of(readings, history, about.sources if about and joins else {}))
    result = write_report(out, templates=templates)
    assert result.readers
    return replace(result, verdict=spoken(verdict_blocks(result.readers)))


def _same_images(run: RunDirectory, about: About) -> bool:
    """Whether ``run`` is the one that was exported, there or moved."""
    at_home = run.root.resolve() == Path(about.run).resolve()
    return run.record.is_file() and (at_home or any(compare_sources(run, about.sources).values()))


def _joined(readings: Readings, about: About | None, run: RunDirectory, table: Path) -> Readings:
    """Refuse scores that are not of this run's arms."""
    record, elsewhere = run.read_record(), "For a report of their own, give --out a new folder."
    if run.unfinished.exists():
        raise InputError("the run is unfinished", "Repeat its 'clinrecon run' command, which resumes it.", run.root)
    if about and not _same_images(run, about):
        raise InputError("these scores are of another run's images", elsewhere, run.root)
    rows = readings.table
    if about is None:
        if len(record.conditions) == 1:
            rows = rows.assign(condition=rows["condition"].replace("", next(iter(record.conditions))))
        for column, known in (("modality", record.methods), ("condition", record.conditions)):
            for each in set(rows.loc[rows["modality"] != REFERENCE, column]) - set(known):
                raise InputError(f"the run has no {column} '{each}'", f"{suggest(each, known)} {elsewhere}", table)
    return _in_light_of(run, replace(readings, table=rows))


def _in_light_of(run: RunDirectory, readings: Readings) -> Readings:
    """With what the run knows against its arms: a network's domain and training, and cases that could not be read."""
    record, rows = run.read_record(), readings.table
    codes = {case.name: case.code for case in record.cases}
    failures = read_table(run.failures, expect=["case"]).to_dict("records") if run.failures.exists() else []
    read = set(rows[["case", "condition", "modality"]].itertuples(False, None))
    lost = {(codes.get(each["case"]), each["condition"], each["method"], each["case"]) for each in failures}
    failed = Counter(
        (at, method) for code, at, method, case in lost if not {(code, at, method), (case, at, method)} & read
    )
    withheld = {}
    for condition, method in {each[1:] for each in read}:
        stages = record.cohort, record.conditions.get(condition), record.methods.get(method)
        if reason := " ".join(dict.fromkeys(stage.withheld for stage in stages if stage and stage.withheld)):
            withheld[condition, method] = reason
    methods = {method for *_, method in read}
    notes = [*readings.notes, *unknown_overlap(stage for name, stage in record.methods.items() if name in methods)]
    simulated = readings.simulated or record.simulated
    return replace(readings, simulated=simulated, withheld=withheld, failed=failed, notes=notes)
