"""How well a measure tells subjects with a defect from normal ones: AUC, normalcy rate and sensitivity."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, expit, logit, ndtr, ndtri

from clinrecon.core.volume import Array
from clinrecon.stats.multiplicity import adjust
from clinrecon.stats.scores import Endpoint
from clinrecon.stats.settings import ABNORMAL_FROM, stratum_of
from clinrecon.stats.study import Study


class Estimate(NamedTuple):
    """A value with its two-sided interval, which is ``None`` where the data allow none."""

    value: float
    low: float | None = None
    high: float | None = None


class Rate(NamedTuple):
    hits: int
    total: int
    estimate: Estimate


def exact_interval(hits: float, total: int, level: float) -> Estimate:
    """A proportion with its Clopper-Pearson interval."""
    tail = (1 - level) / 2
    low = betaincinv(hits, total - hits + 1, tail) if hits else 0
    high = betaincinv(hits + 1, total - hits, 1 - tail) if hits < total else 1
    return Estimate(hits / total, float(low), float(high))


def delong(defect: Array, normal: Array) -> tuple[Array, Array]:
    """Each arm's empirical AUC, ties counting half, and their covariance. Values have axes (subject, arm)."""
    wins = (np.sign(defect[:, None] - normal[None]) + 1) / 2
    parts = (np.atleast_2d(np.cov(wins.mean(axis=axis).T)) / wins.shape[1 - axis] for axis in (0, 1))
    return wins.mean(axis=(0, 1)), np.add(*parts)


def auc(defect: Array, normal: Array, level: float) -> Estimate:
    """The AUC of one value per subject, with DeLong's interval on the logit scale. Each group needs two subjects.

    Where the groups do not overlap, DeLong's variance is zero and would claim certainty. The interval is then the
    exact one for as many independent pairs as the smaller group has subjects.
    """
    areas, covariance = delong(defect[:, None], normal[:, None])
    area, error = float(areas[0]), math.sqrt(covariance[0, 0])
    if error < 1e-12:
        pairs = min(len(defect), len(normal))
        return exact_interval(area * pairs, pairs, level)
    half = ndtri((1 + level) / 2) * error / (area * (1 - area))
    return Estimate(area, float(expit(logit(area) - half)), float(expit(logit(area) + half)))


def auc_difference(defect: Array, normal: Array, level: float) -> tuple[Estimate, float | None]:
    """The first arm's AUC minus the second's on the same subjects, and DeLong's two-sided p if it has a variance."""
    areas, covariance = delong(defect, normal)
    contrast = np.array([1, -1])
    difference, variance = float(areas @ contrast), float(contrast @ covariance @ contrast)
    if variance < 1e-15:
        return Estimate(difference), None
    half = float(ndtri((1 + level) / 2)) * math.sqrt(variance)
    p = 2 * float(ndtr(-abs(difference) / math.sqrt(variance)))
    return Estimate(difference, max(difference - half, -1), min(difference + half, 1)), p


@dataclass(frozen=True)
class Accuracy:
    """One arm on one endpoint. What too few subjects leave open is ``None``.

    Attributes:
        missing: Diagnosed subjects of this stratum for whom the arm has no value.
        normalcy: The subjects marked normal whose value is under ``threshold``.
        sensitivity: The subjects with a defect whose value reaches it.
        difference: The AUC minus the reference arm's, on the subjects that both have.
    """

    endpoint: Endpoint
    method: str
    threshold: float
    defects: int
    normals: int
    missing: int
    auc: Estimate | None
    normalcy: Rate | None
    sensitivity: Rate | None
    difference: Estimate | None = None
    p: float | None = None
    p_adjusted: float | None = None


def subject_attribute(study: Study, name: str, stratum: str) -> dict[str, str]:
    """By subject code, the value on which all of a subject's scans in the stratum that state one agree."""
    stated = defaultdict(set)
    for case in study.record.cases:
        if name in case.attributes and stratum_of(case.attributes) == stratum and not case.excluded:
            stated[case.subject_code].add(case.attributes[name])
    return {code: values.pop() for code, values in stated.items() if len(values) == 1}


def accuracies(study: Study) -> list[Accuracy]:
    """Every arm on every diagnostic endpoint. The differences in AUC are adjusted as one family."""
    thresholds = ABNORMAL_FROM | study.settings.abnormal_from
    rows = [
        row
        for endpoint in study.scores
        if endpoint.metric in thresholds and endpoint.target == "LV"
        for row in _arms(study, endpoint, thresholds[endpoint.metric])
        if row.defects or row.normals
    ]
    adjusted = iter(adjust([row.p for row in rows if row.p is not None], study.settings.correction))
    return [row if row.p is None else replace(row, p_adjusted=next(adjusted)) for row in rows]


def _arms(study: Study, endpoint: Endpoint, threshold: float) -> Iterator[Accuracy]:
    scores, reference, level = study.scores[endpoint], study.record.reference, 1 - study.settings.alpha
    diagnoses, marks = (subject_attribute(study, name, endpoint.stratum) for name in ("diagnosis", "normal"))

    def values(group: dict[str, str], wanted: str, *arms: str) -> Array:
        sample = scores.sample(*arms)
        return sample.values[np.array([group.get(code) == wanted for code in sample.subjects], bool)]

    def rate(hits: Array) -> Rate | None:
        return (
            Rate(int(hits.sum()), len(hits), exact_interval(int(hits.sum()), len(hits), level)) if len(hits) else None
        )

    for method in scores.methods:
        defect, normal = (values(diagnoses, each, method)[:, 0] for each in ("defect", "normal"))
        row = Accuracy(
            endpoint,
            method,
            threshold,
            len(defect),
            len(normal),
            missing=len(diagnoses) - len(defect) - len(normal),
            auc=auc(defect, normal, level) if min(len(defect), len(normal)) > 1 else None,
            normalcy=rate(values(marks, "yes", method) < threshold),
            sensitivity=rate(defect >= threshold),
        )
        if method != reference and reference in scores.methods and not study.withheld(endpoint, method, reference):
            defect, normal = (values(diagnoses, each, method, reference) for each in ("defect", "normal"))
            if min(len(defect), len(normal)) > 1:
                difference, p = auc_difference(defect, normal, level)
                row = replace(row, difference=difference, p=p)
        yield row
