"""Reading an item's files back for the audit. Whatever is not pixels, geometry or a series' name must be blank."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal
from uuid import UUID

import numpy as np
from pydicom import dcmread
from pydicom.datadict import DicomDictionary
from pydicom.errors import InvalidDicomError

from clinrecon.core.rundir import folder_name
from clinrecon.core.volume import Array, Volume
from clinrecon.reader_study.display import Block, Version
from clinrecon.reader_study.key import Arm, Item, Key
from clinrecon.reader_study.viewer import CLOSING, ENCODING, OPENING, ZERO, item_path, item_script
from clinrecon.reader_study.workstation import dicom_path, sides_of, write_study

Kind = Literal["name", "content", "uid", "time", "size", "order", "window"]

_UIDS = ("SOPInstanceUID", "MediaStorageSOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID", "FrameOfReferenceUID")
_GEOMETRY = re.compile(
    "ImagePositionPatient|ImageOrientationPatient|PixelSpacing|SliceThickness|SpacingBetweenSlices|Rows|Columns"
    "|NumberOfFrames|NumberOfSlices|SliceVector|InstanceNumber|SeriesNumber|DetectorInformationSequence"
)
_WORD = re.compile(b"[A-Za-z]{5}")
_KINDS: dict[str, Kind] = {"Date|Time": "time", "Window|Rescale|PixelValue|LUT": "window", "UID": "uid"}


class UnaccountedError(Exception):
    """A file holds something that the export has no reason to write."""

    def __init__(self, kind: Kind, cause: str, path: Path) -> None:
        self.kind, self.cause, self.path = kind, cause, path


@dataclass
class Seen:
    """One side of an item in one format.

    Attributes:
        names: What its series are called.
        headers: Of each file, without the code and the UIDs.
        pixels: Of each series.
    """

    format: str
    side: str
    arm: Arm
    path: Path
    names: set[str] = field(default_factory=set)
    headers: list[dict[str, Any]] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    pixels: list[Array] = field(default_factory=list)


class Inspector:
    """Reads the items of one export. ``visited`` gathers the files that belong to them."""

    def __init__(self, root: Path, key: Key) -> None:
        self.root, self.formats = root, key.design.formats
        self.visited: set[Path] = set()
        self._owners: dict[bytes, str] = {}
        nobody = key.items[0].model_copy(update={"code": "CODE", "arms": key.items[0].arms[:1]})
        with TemporaryDirectory() as scratch:
            write_study(Path(scratch), nobody, [Version([Volume(np.zeros((1, 1, 1, 1)), np.eye(4))])], key.modality)
            self._blank = _elements(next(Path(scratch).rglob("*.dcm")), nobody.code)

    def inspect(self, item: Item) -> list[Seen]:
        folder = self.root / folder_name(item.reader)
        script, study = folder / item_path(item.code), folder / dicom_path(item)
        usual = re.compile(rf"({'|'.join(sides_of(item))})_\d+/\d{{4}}\.dcm")
        files = sorted(path for path in study.glob("*/*") if usual.fullmatch(f"{path.parent.name}/{path.name}"))
        self.visited |= {script, *files}
        seen = list(_script(script, item)) if "viewer" in self.formats else []
        for side, arm in zip(sides_of(item), item.arms, strict=True) if "dicom" in self.formats else ():
            seen.append(found := Seen("dicom", side, arm, study))
            for series in sorted({path.parent for path in files if path.parent.name.startswith(side)}):
                slices = [self._dicom(path, item, found) for path in files if path.parent == series]
                found.pixels.append(np.concatenate(slices))
            if not found.pixels:
                raise UnaccountedError("name", "an item's series are missing or renamed", study)
        return seen

    def _dicom(self, path: Path, item: Item, seen: Seen) -> Array:
        elements = _elements(path, item.code)
        for keyword in _UIDS:
            uid = elements.pop(keyword, b"").rstrip(b"\0")
            if not re.fullmatch(rb"2\.25\.\d{39}", uid) or UUID(int=int(uid[5:]) % 2**128).version != 4:
                raise UnaccountedError("uid", f"{keyword} is not random", path)
            if self._owners.setdefault(uid, item.code) != item.code:
                raise UnaccountedError("uid", f"two items share their {keyword}", path)
        pixels = np.frombuffer(elements.pop("PixelData", b""), "<i2")
        rows, columns = (int.from_bytes(elements.get(name, b""), "little") for name in ("Rows", "Columns"))
        if len(pixels) != rows * columns * int(elements.get("NumberOfFrames", 1)):
            raise UnaccountedError("size", "the pixels are compressed or padded", path)
        seen.headers.append(dict(elements))
        seen.sizes.append(path.stat().st_size)
        name = elements.pop("SeriesDescription", b"").decode(errors="replace").rstrip()
        seen.names.add(name.removeprefix(f"{seen.side.title()} "))
        if elements.get("ImageID", b"").strip() in (b"stress", b"rest"):
            del elements["ImageID"]
        for keyword in elements.keys() | self._blank.keys() - {*_UIDS, "PixelData", "SeriesDescription"}:
            value = elements.get(keyword)
            if value != self._blank.get(keyword) and (not _GEOMETRY.fullmatch(keyword) or _WORD.search(value or b"")):
                kinds = [kind for pattern, kind in _KINDS.items() if re.search(pattern, keyword)]
                raise UnaccountedError(kinds[0] if kinds else "content", f"{keyword} has a value of its own", path)
        return pixels


def _elements(path: Path, code: str) -> dict[str, bytes]:
    """The undecoded values of a DICOM file by keyword, with the item's code masked."""
    try:
        dataset = dcmread(path)
    except (InvalidDicomError, OSError, EOFError):
        raise UnaccountedError("content", "a file is not DICOM", path) from None
    elements = {"preamble": bytes(dataset.preamble or b"")}
    for element in (*dataset.file_meta.elements(), *dataset.elements()):
        keyword = DicomDictionary[element.tag][4] if element.tag in DicomDictionary else str(element.tag)
        value = element.value if isinstance(element.value, bytes) else str(element.value or "").encode()
        elements[keyword] = value.replace(code.encode(), b"").rstrip() if keyword.startswith("Patient") else value
    return elements


def _script(path: Path, item: Item) -> Iterator[Seen]:
    """An item's script must be just what its pixels, geometry and names would be written as."""
    try:
        content = path.read_bytes()
        sides = json.loads(content.decode(ENCODING).removeprefix(OPENING).removesuffix(CLOSING))["sides"]
        versions = [Version(blocks=[_block(**block) for block in side]) for side in sides]
        plain = len(versions) == len(item.arms) and item_script(item.code, versions) == content
        geometry = [(block.spacing, block.ends, block.length) for version in versions for block in version.blocks]
        plain &= not _WORD.search(str(geometry).encode())
    except (OSError, ValueError, KeyError, TypeError):
        plain = False
    if not plain:
        raise UnaccountedError("content", "an item's script is missing, or holds more than its images", path)
    for side, arm, version in zip(sides_of(item), item.arms, versions, strict=True):
        blocks = version.blocks
        headers = [{"name": b.name, "spacing": b.spacing, "ends": b.ends, "length": b.length} for b in blocks]
        pixels = [array for block in blocks for array in (block.pixels, block.polar) if array is not None]
        yield Seen("viewer", side, arm, path, {block.name for block in blocks}, headers, [len(content)], pixels)


def _block(*, pixels: dict[str, Any], polar: dict[str, Any] | None = None, **described: Any) -> Block:
    return Block(pixels=_counts(**pixels), polar=_counts(**polar) if polar else None, **described)


def _counts(*, shape: list[int], text: str) -> Array:
    return (np.frombuffer(text.encode(ENCODING), "<u2") - np.uint16(ZERO)).view("<i2").reshape(shape)
