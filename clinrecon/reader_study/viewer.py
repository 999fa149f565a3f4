"""The files of the offline viewer.

A page that is opened from disk may load scripts but read no other file, so each item is a script. It is UTF-16 with
one character a pixel: the size depends on the shape alone, nothing has to be decoded, and no word can arise by chance.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clinrecon.core.files import bundled
from clinrecon.core.volume import Array
from clinrecon.reader_study.display import BRIGHT, WINDOW, Block, Version
from clinrecon.reader_study.key import Key
from clinrecon.reader_study.questions import SEGMENT_NAMES
from clinrecon.reader_study.returns import SavedScores

ZERO = 0xA000
"""The character for a pixel of 0."""
ENCODING = "utf-16-le"
OPENING, CLOSING = "\ufeffreceive(", ")"


def item_path(code: str) -> Path:
    return Path("viewer", "items", f"{code}.js")


def viewer_files(key: Key, reader: str) -> dict[Path, bytes]:
    """All but the items, by their path in the reader's folder."""
    files = {
        Path("" if path.suffix == ".html" else "viewer", path.name): path.read_bytes()
        for pattern in ("*.html", "*.css", "*.js")
        for path in sorted((bundled("templates") / "viewer").glob(pattern))
    }
    return files | {Path("viewer", "study.js"): f"const STUDY = {json.dumps(_study(key, reader))};\n".encode()}


def _study(key: Key, reader: str) -> dict[str, Any]:
    rounds: dict[int, dict[str, Any]] = {}
    for item in key.of(reader):
        paired = len(item.arms) == 2
        washout = key.design.washout_days if item.round > 1 and not paired else 0
        listed = rounds.setdefault(
            item.round, {"number": item.round, "paired": paired, "washout": washout, "items": []}
        )
        listed["items"].append({"code": item.code, "questions": item.questions})
    questions = {
        name: each.model_dump(include={"type", "prompt", "labels"})
        | {"first": each.answers.start, "fields": each.fields(name)}
        for name, each in key.design.questions.items()
    }
    return {
        "format_version": SavedScores.model_fields["format_version"].default,
        "export": key.export,
        "reader": reader,
        "simulated": key.simulated,
        "instructions": key.design.instructions,
        "zero": ZERO,
        "bright": BRIGHT,
        "window": WINDOW,
        "segments": SEGMENT_NAMES,
        "questions": questions,
        "rounds": list(rounds.values()),
    }


def item_script(code: str, versions: Sequence[Version]) -> bytes:
    """One version, or the left and the right one."""
    content = {"code": code, "sides": [[_block(block) for block in version.blocks] for version in versions]}
    return f"{OPENING}{json.dumps(content, ensure_ascii=False)}{CLOSING}".encode(ENCODING)


def _block(block: Block) -> dict[str, Any]:
    arrays = {"pixels": block.pixels} | ({} if block.polar is None else {"polar": block.polar})
    described = {"name": block.name, "spacing": block.spacing, "ends": block.ends, "length": block.length}
    return described | {name: {"shape": array.shape, "text": _as_text(array)} for name, array in arrays.items()}


def _as_text(counts: Array) -> str:
    return (counts.astype("<u2") + np.uint16(ZERO)).tobytes().decode(ENCODING)
