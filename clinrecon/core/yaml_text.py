"""YAML text as plain values, within the limits on its size and nesting."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from clinrecon.core.errors import InputError
from clinrecon.core.limits import DOCUMENT_BYTES, DOCUMENT_DEPTH, DOCUMENT_TEXT, DOCUMENT_VALUES

Lines = dict[tuple[str, ...], int]
"""The line of each key path."""


class _Loader(yaml.SafeLoader):
    """Reads plain scalars so that ``no``, ``007`` and ``2020-01-01`` stay text and ``1e-3`` is a number."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?([0-9]*\.[0-9]+|[0-9]+\.|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None)


def read_yaml(path: Path) -> tuple[dict[str, Any], Lines]:
    """The mapping in a file."""
    try:
        with path.open("rb") as stream:
            DOCUMENT_BYTES.check(path.stat().st_size, path)
            content, lines = parse_yaml(stream.read(DOCUMENT_BYTES.most), path)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        raise InputError("there is no such file", "Check the path.", path) from None
    if not isinstance(content, dict):
        raise InputError("the file is not a YAML mapping", "Write one 'key: value' per line.", path)
    return content, lines


def parse_yaml(text: bytes | str, where: Path | str) -> tuple[Any, Lines]:
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None, {}
        lines = _lines(root, where)
        return loader.construct_document(root), lines
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        place = f"{where}, line {error.problem_mark.line + 1}" if error.problem_mark else where
        fix = "Check the brackets and quotes there, and indent with spaces."
        raise InputError(f"this is not valid YAML ({error.problem})", fix, place) from None
    except yaml.YAMLError:
        raise InputError("this is not Unicode text", "Save the file as UTF-8.", where) from None
    except RecursionError:
        cause = f"the YAML is far over the limit of {DOCUMENT_DEPTH.most} {DOCUMENT_DEPTH.what}"
        raise InputError(cause, DOCUMENT_DEPTH.fix, where) from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):  # PyYAML converts scalars unchecked.
        cause = "a value does not fit its tag or its escape, or is a number with thousands of digits"
        raise InputError(cause, "Remove the tag, or put the value in single quotes.", where) from None


def _lines(root: yaml.Node, where: Path | str) -> Lines:
    """Walk the document as its aliases expand it, and stop at the first limit or repeated key."""
    lines: Lines = {}
    characters = 0

    def visit(node: yaml.Node, keys: tuple[str, ...]) -> None:
        nonlocal characters
        characters += len(node.value) + (len(keys[-1]) if keys else 0)
        DOCUMENT_DEPTH.check(len(keys), where)
        DOCUMENT_VALUES.check(len(lines), where)
        DOCUMENT_TEXT.check(characters, where)
        children = []
        if isinstance(node, yaml.MappingNode):
            children = [(key.value, key, value) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            children = [(str(index), item, item) for index, item in enumerate(node.value)]
        for name, start, child in children:
            line = start.start_mark.line + 1
            if not isinstance(name, str):
                raise InputError("a key is a list or a mapping", "Put it in quotes.", f"{where}, line {line}")
            if (first := lines.get((*keys, name))) is not None:
                cause = f"the key '{name}' was already given on line {first}"
                raise InputError(cause, "Remove or rename one of them.", f"{where}, line {line}")
            lines[*keys, name] = line
            visit(child, (*keys, name))

    visit(root, ())
    return lines
