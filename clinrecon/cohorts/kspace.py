"""MRI cases that hold measured k-space."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.kspace import read_kspace
from clinrecon.io.sources import Source
from clinrecon.mri.acquisition import Acquisition
from clinrecon.mri.fourier import fft2c, ifft2c, resize_centred
from clinrecon.mri.measured import as_acquisition, fully_sampled


@dataclass(frozen=True, kw_only=True)
class KspaceData(CaseData):
    """``image`` is the root sum of squares of ``scan``, which is fully sampled. Its mask lacks only padding."""

    scan: Acquisition

    def with_image(self, image: Volume) -> Self:
        """Scales every coil's image by the change in each voxel. A voxel that was zero stays so."""
        old, kspace = self.image.slices, self.scan.kspace.clone()
        for index in zip(*np.nonzero((image.slices != old).any((2, 3))), strict=True):
            ratio = np.divide(image.slices[index], old[index], out=np.ones_like(old[index]), where=old[index] > 0)
            change = resize_centred(torch.from_numpy(ratio - 1), self.scan.mask.shape)
            kspace[index] += fft2c(ifft2c(kspace[index]) * change) * self.scan.mask
        scan = replace(self.scan, kspace=kspace)
        return replace(self, image=scan.image, scan=scan)


class AlreadyUndersampled(InputError):
    """A scan that cannot be a reference."""


def require_a_reference(cases: Sequence[Case]) -> None:
    """Refuse a cohort in which every scan is undersampled. Cases are read only until one is not."""
    errors = []
    for case in cases:
        try:
            case.load()
        except AlreadyUndersampled as error:
            errors.append(error.with_traceback(None))
            continue
        except InputError:
            pass  # It fails alone, in its turn.
        return
    raise errors[0]


def read_scan(sources: Sequence[Source], channels: Sequence[str]) -> Acquisition:
    """These channels of fully sampled raw files, which must share their grid, coils and padding."""
    scans = {name: scan for source in sources for name, scan in _volumes(source).items()}
    first, *others = (scans[channel] for channel in channels)
    for other in others:
        alike = other.kspace.shape == first.kspace.shape and torch.equal(other.mask, first.mask)
        if not (alike and other.image.same_grid(first.image)):
            cause = f"channels {first.channels[0]} and {other.channels[0]} differ in their grid, coils or sampling"
            raise InputError(cause, "Make each a case of its own, under one subject.", sources[0].path)
    kspace = torch.cat([scan.kspace for scan in (first, *others)]) if others else first.kspace
    return replace(first, kspace=kspace, channels=tuple(channels))


def _volumes(source: Source) -> dict[str, Acquisition]:
    scans = [as_acquisition(raw, source.path) for raw in read_kspace(source.path)]
    for scan in scans:
        if not fully_sampled(scan.mask):
            cause = f"the scan is already undersampled ({scan.sampling_fraction:.1%}), so it cannot be a reference"
            fix = "Give fully sampled scans. `clinrecon reconstruct` makes an image of this one."
            raise AlreadyUndersampled(cause, fix, source.path)
    if len(scans) != len(source.channels):
        cause = f"the file holds {len(scans)} repetitions or echoes where {len(source.channels)} were expected"
        raise InputError(cause, "Name each of them in `channels`.", source.path)
    return {name: replace(scan, channels=(name,)) for name, scan in zip(source.channels, scans, strict=True)}
