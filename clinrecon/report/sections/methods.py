"""A methods section written from what ran, with its references, and the provenance of the run."""

from collections.abc import Iterator

from clinrecon import __version__
from clinrecon.core.record import StageRecord
from clinrecon.report.claims import limit
from clinrecon.report.context import Context
from clinrecon.report.model import Block, Items, Section, Table, Text, cells
from clinrecon.report.readers.methods import reader_methods
from clinrecon.report.references import SOURCES, References
from clinrecon.report.sections.agreement import agreeing
from clinrecon.report.wording import CORRECTIONS, RANK_TESTS, TESTS, listed, sentence
from clinrecon.stats.ranks import EXACT_PAIRS
from clinrecon.stats.sweep import sweep_order


def methods(context: Context) -> Section:
    record, references = context.record, References()

    def describe(stage: StageRecord) -> str:
        sampled = (
            f" The sampling fraction achieved was {stage.sampling_fraction:.1%}." if stage.sampling_fraction else ""
        )
        return f"{stage.description.rstrip('.')}{references.cite(*stage.citations)}.{sampled}"

    blocks: list[Block] = [Text(describe(record.cohort), "Cohort")] if record.cohort else []
    for lead, stages in (("Conditions", record.conditions), ("Methods compared", record.methods)):
        if items := [f"{name}: {describe(stage)}" for name, stage in stages.items() if stage.description]:
            blocks.append(Items(items, lead))
    if record.segmenter:
        blocks.append(Text(describe(record.segmenter), "Segmentation"))
    metrics = {name: context.settings.metric(name) for name in record.definitions}
    shown = [name for name, metric in metrics.items() if metric.whole_arm or name in context.study.metrics]
    if items := [f"{metrics[name].label}: {record.definitions[name]}" for name in shown]:
        blocks.append(Items(items, "Measures" + references.cite(*record.citations)))
    if not context.for_reading:
        blocks.append(Text(" ".join(_statistics(context, references)), "Statistics"))
    if context.readers:
        blocks += reader_methods(context.readers, references)
    return Section("Methods", [*blocks, *references.blocks()])


def _statistics(context: Context, references: References) -> Iterator[str]:
    settings, rows, primary = context.settings, context.analysis.main, context.analysis.primary
    yield "The subject was the unit of analysis: any slices and repeat scans were averaged within subject first."
    if len(context.strata) > 1:
        yield f"Strata ({listed(name or 'state unknown' for name in context.strata)}) were analysed apart."
    elif any(context.strata):
        yield f"All scans belong to one stratum: {context.strata[0]}."
    for test in dict.fromkeys(row.test for row in rows):
        if test in RANK_TESTS:
            yield (
                f"Arms were compared by the {TESTS[test]}, exact with ties up to {EXACT_PAIRS} subjects, with "
                f"Hodges-Lehmann estimates{references.cite(SOURCES['ranks'])} and the test's own {context.ci}."
            )
        else:
            source = references.cite(SOURCES.get(test))
            yield f"Arms were compared by the {TESTS[test]}{source}, with the mean difference and its {context.ci}."
    if primary:
        against = f", judged against {limit(context, primary)}" if primary.acceptable else ""
        name = context.endpoint(primary.endpoint)
        yield f"The primary endpoint was {name} for {context.subject_of(primary)}{against}."
    limited = {row.better == "neither" for row in rows if row.acceptable}
    if False in limited:
        yield f"Non-inferiority was tested one-sided at {settings.alpha / 2:g}."
    if True in limited:
        yield f"Equivalence was tested by two one-sided tests at {settings.alpha:g}{references.cite(SOURCES['tost'])}."
    if order := sweep_order(context.study):
        yield f"For each method, conditions were tested in the fixed sequence {', '.join(order)}."
    yield from _multiplicity(context, references)
    if replicated := {TESTS[row.test] for row in context.analysis.comparisons if row.role == "replication"}:
        yield f"The {listed(sorted(replicated))} is given only to replicate published practice."
    if agreeing(context):
        yield (
            f"Agreement was described by Bland-Altman limits{references.cite(SOURCES['limits'])} and the "
            f"intraclass correlation ICC(2,1){references.cite(SOURCES['icc'])}."
        )
    yield f"The analysis used clinrecon {__version__}."


def _multiplicity(context: Context, references: References) -> Iterator[str]:
    correction = context.settings.correction
    rows = [row for row in context.analysis.main if row.p is not None and row.role != "primary"]
    if len(rows) < 2:
        return
    if correction == "none":
        yield "P-values were not adjusted for multiple testing."
        return
    families = [row.family for row in rows]
    names = {name: context.study.metrics[name].label if name in context.study.metrics else name for name in families}
    sizes = listed(f"{label} ({families.count(name)})" for name, label in names.items())
    yield (
        f"P-values of differences were adjusted by {CORRECTIONS[correction]}"
        f"{references.cite(SOURCES.get(correction))} within these families (number of tests): {sizes}."
    )
    if margins := [row for row in rows if row.acceptable and row.role == "secondary"]:
        declared = any(row.family in context.settings.families for row in margins)
        scope = "within their declared family, or else together" if declared else "as one family"
        yield f"Secondary tests against a margin or threshold ({len(margins)}) were adjusted {scope}."


def provenance(context: Context) -> Section:
    record = context.record
    stages = {**record.methods, **({"segmenter": record.segmenter} if record.segmenter else {})}
    networks = [
        f"{network.name} ({user}): {network.parameters:,} parameters, SHA-256 {network.sha256[:16]}. "
        f"{sentence(network.training)} Overlap with the cohort: {network.overlap}. "
        f"Precision: {network.precision.rstrip('.')}."
        for user, stage in stages.items()
        for network in stage.networks
    ]
    facts = {
        "First analysed": record.analyses[0].date,
        "Analysis changed": listed(each.date for each in record.analyses[1:]) or "never",
        "Seed": record.protocol.get("seed", ""),
        "Device and precision": ", ".join(filter(None, [record.device, record.precision])),
        "Software": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
        "Seconds by stage": ", ".join(f"{stage} {seconds:.0f}" for stage, seconds in record.timings.items()),
    }
    rows = [cells(name, value) for name, value in facts.items() if value != ""]
    caption = "run.json holds the resolved protocol and the hash of every input."
    table = Table("provenance", "The run", caption, ["Item", "Value"], rows, labels=2)
    return Section("Provenance", [*([Items(networks, "Networks")] if networks else []), table])
