"""Analysis settings from a few plain options, fitted to the table that they are meant for."""

from typing import Any

from pydantic import ValidationError

from clinrecon.core.errors import InputError, suggest
from clinrecon.stats.layouts import metric_name
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.study import Study
from clinrecon.stats.user_table import respelled


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != []}


def with_options(
    base: AnalysisSettings,
    study: Study,
    *,
    metric: str | None,
    endpoint: dict[str, str | None],
    limits: dict[str, float | None],
    declared: dict[str, str | None],
    general: dict[str, Any],
) -> AnalysisSettings:
    """``base`` with the options on top; those that are ``None`` change nothing.

    A margin makes a primary endpoint if the options single out one comparison. Otherwise it applies to every
    comparison of its metric, and they are adjusted together.

    Args:
        endpoint: The primary endpoint's ``method``, ``condition``, ``target`` and ``stratum``.
        limits: Its ``margin`` and ``threshold``.
        declared: The metric's ``better`` and ``unit``.
        general: Top-level settings.
    """
    content = base.model_dump(exclude_defaults=True) | _given(**general)
    choices = {
        role: [name for name in study.rows[role].unique() if name != study.record.reference or role != "method"]
        for role in endpoint
    }
    named = {role: respelled(name, choices[role]) for role, name in _given(**endpoint).items()}
    limits, declared = _given(**limits), _given(**declared)
    if metric or named or limits or declared:
        names = list(study.metrics)
        metric = metric or (base.primary.metric if base.primary else names[0] if len(names) == 1 else None)
        if metric is None:
            raise InputError("the table holds several metrics", f"Name one with --metric. {suggest('', names)}")
        if (metric := respelled(metric_name(metric), names)) not in names:
            raise InputError(f"the table has no metric '{metric}'", suggest(metric, names))
        if declared:
            content.setdefault("metrics", {}).setdefault(metric, {}).update(declared)
        rows = study.rows[(study.rows["metric"] == metric) & (study.rows["method"] != study.record.reference)]
        single = len(rows[list(endpoint)].drop_duplicates()) == 1 and all(
            len(choices[role]) == 1 for role in choices if role != "target"
        )
        if base.primary or named or "threshold" in limits or (single and (limits or len(names) > 1)):
            content["primary"] = content.get("primary", {}) | named | limits | {"metric": metric}
        elif limits:
            content.setdefault("margins", {})[metric] = limits["margin"]
    try:
        return AnalysisSettings.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        option = "margin" if first["loc"][0] == "margins" else first["loc"][-1]
        raise InputError(f"--{option} cannot be {first['input']!r}", f"{first['msg']}.") from None
