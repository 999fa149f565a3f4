"""Where an image's channels are stored, and reading them as one volume.

For a method's or a segmenter's own files, ``clinrecon.io.search`` gives the sources. Then:

- ``[file for source in sources for file in source.files]`` are the files to hash;
- ``read_channels(sources, case.channels, like=reference)`` is the image on its own grid;
- ``read_regions(sources, label_map(...))`` is the segmentation on its own grid;
- ``clinrecon.io.grid.onto_grid`` moves either onto the reference's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array, Volume
from clinrecon.io.folders import BART, HDF5, files_under, has_suffix
from clinrecon.io.grid import onto_grid, reoriented
from clinrecon.io.hdf5 import placed_like
from clinrecon.io.images import read_image
from clinrecon.io.labels import LabelMap

LABELS = "seg"
"""The channel name of a source that holds label values."""


@dataclass(frozen=True)
class Source:
    """A file or a DICOM folder, the channels that it holds and, for DICOM, which series they are."""

    path: Path
    channels: tuple[str, ...] = ("image",)
    series: str = ""

    @property
    def files(self) -> list[Path]:
        """Every file that ``read`` may open."""
        header = [self.path.with_suffix(".hdr")] if has_suffix(self.path, BART) else []
        return [file for file in files_under(self.path) or [self.path, *header] if file.is_file()]

    def read(self, like: Volume | None = None) -> Volume:
        """The voxels. A format without geometry is laid on ``like``, if that is given."""
        volume = read_image(self.path, self.channels, series=self.series)
        return placed_like(volume, like, self.path) if like and has_suffix(self.path, HDF5) else volume


def read_channels(
    sources: Sequence[Source], channels: Sequence[str], *, like: Volume | None = None, resample: bool = False
) -> Volume:
    """These channels, in this order, on the grid of the first source.

    Args:
        like: The image on which to lay files that have no geometry.
        resample: Whether to interpolate sources on other grids, which are otherwise refused.
    """
    parts = [source.read(like) for source in sources]
    if len(parts) == 1:
        return parts[0].select(channels)
    arrays: dict[str, Array] = {}
    for source, part in zip(sources, parts, strict=True):
        placed = on_shared_grid(part, parts[0], source.path, resample=resample)
        arrays |= {channel: placed[channel] for channel in placed.channels}
    return Volume.stack({channel: arrays[channel] for channel in channels}, parts[0].affine)


def read_regions(sources: Sequence[Source], meaning: LabelMap) -> Volume:
    """The map's regions, from one file of label values or from one binary file per region."""
    if sources[0].channels == (LABELS,):
        return meaning.regions(sources[0].read(), sources[0].path)
    parts = [LabelMap({source.channels[0]: (1,)}).regions(source.read(), source.path) for source in sources]
    placed = [on_shared_grid(part, parts[0], s.path) for s, part in zip(sources, parts, strict=True)]
    return Volume.stack({part.channels[0]: part.data[0] for part in placed}, parts[0].affine)


def on_shared_grid(volume: Volume, first: Volume, where: Path, *, resample: bool = False) -> Volume:
    """A case's file on the grid of its first, from which it may differ only in axis order and sense."""
    turned = reoriented(volume, first)
    if not resample and not turned.same_grid(first):
        what = "the labels" if volume.data.dtype == bool else f"channel {volume.channels[0]}"
        how = "affine" if turned.shape == first.shape else f"shape, {volume.shape} against {first.shape}"
        fix = "Put the case's files on one grid or, if their affines are right, set `resample: true`."
        raise InputError(f"the grids of {what} and channel {first.channels[0]} differ in {how}", fix, where)
    return onto_grid(volume, first, where)
