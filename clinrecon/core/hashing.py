"""Digests of values, files and code, and seeds derived from them."""

import ast
import hashlib
import json
import sys
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def digest(*values: object) -> str:
    """SHA-256 of JSON-like values; mappings hash the same in any order."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """SHA-256 of a file's bytes."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def derive_seed(*values: object) -> int:
    """A 32-bit seed that depends on ``values`` and on nothing else."""
    return int(digest(*values)[:8], 16)


@cache
def code_digest(*modules: str) -> str:
    """A digest of the named modules' source and of every clinrecon module that they import, however deep."""
    seen: set[Path] = set()
    pending = [path for module in modules if (path := _source(module))]
    while pending:
        if (path := pending.pop()) not in seen:
            seen.add(path)
            pending.extend(_imports(path))
    return digest(sorted(map(file_digest, seen)))


def _source(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != _PACKAGE.name:
        file = getattr(sys.modules.get(module), "__file__", None)
        return Path(file) if file and file.endswith(".py") else None
    stem = _PACKAGE.joinpath(*parts)
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


@cache
def _imports(path: Path) -> list[Path]:
    names: list[str] = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [source for name in names if name.startswith(f"{_PACKAGE.name}.") and (source := _source(name))]
