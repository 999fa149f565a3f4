"""What readers send back: the viewer's saved file, and the columns of the score sheet."""

from datetime import UTC, datetime
from typing import Annotated, ClassVar

from pydantic import AwareDatetime, BaseModel, Field, JsonValue

from clinrecon.core.stored import Stored

SHEET_NAME = "Scores"
SHEET_VERSION = 1
BEFORE_ANSWERS = ("round", "position", "code")
AFTER_ANSWERS = ("comment", "reader", "export", "format_version", "scripted")
"""The last four stand on every row, so that sorting or saving as CSV loses none. ``scripted`` is written as ``no``,
and a program that fills in a sheet must make it ``yes``."""
SHEET_COLUMNS = BEFORE_ANSWERS + AFTER_ANSWERS

Moment = Annotated[AwareDatetime, Field(gt=datetime(1900, 1, 1, tzinfo=UTC), lt=datetime(2200, 1, 1, tzinfo=UTC))]


class SavedRead(BaseModel):
    """One item that the reader has opened.

    Attributes:
        answers: By field of the design; unanswered ones are absent. The viewer writes whole numbers.
        seconds: How long the images were on screen, without pauses.
        opened: When they were first shown.
        changed: When an answer or the comment last changed.
    """

    code: str
    answers: dict[str, JsonValue] = {}
    comment: str = ""
    seconds: float = 0
    opened: Moment | None = None
    changed: Moment | None = None


class SavedScores(Stored):
    """The viewer's file. Each one holds all that the reader has answered so far, in every round.

    Attributes:
        export: The key's ``export``.
        scripted: Whether a program drove the browser for any answer. Such scores are no human readings.
    """

    noun: ClassVar[str] = "scores from the viewer"
    made_by: ClassVar[str] = "Save scores"

    export: str
    reader: str
    scripted: bool
    saved: AwareDatetime
    reads: list[SavedRead]
