"""One arm of the whole cohort against its normal limits, and against the phantoms' truth."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from clinrecon.cohorts.case import Case
from clinrecon.core.metrics.cardiac import ERROR, WITH_TRUTH
from clinrecon.measures import Value
from clinrecon.measures.cardiac.limits import NoLimitsError, Normals, NormalScan, ScanKind
from clinrecon.measures.cardiac.scores import Scores, difference_score, score
from clinrecon.measures.cardiac.segments import PolarMap
from clinrecon.measures.cardiac.settings import PerfusionSettings
from clinrecon.measures.perfusion import WALLS
from clinrecon.measures.perfusion_scan import matching_rests
from clinrecon.study.examiner import Findings, Json


@dataclass
class Scored:
    """One arm of one case.

    Attributes:
        limits: How many normal subjects its limits come from.
        unscored: Why it has no limits, as a clause.
        unpaired: Whether it is a scored stress scan without exactly one scored rest scan to match.
    """

    case: Case
    kind: ScanKind
    polar: PolarMap
    digest: str
    values: list[Value] = field(default_factory=list)
    scores: Scores | None = None
    limits: int = 0
    unscored: str = ""
    unpaired: bool = False

    @property
    def mbp(self) -> float:
        return next(value.value for value in self.values if value.metric == "mbp")


def score_arm(
    readings: Sequence[tuple[Findings, Json]], normals: Normals | None, settings: PerfusionSettings
) -> list[Scored]:
    """Score each case against ``normals``, or else against the normal cases among these, never against its subject."""
    cases = [_unscored(found, reading) for found, reading in readings]
    own_limits = normals is None
    if normals is None:
        marked = {each.digest: each for each in cases if each.case.attributes.get("normal") == "yes"}.values()
        normals = Normals(
            scans=tuple(
                NormalScan(subject=each.case.subject, kind=each.kind, values=each.polar.values, digest=each.digest)
                for each in marked
            )
        )
    digests: dict[str, set[str]] = {}
    for each, (found, _) in zip(cases, readings, strict=True):
        digests.setdefault(each.case.subject, set()).update(arm["digest"] for arm in found.arms.values())
    for each in cases:
        # A file's subjects are codes, and a copy may go by another name, so the images tell whose a scan is.
        own = {scan.subject for scan in normals.scans if scan.digest in digests[each.case.subject]}
        try:
            limits = normals.limits_for(each.kind, without=(own | {each.case.subject}) if own_limits else own)
        except NoLimitsError as error:
            each.unscored = error.cause if normals.scans else "no case is marked normal and no file of limits was given"
            continue
        each.scores, each.limits = score(each.polar, limits, settings), limits.subjects
        each.values += each.scores.values(each.kind.state) + each.scores.segment_values()
    _pair_stress_with_rest(cases)
    return cases


def _unscored(found: Findings, reading: Json) -> Scored:
    areas = np.array(found.facts["areas"])
    kind = ScanKind.of(found.case.attributes, simulated=found.case.simulated)
    polar = PolarMap(np.array(reading["polar"]), areas / areas.sum())
    return Scored(found.case, kind, polar, reading["digest"], [Value(*row) for row in reading["values"]])


def _pair_stress_with_rest(cases: Sequence[Scored]) -> None:
    scored = [(each, each.scores) for each in cases if each.scores]
    for stress, rests in matching_rests([(each.case.subject, each.kind) for each, _ in scored]).items():
        each, scores = scored[stress]
        each.unpaired = len(rests) != 1
        each.values += [] if each.unpaired else [difference_score(scores, scored[rests[0]][1])]


def true_values(findings: Sequence[Findings], settings: PerfusionSettings) -> dict[str, dict[tuple[str, str], float]]:
    """By case name, what is known to be true of each (target, metric)."""
    phantoms = [found for found in findings if "truth" in found.facts]
    known = {}
    scored = score_arm([(found, found.facts["truth"]) for found in phantoms], None, settings)
    for found, each in zip(phantoms, scored, strict=True):
        values = {(v.target, v.metric): v.value for v in each.values if v.metric in WITH_TRUTH and v.target in WALLS}
        known[found.case.name] = values | {("LV", "defect_extent"): found.facts["extent"]}
    return known


def errors(values: Sequence[Value], truth: Mapping[tuple[str, str], float]) -> Iterator[Value]:
    for value in values:
        if (value.target, value.metric) in truth:
            error = abs(value.value - truth[value.target, value.metric])
            note = "undefined: the image or the truth has no width" if math.isnan(error) else ""
            yield Value(value.target, value.metric + ERROR, error, note)
