"""What a report says, apart from how it looks. All text is plain and every number is already formatted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "open", ""]


@dataclass(frozen=True)
class Text:
    """A paragraph, with an optional run-in heading."""

    text: str
    lead: str = ""
    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class Items:
    items: Sequence[str]
    lead: str = ""
    numbered: bool = False
    kind: Literal["items"] = "items"


@dataclass(frozen=True)
class Verdict:
    headline: str
    text: str
    tone: Tone
    kind: Literal["verdict"] = "verdict"


@dataclass(frozen=True)
class Cell:
    """``detail`` is a smaller second line, and ``order`` what the cell sorts by if not its text."""

    text: str
    detail: str = ""
    tone: Tone = ""
    order: float | None = None


@dataclass(frozen=True)
class Table:
    """A table, exported as ``tables/<name>.csv`` and ``.tex``.

    Attributes:
        labels: How many leading columns hold names, which are set flush left.
        folded: Whether it is too long for paper: it is then left out of the PDF and closed at first in HTML.
    """

    name: str
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1
    folded: bool = False
    kind: Literal["table"] = "table"


@dataclass(frozen=True)
class Figure:
    """A drawing, exported as ``figures/<name>.svg``."""

    name: str
    title: str
    caption: str
    svg: str
    kind: Literal["figure"] = "figure"


@dataclass(frozen=True)
class ViewerArm:
    """Data URLs of PNG strips, each with the slices one below another: one per channel, and the outlines."""

    label: str
    channels: Sequence[str]
    outlines: str


@dataclass(frozen=True)
class Viewer:
    """A thin slab of one case to scroll through, in HTML only. The first arm is the reference.

    Attributes:
        slices: The slices' numbers in the volume.
        start: The position of the slice shown first.
        opening: The position of the arm shown first.
        aspect: A slice's width over its height, in millimetres.
        sides: The patient's directions at the left, right, top and bottom.
        legend: Each outline's name and colour.
    """

    title: str
    channels: Sequence[str]
    arms: Sequence[ViewerArm]
    slices: Sequence[int]
    start: int
    opening: int
    aspect: float
    sides: Sequence[str]
    legend: Sequence[tuple[str, str]]
    kind: Literal["viewer"] = "viewer"


@dataclass(frozen=True)
class View:
    label: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Browser:
    """Many sortable tables of which the reader picks one, in HTML only."""

    caption: str
    views: Sequence[View]
    kind: Literal["browser"] = "browser"


Block = Text | Items | Verdict | Table | Figure | Viewer | Browser


@dataclass(frozen=True)
class Section:
    """A section without blocks is left out."""

    title: str
    blocks: Sequence[Block] = ()


@dataclass(frozen=True)
class Report:
    """``marks`` are labels for every page, such as that the cases are simulated."""

    title: str
    subtitle: str
    marks: Sequence[str]
    footer: str
    sections: Sequence[Section]


def cells(*values: object) -> list[Cell]:
    """A row, with anything that is not yet a cell made into one."""
    return [value if isinstance(value, Cell) else Cell(str(value)) for value in values]
