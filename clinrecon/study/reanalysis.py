"""``clinrecon report``: a finished run's statistics and report again."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from clinrecon.core.document import load_document
from clinrecon.core.errors import InputError
from clinrecon.core.rundir import RunDirectory
from clinrecon.core.settings import Settings, UserPath
from clinrecon.report.build import ReportResult, write_report
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.study.locks import occupied


class _Changeable(Settings):
    analysis: AnalysisSettings = AnalysisSettings()
    templates: UserPath | None = None


def awaits_merging(root: Path) -> bool:
    """Whether a shard has run there since the tables were written."""
    directory = RunDirectory(root)
    return directory.unfinished.exists() and directory.shards.is_dir()


def reanalyse(root: Path, overrides: Sequence[str] = ()) -> ReportResult:
    """Write the report again, after ``analysis.a.b=value`` changes, which the report then discloses."""
    directory = RunDirectory(root)
    record = directory.read_record()
    if record.command == "quantify":
        raise InputError("a result of 'clinrecon quantify' has no arms to compare", "Run that command again.", root)
    with occupied(directory) if record.command == "run" else nullcontext():
        if directory.unfinished.exists():
            raise InputError("the run is unfinished", "Repeat its 'clinrecon run' command, which resumes it.", root)
        current = {"analysis": record.analyses[-1].settings if record.analyses else record.protocol.get("analysis", {})}
        changed = load_document(current | {"templates": record.protocol.get("templates")}, _Changeable, overrides)
        return write_report(root, changed.analysis, templates=changed.templates)
