"""The base of every settings class that a protocol or a recipe composes."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.registry import Registry


def key_error(key: object, message: str) -> PydanticCustomError:
    """A validator's error about one key of a mapping, so that the message can give that key's line."""
    return PydanticCustomError("key", "{message}", {"key": str(key), "message": message})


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

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        if isinstance(value, dict) and cls.model_config.get("extra") == "forbid":
            valid = [field.alias or name for name, field in cls.model_fields.items()]
            for key in value.keys() - {*valid, *cls.model_fields}:
                raise key_error(key, f"unknown key '{key}'. {suggest(str(key), valid)}")
        return value


S = TypeVar("S", bound=Settings)


def chosen_from(registry: Registry[type[S]], *, key: str = "type", default: str = "") -> BeforeValidator:
    """An annotation that validates a mapping as the settings class that its ``key`` names in ``registry``."""

    def choose(value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, Settings):
            return value
        if not isinstance(value, dict) or not value.get(key, default):
            raise ValueError(f"this must be a mapping with the key '{key}', one of: {', '.join(registry)}")
        try:
            chosen = registry[name := str(value.get(key, default))]
        except InputError as error:
            raise key_error(key, str(error)) from None
        return chosen.model_validate(value | {key: name}, context=info.context)

    return BeforeValidator(choose)


def beside_document(path: Path, info: ValidationInfo) -> Path:
    """``path`` made absolute, starting from the folder of the file that is being validated."""
    base = (info.context or {}).get("base", Path.cwd())
    return (base / path.expanduser()).resolve()


UserPath = Annotated[Path, AfterValidator(beside_document)]
