"""Case accounting: every case that was listed, left out, failed or scored by a rule."""

from collections import defaultdict
from collections.abc import Iterator

from clinrecon.core.text import counted
from clinrecon.report.context import Context
from clinrecon.report.model import Block, Section, Table, Text, cells
from clinrecon.report.wording import listed, sentence

_LONGEST_ON_PAPER = 25
_CODES_SHOWN = 8


def cases(context: Context) -> Section:
    record, rows = context.record, context.study.rows
    measured = rows[~rows["failed"]]
    subjects = len({case.subject_code for case in record.cases})
    failed = context.study.failures["case"].nunique()
    excluded = sum(bool(case.excluded) for case in record.cases)
    text = f"The study lists {counted(len(record.cases), 'case')} from {counted(subjects, 'subject')}. "
    if context.for_reading:
        kept = sum(case.images_kept and not case.excluded for case in record.cases)
        losses = f"Left out before any computing: {excluded}. Failed in whole or in part: {failed}."
        text += losses if failed or excluded else "None failed or was left out."
        text += f" The run holds the images of {counted(kept, 'case')} for reading, and measured nothing."
    elif failed or excluded or measured["case"].nunique() < len(record.cases):
        text += (
            f"Left out before any computing: {excluded}. Failed in whole or in part: {failed}. The analysis uses "
            f"{counted(measured['case'].nunique(), 'case')} from {counted(measured['subject'].nunique(), 'subject')}."
        )
    else:
        text += "All were analysed; none failed or was left out."
    if gaps := sum(row.n_missing > 0 for row in context.analysis.main):
        most = max(row.n_missing for row in context.analysis.main)
        text += f" In {counted(gaps, 'comparison')}, up to {counted(most, 'subject')} had no pair of values."
    if context.readers:
        text += (
            f" The readers' scores are of {counted(context.readers.readings.table['subject'].nunique(), 'subject')}."
        )
    return Section("Cases", [Text(text), *_exclusions(context), *_failures(context), *_ruled(context)])


def _exclusions(context: Context) -> Iterator[Block]:
    reasons = defaultdict(list)
    for case in context.record.cases:
        if case.excluded:
            reasons[case.excluded].append(case.code)
    if reasons:
        rows = [cells(sentence(reason), listed(codes), len(codes)) for reason, codes in reasons.items()]
        yield Table("excluded", "Cases left out", "", ["Reason", "Cases", "Count"], rows, labels=2)


def _failures(context: Context) -> Iterator[Block]:
    codes = {case.name: case.code for case in context.record.cases}
    grouped = defaultdict(list)
    for failure in context.study.failures.to_dict("records"):
        arm = " ".join(filter(None, [failure["condition"], failure["method"]])) or "whole case"
        grouped[arm, failure["stage"], sentence(failure["cause"] or "see failures.csv")].append(
            codes.get(failure["case"], failure["code"])
        )
    if not grouped:
        return
    yield Text(
        "Where a method failed on a case, it gets the metric's worst value there, such as a Dice of 0. If the "
        "metric has no worst value, the pair is counted as missing and no verdict on that metric can favour "
        "the method. If the reference or the whole case failed, the case is missing from every comparison.",
        "Rule for failures",
    )
    rows = [cells(*key, listed(dict.fromkeys(cases), _CODES_SHOWN), len(cases)) for key, cases in grouped.items()]
    columns = ["Arm", "Stage", "Cause", "Cases", "Count"]
    caption = "The run's failures.csv has every case with its full message."
    yield Table("failures", "Failures", caption, columns, rows, labels=4, folded=len(rows) > 4 * _LONGEST_ON_PAPER)


def _ruled(context: Context) -> Iterator[Block]:
    noted = context.study.rows.query("note != ''")
    rows = []
    for (note, target), group in noted.groupby(["note", "target"], sort=False):
        arms = dict.fromkeys(map(context.arm, group["condition"], group["method"]))
        codes = group["case"].unique()
        rows.append(cells(sentence(str(note)), target, listed(arms, 4), listed(codes, _CODES_SHOWN), len(codes)))
    if rows:
        caption = (
            "Values given by a rule stay in the analysis, and undefined ones count as missing. The rules are in the "
            "definitions under Methods."
        )
        columns = ["Note", "Target", "Arms", "Cases", "Count"]
        yield Table("noted", "Values with a note", caption, columns, rows, 4, len(rows) > _LONGEST_ON_PAPER)
