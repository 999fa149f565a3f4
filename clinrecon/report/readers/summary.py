"""What the readers' scores show, what to bear in mind with it, and every comparison."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from clinrecon.core.text import counted
from clinrecon.report.figures.forest import Line, forest
from clinrecon.report.model import Block, Cell, Figure, Items, Table, Tone, Verdict, cells
from clinrecon.report.readers.names import arm_name, ci, effect, effect_cell, endpoint, ends, reference_name, topic
from clinrecon.report.statement import CLAIMS, NOT_SAME
from clinrecon.report.wording import NONE, listed, number, p_cell, p_phrase, percent, sentence, tone
from clinrecon.stats.readers.analysis import Contrast, ReaderResults
from clinrecon.stats.readers.figures import merits
from clinrecon.stats.verdicts import ACCEPTED, INCONCLUSIVE, WITHHELD

_MOST_LINES = 14
_INTERCHANGE = {"non-inferior": "interchangeable", "inferior": "not interchangeable"}


def leading(results: ReaderResults) -> list[Contrast]:
    """The comparisons with a margin or, without any, the most clinical kind that there is."""
    kinds = results.of("auc"), results.of("sensitivity", "specificity"), results.of("rating", "preference")
    return [each for each in results.contrasts if each.row.margin] or next(filter(None, kinds), [])


def _claim(results: ReaderResults, contrast: Contrast) -> str:
    row = contrast.row
    aim = "differs from" if not row.margin else "is equivalent to" if row.better == "neither" else "is non-inferior to"
    template = CLAIMS.get(
        row.verdict, "Inconclusive: the readings do not show that {arm} " + aim + " {other} on {endpoint}"
    )
    about = endpoint(results, contrast.grid, row.metric)
    other = reference_name(results) if row.reference == results.reference else row.reference
    if row.metric == "interchangeability" and row.margin:
        template = template.replace("non-inferior to", "interchangeable with")
        template, about = template.replace("inferior to", "not interchangeable with"), topic(results, contrast.grid)
    return template.format(arm=arm_name(results, contrast.arms[0], prose=True), other=other, endpoint=about)


def _evidence(results: ReaderResults, contrast: Contrast) -> str:
    row, found = contrast.row, contrast.figures
    if found is None:
        return row.note
    estimate, span = effect(row)
    level = percent(row.margin_ci_level or 1 - results.settings.alpha)
    text = f"With {counted(len(found.readers), 'reader')} and {counted(row.n, 'subject')}, "
    if row.metric == "preference":
        text += f"the share of readings that preferred it less the share that did not was {estimate}"
    else:
        first, second = (number(panel.mean, 2 if row.metric == "rating" else 3) for panel in found.panels)
        what = "the share of readers' disagreements" if row.metric == "interchangeability" else "the mean over readers"
        text += f"{what} was {first} against {second}, a difference of {estimate}"
    test = f"F = {row.statistic:.3f} on 1 and {row.df:.4g} df, " if row.df else ""
    text += f" ({level} CI {span}; {test}{p_phrase(row.p)})."
    return text + (
        f" The margin is {row.margin:g} (one-sided {p_phrase(row.p_margin_adjusted)})." if row.margin else ""
    )


def statement(results: ReaderResults) -> Verdict:
    lead, rows = leading(results), [each.row for each in leading(results)]
    if not lead:
        return _marked(
            results, "No verdict: there are no two arms to compare", "The readings are described below.", "open"
        )
    tones = {tone(row) for row in rows}
    overall: Tone = "bad" if "bad" in tones else "good" if tones == {"good"} else "open"
    if len(lead) == 1:
        headline, text = _claim(results, lead[0]), [_evidence(results, lead[0])]
    else:
        counts = listed(f"{count} {word}" for word, count in Counter(row.verdict for row in rows).most_common())
        headline = f"Of {len(rows)} main comparisons with {reference_name(results)}: {counts}"
        text = [f"{_claim(results, each)}." for each in lead if tone(each.row) != "open"]
        text = text if len(text) <= 6 else []
        text += ["Too few subjects were read in both arms for a test."] * all(each.figures is None for each in lead)
    worse = [_claim(results, each) for each in results.contrasts if each not in lead and tone(each.row) == "bad"]
    text += [f"Among the other comparisons, {listed(worse, 4)}."] * bool(worse)
    if any(row.verdict == INCONCLUSIVE and not row.margin for row in rows):
        text.append(f"{NOT_SAME} Only a margin, declared beforehand, can show that a method is good enough.")
    return _marked(results, headline, " ".join(text) or "The table of comparisons has the details.", overall)


def _marked(results: ReaderResults, headline: str, text: str, overall: Tone) -> Verdict:
    return Verdict("Scripted scores. " * results.readings.scripted + headline, text, overall)


def caveats(results: ReaderResults) -> Iterator[str]:
    readings, rows = results.readings, results.comparisons
    if readings.scripted:
        yield "A program gave some or all of these scores. They test the procedure, and say nothing of human readers."
    if readings.simulated:
        yield "The readers saw simulated phantoms. The result says nothing about patients."
    yield from results.notes
    if not results.settings.reference and results.reference != "reference" and rows:
        yield f"No reference was named, so {reference_name(results)}, the first in order, serves as one."
    yield from dict.fromkeys(
        readings.withheld[arm] for arm in readings.withheld if any(row.verdict == WITHHELD for row in rows)
    )
    if fixed := sum(row.test == "orh_fixed_readers" for row in rows):
        yield f"The readers are too few to stand for others in {fixed} of {counted(len(rows), 'comparison')}."
    if any("Left out" in row.note for row in rows):
        yield "Not every reader read every case in every arm. The notes to the comparisons count what was left out."
    if any(row.verdict in ACCEPTED for row in rows) and not any(tone(row) == "bad" for row in rows):
        yield "No arm was found worse than the reference, so the study does not show that it could detect a worse one."
    for grid in readings.grids:
        name, threshold = grid.question.name, grid.question.threshold
        if (unknown := int(np.isnan(grid.truth).sum())) < len(grid.truth) and unknown:
            yield f"Accuracy for {name} leaves out {counted(unknown, 'case')} whose truth is not known."
        if grid.question.assumed and grid.question.kind == "finding" and name not in results.settings.thresholds:
            yield f"No --threshold was given for {name}, so a rating from {threshold:g}, the middle one, calls it."
        if threshold is None and "auc" in merits(grid):
            yield f"Sensitivity and specificity for {name} need the rating that calls it: give --threshold."
    if any(each.figures and each.figures.panels[1].mean < 0.5 for each in results.of("auc")):
        yield "The reference's AUC is under 0.5. Check that higher ratings, and a truth of 1, stand for disease."
    yield from readings.notes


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
            f"{each.row.target} {each.row.stratum}".strip() * several
            + ": " * several
            + arm_name(results, each.arms[0]),
            each.row.estimate,
            *ends(each.row),
            "{} ({})".format(*effect(each.row)),
            each.row.verdict,
            tone(each.row),
        )
        for each in alike[:_MOST_LINES]
    ]
    name = (
        endpoint(results, lead[0].grid, like.metric).split()[0]
        if several
        else endpoint(results, lead[0].grid, like.metric)
    )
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
