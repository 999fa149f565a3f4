"""JSON files with a format version, for the geometry and the normal limits."""

import json
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from clinrecon.core.errors import InputError, newer_format
from clinrecon.core.files import write_text
from clinrecon.core.volume import Array

FORMAT_VERSION = 1


def shaped(*shape: int) -> PlainValidator:
    """A validator of finite arrays of one shape. It rounds them, so that files are short and exact."""

    def validate(value: Any) -> Array:
        array = np.array(value, float).round(6)
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"expected {shape} finite numbers")
        return array

    return PlainValidator(validate)


AS_LISTS = PlainSerializer(np.ndarray.tolist)
Point = Annotated[Array, shaped(3), AS_LISTS]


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
        try:
            content = json.loads(path.read_bytes())
            if (version := content["format_version"]) <= FORMAT_VERSION:
                return cls.model_validate(content)
        except (FileNotFoundError, IsADirectoryError):
            raise InputError("there is no such file", fix, path) from None
        except (KeyError, TypeError, ValueError, RecursionError):
            raise InputError(f"this is not a readable file of {cls.noun}", fix, path) from None
        raise newer_format(version, path)
