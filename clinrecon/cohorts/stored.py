"""Cases that lie in files: what every layout shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from clinrecon.cohorts.case import Case, CaseData, KspaceCase
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.errors import InputError
from clinrecon.io.images import read_image
from clinrecon.io.kspace import holds_kspace
from clinrecon.io.labels import LabelMap, label_map
from clinrecon.io.search import Search
from clinrecon.io.sources import Source, on_shared_grid, read_channels

Meaning = str | Mapping[str, Sequence[int]] | None


@dataclass(frozen=True)
class Entry:
    """What a layout has found of one case.

    Attributes:
        channels: The channels that the case should have. ``sources`` may hold others, which are not used.
        where: The folder or table row to name if a file is missing.
        label_meaning: The layout's label map, or None where only the user can know it.
        label_fault: Why there is no label file, if more is known than that it is missing.
    """

    name: str
    subject: str
    channels: tuple[str, ...]
    sources: Sequence[Source]
    where: str | Path
    labels: Path | None = None
    label_meaning: Meaning = "binary"
    attributes: Mapping[str, str] = field(default_factory=dict)
    label_fault: InputError | None = None

    def with_labels(self, files: Sequence[Path]) -> Self:
        """The entry with the one label file among ``files``, which may be none. Several are a fault."""
        if len(files) > 1:
            where = " and ".join(map(str, files))
            return replace(self, label_fault=InputError("there are several label files", "Keep one.", where))
        return replace(self, labels=files[0] if files else None)


@dataclass(frozen=True)
class _Loader:
    sources: tuple[Source, ...]
    channels: tuple[str, ...]
    labels: tuple[Path, LabelMap] | None
    resample: bool
    fault: InputError | None
    raw: bool

    def __call__(self) -> CaseData:
        if self.fault:
            raise self.fault
        if self.raw:
            from clinrecon.cohorts.kspace import KspaceData, read_scan  # Listing a cohort needs no torch.

            scan = read_scan(self.sources, self.channels)
            data: CaseData = KspaceData(scan.image, scan=scan)
        else:
            data = CaseData(read_channels(self.sources, self.channels, resample=self.resample))
        image = data.image
        for source in self.sources:
            for channel in source.channels:
                if channel in self.channels and image[channel].min() == image[channel].max():
                    raise InputError(f"channel {channel} is blank", "Export the image again.", source.path)
        if not self.labels:
            return data
        path, meaning = self.labels
        regions = meaning.regions(read_image(path), path)
        return replace(data, labels=on_shared_grid(regions, image, path, resample=self.resample))


def subjects_of(names: Sequence[str], patients: Sequence[str]) -> list[str]:
    """Cases with one patient ID are one subject, named after the first of them.

    An ID that every case has is taken for an anonymiser's placeholder.
    """
    telling = len(set(patients) - {""}) > 1
    first: dict[str, str] = {}
    return [
        first.setdefault(patient, name) if patient and telling else name
        for patient, name in zip(patients, names, strict=True)
    ]


def stored_cases(entries: Sequence[Entry], settings: CohortSettings) -> list[Case]:
    """The cases of a layout. Where some have labels, a case without them is faulty."""
    if not settings.use_labels:
        entries = [replace(entry, labels=None, label_fault=None) for entry in entries]
    elif settings.labels_path:
        if not settings.labels_path.is_dir():
            raise InputError("the folder of labels does not exist", "Check `labels_path`.", settings.labels_path)
        search = Search(settings.labels_path, settings.labels_pattern, cases=[entry.name for entry in entries])
        entries = [_labelled(entry, search) for entry in entries]
    labelled = any(entry.labels or entry.label_fault for entry in entries)
    raw = _all_raw([source.path for entry in entries for source in entry.sources])
    return [_case(entry, settings, labelled, raw) for entry in entries]


def _all_raw(paths: Sequence[Path]) -> bool:
    """Whether the files are k-space. One that cannot be read fails alone, when it is loaded."""
    kinds = {holds_kspace(path): path for path in paths}
    if True in kinds and False in kinds:
        cause = "some files are raw k-space and others are images, so their conditions would differ in kind"
        raise InputError(cause, "Study them apart.", f"{kinds[True]} and {kinds[False]}")
    return True in kinds


def _labelled(entry: Entry, search: Search) -> Entry:
    """Labels from elsewhere may follow any convention, so the layout's own map no longer holds."""
    try:
        (source,) = search.regions(entry.name, ())
    except InputError as error:
        return replace(entry, labels=None, label_fault=error)
    return replace(entry, labels=source.path, label_meaning="binary", label_fault=None)


def _case(entry: Entry, settings: CohortSettings, labelled: bool, raw: bool) -> Case:
    used = {channel: [s for s in entry.sources if channel in s.channels] for channel in entry.channels}
    sources = tuple(dict.fromkeys(source for own in used.values() for source in own))
    meaning = settings.labels or entry.label_meaning
    labels = (entry.labels, label_map(meaning)) if entry.labels and meaning else None
    read = [*sources, *([Source(labels[0])] if labels else [])]
    recipe = [
        entry.channels,
        [(s.channels, s.series) for s in sources],
        labels and labels[1],
        settings.resample,
    ]
    fault = _image_fault(entry, used) or (_label_fault(entry) if labelled and not labels else None)
    return (KspaceCase if raw else Case)(
        entry.name,
        entry.subject,
        _Loader(sources, entry.channels, labels, settings.resample, fault, raw),
        entry.channels,
        labels[1].names if labels else (),
        tuple(dict.fromkeys(file for source in read for file in source.files)),
        repr([*recipe, fault and fault.cause]),
        entry.attributes,
    )


def _image_fault(entry: Entry, used: Mapping[str, list[Source]]) -> InputError | None:
    for channel, sources in used.items():
        if not sources:
            fix = "Add its file, or list the channels that every case has in `channels`."
            return InputError(f"channel {channel} is missing", fix, entry.where)
        if len(sources) > 1:
            where = " and ".join(str(source.path) for source in sources)
            return InputError(f"{len(sources)} files could be channel {channel}", "Keep one of them.", where)
    return None


def _label_fault(entry: Entry) -> InputError:
    if entry.labels:
        cause = "the label values mean different things in different releases of this data set"
        fix = "Say which this is with `labels: brats2023` or `labels: brats2024_ped`."
        return InputError(cause, fix, entry.labels)
    fix = "Add its label file, or set `use_labels: false` to score every case against the reference arm."
    missing = InputError("the label file is missing, although other cases have one", fix, entry.where)
    return entry.label_fault or missing
