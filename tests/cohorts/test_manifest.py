import numpy as np
import pandas as pd
import pytest

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.core.errors import InputError
from tests.io.builders import dicom, label_values, nifti, voxels

CLEAN = """\
subject,case,t1,flair,labels,group,scan time,label
007,=1+1,s/0.nii,s/1.nii,s/seg.nii,HGG,61.5,tumour
007,<script>,s/2.nii,s/3.nii,s/seg.nii,HGG,62.25,tumour
8,third,s/0.nii,s/absent.nii,s/seg.nii,,70,none
"""


@pytest.fixture
def listed(tmp_path):
    for seed in range(4):
        nifti(tmp_path / "s" / f"{seed}.nii", voxels(seed))
    nifti(tmp_path / "s" / "seg.nii", label_values(1, 2, 4))

    def cases(text, name="manifest.csv", **settings):
        if text is not None:
            (tmp_path / name).write_text(text, encoding="utf-8")
        cohort = open_cohort(CohortSettings(path=tmp_path / name, **settings), seed=0)
        return {case.name: case for case in cohort.cases}

    return cases


def summary(cases):
    return [(c.name, c.subject, c.channels, c.regions, c.files, c.attributes) for c in cases.values()]


def test_a_manifest(listed, tmp_path):
    cases = listed(CLEAN, labels="brats2017")
    case = cases["<script>"]
    assert (case.subject, case.channels) == ("007", ("flair", "t1"))
    assert case.attributes == {"group": "HGG", "scan_time": "62.25", "label": "tumour"}
    np.testing.assert_array_equal(case.load().image.data, [voxels(3), voxels(2)])
    assert case.load().labels["WT"].sum() == 6
    with pytest.raises(InputError, match="does not exist"):
        cases["third"].load()
    assert summary(listed(None, ".", labels="brats2017")) == summary(cases)


def test_labels_other_than_one_need_a_map(listed):
    with pytest.raises(InputError, match="unknown labels"):
        listed(CLEAN)["=1+1"].load()


def test_as_a_spreadsheet_saves_it(listed, tmp_path):
    expected = summary(listed(CLEAN))
    german = CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25").replace("s/", "s\\")
    german = "\ufeffMy study\n\n" + german.replace("subject;case;t1;flair", "Subject ID;Case;T1w;FLAIR")
    assert summary(listed(german)) == expected
    listed(CLEAN.replace("=1+1", "first"))
    pd.read_csv(tmp_path / "manifest.csv", dtype=str).to_excel(tmp_path / "table.xlsx", index=False)
    assert summary(listed(None, "table.xlsx")) == summary(listed(None))


def test_repeat_scans_are_named_after_their_files(listed):
    cases = listed("patient,file,state\na,s/0.nii,stress\na,s/1.nii,rest\n")
    assert [(case.name, case.subject, case.channels) for case in cases.values()] == [
        (name, "a", ("image",)) for name in "01"
    ]


def test_one_column_may_hold_several_channels(listed, tmp_path):
    nifti(tmp_path / "both.nii", np.stack([voxels(0), voxels(1)], axis=3))
    for seed in range(2):
        dicom(tmp_path / "scan", voxels(seed), SeriesNumber=seed + 1)
    for case in listed("subject,image\na,both.nii\nb,scan\n", series={"t1": "1", "t2": "2"}).values():
        np.testing.assert_array_equal(case.load().image.data, [voxels(0), voxels(1)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("who,image\na,s/0.nii\n", "no column 'subject'"),
        ("subject,age\na,3\n", "no column names image files"),
        ("subject,image\n", "no rows"),
        ("subject,image\na,s/0.nii\n,s/1.nii\n", "row 3.*empty"),
        ("subject,image\na,s/0.nii\nA,s/1.nii\n", "row 3.*letter case"),
        ("subject,image\na,s/0.nii\na,s/0.nii\n", "row 3.*same case name"),
        ("subject,t1,T1w\na,s/0.nii,s/1.nii\n", "two columns"),
    ],
)
def test_faulty_tables(listed, text, cause):
    with pytest.raises(InputError, match=cause):
        listed(text)


@pytest.mark.parametrize("mark", ["/", "\\"])
def test_a_lone_slash_is_an_empty_cell(listed, mark):
    case = listed(f"subject,t1,flair\nP1,s/0.nii,s/1.nii\nP2,s/2.nii,{mark}\n")["P2"]
    with pytest.raises(InputError, match="channel flair is missing"):
        case.load()
