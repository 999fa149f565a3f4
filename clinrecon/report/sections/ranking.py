"""Which method is best, and whether image metrics would have told us."""

from collections.abc import Iterator

from clinrecon.report.context import Context
from clinrecon.report.figures.plots import Series, scatter
from clinrecon.report.model import Block, Cell, Figure, Section, Table, cells
from clinrecon.report.wording import NONE, interval, number, p_phrase
from clinrecon.stats.ranking import RESAMPLES, friedman, rank_stability
from clinrecon.stats.scores import Endpoint
from clinrecon.stats.surrogate import Correlation, correlation, points

_IMAGE_METRICS = ("psnr", "ssim", "psnr_paper", "ssim_paper")


def ranking(context: Context) -> Section:
    focus = context.analysis.focus
    return Section("Ranking", list(_ranks(context, focus)) if focus else [])


def prediction(context: Context) -> Section:
    focus = context.analysis.focus
    return Section("Do image metrics predict the endpoint?", list(_prediction(context, focus)) if focus else [])


def _ranks(context: Context, focus: Endpoint) -> Iterator[Block]:
    study, rows, tests = context.study, [], []
    better = study.metrics[focus.metric].better
    for condition in study.conditions:
        scores = study.scores.get(endpoint := focus._replace(condition=condition))
        methods = list(filter(study.on_trial, scores.methods)) if scores else []
        if scores is None or len(methods) < 3 or study.withheld(endpoint, *methods):
            continue
        sample = scores.sample(*methods)
        if len(sample) < 3 or not sample.finite or any(scores.failures(name)[1] for name in methods):
            continue
        overall = friedman(sample.values)
        where = f"{condition}: " if len(study.conditions) > 1 else ""
        tests.append(
            f"{where}n = {len(sample)}, \u03c7\u00b2({overall.df}) = {overall.statistic:.2f}, {p_phrase(overall.p)}, "
            f"Kendall's W = {overall.kendall_w:.2f}"
        )
        start = int(methods[0] == context.record.reference)
        values = sample.values[:, start:]
        if better == "neither":
            if not start:
                continue
            values = abs(values - sample.values[:, :1])
        result = rank_stability(values, higher_is_better=better == "higher")
        for index in result.ranks.argsort(kind="stable"):
            shares, rank = result.shares[index], result.ranks[index]
            low, high = shares.cumsum().searchsorted([0.025, 0.975]) + 1
            rows.append(
                cells(
                    context.arm(condition, methods[start + index]),
                    number(values[:, index].mean(), context.decimals[focus.metric]),
                    rank,
                    low if low == high else f"{low} to {high}",
                    f"{shares[rank - 1]:.0%}",
                    f"{shares[0]:.0%}",
                )
            )
    if rows:
        mean = "Mean absolute difference" if better == "neither" else "Mean"
        caption = (
            f"Ranks within each condition, and their stability over {RESAMPLES} bootstrap samples of subjects. "
            f"Friedman's test of all arms, unadjusted: {'; '.join(tests)}."
        )
        columns = ["Arm", mean, "Rank", "95% of samples", "Keeps its rank", "Comes first"]
        yield Table("ranking", f"Methods ranked by {context.endpoint(focus)}", caption, columns, rows)


def _cell(result: Correlation | None) -> Cell:
    return Cell(f"{number(result.value, 2)} ({interval(*result.interval, 2, signed=False)})" if result else NONE)


def _prediction(context: Context, focus: Endpoint) -> Iterator[Block]:
    study, grid, rows = context.study, {}, []
    if focus.metric in _IMAGE_METRICS:
        return
    for metric in [name for name in _IMAGE_METRICS if name in study.metrics][:2]:
        table = points(study, focus, metric)
        level = 1 - context.settings.alpha
        across, within = (correlation(table, within_arms=flag, level=level) for flag in (False, True))
        if across:
            rows.append(cells(study.metrics[metric].label, _cell(across), _cell(within)))
            grid[context.quantity(metric)] = [
                Series(str(method), study.methods.index(str(method)), part[["x", "y"]].to_numpy())
                for method, part in table.groupby("method", sort=False)
            ]
    if not rows:
        return
    relative = any(
        row.reference == context.record.reference for row in context.analysis.main if row.metric == focus.metric
    )
    name = context.endpoint(focus, unit=True)
    axis = f"Difference in {name}" if relative else name
    caption = "A marker per subject, method and condition. Image metrics are averaged over channels."
    yield Figure("prediction", f"{context.endpoint(focus)} against image metrics", caption, scatter(grid, axis))
    caption = (
        f"Spearman's coefficient, with a {context.ci} from resampling subjects. Across arms, it mostly reflects which "
        "arm is better. Within arms, it shows whether the metric picks out the patients who fare badly."
    )
    yield Table(
        "prediction", "Rank correlation with the endpoint", caption, ["Metric", "Across arms", "Within arms"], rows
    )
