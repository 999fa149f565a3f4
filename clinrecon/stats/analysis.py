"""Every comparison of a study: which are made, how they are adjusted, and their verdicts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from clinrecon.core.metrics.imaging import AGREEMENT
from clinrecon.stats.comparison import PAIRED_FORM, PAIRED_TESTS, THRESHOLD, Comparison, compare
from clinrecon.stats.families import adjust_families, family_of
from clinrecon.stats.scores import Endpoint, Scores
from clinrecon.stats.study import Study
from clinrecon.stats.sweep import fixed_sequence, sweep_order
from clinrecon.stats.verdicts import judge

MOST_FOCUSED = 18

_CLINICAL_FIRST = ("dice", "dice" + AGREEMENT, "defect_size", "defect_extent", "low_uptake_extent")


@dataclass(frozen=True, eq=False)
class Analysis:
    """A study with its comparisons.

    Attributes:
        focus: The endpoint that figures follow, without a condition: the primary one, or else the likeliest.
    """

    study: Study
    comparisons: list[Comparison]
    focus: Endpoint | None

    @property
    def primary(self) -> Comparison | None:
        return next((row for row in self.comparisons if row.role == "primary"), None)

    @property
    def main(self) -> list[Comparison]:
        """All but the replications."""
        return [row for row in self.comparisons if row.role != "replication"]

    @property
    def focused(self) -> list[Comparison]:
        """The focus endpoint's comparisons under every condition; only those with a limit, if any has one.

        Where there are too many to show, only the declared contrasts and those with the first comparator.
        """
        rows = [row for row in self.main if row.endpoint._replace(condition="") == self.focus]
        if limited := [row for row in rows if row.acceptable or row.role == "primary"]:
            return limited
        if len(rows) <= MOST_FOCUSED:
            return rows
        declared = {(each.method, each.against) for each in self.study.settings.contrasts}
        return [row for row in rows if row.reference == rows[0].reference or (row.method, row.reference) in declared]


def analyse(study: Study) -> Analysis:
    """Make every comparison that the study's settings call for."""
    alpha = study.settings.alpha
    rows = [
        compare(planned, scores, alpha)
        for endpoint, scores in study.scores.items()
        for planned in _plan(study, endpoint, scores)
    ]
    rows = fixed_sequence(adjust_families(rows, study.settings), sweep_order(study))
    return Analysis(study, [judge(row, study) for row in rows], _focus(study))


def other_tests(study: Study, primary: Comparison) -> list[Comparison]:
    """The primary comparison under each other test that suits its design, judged in the same way."""
    rows = []
    for test in PAIRED_FORM if primary.test in PAIRED_FORM else PAIRED_TESTS:
        if test != primary.test:
            planned = primary.planned().but(test=test)
            row = compare(planned, study.scores[primary.endpoint], study.settings.alpha)
            rows.append(judge(adjust_families([row], study.settings)[0], study))
    return rows


def _on_primary(study: Study, endpoint: Endpoint) -> bool:
    primary = study.settings.primary
    return (
        primary is not None
        and endpoint.metric == study.measured(primary.metric)
        and primary.target in (None, endpoint.target)
        and primary.stratum in (None, endpoint.stratum)
    )


def _focus(study: Study) -> Endpoint | None:
    sizes: dict[str, int] = defaultdict(int)
    for endpoint, scores in study.scores.items():
        sizes[endpoint.stratum] = max(sizes[endpoint.stratum], scores.subject_count)

    def preference(endpoint: Endpoint) -> tuple[int, ...]:
        chosen = endpoint.metric == study.measured(study.settings.focus or "")
        with_margin = endpoint.metric in study.settings.margins
        fidelity = study.metrics[endpoint.metric].against_reference
        clinical = endpoint.metric in _CLINICAL_FIRST
        stratum = "stress" in endpoint.stratum, sizes[endpoint.stratum]
        return _on_primary(study, endpoint), chosen, with_margin, clinical, not fidelity, *stratum

    return max(study.scores, key=preference)._replace(condition="") if study.scores else None


def _plan(study: Study, endpoint: Endpoint, scores: Scores) -> Iterator[Comparison]:
    settings, reference = study.settings, study.record.reference
    primary = settings.primary if _on_primary(study, endpoint) else None
    tried = [method for method in scores.methods if method != reference]
    pairs = [(method, reference) for method in tried]
    if reference not in scores.methods:
        pairs = [(later, earlier) for earlier, later in combinations(tried, 2)]
    against = None
    if primary:
        against = study.arm(primary.against)
        comparable = against in scores.methods and endpoint.metric == primary.metric
        if primary.threshold is not None and (primary.margin is None or not comparable):
            against = THRESHOLD
        elif not comparable:
            against = None
    wanted = [(study.arm(each.method), study.arm(each.against)) for each in settings.contrasts]
    wanted = [pair for pair in wanted if set(pair) <= set(scores.methods)]
    if against:
        wanted = [(method, against) for method in tried if method != against] + wanted
    pairs = list(dict.fromkeys([*wanted, *(pair for pair in pairs if pair[::-1] not in wanted)]))
    pairs.sort(key=lambda pair: (pair[1] != (against or reference), study.methods.index(pair[0])))

    for method, other in pairs:
        row = Comparison(
            **endpoint._asdict(),
            method=method,
            reference=other,
            test=settings.test,
            better=study.metrics[endpoint.metric].better,
            margin=settings.margins.get(endpoint.metric),
        )
        if primary and other == against:
            row = _limited(row, study)
        paired = row.threshold is not None or scores.shared(method, other).any()
        if not paired:
            yield row.but(family=family_of(row, study))
            continue
        yield row.but(test=PAIRED_FORM.get(row.test, row.test), family=family_of(row, study))
        if row.threshold is None:
            for test in dict.fromkeys([settings.test, settings.replicate]):
                if test in PAIRED_FORM:
                    yield row.but(test=test, role="replication", margin=None)


def _limited(row: Comparison, study: Study) -> Comparison:
    """A comparison on the primary endpoint, given that endpoint's limit and its role."""
    primary = study.settings.primary
    assert primary is not None
    if row.reference == THRESHOLD and primary.threshold is not None:
        row = row.but(margin=None, threshold=primary.threshold)
    else:
        row = row.but(margin=primary.margin or row.margin)
    order = sweep_order(study)
    lone_method = len(set(study.methods[1:]) - {study.arm(primary.against)}) == 1
    is_method = primary.method == row.method or (primary.method is None and lone_method)
    is_condition = primary.condition == row.condition or len(study.conditions) == 1
    if is_method and is_condition:
        return row.but(role="primary")
    return row.but(role="sweep") if row.condition in order and study.on_trial(row.method) else row
