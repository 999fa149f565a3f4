"""The perfusion measures that a protocol can name.

Normal limits come from other cases, so no value is made from one arm's evidence. The study measures every image
once, and each class here only says which of those values to keep.
"""

from collections.abc import Sequence
from typing import ClassVar

from clinrecon.core.metrics import CATALOGUE
from clinrecon.core.metrics.cardiac import ERROR, WITH_TRUTH
from clinrecon.measures.cardiac.segments import SEGMENT_TARGETS, TERRITORIES
from clinrecon.measures.cardiac.settings import PerfusionSettings
from clinrecon.measures.measure import Evidence, Measure, Need, Value

WALLS = ("LV", "RV", "line")
PARTS = ("LV", *TERRITORIES)
NEED_LIMITS = ("defect_size", "defect_extent", "tpd", "segment_score", "sss", "srs", "sds", "summed_score")


def definitions(settings: PerfusionSettings) -> dict[str, str]:
    """Each perfusion metric's definition under these settings."""
    errors = {
        name + ERROR: (
            f"The absolute difference from the {CATALOGUE[name].label} of the phantom's true activity, measured in "
            f"the same place{', against limits from the true activity of the normal phantoms' * (name in NEED_LIMITS)}."
        )
        for name in WITH_TRUTH
    }
    drawn = "The absolute difference from the share of the wall's volume that the phantom's defect was given."
    return settings.definitions() | errors | {"defect_extent" + ERROR: drawn}


class Perfusion(Measure):
    """A perfusion measure. Its settings are the protocol's `perfusion` block."""

    needs: ClassVar[tuple[Need, ...]] = ("examiner",)
    metrics: ClassVar[tuple[str, ...]]
    places: ClassVar[tuple[str, ...]] = ("LV",)
    any_scale: ClassVar[bool] = True
    """Whether it ignores the image's intensity scale."""

    def definitions(self) -> dict[str, str]:
        return {name: definitions(PerfusionSettings())[name] for name in self.metrics}

    def compute(self, evidence: Evidence) -> list[Value]:
        return []

    def targets(self, channels: Sequence[str], regions: Sequence[str]) -> list[str]:
        return list(self.places)


class Mbp(Perfusion):
    """The myocardium-to-blood-pool ratio."""

    metrics = ("mbp",)


class Fwhm(Perfusion):
    """The full width at half maximum across each ventricle's wall, and along a case's given line."""

    metrics, places = ("fwhm_mm",), WALLS


class NetFwhm(Perfusion):
    """The wall's width above its background, which the faint right ventricle has far more often than a plain FWHM."""

    metrics, places = ("net_fwhm_mm",), WALLS


class HeartPsnr(Perfusion):
    """PSNR over the left ventricle and its surroundings, apart from the gut and the empty field."""

    metrics, any_scale = ("heart_psnr",), False


class MbpDeviation(Perfusion):
    """How far the MBP ratio lies from the reference arm's."""

    metrics = ("mbp_deviation",)


class LowUptakeExtent(Perfusion):
    """The share of the ventricle under half its peak. It needs no normal limits."""

    metrics, places = ("low_uptake_extent",), PARTS


class SegmentUptake(Perfusion):
    """The mean uptake of each AHA segment. It needs no normal limits."""

    metrics, places = ("segment_uptake",), SEGMENT_TARGETS


class DefectSize(Perfusion):
    """WLCQ-style defect size, which combines extent and severity."""

    metrics, places = ("defect_size",), PARTS


class DefectExtent(Perfusion):
    """The share of the ventricle that lies in a defect."""

    metrics, places = ("defect_extent",), PARTS


class Tpd(Perfusion):
    """Total perfusion deficit."""

    metrics, places = ("tpd",), PARTS


class SegmentScore(Perfusion):
    """Each AHA segment's score, from 0 to 4."""

    metrics, places = ("segment_score",), SEGMENT_TARGETS


class Sss(Perfusion):
    """The summed score of stress scans."""

    metrics = ("sss",)


class Srs(Perfusion):
    """The summed score of rest scans."""

    metrics = ("srs",)


class Sds(Perfusion):
    """A stress scan's summed score less that of the subject's one matching rest scan."""

    metrics = ("sds",)


class SummedScore(Perfusion):
    """The summed score of scans whose state is not known."""

    metrics = ("summed_score",)


class MbpError(Perfusion):
    """How far the MBP ratio lies from a phantom's truth."""

    metrics = ("mbp" + ERROR,)


class FwhmError(Perfusion):
    """How far the wall's FWHM lies from a phantom's truth."""

    metrics, places = ("fwhm_mm" + ERROR,), WALLS


class NetFwhmError(Perfusion):
    """How far the wall's width above background lies from a phantom's truth."""

    metrics, places = ("net_fwhm_mm" + ERROR,), WALLS


class LowUptakeExtentError(Perfusion):
    """How far the low-uptake extent lies from a phantom's truth."""

    metrics = ("low_uptake_extent" + ERROR,)


class DefectSizeError(Perfusion):
    """How far the defect size lies from a phantom's truth."""

    metrics = ("defect_size" + ERROR,)


class DefectExtentError(Perfusion):
    """How far the defect extent lies from a phantom's truth."""

    metrics = ("defect_extent" + ERROR,)


class TpdError(Perfusion):
    """How far the total perfusion deficit lies from a phantom's truth."""

    metrics = ("tpd" + ERROR,)
