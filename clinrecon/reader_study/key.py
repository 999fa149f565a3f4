"""The key: what each code of each reader stands for. It stays with the study's owner."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, model_validator

from clinrecon.core.errors import InputError
from clinrecon.core.stored import Stored
from clinrecon.reader_study.design import Design

PRACTICE_ROUND = 0


class Arm(BaseModel):
    """The reference's condition is empty."""

    model_config = ConfigDict(frozen=True)

    condition: str
    method: str


class Item(BaseModel):
    """One read: a case in one arm, or in two side by side.

    Attributes:
        code: All that the reader sees of it. It is unique in the export.
        round: From 1, after ``PRACTICE_ROUND``.
        position: Its place in the round, from 1.
        subject: The run's code for the subject.
        case: The run's code for the case; for stress shown over rest, that of the stress scan.
        name: The case's own name, which may identify a patient.
        stratum: The case's state and position, if it has any.
        arms: The arm, or the left and the right one. One of a pair is always the reference.
        questions: The names of those that are asked of it.
        truth: Whether each finding is present, by question. An unknown one is absent from the mapping.
        repeat_of: For a hidden repeat, the code of the same reader's earlier read of these images.
    """

    model_config = ConfigDict(frozen=True)

    reader: str
    code: str
    round: int
    position: int
    subject: str
    case: str
    name: str
    stratum: str = ""
    arms: tuple[Arm] | tuple[Arm, Arm]
    questions: tuple[str, ...]
    truth: dict[str, bool] = {}
    repeat_of: str = ""

    @property
    def practice(self) -> bool:
        return self.round == PRACTICE_ROUND


class Key(Stored):
    """One export.

    Attributes:
        export: A random code, which the readers' files carry too.
        run: The run directory, as an absolute path at the time of export.
        simulated: Whether the cases are phantoms.
        design: As applied, with its questions filled in.
        items: By reader, round and position.
        sources: The digest of each image that was shown, by its path in the run directory, with forward slashes.
        notes: Sentences free of identifiers on what was shown and what was left out, for the report.
        procedure: The design as a paragraph of the report's methods.
    """

    noun: ClassVar[str] = "a reader study's key"
    made_by: ClassVar[str] = "clinrecon readers export"

    export: str
    created: AwareDatetime
    study: str
    run: str
    modality: str
    simulated: bool
    design: Design
    readers: tuple[str, ...]
    items: tuple[Item, ...]
    sources: dict[str, str] = {}
    notes: tuple[str, ...] = ()
    procedure: str = ""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        known = all(
            item.reader in self.readers and set(item.questions) <= set(self.design.questions) for item in self.items
        )
        if not known or len({item.code for item in self.items}) < max(len(self.items), 1):
            raise ValueError("the items need codes of their own, and the key's readers and questions")
        return self

    def of(self, reader: str) -> list[Item]:
        return [item for item in self.items if item.reader == reader]

    def save(self, path: Path) -> None:
        """Write a new file that only its owner can read. Scores mean nothing without it, so it replaces none."""
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.touch(0o600, exist_ok=False)
        except FileExistsError:
            raise key_exists(path) from None
        path.write_text(self.model_dump_json(indent=1), encoding="utf-8")


def key_exists(path: Path) -> InputError:
    return InputError("this exists, and a key is never overwritten", "Choose another --key.", path)
