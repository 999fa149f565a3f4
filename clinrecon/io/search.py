"""Finding a case's files in a folder that a user's method or segmenter wrote.

``Search(folder, pattern=..., series=..., cases=[all names], conditions=[all names])`` has two methods, which
list files without reading them, and raise ``InputError`` if a file is missing or if several could be meant:

- ``image(case, channels, condition=..., method=...)``
- ``regions(case, regions, condition=..., method=...)``

Both return sources for ``clinrecon.io.sources``. They look in ``DIR/<condition>`` if that exists, and
otherwise in ``DIR``, for whole names in any letter case, so ``case1`` never finds ``case10`` nor ``t1``
``t1ce``:

| all channels in one file, or a label file | one channel or one binary region |
|---|---|
| ``<case>.nii.gz`` | ``<case>_<name>.nii.gz`` or ``<case>-<name>.nii.gz`` |
| ``<case>/<case>.nii.gz`` | the same inside ``<case>/``, or ``<case>/<name>.nii.gz`` |
| ``<case>/``, a DICOM folder | ``<case>/<name>/``, a DICOM folder |

``.nii``, ``.h5`` and ``.dcm`` serve as well. A label file may also be named like a channel ``seg``. Inside
``<case>/``, folders named ``<condition>`` and then ``<method>`` are entered, so a run's ``images`` can be
given.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from clinrecon.core.errors import InputError
from clinrecon.core.rundir import folder_name
from clinrecon.io.folders import children, files_under, is_dicom, stem
from clinrecon.io.patterns import Pattern, matching
from clinrecon.io.sources import LABELS, Source

SPELLINGS = {
    "flair": ("flair", "t2f"),
    "t1": ("t1", "t1n", "t1w"),
    "t1ce": ("t1ce", "t1c", "t1gd"),
    "t2": ("t2", "t2w"),
    LABELS: (LABELS, "dseg", "segmentation", "label", "labels", "mask", "pred"),
}


def canonical(name: str) -> str:
    """The channel that a BraTS, BIDS or Decathlon spelling means; other names stay as they are."""
    return next((channel for channel, names in SPELLINGS.items() if name.lower() in names), name)


@dataclass(frozen=True)
class Search:
    """A folder of results.

    Attributes:
        pattern: Replaces the usual names: a path below ``folder`` with ``{case}``, and optionally
            ``{channel}`` (also a region), ``{condition}``, ``{method}``, ``*`` and ``**``. A ``*`` never
            continues a name.
        series: For DICOM folders with several series, each channel's description or number.
        cases: Every case name, so that a pattern with ``*`` cannot give ``a`` the file of ``a_2``.
        conditions: Every condition's name, so that one's folder is never read for another.
    """

    folder: Path
    pattern: Pattern | None = None
    series: Mapping[str, str] = field(default_factory=dict)
    cases: Collection[str] = ()
    conditions: Collection[str] = ()

    def image(self, case: str, channels: Sequence[str], *, condition: str = "", method: str = "") -> list[Source]:
        """One source that holds every channel, or one source per channel."""
        whole, parts = self._candidates(case, channels, condition, method)
        if len(whole) == 1 and whole[0].is_dir() and not any(parts.values()):
            alone = len(channels) == 1
            return [Source(whole[0], (name,), self.series.get(name, "" if alone else name)) for name in channels]
        return self._resolve(case, whole, tuple(channels), parts, "image")

    def regions(self, case: str, regions: Sequence[str], *, condition: str = "", method: str = "") -> list[Source]:
        """One source of label values, or one binary source per region."""
        whole, parts = self._candidates(case, [*regions, LABELS], condition, method)
        files = [path for path in whole + parts.pop(LABELS) if not path.is_dir()]
        return self._resolve(case, files, (LABELS,), parts, "label file")

    def _resolve(
        self, case: str, whole: list[Path], held: tuple[str, ...], parts: dict[str, list[Path]], what: str
    ) -> list[Source]:
        options = [[Source(path, held)] for path in whole]
        if parts and all(parts.values()):
            options.append([Source(paths[0], (name,), self.series.get(name, "")) for name, paths in parts.items()])
        rivals = [option[0].path for option in options] if options[1:] else max(parts.values(), key=len, default=[])
        if len(rivals) > 1:
            fix = "Keep one of them, or say which is meant with `pattern`."
            raise InputError(f"several files could be the {what}", fix, " and ".join(map(str, rivals)))
        if not options:
            missing = ", ".join(name for name, paths in parts.items() if not paths)
            cause = f"there is no file for {missing}" if any(parts.values()) else f"there is no {what}"
            fix = "Name it <case>.nii.gz or <case>_<channel>.nii.gz, or describe your names with `pattern`."
            raise InputError(cause, "Check `pattern`." if self.pattern else fix, f"{self.folder}, case {case}")
        return options[0]

    def _candidates(
        self, case: str, names: Sequence[str], condition: str, method: str
    ) -> tuple[list[Path], dict[str, list[Path]]]:
        """The paths that could hold the whole case, and those that could hold each name."""
        if self.pattern:
            fields = {"{case}": case, "{condition}": condition, "{method}": method}
            if "{channel}" not in self.pattern:
                return self._matches(self.pattern, fields), {name: [] for name in names}
            return [], {name: self._matches(self.pattern, fields | {"{channel}": name}) for name in names}

        roots = self._under(self.folder, condition)
        beside = [path for root in roots for path in children(root, _spellings([case]))]
        folders = [path for path in _named(beside, [case]) if path.is_dir()]
        homes = [home for folder in folders for home in self._under(folder, condition)]
        homes = [own for home in homes for own in _subfolders(home, [method]) or [home]]
        inside = [path for home in homes for path in children(home)]
        parts = {}
        for name in names:
            spellings = SPELLINGS.get(name, (name,))
            joined = [f"{case}{joint}{spelling}" for joint in "_-" for spelling in spellings]
            parts[name] = _named(beside + inside, joined) + _named(inside, spellings)
        whole = [path for path in _named(beside + inside, [case]) if not path.is_dir()]
        if not whole and not any(parts.values()):
            whole = [home for home in homes if any(map(is_dicom, files_under(home)))]
        return whole, parts

    def _matches(self, pattern: str, fields: dict[str, str]) -> list[Path]:
        return [
            path for path in matching(self.folder, pattern, fields, self.cases) if _readable(path) or is_dicom(path)
        ]

    def _under(self, folder: Path, condition: str) -> list[Path]:
        """The condition's subfolder; or ``folder`` itself, unless it is divided into other conditions."""
        return _subfolders(folder, [condition]) or ([] if _subfolders(folder, self.conditions) else [folder])


def _readable(path: Path) -> bool:
    return stem(path) != path.name or path.is_dir()


def _spellings(names: Collection[str]) -> tuple[str, ...]:
    """Each name case-folded, both plain and as a run directory spells it."""
    return tuple(spelling.casefold() for name in names if name for spelling in (name, folder_name(name)))


def _named(paths: Sequence[Path], names: Collection[str]) -> list[Path]:
    """The folders and image files that have one of these names."""
    wanted = _spellings(names)
    return [path for path in paths if stem(path).casefold() in wanted and _readable(path)]


def _subfolders(folder: Path, names: Collection[str]) -> list[Path]:
    return [path for path in _named(children(folder, _spellings(names)), names) if path.is_dir()]
