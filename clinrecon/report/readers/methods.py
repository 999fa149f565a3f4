"""Who read what, and the methods in words that a paper can use."""

from collections.abc import Iterator

from clinrecon import __version__
from clinrecon.core.text import counted
from clinrecon.report.model import Block, Table, Text, cells
from clinrecon.report.readers.names import arm_name
from clinrecon.report.references import SOURCES, References
from clinrecon.report.wording import CORRECTIONS, number
from clinrecon.stats.readers.analysis import ReaderResults
from clinrecon.stats.readers.inference import FEW_DISCORDANT, FEW_SUBJECTS
from clinrecon.stats.readers.readings import Arm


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


def reader_methods(results: ReaderResults, references: References) -> Iterator[Block]:
    def cite(*names: str) -> str:
        return references.cite(*map(SOURCES.get, names))

    settings, table = results.settings, results.readings.table
    if results.readings.procedure:
        yield Text(results.readings.procedure, "Design of the reader study")
    who = counted(table["reader"].nunique(), "scripted reader" if results.readings.scripted else "reader")
    text = [
        f"Scores came from {who} and {counted(table['subject'].nunique(), 'subject')}.",
        f"Each method was compared with the reference by the Obuchowski-Rockette model{cite('or')} with Hillis's "
        f"degrees of freedom{cite('hillis')}, treating readers and subjects as random, and with covariances from a "
        "jackknife that leaves out whole subjects. "
        "Every subject weighed the same, and states and positions were analysed apart.",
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
        f"P-values were adjusted by {CORRECTIONS[settings.correction]}{cite(settings.correction)} within each "
        "measure, and among all tests against a margin."
        if settings.correction in CORRECTIONS
        else "P-values were not adjusted.",
        f"Intervals of agreement coefficients{cite('gwet')} allow for the sampling of subjects and take the readers "
        f"as given. Sample sizes follow Hillis and others{cite('sizing')}.",
        f"Interchangeability is Obuchowski's index{cite('interchange')}, with the variation between readers taken "
        "from their jackknife pseudo-values."
        if results.of("interchangeability")
        else "",
        f"The analysis used clinrecon {__version__}.",
    ]
    yield Text(" ".join(filter(None, text)), "Statistics of the reader study")
