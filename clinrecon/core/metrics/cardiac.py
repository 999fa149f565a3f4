"""Metrics of myocardial perfusion."""

from clinrecon.core.metrics.metric import Metric

METRICS = (
    Metric("mbp", "Myocardium-to-blood-pool ratio", decimals=2),
    Metric("fwhm_mm", "Wall FWHM", "mm", decimals=1),
    Metric("defect_size", "Defect size", "%LV", decimals=1),
    Metric("defect_extent", "Defect extent", "%LV", decimals=1),
    Metric("low_uptake_extent", "Low-uptake extent", "%LV", decimals=1),
)
