"""The readers' comparisons: a forest plot of the main ones, and a table of all."""

from collections import defaultdict
from collections.abc import Iterator

from clinrecon.report.figures.forest import Line, forest
from clinrecon.report.model import Block, Cell, Figure, Items, Table, cells
from clinrecon.report.readers.names import arm_name, ci, contrast_name, effect, effect_cell, endpoint, reference_name
from clinrecon.report.readers.summary import leading
from clinrecon.report.wording import NONE, p_cell, p_phrase, percent, sentence, tone
from clinrecon.stats.readers.analysis import ReaderResults

_MOST_LINES = 14
_INTERCHANGE = {"non-inferior": "interchangeable", "inferior": "not interchangeable"}


def forest_plot(results: ReaderResults) -> Iterator[Block]:
    """The leading comparisons that share a scale and a margin with the first."""
    lead = [each for each in leading(results) if each.figures]
    if not lead:
        return
    like = lead[0].row
    alike = [each for each in lead if (each.row.metric, each.row.acceptable) == (like.metric, like.acceptable)]
    several = len({each.grid for each in alike}) > 1
    lines = [
        Line(
            contrast_name(results, each) if several else arm_name(results, each.arms[0]),
            each.row.estimate,
            *each.row.ends,
            "{} ({})".format(*effect(each.row)),
            each.row.verdict,
            tone(each.row),
        )
        for each in alike[:_MOST_LINES]
    ]
    name = endpoint(results, lead[0].grid, like.metric)
    name = name.split()[0] if several else name
    heading = f"Difference ({percent(like.margin_ci_level or 1 - results.settings.alpha)} CI)"
    svg = forest(lines, axis=f"Difference in {name}", heading=heading, acceptable=like.acceptable, limit_name="margin")
    caption = f"Each method minus {reference_name(results)}."
    caption += " An arm passes if its whole interval lies in the shaded range." * bool(like.margin)
    caption += " Intervals are not adjusted; verdicts also allow for multiple testing." * (len(lead) > 1)
    yield Figure("readers_forest", f"Readers' {name}", caption, svg)


def comparisons(results: ReaderResults) -> Iterator[Block]:
    if not results.contrasts:
        return
    notes: dict[str, int] = defaultdict(lambda: len(notes) + 1)
    with_margins, body = any(row.margin for row in results.comparisons), []
    for each in results.contrasts:
        row = each.row
        word = _INTERCHANGE.get(row.verdict, row.verdict) if row.metric == "interchangeability" else row.verdict
        margin = Cell(f"{row.margin:g}", p_phrase(row.p_margin_adjusted) * bool(each.figures)) if row.margin else NONE
        body.append(
            cells(
                sentence(endpoint(results, each.grid, row.metric))[:-1],
                arm_name(results, each.arms[0]),
                len(each.figures.readers) if each.figures else 0,
                row.n,
                effect_cell(row),
                p_cell(row.p),
                p_cell(row.p_adjusted),
                *[margin] * with_margins,
                Cell(word, f"note {notes[row.note]}" if row.note else "", tone(row)),
            )
        )
    columns = [
        "Measure",
        "Arm",
        "Readers",
        "Subjects",
        "Difference",
        "p",
        "Adjusted p",
        *["Margin"] * with_margins,
        "Verdict",
    ]
    caption = f"Each arm minus {reference_name(results)}, with the {ci(results)} below."
    if any(row.margin and row.better == "neither" for row in results.comparisons):
        caption += f" A test of equivalence shows its {percent(1 - 2 * results.settings.alpha)} interval."
    caption += " Under a margin stands the adjusted p-value of the test against it." * with_margins
    yield Table("readers_comparisons", "Comparisons of readers' scores", caption, columns, body, labels=2)
    if notes:
        yield Items(list(notes), numbered=True)
