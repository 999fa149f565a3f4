"""The catalogue of metrics: each one's label, unit and better direction."""

from clinrecon.core.metrics import cardiac, imaging
from clinrecon.core.metrics.metric import Direction, Metric
from clinrecon.core.registry import Registry

__all__ = ["CATALOGUE", "Direction", "Metric", "known_metric"]

CATALOGUE = {metric.name: metric for metric in imaging.METRICS + cardiac.METRICS}
_PLUGINS: Registry[Metric] = Registry("metric", {})


def known_metric(name: str) -> Metric | None:
    """The catalogue's or a plug-in's entry for ``name``, in any letter case."""
    if name.lower() in CATALOGUE:
        return CATALOGUE[name.lower()]
    return next((_PLUGINS[plugin] for plugin in _PLUGINS if plugin.lower() == name.lower()), None)
