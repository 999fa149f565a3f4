"""Who may work in a run directory at the same time. The system frees the locks of a process that is killed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import BaseFileLock, FileLock, Timeout

from clinrecon.core.errors import InputError
from clinrecon.core.files import SCRATCH
from clinrecon.core.rundir import RunDirectory

_SUFFIX = ".held"


@contextmanager
def occupied(directory: RunDirectory, group: str = "", member: str = "") -> Iterator[str]:
    """Hold the directory against all but the other members of ``group``, and yield the group, by default a new one."""
    group = group or uuid4().hex
    path = directory.locks / f"{group}.{member or uuid4().hex}{_SUFFIX}"
    directory.locks.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        with FileLock(directory.locks / "door"):
            for other in directory.locks.glob(f"*{_SUFFIX}"):
                if not other.name.startswith(group):
                    _take(directory, other).release()
                    other.unlink(missing_ok=True)
            held.callback(_take(directory, path).release)
        yield group


def in_turn(directory: RunDirectory) -> BaseFileLock:
    """A lock for what the shards of a run must do one after another."""
    return FileLock(directory.locks / "turn")


def sweep(directory: RunDirectory) -> None:
    """Remove the half-written files of a killed run. No other process may be at work."""
    folders = (directory.store, directory.root / "images")
    for path in (*directory.root.glob(SCRATCH), *(path for folder in folders for path in folder.rglob(SCRATCH))):
        if path.is_file():
            path.unlink()


def _take(directory: RunDirectory, path: Path) -> BaseFileLock:
    try:
        return FileLock(path, blocking=False).acquire().lock
    except Timeout:
        fix = "Wait, or choose another --out. Only different shards of one protocol can share a folder."
        raise InputError("another run is using this folder", fix, directory.root) from None
