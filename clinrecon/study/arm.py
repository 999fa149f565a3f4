"""One arm's image, regions and values. Each is taken from the store if its key is there, and else computed."""

from collections.abc import Callable
from dataclasses import astuple, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.files import Stamps, stamps
from clinrecon.core.hashing import code_digest, digest, file_digest
from clinrecon.core.rundir import LABELS
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import quantise
from clinrecon.measures import Evidence, Measure, Value
from clinrecon.networks.inference import take_precision_log
from clinrecon.study.methods.method import Aligned
from clinrecon.study.parts import Arm, Job, Part
from clinrecon.study.scan import Scan
from clinrecon.study.store import discard

Summary = dict[str, Any]
"""What the record needs of a stage: ``precision`` per network, and for an image ``fraction`` and ``facts``."""

_CODE = file_digest(Path(__file__))


class ArmWork:
    """An arm during a run. ``reference`` is None for the reference arm itself.

    ``inner`` names a folder inside the arm's, for the images of a case that a probe has changed.
    """

    def __init__(self, scan: Scan, arm: Arm, reference: "ArmWork | None", inner: str = "") -> None:
        self.scan, self.arm, self._reference, self._inner = scan, arm, reference, inner
        self.context, self.store, plan = scan.context, scan.context.store, scan.context.plan
        self.protocol, self.method = plan.protocol, plan.methods[arm.method]
        self.folder = self.context.directory.arm(arm.case.name, arm.condition, arm.method) / inner
        self.kept = arm.case.name in plan.kept
        self.job = Job(arm, lambda: scan.acquire(arm.condition), lambda: scan.data.image, self.protocol.precision)
        self.made: Volume | None = None
        """The method's result, if it was computed together with other cases'."""
        self.segmented = False
        self._stamps: Stamps = {}

    def reconstruct(self) -> Summary:
        """See that the image is up to date, on disk too if the case's images are kept."""
        if not self._image_on_disk:
            discard(self.folder, self.arm.case.channels)
        if not self.reconstructed:
            image = self.aligned.image
            if self.kept:
                with self.context.timed("save"):
                    self.store.write(self.image_key, self.folder, image)
                    if self._reference is None and not self._inner:
                        self._save_labels()
        return self.store.get(self.image_key)

    @cached_property
    def reconstructed(self) -> bool:
        """Whether an earlier run left all that ``reconstruct`` would."""
        return self.store.get(self.image_key) is not None and (self._image_on_disk or not self.kept)

    def segment(self) -> Summary:
        """See that the regions are up to date on disk, where they are always kept."""
        segmenter, key = self.protocol.segmenter, self._regions_key
        assert segmenter is not None
        if self.store.get(key) is None or not self.store.holds(key, self.folder):
            discard(self.folder, segmenter.regions)
            with self.context.timed("segment"):
                self._regions = segmenter.segment(self.aligned, self.arm, self.protocol.precision)
            self.scan.require_unchanged(self._stamps)
            with self.context.timed("save"):
                self.store.write(key, self.folder, self._regions)
            self.store.put(key, {"precision": _precision(segmenter)})
        self.segmented = True
        return self.store.get(key)

    def measure(self, measure: Measure) -> list[Value]:
        arms = (self, self._reference or self)
        regions = [arm.segmented and arm._regions_key for arm in arms] if "regions" in measure.needs else None
        key = digest(measure_identity(measure), self.image_key, regions, self._attributes)
        return self.values(key, lambda: measure.compute(self.evidence))

    def values(self, key: str, compute: Callable[[], list[Value]]) -> list[Value]:
        """The values under ``key``, computed if the store lacks them."""
        if (rows := self.store.get(key)) is None:
            with self.context.timed("measure"):
                rows = [astuple(replace(v, value=float(v.value))) for v in compute()]
            self.store.put(key, rows)
        return [Value(*row) for row in rows]

    @cached_property
    def image_key(self) -> str:
        condition = self.context.conditions[self.arm.condition]
        reference = self._reference and self._reference.image_key
        return digest(self.scan.key, self.scan.seed, condition, reference, self._part_key(self.method))

    @cached_property
    def _regions_key(self) -> str:
        assert self.protocol.segmenter is not None
        return digest(self.image_key, self._part_key(self.protocol.segmenter))

    def _part_key(self, part: Part) -> str:
        self._stamps |= (files := stamps(part.files(self.arm)))
        precision = self.context.precision if part.networks() else None
        return digest(self.context.identity(part), precision, list(map(file_digest, files)), _CODE)

    @cached_property
    def _attributes(self) -> dict[str, str]:
        return {**self.arm.case.attributes, **self.method.attributes(self.arm)}

    @cached_property
    def _image_on_disk(self) -> bool:
        return self.store.holds(self.image_key, self.folder)

    @cached_property
    def aligned(self) -> Aligned:
        if self.method.computes and self._image_on_disk and self.reconstructed:
            with self.context.timed("load"):
                image = self._on_grid(self.store.read(self.image_key, self.folder))
            return Aligned(image, image)
        with self.context.timed(f"reconstruct: {self.arm.method}"):
            image = self.made or self.method.reconstruct(self.job)
            if not np.isfinite(image.data).all():
                raise InputError("the method returned NaN or infinite voxels", "Check the method and its weights.")
            aligned = (
                self.method.align(image, self._reference.aligned.image) if self._reference else Aligned(image, image)
            )
            if self.method.computes:  # What is measured now is then exactly what a later run reads back.
                image = quantise(aligned.image)
                aligned = replace(aligned, image=image, native=image)
        self.scan.require_unchanged(self._stamps)
        fraction = self.scan.achieved(self.arm.condition)
        summary = {"fraction": fraction, "facts": aligned.facts, "precision": _precision(self.method)}
        self.store.put(self.image_key, summary)
        return aligned

    def _on_grid(self, stored: Volume) -> Volume:
        """A stored volume with the case's own affine, which a NIfTI header rounds."""
        return replace(stored, affine=self.scan.data.image.affine)

    @cached_property
    def _regions(self) -> Volume:
        with self.context.timed("load"):
            stored = self.store.read(self._regions_key, self.folder)
            return self._on_grid(replace(stored, data=stored.data > 0))

    @cached_property
    def evidence(self) -> Evidence:
        reference = self._reference or self
        return Evidence(
            image=self.aligned.image,
            reference=reference.aligned.image,
            native=self.aligned.native,
            regions=self._regions if self.segmented else None,
            reference_regions=reference._regions if reference.segmented else None,
            labels=self.scan.data.labels,
            attributes=self._attributes,
            is_reference=self._reference is None,
        )

    def _save_labels(self) -> None:
        folder = self.context.directory.arm(self.arm.case.name, "", LABELS)
        discard(folder, self.context.plan.regions)
        if labels := self.scan.data.labels:
            self.store.write(self.scan.key, folder, labels)


def measure_identity(measure: Measure) -> str:
    return digest(type(measure).__name__, measure.model_dump(), code_digest(type(measure).__module__))


def _precision(part: Part) -> dict[str, tuple[float, int, int]]:
    return {weights.sha256: astuple(take_precision_log(weights.module)) for weights in part.networks()}
