"""What the readers' scores show, and what to bear in mind with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from clinrecon.core.text import counted
from clinrecon.report.caveats import SIMULATED
from clinrecon.report.claims import CLAIMS, NOT_SAME, placed
from clinrecon.report.model import Tone, Verdict
from clinrecon.report.readers.names import arm_name, effect, endpoint, reference_name, topic
from clinrecon.report.wording import listed, number, p_phrase, percent, tone
from clinrecon.stats.readers.analysis import ReaderResults
from clinrecon.stats.readers.contrast import Contrast
from clinrecon.stats.readers.figures import merits
from clinrecon.stats.verdicts import ACCEPTED, INCONCLUSIVE, WITHHELD


def leading(results: ReaderResults) -> list[Contrast]:
    """The comparisons with a margin or, without any, the most clinical kind that there is."""
    kinds = results.of("auc"), results.of("sensitivity", "specificity"), results.of("rating", "preference")
    return [each for each in results.contrasts if each.row.margin] or next(filter(None, kinds), [])


def _claim(results: ReaderResults, *alike: Contrast) -> str:
    """The verdict on one comparison, or on several that differ in their measure alone."""
    contrast, row = alike[0], alike[0].row
    aim = "differs from" if not row.margin else "is equivalent to" if row.better == "neither" else "is non-inferior to"
    template = CLAIMS.get(
        row.verdict, "Inconclusive: the readings do not show that {arm} " + aim + " {other} on {endpoint}"
    )
    about = listed((endpoint(results, each.grid, each.row.metric) for each in alike), 4)
    other = reference_name(results) if row.reference == results.reference else row.reference
    if row.metric == "interchangeability" and row.margin:
        template = template.replace("non-inferior to", "interchangeable with")
        template = template.replace("inferior to", "not interchangeable with")
        about = topic(results, contrast.grid)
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
    if row.margin:
        aim = "equivalence" if row.better == "neither" else "non-inferiority"
        text += f" This interval {placed(row)} the margin of {row.margin:g} ({aim}: {p_phrase(row.p_margin_adjusted)})."
    return f"{text} {row.note}".strip()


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
    worse = defaultdict(list)
    for each in results.contrasts:
        if each not in lead and tone(each.row) == "bad":
            apart = each.row.metric == "interchangeability" and each.row.margin and each.grid
            worse[each.arms, each.row.verdict, apart or None].append(each)
    claims = [_claim(results, *alike) for alike in worse.values()]
    more = ["the table of comparisons has more"] * (len(claims) > 4)
    text += [f"Among the other comparisons, {'; '.join(claims[:4] + more)}."] * bool(claims)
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
        yield SIMULATED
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
