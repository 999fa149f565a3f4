"""Prepared images on disk, so that items can be written in reading order with one in memory at a time.

Written case by case, the files would give their case and arm away by their order in a folder.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from clinrecon.core.volume import Array
from clinrecon.reader_study.display import Version
from clinrecon.reader_study.key import Arm

Staged = dict[tuple[str, Arm], Callable[[], Version]]
"""By case code and arm."""


def stage(version: Version, path: Path) -> Callable[[], Version]:
    """Move a version's voxels to the file at ``path``, and return what brings it back."""
    with path.open("wb") as stream:
        for volume, block in zip(version.series, version.blocks, strict=True):
            np.save(stream, volume.data)
            np.save(stream, block.pixels)
    empty: Array = np.empty((1, 0, 0, 0))
    series = [replace(volume, data=empty) for volume in version.series]
    blocks = [replace(block, pixels=empty) for block in version.blocks]

    def restore() -> Version:
        restored = Version()
        with path.open("rb") as stream:
            for volume, block in zip(series, blocks, strict=True):
                restored.series.append(replace(volume, data=np.load(stream)))
                restored.blocks.append(replace(block, pixels=np.load(stream)))
        return restored

    return restore
