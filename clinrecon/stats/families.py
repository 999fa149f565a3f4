"""Which comparisons are adjusted together."""

from collections import defaultdict

from clinrecon.stats.comparison import Comparison
from clinrecon.stats.multiplicity import adjust
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.study import Study
from clinrecon.stats.verdicts import margin_alpha


def family_of(row: Comparison, study: Study) -> str:
    """The first declared family that matches, or else the metric. The primary comparison stands alone."""
    if row.role == "primary":
        return "primary"
    for name, family in study.settings.families.items():
        members = [
            (row.metric, list(map(study.measured, family.metrics))),
            (row.target, family.targets),
            (row.condition, family.conditions),
            (row.method, list(map(study.arm, family.methods))),
        ]
        if all(not allowed or value in allowed for value, allowed in members):
            return name
    return row.metric


def adjust_families(rows: list[Comparison], settings: AnalysisSettings) -> list[Comparison]:
    """Differences are adjusted by family. Secondary margins form one family, unless declared otherwise."""
    adjusted = dict(enumerate(rows))
    differences, margins = defaultdict(list), defaultdict(list)
    for index, row in enumerate(rows):
        if row.p is not None and row.role != "replication":
            differences[row.role == "primary", row.family].append(index)
        if row.p_margin is not None:
            declared = row.family if row.family in settings.families else ""
            margins[declared if row.role == "secondary" else index].append(index)
    for families, apply in ((differences.values(), _adjust_differences), (margins.values(), _adjust_margins)):
        for members in families:
            adjusted.update(zip(members, apply([adjusted[index] for index in members], settings), strict=True))
    return list(adjusted.values())


def _adjust_differences(rows: list[Comparison], settings: AnalysisSettings) -> list[Comparison]:
    adjusted = adjust([row.p or 0.0 for row in rows], settings.correction)
    rows = [row.but(p_adjusted=p) for row, p in zip(rows, adjusted, strict=True)]
    floor = min(row.smallest_p or 0.0 for row in rows)
    if settings.correction in ("holm", "bonferroni") and floor <= settings.alpha < floor * len(rows):
        note = f"With so few subjects no test in a family of {len(rows)} can reach {settings.alpha:g}."
        return [row.noting(note) for row in rows]
    return rows


def _adjust_margins(rows: list[Comparison], settings: AnalysisSettings) -> list[Comparison]:
    """One-sided tests at alpha/2 and at alpha share a family, so they are adjusted on the scale of alpha."""
    shares = [margin_alpha(row, 1) for row in rows]

    def adjusted(raw: list[float]) -> list[float]:
        scaled = adjust([min(1, p / share) for p, share in zip(raw, shares, strict=True)], settings.correction)
        return [max(p, each * share) for p, each, share in zip(raw, scaled, shares, strict=True)]

    inside, beyond = adjusted([row.p_margin or 0.0 for row in rows]), adjusted([row.p_beyond or 0.0 for row in rows])
    return [row.but(p_margin_adjusted=a, p_beyond_adjusted=b) for row, a, b in zip(rows, inside, beyond, strict=True)]
