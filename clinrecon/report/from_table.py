"""A report on a user's own table, in a run directory of its own."""

from pathlib import Path

from clinrecon.core.errors import InputError
from clinrecon.core.rundir import RunDirectory
from clinrecon.io.tables import write_table
from clinrecon.report.build import ReportResult, write_report
from clinrecon.report.render import template_folders
from clinrecon.stats.comparison import PAIRED_FORM
from clinrecon.stats.study import Study


def report_table(study: Study, source: Path, out: Path, *, templates: Path | None = None) -> ReportResult:
    """Store ``study``, as read from ``source``, in ``out`` and report on it. Earlier analyses there are kept."""
    run, analyses = RunDirectory(out), []
    run.claim("stats")
    template_folders(templates)
    if run.record.exists():
        analyses = run.read_record().analyses
        written = (run.measurements, run.comparisons, run.failures, *out.glob("tables/*"))
        if source.resolve() in [path.resolve() for path in written]:
            raise InputError("the table would be overwritten by the results", "Choose another --out.", source)
    study.check(source)
    arms = [(scores, method) for scores in study.scores.values() for method in scores.methods[1:]]
    paired = any(scores.sample(method, other) for scores, method in arms for other in set(scores.methods) - {method})
    if arms and not paired and study.settings.test not in PAIRED_FORM:
        fix = "Give each subject one name under all methods or, for independent groups, use --test welch."
        raise InputError("no subject has values for two methods", fix, source)
    run.write_record(study.record.model_copy(update={"analyses": analyses}))
    write_table(run.measurements, study.measurements)
    write_table(run.failures, study.failures)
    return write_report(out, study.settings, templates=templates)
