"""The files that a user's code reads, so that a change to any of them makes its stored results stale."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from clinrecon.core.hashing import file_digest
from clinrecon.study.store import Store

_OPENED: ContextVar[dict[Path, bool] | None] = ContextVar("opened", default=None)
_NOT_THE_USERS = (
    *site.getsitepackages(),
    site.getusersitepackages(),
    sysconfig.get_path("stdlib"),
    str(Path(__file__).parents[2]),
    "/proc",
    "/sys",
    "/dev",
)


class Dependencies:
    """The files that Python opened for reading, and never for writing, while some code was watched."""

    def __init__(self) -> None:
        self._only_read: dict[Path, bool] = {}
        self._stored: tuple[Store, str, dict[str, Any]] | None = None

    @contextmanager
    def watch(self) -> Iterator[None]:
        _listen()
        token = _OPENED.set(self._only_read)
        try:
            yield
        finally:
            _OPENED.reset(token)
            self._save()

    def generation(self, store: Store, key: str) -> str:
        """A token that stays the same from run to run until one of the files that earlier runs read changes."""
        entry = store.get(key)
        if not entry or any(_digest(Path(path)) != known for path, known in entry["files"].items()):
            entry = {"generation": uuid4().hex, "files": {}}
        self._stored = (store, key, entry)
        self._save()
        return entry["generation"]

    def _save(self) -> None:
        if self._stored:
            store, key, entry = self._stored
            with store.locked(key):  # Other processes of the run add the files that their cases read.
                if (theirs := store.get(key)) and theirs["generation"] == entry["generation"]:
                    entry["files"] |= theirs["files"]
                for path, only_read in self._only_read.items():
                    if not only_read:
                        entry["files"].pop(str(path), None)
                    elif str(path) not in entry["files"]:
                        entry["files"][str(path)] = _digest(path)
                store.put(key, entry)


def _digest(path: Path) -> str | None:
    return file_digest(path) if path.is_file() else None


@cache
def _listen() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or (opened := _OPENED.get()) is None or isinstance(arguments[0], int):
        return
    path = Path(os.fsdecode(arguments[0])).absolute()
    writing = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if path.parent.name == "__pycache__":
        if writing:
            return
        path = Path(source_from_cache(path))
    if not any(path.is_relative_to(root) for root in _NOT_THE_USERS):
        opened[path] = opened.get(path, True) and not writing
