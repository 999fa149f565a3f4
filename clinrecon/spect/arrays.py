"""Reading and checking the NumPy files that hold matrices and projections."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import BinaryIO

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.limits import Limit
from clinrecon.core.volume import Array
from clinrecon.io.archives import DAMAGE, array_shapes


@contextmanager
def reading(path: Path, expected: str, limit: Limit | None = None) -> Iterator[BinaryIO]:
    """Open ``path``, and report any failure to parse it in the block as its not being what was ``expected``.

    ``limit`` bounds the number of values in all its arrays.
    """
    try:
        values = sum(map(prod, array_shapes(path)))
        if limit:
            limit.check(values, path)
        with path.open("rb") as stream:
            yield stream
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"the file cannot be read ({error.strerror})", "Check the path.", path) from None
    except (*DAMAGE, AttributeError):
        raise InputError(f"the file is truncated or is not {expected}", "Save it again.", path) from None


def check_weights(values: Array, noun: str, path: Path) -> None:
    """Refuse values that the Poisson model cannot use: not real, not finite, negative, or all zero."""
    if values.dtype.kind not in "iuf":
        raise InputError(f"the {noun} file holds {values.dtype} values", "Save real numbers.", path)
    if bad := np.count_nonzero(~(np.abs(values) <= np.finfo(np.float32).max)):
        raise InputError(f"{bad} values in the {noun} file are NaN or infinite", "Replace them.", path)
    if bad := np.count_nonzero(values < 0):
        fix = "MLEM needs values of zero or more: save them without any subtraction."
        raise InputError(f"{bad} values in the {noun} file are negative", fix, path)
    if not values.any():
        raise InputError(f"the {noun} file holds only zeros", "Export it again.", path)
