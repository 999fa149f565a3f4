"""The ``reader_study`` block of a protocol."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from clinrecon.core.settings import Settings, key_error
from clinrecon.reader_study.questions import Question, named_questions
from clinrecon.reader_study.returns import SHEET_COLUMNS
from clinrecon.stats.readers.settings import ReaderAnalysis

Format = Literal["viewer", "dicom", "sheet"]


class Design(Settings):
    """A blinded reading of a run's images. Changing it recomputes no image."""

    questions: Annotated[dict[str, Question], BeforeValidator(named_questions)] = {}
    """Built-in names, or names with settings, as in `[quality, {lesion: {type: finding, prompt: Any lesion?}}]`.
    By default `quality`, `artefacts` and `confidence`, with `defect` and `segments` for SPECT, and `abnormality`
    for an MRI cohort that has a column `diagnosis`."""
    instructions: str = ""
    """Your own words on the readers' first page."""
    conditions: tuple[str, ...] | None = Field(None, min_length=1)
    """The conditions to read. By default, all."""
    methods: tuple[str, ...] | None = Field(None, min_length=1)
    """The methods to read beside the reference. By default, all but a phantom's truth."""
    channels: tuple[str, ...] | None = Field(None, min_length=1)
    """The contrasts to show. By default, all."""
    slices: PositiveInt | None = None
    """Show only so many MRI slices, about the largest labelled one or else the middle. By default, all."""
    faceless: bool = False
    """Declares that the MRI shows no face, being defaced or of another body part. Otherwise an image that could
    be a head, and is not skull-stripped, is cut to a 25 mm slab."""
    rounds: PositiveInt | None = None
    """The rounds of single reads. By default the fewest that show no case twice: one per arm, and one more if
    there are repeats. Side-by-side rounds follow them."""
    washout_days: NonNegativeInt = 28
    """The pause between rounds."""
    repeats: float = Field(0.1, ge=0, le=1)
    """The share of each reader's reads that come again under another code, at most one per case."""
    practice: NonNegativeInt | tuple[str, ...] | None = None
    """How many subjects are set aside for practice and never scored, or a list of case names. By default one
    subject in eight, and at most three."""
    formats: tuple[Format, ...] = Field(("viewer", "dicom", "sheet"), min_length=1)
    """What each reader's folder holds."""
    analysis: ReaderAnalysis = ReaderAnalysis()
    """The margins and statistics, declared before anyone reads."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        columns = [*SHEET_COLUMNS, *(field for name, each in self.questions.items() for field in each.fields(name))]
        for column in {column for column in columns if columns.count(column) > 1}:
            raise key_error("questions", f"the score sheet already has a column '{column}'. Rename the question")
        if "viewer" not in self.formats and not {"dicom", "sheet"} <= set(self.formats):
            raise key_error("formats", "without the viewer, readers need both dicom and sheet")
        return self

    @property
    def fields(self) -> dict[str, str]:
        """Each answer's key or column, with the name of its question."""
        return {field: name for name, question in self.questions.items() for field in question.fields(name)}
