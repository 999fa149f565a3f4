import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from clinrecon.core.errors import InputError
from clinrecon.core.record import RunRecord
from clinrecon.core.rundir import MEASUREMENT_COLUMNS, RunDirectory
from clinrecon.io.dicom_writing import SeriesLabel
from clinrecon.io.images import read_image
from clinrecon.io.nifti import write_nifti
from clinrecon.io.nm_writer import write_nm
from clinrecon.study.examine import is_simulated
from clinrecon.study.normals import build_normals
from clinrecon.study.quantify import quantify
from clinrecon.study.scan_list import Scan, list_scans
from tests.measures.cardiac.hearts import Heart


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """Six normal subjects at stress and five at rest; one patient with a reversible defect; and no heart."""
    folder = tmp_path_factory.mktemp("scans")
    rows = ["Subject;Image;State;Normal"]
    for number, state in enumerate(["stress"] * 6 + ["rest"] * 5):
        write_nifti(folder / f"n{number}.nii.gz", Heart(radius=24 + number % 6, seed=number).image())
        rows.append(f"Jones{number % 6};n{number}.nii.gz;{state.title()};yes")
    for state, defect in (("stress", "inferior"), ("rest", "")):
        image = Heart(defect=defect, seed=20).image()
        write_nm(folder / f"Smith_{state}.dcm", image, label=SeriesLabel("Smith"), attributes={"state": state})
        rows.append(f"Smith;Smith_{state}.dcm;;no")
    write_nifti(folder / "Brown.nii.gz", Heart(wall=0, gut=2).image())
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def limits(scans):
    result = build_normals([], out=scans / "limits.json", source="patients", manifest=scans / "manifest.csv")
    assert sorted(result.subjects.values()) == [5, 6]
    assert "Jones" not in (scans / "limits.json").read_text()
    return scans / "limits.json"


def test_a_stress_and_rest_pair_against_limits(cli, scans, limits, tmp_path):
    images = [scans / name for name in ("Smith_stress.dcm", "Smith_rest.dcm", "n0.nii.gz")]
    done = cli("quantify", *images, "--manifest", scans / "manifest.csv", "--limits", limits, "--out", tmp_path)
    assert done.status == 0
    assert "5 normal subjects, leaving out this one" in done.out
    table = pd.read_csv(tmp_path / "measurements.csv")
    assert tuple(table) == MEASUREMENT_COLUMNS
    value = table.set_index(["case", "target", "metric"])["value"]
    assert value["Smith_stress", "LV", "defect_extent"] == pytest.approx(24, abs=3)
    assert value["Smith_stress", "RCA", "defect_extent"] > 18
    assert value["Smith_rest", "LV", "srs"] == 0
    assert value["Smith_stress", "LV", "sds"] == value["Smith_stress", "LV", "sss"] >= 12
    assert ("n0", "LV", "sds") not in value.index.tolist()
    assert read_image(tmp_path / "images/Smith_rest/myocardium.nii.gz").same_grid(read_image(images[1]))
    pdf = "".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    for text in (
        pdf,
        (tmp_path / "report.html").read_text(),
        (tmp_path / "images/Smith_rest/perfusion.svg").read_text(),
    ):
        assert "C002" in text
        assert "Smith" not in text


def test_failures_are_listed_and_a_rerun_leaves_nothing_stale(cli, scans, tmp_path):
    out, image = tmp_path / "out", tmp_path / "Brown.nii.gz"
    write_nifti(image, Heart().image())
    assert cli("quantify", image, "--out", out).status == 0
    (out / "notes.txt").write_text("mine")
    (tmp_path / "Green.dcm").write_text("not an image")
    done = cli("quantify", scans / "Brown.nii.gz", tmp_path / "Green.dcm", scans / "n1.nii.gz", "--out", out)
    assert done.status == 1
    assert "Brown.nii.gz: no left ventricle was found" in done.err
    assert pd.read_csv(out / "failures.csv")["stage"].tolist() == ["locate", "read"]
    assert set(pd.read_csv(out / "measurements.csv")["case"]) == {"n1"}
    assert [folder.name for folder in (out / "images").iterdir()] == ["n1"]
    assert (out / "notes.txt").exists()
    html = (out / "report.html").read_text()
    assert "C001: no left ventricle" in html
    assert "Brown" not in html


def test_phantom_limits_leave_a_patient_with_the_other_measures(cli, scans, tmp_path):
    limits, normals = tmp_path / "limits.json", [scans / f"n{number}.nii.gz" for number in range(5)]
    assert cli("normals", *normals, "--source", "phantoms", "--out", limits).status == 0
    result = quantify([scans / "n7.nii.gz"], out=tmp_path / "out", limits=limits)
    assert set(result.measurements["metric"]) == {"mbp", "fwhm_mm", "low_uptake_extent", "segment_uptake"}
    assert "never applied to patients" in result.directory.html.read_text()
    result = quantify([scans / "n7.nii.gz"], out=tmp_path / "out", limits=limits, source="phantoms")
    assert "summed_score" in set(result.measurements["metric"])
    assert "Simulated" in result.directory.html.read_text()


def test_an_override_from_the_settings_file(cli, scans, tmp_path):
    heart, settings = Heart(radius=24), tmp_path / "settings.yaml"
    settings.write_text(f"overrides:\n  n0: {{apex: {heart.apex.tolist()}, base: {heart.base.tolist()}}}")
    done = cli("quantify", scans / "n0.nii.gz", "--settings", settings, "--out", tmp_path / "out")
    assert "given by the user" in done.out
    saved = json.loads((tmp_path / "out/images/n0/ventricle.json").read_text())
    np.testing.assert_allclose(saved["apex"], heart.apex, atol=1e-5)
    done = cli("quantify", scans / "n1.nii.gz", "--settings", settings, "--out", tmp_path / "out")
    assert (done.status, "an override names no case" in done.err) == (2, True)


def test_bad_input_writes_nothing(cli, scans, tmp_path):
    out, good = tmp_path / "out", scans / "n0.nii.gz"
    (tmp_path / "newer.json").write_text('{"format_version": 99}')
    (tmp_path / "cut.nii.gz").write_bytes(good.read_bytes()[:500])
    for arguments, message in (
        (["quantify"], "there is no image"),
        (["quantify", good, tmp_path / "absent.dcm"], "does not exist"),
        (["quantify", tmp_path / "cut.nii.gz"], "truncated"),
        (["quantify", good, "--limits", tmp_path / "newer.json"], "version 99 is newer"),
        (["quantify", good, "--limits", good], "not a readable file of normal limits"),
        (["quantify", scans / "Brown.nii.gz", "--manifest", scans / "manifest.csv"], "no row for this image"),
        (["normals", good, "--source", "patients"], "limits need 5 normal subjects"),
    ):
        done = cli(*arguments, "--out", out)
        assert (done.status, message in done.err, out.exists()) == (2, True, False), done.err


def test_other_files_and_studies_are_not_overwritten(scans, tmp_path):
    RunDirectory(tmp_path).write_record(RunRecord(name="study", simulated=True))
    with pytest.raises(InputError, match="holds a result of 'clinrecon run'"):
        quantify([scans / "n0.nii.gz"], out=tmp_path)
    with pytest.raises(InputError, match="no file of limits"):
        build_normals([scans], out=tmp_path / "run.json", source="patients")
    assert is_simulated(Scan(tmp_path / "images/a/reference/image.nii.gz", "a", "a"), "patients")


def test_clashing_file_names_take_their_folders(tmp_path):
    for name in ("a/scan.dcm", "b/scan.dcm", "b/notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [scan.name for scan in list_scans([tmp_path, tmp_path / "a/scan.dcm"])] == ["a_scan", "b_scan"]


@pytest.mark.parametrize(
    ("row", "message"), [("a,a.dcm,strees", "Did you mean 'stress'"), ("a,b.dcm,rest", "0 existing files")]
)
def test_a_faulty_manifest_row_is_named(tmp_path, row, message):
    (tmp_path / "a.dcm").touch()
    (tmp_path / "table.csv").write_text(f"subject,image,state\n{row}\n")
    with pytest.raises(InputError, match=f"case a: .*{message}"):
        list_scans([], tmp_path / "table.csv")


def test_no_other_command_overwrites_its_result(cli, scans, tmp_path):
    cli("quantify", scans / "n0.nii.gz", "--out", tmp_path)
    written = (tmp_path / "report.html").read_bytes()
    assert cli("report", tmp_path).status == cli("run", "spect_patients", "--out", tmp_path).status == 2
    assert (tmp_path / "report.html").read_bytes() == written


def test_a_file_without_orientation_is_never_measured(cli, scans, tmp_path):
    image = nib.load(scans / "n0.nii.gz")
    nib.save(nib.Nifti1Image(image.get_fdata(), None), tmp_path / "bare.nii")
    assert "could be mirrored" in cli("quantify", tmp_path / "bare.nii", "--out", tmp_path / "one").err
    assert (
        "could be mirrored"
        in cli("run", "spect_patients", "--data", tmp_path / "bare.nii", "--out", tmp_path / "two").err
    )
