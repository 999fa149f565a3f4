"""Who read what, and the methods in words that a paper can use."""

from collections.abc import Iterator

from clinrecon.core.text import counted
from clinrecon.report.model import Block, Items, Table, Text, cells
from clinrecon.report.readers.names import arm_name
from clinrecon.report.wording import number
from clinrecon.stats.readers.analysis import ReaderResults
from clinrecon.stats.readers.inference import FEW_DISCORDANT, FEW_SUBJECTS
from clinrecon.stats.readers.readings import Arm

_CORRECTIONS = {
    "holm": "Holm's method",
    "bonferroni": "Bonferroni's method",
    "hochberg": "Hochberg's method",
    "bh": "the method of Benjamini and Hochberg",
    "by": "the method of Benjamini and Yekutieli",
}
_SOURCES = (
    "Obuchowski NA, Rockette HE. Commun Stat Simul Comput 1995;24:285.",
    "Hillis SL. Stat Med 2007;26:596.",
    "Gwet KL. Handbook of Inter-Rater Reliability, 4th ed., 2014.",
    "Hillis SL, Obuchowski NA, Berbaum KS. Acad Radiol 2011;18:129.",
    "Obuchowski NA, Subhas N, Schoenhagen P. Acad Radiol 2014;21:1483.",
)


def readings(results: ReaderResults) -> Iterator[Block]:
    table = results.readings.table
    reads = table.drop_duplicates(["condition", "modality", "against", "reader", "stratum", "case", "repeat"])
    timed, body = bool(reads["seconds"].notna().any()), []
    for _, rows in reads.groupby(["against", "condition", "modality"]):
        arm, first = Arm(*rows[["condition", "modality", "against"]].iloc[0]), rows[~rows["repeat"]]
        counts = first["reader"].nunique(), first["subject"].nunique(), len(first), len(rows) - len(first)
        seconds = [number(rows["seconds"].dropna().median(), 1)] * timed
        body.append(cells(arm_name(results, arm) + ", side by side" * bool(arm.against), *counts, *seconds))
    columns = ["Arm", "Readers", "Subjects", "Readings", "Repeats", *["Median seconds"] * timed]
    yield Table("readers_readings", "What was read", "Readers are named by codes throughout.", columns, body)


def methods(results: ReaderResults) -> Iterator[Block]:
    settings, table = results.settings, results.readings.table
    who = counted(table["reader"].nunique(), "scripted reader" if results.readings.scripted else "reader")
    text = [
        f"Scores came from {who} and {counted(table['subject'].nunique(), 'subject')}.",
        "Each method was compared with the reference by the Obuchowski-Rockette model [1] with Hillis's degrees of "
        "freedom [2], treating readers and subjects as random, and with covariances from a jackknife that leaves out "
        "whole subjects. Every subject weighed the same, and states and positions were analysed apart.",
        "The AUC is the empirical one, with ties counting half." * bool(results.of("auc")),
        "A reading entered a comparison only if it was that reader's first of the case, and the reader had also read "
        "the case in the other arm; a reader entered with at least two subjects, for the AUC two of each class. This "
        "assumes that readings are not missing because of what they would have shown.",
        f"With fewer than {FEW_SUBJECTS} subjects, the degrees of freedom did not exceed theirs. Where fewer than "
        f"{FEW_DISCORDANT} subjects told two arms apart, the interval was widened to the exact bound on the share of "
        "subjects that could differ unseen.",
        f"Tests were two-sided at {settings.alpha:g}.",
        f"Non-inferiority was one-sided at {settings.alpha / 2:g}, and equivalence took two one-sided tests at "
        f"{settings.alpha:g}." * bool(settings.margins),
        f"P-values were adjusted by {_CORRECTIONS[settings.correction]} within each measure, and among all tests "
        "against a margin."
        if settings.correction in _CORRECTIONS
        else "P-values were not adjusted.",
        "Intervals of agreement coefficients [3] allow for the sampling of subjects and take the readers as given. "
        "Sample sizes follow [4].",
        "Interchangeability is Obuchowski's index [5], with the variation between readers taken from their jackknife "
        "pseudo-values." * bool(results.of("interchangeability")),
    ]
    yield Text(" ".join(filter(None, text)), "Statistics of the reader study")
    yield Items(_SOURCES[: 4 + bool(results.of("interchangeability"))], numbered=True)
