"""The largest inputs that are accepted. Readers check what a header claims before they allocate it."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from clinrecon.core.errors import InputError

MIB = 2**20
MOST_EXPANSION = 200
"""How many times its own size a file may fill in memory, once it fills more than an allowance."""
ARRAY_ALLOWANCE = 256 * MIB
"""For arrays that may be nearly all zeros, such as labels."""
SMALL_ALLOWANCE = 16 * MIB
"""For workbooks and lists of readouts, which never are."""


@dataclass(frozen=True)
class Limit:
    """At most ``most`` of ``what``, a plural noun phrase. ``docs/limits.md`` lists every one."""

    most: int
    what: str
    fix: str

    def check(self, count: int, where: str | PathLike[str] = "") -> None:
        if count > self.most:
            found = f"{count:,}" if count < 10**18 else "countless"
            raise InputError(f"{found} {self.what} are over the limit of {self.most:,}", self.fix, where)


_SPLIT = "Split the table, or remove what is not needed."
_PLAIN = "Write it out plainly, without aliases that repeat it."

VOXELS = Limit(2**30, "voxels in an image", "Crop it or, if it is not that large, export it again.")
SAMPLES = Limit(2**32, "values of k-space in a file", "Split the scan or, if it is not that large, convert it again.")
HEADER_BYTES = Limit(64 * MIB, "bytes beside the voxels or samples", "Export the file again.")
SIDE = Limit(4096, "points along a side of a mask, a phantom or a grid", "Use a coarser grid.")

PHANTOM_VOXELS = Limit(2**27, "voxels in a phantom", "Use a coarser grid.")
PHANTOM_CASES = Limit(100_000, "phantoms in a cohort", "Ask for fewer.")
SCANNER_VOXELS = Limit(2**24, "voxels in a scanner's grid", "Use a coarser grid.")
SCANNER_VIEWS = Limit(10_000, "views (pinholes times angles) of a scanner", "Use fewer angles.")
PROJECTION_BINS = Limit(2**26, "detector pixels in all the views of a scan", "Use fewer angles or larger pixels.")

TABLE_BYTES = Limit(1024 * MIB, "bytes in a table", _SPLIT)
TABLE_ROWS = Limit(10_000_000, "rows in a table", _SPLIT)
TABLE_COLUMNS = Limit(20_000, "columns in a table", _SPLIT)
TABLE_CELLS = Limit(100_000_000, "cells in a table", _SPLIT)
WORKBOOK_ROWS = Limit(2**20, "rows in a worksheet", "Save it again from a spreadsheet, or as CSV.")
WORKBOOK_CELLS = Limit(
    30_000_000, "cells in a workbook", "Delete any stray cell far from the table, or save it as CSV."
)

DOCUMENT_BYTES = Limit(MIB, "bytes of YAML", "Check that this is the right file.")
DOCUMENT_DEPTH = Limit(20, "levels of nesting", _PLAIN)
DOCUMENT_VALUES = Limit(100_000, "values in the expanded YAML", _PLAIN)
DOCUMENT_TEXT = Limit(4 * MIB, "characters in the expanded YAML", _PLAIN)

NETWORK_SIZE = Limit(2**14, "features, layers or pixels in one of a network's sizes", "Check the file.")


def require_plausible(claimed: int, path: Path, allowance: int = ARRAY_ALLOWANCE) -> None:
    """Refuse a file that asks for far more bytes of memory than it could fill with measurements."""
    if claimed > allowance and claimed > MOST_EXPANSION * (held := path.stat().st_size):
        cause = f"the header describes {claimed // MIB:,} MiB of data in a file of {held / MIB:.1f} MiB"
        raise InputError(cause, "Copy or convert the file again.", path)
