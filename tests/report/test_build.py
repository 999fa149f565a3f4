"""Reports on whole run directories."""

import csv
import re
from base64 import b64decode

import pandas as pd
import pytest
from pypdf import PdfReader

from clinrecon.core.errors import InputError
from clinrecon.core.record import StageRecord
from clinrecon.core.rundir import FAILURE_COLUMNS
from clinrecon.io.tables import read_table, write_table
from clinrecon.report.build import write_report
from clinrecon.report.outline import SECTIONS, outline
from clinrecon.stats.settings import AnalysisSettings
from tests.synthetic_run import HARM, PRIMARY, SECRET, make_run

SMALL = {"channels": ["flair"], "regions": ["WT"]}
ANALYSIS = AnalysisSettings(primary=PRIMARY)


def pages(run):
    return [" ".join(page.extract_text().split()) for page in PdfReader(run.pdf).pages]


def edit(run, change):
    write_table(run.measurements, change(read_table(run.measurements)))


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    run = make_run(tmp_path_factory.mktemp("full"), kept=5, simulated=True, banner="Paper conventions")
    lost = (f"{SECRET}_7", "G1D10", "swinmr")
    edit(run, lambda rows: rows[rows["case"] + rows["condition"] + rows["method"] != "".join(lost)])
    edit(run, lambda rows: rows.assign(note=(rows["code"] + rows["target"]).map({"C002ET": "both masks are empty"})))
    failure = (*lost, "reconstruct", f"/home/{SECRET}: out of memory", "C008", "out of memory")
    write_table(run.failures, pd.DataFrame([failure], columns=FAILURE_COLUMNS))
    more = {"subgroups": ["grade"], "replicate": "mann_whitney", "sweep": True, "margins": {"volume_ml": 5}}
    return run, write_report(run.root, AnalysisSettings(primary=PRIMARY, **more))


def test_page_one_gives_the_verdict_and_every_page_its_marks(full):
    run, result = full
    assert result.verdict.splitlines()[1] == "swinmr at G1D30 is non-inferior to the reference on WT Dice."
    assert "can detect degradation" in result.verdict
    assert all(words in pages(run)[0] for words in ("is non-inferior", "margin", "1 failed"))
    assert all("Simulated phantoms" in page and "Paper conventions" in page for page in pages(run))


def test_exports_keep_the_marks(full):
    for name in ("figures/forest.svg", "tables/dice.tex"):
        assert "Simulated phantoms, not patients. Paper conventions." in (full[0].root / name).read_text("utf-8")


def test_failures_and_notes_are_shown(full):
    text = " ".join(pages(full[0]))
    assert "G1D10 swinmr reconstruct Out of memory. C008" in text
    assert "Both masks are empty." in text
    assert not re.search(r"\bnan\b", text, re.IGNORECASE)


def test_no_name_or_path_leaves_the_run_s_own_tables(full):
    run = full[0]
    exported = [run.html, run.comparisons, *run.root.glob("tables/*"), *run.root.glob("figures/*")]
    texts = [path.name + path.read_text("utf-8") for path in exported] + pages(run)
    texts += [b64decode(svg).decode() for svg in re.findall(r"svg\+xml;base64,([^\"]+)", texts[0])]
    assert len(texts) > 50
    assert not [text for text in texts if SECRET in text or str(run.root) in text]


def test_the_dice_table_holds_the_measured_values(full):
    run, result = full
    values = pd.read_csv(run.measurements).query("metric == 'dice' and target == 'TC' and condition == 'G1D30'")
    dice = values.query("method == 'zero_filled'")["value"]
    row = read_table(run.root / "tables" / "dice.csv").set_index("Arm").loc["G1D30 · zero_filled"]
    quartiles = f"{dice.median():.3f}/{dice.mean():.3f} [{dice.quantile(0.25):.3f}, {dice.quantile(0.75):.3f}]**"
    assert row["TC"].startswith(quartiles)
    assert row["TC, detail"].startswith(f"{dice.mean() - values[values.method == 'reference'].value.mean():.3f} (")
    assert r"zero\_filled" in (run.root / "tables" / "dice.tex").read_text()
    assert len(result.comparisons) == len(read_table(run.comparisons))


def test_pictures_show_the_median_and_worst_of_the_kept_cases(full):
    values = pd.read_csv(full[0].measurements).query("metric == 'dice' and target == 'WT' and condition == 'G1D30'")
    arms = values.pivot_table("value", "code", "method").iloc[:5]
    ranked = (arms["swinmr"] - arms["reference"]).sort_values().index
    text = " ".join(pages(full[0]))
    assert f"Median case: {ranked[2]}" in text
    assert f"Worst case: {ranked[0]}" in text
    assert "5 cases whose images were kept" in text


def test_a_changed_analysis_is_recorded_shown_and_tidied_up_after(tmp_path):
    run = make_run(tmp_path, **SMALL)
    write_report(tmp_path, AnalysisSettings(primary=PRIMARY, sweep=True))
    (tmp_path / "figures" / "mine.svg").write_text("the user's own")
    with pytest.raises(InputError, match="Did you mean 'WT'"):
        write_report(tmp_path, AnalysisSettings(primary=PRIMARY | {"target": "wt"}))
    write_report(tmp_path, AnalysisSettings(primary=PRIMARY | {"margin": 0.05}))
    assert "primary.margin from 0.02 to 0.05" in write_report(tmp_path).verdict
    assert len(run.read_record().analyses) == 2
    assert [(tmp_path / "figures" / name).exists() for name in ("sweep.svg", "mine.svg")] == [False, True]


def unlabelled(rows):
    rows = rows[(rows["metric"] != "dice") | (rows["method"] != "reference")]
    return rows.replace({"metric": {"dice": "dice_agreement"}})


def unchanged(rows):
    return rows.assign(value=rows["metric"].map({"psnr": "inf"}).fillna("1"))


WITHHELD = {name: StageRecord(description="", withheld="It was trained on phantoms only.") for name in HARM}
SWEEP = {"primary": {"metric": "dice", "margin": 0.005}, "sweep": True}


@pytest.mark.parametrize(
    ("options", "change", "settings", "words"),
    [
        ({"subjects": 1, "kept": 1}, None, {"primary": PRIMARY}, "One subject allows no interval"),
        ({"subjects": 2}, None, {"primary": PRIMARY, "test": "wilcoxon"}, "cannot reach 0.05"),
        ({"harm": {"a": 1}, "regions": [], "kept": 2}, None, {}, "no two arms to compare"),
        ({"regions": [], "kept": 2}, None, {}, "No primary endpoint"),
        ({"methods": WITHHELD}, None, {"primary": PRIMARY}, "No verdict on swinmr at G1D30"),
        ({}, None, SWEEP, "WT Dice is preserved down to G1D30 (30% sampled, 3.3-fold) with swinmr"),
        ({"kept": 2}, unchanged, {"primary": PRIMARY}, "identical values in every subject"),
        ({}, unlabelled, {"primary": PRIMARY}, "declare analysis.primary.threshold"),
        (
            {"kept": 2},
            unlabelled,
            {"primary": PRIMARY | {"threshold": 0.8}, "sweep": True},
            "meets the threshold for WT Dice (agreement",
        ),
        ({"kept": 1}, lambda rows: rows[:0], {"primary": PRIMARY}, "no case was measured"),
    ],
)
def test_unusual_studies(tmp_path, options, change, settings, words):
    run = make_run(tmp_path, **SMALL | options)
    if change:
        edit(run, change)
    assert words in write_report(tmp_path, AnalysisSettings(**settings)).verdict
    assert not re.search(r"\b(nan|NaN|None)\b", " ".join(pages(run)) + run.comparisons.read_text())


def test_a_damaged_image_costs_only_its_picture(tmp_path):
    run = make_run(tmp_path, kept=1, **SMALL)
    path = run.arm(f"{SECRET}_0", "G1D10", "swinmr") / "flair.nii.gz"
    path.write_bytes(path.read_bytes()[:900])
    write_report(tmp_path, ANALYSIS)
    assert "Case C001 cannot be shown: a stored image is damaged." in " ".join(pages(run))


def test_names_stay_text(tmp_path):
    names = ["=1+1", "<script>", r"$\x #panic() _{a}"]
    run = make_run(tmp_path, harm=dict.fromkeys(names, 0.5), fractions={"@all": 0.3}, kept=2, name=names[2], **SMALL)
    write_report(tmp_path)
    assert all(name in " ".join(pages(run)) for name in names)
    assert run.html.read_text("utf-8").count("<script>") == 1
    for path in [run.comparisons, *tmp_path.glob("tables/*.csv")]:
        cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert r"\$\textbackslash{}x \#panic() \_\{a\}" in (tmp_path / "tables" / "dice.tex").read_text()


def test_templates_can_be_replaced_one_by_one(tmp_path):
    run = make_run(tmp_path / "run", subjects=2, regions=[], channels=["t1"])
    (tmp_path / "report.css").write_text("body { color: teal }")
    (tmp_path / "report.typ").write_text("Only #json(bytes(sys.inputs.report)).title")
    write_report(run.root, templates=tmp_path)
    assert "color: teal" in run.html.read_text("utf-8")
    assert pages(run) == ["Only synthetic"]


def test_a_modality_can_replace_a_section_and_a_plug_in_add_one(monkeypatch):
    monkeypatch.setattr(SECTIONS, "_all", dict.fromkeys([*SECTIONS, "images.pet", "scanner"]))
    assert {"images", "images.pet"} & set(outline("pet")) == {"images.pet"}
    assert {"images", "images.pet"} & set(outline("mri")) == {"images"}
    assert outline("mri")[-4:-2] == ["scanner", "per_case"]
