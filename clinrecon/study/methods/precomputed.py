"""Images that were reconstructed elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Any, ClassVar

import numpy as np
from pydantic import field_validator

from clinrecon.core.settings import UserPath
from clinrecon.core.volume import Volume
from clinrecon.io.grid import is_aligned, onto_grid
from clinrecon.io.registration import CITATION, RegistrationSettings, register
from clinrecon.io.sources import Source, read_channels
from clinrecon.study.methods.foreign import Foreign
from clinrecon.study.methods.method import Aligned
from clinrecon.study.parts import Arm, Facts, Job
from clinrecon.study.searching import Searching


class Precomputed(Foreign, Searching):
    """A folder of NIfTI files, DICOM series or fastMRI-style h5 files, placed on the reference by their affines."""

    type: str = "precomputed"
    path: UserPath
    """The folder, holding `<condition>/<case>.nii.gz` or `<case>.nii.gz`, among other layouts."""
    series: dict[str, str] = {}
    """For DICOM folders with several series: each channel's series, by description or number."""
    registration: RegistrationSettings | None = None
    """`true` or settings: register each image rigidly to its reference, for a separate scan."""

    computes: ClassVar[bool] = False

    @field_validator("registration", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        return {True: {}, False: None, "rigid": {}}.get(value, value) if isinstance(value, bool | str) else value

    def sources(self, arm: Arm) -> list[Source]:
        search = self.search(self.path, self.series)
        return search.image(arm.case.name, arm.case.channels, condition=arm.condition, method=arm.method)

    def origin(self) -> str:
        registration = f" {self.registration.description}" if self.registration else ""
        return (
            f"The images were supplied by the user; whether the method had seen these cases is unknown.{registration}"
        )

    def cite(self) -> list[str]:
        return [CITATION] if self.registration else []

    def summarise(self, facts: Sequence[Facts]) -> list[str]:
        sentences = []
        if count := sum(each["interpolated"] for each in facts):
            sentences.append(f"{count:.0f} of {len(facts)} images were interpolated onto the reference's grid.")
        if self.registration and facts:
            shifts = [each["shift_mm"] for each in facts]
            sentences.append(
                f"Registration moved them by a median of {median(shifts):.1f} mm (at most {max(shifts):.1f}); the "
                f"lowest correlation afterwards was {min(each['correlation'] for each in facts):.2f}."
            )
        return sentences

    def reconstruct(self, job: Job) -> Volume:
        return read_channels(self.sources(job.arm), job.arm.case.channels, like=job.grid())

    def align(self, image: Volume, reference: Volume) -> Aligned:
        motion, facts = np.eye(4), {}
        if self.registration:
            found = register(image, reference, self.registration)
            motion, facts = found.matrix, {"shift_mm": found.shift_mm, "correlation": found.correlation}
        moved = replace(image, affine=motion @ image.affine)
        placed = onto_grid(moved, reference)
        matched = super().align(placed, reference).image
        native = matched if moved.same_grid(placed) else _rescaled(moved, placed, matched)
        return Aligned(matched, native, motion, {**facts, "interpolated": float(not is_aligned(moved, reference))})


def _rescaled(image: Volume, before: Volume, after: Volume) -> Volume:
    """``image`` under the gain and offset, per channel, that took ``before`` to ``after``."""
    if after is before:
        return image
    arrays = {}
    for name in image.channels:
        given, wanted = (volume[name].T.ravel()[::7].astype(float) for volume in (before, after))
        gain, offset = np.polyfit(given, wanted, 1)
        arrays[name] = image[name] * np.float32(gain) + np.float32(offset)
    return Volume.stack(arrays, image.affine)
