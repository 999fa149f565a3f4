"""Names for interchangeable parts, which other packages extend through entry points."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Generic, TypeVar

from clinrecon.core.errors import InputError, respell, suggest

T = TypeVar("T")


class Registry(Generic[T]):
    """Maps names to ``"module:attribute"`` strings, and imports a part only when it is asked for.

    Args:
        kind: The singular noun for messages. Plug-ins use the entry-point group ``clinrecon.<kind>``.
        builtin: The parts that ship with clinrecon. A plug-in cannot replace one.
    """

    def __init__(self, kind: str, builtin: Mapping[str, str]) -> None:
        self.kind = kind
        self._builtin = builtin

    @cached_property
    def _all(self) -> dict[str, str]:
        plugins = {point.name: point.value for point in entry_points(group=f"clinrecon.{self.kind}")}
        return plugins | dict(self._builtin)

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __getitem__(self, name: str) -> T:
        return resolve_name(self._builtin.get(name) or self._all[self.spelling(name)])

    def spelling(self, name: str) -> str:
        """The registered name that ``name`` is, in any letter case."""
        if name in self._builtin:
            return name
        if (known := respell(name, self)) not in self._all:
            raise InputError(f"there is no {self.kind} '{name}'", suggest(name, self))
        return known
