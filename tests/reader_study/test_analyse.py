"""From scores to the report, alone and joined to a run."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from clinrecon.core.errors import InputError
from clinrecon.core.hashing import file_digest
from clinrecon.core.record import StageRecord
from clinrecon.core.rundir import RunDirectory
from clinrecon.reader_study.analyse import analyse_scores
from clinrecon.reader_study.importing import import_scores
from clinrecon.report.build import write_report
from tests.simulated_readers import make_key, roe_metz, table_of, viewer_file
from tests.synthetic_run import make_run

SHOWN = "images/Doe_John_0/G1D30/swinmr/flair.nii.gz"


def imported(folder, key, **options):
    key.save(folder / "key.json")
    for reader in key.readers:
        viewer_file(key, reader, **options).save(folder / "returned" / f"{reader}.json")
    return import_scores([folder / "returned"], key=folder / "key.json").path


def verdicts(frame):
    rows = frame[frame["test"].str.startswith("orh")]
    return dict(zip(rows["target"] + " " + rows["metric"], rows["verdict"], strict=True))


def shareable(out):
    pages = [page.extract_text() for page in PdfReader(out / "report.pdf").pages]
    files = [out / "report.html", out / "comparisons.csv", *out.glob("tables/*"), *out.glob("figures/*")]
    return pages, " ".join([*pages, *(path.read_text() for path in files)])


def test_imported_scores_join_the_run_and_survive_a_new_report(tmp_path):
    root = tmp_path / "run"
    make_run(root, subjects=4, channels=["flair"], regions=["WT"], fractions={"G1D30": 0.3})
    own = write_report(root).comparisons
    (root / SHOWN).parent.mkdir(parents=True)
    (root / SHOWN).write_bytes(b"as read")
    key = make_key(
        readers=("Quill", "Zorn", "Yaxley", "Xavier", "Wren"),
        cases=16,
        questions=("quality", "defect", "preference", "segments", "guess"),
        run=str(root),
        sources={SHOWN: file_digest(root / SHOWN)},
        analysis={"margins": {"quality": 0.25}},
    )
    result = analyse_scores(imported(tmp_path, key, days=3), root, {"margins": {"auc": 0.05}})
    found = verdicts(result.comparisons)
    assert (found["quality rating"], found["preference preference"]) == ("inferior", "worse")
    assert result.comparisons.set_index(["target", "metric"]).loc[
        ("quality", "rating"), "estimate"
    ].item() == pytest.approx(-1, abs=0.25)
    assert len(result.comparisons) == len(own) + len(found)
    for phrase in ("Scripted scores", "margins.auc from unset to 0.05", "planned washout", "check on blinding"):
        assert phrase in result.verdict
    assert result.comparisons["note"].str.contains("Scripted").sum() == len(found)
    pages, text = shareable(root)
    assert all("Scripted scores, not human readings" in page for page in pages)
    assert all(title in text for title in ("ROC curves", "Agreement of readers with themselves"))
    assert not any(name in text for name in ("Quill", "Zorn", "Doe_"))

    (root / SHOWN).write_bytes(b"computed anew")
    again = write_report(root).comparisons
    assert again["estimate"].equals(result.comparisons["estimate"])
    assert set(verdicts(again).values()) == {"withheld"}


def test_a_table_of_its_own(tmp_path, cli):
    ratings, truth, subjects = roe_metz(np.random.default_rng(0), each=20, scans=2, separation=(0.3, 2))
    table = table_of(ratings.round().clip(-1, 3) + 2, truth, subjects, methods=("<b>=fast", "slow"))
    table.to_csv(tmp_path / "t.csv", index=False)
    out = tmp_path / "out"
    outcome = cli("readers", "analyse", tmp_path / "t.csv", "--out", out, "--reference", "Slow", "--margin", "0.05")
    assert outcome.out.startswith("<b>=fast is inferior to slow on AUC")
    first = (out / "comparisons.csv").read_bytes()
    assert pd.read_csv(out / "comparisons.csv").loc[0, ["metric", "n"]].tolist() == ["auc", 40]
    assert cli("report", out).status == 0
    assert (out / "comparisons.csv").read_bytes() == first
    text = shareable(out)[1]
    assert "BEGIN DATA:" in text
    assert not any(word in text for word in ("Quill", "Doe_", "Scripted"))
    assert "<b>=fast" not in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("shape", "with_truth", "phrase"),
    [
        ((2, 1, 12), True, "too few to stand for others"),
        ((1, 3, 12), True, "no two arms"),
        ((2, 2, 12), False, "mean rating"),
        ((2, 3, 1), False, "could not be tested"),
    ],
)
def test_thin_designs_still_get_a_report(tmp_path, shape, with_truth, phrase):
    ratings = np.random.default_rng(0).integers(1, 6, shape).astype(float)
    table_of(ratings, np.arange(shape[2]) % 2 if with_truth else None).to_csv(tmp_path / "t.csv", index=False)
    assert phrase in analyse_scores(tmp_path / "t.csv", tmp_path / "out").verdict


def test_what_does_not_fit_is_refused_before_anything_is_written(tmp_path):
    scores, run = imported(tmp_path, make_key(cases=4)), RunDirectory(tmp_path / "run")
    make_run(run.root, subjects=3)
    table_of(np.ones((2, 2, 3)), methods=("a", "b")).to_csv(plain := tmp_path / "t.csv", index=False)
    for table, out, options, cause in [
        (scores, run.root, {}, "another run's images"),
        (plain, run.root, {}, "the run has no modality"),
        (plain, tmp_path, {}, "neither an empty folder"),
        (plain, tmp_path / "new", {"margins": {"": 0.5}}, "a margin needs a reference"),
        (plain, tmp_path / "new", {"reference": "c"}, "no modality 'c'"),
        (scores, tmp_path / "new", {"margins": {"qualty": 0.5}}, "Did you mean 'quality'"),
        (scores, tmp_path / "new", {"margins": {"": -1}}, "--margin cannot be"),
    ]:
        with pytest.raises(InputError, match=cause):
            analyse_scores(table, out, options)
    next(tmp_path.glob("*.about.json")).unlink()
    with pytest.raises(InputError, match="description of these scores"):
        analyse_scores(scores, tmp_path / "new")
    assert not run.readings.exists()
    assert not (tmp_path / "new").exists()


def test_what_the_run_holds_against_an_arm_applies_to_its_readings(tmp_path):
    run = RunDirectory(tmp_path / "run")
    methods = {
        "zero_filled": StageRecord(description="", withheld="Outside its domain."),
        "swinmr": StageRecord(description=""),
    }
    make_run(run.root, subjects=3, channels=["flair"], regions=[], fractions={"G1D30": 0.3}, methods=methods)
    with run.failures.open("a") as failures:
        failures.write("Doe_John_0,G1D30,swinmr,reconstruct,,,\r\n")
    ratings = np.random.default_rng(0).integers(3, 5, (3, 5, 20)).astype(float)
    table_of(ratings, methods=("reference", *methods)).to_csv(tmp_path / "t.csv", index=False)
    result = analyse_scores(tmp_path / "t.csv", run.root, {"margins": {"": 2}, "better": {"": "higher"}})
    swinmr, zero_filled = result.readers.comparisons
    assert (zero_filled.verdict, zero_filled.note) == ("withheld", "Outside its domain.")
    assert (swinmr.verdict, swinmr.p_margin_adjusted < 0.001) == ("inconclusive", True)
    assert "failed on 1 unread case" in swinmr.note
