"""JSON files with a format version: ventricles, normal limits, reader keys and scores."""

import json
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict

from clinrecon.core.errors import InputError, newer_format
from clinrecon.core.files import write_text
from clinrecon.core.limits import TABLE_BYTES

FORMAT_VERSION = 1


class Stored(BaseModel):
    """A frozen object that users can save and load again."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    noun: ClassVar[str]
    made_by: ClassVar[str]

    format_version: int = FORMAT_VERSION

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json())

    @classmethod
    def load(cls, path: Path) -> Self:
        fix = f"Give a file that `{cls.made_by}` wrote."
        if not path.is_file():
            raise InputError("there is no such file", fix, path)
        TABLE_BYTES.check(path.stat().st_size, path)
        try:
            content = json.loads(path.read_bytes())
            if (version := content["format_version"]) <= FORMAT_VERSION:
                return cls.model_validate(content)
        except (KeyError, TypeError, ValueError, RecursionError):
            raise InputError(f"this is not a readable file of {cls.noun}", fix, path) from None
        raise newer_format(version, path)
