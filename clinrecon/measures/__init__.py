"""Measures: what is scored on each arm of each case."""

from clinrecon.core.registry import Registry
from clinrecon.measures.measure import Evidence, Measure, Value

__all__ = ["MEASURES", "Evidence", "Measure", "Value"]

MEASURES: Registry[type[Measure]] = Registry(
    "measure",
    {
        "psnr": "clinrecon.measures.fidelity:Psnr",
        "ssim": "clinrecon.measures.fidelity:Ssim",
        "rmse": "clinrecon.measures.fidelity:Rmse",
        "nmse": "clinrecon.measures.fidelity:Nmse",
        "psnr_paper": "clinrecon.measures.fidelity:PaperPsnr",
        "ssim_paper": "clinrecon.measures.fidelity:PaperSsim",
        "dice": "clinrecon.measures.segmentation:Dice",
        "iou": "clinrecon.measures.segmentation:Iou",
        "hd95": "clinrecon.measures.segmentation:Hd95",
        "nsd": "clinrecon.measures.segmentation:Nsd",
        "volume_ml": "clinrecon.measures.segmentation:RegionVolume",
        "volume_error_ml": "clinrecon.measures.segmentation:VolumeError",
        "lesionwise": "clinrecon.measures.lesions:Lesionwise",
        "snr": "clinrecon.measures.quality:Snr",
        "cnr": "clinrecon.measures.quality:Cnr",
        "sharpness": "clinrecon.measures.quality:Sharpness",
        "roi_mean": "clinrecon.measures.quality:RoiMean",
        "scan_time": "clinrecon.measures.quality:ScanTime",
    },
)
