"""A comparison broken down by an attribute of the subjects."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import kruskal

from clinrecon.io.numbers import as_number
from clinrecon.stats.comparison import Comparison, compare
from clinrecon.stats.ranks import settled
from clinrecon.stats.study import Study

MOST_LEVELS = 8
UNKNOWN = "not given"


@dataclass(frozen=True)
class Breakdown:
    """Each level's comparison, and the Kruskal-Wallis p for the difference being the same in all of them."""

    levels: dict[str, Comparison]
    p_interaction: float | None


def subject_levels(study: Study, attribute: str) -> dict[str, str]:
    """Each subject's level, by code. Empty if the attribute singles subjects out and does not group them."""
    seen = defaultdict(list)
    for case in study.record.cases:
        if value := case.attributes.get(attribute, "").strip():
            seen[case.subject_code].append(value)
    distinct = {value for values in seen.values() for value in values}
    numbers = {value: number for value in distinct if (number := as_number(value)) is not None}
    if len(numbers) == len(distinct) > 4:
        means = {code: np.mean([numbers[value] for value in values]) for code, values in seen.items()}
        median = np.median(list(means.values()))
        return {code: f"{'above' if mean > median else 'at most'} {median:g}" for code, mean in means.items()}
    if len(distinct) > MOST_LEVELS or len(distinct) >= len(seen):
        return {}
    return {code: values[0] if len(set(values)) == 1 else "mixed" for code, values in seen.items()}


def break_down(study: Study, row: Comparison, levels: dict[str, str]) -> Breakdown:
    """``row`` again within each level, unadjusted and without a verdict."""
    scores = study.scores[row.endpoint]
    of_row = np.array([levels.get(code, UNKNOWN) for code in scores.subjects])
    results, groups = {}, []
    for level in sorted(set(of_row.tolist()), key=lambda level: (level == UNKNOWN, level[:5] == "above", level)):
        kept = of_row == level
        part = replace(scores, values=np.where(kept[:, None], scores.values, np.nan))
        part = replace(part, failed=scores.failed & kept[:, None])
        results[level] = compare(row.planned(), part, study.settings.alpha)
        sample = part.sample(*row.arms)
        if len(sample) > 1 and sample.finite and level != UNKNOWN:
            groups.append(sample.differences)
    testable = len(groups) > 1 and np.ptp(settled(np.concatenate(groups)))
    return Breakdown(results, float(kruskal(*groups).pvalue) if testable else None)
