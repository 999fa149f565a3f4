"""Every layout of one table gives one answer."""

import pytest

from clinrecon.core.errors import InputError
from clinrecon.stats.analysis import analyse
from clinrecon.stats.user_table import read_study

LONG = "subject,method,metric,value\n007,old,dice,1\n007,new,dice,2\nNA,old,dice,3\nNA,new,dice,6\n"


def compared(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text)
    rows = analyse(read_study(tmp_path / "t.csv", "old", **options)).comparisons
    return [(row.metric, row.method.lower(), row.n, row.estimate) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.replace("NA,old,dice", "na,OLD.,DSC"),
        LONG + "Mean,old,dice,2\nMean,new,dice,4\n",
        LONG.replace("007,new,dice,2", "007,new,dice,1.5\n007,new,dice,2.5"),
        "Patient,Method,Age,Dice,volunteers\n1,old,50,1,7\n1,new,50,2,7\n2,old,60,3,8\n2,new,60,6,8\n",
        "subject,recon,dice\n1,old,1\n1,new,2\n2,old,3\n2,new,6\n",
        "ID,age,Old,New\n1,50,1,2\n2,60,3,6\nTotal,,4,8\n",
        "subject,old,new\nMax,1,2\nSD,3,6\n",
        "subject,metric,old,new\n1,dice,1,2\n2,dice,3,6\n",
        "subject,dice_old,dice_new\n1,1,2\n2,3,6\n",
        "subject,Old Dice,New Dice\n1,1,2\n2,3,6\n",
        "subject,slice,old,new\n1,1,0,1\n1,2,2,3\n1,3,99,\n2,1,3,6\n",
        "subject,scan,slice,old,new\n1,a,1,0,3\n1,b,1,2,1\n1,b,2,2,1\n2,a,1,3,6\n",
        "subject,case,method,value\n1,a,old,1\n1,b,new,2\n2,c,old,3\n2,d,new,6\n",
        "subject,condition,method,value\n1,full,old,1\n1,R4,new,2\n2,full,old,3\n2,R4,new,6\n",
    ],
)
def test_layouts(tmp_path, text):
    assert compared(tmp_path, text, metric="dice") == [("dice", "new", 2, 2)]


def test_a_metric_in_another_unit_is_not_taken_for_the_catalogue_s(tmp_path):
    text = "subject,method,HD95 (mm),Volume (L),Dice (%)\n1,old,1,1,1\n1,new,2,2,2\n"
    assert [row[0] for row in compared(tmp_path, text)] == ["hd95", "Volume (L)", "Dice (%)"]


def test_an_unknown_factor_is_not_averaged_unasked(tmp_path):
    text = "subject,dose,method,value\n1,low,old,1\n1,high,old,1\n1,low,new,2\n1,high,new,4\n"
    with pytest.raises(InputError, match="differ in 'dose'"):
        compared(tmp_path, text)
    assert compared(tmp_path, text, ignore=["dose"]) == [("value", "new", 1, 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG.replace("NA,old", ",old"), "row 4: a value has no subject"),
        (LONG.replace("subject", "who"), "no column 'subject'"),
        (LONG.replace("new", "old"), "one method only"),
        ("subject,old,new\n1,1 mm,2 mm\n", "row 2, column 'old': a value is not a number"),
        ("subject,olds,new\n1,1,2\n", "Did you mean 'olds'"),
        ("subject,old,new\n", "no rows"),
        ("", "empty"),
        (LONG.replace("new", "\x1b[1mnew"), "row 3: the method holds a control character"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        compared(tmp_path, text)
