"""Every case's values, to sort and search in HTML."""

from sys import intern

import numpy as np

from clinrecon.report.context import Context
from clinrecon.report.model import Browser, Section, View
from clinrecon.report.wording import DOT, number
from clinrecon.stats.scores import Endpoint


def per_case(context: Context) -> Section:
    study, focus, lead, views = context.study, context.analysis.focus, context.leading, []

    def later(endpoint: Endpoint) -> tuple[bool, bool]:
        return not lead or endpoint != lead.endpoint, not focus or endpoint[:3] != focus[:3]

    for endpoint in sorted(study.scores, key=later):
        scores, decimals = study.scores[endpoint], context.decimals[endpoint.metric]
        codes, first, case_of_row = np.unique(scores.cases, return_index=True, return_inverse=True)
        columns, values = {"Case": codes.tolist(), "Subject": scores.subjects[first].tolist()}, {}
        for index, method in enumerate(scores.methods):
            sample = scores.sample(method)
            values[method] = np.full(len(codes), np.nan)
            values[method][codes.searchsorted(sample.cases)] = sample.case_values[:, 0]
            failed = np.bincount(case_of_row, scores.failed[:, index]) > 0
            texts = (number(value, decimals) for value in values[method].tolist())
            columns[f"{method} "] = [text + " (failed)" * bool(flag) for text, flag in zip(texts, failed, strict=True)]
        reference = values.pop(context.record.reference, None)
        if reference is not None and len(values) <= 3:
            for method, each in values.items():
                with np.errstate(invalid="ignore"):
                    changes = (each - reference).tolist()
                columns[f"\u0394 {method}"] = [number(change, decimals, signed=True) for change in changes]
        rows = list(zip(*(map(intern, texts) for texts in columns.values()), strict=True))  # Most texts recur.
        label = DOT.join(filter(None, [context.endpoint(endpoint, unit=True), endpoint.condition]))
        views.append(View(label, [name.strip() for name in columns], rows))
    caption = "Select a heading to sort. The run's measurements.csv gives the name behind each code."
    return Section("Each case", [Browser(caption, views)] if views else [])
