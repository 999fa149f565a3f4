"""The base of every settings class that a protocol or a recipe composes."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Settings(BaseModel):
    """Frozen, with unknown keys refused. A docstring under a field becomes its line in the reference."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def beside_document(path: Path, info: ValidationInfo) -> Path:
    """``path`` made absolute, starting from the folder of the file that is being validated."""
    base = (info.context or {}).get("base", Path.cwd())
    return (base / path.expanduser()).resolve()


UserPath = Annotated[Path, AfterValidator(beside_document)]
