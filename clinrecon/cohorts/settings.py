"""The ``cohort`` block of a protocol."""

from math import prod
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from clinrecon.core.limits import PHANTOM_CASES, PHANTOM_VOXELS, SIDE
from clinrecon.core.settings import Settings, UserPath
from clinrecon.io.labels import Labels
from clinrecon.io.patterns import Pattern

_PHANTOM_ONLY = ("shape", "slice_mm", "contrast")
_FILES_ONLY = ("layout", "labels", "labels_path", "labels_pattern", "series", "resample")


class CohortSettings(Settings):
    """The cases of a study: phantoms, or the images under a path."""

    source: Literal["phantom"] | None = None
    """`phantom` simulates the cases. Give either this or `path`."""
    path: UserPath | None = None
    """A folder of cases, or a manifest table."""
    cases: PositiveInt | None = None
    """How many phantoms to simulate (by default 8 brains or 24 torsos), or how many cases under `path` to use."""
    layout: str | None = None
    """`brats`, `decathlon`, `bids`, `dicom`, `files` or `manifest`. By default it is detected from `path`."""
    channels: tuple[str, ...] | None = Field(None, min_length=1)
    """The channels to use, or the names of the volumes in a 4-D file. By default, all that the layout has."""
    labels: Labels | None = None
    """What the label values mean: `{WT: [1, 2, 4], TC: [1, 4], ET: [4]}`, with `ignore: [...]` for values
    that count as background, or one of `brats2017`, `brats2023`, `brats2024`, `brats2024_ped`, `decathlon`,
    `binary`. By default the layout decides, and values that it does not expect are refused."""
    labels_path: UserPath | None = None
    """A folder with a label file for each case, such as `<case>.nii.gz` or `<case>_seg.nii.gz`."""
    labels_pattern: Pattern | None = None
    """Other names for the files under `labels_path`, such as `**/{case}_*dseg.nii.gz`."""
    use_labels: bool = True
    """With `false`, labels are not read, and segmentations are scored against the reference arm's."""
    series: dict[str, str] = Field(default_factory=dict)
    """For DICOM folders with several series: each channel's series, by its description (`*` matches anything)
    or its number. For BIDS: a pattern that its file name must match, such as `*acq-standard*`."""
    resample: bool = False
    """Whether to interpolate a case's other channels and labels onto its first channel's grid. By default a
    case whose files lie on different grids is refused."""
    shape: tuple[PositiveInt, PositiveInt, PositiveInt] | None = None
    """A phantom's voxels: columns, rows and slices. The brain's default is `[240, 240, 20]`."""
    slice_mm: PositiveFloat | None = None
    """The distance between a phantom's slices. By default the brain's slices span 120 mm."""
    contrast: str | None = None
    """The one channel that a brain phantom has, unless `channels` is given. Unlike that, it does not bind `--data`."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.source is None) == (self.path is None):
            raise ValueError("give either `source: phantom` or `path`")
        for key in _FILES_ONLY if self.source else _PHANTOM_ONLY:
            if getattr(self, key):
                raise ValueError(f"`{key}` does not apply to {'phantoms' if self.source else 'a `path`'}")
        if self.shape:
            SIDE.check(max(self.shape))
            PHANTOM_VOXELS.check(prod(self.shape))
        if self.source and self.cases:
            PHANTOM_CASES.check(self.cases)
        if self.labels_pattern and not self.labels_path:
            raise ValueError("`labels_pattern` needs `labels_path`")
        if self.channels and len(set(self.channels)) < len(self.channels):
            raise ValueError("`channels` names a channel twice")
        return self
