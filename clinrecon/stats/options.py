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


def _metric(given: str | None, names: list[str]) -> str:
    if not given and len(names) > 1:
        raise InputError("the table holds several metrics", f"Name one with --metric. {suggest('', names)}")
    if (metric := respelled(metric_name(given or names[0]), names)) not in names:
        raise InputError(f"the table has no metric '{metric}'", suggest(metric, names))
    return metric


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
    tried = study.rows[study.rows["method"] != study.record.reference]
    named = {role: respelled(name, tried[role].unique()) for role, name in _given(**endpoint).items()}
    limits, declared = _given(**limits), _given(**declared)
    if metric or named or limits or declared:
        metric = _metric(metric or (base.primary.metric if base.primary else None), list(study.metrics))
        targets = tried.loc[tried["metric"] == metric, "target"].nunique()
        single = targets == 1 and len(tried[["method", "condition", "stratum"]].drop_duplicates()) == 1
        if declared:
            content.setdefault("metrics", {}).setdefault(metric, {}).update(declared)
        if base.primary or named or "threshold" in limits or (limits and single):
            content["primary"] = content.get("primary", {}) | named | limits | {"metric": metric}
        elif limits:
            content.setdefault("margins", {})[metric] = limits["margin"]
        if "primary" not in content and len(study.metrics) > 1:
            content["focus"] = metric
    try:
        return AnalysisSettings.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        option = "margin" if first["loc"][0] == "margins" else first["loc"][-1]
        raise InputError(f"--{option} cannot be {first['input']!r}", f"{first['msg']}.") from None
