"""The report of a study that measures nothing, before and after the reading."""

import shutil

import pytest
from pypdf import PdfReader

from clinrecon.core.errors import InputError
from clinrecon.core.rundir import RunDirectory
from clinrecon.reader_study.analyse import analyse_scores
from clinrecon.reader_study.importing import import_scores
from clinrecon.reader_study.returns import SavedRead, SavedScores
from tests.reader_study.exported import METHOD, export, mri_run, shared_export


def pages(run):
    return [" ".join(page.extract_text().split()) for page in PdfReader(run.pdf).pages]


def test_examples_follow_the_readers_and_the_runs_caveats_stay(tmp_path_factory, tmp_path):
    made = shared_export(tmp_path_factory)
    before = " ".join(pages(made.run))
    assert "None failed or was left out. The run holds the images of 9 cases for reading" in before
    assert METHOD in (made.run.root / "figures" / "images_example.svg").read_text(encoding="utf-8")

    run = RunDirectory(shutil.copytree(made.run.root, tmp_path / "run"))
    run.write_record(run.read_record().model_copy(update={"notes": ["Something the run must say."]}))
    items = [item for item in made.key.of("A") if not item.practice and len(item.arms) == 1]
    worst = items[0].case
    reads = [
        SavedRead(code=item.code, answers={"quality": 4 - 3 * (item.case == worst and item.arms[0].method == METHOD)})
        for item in items
    ]
    saved = SavedScores(export=made.key.export, reader="A", scripted=True, saved=made.key.created, reads=reads)
    saved.save(tmp_path / "a.json")
    analyse_scores(import_scores([tmp_path / "a.json"], key=made.key_path, out=tmp_path).path, run.root)
    first, *others = pages(run)
    assert "Something the run must say." in first
    for phrase in (f"Worst case: {worst}", "scores are of 8 subjects", "3 counterbalanced rounds", "28 days planned"):
        assert phrase in " ".join([first, *others])


def test_hearts_are_pictured_and_a_finding_without_normal_cases_is_pointed_out(tmp_path_factory):
    made = shared_export(tmp_path_factory, "spect")
    assert METHOD in (made.run.root / "figures" / "perfusion_defect_median.svg").read_text(encoding="utf-8")
    assert any("no AUC and no specificity" in note for note in made.key.notes)


@pytest.mark.parametrize("change", ["margins.qualty=1", "thresholds.qualty=3", "better.qualty=lower", "reference=x"])
def test_a_misspelt_analysis_is_refused_before_anyone_reads(tmp_path_factory, tmp_path, change):
    with pytest.raises(InputError, match="which this study does not have"):
        export(mri_run(tmp_path_factory.getbasetemp()), tmp_path, f"analysis.{change}")
    assert not any(tmp_path.iterdir())
