"""Writing files whole, noticing that they changed, and finding the ones that ship with clinrecon."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

SCRATCH = f".{'[0-9a-f]' * 12}.*"
"""The names of the files that ``atomic`` leaves behind if its process is killed."""

Stamps = dict[Path, tuple[int, ...]]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces ``path`` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid4().hex[:12]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def stamps(paths: Iterable[Path]) -> Stamps:
    """Each file's size and times. Any write changes them, even one that sets the modification time back."""
    found: Stamps = dict.fromkeys(paths, ())
    for path in found:
        with suppress(OSError):  # Whoever reads a missing file reports it.
            status = path.stat()
            found[path] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return found


def first_changed(earlier: Stamps) -> Path | None:
    return next((path for path, stamp in stamps(earlier).items() if stamp != earlier[path]), None)


def bundled(folder: str) -> Path:
    """``protocols`` or ``templates``: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def cache_folder() -> Path:
    """Where slow results that hold no patient data are kept between runs."""
    return Path(os.environ.get("CLINRECON_CACHE") or user_cache_path("clinrecon")).expanduser()
