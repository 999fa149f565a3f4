"""Measures with one value for an arm: inception distances, and each method's quality beside its cost."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from clinrecon.core.arm_tables import COST, FID, table_path
from clinrecon.io.tables import read_table, require_column, to_numbers
from clinrecon.report.context import Context
from clinrecon.report.model import Block, Cell, Section, Table, Text, cells
from clinrecon.report.wording import NONE, TIMES, interval, number, p_cell, stars
from clinrecon.stats.distances import FEWEST_SUBJECTS, RESAMPLES, with_inference
from clinrecon.stats.scores import Endpoint

_LONGEST_ON_PAPER = 40
_NUMBERS = {
    FID: ("n", "slices", "cases_missing", "estimate", "standard_error"),
    COST: ("parameters", "macs", "seconds", "seconds_q1", "seconds_q3", "threads"),
}


def _read(context: Context, name: str) -> pd.DataFrame | None:
    if name not in context.record.definitions or not (path := table_path(context.run, name)).is_file():
        return None
    table = read_table(path, expect=["method"])
    return table.assign(**{key: to_numbers(table, require_column(table, key), decimal=".") for key in _NUMBERS[name]})


def distances(context: Context) -> Section:
    if FID not in context.record.definitions:
        return Section("")
    if (table := _read(context, FID)) is None:
        return Section("Inception distances", [Text("No case was finished by every method, so there is no FID.")])
    rows: list[Any] = list(with_inference(table, context.settings).itertuples())
    method = (
        f"Intervals of FID are Student's, with standard errors from {RESAMPLES} bootstrap samples of subjects, the "
        "same for every method. FID is biased upwards in a finite sample, and by a different amount for each method: "
        "its intervals are for studies of this size, and it must not be compared across sizes. KID is unbiased, with "
        "jackknife standard errors over subjects. Rely on a difference only where the two agree."
    )
    if table["n"].min() < FEWEST_SUBJECTS:
        method += f" Intervals need {FEWEST_SUBJECTS} subjects."
    blocks: list[Block] = [Text(rows[0].network), Text(method)]
    if missing := table["cases_missing"].max():
        blocks.append(Text(f"Cases that any method failed on are left out for all of them: up to {missing:.0f}."))
    reasons = (context.study.withheld(Endpoint(FID, row.target, "", row.condition), row.method) for row in rows)
    blocks += [Text(reason, "No conclusion can rest on this") for reason in dict.fromkeys(reasons) if reason]
    return Section("Inception distances", [*blocks, *_distance_tables(context, rows)])


def _distance_tables(context: Context, rows: list[Any]) -> Iterator[Table]:
    found = {
        (Endpoint(row.metric, row.target, row.stratum, row.condition), row.method, row.against): row for row in rows
    }
    parts = [context.part(endpoint) for endpoint, _, _ in found]
    labels = ["Channel"] * (len(set(parts)) > 1) + ["Arm"]

    def estimate(row: Any) -> Cell:
        decimals, signed = context.settings.metric(row.metric).decimals, bool(row.against)
        text = number(row.estimate, decimals, signed=signed) + stars(row.p_adjusted, context.settings.alpha)
        ends = "" if math.isnan(row.ci_low) else interval(row.ci_low, row.ci_high, decimals, signed=signed)
        return Cell(text, ends, order=row.estimate)

    arms, pairs = [], []
    firsts: dict[Endpoint, str] = {}
    for part, ((endpoint, method, against), row) in zip(parts, found.items(), strict=True):
        if endpoint.metric != FID:
            continue
        kernel, first = endpoint._replace(metric="kid"), firsts.setdefault(endpoint, method)
        names = [part] * (len(labels) > 1) + [context.arm(endpoint.condition, method)]
        if against:
            both = row, found[kernel, method, against]
            results = [cell for each in both for cell in (estimate(each), p_cell(_known(each.p_adjusted)))]
            pairs.append(cells(*names, against, *results))
        else:
            wanted = [found.get((each, method, other)) for each in (endpoint, kernel) for other in ("", first)]
            sample = Cell(f"{row.n:.0f}", f"{row.slices:.0f} slices")
            arms.append(cells(*names, sample, *(estimate(each) if each else NONE for each in wanted)))
    caption = (
        f"Lower is better. Below each value is its {context.ci}. Differences are from the first method of the "
        f"condition, and stars mark their p-values, adjusted over all pairs: * at most {context.settings.alpha:g}, "
        f"** at most {context.settings.alpha / 5:g}."
    )
    columns = [*labels, "Subjects", "FID", "FID difference", "KID", "KID difference"]
    yield Table(FID, "FID and KID", caption, columns, arms, len(labels), len(arms) > 2 * _LONGEST_ON_PAPER)
    if len(pairs) > len(arms) - len(firsts):
        columns = [*labels, "Minus", "FID", "Adjusted p, FID", "KID", "Adjusted p, KID"]
        caption = f"Below each difference is its {context.ci}, which is not adjusted."
        folded = len(pairs) > _LONGEST_ON_PAPER // 2
        yield Table("fid_pairs", "Every pair of methods", caption, columns, pairs, len(labels) + 1, folded)


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value


def cost(context: Context) -> Section:
    if (table := _read(context, COST)) is None:
        return Section("")
    study, focus, fids = context.study, context.analysis.focus, _read(context, FID)
    channel = focus.target if focus and focus.target in context.record.channels else context.record.channels[0]
    metrics = list(dict.fromkeys(each.metric for each in study.scores if each.target == channel))[:2]
    stratum = focus.stratum if focus else ""
    distance = {}
    if fids is not None:
        wanted = (fids[["metric", "target", "stratum", "against"]] == [FID, channel, stratum, ""]).all(axis=1)
        distance = fids[wanted].set_index(["condition", "method"])["estimate"].to_dict()
    sizes, rows = table["size"].unique(), []
    for row in table.to_dict("records"):
        arm = row["condition"], row["method"]
        quality = [_mean(context, Endpoint(metric, channel, stratum, arm[0]), arm[1]) for metric in metrics]
        quality += [Cell(number(distance.get(arm), 1), order=distance.get(arm))] * bool(distance)
        lower, median, upper = (number(1000 * row[f"seconds{end}"], 1) for end in ("_q1", "", "_q3"))
        rows.append(
            cells(
                Cell(context.arm(*arm), row["size"] * (len(sizes) > 1)),
                *quality,
                Cell(f"{median} [{lower}, {upper}]", order=row["seconds"]),
                Cell(number(row["parameters"] / 1e6, 3), order=_known(row["parameters"])),
                Cell(number(row["macs"] / 1e9, 2), order=_known(row["macs"])),
            )
        )
    device = context.record.device.upper()
    threads = f", threads: {table['threads'].max():.0f}" * (device == "CPU")
    pixels = f" of {sizes[0].replace('x', TIMES)} pixels" * (len(sizes) == 1)
    caption = (
        f"Mean (SD) over subjects{f' for the channel {channel}' * (len(context.record.channels) > 1)}. Time and MACs "
        f"are for one slice{pixels}. Time is the median "
        f"[Q1, Q3] over cases ({device}{threads}), and depends on what else the machine was doing. Parameters leave "
        "out any discriminator."
    )
    columns = ["Arm", *map(context.quantity, metrics), *["FID"] * bool(distance), "Time (ms)", "Parameters (M)"]
    return Section("Quality and cost", [Table(COST, "Quality and cost", caption, [*columns, "MACs (G)"], rows)])


def _mean(context: Context, endpoint: Endpoint, method: str) -> Cell:
    scores = context.study.scores.get(endpoint)
    if scores is None or method not in scores.methods or not (sample := scores.sample(method)):
        return Cell(NONE)
    values, decimals = sample.values[:, 0], context.decimals[endpoint.metric]
    spread = f" ({number(values.std(ddof=1), decimals)})" if len(values) > 1 else ""
    return Cell(number(values.mean(), decimals) + spread, order=float(values.mean()))
