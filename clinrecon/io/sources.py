"""Where an image's channels are stored."""

from dataclasses import dataclass
from pathlib import Path

from clinrecon.core.volume import Volume
from clinrecon.io.folders import files_under
from clinrecon.io.images import read_image

BRATS_2023_SUFFIXES = {"t2f": "flair", "t1n": "t1", "t1c": "t1ce", "t2w": "t2"}


@dataclass(frozen=True)
class Source:
    """A file or a DICOM folder, the channels that it holds and, for DICOM, which series they are."""

    path: Path
    channels: tuple[str, ...] = ("image",)
    series: str = ""

    @property
    def files(self) -> list[Path]:
        """Every file that ``read`` may open."""
        return files_under(self.path) if self.path.is_dir() else [self.path]

    def read(self) -> Volume:
        return read_image(self.path, self.channels, series=self.series)
