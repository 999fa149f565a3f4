"""Metrics of myocardial perfusion."""

from dataclasses import replace

from clinrecon.core.metrics.metric import Metric

ERROR = "_error"
WITH_TRUTH = ("mbp", "fwhm_mm", "net_fwhm_mm", "defect_size", "defect_extent", "low_uptake_extent", "tpd")
"""The metrics whose absolute error is known for a phantom."""

_MEASURED = (
    Metric("mbp", "Myocardium-to-blood-pool ratio", decimals=2),
    Metric("fwhm_mm", "Wall FWHM", "mm", decimals=1),
    Metric("net_fwhm_mm", "Wall FWHM above background", "mm", decimals=1),
    Metric("heart_psnr", "Heart PSNR", "dB", "higher", against_reference=True, decimals=2),
    Metric("mbp_deviation", "MBP deviation from the reference", "", "lower", against_reference=True),
    Metric("defect_size", "Defect size", "%LV", decimals=1),
    Metric("defect_extent", "Defect extent", "%LV", decimals=1),
    Metric("low_uptake_extent", "Low-uptake extent", "%LV", decimals=1),
    Metric("tpd", "Total perfusion deficit", "%", decimals=1),
    Metric("sss", "Summed stress score", decimals=1),
    Metric("srs", "Summed rest score", decimals=1),
    Metric("sds", "Summed difference score", decimals=1),
    Metric("summed_score", "Summed score", decimals=1),
    Metric("segment_score", "Segment score", decimals=1),
    Metric("segment_uptake", "Segment uptake", "% of peak", decimals=1),
)

METRICS = _MEASURED + tuple(
    replace(metric, name=metric.name + ERROR, label=f"{metric.label} error", better="lower")
    for metric in _MEASURED
    if metric.name in WITH_TRUTH
)
