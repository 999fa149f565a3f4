"""A plan in words, for ``clinrecon check``."""

from clinrecon.networks.inference import default_device
from clinrecon.study.parts import Part
from clinrecon.study.plan import Plan


def outline(plan: Plan) -> str:
    protocol, cases = plan.protocol, plan.cohort.cases
    primary = protocol.analysis.primary
    endpoint = ", ".join(f"{key} {value}" for key, value in primary if value is not None) if primary else ""
    lines = [
        f"Protocol {protocol.name} is valid.",
        f"Cohort: {plan.cohort.description}",
        "Conditions:",
        *(f"  {name}: {protocol.describe(name).description}" for name in protocol.conditions),
        "Methods:",
        *(f"  {name}: {_part(method)}" for name, method in plan.methods.items()),
        f"Segmenter: {_part(protocol.segmenter) if protocol.segmenter else 'none'}",
        f"Metrics: {', '.join(plan.metrics)}",
        f"Primary endpoint: {endpoint or 'none, so the report gives no verdict'}",
        *(line for measure in protocol.measures for line in measure.forecast()),
        *plan.forecast,
        f"Plan: {len(cases)} cases x {len(plan.arms)} arms on the {default_device().type.upper()}, "
        f"keeping the images of {len(plan.kept)} cases.",
    ]
    return "\n".join(lines)


def _part(part: Part) -> str:
    return " with ".join(filter(None, [part.type, ", ".join(weights.name for weights in part.networks())]))
