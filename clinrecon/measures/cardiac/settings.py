"""The choices behind the perfusion measures, and each metric's definition under them."""

from pydantic import Field

from clinrecon.core.settings import Settings

MAX_MBP = 50.0
PEAK_PERCENTILE = 95
WALL_MM = 4
"""How far the wall is sampled on each side of the mid-wall surface."""
HEART_MM = 24
"""How far from the mid-wall surface a voxel counts as part of the heart."""
ABSENT = 0.7
"""The loss of uptake, as a share of the normal mean, that scores 4."""
EDGE_LOSS = (0.2, 0.35)
"""The least and the greatest loss at which a defect's edge is drawn."""


class PerfusionSettings(Settings):
    """How perfusion is measured."""

    cavity_margin_mm: float = Field(7.0, ge=4, le=30)
    """How far the blood pool of the MBP ratio keeps from the middle of the wall. The default takes nearly the
    whole cavity; 15 leaves a small core, which gives higher ratios that respond more to blur."""
    deviations: float = Field(2.0, ge=1, le=5)
    """Standard deviations from the normal mean down to the limit, before it is widened for a small sample."""

    def definitions(self) -> dict[str, str]:
        summed = "Sum of the 17 segment scores, from 0 to 68"
        return {
            "mbp": (
                f"Mean uptake within {WALL_MM} mm of the mid-wall surface, over the mean in the cavity at least "
                f"{self.cavity_margin_mm:g} mm from that surface, clear of apex and base. Capped at {MAX_MBP:g}."
            ),
            "fwhm_mm": (
                "Full width at half maximum without background subtraction: for LV, of the mean profile across "
                "the wall of the mid third; for RV, along a short-axis line through the free wall; for line, "
                "along the given line. Undefined where a side does not fall to half."
            ),
            "net_fwhm_mm": (
                "Width of the wall halfway between its peak and the higher of the troughs to either side, on the "
                "profiles of the plain FWHM. It is narrower than that, and undefined where the wall makes no peak."
            ),
            "heart_psnr": (
                f"PSNR over the voxels within {HEART_MM} mm of the reference's mid-wall surface, which take in the "
                "cavity, with the reference's maximum there as the peak."
            ),
            "mbp_deviation": "The absolute difference from the reference arm's MBP ratio, so overshooting counts.",
            "low_uptake_extent": (
                "Share of the mid-wall surface where the highest uptake across the wall is under half the "
                f"myocardial peak, which is the {PEAK_PERCENTILE}th percentile over that surface."
            ),
            "segment_uptake": "Mean of the polar map over an AHA segment, in per cent of the myocardial peak.",
            "defect_size": (
                "WLCQ-style: the area by which the circumferential profiles fall below the normal limit, "
                "over the area under that limit, so it combines extent and severity. The limit is the mean "
                f"less {self.deviations:g} SD of matching normal scans, widened for their number."
            ),
            "defect_extent": (
                "Share of the mid-wall surface that is below the normal limit and has lost half as much "
                "uptake as its defect's deepest point. That edge is kept between losses of "
                f"{EDGE_LOSS[0]:.0%} and {EDGE_LOSS[1]:.0%}."
            ),
            "tpd": (
                "Mean severity over the mid-wall surface, as a share of 4. Severity is 0 above the normal limit; "
                f"below it, it is in proportion to the loss of uptake and reaches 4 at a loss of {ABSENT:.0%}."
            ),
            "segment_score": "Mean severity over an AHA segment, rounded to a whole number from 0 to 4.",
            "sss": f"{summed}, at stress.",
            "srs": f"{summed}, at rest.",
            "summed_score": f"{summed}, where the state is not known.",
            "sds": "The summed stress score less the summed rest score.",
        }
