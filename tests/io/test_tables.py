import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from clinrecon.core.errors import InputError
from clinrecon.io.tables import find_column, read_table, require_column, to_numbers, write_table

CLEAN = "subject,method,site,value\n007,Müller,Orléans,0.5\nNA,b,y,-1234.25\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "table.csv", **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ", "), "utf-8"),
        (CLEAN.replace("\n", ",\n"), "utf-8"),
        (SEMICOLONS, "cp1252"),
        (SEMICOLONS.replace("1234", "1.234"), "utf-8"),
        ("sep=;\n" + SEMICOLONS, "utf-8"),
        ("Results, final;;;\nExported;today\n\n" + SEMICOLONS + ";;;\n", "utf-8"),
        (CLEAN.replace("NA,", "\n# a remark\nsubject,method,site,value\nNA,"), "utf-8"),
    ],
)
def test_every_way_of_saving_gives_the_same_table(tmp_path, text, encoding):
    table = read(tmp_path, text, encoding)
    assert list(table.columns) == ["subject", "method", "site", "value"]
    assert table.iloc[:, :3].to_numpy().tolist() == [["007", "Müller", "Orléans"], ["NA", "b", "y"]]
    assert to_numbers(table, "value").tolist() == [0.5, -1234.25]


def test_workbook_with_notes_and_a_title(tmp_path):
    book = Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("data")
    for row in (["Title"], [], ["Subject ID", "value"], [7, 1.234], ["NA", 2]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert table[require_column(table, "subject", "subject_id")].to_dict() == {4: "007", 5: "NA"}
    assert to_numbers(table, "value").tolist() == [1.234, 2]

    book.copy_worksheet(sheet)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read_table(tmp_path / "book.xlsx")
    assert len(read_table(tmp_path / "book.xlsx", sheet="Data")) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("s;v\na;1,234\nb;2\n", [1.234, 2]),
        ("s,v\na,1.234\nb,2\n", [1.234, 2]),
        ('s,v\na,"1,234"\nb,0.5\n', [1234, 0.5]),
        ("s;v;w\na;1.234;0.5\nb;\u22122;1\n", [1.234, -2]),
        ("s,v\na,N/A\nb,Inf\n", [math.nan, math.inf]),
    ],
)
def test_the_table_settles_the_decimal_mark(tmp_path, text, expected):
    np.testing.assert_array_equal(to_numbers(read(tmp_path, text), "v"), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('s,v\na,1\nb,"1,234"\n', "row 3, column 'v': '1,234' could be 1.234 or 1234"),
        ("s;v\n\na;1.234\n", "row 3, column 'v': '1.234' could be"),
        ("s,v\na,3 mm\n", "row 2, column 'v': a value is not a number"),
        ("s,v\na,0,5\nb,0,6\n", "row 2: the row has more cells"),
        ('s,v\na,"1\nb,2\n', "row 2: a quotation mark is never closed"),
        ("s,v,V\na,1,2\n", "2 columns are named 'v'"),
        ("\n\n", "the file is empty"),
    ],
)
def test_faults_are_named_with_their_row(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        to_numbers(read(tmp_path, text, expect=["s"]), "v")


def test_columns_are_found_regardless_of_case_and_spacing(tmp_path):
    table = read(tmp_path, " Scan  Time ,x\n1,2\n")
    assert find_column(table, "scan_time") == "Scan  Time"
    assert find_column(table, "subject") is None
    with pytest.raises(InputError, match="no column 'subject'"):
        require_column(table, "subject")


def test_formulas_are_written_as_text(tmp_path):
    write_table(tmp_path / "t.csv", pd.DataFrame({"=h": ["=1+1", "@x", "-1.5"], "v": [-1.0, math.nan, 2]}))
    assert (tmp_path / "t.csv").read_text().split() == ["'=h,v", "'=1+1,-1.0", "'@x,", "-1.5,2.0"]


@given(st.lists(st.tuples(st.text("'=+-@ \t\r\n\",;#1aé字"), st.floats(allow_nan=False)), min_size=1, max_size=8))
def test_written_tables_come_back_exactly(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("round") / "t.csv"
    write_table(path, pd.DataFrame(rows, columns=["text", "value"]))
    table = read_table(path, expect=["text"])
    assert list(zip(table["text"], to_numbers(table, "value"), strict=True)) == rows
