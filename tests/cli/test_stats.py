"""``clinrecon stats`` as its user meets it."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy import stats

from clinrecon.report.build import write_report
from tests.synthetic_run import make_run

OLD = np.array([0.91, 0.85, 0.88, 0.79, 0.93, 0.82])
NEW = OLD + np.array([-4, 2, -6, -1, 3, -5]) / 1000


@pytest.fixture
def table(tmp_path):
    rows = [
        (f"Jane_Roe {index}", method, "Dice", value, "AB"[index % 2])
        for method, values in {"full": OLD, "fast": NEW}.items()
        for index, value in enumerate(values)
    ]
    frame = pd.DataFrame(rows, columns=["Patient ID", "Method", "Metric", "Value", "Site"])
    frame.to_csv(tmp_path / "Jane_Roe.csv", index=False, sep=";", decimal=",")
    return tmp_path / "Jane_Roe.csv"


def test_from_a_table_to_a_verdict_and_again(cli, table, tmp_path):
    out = tmp_path / "out"
    outcome = cli("stats", table, "--reference", "Full", "--out", out, "--margin", 0.02, "--subgroup", "site")
    assert outcome.status == 0
    assert outcome.out.startswith("fast is non-inferior to full on Dice.")
    (row,) = pd.read_csv(out / "comparisons.csv").itertuples()
    expected = stats.ttest_rel(NEW, OLD)
    assert (row.method, row.reference, row.test, row.n) == ("fast", "full", "paired_t", 6)
    assert [row.p, row.ci_low, row.ci_high] == pytest.approx([expected.pvalue, *expected.confidence_interval()])
    paper = " ".join(page.extract_text() for page in PdfReader(out / "report.pdf").pages)
    assert "By site" in paper
    assert "Jane_Roe" not in paper + (out / "report.html").read_text()
    assert write_report(out).verdict in outcome.out

    (tmp_path / "analysis.yaml").write_text("primary: {metric: dice, margin: 0.002}\n")
    outcome = cli("stats", table, "--reference", "full", "--out", out, "--analysis", tmp_path / "analysis.yaml")
    assert outcome.out.startswith("Inconclusive")
    assert "primary.margin from 0.02 to 0.002" in outcome.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--reference", "ful"], "Did you mean 'full'?"),
        (["--metric", "dise"], "Did you mean 'dice'?"),
        (["--margin", "-1"], "--margin cannot be -1.0"),
        (["--alpha", "5"], "--alpha cannot be 5.0"),
        (["--method", "fats"], "Did you mean 'fast'?"),
        (["--subgroup", "sex"], "no column 'sex'"),
        (["--templates", "absent"], "no such folder"),
    ],
)
def test_bad_options_write_nothing(cli, table, tmp_path, options, message):
    outcome = cli("stats", table, "--reference", "full", "--out", tmp_path / "out", *options)
    assert (outcome.status, (tmp_path / "out").exists()) == (2, False)
    assert message in outcome.err


def test_independent_groups_need_an_unpaired_test(cli, tmp_path):
    frame = pd.DataFrame({"subject": range(12), "method": np.repeat(["a", "b"], 6), "value": [*OLD, *NEW]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    command = ("stats", tmp_path / "t.csv", "--reference", "a", "--out", tmp_path / "out")
    assert "--test welch" in cli(*command).err
    assert cli(*command, "--test", "welch").status == 0
    p = pd.read_csv(tmp_path / "out" / "comparisons.csv")["p"].item()
    assert p == pytest.approx(stats.ttest_ind(NEW, OLD, equal_var=False).pvalue)


def test_other_files_and_studies_of_images_are_never_overwritten(cli, table, tmp_path):
    run = make_run(tmp_path / "run", subjects=2)
    before = run.measurements.read_bytes()
    for out in (run.root, tmp_path):
        assert cli("stats", table, "--reference", "full", "--out", out).status == 2
    assert run.measurements.read_bytes() == before


def test_a_reference_with_its_own_psnr_is_compared_with(cli, tmp_path):
    pd.DataFrame({"subject": range(6), "reference": 40 * OLD, "a": 40 * NEW, "b": 30 * NEW}).to_csv(tmp_path / "t.csv")
    options = ("--reference", "reference", "--metric", "PSNR", "--margin", 1, "--method", "a")
    assert cli("stats", tmp_path / "t.csv", "--out", tmp_path / "out", *options).status == 0
    rows = pd.read_csv(tmp_path / "out" / "comparisons.csv")[["method", "role", "verdict"]]
    assert rows.to_numpy().tolist() == [["a", "primary", "non-inferior"], ["b", "secondary", "inferior"]]
