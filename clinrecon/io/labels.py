"""What the numbers in a label file mean.

A settings class takes a map through a field of type ``Labels``: the name of one in ``LABEL_MAPS``, or
``{REGION: [values], ..., ignore: [values]}``. ``label_map`` turns that into a ``LabelMap``, whose ``regions``
turns a label image into boolean channels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BeforeValidator, PositiveInt

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.volume import Volume

IGNORE = "ignore"
_ROUNDING = 0.02
"""Labels saved with a scale factor come back a little off their whole numbers."""

LABEL_MAPS: dict[str, dict[str, tuple[int, ...]]] = {
    "brats2017": {"WT": (1, 2, 4), "TC": (1, 4), "ET": (4,)},
    "brats2023": {"WT": (1, 2, 3), "TC": (1, 3), "ET": (3,)},
    "brats2024": {"WT": (1, 2, 3), "TC": (1, 3), "ET": (3,), IGNORE: (4,)},
    "brats2024_ped": {"WT": (1, 2, 3, 4), "TC": (1, 2, 3), "ET": (1,)},
    "decathlon": {"WT": (1, 2, 3), "TC": (2, 3), "ET": (3,)},
    "binary": {"ROI": (1,)},
}


@dataclass(frozen=True)
class LabelMap:
    """The label values that make up each region. Zero and the ``ignored`` values are background."""

    values: Mapping[str, tuple[int, ...]]
    ignored: tuple[int, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.values)

    def __str__(self) -> str:
        parts = {**self.values, "left out": self.ignored}
        return "; ".join(f"{name}: {', '.join(map(str, values))}" for name, values in parts.items() if values)

    def regions(self, labels: Volume, where: str | PathLike[str] = "") -> Volume:
        """One boolean channel per region. A value that the map does not explain is an error."""
        stored = labels.slices[0]
        labelled = stored != 0
        found = stored[labelled]
        whole = np.rint(found)
        if (np.abs(found - whole) > _ROUNDING).any():
            fix = "Give a label file, and resample labels with nearest-neighbour interpolation only."
            raise InputError("the labels are not whole numbers", fix, where)
        known = {0, *self.ignored}.union(*self.values.values())
        if unknown := [int(value) for value in np.unique(whole) if value not in known]:
            listed = ", ".join(map(str, unknown[:6])) + (", ..." if len(unknown) > 6 else "")
            fix = (
                "Say what the labels mean with `labels`: a map such as {WT: [1, 2, 3], TC: [1, 3], ET: [3]}, "
                f"or one of {', '.join(LABEL_MAPS)}."
            )
            raise InputError(f"the label file holds unknown labels ({listed}); the map is {self}", fix, where)
        slices = np.zeros((len(self.values), *stored.shape), bool)
        for region, values in zip(slices, self.values.values(), strict=True):
            region[labelled] = np.isin(whole, values)
        return Volume(slices.transpose(0, 3, 2, 1), labels.affine, self.names)


def label_map(labels: str | Mapping[str, Sequence[int]]) -> LabelMap:
    """The map with this name, or with these regions."""
    if isinstance(labels, str):
        if labels not in LABEL_MAPS:
            raise InputError(f"there is no label map '{labels}'", suggest(labels, LABEL_MAPS))
        labels = LABEL_MAPS[labels]
    values = {name: tuple(numbers) for name, numbers in labels.items() if name != IGNORE}
    if not values or not all(values.values()):
        raise InputError("the label map has an empty region or none", "List label values for each region.")
    return LabelMap(values, tuple(labels.get(IGNORE, ())))


def _spelt_out(labels: object) -> object:
    if isinstance(labels, str):
        label_map(labels)
        return LABEL_MAPS[labels]
    if isinstance(labels, dict):
        return {name: [value] if isinstance(value, int) else value for name, value in labels.items()}
    return labels


def _checked(labels: dict[str, tuple[int, ...]]) -> dict[str, tuple[int, ...]]:
    label_map(labels)
    return labels


Labels = Annotated[dict[str, tuple[PositiveInt, ...]], BeforeValidator(_spelt_out), AfterValidator(_checked)]
