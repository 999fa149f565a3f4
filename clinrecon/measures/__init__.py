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
        "mbp": "clinrecon.measures.perfusion:Mbp",
        "fwhm_mm": "clinrecon.measures.perfusion:Fwhm",
        "low_uptake_extent": "clinrecon.measures.perfusion:LowUptakeExtent",
        "segment_uptake": "clinrecon.measures.perfusion:SegmentUptake",
        "defect_size": "clinrecon.measures.perfusion:DefectSize",
        "defect_extent": "clinrecon.measures.perfusion:DefectExtent",
        "tpd": "clinrecon.measures.perfusion:Tpd",
        "segment_score": "clinrecon.measures.perfusion:SegmentScore",
        "sss": "clinrecon.measures.perfusion:Sss",
        "srs": "clinrecon.measures.perfusion:Srs",
        "sds": "clinrecon.measures.perfusion:Sds",
        "summed_score": "clinrecon.measures.perfusion:SummedScore",
        "mbp_error": "clinrecon.measures.perfusion:MbpError",
        "fwhm_mm_error": "clinrecon.measures.perfusion:FwhmError",
        "low_uptake_extent_error": "clinrecon.measures.perfusion:LowUptakeExtentError",
        "defect_size_error": "clinrecon.measures.perfusion:DefectSizeError",
        "defect_extent_error": "clinrecon.measures.perfusion:DefectExtentError",
        "tpd_error": "clinrecon.measures.perfusion:TpdError",
    },
)
