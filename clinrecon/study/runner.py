"""``clinrecon run``: the whole study or a shard of it, and the merging of shards."""

import sys
from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack, overload

from clinrecon.core.record import RunRecord
from clinrecon.core.rundir import RunDirectory, folder_name
from clinrecon.report.build import write_report
from clinrecon.study.context import Context
from clinrecon.study.faults import explaining_a_full_disk
from clinrecon.study.ledger import Ledger
from clinrecon.study.locks import in_turn, occupied, sweep
from clinrecon.study.outcome import Outcome
from clinrecon.study.plan import Plan, make_plan
from clinrecon.study.protocol import ProtocolSource, load_protocol
from clinrecon.study.results import Result, ShardResult, failure_table, is_complete, write_results
from clinrecon.study.scale.labour import Labour
from clinrecon.study.scale.shards import Shard, Split, forget_shards


class Options(TypedDict, total=False):
    """The arguments of ``run`` besides the protocol and the shard."""

    data: str | PathLike[str] | None
    out: str | PathLike[str] | None
    overrides: Sequence[str]
    progress: bool
    workers: int | None
    scheduler: str | None


@overload
def run(protocol: ProtocolSource, *, shard: None = None, **options: Unpack[Options]) -> Result: ...
@overload
def run(protocol: ProtocolSource, *, shard: str, **options: Unpack[Options]) -> ShardResult: ...
def run(
    protocol: ProtocolSource,
    *,
    data: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    overrides: Sequence[str] = (),
    progress: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    shard: str | None = None,
) -> Result | ShardResult:
    """Run a study, computing only what ``out`` does not already hold. Failed cases are listed, not raised.

    Args:
        protocol: A protocol file, a bundled name, or a mapping with a protocol's content.
        data: A cohort's folder or manifest, in place of the protocol's cohort.
        out: The run directory; by default ``reports/<name>``.
        overrides: ``a.b=value`` changes to the protocol.
        progress: Announce downloads and trainings, and show a progress bar.
        workers: How many processes share the cases. By default one, or one for each GPU.
        scheduler: The address of a Dask scheduler, whose workers then compute the cases.
        shard: ``"i/n"`` computes only every n-th case. ``merge`` makes the tables once all n have finished.

    Raises:
        InputError: If the protocol, the cohort or the weights are wrong. Nothing has then been computed.
        OSError: If the disk fills, a shared file changes or the workers fail. The same call then resumes.
    """
    part = None if shard is None else Shard.parse(str(shard))
    settings = load_protocol(protocol, data=data, overrides=overrides)
    directory = RunDirectory(Path(out) if out is not None else Path("reports", folder_name(settings.name)))
    directory.claim("run")
    with closing(Labour(settings, workers, scheduler)) as labour, explaining_a_full_disk(directory.root):
        _announce([line for measure in settings.measures for line in measure.forecast()], progress)
        plan = make_plan(settings)
        _announce(plan.forecast, progress)
        if part:
            return _run_shard(plan, directory, labour, part, progress)
        with occupied(directory) as group:
            if directory.unfinished.exists():
                sweep(directory)
            forget_shards(directory)
            ledger = _begin(plan, directory, progress)
            return _finish(ledger.context, labour.outcomes(ledger, plan.cohort.cases, group, progress=progress))


def merge(out: str | PathLike[str]) -> Result:
    """Make the tables and the report of a study that ran as shards. No image is computed.

    Raises:
        InputError: If a shard is missing, unfinished or out of date. The message names it.
    """
    directory = RunDirectory(Path(out))
    directory.read_record()
    split = Split.latest(directory)
    with explaining_a_full_disk(directory.root), occupied(directory):
        timings = split.timings(directory)
        plan = make_plan(load_protocol(split.protocol))
        plan.prepare(directory.root)
        ledger = Ledger(Context(plan, directory))
        outcomes = split.outcomes(ledger)
        for each in timings:
            ledger.context.add_timings(each)
        sweep(directory)
        directory.unfinished.touch()
        return _finish(ledger.context, outcomes)


def _run_shard(plan: Plan, directory: RunDirectory, labour: Labour, shard: Shard, progress: bool) -> ShardResult:
    split, cases = Split.of(plan, shard.count), shard.of(plan.cohort.cases)
    with occupied(directory, split.group, str(shard.number)) as group:
        split.begin(directory, shard)
        ledger = _begin(plan, directory, progress)
        outcomes = labour.outcomes(ledger, cases, group, progress=progress)
        split.end(directory, shard, ledger.context.timings)
    return ShardResult([case.name for case in cases], failure_table(ledger.context, outcomes), directory.root)


def _begin(plan: Plan, directory: RunDirectory, progress: bool) -> Ledger:
    """The first shard to get here trains and tunes, and the others find its results."""
    with in_turn(directory):
        directory.claim("run")
        directory.unfinished.touch()
        if not directory.record.exists():
            directory.write_record(RunRecord(name=plan.protocol.name))
        plan.prepare(directory.root, progress=progress)
        return Ledger(Context(plan, directory))


def _finish(context: Context, outcomes: Sequence[Outcome]) -> Result:
    protocol, directory = context.plan.protocol, context.directory
    measurements, failures = write_results(context, outcomes)
    report = write_report(directory.root, protocol.analysis, templates=protocol.templates)
    tables, files = (measurements, report.comparisons, failures), (directory.root, report.html, report.pdf)
    return Result(report.verdict, *tables, directory.read_record(), *files, is_complete(protocol, outcomes))


def _announce(lines: Sequence[str], progress: bool) -> None:
    if lines and progress:
        print(*lines, sep="\n", file=sys.stderr)
