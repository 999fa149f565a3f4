"""Damaged keys, scores and tables give a result or an ``InputError``, and nothing else."""

import json
from contextlib import suppress
from random import Random

import numpy as np
import pytest

from clinrecon.core.errors import InputError
from clinrecon.io.tables import read_table
from clinrecon.reader_study.imported_readings import imported_readings
from clinrecon.reader_study.importing import import_scores
from clinrecon.reader_study.score_table import About, typed
from clinrecon.stats.readers.analysis import analyse_readings
from clinrecon.stats.readers.settings import ReaderAnalysis
from clinrecon.stats.readers.table import READER, plain_readings
from tests.simulated_readers import make_key, roe_metz, sheet, table_of, viewer_file

ROUNDS = 25
KEY = make_key(readers=("A", "B"), cases=4, questions=("quality", "defect", "preference"))
TEXTS = ["", "x", "-1", "0", "2.5", "1e400", "nan", "9" * 30, "\0", "\ud800", '"', "reference", "quality", "=1", "yes"]
TEXTS += ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", KEY.items[1].code]
VALUES = [*TEXTS, None, True, -1, 0, 2.5, 10**400, float("inf"), float("nan"), [], {}, [[]], {"x": 1}]


def changed_tree(node, random):
    """One value somewhere in ``node`` replaced or removed."""
    if not isinstance(node, dict | list) or not node or random.random() < 0.1:
        return random.choice(VALUES)
    node = node.copy()
    place = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if random.random() < 0.1:
        del node[place]
    else:
        node[place] = changed_tree(node[place], random)
    return node


def changed_cells(text, random):
    """One cell replaced, or a whole column."""
    rows, value = [line.split(",") for line in text.splitlines()], random.choice(TEXTS)
    column = random.randrange(len(rows[0]))
    for row in rows[1:] if random.random() < 0.3 else [random.choice(rows)]:
        row[column] = value
    return "\n".join(map(",".join, rows))


def damaged(path):
    """Write one damaged form of the file after another."""
    content, random = path.read_bytes(), Random(path.name)
    for _ in range(ROUNDS):
        if path.suffix == ".xlsx" or random.random() < 0.15:
            at = random.randrange(len(content))
            yield path.write_bytes(content[:at] + random.choice([b"", random.randbytes(2) + content[at + 2 :]]))
        elif path.suffix == ".json":
            yield path.write_text(json.dumps(changed_tree(json.loads(content), random)))
        else:
            yield path.write_bytes(changed_cells(content.decode(), random).encode(errors="surrogatepass"))
    yield path.write_bytes(b"[" * 100_000)


def analyse_imported(path):
    table = typed(read_table(path, expect=READER))
    about = About.beside(path, table)
    return analyse_readings(imported_readings(table, about), about.design.analysis)


@pytest.fixture
def folder(tmp_path):
    KEY.save(tmp_path / "key.json")
    viewer_file(KEY, "A").save(tmp_path / "saved.json")
    sheet(KEY, "B").to_csv(tmp_path / "sheet.csv", index=False)
    sheet(KEY, "B").to_excel(tmp_path / "sheet.xlsx", index=False)
    return tmp_path


@pytest.mark.parametrize("name", ["key.json", "saved.json", "sheet.csv", "sheet.xlsx"])
def test_what_is_imported(folder, name):
    files, out, passed = [folder / ("saved.json" if name == "key.json" else name)], folder / "scores.csv", 0
    for _ in damaged(folder / name):
        out.unlink(missing_ok=True)
        with suppress(InputError):
            import_scores(files, key=folder / "key.json", out=out)
            passed += bool(analyse_imported(out).contrasts)
    assert 0 < passed <= ROUNDS


@pytest.mark.parametrize("name", ["scores.csv", "scores.about.json"])
def test_what_an_import_wrote(folder, name):
    files, options = [folder / "saved.json", folder / "sheet.csv"], {"key": folder / "key.json", "out": folder}
    path, passed = import_scores(files, **options).path, 0
    for _ in damaged(folder / name):
        with suppress(InputError):
            passed += bool(analyse_imported(path).contrasts)
        with suppress(InputError):
            if name == path.name:
                import_scores(files[:1], **options)
    assert 0 < passed <= ROUNDS


def test_a_table_of_ratings(tmp_path):
    ratings, truth, subjects = roe_metz(np.random.default_rng(0), readers=3, each=3)
    table_of(ratings.round(), truth, subjects).assign(repeat=1).to_csv(path := tmp_path / "ratings.csv", index=False)
    passed = 0
    for _ in damaged(path):
        with suppress(InputError):
            readings = plain_readings(read_table(path, expect=READER))
            passed += bool(analyse_readings(readings, ReaderAnalysis()).contrasts)
    assert 0 < passed <= ROUNDS
