"""``clinrecon readers export``: a blinded folder for each reader, and the key."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from random import SystemRandom
from tempfile import TemporaryDirectory

from clinrecon.core.document import load_document
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import file_digest
from clinrecon.core.progress import progress_bar
from clinrecon.core.rundir import RunDirectory, folder_name
from clinrecon.core.settings import Settings
from clinrecon.core.text import counted
from clinrecon.reader_study.audit import Leak, audit, telling_words
from clinrecon.reader_study.description import notes, procedure
from clinrecon.reader_study.design import Design
from clinrecon.reader_study.folders import write_folders
from clinrecon.reader_study.key import Item, Key, key_exists
from clinrecon.reader_study.material import Material, gather
from clinrecon.reader_study.mri import prepare_mri
from clinrecon.reader_study.schedule import new_code, schedule
from clinrecon.reader_study.spect import NoVentricleError, prepare_spect
from clinrecon.reader_study.staging import Staged, stage
from clinrecon.reader_study.workstation import check_fit

_PREPARE = {"mri": prepare_mri, "spect": prepare_spect}


class _Changeable(Settings):
    reader_study: Design = Design()


def export_readers(
    run_dir: str | PathLike[str],
    *,
    readers: Sequence[str],
    out: str | PathLike[str],
    key: str | PathLike[str],
    overrides: Sequence[str] = (),
    progress: bool = False,
) -> Key:
    """Write a folder per reader under ``out``, and the key. Neither appears unless the blinding audit passes.

    Args:
        readers: Their names, or codes for them.
        out: A new or empty folder.
        key: A new file outside ``out``.
        overrides: ``reader_study.a=value`` changes to the run's design.
    """
    out, key_path, names = Path(out).resolve(), Path(key), _reader_names(readers)
    _check_places(out, key_path)
    material = _open(RunDirectory(Path(run_dir)), overrides)
    random = SystemRandom()
    schedule(material.design, material.cases, material.arms, names[:1], random)  # Refuse a faulty design at once.
    _refuse(list(telling_words(material.design, material.record)), "Reword it in the design.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-export-", dir=out.parent) as scratch:
        material, staged, cut = _prepare(material, Path(scratch), progress=progress)
        items = schedule(material.design, material.cases, material.arms, names, random)
        made = _key(material, new_code(random), names, items, cut)
        draft = Path(scratch, "export")
        write_folders(draft, made, staged, progress=progress)
        _refuse(audit(draft, made, material.record, progress=progress), "Nothing was exported.")
        made.save(key_path)
        out.mkdir(exist_ok=True)
        for folder in sorted(draft.iterdir()):
            shutil.move(folder, out / folder.name)
    return made


def _reader_names(readers: Sequence[str]) -> tuple[str, ...]:
    names = tuple(name.strip() for name in readers if name.strip())
    if not names or not all(name.isprintable() and len(folder_name(name)) <= 200 for name in names):
        raise InputError("the readers need short, printable names", "Write them as in --readers A,B.")
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("a reader is named twice, letter case apart", "Give each reader a name of their own.")
    return names


def _check_places(out: Path, key: Path) -> None:
    if key.resolve().is_relative_to(out) or out.is_relative_to(key.resolve()):
        raise InputError("the key would lie in the export, where readers could find it", "Put it elsewhere.", key)
    if os.path.lexists(key):
        raise key_exists(key)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError("this exists and is not an empty folder", "Choose another --out.", out)


def _open(run: RunDirectory, overrides: Sequence[str]) -> Material:
    record = run.read_record()
    if record.command != "run" or run.unfinished.exists() or record.modality not in _PREPARE:
        cause = "this is no finished 'clinrecon run' of MRI or SPECT"
        raise InputError(cause, "Run a protocol first. One with `reader_study: {}` needs no measures.", run.root)
    declared = {"reader_study": record.protocol.get("reader_study") or {}}
    return gather(run, record, load_document(declared, _Changeable, overrides).reader_study)


def _refuse(leaks: Sequence[Leak], fix: str) -> None:
    if leaks:
        more = f", and has {counted(len(leaks) - 1, 'more finding')}" * (len(leaks) > 1)
        raise InputError(f"the blinding audit found that {leaks[0].cause}{more}", fix, leaks[0].where)


def _prepare(material: Material, scratch: Path, *, progress: bool) -> tuple[Material, Staged, list[str]]:
    """The cases that can be shown, with all their truth; their images; and the codes of those cut to a slab."""
    cases, cut, left_out, questions = [], [], dict(material.left_out), material.design.questions
    staged: Staged = {}
    with progress_bar("Preparing", len(material.cases), shown=progress) as bar:
        for case in material.cases:
            bar.advance()
            try:
                prepared = _PREPARE[material.record.modality](material, case)
            except NoVentricleError as error:
                left_out.setdefault(error.cause, []).extend(scan.code for scan in case.scans)
                continue
            if prepared.cut and any(case.truth.values()) and not any(prepared.regions.values()):
                cause = "the image could show a face, and a slab too thin for one could miss its finding"
                fix = "Give labels; or deface the images, if they are heads, and set reader_study.faceless to true."
                raise InputError(cause, fix, f"case {case.record.name}")
            if "dicom" in material.design.formats:
                check_fit(prepared.versions[material.arms[0]], f"case {case.record.name}")
            marked = {name: prepared.regions[q.truth] for name, q in questions.items() if q.truth in prepared.regions}
            cases.append(replace(case, truth=marked | case.truth))
            cut += [case.record.code] * prepared.cut
            for arm in material.arms:
                staged[case.record.code, arm] = stage(prepared.versions.pop(arm), scratch / str(len(staged)))
    if not cases:
        cause = f"no case can be read, since {' or '.join(left_out)}"
        raise InputError(cause, "Give each apex and base under perfusion.overrides.", material.run.root)
    return replace(material, cases=tuple(cases), left_out=left_out), staged, cut


def _key(material: Material, export: str, readers: tuple[str, ...], items: Sequence[Item], cut: Sequence[str]) -> Key:
    root, record = material.run.root, material.record
    files = material.images(scan for case in material.cases for scan in case.scans)
    return Key(
        export=export,
        created=datetime.now(UTC),
        study=record.name,
        run=str(root.resolve()),
        modality=record.modality,
        simulated=record.simulated,
        design=material.design,
        readers=readers,
        items=tuple(items),
        sources={path.relative_to(root).as_posix(): file_digest(path) for path in files},
        notes=tuple(notes(material, items, cut)),
        procedure=procedure(material, [item for item in items if item.reader == readers[0]]),
    )
