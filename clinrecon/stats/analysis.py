"""Every comparison of a study: which are made, how they are adjusted, and their verdicts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from clinrecon.core.metrics.imaging import AGREEMENT
from clinrecon.stats.comparison import PAIRED_FORM, PAIRED_TESTS, THRESHOLD, Comparison, compare
from clinrecon.stats.multiplicity import adjust
from clinrecon.stats.scores import Endpoint, Scores
from clinrecon.stats.study import Study
from clinrecon.stats.sweep import fixed_sequence, sweep_order
from clinrecon.stats.verdicts import judge, margin_alpha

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
        """The focus endpoint's comparisons under every condition; only those with a limit, if any has one."""
        rows = [row for row in self.main if row.endpoint._replace(condition="") == self.focus]
        return [row for row in rows if row.acceptable or row.role == "primary"] or rows


def analyse(study: Study) -> Analysis:
    """Make every comparison that the study's settings call for."""
    alpha = study.settings.alpha
    rows = [
        compare(planned, scores, alpha)
        for endpoint, scores in study.scores.items()
        for planned in _plan(study, endpoint, scores)
    ]
    rows = fixed_sequence(_adjusted(rows, study), sweep_order(study))
    return Analysis(study, [judge(row, study) for row in rows], _focus(study))


def other_tests(study: Study, primary: Comparison) -> list[Comparison]:
    """The primary comparison under each other test that suits its design, judged in the same way."""
    rows = []
    for test in PAIRED_FORM if primary.test in PAIRED_FORM else PAIRED_TESTS:
        if test != primary.test:
            planned = replace(primary.planned(), test=test)
            row = compare(planned, study.scores[primary.endpoint], study.settings.alpha)
            rows.append(judge(_adjusted([row], study)[0], study))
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
    def preference(endpoint: Endpoint) -> tuple[bool, ...]:
        chosen = endpoint.metric == study.measured(study.settings.focus or "")
        with_margin = endpoint.metric in study.settings.margins
        fidelity = study.metrics[endpoint.metric].against_reference
        clinical = endpoint.metric in _CLINICAL_FIRST
        return _on_primary(study, endpoint), chosen, with_margin, clinical, not fidelity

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
        paired = row.threshold is not None or len(scores.sample(method, other)) > 0
        if not paired:
            yield replace(row, family=_family(row, study))
            continue
        yield replace(row, test=PAIRED_FORM.get(row.test, row.test), family=_family(row, study))
        if row.threshold is None:
            for test in dict.fromkeys([settings.test, settings.replicate]):
                if test in PAIRED_FORM:
                    yield replace(row, test=test, role="replication", margin=None)


def _limited(row: Comparison, study: Study) -> Comparison:
    """A comparison on the primary endpoint, given that endpoint's limit and its role."""
    primary = study.settings.primary
    assert primary is not None
    if row.reference == THRESHOLD and primary.threshold is not None:
        row = replace(row, margin=None, threshold=primary.threshold)
    else:
        row = replace(row, margin=primary.margin or row.margin)
    order = sweep_order(study)
    lone_method = len(set(study.methods[1:]) - {study.arm(primary.against)}) == 1
    is_method = primary.method == row.method or (primary.method is None and lone_method)
    is_condition = primary.condition == row.condition or len(study.conditions) == 1
    if is_method and is_condition:
        return replace(row, role="primary")
    return replace(row, role="sweep") if row.condition in order else row


def _family(row: Comparison, study: Study) -> str:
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


def _adjusted(rows: list[Comparison], study: Study) -> list[Comparison]:
    """Differences are adjusted by family. Secondary margins form one family, unless declared otherwise."""
    settings, rows = study.settings, list(rows)
    differences, margins = defaultdict(list), defaultdict(list)
    for index, row in enumerate(rows):
        if row.p is not None and row.role != "replication":
            differences[row.role == "primary", row.family].append(index)
        if row.p_margin is not None:
            declared = row.family if row.family in settings.families else ""
            margins[declared if row.role == "secondary" else index].append(index)
    for members in differences.values():
        adjusted = adjust([rows[index].p or 0.0 for index in members], settings.correction)
        floor = min(rows[index].smallest_p or 0.0 for index in members)
        blocked = settings.correction in ("holm", "bonferroni") and floor <= settings.alpha < floor * len(members)
        for index, p in zip(members, adjusted, strict=True):
            rows[index] = replace(rows[index], p_adjusted=p)
            if blocked:
                note = f"With so few subjects no test in a family of {len(members)} can reach {settings.alpha:g}."
                rows[index] = rows[index].noting(note)
    for members in margins.values():
        # One-sided tests at alpha/2 and at alpha share a family, so both are put on the scale of alpha first.
        scales = [1 / margin_alpha(rows[index], 1) for index in members]
        for name in ("p_margin", "p_beyond"):
            raw = [getattr(rows[index], name) for index in members]
            scaled = adjust([min(1, p * scale) for p, scale in zip(raw, scales, strict=True)], settings.correction)
            for index, p, adjusted_p, scale in zip(members, raw, scaled, scales, strict=True):
                value = p if len(members) == 1 else 1.0 if adjusted_p == 1 else adjusted_p / scale
                rows[index] = replace(rows[index], **{f"{name}_adjusted": value})  # type: ignore[arg-type]
    return rows
