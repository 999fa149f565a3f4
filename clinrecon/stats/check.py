"""Analysis settings held against what a study will measure. Importing it loads no numerical library."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.metrics.imaging import AGREEMENT
from clinrecon.core.record import REFERENCE
from clinrecon.stats.settings import ABNORMAL_FROM, AnalysisSettings, stratum_of


def check_analysis(
    analysis: AnalysisSettings,
    *,
    conditions: Collection[str],
    methods: Collection[str],
    metrics: Collection[str],
    targets: Collection[str] | Mapping[str, Collection[str]],
    attributes: Collection[Mapping[str, str]] | None = None,
    reference: str = REFERENCE,
    own_table: bool = False,
    where: str | PathLike[str] = "",
) -> None:
    """Raise ``InputError`` if the settings name something that the study lacks, or leave a choice open.

    Args:
        methods: With or without the reference.
        metrics: Those that the study will give. ``dice_agreement`` stands in for ``dice``.
        targets: All channels and regions, or those of each metric.
        attributes: Each case's attributes. Without them, subgroups and strata are not checked.
        reference: The name of the reference arm.
        own_table: Whether the user supplied the values, so that the reference may have a PSNR of its own.
        where: The file that the settings came from.
    """

    def known(key: str, names: Iterable[str], valid: Collection[str]) -> None:
        for name in names:
            if name not in valid:
                fix = suggest(name, filter(None, valid)) or "Remove it."
                raise InputError(f"analysis.{key} names '{name}', which this study does not have", fix, where)

    def chosen(key: str, name: str | None, valid: Collection[str], *, optional: bool = False) -> None:
        if name is not None:
            known(f"primary.{key}", [name], valid)
        elif len(valid) > 1 and not optional:
            raise InputError(f"analysis.primary does not say which {key}", suggest("", valid), where)

    tried = [method for method in methods if method != reference]
    arms = [*tried, *dict.fromkeys([reference, REFERENCE])]
    measured = dict.fromkeys([*metrics, *(name.removesuffix(AGREEMENT) for name in metrics)])
    by_metric = targets if isinstance(targets, Mapping) else dict.fromkeys(metrics, targets)
    for name in filter(None, [analysis.focus, analysis.primary and analysis.primary.metric, *analysis.margins]):
        if name in measured and not own_table and (entry := analysis.metric(name)).whole_arm:
            cause = f"{entry.label} has one value for an arm and none for a subject, so it cannot be an endpoint"
            raise InputError(cause, "Name another metric in `analysis`. This one is reported in any case.", where)
    every_target = dict.fromkeys(target for each in by_metric.values() for target in each)
    known("focus", filter(None, [analysis.focus]), measured)
    known("margins", analysis.margins, measured)
    known("metrics", analysis.metrics, measured)
    known("abnormal_from", analysis.abnormal_from, [name for name in measured if name in ABNORMAL_FROM])
    if not isinstance(analysis.sweep, bool):
        known("sweep", analysis.sweep, conditions)
    if attributes is not None:
        known("subgroups", analysis.subgroups, dict.fromkeys(name for each in attributes for name in each))
    for name, family in analysis.families.items():
        known(f"families.{name}.metrics", family.metrics, measured)
        known(f"families.{name}.targets", family.targets, every_target)
        known(f"families.{name}.conditions", family.conditions, conditions)
        known(f"families.{name}.methods", family.methods, arms)
    for contrast in analysis.contrasts:
        known("contrasts", [contrast.method, contrast.against], arms)
        if contrast.method == contrast.against:
            raise InputError("a contrast compares a method with itself", "Name two methods.", where)

    primary = analysis.primary
    if analysis.sweep and (primary is None or (primary.margin is None and primary.threshold is None)):
        fix = "Give analysis.primary a metric and a margin or threshold."
        raise InputError("analysis.sweep has no limit to test against", fix, where)
    if primary is None:
        return
    known("primary.metric", [primary.metric], measured)
    known("primary.against", [primary.against], arms)
    metric = primary.metric if primary.metric in metrics else primary.metric + AGREEMENT
    rivals = [method for method in tried if method != primary.against]
    if primary.method is not None and primary.method == primary.against:
        raise InputError("analysis.primary compares a method with itself", "Name two methods.", where)
    chosen("method", primary.method, rivals, optional=bool(analysis.sweep))
    chosen("condition", primary.condition, conditions, optional=bool(analysis.sweep))
    chosen("target", primary.target, by_metric.get(metric, every_target))
    if attributes is not None:
        chosen("stratum", primary.stratum, dict.fromkeys(map(stratum_of, attributes)))

    entry = analysis.metric(primary.metric)
    if primary.threshold is not None and entry.better == "neither":
        fix = f"Set analysis.metrics.{primary.metric}.better, or give a margin alone."
        raise InputError(f"a threshold needs a better direction, and {entry.label} has none", fix, where)
    if entry.against_reference and not own_table and primary.against == REFERENCE and primary.threshold is None:
        cause = f"the reference arm has no {entry.label} of its own to compare with"
        raise InputError(cause, "Give analysis.primary a threshold, or another method as 'against'.", where)
