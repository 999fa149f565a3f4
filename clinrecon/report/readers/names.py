"""The names and numbers that the reader sections share."""

from clinrecon.report.model import Cell
from clinrecon.report.wording import DOT, NONE, estimate_and_interval, interval, number, percent
from clinrecon.stats.comparison import Comparison
from clinrecon.stats.diagnosis import Estimate
from clinrecon.stats.readers.analysis import ReaderResults
from clinrecon.stats.readers.contrast import Contrast
from clinrecon.stats.readers.readings import Arm, Grid

LONGEST_ON_PAPER = 24
MERITS = {
    "auc": "AUC",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "rating": "mean",
    "preference": "net",
    "interchangeability": "interchangeability",
}


def ci(results: ReaderResults) -> str:
    return f"{percent(1 - results.settings.alpha)} CI"


def topic(results: ReaderResults, grid: Grid) -> str:
    """The question, with its stratum if the study has several."""
    several = len({each.stratum for each in results.readings.grids}) > 1
    return grid.question.name + f" ({grid.stratum or 'state unknown'})" * several


def endpoint(results: ReaderResults, grid: Grid, merit: str) -> str:
    """Such as 'AUC for defect' or 'mean quality'. A study's only question goes without saying."""
    if merit in ("rating", "preference"):
        part = {"score": "summed score of ", "finding": "rating of " * (grid.question.name != "rating")}
        return f"{MERITS[merit]} {part.get(grid.question.kind, '')}{topic(results, grid)}"
    return MERITS[merit] + f" for {topic(results, grid)}" * (len(results.readings.grids) > 1)


def arm_name(results: ReaderResults, arm: Arm, *, prose: bool = False) -> str:
    """A study's only condition goes without saying, and a method that is a bare number is called a modality."""
    several = len({each.condition for grid in results.readings.grids for each in grid.first} - {""}) > 1
    method = f"modality {arm.method}" if arm.method.isdigit() else arm.method
    if not (several and arm.condition):
        return method
    return f"{method} at {arm.condition}" if prose else f"{arm.condition}{DOT}{method}"


def reference_name(results: ReaderResults) -> str:
    return "the reference" if results.reference == "reference" else arm_name(results, Arm("", results.reference))


def effect(row: Comparison) -> tuple[str, str]:
    return estimate_and_interval(row, 2 if row.metric in ("rating", "preference") else 3, at_margin=True)


def effect_cell(row: Comparison) -> Cell:
    estimate, span = effect(row)
    return Cell(estimate, "" if span == NONE else span, order=row.estimate)


def short_cell(estimate: Estimate | None, *, signed: bool = False) -> Cell:
    """An estimate to two decimals, over its interval."""
    if estimate is None:
        return Cell(NONE)
    span = "" if estimate.low is None else interval(estimate.low, estimate.high, 2, signed=signed)
    return Cell(number(estimate.value, 2, signed=signed), span, order=estimate.value)


def contrast_name(results: ReaderResults, contrast: Contrast) -> str:
    """The arm, after the question if the study has several."""
    return f"{topic(results, contrast.grid)}: " * (len(results.readings.grids) > 1) + arm_name(
        results, contrast.arms[0]
    )
