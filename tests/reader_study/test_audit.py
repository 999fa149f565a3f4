"""A leak of each kind is planted in a clean export, and the audit must name it."""

import os
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from openpyxl import load_workbook
from pydicom import dcmread
from pydicom.uid import RLELossless, generate_uid

from clinrecon.core.errors import InputError
from clinrecon.reader_study import folders
from clinrecon.reader_study.audit import audit
from clinrecon.reader_study.viewer import item_path
from clinrecon.reader_study.workstation import dicom_path
from tests.reader_study.exported import METHOD, PATIENT, export, mri_run, shared_export


@cache
def clean(base):
    return export(mri_run(base), base / "export_audit", "channels=[t1]", "repeats=0", "practice=0", readers=["A"])


@pytest.fixture
def made(tmp_path_factory, tmp_path):
    made = clean(tmp_path_factory.getbasetemp())
    return replace(made, out=shutil.copytree(made.out, tmp_path / "out"))


def kinds(made, *, keep_times=False, **changes):
    for path in () if keep_times else made.out.rglob("*"):
        os.utime(path, (folders.FILE_TIME,) * 2)
    return {leak.kind for leak in audit(made.out, made.key.model_copy(update=changes), made.run.read_record())}


def study(made, method=METHOD):
    return made.out / "A" / dicom_path(made.item(f"{PATIENT}1", method))


def edit(paths, change):
    for path in paths:
        change(dataset := dcmread(path))
        dataset.save_as(path)


def setting(**elements):
    return lambda dataset: [setattr(dataset, keyword, value) for keyword, value in elements.items()]


def test_a_clean_export_passes(made):
    assert kinds(made, keep_times=True) == set()


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("content", setting(SeriesDescription="t9")),
        ("content", setting(SeriesNumber=102)),
        ("content", setting(ReconstructionAlgorithm="DL")),
        ("content", setting(preamble=METHOD.encode().ljust(128, b"\0"))),
        ("content", lambda dataset: dataset.private_block(0x0019, "X", create=True).add_new(1, "US", 2)),
        ("uid", setting(SeriesInstanceUID=generate_uid(entropy_srcs=[METHOD]))),
        ("time", setting(StudyTime="101500")),
        ("window", setting(WindowWidth=900)),
        ("window", setting(RescaleSlope=37)),
        ("window", lambda dataset: setattr(dataset, "PixelData", (dataset.pixel_array * 2).tobytes())),
        ("window", lambda dataset: setattr(dataset, "PixelData", METHOD.encode() + dataset.PixelData[len(METHOD) :])),
        ("size", lambda dataset: dataset.compress(RLELossless, generate_instance_uid=False)),
        ("size", lambda dataset: setting(PixelData=np.repeat(dataset.pixel_array, 2, 0).tobytes(), Rows=40)(dataset)),
    ],
)
def test_a_leak_in_one_arms_dicom(made, kind, change):
    edit(study(made).rglob("*.dcm"), change)
    assert kinds(made) == {kind}


@pytest.mark.parametrize(
    ("kind", "elements"),
    [
        ("content", {"PatientName": PATIENT}),
        ("content", {"SeriesDescription": PATIENT}),
        ("time", {"PatientBirthDate": "19570311"}),
        ("uid", {"FrameOfReferenceUID": "2.25.315183126383497520146331297843206871234"}),
    ],
)
def test_a_leak_that_all_arms_share(made, kind, elements):
    edit([*study(made).rglob("*.dcm"), *study(made, "reference").rglob("*.dcm")], setting(**elements))
    assert kinds(made) == {kind}


def test_a_uid_that_links_the_versions_of_a_case(made):
    uid = dcmread(next(study(made, "reference").rglob("*.dcm"))).StudyInstanceUID
    edit(study(made).rglob("*.dcm"), setting(StudyInstanceUID=uid))
    assert kinds(made) == {"uid"}


def test_a_leak_in_nm_dicom(tmp_path_factory, tmp_path):
    made = shared_export(tmp_path_factory, "spect")
    made = replace(made, out=shutil.copytree(made.out, tmp_path / "out"))
    edit(made.out.rglob("*.dcm"), lambda dataset: setting(CollimatorGridName=PATIENT)(dataset[0x00540022][0]))
    assert kinds(made) == {"content"}


def test_a_telling_name(made):
    (study(made) / "series_1").rename(study(made) / "dl_1")
    assert kinds(made) == {"name"}


def test_a_stray_copy_of_the_key(made):
    shutil.copy(made.key_path, made.out / "A" / ".key")
    assert kinds(made) == {"name"}


def test_a_time_stamp(made):
    next(study(made).rglob("*.dcm")).touch()
    assert kinds(made, keep_times=True) == {"time"}


@pytest.mark.parametrize(("old", "new"), [('"sides"', '"arm": 1, "sides"'), ('"t1"', '"t2"'), ('"R"', f'"{METHOD}"')])
def test_a_hint_in_an_items_script(made, old, new):
    path = made.out / "A" / item_path(study(made).name)
    path.write_bytes(path.read_bytes().replace(old.encode("utf-16-le"), new.encode("utf-16-le")))
    assert kinds(made) == {"content"}


def test_a_hidden_worksheet(made):
    book = load_workbook(path := made.out / "A" / "scores.xlsx")
    book.create_sheet(METHOD).sheet_state = "hidden"
    book.save(path)
    assert kinds(made) == {"content"}


@pytest.mark.parametrize("order", ["by case", "by arm", "in turns", "one round", "a round per arm"])
def test_a_telling_order(made, order):
    first = [item for item in made.key.items if item.round == 1]
    rest = [item for item in made.key.items if item.round != 1]
    fewer, more = sorted(([i for i in first if i.arms[0].method == m] for m in ("reference", METHOD)), key=len)
    items = {
        "by case": sorted(first, key=lambda item: item.case) + rest,
        "by arm": fewer + more + rest,
        "in turns": [more[-1], *(item for pair in zip(fewer, more, strict=False) for item in pair), *rest],
        "one round": [item.model_copy(update={"round": 1}) for item in made.key.items],
        "a round per arm": sorted(
            (item.model_copy(update={"round": 1 + (item.arms[0].method == METHOD)}) for item in made.key.items),
            key=lambda item: item.round,
        ),
    }
    assert "order" in kinds(made, items=tuple(items[order]))


def test_an_export_whose_writer_leaks_leaves_nothing_behind(tmp_path_factory, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "score_sheet", lambda key, reader: str([i.truth for i in key.of(reader)]).encode())
    with pytest.raises(InputError, match="blinding audit"):
        export(mri_run(tmp_path_factory.getbasetemp()), tmp_path, "formats=[viewer, sheet]")
    assert not list(tmp_path.iterdir())
