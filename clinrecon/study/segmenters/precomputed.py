"""Segmentations that were made elsewhere."""

from dataclasses import replace
from pathlib import Path

from clinrecon.core.errors import InputError
from clinrecon.core.record import REFERENCE
from clinrecon.core.settings import UserPath
from clinrecon.core.volume import Volume
from clinrecon.io.folders import children
from clinrecon.io.grid import onto_grid
from clinrecon.io.labels import Labels, label_map
from clinrecon.io.sources import Source, read_regions
from clinrecon.networks.inference import Precision
from clinrecon.study.methods.method import Aligned
from clinrecon.study.parts import Arm
from clinrecon.study.searching import Searching
from clinrecon.study.segmenters.segmenter import Segmenter


class PrecomputedSegmenter(Searching, Segmenter):
    """A label file for each arm of each case, placed on the reference by its affine."""

    type: str = "precomputed"
    path: UserPath | dict[str, UserPath]
    """A folder with `reference/<case>.nii.gz` and `<method>/<condition>/<case>.nii.gz` (the two folders may be
    swapped, or the condition left out), or a folder for each method by name."""
    labels: Labels
    """What the label values mean, as for a cohort. There is no default, since files do not say."""

    @property
    def regions(self) -> tuple[str, ...]:
        return label_map(self.labels).names

    def describe(self) -> str:
        return (
            f"The segmentations were supplied by the user, with the labels {label_map(self.labels)}. Whether "
            "their model had seen these cases is unknown."
        )

    def sources(self, arm: Arm) -> list[Source]:
        search = self.search(self._folder(arm))
        return search.regions(arm.case.name, self.regions, condition=arm.condition or REFERENCE, method=arm.method)

    def _folder(self, arm: Arm) -> Path:
        if isinstance(self.path, dict):
            if arm.method not in self.path:
                raise InputError(f"the segmenter has no folder for {arm.method}", "Add it under segmenter.path.")
            return self.path[arm.method]
        folder = self.path
        for name in () if self.pattern else (arm.condition, arm.method):
            folder = next((path for path in children(folder) if path.name.casefold() == name.casefold()), folder)
        return folder

    def segment(self, image: Aligned, arm: Arm, precision: Precision) -> Volume:
        sources = self.sources(arm)
        regions = read_regions(sources, label_map(self.labels))
        return onto_grid(replace(regions, affine=image.motion @ regions.affine), image.image, sources[0].path)
