"""The XML header of ISMRMRD files, which fastMRI files carry too. It may name the patient: never quote it."""

from collections.abc import Sequence
from xml.etree import ElementTree

from clinrecon.core.errors import InputError


class Header:
    """Its x is the readout, y the phase encoding, and z the slice or second phase encoding."""

    def __init__(self, xml: bytes | str) -> None:
        self._root = ElementTree.fromstring(xml)

    def text(self, path: str) -> str:
        """The text of the first element at ``path``, in any namespace; empty if there is none."""
        return self._root.findtext("/".join(f"{{*}}{name}" for name in path.split("/")), "").strip()

    def number(self, path: str) -> float:
        """Zero if it is left out."""
        if not ((value := float(self.text(path) or 0)) == 0 or 1e-6 < value < 1e9):
            raise InputError(f"the header's {path} is not a plausible size", "Convert the scan again.")
        return value

    def matrix(self, space: str) -> list[int]:
        """Points along x, y and z of ``encodedSpace`` or ``reconSpace``."""
        return [int(self.number(f"encoding/{space}/matrixSize/{axis}")) for axis in "xyz"]

    def extent(self, space: str) -> list[float]:
        """Its field of view in millimetres."""
        return [self.number(f"encoding/{space}/fieldOfView_mm/{axis}") for axis in "xyz"]

    @property
    def spacing(self) -> list[float]:
        """Millimetres between the image's columns (y), rows (x) and slices (z). What is left out counts as 1."""
        sizes = zip(self.extent("reconSpace"), self.matrix("reconSpace"), strict=True)
        x, y, z = (extent / count if extent and count else 1.0 for extent, count in sizes)
        return [y, x, z]

    def require_cartesian(self) -> None:
        if self.text("encoding/trajectory").lower() not in ("", "cartesian"):
            raise InputError("the trajectory is not Cartesian", "Give a Cartesian scan, or images made elsewhere.")


def image_header(rows: int, columns: int, spacing: Sequence[float]) -> str:
    """A header that gives only the size and ``Header.spacing`` of an image."""
    matrix = f"<x>{rows}</x><y>{columns}</y><z>1</z>"
    extent = f"<x>{rows * spacing[1]}</x><y>{columns * spacing[0]}</y><z>{spacing[2]}</z>"
    space = f"<reconSpace><matrixSize>{matrix}</matrixSize><fieldOfView_mm>{extent}</fieldOfView_mm></reconSpace>"
    return f'<ismrmrdHeader xmlns="http://www.ismrm.org/ISMRMRD"><encoding>{space}</encoding></ismrmrdHeader>'
