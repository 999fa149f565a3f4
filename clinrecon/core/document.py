"""YAML files validated as settings, with errors that give the key, the line and the nearest spelling."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from clinrecon.core.errors import InputError, respell, suggest
from clinrecon.core.limits import DOCUMENT_DEPTH
from clinrecon.core.settings import S
from clinrecon.core.yaml_text import parse_yaml, read_yaml


def load_document(source: Path | Mapping[str, Any], schema: type[S], overrides: Sequence[str] = ()) -> S:
    """Read a YAML file, or a mapping in its place, as ``schema``, after each ``a.b=value`` of ``overrides``.

    Paths in a file start from its folder.
    """
    if isinstance(source, Path):
        content, lines = read_yaml(source)
        where, base = str(source), source.parent
    else:
        content, where, base = dict(source), "", Path.cwd()
        lines = {}
    places = {keys: f"{where}, line {line}" for keys, line in lines.items()}
    for override in overrides:
        keys, value = _split(override)
        content = _assign(content, keys, value)
        places = {known: place for known, place in places.items() if known[: len(keys)] != keys}
        for length in range(1, len(keys) + 1):
            places.setdefault(keys[:length], f"--set {override}")
    try:
        return TypeAdapter(schema).validate_python(content, context={"base": base})
    except ValidationError as error:
        raise _explain(error.errors()[0], content, places, where) from None


def _split(override: str) -> tuple[tuple[str, ...], Any]:
    key, equals, text = override.partition("=")
    where = f"--set {override:.200}"
    if not equals or not key.strip():
        raise InputError("there is no key and value", "Write it as --set a.b=value.", where)
    keys, (value, lines) = tuple(key.strip().split(".")), parse_yaml(text, where)
    DOCUMENT_DEPTH.check(len(keys) + max(map(len, lines), default=0), where)
    return keys, value


def _assign(content: Any, keys: tuple[str, ...], value: Any) -> Any:
    """A copy of ``content`` with ``value`` at ``keys``; null removes the key. Aliases are left unchanged."""
    if not keys:
        return value
    mapping = {str(key): item for key, item in content.items()} if isinstance(content, dict) else {}
    mapping[keys[0]] = _assign(mapping.get(keys[0]), keys[1:], value)
    if mapping[keys[0]] is None:
        del mapping[keys[0]]
    return mapping


def _explain(error: ErrorDetails, content: Any, places: dict[tuple[str, ...], str], where: str) -> InputError:
    context = error.get("ctx", {})
    location = [*map(str, error["loc"]), *([context["key"]] if error["type"] == "key" else [])]
    keys: tuple[str, ...] = ()
    for part in location:  # The branches of a union appear in a location but not in the content.
        items = (
            content.items() if isinstance(content, dict) else enumerate(content) if isinstance(content, list) else ()
        )
        children = {str(key): item for key, item in items}
        if (part := part if part in children else respell(part, children)) in children:
            keys, content = (*keys, part), children[part]
    name = ".".join(keys) or "the top level"
    fix = ""
    if error["type"] == "missing":
        cause, fix = f"{name} lacks the key '{location[-1]}'", "Add it."
    elif error["input"] is None:
        cause, fix = f"{name} has no value", "Give one, or remove the key."
    elif error["type"] == "literal_error":
        cause = f"{name} cannot be '{error['input']}'"
        fix = suggest(str(error["input"]), re.findall(r"'([^']*)'", context["expected"])) or error["msg"]
    elif error["type"] in ("key", "value_error"):
        cause = f"{name}: " * bool(keys) + error["msg"].removeprefix("Value error, ")
    else:
        cause, fix = f"{name} cannot be {error['input']!r:.60}", f"{error['msg']}."
    while keys and keys not in places:
        keys = keys[:-1]
    return InputError(cause, fix, places.get(keys, where))


def find_document(name_or_path: str | PathLike[str], folder: Path) -> Path:
    """The user's file if it exists, and otherwise the bundled one of that name in ``folder``."""
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    known = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    if (name := str(name_or_path)) not in known:
        raise InputError("this is neither a file nor a bundled name", suggest(Path(name).stem, known), name)
    return known[name]
