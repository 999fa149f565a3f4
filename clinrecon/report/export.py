"""Each table as CSV and LaTeX and each figure as SVG, under case codes only."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from pathlib import Path

import pandas as pd

from clinrecon.core.files import write_text
from clinrecon.io.tables import write_table
from clinrecon.report.model import Cell, Figure, Report, Table
from clinrecon.report.wording import sentence

_WRITTEN = ".exported"
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "\u2212": "$-$",
        "\u2013": "--",
        "\u00b1": r"$\pm$",
        "\u00b2": "$^2$",
        "\u00b7": r"$\cdot$",
        "\u00d7": r"$\times$",
        "\u03c7": r"$\chi$",
        "\u2020": r"\dag{}",
        "\u221e": r"$\infty$",
    }
)


def to_latex(table: Table) -> str:
    """A float for a document that loads ``booktabs``."""

    def cell(content: Cell) -> str:
        text, detail = content.text.translate(_LATEX), content.detail.translate(_LATEX)
        return rf"\shortstack[r]{{{text}\\{{\scriptsize {detail}}}}}" if detail else text

    alignment = "l" * table.labels + "r" * (len(table.columns) - table.labels)
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{f'{table.title}. {table.caption}'.translate(_LATEX).strip()}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(column.translate(_LATEX) for column in table.columns) + r" \\",
        r"\midrule",
        *(" & ".join(map(cell, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _frame(table: Table) -> pd.DataFrame:
    """A column with second lines becomes two columns."""
    columns: list[tuple[str, list[str]]] = []
    for index, name in enumerate(table.columns):
        columns.append((name, [row[index].text for row in table.rows]))
        if any(details := [row[index].detail for row in table.rows]):
            columns.append((f"{name}, detail", details))
    rows = zip(*([text.replace("\u2212", "-") for text in texts] for _, texts in columns), strict=True)
    return pd.DataFrame(rows, columns=[name for name, _ in columns])


def _marked(svg: str, marks: str) -> str:
    """A figure that leaves the report keeps the marks of its pages."""
    text = f'<text x="2" y="100%" dy="-2" font-family="sans-serif" font-size="5">{escape(marks)}</text>'
    return svg.replace("</svg>", f"{text}</svg>") if marks else svg


def _write(root: Path, report: Report, coded: pd.DataFrame) -> Iterator[Path]:
    taken, marks = {("table", "per_case")}, " ".join(map(sentence, report.marks))
    write_table(path := root / "tables" / "per_case.csv", coded)
    yield path
    for block in (block for section in report.sections for block in section.blocks):
        if not isinstance(block, Table | Figure):
            continue
        name = re.sub(r"[^a-z0-9]+", "_", block.name.lower()).strip("_")[:60] or block.kind
        while (block.kind, name) in taken:
            name += "_"
        taken.add((block.kind, name))
        if isinstance(block, Figure):
            write_text(path := root / "figures" / f"{name}.svg", _marked(block.svg, marks))
        else:
            write_table(path := root / "tables" / f"{name}.csv", _frame(block))
            yield path
            write_text(path := path.with_suffix(".tex"), to_latex(replace(block, caption=f"{block.caption} {marks}")))
        yield path


def export(root: Path, report: Report, coded: pd.DataFrame) -> None:
    """Write ``tables/`` and ``figures/``, and remove what an earlier report wrote there and this one does not.

    Args:
        coded: The measurements under case codes.
    """
    listing = root / _WRITTEN
    earlier = set(listing.read_text().split()) if listing.is_file() else set()
    written = {path.relative_to(root).as_posix() for path in _write(root, report, coded)}
    for path in [*root.glob("tables/*"), *root.glob("figures/*")]:
        if path.relative_to(root).as_posix() in earlier - written:
            path.unlink()
    write_text(listing, "\n".join(sorted(written)))
