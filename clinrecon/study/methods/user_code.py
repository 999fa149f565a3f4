"""Finding the object that ``module:name`` means."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from operator import attrgetter
from pathlib import Path
from typing import Any

from clinrecon.core.errors import InputError, suggest


@contextmanager
def on_path(folder: Path) -> Iterator[None]:
    """Let imports find ``folder``'s modules, and forget them afterwards, so that the next run reads them anew."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        tops = {path.stem for path in folder.iterdir()}
        for name in [name for name in sys.modules.keys() - before if name.partition(".")[0] in tops]:
            del sys.modules[name]


def find_object(target: str, folder: Path) -> tuple[Any, Path | None]:
    """The object, and its module's file. ``target`` is ``package.module:name`` or ``path/file.py:name``."""
    module_name, _, name = target.rpartition(":")
    if not module_name:
        raise InputError(f"'{target}' names no object", "Write it as module:name or file.py:name.")
    if module_name.endswith(".py"):
        folder, module_name = (folder / module_name).parent, Path(module_name).stem
    try:
        with on_path(folder):
            module = import_module(module_name)
    except Exception as error:
        fix = "Check that it lies beside the protocol or is installed, and that Python can import it."
        raise InputError(f"the module cannot be imported ({type(error).__name__}: {error})", fix, target) from None
    try:
        return attrgetter(name)(module), Path(module.__file__) if module.__file__ else None
    except AttributeError:
        public = [each for each in vars(module) if not each.startswith("_")]
        raise InputError(f"the module has no '{name}'", suggest(name, public), target) from None
