"""``clinrecon normals``: normal limits from the user's own scans."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from clinrecon.core.errors import InputError
from clinrecon.measures.cardiac.limits import MIN_SUBJECTS, Normals, NormalScan, ScanKind
from clinrecon.measures.perfusion_scan import voxel_digest
from clinrecon.study.examine import Failure, QuantifySettings, Source, examine
from clinrecon.study.scan_list import list_scans


@dataclass(frozen=True)
class NormalsResult:
    """What was saved, the number of subjects of each kind, and the scans that were left out."""

    normals: Normals
    subjects: dict[ScanKind, int]
    failures: list[Failure]


def build_normals(
    images: Iterable[str | PathLike[str]],
    *,
    out: str | PathLike[str],
    source: Source,
    manifest: str | PathLike[str] | None = None,
    settings: QuantifySettings | None = None,
) -> NormalsResult:
    """Save the polar maps of normal scans, with what each matches. No name or path is stored.

    Args:
        images: Files or folders. With none, the manifest lists them.
        out: A new file, or an earlier file of limits to replace.
        source: A file cannot say whether it shows a phantom, so the caller must.
        manifest: Subjects and attributes. With a column ``normal``, only the rows that say yes are used.
        settings: Overrides and default attributes.
    """
    out, settings = Path(out), settings or QuantifySettings()
    if out.exists():
        try:
            Normals.load(out)
        except InputError:
            raise InputError("this exists and is no file of limits to replace", "Choose another --out.", out) from None
    scans = list_scans(images, manifest)
    settings.check(scans)

    kept: dict[str, NormalScan] = {}
    failures = []
    codes: dict[str, str] = {}
    subjects = defaultdict(set)
    for found in (examine(scan, settings, source) for scan in scans if scan.normal is not False):
        if isinstance(found, Failure):
            failures.append(found)
        elif (digest := voxel_digest(found.image)) in kept:
            error = InputError("this image is a copy of another", "Remove it.", found.scan.path)
            failures.append(Failure(found.scan, "read", error))
        else:
            code = codes.setdefault(found.scan.subject, f"N{len(codes) + 1:03}")
            subjects[found.kind].add(code)
            kept[digest] = NormalScan(subject=code, kind=found.kind, values=found.uptake.polar.values, digest=digest)

    counts = {kind: len(members) for kind, members in subjects.items()}
    if (most := max(counts.values(), default=0)) < MIN_SUBJECTS:
        cause = f"limits need {MIN_SUBJECTS} normal subjects of one kind, and there are at most {most}"
        details = [f"{count} {kind}" for kind, count in counts.items()] + [str(f.error) for f in failures]
        fix = "Add normal scans, or state the attributes that some of them lack."
        raise InputError(cause, "\n  ".join([fix, *details]))
    normals = Normals(scans=tuple(kept.values()))
    normals.save(out)
    return NormalsResult(normals, counts, failures)
