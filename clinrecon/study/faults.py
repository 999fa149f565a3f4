"""Faults that are no case's own, and so stop a run."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

REPEAT = "Repeat the command, which resumes the run."

_UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class RunStopped(OSError):
    """The machines or the files failed under a run. What it had computed is kept."""


def stops_the_run(error: BaseException) -> bool:
    return isinstance(error, RunStopped) or (isinstance(error, OSError) and error.errno in _UNWRITABLE)


@contextmanager
def explaining_a_full_disk(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _UNWRITABLE:
            raise
        cause = f"the results cannot be written ({error.strerror}). Make room, or lower `keep_images`"
        raise RunStopped(f"{root}: {cause}. {REPEAT}") from None
