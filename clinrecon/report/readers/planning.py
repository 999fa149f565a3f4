"""The readers and subjects that a further study would need, with this one as its pilot."""

from collections.abc import Iterator

from clinrecon.core.text import counted
from clinrecon.report.model import Block, Cell, Table, Text, cells
from clinrecon.report.readers.names import arm_name, endpoint
from clinrecon.report.readers.summary import leading
from clinrecon.report.wording import percent, sentence
from clinrecon.stats.readers.analysis import ReaderResults
from clinrecon.stats.readers.inference import FEW_DISCORDANT
from clinrecon.stats.readers.orh import NIL
from clinrecon.stats.readers.sizing import MOST_SUBJECTS, subjects_needed
from clinrecon.stats.verdicts import margin_alpha

READERS = (3, 4, 5, 6, 8, 10, 15)
_USUAL = {"rating": 0.5, "preference": 0.2}


def planning(results: ReaderResults) -> Iterator[Block]:
    settings, body, lead = results.settings, [], leading(results)
    for each in lead:
        row, found = each.row, each.figures
        if not found or found.fixed or found.discordant < FEW_DISCORDANT or found.difference.covariances()[0] < NIL:
            continue
        gap = row.margin or _USUAL.get(row.metric, 0.05)
        alpha, wanted = margin_alpha(row, settings.alpha) if row.margin else settings.alpha / 2, settings.power
        if row.margin and row.better == "neither":
            wanted = (1 + wanted) / 2  # Either of the two tests may fail.
        needed = [subjects_needed(found.difference, readers, gap, alpha=alpha, wanted=wanted) for readers in READERS]
        body.append(
            cells(
                sentence(endpoint(results, each.grid, row.metric))[:-1],
                arm_name(results, each.arms[0]),
                f"{'margin' if row.margin else 'difference'} {gap:g}",
                *(Cell(str(n or f">{MOST_SUBJECTS}"), order=n) for n in needed),
            )
        )
    if len(body) < len(lead):
        yield Text(
            f"For {len(lead) - len(body)} of {counted(len(lead), 'main comparison')} this study is too small a pilot: "
            f"planning needs several readers, and {FEW_DISCORDANT} subjects who tell the arms apart.",
            "A further study",
        )
    if body:
        caption = (
            f"For {percent(settings.power)} power in one test: to pass a margin if the arms are truly equal or, where "
            "none was declared, to detect the difference shown. Every reader reads every subject in both arms, with "
            "this study's share of disease. No number is under 20. A small pilot measures the variation between "
            "readers poorly, so allow for more."
        )
        columns = ["Measure", "Arm", "Aim", *(f"{count} readers" for count in READERS)]
        yield Table("readers_needed", "Subjects needed in a further study", caption, columns, body, labels=3)
