"""The errors that users see without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class InputError(ValueError):
    """Something the user supplied is wrong.

    Args:
        cause: What is wrong, with the value found and the one expected. Reports quote it, so it must hold no
            path, case name or other identifier: those go in ``where``.
        fix: What to do about it, as an imperative sentence.
        where: The file at fault, with a line or column if known.
    """

    def __init__(self, cause: str, fix: str = "", where: str | PathLike[str] = "") -> None:
        super().__init__(cause, fix, where)
        self.cause = cause.rstrip(".")
        self.fix = fix
        self.where = str(where)

    def __str__(self) -> str:
        prefix = f"{self.where}: " if self.where else ""
        stop = "" if self.cause.endswith("?") else "."
        return f"{prefix}{self.cause}{stop} {self.fix}".rstrip()


def missing_file(path: PathLike[str], fix: str = "Check the path.") -> InputError:
    return InputError("the file does not exist", fix, path)


def newer_format(version: object, where: str | PathLike[str]) -> InputError:
    """The error for a file that a later release wrote."""
    return InputError(f"format version {version} is newer than this program", "Upgrade clinrecon.", where)


def respell(word: str, valid: Iterable[str]) -> str:
    """The valid word that differs from ``word`` in letter case at most, or else ``word``."""
    return next((choice for choice in valid if choice.casefold() == word.casefold()), word)


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling of ``word``, or else every choice."""
    choices = {choice.lower(): choice for choice in valid}
    if nearest := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean '{choices[nearest[0]]}'?"
    return f"Choose from: {', '.join(choices.values())}." if choices else ""
