"""Ratings in the input format of the FDA's iMRMC."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from clinrecon.core.files import write_text
from clinrecon.stats.readers.figures import merits
from clinrecon.stats.readers.readings import Grid, Readings


def write_imrmc(folder: Path, readings: Readings, title: str) -> None:
    """A file ``readers_<question>.imrmc`` for each question and stratum that has an AUC, in place of earlier ones."""
    for earlier in folder.glob("readers_*.imrmc"):
        earlier.unlink()
    grids = [grid for grid in readings.grids if "auc" in merits(grid)]
    for grid, name in zip(grids, _plain([(grid.question.name, grid.stratum) for grid in grids]), strict=True):
        write_text(folder / f"readers_{name}.imrmc", to_imrmc(grid, title))


def _plain(labels: Iterable[Iterable[str]]) -> list[str]:
    """Distinct names of letters and digits. None is 'truth', which the format reserves."""
    names: list[str] = []
    for parts in labels:
        name = re.sub(r"[^A-Za-z0-9.-]+", "_", " ".join(parts)).strip("_")[:60] or "unnamed"
        while name.lower() in ("truth", *map(str.lower, names)):
            name += "_"
        names.append(name)
    return names


def to_imrmc(grid: Grid, title: str) -> str:
    """The first readings of the cases whose truth is known, under codes.

    The format has no quoting and drops white space, so modalities keep only their letters and digits. It knows no
    subjects either, and its title must not hold a colon.
    """
    known = np.flatnonzero(~np.isnan(grid.truth))
    arms = {arm: ratings for arm, ratings in grid.first.items() if not np.isnan(ratings[:, known]).all()}
    names = _plain(arms)
    rows = [
        (reader, f"case{number}", name, np.format_float_positional(rating, trim="-"))
        for name, ratings in zip(names, arms.values(), strict=True)
        for reader, row in zip(grid.readers, ratings, strict=True)
        for number, rating in enumerate(row[known], 1)
        if not np.isnan(rating)
    ]
    lines = [
        " ".join(title.replace(":", " ").split()),
        *["Some subjects have several cases, which iMRMC takes to be independent."]
        * (len(set(grid.subjects[known])) < len(known)),
        f"N0:{(grid.truth == 0).sum()}",
        f"N1:{(grid.truth == 1).sum()}",
        f"NR:{len({row[0] for row in rows})}",
        f"NM:{len(names)}",
        "BEGIN DATA:",
        *(f"truth,case{number},truth,{truth:.0f}" for number, truth in enumerate(grid.truth[known], 1)),
        *map(",".join, rows),
    ]
    return "\n".join(lines) + "\n"
