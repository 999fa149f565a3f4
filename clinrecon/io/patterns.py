"""File names that a user describes with a pattern."""

import glob
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from clinrecon.io.folders import is_hidden

_FIELD = re.compile(r"(\{[^{}]*\})")
_FIELDS = ("{case}", "{channel}", "{condition}", "{method}")


def _checked(pattern: str) -> str:
    if "{case}" not in pattern or set(_FIELD.findall(pattern)) - set(_FIELDS):
        raise ValueError(f"a pattern must hold {{case}}, and may hold {', '.join(_FIELDS[1:])} and *")
    if Path(pattern).is_absolute() or any("**" in part and part != "**" for part in Path(pattern).parts):
        raise ValueError("a pattern must be relative to the folder, with ** only as a whole folder name")
    return pattern


Pattern = Annotated[str, AfterValidator(_checked)]
"""The type of a ``pattern`` setting, such as ``recon/{case}_{channel}_*.nii.gz``."""


def matching(folder: Path, pattern: str, fields: dict[str, str], cases: Collection[str]) -> list[Path]:
    """The paths that fit ``pattern`` with these fields, and do not fit it with a longer name among ``cases``."""
    pieces = _FIELD.split(pattern)
    found = folder.glob("".join(glob.escape(fields[p]) if p in fields else p for p in pieces))
    case = fields["{case}"]
    longer = [fields | {"{case}": other} for other in cases if case in other and case != other]
    paths = []
    for path in sorted(found):
        relative = path.relative_to(folder)
        text = relative.as_posix()
        litter = any(is_hidden(part) and part != ".." for part in relative.parts)
        if not litter and _fits(pieces, fields, text) and not any(_fits(pieces, f, text) for f in longer):
            paths.append(path)
    return paths


def _fits(pieces: list[str], fields: Mapping[str, str], path: str) -> bool:
    """Whether each field stands in ``path`` as a whole word on the sides where the pattern has a wildcard."""
    for before, name, after in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        left = r"(?<![^\W_])" if before.endswith("*") else re.escape(re.split(r"[*?\]/]", before)[-1])
        right = r"(?![^\W_])" if after.startswith("*") else re.escape(re.split(r"[*?\[/]", after)[0])
        if not re.search(left + re.escape(fields[name]) + right, path):
            return False
    return True
