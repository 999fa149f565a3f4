"""Page one: the verdict, the forest plot and the caveats."""

from collections.abc import Sequence

from clinrecon.report.caveats import caveats
from clinrecon.report.claims import limit
from clinrecon.report.context import Context
from clinrecon.report.figures.forest import Line, forest
from clinrecon.report.model import Block, Figure, Items, Section
from clinrecon.report.statement import statement
from clinrecon.report.wording import percent, tone
from clinrecon.stats.analysis import MOST_FOCUSED
from clinrecon.stats.comparison import Comparison


def verdict(context: Context) -> Section:
    blocks: list[Block] = [statement(context)]
    rows = context.analysis.focused
    if any(row.estimate is not None for row in rows):
        blocks.append(_figure(context, rows))
    if notes := caveats(context):
        blocks.append(Items(notes, "Read this with the verdict"))
    return Section("Verdict", blocks)


def line(context: Context, row: Comparison, label: str, verdict: str, *, emphasised: bool = False) -> Line:
    """A comparison as a line of a forest plot, with the interval that matches its test against the margin."""
    estimate, low, high = (
        None if value is None else value + (row.threshold or 0) for value in (row.estimate, *row.ends)
    )
    return Line(label, estimate, low, high, context.effect_text(row, at_margin=True), verdict, tone(row), emphasised)


def accepted_range(row: Comparison) -> tuple[float, float] | None:
    """On the scale of the plots, where a threshold is shown as itself."""
    shift = row.threshold or 0
    return row.acceptable and (row.acceptable[0] + shift, row.acceptable[1] + shift)


def axis_name(context: Context, row: Comparison) -> str:
    name = context.endpoint(row.endpoint, unit=True)
    return name if row.threshold is not None else f"Difference in {name}"


def draw_forest(context: Context, like: Comparison, lines: Sequence[Line]) -> str:
    """``lines`` against the margin or threshold of ``like``."""
    alpha, plain = context.settings.alpha, like.threshold is None
    level = 1 - alpha * (2 if like.acceptable and like.better == "neither" else 1)
    direction = "" if like.better == "neither" else f", {like.better} is better"
    return forest(
        lines,
        axis=axis_name(context, like) + direction,
        heading=f"{'Difference' if plain else 'Estimate'} ({percent(level)} CI)",
        acceptable=accepted_range(like),
        limit_name="margin" if plain else "threshold",
        zero=plain,
    )


def _figure(context: Context, rows: list[Comparison]) -> Figure:
    like = context.analysis.primary or rows[0]
    alike = [row for row in rows if (row.margin, row.threshold) == (like.margin, like.threshold)]
    nearest = sorted(alike, key=lambda row: (row is not like, row.condition != like.condition))[:MOST_FOCUSED]
    shown = [row for row in alike if row in nearest]
    lines = [line(context, row, context.contrast(row), row.verdict, emphasised=row.role == "primary") for row in shown]
    caption = [] if like.threshold is not None else [f"Each method minus {like.reference}, unless another is named."]
    if like.acceptable:
        caption.append(f"An arm passes if its whole interval lies in the shaded range, set by {limit(context, like)}.")
    if like.role == "primary" and len(shown) > 1:
        caption.append("The diamond is the primary comparison.")
    if len(context.analysis.main) > 1 and context.settings.correction != "none":
        caption.append("Intervals are not adjusted; all verdicts but a primary one also allow for multiple testing.")
    if len(shown) < len(rows):
        caption.append(f"{len(rows) - len(shown)} more comparisons are in the tables.")
    return Figure("forest", context.endpoint(like.endpoint), " ".join(caption), draw_forest(context, like, lines))
