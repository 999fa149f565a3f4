"""Reading an image with a case's geometry: the polar map, and the measures that need no normal limits."""

from dataclasses import dataclass

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.measures.cardiac.profiles import STEP_MM, Profile
from clinrecon.measures.cardiac.segments import SEGMENT_TARGETS, THIRDS, PolarMap
from clinrecon.measures.cardiac.settings import MAX_MBP, PEAK_PERCENTILE, WALL_MM, PerfusionSettings
from clinrecon.measures.cardiac.space import Field
from clinrecon.measures.cardiac.ventricle import Ventricle
from clinrecon.measures.cardiac.wall import across
from clinrecon.measures.measure import Value

_REACH_MM = 8.0


@dataclass(frozen=True, eq=False)
class Uptake:
    """What one image shows of a ventricle.

    Attributes:
        polar: The highest uptake across the wall at each point.
        peak: The myocardial peak, in the image's units.
        mbp: The myocardium-to-blood-pool ratio.
        cavity_ml: The size of the blood pool behind that ratio.
        profiles: ``LV`` and each of the ventricle's lines, in per cent of the peak.
    """

    polar: PolarMap
    peak: float
    mbp: float
    cavity_ml: float
    profiles: dict[str, Profile]

    @property
    def low_uptake_extent(self) -> dict[str, float]:
        """In %LV, for ``LV`` and each territory."""
        return self.polar.percent_lv(self.polar.values < 50)

    def values(self) -> list[Value]:
        """Rows for ``LV``, ``RV``, the territories and any given line. An undefined width is NaN."""
        rows = [Value("LV", "mbp", self.mbp, "capped: the cavity is empty" if self.mbp == MAX_MBP else "")]
        rows += [Value(target, "low_uptake_extent", share) for target, share in self.low_uptake_extent.items()]
        for target, profile in self.profiles.items():
            note = "" if profile.half_maximum() else "undefined: no peak falls to half on both sides"
            rows.append(Value(target, "fwhm_mm", profile.fwhm_mm, note))
        if "RV" not in self.profiles:
            rows.append(Value("RV", "fwhm_mm", np.nan, "undefined: the right ventricle does not show"))
        return rows

    def net_widths(self) -> list[Value]:
        """The widths above background, which a wall too faint to fall to half still has."""
        widths = {"RV": np.nan} | {target: profile.net_fwhm_mm for target, profile in self.profiles.items()}
        return [
            Value(target, "net_fwhm_mm", width, "undefined: the wall makes no peak" if np.isnan(width) else "")
            for target, width in sorted(widths.items())
        ]

    def segment_values(self) -> list[Value]:
        means = self.polar.by_segment(self.polar.values).tolist()
        return [Value(name, "segment_uptake", mean) for name, mean in zip(SEGMENT_TARGETS, means, strict=True)]


def sample_uptake(image: Volume, ventricle: Ventricle, settings: PerfusionSettings | None = None) -> Uptake:
    """Measure ``image``, on any grid and at any scale, where ``ventricle`` says. Nothing is refitted."""
    field = Field.exact(image)
    if not field.covers(ventricle.surface).all():
        cause = "part of the ventricle lies outside the image"
        raise InputError(cause, "Give every image of a case in the same patient coordinates.")
    weights = ventricle.areas / ventricle.areas.sum()
    wall = field(across(ventricle.surface, ventricle.normals, np.arange(-WALL_MM, WALL_MM + 1)))
    highest = np.maximum(wall.max(axis=-1), 0)
    peak = float(np.quantile(highest, PEAK_PERCENTILE / 100, weights=weights, method="inverted_cdf"))
    myocardium = float((weights * wall.mean(axis=-1)).sum())
    if min(peak, myocardium) <= 0:
        raise InputError("the image has no uptake where the ventricle lies", "Check the image and any override.")
    cavity, volumes = ventricle.cavity((settings or PerfusionSettings()).cavity_margin_mm)
    blood = float(np.average(field(cavity), weights=volumes))

    offsets = np.arange(-24, 24 + STEP_MM, STEP_MM)
    mid = (THIRDS["mid"], slice(None, None, 3))
    crossings = across(ventricle.surface[mid], ventricle.normals[mid], offsets)
    within = field.covers(crossings).all(axis=(0, 1))
    profiles = {"LV": Profile(offsets[within], field(crossings).mean(axis=(0, 1))[within], _REACH_MM)}
    for name, ends in ventricle.lines.items():
        profiles[name] = Profile.along(field, *ends, _REACH_MM if name == "RV" else np.inf)
    return Uptake(
        polar=PolarMap(100 * highest / peak, weights),
        peak=peak,
        mbp=myocardium / blood if blood * MAX_MBP > myocardium else MAX_MBP,
        cavity_ml=float(volumes.sum()),
        profiles={name: Profile(p.positions, 100 * p.values / peak, p.reach_mm) for name, p in profiles.items()},
    )
