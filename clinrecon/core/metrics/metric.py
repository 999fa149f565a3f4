"""What statistics and reports need to know about a metric."""

from dataclasses import dataclass
from typing import Literal

Direction = Literal["higher", "lower", "neither"]


@dataclass(frozen=True)
class Metric:
    """A measured quantity.

    Attributes:
        name: As in the ``metric`` column.
        label: As printed.
        unit: Empty for a pure number.
        better: Which way is better. With ``neither``, a margin means equivalence.
        against_reference: Whether it scores likeness to the reference arm, which therefore has no value of
            its own: methods are compared with each other, or with a threshold.
        worst: The score that a failed method is given, where the scale has a worst value.
        decimals: Decimals worth printing.
        whole_arm: Whether an arm has one value, and no subject has any.
    """

    name: str
    label: str
    unit: str = ""
    better: Direction = "neither"
    against_reference: bool = False
    worst: float | None = None
    decimals: int = 3
    whole_arm: bool = False
