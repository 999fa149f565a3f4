"""What a reader must know before relying on the verdict."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from clinrecon.core.record import AnalysisRecord, StageRecord
from clinrecon.core.text import counted
from clinrecon.report.context import Context
from clinrecon.report.wording import TESTS, listed
from clinrecon.stats.analysis import other_tests
from clinrecon.stats.verdicts import REJECTED, WITHHELD

SIMULATED = "The cases are simulated phantoms. The result says nothing about patients."


def caveats(context: Context) -> list[str]:
    checks = (_simulation, _losses, _withheld, _sensitivity, _robustness, _networks)
    found = [text for check in checks for text in check(context)]
    return [*changes(context.record.analyses), *found, *context.record.notes]


def _flat(value: Any, key: str = "") -> dict[str, str]:
    if isinstance(value, dict):
        return {k: v for name, item in value.items() for k, v in _flat(item, f"{key}.{name}".lstrip(".")).items()}
    if isinstance(value, list):
        return {key: "; ".join(" vs ".join(_flat(item).values()) for item in value)} if value else {}
    return {} if value is None else {key: str(value)}


def changes(analyses: Sequence[AnalysisRecord]) -> Iterator[str]:
    for earlier, later in pairwise(analyses):
        before, after = _flat(earlier.settings), _flat(later.settings)
        changed = [
            f"{key} from {before.get(key, 'unset')} to {after.get(key, 'unset')}"
            for key in {**before, **after}
            if before.get(key) != after.get(key)
        ]
        if changed:
            yield f"The analysis was changed on {later.date[:10]}, after the first run: {listed(changed)}."


def _simulation(context: Context) -> Iterator[str]:
    if context.record.simulated:
        yield SIMULATED


def _losses(context: Context) -> Iterator[str]:
    cases = context.record.cases
    failed, excluded = context.study.failures["case"].nunique(), sum(bool(case.excluded) for case in cases)
    parts = [f"{failed} failed in whole or in part"] * bool(failed) + [f"{excluded} left out"] * bool(excluded)
    if parts:
        yield f"Of {counted(len(cases), 'case')}: {listed(parts)}. See Cases."


def _withheld(context: Context) -> Iterator[str]:
    rows = [row for row in context.analysis.main if row.verdict == WITHHELD and row is not context.analysis.primary]
    if rows:
        reasons = dict.fromkeys(context.study.withheld(row.endpoint, *row.arms) for row in rows)
        yield f"No verdict is given on {counted(len(rows), 'comparison')}. {' '.join(reasons)}"


def _sensitivity(context: Context) -> Iterator[str]:
    """Non-inferiority means little in a study that cannot tell any arm from the reference."""
    rows = [row for row in context.analysis.focused if row.acceptable and row.verdict != WITHHELD and row.p is not None]
    if not rows:
        return
    alpha, endpoint = context.settings.alpha, context.endpoint(rows[0].endpoint)
    sign = {"higher": -1, "lower": 1, "neither": 0}[rows[0].better]
    degraded = [
        row
        for row in rows
        if row.verdict in REJECTED
        or (row.threshold is None and (row.p_adjusted or 0) <= alpha and sign * (row.estimate or 0) >= 0)
    ]
    degraded.sort(key=lambda row: -abs(row.estimate or 0))
    found = "significantly worse" if sign else "significantly different"
    if rows[0].threshold is not None:
        found = "short of the threshold"
    # An arm that is worse only because its failures were given the worst score shows nothing about the measure.
    if arms := [context.subject_of(row) for row in degraded if not row.n_failed and context.study.on_trial(row.method)]:
        yield f"The study can detect degradation: {endpoint} is {found} for {listed(arms, 3)}."
    else:
        yield (
            f"No arm was measured as {found} on {endpoint} once multiple testing is allowed for, so the study has "
            "not shown that it could detect degradation. A deliberately degraded arm would show that."
        )


def _robustness(context: Context) -> Iterator[str]:
    if (primary := context.analysis.primary) and primary.p is not None:
        others = [row for row in other_tests(context.study, primary) if row.verdict != primary.verdict]
        if others:
            verdicts = listed(f"the {TESTS[row.test]} gives '{row.verdict}'" for row in others)
            yield f"The verdict depends on the declared test: {verdicts}."


def _networks(context: Context) -> Iterator[str]:
    return unknown_overlap([*context.record.methods.values(), *filter(None, [context.record.segmenter])])


def unknown_overlap(stages: Iterable[StageRecord]) -> Iterator[str]:
    unknown = [network.name for stage in stages for network in stage.networks if network.overlap == "unknown"]
    if unknown:
        yield f"Overlap unknown: these cases may have been used to train {listed(dict.fromkeys(unknown))}."
