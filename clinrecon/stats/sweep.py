"""How fast can we scan? Fixed-sequence testing from the mildest condition to the hardest."""

from collections import defaultdict
from dataclasses import dataclass

from clinrecon.stats.comparison import Comparison
from clinrecon.stats.study import Study
from clinrecon.stats.verdicts import ACCEPTED


@dataclass(frozen=True)
class Sequence:
    """One method's comparisons, mildest first, and the last that it passed with all milder ones."""

    method: str
    steps: list[Comparison]
    fastest: Comparison | None


def sampling_fraction(study: Study, condition: str) -> float | None:
    stage = study.record.conditions.get(condition)
    return stage.sampling_fraction if stage else None


def sweep_order(study: Study) -> list[str]:
    """The conditions of the sweep: as listed, or else by falling sampling fraction. Empty without a sweep."""
    sweep = study.settings.sweep
    if not isinstance(sweep, bool):
        return list(dict.fromkeys(sweep))
    fractions = {name: fraction for name in study.conditions if (fraction := sampling_fraction(study, name))}
    return sorted(fractions, key=lambda name: -fractions[name]) if sweep else []


def _steps(rows: list[Comparison]) -> dict[str, dict[str, int]]:
    """For each method, the position in ``rows`` of its comparison under each condition."""
    steps: dict[str, dict[str, int]] = defaultdict(dict)
    for index, row in enumerate(rows):
        if row.role in ("sweep", "primary") and row.acceptable:
            steps[row.method][row.condition] = index
    return steps


def fixed_sequence(rows: list[Comparison], order: list[str]) -> list[Comparison]:
    """``rows`` with each step's ``p_margin_adjusted`` raised to the largest p so far in its method's sequence.

    That holds each method's error rate at the level of a single test. A step without a test stops the
    sequence. Inferiority is tested in the same way from the other end. The primary comparison stands alone.
    """
    rows = list(rows)
    for steps in _steps(rows).values():
        for name, conditions in (("p_margin", order), ("p_beyond", order[::-1])):
            largest = 0.0
            for index in map(steps.get, conditions):
                p = None if index is None else getattr(rows[index], name)
                largest = max(largest, 1.0 if p is None else p)
                if index is not None and p is not None and rows[index].role == "sweep":
                    rows[index] = rows[index].but(**{f"{name}_adjusted": largest})
    return rows


def sequences(rows: list[Comparison], order: list[str]) -> list[Sequence]:
    """The result of the sweep for each method, from judged comparisons."""
    results = []
    for method, steps in _steps(rows).items() if order else ():
        tested, fastest = [rows[steps[name]] for name in order if name in steps], None
        for name, row in zip(order, tested, strict=False):
            if row.condition != name or row.verdict not in ACCEPTED:
                break
            fastest = row
        results.append(Sequence(method, tested, fastest))
    return results
