"""Loss curves, as a table and a picture."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from clinrecon.core.files import atomic
from clinrecon.io.tables import write_table


def write_curves(history: list[dict[str, float]], score_name: str, weights: Path) -> None:
    """Write ``<weights>.curves.csv`` and ``.curves.png``."""
    table = pd.DataFrame(history)
    write_table(weights.with_suffix(".curves.csv"), table)
    table = table.set_index("step")
    figure = Figure(figsize=(10, 4), layout="constrained")
    losses, scores = figure.subplots(1, 2, sharex=True)
    for name in table.columns.drop("score", errors="ignore"):
        losses.plot(table[name].rolling(max(1, len(table) // 50), min_periods=1).mean(), label=name)
    losses.set(xlabel="Step", ylabel="Training loss (running mean)", yscale="log")
    if (table.drop(columns="score", errors="ignore") < 0).any(axis=None):  # A critic's terms have either sign.
        losses.set_yscale("symlog", linthresh=0.01)
    losses.legend()
    if "score" in table:
        scores.plot(table["score"].dropna(), "o-")
    scores.set(xlabel="Step", ylabel=f"Validation: {score_name}")
    with atomic(weights.with_suffix(".curves.png")) as scratch:
        figure.savefig(scratch, dpi=120)
