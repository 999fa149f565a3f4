"""The base of every settings class that a protocol or a recipe composes."""

import errno
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from clinrecon.core.errors import InputError, respell, suggest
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
        """Keys and keywords count in any letter case."""
        if not isinstance(value, dict):
            return value
        known: dict[str, Any] = {}
        for key, item in value.items():
            if (name := respell(str(key), cls.model_fields)) not in cls.model_fields:
                raise key_error(key, f"unknown key '{key}'. {suggest(name, cls.model_fields)}")
            if name in known:
                raise key_error(key, f"the key '{name}' is given twice. Remove one")
            known[name] = respell(item, _keywords(cls.model_fields[name].annotation)) if isinstance(item, str) else item
        return known


def _keywords(annotation: Any) -> Iterator[str]:
    """The strings that a field's ``Literal`` types allow."""
    for argument in get_args(annotation):
        yield from [argument] if isinstance(argument, str) else _keywords(argument)


S = TypeVar("S", bound=Settings)


def chosen_from(registry: Registry[type[S]], *, key: str = "type", default: str = "") -> BeforeValidator:
    """An annotation that validates a mapping as the settings class that its ``key`` names in ``registry``."""

    def choose(value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, Settings):
            return value
        given = next((each for each in value if str(each).casefold() == key), key) if isinstance(value, dict) else key
        if not isinstance(value, dict) or not value.get(given, default):
            raise ValueError(f"this must be a mapping with the key '{key}', one of: {', '.join(registry)}")
        try:
            name = registry.spelling(str(value.get(given, default)))
        except InputError as error:
            raise key_error(given, str(error)) from None
        return registry[name].model_validate(value | {given: name}, context=info.context)

    return BeforeValidator(choose)


def beside_document(path: Path, info: ValidationInfo) -> Path:
    """``path`` made absolute, starting from the folder of the file that is being validated."""
    base = (info.context or {}).get("base", Path.cwd())
    return Path(os.path.realpath(typed_path(path, base)))


def typed_path(path: Path, base: Path, where: str = "") -> Path:
    """A path from a user's file, starting from ``base``. A leading ``~`` is expanded if it names a user's home."""
    whole = base / os.path.expanduser(path)  # noqa: PTH111 - pathlib raises for a name such as ~draft
    try:
        whole.lstat()
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            raise InputError("the path is longer than the file system allows", "Check it.", where) from None
    return whole


UserPath = Annotated[Path, AfterValidator(beside_document)]
