"""The blinding audit. It reads an export back from disk, and accounts for every name and byte in it.

Searching for forbidden words would miss a coded hint and trip over pixels. So each file must equal what can be
made without knowing its case or arm, apart from its pixels and geometry; and the versions of a case must agree in
all but their pixels, codes and UIDs. Only the few free texts are searched.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from clinrecon.core.progress import progress_bar
from clinrecon.core.record import REFERENCE, RunRecord
from clinrecon.core.rundir import folder_name
from clinrecon.core.volume import Array
from clinrecon.reader_study.design import Design
from clinrecon.reader_study.display import HIGHEST
from clinrecon.reader_study.folders import FILE_TIME, shared_files
from clinrecon.reader_study.inspection import Inspector, Kind, Seen, UnaccountedError
from clinrecon.reader_study.key import Arm, Item, Key
from clinrecon.reader_study.mri import tissue
from clinrecon.reader_study.questions import BUILT_IN, Question
from clinrecon.reader_study.schedule import CODE_LENGTH, CODE_LETTERS, regularity
from clinrecon.stats.settings import stratum_of

_BRIGHTNESS_TOLERANCE = 0.15


@dataclass(frozen=True)
class Leak:
    """``cause`` is a clause that quotes no identifier."""

    kind: Kind
    cause: str
    where: str


def audit(root: Path, key: Key, record: RunRecord, *, progress: bool = False) -> list[Leak]:
    """All that could tell a reader of the export under ``root`` an item's method, case or patient."""
    inspector, cases = Inspector(root, key), defaultdict(list)
    leaks = [*telling_words(key.design, record), *_order(key), *_shared(root, key, inspector.visited)]
    for item in key.items:
        cases[item.case].append(item)
    with progress_bar("Auditing", len(cases), shown=progress) as bar:
        for items in cases.values():
            leaks += _versions(inspector, items, record)
            bar.advance()
    known = inspector.visited | {parent for path in inspector.visited for parent in path.parents}
    for path in sorted(root.rglob("*")):
        if path not in known or path.is_symlink():
            leaks.append(Leak("name", "a file or folder does not belong in an export", str(path)))
        elif path.stat().st_mtime != FILE_TIME:
            leaks.append(Leak("time", "a file or folder has a time of its own", str(path)))
    return leaks


def telling_words(design: Design, record: RunRecord) -> Iterator[Leak]:
    """Names of methods, conditions, cases and subjects in the user's own instructions and questions."""
    secret = {*record.methods, *record.conditions} - {REFERENCE}
    secret |= {name for case in record.cases for name in (case.name, case.subject, case.code, case.subject_code)}
    stock = {text for name, each in BUILT_IN.items() for text in _texts(name, Question(**each))}
    plain = {_words(name) for name in _series_names(record)}
    # Shorter names, such as A or 12, are also ordinary words and numbers.
    telling = [words for name in secret if len(name) >= 3 + name.isdigit() and (words := _words(name)) not in plain]
    places = {"instructions": [design.instructions]}
    places |= {f"questions.{name}": _texts(name, question) for name, question in design.questions.items()}
    for place, texts in places.items():
        if any(words in _words(text) for text in set(texts) - stock for words in telling if words.strip()):
            yield Leak("content", "a text names a method, condition, case or subject", f"reader_study.{place}")


def _texts(name: str, question: Question) -> list[str]:
    return [name, question.prompt, *question.labels]


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {text.casefold()} ")


def _series_names(record: RunRecord) -> set[str]:
    return {*record.channels, "perfusion", *(stratum_of(case.attributes) for case in record.cases)}


def _order(key: Key) -> Iterator[Leak]:
    orders: set[tuple[str, ...]] = set()
    several = len({arm for item in key.items for arm in item.arms}) > 1
    for (reader, number), group in groupby(key.items, lambda item: (item.reader, item.round)):
        items, where = list(group), f"reader {reader}, round {number}"
        cases = tuple(item.case for item in items)
        one_arm = several and number and len(items) >= 8 and len({item.arms for item in items}) == 1
        signs = [
            regularity([(item.case, item.arms) for item in items], orders),
            "a round shows a case twice" * (len(set(cases)) < len(cases)),
            "a round shows one arm alone" * bool(one_arm),
        ]
        yield from (Leak("order", sign, where) for sign in signs if sign)
        orders.add(cases)
        if not all(re.fullmatch(f"[{CODE_LETTERS}]{{{CODE_LENGTH}}}", item.code) for item in items):
            yield Leak("name", "a code is not opaque", where)


def _shared(root: Path, key: Key, visited: set[Path]) -> Iterator[Leak]:
    """Files that belong to no one item must be those that a key without cases, arms and truth gives."""
    nothing = Arm(condition="", method="")
    unknown = {"subject": "", "case": "", "name": "", "stratum": "", "truth": {}, "repeat_of": ""}
    items = tuple(item.model_copy(update=unknown | {"arms": (nothing,) * len(item.arms)}) for item in key.items)
    blind = key.model_copy(update={"items": items, "study": "", "run": "", "sources": {}, "notes": ()})
    for reader in key.readers:
        for name, content in shared_files(blind, reader).items():
            visited.add(path := root / folder_name(reader) / name)
            if not path.is_file() or path.read_bytes() != content:
                yield Leak("content", "a file holds more or less than the codes and questions", str(path))


def _versions(inspector: Inspector, items: Iterable[Item], record: RunRecord) -> Iterator[Leak]:
    """Hold the items of one case against each other, beginning with a reference."""
    firsts: dict[tuple[str, str], Seen] = {}
    levels: dict[tuple[str, int], tuple[Array, float]] = {}
    names = _series_names(record)
    for item in sorted(items, key=lambda item: all(arm.method != REFERENCE for arm in item.arms)):
        try:
            sides = sorted(inspector.inspect(item), key=lambda seen: seen.arm.method != REFERENCE)
        except UnaccountedError as error:
            yield Leak(error.kind, error.cause, str(error.path))
            continue
        for seen in sides:
            first, where = firsts.setdefault((seen.format, seen.side), seen), str(seen.path)
            if not seen.names <= names:
                yield Leak("content", "a series is called something other than its contrast or state", where)
            if seen.sizes != first.sizes:
                yield Leak("size", "the versions of a case differ in size", where)
            elif seen.headers != first.headers:
                yield Leak("content", "the versions of a case differ in more than their pixels", where)
            for index, pixels in enumerate(seen.pixels):
                if pixels.min() < 0 or pixels.max() > HIGHEST:
                    yield Leak("window", "pixels lie outside the shared range", where)
                elif record.modality == "mri" and not _equally_bright(pixels, levels, (seen.format, index)):
                    yield Leak("window", "the versions of a case differ in brightness", where)


def _equally_bright(pixels: Array, levels: dict[tuple[str, int], tuple[Array, float]], series: tuple[str, int]) -> bool:
    if series not in levels:
        levels[series] = (inside := tissue(pixels)), float(pixels.sum(where=inside))
    inside, level = levels[series]
    return inside.shape != pixels.shape or abs(pixels.sum(where=inside) - level) <= _BRIGHTNESS_TOLERANCE * level
