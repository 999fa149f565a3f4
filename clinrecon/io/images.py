"""One reader for every image format."""

from collections.abc import Sequence
from pathlib import Path

from clinrecon.core.volume import Volume
from clinrecon.io.nifti import read_nifti


def read_image(path: Path, channels: Sequence[str] = ("image",), *, series: str = "") -> Volume:
    return read_nifti(path, channels)
