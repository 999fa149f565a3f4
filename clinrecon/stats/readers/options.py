"""Settings of a reader analysis from a few plain options, fitted to the scores that they are meant for."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import ValidationError

from clinrecon.core.errors import InputError, suggest
from clinrecon.stats.readers.figures import Merit, merits
from clinrecon.stats.readers.readings import Readings
from clinrecon.stats.readers.settings import ReaderAnalysis
from clinrecon.stats.user_table import respelled

_OPTIONS = {"margins": "margin", "thresholds": "threshold", "better": "better"}


def with_options(base: ReaderAnalysis, options: Mapping[str, Any], readings: Readings) -> ReaderAnalysis:
    """``base`` with ``options`` on top; those that are ``None`` change nothing.

    In ``margins``, ``thresholds`` and ``better``, the name ``""`` stands for the obvious one: the AUC for a margin
    where there is one, and otherwise the only question.
    """
    content = base.model_dump()
    for setting, given in options.items():
        if setting in _OPTIONS:
            content[setting] |= {_named(name, setting, readings): value for name, value in given.items()}
        elif given is not None:
            content[setting] = given
    try:
        return ReaderAnalysis.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        option = _OPTIONS.get(str(first["loc"][0]), first["loc"][0])
        raise InputError(f"--{option} cannot be {first['input']!r}", f"{first['msg']}.") from None


def _named(name: str, setting: str, readings: Readings) -> str:
    option, questions = f"--{_OPTIONS[setting]}", readings.questions
    known = [*questions, *get_args(Merit)] if setting == "margins" else list(questions)
    if name:
        if (name := respelled(name, known)) not in known:
            raise InputError(f"{option} cannot be set for '{name}'", suggest(name, known))
        return name
    if setting == "margins" and any("auc" in merits(grid) for grid in readings.grids):
        return "auc"
    likely = [name for name, each in questions.items() if setting != "thresholds" or each.kind in ("finding", "score")]
    if len(likely) != 1:
        raise InputError(f"{option} does not say what it is for", f"Write {option} NAME=VALUE. {suggest('', known)}")
    return likely[0]
