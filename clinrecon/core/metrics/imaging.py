"""Metrics of image fidelity, image quality and segmentation."""

from dataclasses import replace

from clinrecon.core.metrics.metric import Metric

AGREEMENT = "_agreement"
EMPTY_DISTANCE_MM = 374.0

_FIDELITY = (
    Metric("psnr", "PSNR", "dB", "higher", against_reference=True, decimals=2),
    Metric("ssim", "SSIM", "", "higher", against_reference=True),
    Metric("rmse", "RMSE", "", "lower", against_reference=True, decimals=4),
    Metric("nmse", "NMSE", "", "lower", against_reference=True, decimals=4),
    Metric("psnr_paper", "PSNR (SwinMR code)", "dB", "higher", against_reference=True, decimals=2),
    Metric("ssim_paper", "SSIM (SwinMR code)", "", "higher", against_reference=True),
)

_SEGMENTATION = (
    Metric("dice", "Dice", "", "higher", worst=0.0),
    Metric("iou", "IoU", "", "higher", worst=0.0),
    Metric("hd95", "HD95", "mm", "lower", worst=EMPTY_DISTANCE_MM, decimals=1),
    Metric("nsd", "NSD", "", "higher", worst=0.0),
    Metric("volume_error_ml", "Absolute volume error", "mL", "lower", decimals=1),
    Metric("lesion_dice", "Lesion-wise Dice", "", "higher", worst=0.0),
    Metric("lesion_hd95", "Lesion-wise HD95", "mm", "lower", worst=EMPTY_DISTANCE_MM, decimals=1),
    Metric("missed_lesions", "Missed lesions", "", "lower", decimals=2),
    Metric("invented_lesions", "Invented lesions", "", "lower", decimals=2),
)

# Without labels, a segmentation is scored against the reference arm's, under a name that says so.
_AGREEMENT = tuple(
    replace(
        metric,
        name=metric.name + AGREEMENT,
        label=f"{metric.label} (agreement with the reference arm)",
        against_reference=True,
    )
    for metric in _SEGMENTATION
)

_QUANTITIES = (
    Metric("volume_ml", "Volume", "mL", decimals=1),
    Metric("snr", "SNR", "", "higher", decimals=1),
    Metric("cnr", "CNR", "", "higher", decimals=1),
    Metric("sharpness", "Edge sharpness", "1/mm", "higher"),
    Metric("roi_mean", "ROI mean", decimals=1),
    Metric("scan_time", "Scan time", "s", "lower", decimals=0),
)

LESION_CONTRAST = Metric("lesion_contrast", "Recovered contrast", "%", "higher", worst=0.0, decimals=1)
LESION_DETECTABILITY = Metric("lesion_detectability", "Detectability", "", "higher", worst=0.0, decimals=2)
LESIONS_FOLDER = "lesions"

_WHOLE_ARM = (
    Metric("fid", "FID", "", "lower", against_reference=True, decimals=1, whole_arm=True),
    Metric("kid", "KID", "", "lower", against_reference=True, whole_arm=True),
    Metric("cost", "Cost", whole_arm=True),
)

METRICS = (*_FIDELITY, *_SEGMENTATION, *_AGREEMENT, *_QUANTITIES, LESION_CONTRAST, LESION_DETECTABILITY, *_WHOLE_ARM)
