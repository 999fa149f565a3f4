import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from openpyxl import load_workbook
from scipy.ndimage import gaussian_filter

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.dicom import read_dicom
from clinrecon.io.nifti import read_nifti, write_nifti
from clinrecon.reader_study.key import Key
from clinrecon.reader_study.mri import could_show_face
from clinrecon.reader_study.workstation import dicom_path
from clinrecon.study.protocol import load_protocol
from tests.reader_study.exported import METHOD, PATIENT, export, mri_run, run_study, shared_export
from tests.synthetic_run import make_run

QUICK = "formats=[viewer]"


@pytest.fixture
def run(tmp_path_factory):
    return mri_run(tmp_path_factory.getbasetemp())


def series(made, item, number=1):
    return read_dicom(made.out / item.reader / dicom_path(item) / f"series_{number}")


def test_a_run_that_says_nothing_of_readers_gets_the_default_design(cli, tmp_path):
    run = make_run(tmp_path / "run", subjects=3, kept=2, channels=["t2"], shape=(16, 16, 3), fractions={"R4": 0.25})
    done = cli(
        "readers", "export", run.root, "--readers", "A, Dr Ø/2", "--out", tmp_path / "o", "--key", tmp_path / "k"
    )
    assert done.status == 0
    assert "2 cases in 3 arms: each reader has 7 reads, with 1 hidden repeat, in 4 rounds" in done.out
    assert "Not read, since the run kept no images of them: C003." in done.out
    assert list(Key.load(tmp_path / "k").design.questions) == ["quality", "artefacts", "confidence"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k", "o", "run"]
    for folder in sorted((tmp_path / "o").iterdir()):
        assert {path.name for path in folder.iterdir()} == {"index.html", "viewer", "dicom", "scores.xlsx"}


@pytest.mark.parametrize("modality", ["mri", "spect"])
def test_no_name_is_in_any_byte_or_path(tmp_path_factory, modality):
    made = shared_export(tmp_path_factory, modality)
    words = [word.lower() for word in (PATIENT, METHOD, "acquired", "C001", "S001", str(made.run.root))]
    for path in made.out.rglob("*"):
        content = (str(path.relative_to(made.out)).encode() + (path.read_bytes() if path.is_file() else b"")).lower()
        assert not [w for w in words for coding in ("utf-8", "utf-16-le") if w.encode(coding) in content], path


def test_codes_differ_from_export_to_export(run, tmp_path):
    first, second = (export(run, tmp_path / name, QUICK, readers=["A"]).key for name in "ab")
    assert first.export != second.export
    assert not {item.code for item in first.items} & {item.code for item in second.items}


def test_the_key_tells_what_each_series_shows_and_arms_share_scale_and_background(tmp_path_factory):
    made = shared_export(tmp_path_factory)
    assert Key.load(made.key_path) == made.key
    for name in {item.name for item in made.key.items if not item.practice}:
        plain, vendor = (made.item(name, method) for method in ("reference", METHOD))
        sharp, smooth = (series(made, item).data[0] for item in (plain, vendor))
        assert (
            plain.truth == {"abnormality": int(name[-1]) % 2 == 1} == {"abnormality": np.median(sharp[sharp > 0]) < 600}
        )
        assert np.abs(np.diff(sharp, axis=0)).max() > np.abs(np.diff(smooth, axis=0)).max()
        assert smooth[sharp > 0].mean() == pytest.approx(sharp[sharp > 0].mean(), rel=0.002)
        assert not smooth[sharp == 0].any()


def test_stress_is_read_over_rest_and_each_heart_is_scaled_to_its_own_peak(tmp_path_factory):
    made = shared_export(tmp_path_factory, "spect")
    assert {item.name: item.questions[3:-1] for item in made.key.items} == {
        "a": ("segments", "rest_segments"),
        "c": ("segments",),
    }
    plain, vendor = (series(made, made.item("a", method), 2).data for method in ("reference", METHOD))
    assert np.abs(plain - vendor).max() <= 1
    assert 950 < plain.max() < 1150


def test_the_sheet_lists_the_items_in_order_and_keeps_text_as_text(run, tmp_path):
    question = "questions={lesion: {type: finding, prompt: '=1+1'}}"
    made = export(run, tmp_path, "formats=[viewer, sheet]", question, readers=["=A1"])
    book = load_workbook(made.out / "=A1" / "scores.xlsx")
    header, *rows = book["Scores"].values
    assert header[:5] == ("round", "position", "code", "lesion", "comment")
    assert rows == [(i.round, i.position, i.code, None, None, "=A1", made.key.export, 1, "no") for i in made.key.items]
    assert "f" not in {cell.data_type for sheet in book for row in sheet.rows for cell in row}


def test_a_case_that_lacks_an_arm_is_left_out_of_all_and_named(run, tmp_path):
    copy = type(run)(shutil.copytree(run.root, tmp_path / "run"))
    shutil.rmtree(copy.arm(f"{PATIENT}2", "acquired", METHOD))
    key = export(copy, tmp_path, QUICK).key
    assert "C003" not in {item.case for item in key.items}
    assert "Not read, since an arm failed or lacks an image: C003." in key.notes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("methods=[deepvendr]", "Did you mean 'deepvendor'"),
        ("channels=[flair]", "names 'flair'"),
        ("questions=[segments]", "needs SPECT"),
        ("questions=[qualty]", "Built in are"),
        ("questions=[{abnormality: {truth: diagnose}}]", "Did you mean 'diagnosis'"),
        ("questions=[{comment: {type: likert, prompt: x}}]", "already has a column"),
        ("questions=[{quality: {truth: diagnosis}}]", "only for a question of type finding"),
        ("instructions=Is DeepVendor any good?", "names a method"),
        (f"questions=[{{quality: {{prompt: Unlike {PATIENT}3}}}}]", "names a method, condition, case"),
        ("rounds=2", "need 3 rounds"),
        ("formats=[sheet]", "need both"),
        ("washout=3", "Did you mean 'washout_days'"),
    ],
)
def test_a_faulty_design_is_refused_with_nothing_written(run, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        export(run, tmp_path, change)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("readers", "out", "key", "message"),
    [
        ("A", "out", "old/key.json", "never overwritten"),
        ("A", "out", "old/../out/A/key.json", "where readers could find it"),
        ("A", "old", "key.json", "not an empty folder"),
        ("A,a", "out", "key.json", "named twice"),
        (" ,", "out", "key.json", "need short, printable names"),
    ],
)
def test_nothing_is_overwritten_and_the_key_stays_outside(cli, run, tmp_path, readers, out, key, message):
    (tmp_path / "old").mkdir()
    (old := tmp_path / "old" / "key.json").write_text("mine")
    done = cli("readers", "export", run.root, "--readers", readers, "--out", tmp_path / out, "--key", tmp_path / key)
    assert (done.status, old.read_text(), len(list(tmp_path.rglob("*")))) == (2, "mine", 2)
    assert message in done.err


def test_a_newer_key_is_refused_by_name(tmp_path):
    (tmp_path / "key.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="format version 2"):
        Key.load(tmp_path / "key.json")


@pytest.mark.parametrize(
    ("keys", "message"),
    [({}, "nothing is measured or read"), ({"reader_study": {}, "keep_images": "none"}, "needs the images")],
)
def test_a_protocol_must_measure_or_keep_images_to_read(keys, message):
    with pytest.raises(InputError, match=message):
        load_protocol({"name": "x", "modality": "mri"} | keys)


def ball(radius_mm, *, skull=False, noise=0):
    distance = np.linalg.norm(5 * (np.indices((44, 44, 44)) - 21.5), axis=0)
    image = (distance < radius_mm) * (1 - 0.9 * skull * (np.abs(distance - radius_mm + 13) < 4))
    return Volume(
        (image + noise * np.random.default_rng(0).random(image.shape))[None].astype("f4"), np.diag([5, 5, 5, 1])
    )


def test_only_what_is_in_every_way_like_a_stripped_brain_passes_as_faceless():
    assert not could_show_face(ball(70))
    assert all(map(could_show_face, [ball(70, skull=True), ball(70, noise=0.02), ball(95)]))


@pytest.mark.real_data
def test_a_real_head_could_show_a_face_and_a_stripped_brain_cannot(data):
    assert could_show_face(read_dicom(data / "mri" / "t1_dicom"))
    assert not could_show_face(read_nifti(next((data / "brats" / "train").rglob("*flair*"))))


def test_a_head_is_cut_to_a_slab_about_its_lesion_unless_declared_faceless(tmp_path):
    head, lesion = ball(95, skull=True, noise=0.02), np.zeros((1, 44, 44, 44), np.uint8)
    lesion[0, 20:24, 20:24, 30] = 1
    for name, labels in (("ill", lesion), ("well", 0 * lesion)):
        write_nifti(tmp_path / f"{name}.nii.gz", head)
        write_nifti(tmp_path / "vendor" / f"{name}.nii.gz", Volume(gaussian_filter(head.data, 0.5), head.affine))
        write_nifti(tmp_path / f"{name}_seg.nii.gz", Volume(labels, head.affine))
    rows = ["subject,image,labels,bleed", "ill,ill.nii.gz,ill_seg.nii.gz,no", "well,well.nii.gz,well_seg.nii.gz,yes"]
    run = run_study(tmp_path, rows, "mri", cohort={"path": tmp_path / "manifest.csv", "labels": {"mass": [1]}})

    made = export(run, tmp_path / "a", "questions=[{abnormality: {truth: mass}}]", readers=["A"])
    slab = series(made, made.item("ill", METHOD))
    assert (slab.shape[2], slab.affine[2, 3]) == (5, 5 * 28)
    assert {item.name: item.truth["abnormality"] for item in made.key.items} == {"ill": True, "well": False}
    assert "Cut to a 25 mm slab" in made.key.notes[-1]

    unplaced = "questions=[{abnormality: {truth: bleed}}]"
    with pytest.raises(InputError, match="could miss its finding"):
        export(run, tmp_path / "b", unplaced)
    made = export(run, tmp_path / "c", unplaced, "faceless=true", "repeats=0", readers=["A"])
    assert series(made, made.item("ill", METHOD)).shape[2] == 44


def test_exporting_needs_no_torch():
    code = "import sys, clinrecon.reader_study.export; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
