"""Measures that need no reference image. Each reads ``Evidence.native``: the arm on its own grid.

The cohort's labels serve as regions of interest, and are moved onto that grid by nearest neighbour, so the
image is never interpolated. A value for a region has the region as its target if the image has one channel,
and otherwise ``<region>_<channel>``. ``scan_time`` reads the attribute of that name.
"""

import re
from collections.abc import Iterator

import numpy as np
from pydantic import PositiveFloat
from scipy.ndimage import distance_transform_edt, minimum_filter, uniform_filter

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.volume import Array, Volume
from clinrecon.io.grid import onto_grid
from clinrecon.measures.edges import rise_distances
from clinrecon.measures.measure import Evidence, Measure, Value
from clinrecon.measures.surfaces import bounding_box

_MEDIAN_OF_HALF_NORMAL = 0.6744897501960817
_SHELL_MM = (2.0, 8.0)
_FOREGROUND = "the foreground (smoothed signal above 15% of its 99th percentile, less a 2-pixel rim)"


def _foregrounds(evidence: Evidence) -> dict[str, Array]:
    masks = {}
    for name, slices in zip(evidence.native.channels, evidence.native.slices, strict=True):
        smooth = uniform_filter(slices, 3, axes=(1, 2))
        masks[name] = minimum_filter(smooth > 0.15 * np.percentile(smooth, 99), 5, axes=(1, 2))
    return masks


def _regions(evidence: Evidence) -> Volume:
    if evidence.labels is None:
        fix = "Give the cohort label files, or leave this measure out."
        raise InputError("the case has no labels to serve as regions of interest", fix)
    return onto_grid(evidence.labels, evidence.native)


def _region(evidence: Evidence, name: str) -> Array:
    regions = evidence.shared(_regions)
    if name not in regions.channels:
        raise InputError(f"the labels have no region '{name}'", suggest(name, regions.channels))
    return regions[name].T


def _filled(mask: Array, what: str) -> Array:
    if not mask.any():
        raise InputError(f"{what} is empty", "Check the image and its labels, or name another region.")
    return mask


def _targets(
    evidence: Evidence, regions: tuple[str, ...], but: str | None = None
) -> Iterator[tuple[Array, dict[str, str]]]:
    """Each region that the case has, with its target for each channel."""
    channels = evidence.native.channels
    for region in regions or evidence.shared(_regions).channels:
        if region != but and (mask := _region(evidence, region)).any():
            yield mask, {channel: f"{region}_{channel}" if channels[1:] else region for channel in channels}


def _mean(evidence: Evidence, channel: str, mask: Array) -> float:
    return float(evidence.native[channel].T[mask].mean(dtype=float))


class _OverNoise(Measure):
    noise: str | None = None
    """A labelled region of uniform signal whose standard deviation is the noise. By default the noise is
    estimated from the finest diagonal detail in the foreground."""

    def _noise_definition(self) -> str:
        if self.noise:
            return f"The noise is the standard deviation in region {self.noise}."
        return (
            "The noise is estimated from the median absolute diagonal Haar detail in the foreground. That "
            "assumes white noise, so smoothing or interpolation raises this apparent ratio."
        )

    def _noise(self, evidence: Evidence, channel: str) -> float:
        image = evidence.native[channel].T
        if self.noise:
            noise = image[_filled(_region(evidence, self.noise), f"region {self.noise}")].std(dtype=float)
        else:
            mask = _filled(evidence.shared(_foregrounds)[channel][:, 1:, 1:], "the foreground")
            detail = np.diff(np.diff(image, axis=1), axis=2)[mask]
            noise = _median_of_steps(np.abs(detail)) / 2 / _MEDIAN_OF_HALF_NORMAL
        if not noise:
            raise InputError(f"channel {channel} has no measurable noise", "Name a region in `noise`.")
        return float(noise)


def _median_of_steps(values: Array) -> float:
    """The median, interpolated within a run of ties, since stored images take few distinct values."""
    levels, counts = np.unique(values, return_counts=True)
    if 2 * counts[0] > len(values):
        return float(levels[0])
    return float(np.interp(len(values) / 2, np.cumsum(counts) - counts / 2, levels))


class Snr(_OverNoise):
    """Apparent signal-to-noise ratio, per channel."""

    signal: str | None = None
    """The labelled region whose mean is the signal. By default, the foreground."""

    def definitions(self) -> dict[str, str]:
        where = f"region {self.signal}" if self.signal else _FOREGROUND
        return {"snr": f"The mean in {where} over the noise, on the arm's own grid. {self._noise_definition()}"}

    def compute(self, evidence: Evidence) -> list[Value]:
        values = []
        for channel in evidence.native.channels:
            mask = _region(evidence, self.signal) if self.signal else evidence.shared(_foregrounds)[channel]
            signal = _mean(evidence, channel, _filled(mask, "the region of the signal"))
            values.append(Value(channel, "snr", signal / self._noise(evidence, channel)))
        return values


class Cnr(_OverNoise):
    """Apparent contrast-to-noise ratio of each labelled region."""

    regions: tuple[str, ...] = ()
    """The regions to measure. By default, all that the case has."""
    background: str | None = None
    """The labelled region to contrast them with. By default, the foreground 2 to 8 mm around each."""

    def definitions(self) -> dict[str, str]:
        other = f"region {self.background}" if self.background else "the foreground 2 to 8 mm around it"
        contrast = f"The absolute difference between the means in the region and in {other}, over the noise"
        return {"cnr": f"{contrast}, on the arm's own grid. {self._noise_definition()}"}

    def compute(self, evidence: Evidence) -> list[Value]:
        noise = {channel: self._noise(evidence, channel) for channel in evidence.native.channels}
        values = []
        for mask, targets in _targets(evidence, self.regions, but=self.background):
            around = _region(evidence, self.background) if self.background else _shell(mask, evidence.native)
            for channel, target in targets.items():
                other = around if self.background else around & evidence.shared(_foregrounds)[channel]
                contrast = _mean(evidence, channel, mask) - _mean(evidence, channel, _filled(other, "the background"))
                values.append(Value(target, "cnr", abs(contrast) / noise[channel]))
        return values


def _shell(mask: Array, grid: Volume) -> Array:
    near, far = _SHELL_MM
    box = bounding_box(mask, int(np.ceil(far / grid.spacing.min())))
    distance = distance_transform_edt(~mask[box], grid.spacing[::-1])
    shell = np.zeros_like(mask)
    shell[box] = (distance > near) & (distance <= far)
    return shell


class RoiMean(Measure):
    """The mean value in each labelled region."""

    regions: tuple[str, ...] = ()
    """The regions to measure. By default, all that the case has."""

    def definitions(self) -> dict[str, str]:
        return {"roi_mean": "The mean value in the labelled region, on the arm's own grid."}

    def compute(self, evidence: Evidence) -> list[Value]:
        return [
            Value(target, "roi_mean", _mean(evidence, channel, mask))
            for mask, targets in _targets(evidence, self.regions)
            for channel, target in targets.items()
        ]


class Sharpness(Measure):
    """In-plane edge sharpness, per channel."""

    reach_mm: PositiveFloat = 6.0
    """How far a profile runs to each side of an edge. Make it at least three times the blur's sigma."""

    def definitions(self) -> dict[str, str]:
        return {
            "sharpness": "One over the median 20% to 80% rise distance of in-plane profiles across the arm's "
            f"strongest edges, {self.reach_mm:g} mm to each side, on its own grid. The object's outline is used "
            "only if it has no edges inside."
        }

    def compute(self, evidence: Evidence) -> list[Value]:
        image, values = evidence.native, []
        for channel, slices in zip(image.channels, image.slices, strict=True):
            rises = rise_distances(slices, image.spacing[1::-1], self.reach_mm)
            if not len(rises):
                raise InputError(f"channel {channel} has no edges", "Check the image.")
            values.append(Value(channel, "sharpness", 1 / float(np.median(rises))))
        return values


class ScanTime(Measure):
    """The acquisition time that the method or the manifest declares as ``scan_time``."""

    def definitions(self) -> dict[str, str]:
        return {"scan_time": "The acquisition time in seconds, as declared; it is not measured."}

    def compute(self, evidence: Evidence) -> list[Value]:
        text = evidence.attributes.get("scan_time", "").strip()
        match = re.fullmatch(r"(?:(\d+):(?=[0-5]\d(?!\d)))?(\d+(?:[.,]\d+)?) ?s?", text)
        if not match or re.fullmatch(r"\d[.,]\d{3} ?s?", text):
            cause = f"the scan time '{text}' is not understood" if text else "the arm has no scan time"
            raise InputError(cause, "Give `scan_time` in seconds or as minutes:seconds, such as 95 or 1:35.")
        return [Value("image", "scan_time", 60 * int(match[1] or 0) + float(match[2].replace(",", ".")))]
