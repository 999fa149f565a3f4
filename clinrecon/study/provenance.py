"""The record of a run, written from what actually ran."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from clinrecon.core.codes import case_codes
from clinrecon.core.record import CaseRecord, NetworkRecord, RunRecord, StageRecord
from clinrecon.networks.domains import DOMAINS
from clinrecon.networks.inference import REQUIRED_AGREEMENT_DB
from clinrecon.networks.weights import UNKNOWN_TRAINING, Weights
from clinrecon.study.arm import Summary
from clinrecon.study.context import Context
from clinrecon.study.examiner import Conclusion
from clinrecon.study.methods.method import Method
from clinrecon.study.outcome import Outcome
from clinrecon.study.parts import Part


def make_record(context: Context, outcomes: Sequence[Outcome], conclusion: Conclusion, earlier: RunRecord) -> RunRecord:
    """The record of ``outcomes``, with the analyses that the directory has seen before."""
    plan, protocol = context.plan, context.plan.protocol
    cases = _cases(context, outcomes)
    segmentations = [summary for outcome in outcomes for summary in outcome.segmentations]
    definitions = {key: text for measure in protocol.measures for key, text in measure.definitions().items()}
    summaries = [*segmentations, *(summary for outcome in outcomes for summary in outcome.images.values())]
    reduced = any(passed for summary in summaries for _, passed, _ in summary["precision"].values())
    return RunRecord(
        name=protocol.name,
        modality=protocol.modality,
        protocol=protocol.model_dump(mode="json", fallback=repr),
        analyses=earlier.analyses,
        simulated=any(case.simulated for case in plan.cohort.cases),
        banner=protocol.banner,
        cohort=StageRecord(description=plan.cohort.description, citations=list(plan.cohort.citations)),
        cases=cases,
        channels=plan.channels,
        regions=[*plan.regions, *(plan.examiner.regions if plan.examiner else ())],
        conditions={name: _condition(context, name, outcomes) for name in protocol.conditions},
        methods={
            name: _stage(method, [s for o in outcomes for arm, s in o.images.items() if arm[1] == name], outcomes)
            for name, method in plan.methods.items()
        },
        segmenter=protocol.segmenter and _stage(protocol.segmenter, segmentations, outcomes),
        definitions={**definitions, **conclusion.definitions},
        citations=[citation for measure in protocol.measures for citation in measure.citations],
        notes=list(conclusion.notes),
        versions=context.versions,
        device=_all_of(outcome.device for outcome in outcomes),
        precision=_all_of(outcome.precision for outcome in outcomes) if reduced else "fp32",
        timings={stage: round(seconds, 2) for stage, seconds in context.timings.items()},
    )


def _all_of(values: Iterable[str]) -> str:
    """Workers and shards may differ in their hardware."""
    return " and ".join(sorted(set(values) - {""}))


def _cases(context: Context, outcomes: Sequence[Outcome]) -> list[CaseRecord]:
    codes = case_codes([(outcome.case.name, outcome.case.subject) for outcome in outcomes])
    return [
        CaseRecord(
            name=outcome.case.name,
            subject=outcome.case.subject,
            code=code,
            subject_code=subject_code,
            attributes=dict(outcome.case.attributes),
            digest=outcome.digest,
            labelled=bool(outcome.case.regions),
            excluded=outcome.screening.excluded,
            images_kept=bool(outcome.images) and outcome.case.name in context.plan.kept,
        )
        for outcome, (code, subject_code) in zip(outcomes, codes, strict=True)
    ]


def _condition(context: Context, name: str, outcomes: Sequence[Outcome]) -> StageRecord:
    record = context.plan.protocol.describe(name)
    # One value a case, since every method that simulated the condition got the same acquisition.
    achieved = {
        outcome.case.name: summary["fraction"]
        for outcome in outcomes
        for arm, summary in outcome.images.items()
        if arm[0] == name and summary["fraction"] is not None
    }
    return record.model_copy(update={"sampling_fraction": fmean(achieved.values())}) if achieved else record


def _stage(part: Part, summaries: Sequence[Summary], outcomes: Sequence[Outcome]) -> StageRecord:
    patients = [outcome for outcome in outcomes if outcome.images and not outcome.case.simulated]
    reasons = []
    for weights in part.networks():
        if weights.card and weights.card.simulated_only and patients:
            reasons.append(f"{weights.name} was trained on simulation alone, and these are patients.")
        if weights.card and (count := sum(weights.card.domain in o.screening.outside for o in patients)):
            reasons.append(f"{weights.name} {DOMAINS[str(weights.card.domain)][1]} ({count} of {len(patients)}).")
    return StageRecord(
        description=" ".join([part.describe(), *part.summarise([s["facts"] for s in summaries if s.get("facts")])]),
        citations=part.cite(),
        networks=[_network(weights, (s["precision"] for s in summaries)) for weights in part.networks()],
        withheld=" ".join(reasons),
        on_trial=not isinstance(part, Method) or part.on_trial,
    )


def _network(weights: Weights, logs: Iterable[dict[str, list[float]]]) -> NetworkRecord:
    checks = [log[weights.sha256] for log in logs if weights.sha256 in log]
    passed, failed = (int(sum(check[column] for check in checks)) for column in (1, 2))
    precision = "fp32"
    if passed:
        worst = min(check[0] for check in checks)
        precision = f"bf16, agreeing with fp32 to {min(worst, 150):.0f} dB or better in {passed} checks"
    if failed:
        precision += f"; {failed} batches ran in fp32 because bf16 fell short of {REQUIRED_AGREEMENT_DB:.0f} dB"
    known = weights.card is not None and weights.card.fingerprints is not None
    return NetworkRecord(
        name=weights.name,
        sha256=weights.sha256,
        parameters=sum(parameter.numel() for parameter in weights.module.parameters()),
        training=weights.card.training if weights.card else UNKNOWN_TRAINING,
        overlap="checked" if known else "unknown",
        precision=precision,
    )
