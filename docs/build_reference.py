"""Print docs/reference.md from the schemas. `make reference` rewrites the page."""

import inspect
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

import yaml
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from clinrecon.core.settings import Settings
from clinrecon.measures import MEASURES
from clinrecon.networks.architecture import ARCHITECTURES
from clinrecon.study.methods import METHODS
from clinrecon.study.protocol import MODALITIES, Protocol
from clinrecon.study.segmenters import SEGMENTERS
from clinrecon.training.recipe import Recipe
from clinrecon.training.task import TASKS


def parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from parts(argument)


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value is None or isinstance(value, Settings | dict) or value in ("", ()):
        return ""
    return f"`{yaml.safe_dump([to_jsonable_python(value)], default_flow_style=True).strip()[1:-1]}`"


def meaning(field: FieldInfo) -> str:
    text = " ".join((field.description or "").replace("``", "`").split())
    choices = [
        f"`{each}`" for part in parts(field.annotation) if get_origin(part) is Literal for each in get_args(part)
    ]
    return text + (f" Choices: {', '.join(choices)}." if any(each not in text for each in choices) else "")


def section(title: str, schema: type[Settings], seen: dict[type, str], without: set[str]) -> Iterator[str]:
    """A table of the keys, followed by the sections of the settings nested in them."""
    seen[schema] = title
    fields = {name: field for name, field in schema.model_fields.items() if name not in without}
    summary = " ".join(inspect.getdoc(schema).split("\n\n")[0].replace("``", "`").split())
    yield f"### `{title}`\n\n{summary}\n"
    nested = {}
    rows = []
    for name, field in fields.items():
        inner = [
            part
            for part in parts(field.annotation)
            if isinstance(part, type) and issubclass(part, Settings) and part is not Settings
            if not inspect.isabstract(part)
        ]
        known = "".join(f" Its keys are those of `{seen[part]}`." for part in inner if part in seen)
        rows.append(f"| `{name}` | {default(field)} | {meaning(field)}{known} |")
        nested |= {part: f"{title}.{name}".removeprefix("protocol.") for part in inner if part not in seen}
    if rows:
        yield "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows, ""])
    for part, name in nested.items():
        if part not in seen:
            yield from section(name, part, seen, set())


def page() -> str:
    seen: dict[type, str] = {}
    common = set(Protocol.model_fields) - {"conditions"}
    blocks = ["# Protocol and recipe reference\n\nGenerated from the schemas by `make reference`.\n", "## Protocol\n"]
    blocks += section("protocol", Protocol, seen, {"conditions"})
    for heading, registry, without in [
        ("Modalities", MODALITIES, common),
        ("Methods", METHODS, {"type"}),
        ("Segmenters", SEGMENTERS, {"type"}),
        ("Measures", MEASURES, set()),
        ("Recipe", {"recipe": Recipe}, set()),
        ("Networks", ARCHITECTURES, {"type"}),
        ("Training tasks", TASKS, {"type"}),
    ]:
        blocks.append(f"## {heading}\n")
        for name in registry:
            blocks += section(name, registry[name], seen, without)
    return "\n".join(blocks)


if __name__ == "__main__":
    print(page(), end="")
