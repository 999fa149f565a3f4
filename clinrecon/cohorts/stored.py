"""Cases that lie in files: what every layout shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.grid import onto_grid, reoriented
from clinrecon.io.images import read_image
from clinrecon.io.labels import LabelMap, label_map
from clinrecon.io.sources import Source


@dataclass(frozen=True)
class _Loader:
    sources: tuple[Source, ...]
    channels: tuple[str, ...]
    labels: tuple[Path, LabelMap] | None
    resample: bool
    fault: InputError | None

    def __call__(self) -> CaseData:
        if self.fault:
            raise self.fault
        parts = [source.read() for source in self.sources]
        first = parts[0]
        arrays = {}
        for source, part in zip(self.sources, parts, strict=True):
            placed = self._placed(part, first, f"channel {part.channels[0]}", source.path)
            for channel in set(part.channels).intersection(self.channels):
                arrays[channel] = placed[channel]
                if placed[channel].min() == placed[channel].max():
                    raise InputError(f"channel {channel} is blank", "Export the image again.", source.path)
        image = Volume.stack({channel: arrays[channel] for channel in self.channels}, first.affine)
        if not self.labels:
            return CaseData(image)
        path, meaning = self.labels
        return CaseData(
            image, self._placed(meaning.regions(read_image(path), path), first, "the labels", path)
        )

    def _placed(self, volume: Volume, first: Volume, what: str, path: Path) -> Volume:
        turned = reoriented(volume, first)
        if not self.resample and not turned.same_grid(first):
            difference = "affine" if turned.shape == first.shape else f"shape ({volume.shape}, {first.shape})"
            raise InputError(
                f"the grids of {what} and channel {first.channels[0]} differ in {difference}",
                "Put the case's files on one grid or, if their affines are right, set `resample: true`.",
                path,
            )
        try:
            return onto_grid(turned, first)
        except InputError as error:
            raise InputError(error.cause, error.fix, path) from None


@dataclass(frozen=True)
class Entry:
    """What a layout has found of one case.

    Attributes:
        channels: The channels that the case should have. ``sources`` may hold others, which are not used.
        where: The folder or table row to name if a file is missing.
        label_meaning: The layout's label map, or None where only the user can know it.
        fault: What is already known to be wrong. It is raised when the case is loaded.
    """

    name: str
    subject: str
    channels: tuple[str, ...]
    sources: Sequence[Source]
    where: str | Path
    labels: Path | None = None
    label_meaning: str | None = "binary"
    attributes: Mapping[str, str] = field(default_factory=dict)
    fault: InputError | None = None


def stored_cases(entries: Sequence[Entry], settings: CohortSettings) -> list[Case]:
    """The cases of a layout. Where some have labels, a case without them is faulty."""
    if not settings.use_labels:
        entries = [replace(entry, labels=None) for entry in entries]
    labelled = any(entry.labels for entry in entries)
    return [_case(entry, settings, labelled) for entry in entries]


def _case(entry: Entry, settings: CohortSettings, labelled: bool) -> Case:
    sources = tuple(source for source in entry.sources if set(source.channels) & set(entry.channels))
    meaning = settings.labels or entry.label_meaning
    labels = (entry.labels, label_map(meaning)) if entry.labels and meaning else None
    files = [file for source in sources for file in source.files] + ([labels[0]] if labels else [])
    recipe = [
        entry.channels,
        [(s.channels, s.series) for s in sources],
        labels and labels[1],
        settings.resample,
    ]
    fault = entry.fault or _image_fault(entry) or (_label_fault(entry) if labelled and not labels else None)
    return Case(
        entry.name,
        entry.subject,
        _Loader(sources, entry.channels, labels, settings.resample, fault),
        entry.channels,
        labels[1].names if labels else (),
        tuple(file for file in files if file.is_file()),
        repr(recipe),
        entry.attributes,
    )


def _image_fault(entry: Entry) -> InputError | None:
    for channel in entry.channels:
        paths = [source.path for source in entry.sources if channel in source.channels]
        if not paths:
            fix = "Add its file, or list the channels that every case has in `channels`."
            return InputError(f"channel {channel} is missing", fix, entry.where)
        if len(paths) > 1:
            cause = f"{len(paths)} files could be channel {channel}"
            return InputError(cause, "Keep one of them.", " and ".join(map(str, paths)))
    return None


def _label_fault(entry: Entry) -> InputError:
    if entry.labels:
        cause = "the label values mean different things in different releases of this data set"
        fix = "Say which this is with `labels: brats2023` or `labels: brats2024_ped`."
        return InputError(cause, fix, entry.labels)
    fix = "Add its label file, or set `use_labels: false` to score every case against the reference arm."
    return InputError("the label file is missing, although other cases have one", fix, entry.where)
