import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from clinrecon.core.errors import InputError
from clinrecon.core.rundir import RunDirectory
from clinrecon.io.labels import Labels, label_map
from clinrecon.io.search import Pattern, Search
from clinrecon.io.sources import read_channels, read_regions
from tests.io.builders import dicom, label_values, nifti, voxels

CHANNELS = ("t1", "t1ce")


def assert_found(search, case="case1", **options):
    image = read_channels(search.image(case, CHANNELS, condition="fast", **options), CHANNELS)
    np.testing.assert_array_equal(image.data, [voxels(0), voxels(1)])


@pytest.mark.parametrize(
    ("layout", "pattern"),
    [
        ("{case}_{channel}.nii.gz", None),
        ("fast/{case}-{channel}.nii", None),
        ("{case}/{case}_{channel}.nii.gz", None),
        ("Fast/{case}/{channel}.NII.GZ", None),
        ("{case}/fast/{channel}.nii.gz", None),
        ("HGG/rec_{case}_v2_{channel}_final.nii", "*/*{case}*{channel}*.nii"),
        ("fast/a/b/{channel}{case}.nii", "{condition}/**/{channel}{case}.nii"),
    ],
)
def test_a_file_per_channel_among_similar_names(tmp_path, layout, pattern):
    for offset, case in ((0, "case1"), (2, "case10"), (4, "showcase1")):
        for seed, channel in enumerate(CHANNELS):
            nifti(tmp_path / layout.format(case=case, channel=channel), voxels(seed + offset))
    assert_found(Search(tmp_path, pattern))


@pytest.mark.parametrize("name", ["case1.nii.gz", "fast/case1.nii.gz", "case1/case1.nii"])
def test_a_4d_file(tmp_path, name):
    nifti(tmp_path / name, np.stack([voxels(0), voxels(1)], axis=3))
    assert_found(Search(tmp_path))


def test_dicom_by_folder_and_by_series(tmp_path):
    for seed, channel in enumerate(CHANNELS):
        dicom(tmp_path / "a" / "case1" / channel.upper(), voxels(seed))
        dicom(tmp_path / "b" / "case1", voxels(seed), SeriesNumber=seed + 5, SeriesDescription=channel)
    assert_found(Search(tmp_path / "a"))
    assert_found(Search(tmp_path / "b"))
    assert_found(Search(tmp_path / "b", series={"t1": "5", "t1ce": "*ce"}))
    assert len(Search(tmp_path / "a").image("case1", CHANNELS)[0].files) == 5


def test_another_conditions_series_is_not_taken(tmp_path):
    dicom(tmp_path / "case1" / "slow", voxels())
    search = Search(tmp_path, conditions=["slow", "fast"])
    assert search.image("case1", ["image"], condition="slow")[0].path.name == "slow"
    with pytest.raises(InputError, match="no image"):
        search.image("case1", ["image"], condition="fast")


def test_the_images_of_a_run(tmp_path):
    folder = RunDirectory(tmp_path).arm("<a/b>", "fast", "mine")
    for seed, channel in enumerate(CHANNELS):
        nifti(folder / f"{channel}.nii.gz", voxels(seed))
    nifti(folder / "WT.nii.gz", label_values(1, 1))
    search = Search(tmp_path / "images")
    assert_found(search, "<a/b>", method="mine")
    sources = search.regions("<a/b>", ["WT"], condition="fast", method="mine")
    assert read_regions(sources, label_map({"WT": [7]}))["WT"].sum() == 3


@pytest.mark.parametrize(
    ("names", "pattern", "cause"),
    [
        (["case10.nii"], None, "no image"),
        (["case10.nii", "case1_2.nii"], "{case}*.nii", "no image"),
        (["slow/case1.nii"], None, "no image"),
        (["fast/case2.nii", "case1.nii"], None, "no image"),
        (["case1_t1ce.nii"], None, r"no file for t1\."),
        (["case1.nii", "case1.nii.gz"], None, "several"),
        (["case1.nii", "case1_t1.nii", "case1_t1ce.nii"], None, "several"),
        (["case1_t1.nii", "case1/t1.nii", "case1_t1ce.nii"], None, "several"),
    ],
)
def test_missing_and_ambiguous_files(tmp_path, names, pattern, cause):
    for name in names:
        nifti(tmp_path / name, voxels())
    with pytest.raises(InputError, match=cause) as caught:
        Search(tmp_path, pattern, cases=["case1", "case1_2"]).image("case1", CHANNELS, condition="fast")
    assert "case1" not in caught.value.cause


@pytest.mark.parametrize("pattern", ["all.nii", "{case}_{contrast}.nii", "/abs/{case}.nii", "a**/{case}.nii"])
def test_bad_patterns(pattern):
    with pytest.raises(ValidationError, match="a pattern must"):
        TypeAdapter(Pattern).validate_python(pattern)


@pytest.mark.parametrize("name", ["case1.nii.gz", "case1_seg.nii.gz", "case1/Mask.nii"])
def test_label_files(tmp_path, name):
    nifti(tmp_path / name, label_values(1, 2, 3))
    sources = Search(tmp_path).regions("case1", ("WT", "TC", "ET"))
    assert read_regions(sources, label_map("brats2023")).data.sum(axis=(1, 2, 3)).tolist() == [6, 4, 3]
    with pytest.raises(InputError, match=r"unknown labels \(3\)"):
        read_regions(sources, label_map("brats2017"))


def test_probabilities_are_not_labels(tmp_path):
    nifti(tmp_path / "case1.nii", label_values(1) * np.float32(0.7))
    with pytest.raises(InputError, match="whole numbers"):
        read_regions(Search(tmp_path).regions("case1", ["ROI"]), label_map("binary"))


def test_label_settings():
    validate = TypeAdapter(Labels).validate_python
    assert validate("decathlon")["TC"] == (2, 3)
    assert validate({"liver": 1}) == {"liver": (1,)}
    for bad, cause in (
        ("brats2032", "brats202"),
        ({"WT": []}, "empty region"),
        ({"WT": [0]}, "greater than 0"),
    ):
        with pytest.raises(ValidationError, match=cause):
            validate(bad)
