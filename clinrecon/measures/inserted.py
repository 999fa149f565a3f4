"""Small lesions inserted before acquisition: how much of their contrast a method keeps, and how visible they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from pydantic import Field, PositiveFloat, field_validator

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.metrics.imaging import LESION_CONTRAST, LESION_DETECTABILITY, LESIONS_FOLDER
from clinrecon.core.volume import Array, Volume
from clinrecon.measures.lesion_sites import CLEARANCE_MM, Site, Tissue
from clinrecon.measures.measure import Probe, Value

_FEWEST = 3
_RING_MM = 3.0
_SUBPIXELS = 15


@dataclass(frozen=True)
class Design:
    """One case's lesions by diameter, and further sites that stay without one.

    Attributes:
        half: The rows and columns to each side of a site that its patch spans.
        pixel: Millimetres per (row, column).
        ring_mm: The width of the observer's surround.
    """

    channel: str
    lesions: dict[float, list[Site]]
    controls: list[Site]
    half: tuple[int, ...]
    pixel: Array
    ring_mm: float

    def disc(self, radius_mm: float) -> Array:
        """The share of each pixel of a patch that a centred disc covers."""
        rows, columns = (
            step * ((np.arange((2 * half + 1) * _SUBPIXELS) + 0.5) / _SUBPIXELS - half - 0.5)
            for half, step in zip(self.half, self.pixel, strict=True)
        )
        covered = np.hypot(rows[:, None], columns) <= radius_mm
        return covered.reshape(len(rows) // _SUBPIXELS, _SUBPIXELS, -1, _SUBPIXELS).mean((1, 3))

    def patches(self, image: Volume, sites: Sequence[Site]) -> Array:
        """Axes (site, row, column), as shares of the tissue's level in the fully sampled image."""
        slices = image[self.channel].T
        return np.stack([slices[site.plane][site.window(self.half)].astype(float) / site.level for site in sites])


class InsertedLesions(Probe[Design]):
    """Recovered contrast and detectability of spheres of known size, with a target such as `3mm` for each size."""

    folder = LESIONS_FOLDER
    citations = (
        "Barrett HH, Yao J, Rolland JP, Myers KJ. Model observers for assessment of image quality. "
        "Proc Natl Acad Sci USA 1993;90:9758-9765.",
    )
    diameters_mm: tuple[PositiveFloat, ...] = Field((2, 3, 5, 8), min_length=1)
    """The lesions' sizes."""
    contrast: float = Field(0.3, gt=-1)
    """A lesion's signal above the tissue around it, as a share of that tissue's. Below 0, lesions are dark."""
    count: int = Field(8, ge=_FEWEST)
    """The lesions of each size in a case, if it has room."""
    channel: str | None = None
    """The channel that gets them. By default, the first."""

    @field_validator("diameters_mm")
    @classmethod
    def _ascending(cls, diameters: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(diameters)))

    @field_validator("contrast")
    @classmethod
    def _visible(cls, contrast: float) -> float:
        if abs(contrast) < 0.01:
            raise ValueError("a lesion needs contrast. Give a share such as 0.3, or -0.3 for a dark one")
        return contrast

    def definitions(self) -> dict[str, str]:
        sizes = ", ".join(f"{diameter:g}" for diameter in self.diameters_mm)
        return {
            LESION_CONTRAST.name: (
                f"Up to {self.count} spheres of each diameter ({sizes} mm), {abs(self.contrast):.0%} "
                f"{'brighter' if self.contrast > 0 else 'darker'} than the tissue around them, were added to "
                f"{f'the channel {self.channel}' if self.channel else 'the first channel'} of each case before "
                f"acquisition, in uniform tissue at least {CLEARANCE_MM:g} mm from any labelled region. The case was "
                "reconstructed with and without them under the same mask, phase and noise. Recovered contrast is the "
                "difference between the two results over a lesion's central disc, as a share of what was added."
            ),
            LESION_DETECTABILITY.name: (
                "The index d\u2032 of a non-prewhitening observer who knows each lesion's place and size, and takes "
                "the mean in its disc minus that in a ring around it: the mean rise that lesions cause, over the "
                "pooled standard deviation at sites with and without one, with Hedges' correction for few sites. "
                "The template is fixed, so nothing is fitted to the images that it scores."
            ),
        }

    def targets(self, channels: Sequence[str], regions: Sequence[str]) -> list[str]:
        return list(map(_target, self.diameters_mm))

    def check(self, channels: Sequence[str]) -> None:
        if self.channel and self.channel not in channels:
            cause = f"inserted_lesions names the channel '{self.channel}', which the cohort lacks"
            raise InputError(cause, suggest(self.channel, channels))

    def design(self, image: Volume, labels: Volume | None, seed: int) -> Design:
        channel, pixel, sizes = self.channel or image.channels[0], image.spacing[1::-1], len(self.diameters_mm)
        ring = max(_RING_MM, float(pixel.max()))
        reach = self.diameters_mm[-1] / 2 + ring
        tissue, rng = Tissue(image, channel, labels, reach), np.random.default_rng(seed)
        sites, controls = (list(islice(tissue.draw(rng), self.count * sizes)) for _ in range(2))
        if min(len(sites) // sizes, len(controls)) < _FEWEST:
            cause = f"the image has room for {len(sites)} lesions in uniform tissue, and {_FEWEST * sizes} are needed"
            raise InputError(cause, "Give more slices, or fewer or smaller diameters_mm.")
        sites = [sites[index] for index in rng.permutation(len(sites))]  # Every size gets the same kind of tissue.
        lesions = {diameter: sites[index::sizes] for index, diameter in enumerate(self.diameters_mm)}
        return Design(channel, lesions, controls, tuple(np.ceil(reach / pixel).astype(int).tolist()), pixel, ring)

    def alter(self, design: Design, image: Volume) -> Volume:
        altered = replace(image, data=image.data.astype(np.float32))
        slices, thickness = altered[design.channel].T, image.spacing[2]
        for diameter, sites in design.lesions.items():
            beside = int(np.ceil(diameter / 2 / thickness)) - 1
            for offset in range(-beside, beside + 1):
                section = self.contrast * design.disc(np.sqrt(diameter**2 / 4 - (offset * thickness) ** 2))
                for site in (site for site in sites if 0 <= site.plane + offset < len(slices)):
                    patch = slices[site.plane + offset][site.window(design.half)]
                    patch += np.maximum(site.level * section, -np.abs(patch))
        return altered

    def read(self, design: Design, plain: Volume, altered: Volume) -> list[Value]:
        values, controls = [], design.patches(plain, design.controls)
        for diameter, sites in design.lesions.items():
            disc = design.disc(diameter / 2)
            ring = design.disc(diameter / 2 + design.ring_mm) - disc
            template = np.sign(self.contrast) * (disc / disc.sum() - ring / ring.sum())
            without, present = design.patches(plain, sites), design.patches(altered, sites)
            recovered = np.tensordot(present - without, disc).mean() / (self.contrast * np.square(disc).sum())
            index = detectability(*(np.tensordot(each, template) for each in (present, without, controls)))
            note = "the image has no noise or texture, so detectability is undefined" * bool(np.isnan(index))
            values.append(Value(_target(diameter), LESION_CONTRAST.name, 100 * recovered))
            values.append(Value(_target(diameter), LESION_DETECTABILITY.name, index, note))
        return values


def detectability(present: Array, without: Array, controls: Array) -> float:
    """d' from an observer's responses at sites with a lesion, at the same sites without, and at other sites."""
    rise, spread = (present - without).mean(), np.sqrt((present.var(ddof=1) + controls.var(ddof=1)) / 2)
    if spread < 1e-6:
        return np.nan if rise else 0.0
    freedom = 4 / (1 / (len(present) - 1) + 1 / (len(controls) - 1))
    return float(rise / spread * (1 - 3 / (4 * freedom - 1)))


def _target(diameter: float) -> str:
    return f"{diameter:g}mm"
