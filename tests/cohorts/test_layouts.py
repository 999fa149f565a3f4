import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.core.errors import InputError
from tests.io.builders import AFFINE, IDENTIFIERS, SHAPE, dicom, label_values, motion, nifti, voxels

CONTRASTS = ("flair", "t1", "t1ce", "t2")
OLD, NEW = ("_flair", "_t1", "_t1ce", "_t2", "_seg"), ("-t2f", "-t1n", "-t1c", "-t2w", "-seg")


def cases(path, **settings):
    return open_cohort(CohortSettings(path=path, **settings), seed=0).cases


def brats(root, name, suffixes=OLD, values=(1, 2, 4), extension=".nii.gz"):
    arrays = [*map(voxels, range(4)), label_values(*values)]
    return [nifti(root / name / f"{name}{s}{extension}", a) for s, a in zip(suffixes, arrays, strict=True)]


def sizes(case):
    return case.load().labels.data.sum(axis=(1, 2, 3)).tolist()


def assert_contrasts(case):
    image = pickle.loads(pickle.dumps(case.load))().image
    assert image.channels == case.channels == CONTRASTS
    np.testing.assert_array_equal(image.data, list(map(voxels, range(4))))


def test_phantoms_do_not_depend_on_their_number_and_training_ones_are_apart():
    def cohort(count, **options):
        settings = CohortSettings(source="phantom", cases=count, shape=(32, 32, 2), channels=["t2"])
        return open_cohort(settings, seed=7, **options).cases

    few, many, training = cohort(1), cohort(3), cohort(3, training=True)
    assert few[0].simulated
    assert few[0].load().image.channels == ("t2",)
    np.testing.assert_array_equal(few[0].load().image.data, pickle.loads(pickle.dumps(many[0].load))().image.data)
    assert len({case.recipe for case in many + training}) == 6
    assert len({case.load().image.data.tobytes() for case in many + training}) == 6


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "either"),
        ({"source": "phantom", "path": "a"}, "either"),
        ({"source": "phantom", "labels": "brats2017"}, "does not apply"),
        ({"path": "a", "shape": (8, 8, 8)}, "does not apply"),
        ({"path": "a", "channels": ["t1", "t1"]}, "twice"),
    ],
)
def test_inconsistent_settings(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        CohortSettings(**settings)


@pytest.mark.parametrize(
    ("name", "suffixes", "values", "expected"),
    [
        ("Brats17_TCIA_105_1", OLD, (1, 2, 4), [6, 4, 3]),
        ("BraTS20_Training_001", OLD, (4, 2, 1), [6, 4, 1]),
        ("BraTS2021_00000", OLD, (2, 1, 4), [6, 5, 3]),
        ("BraTS-GLI-00001-000", NEW, (1, 2, 3), [6, 4, 3]),
        ("BraTS-GLI-00005-100", NEW, (1, 2, 3, 4), [6, 4, 3]),
    ],
)
def test_each_brats_release(tmp_path, name, suffixes, values, expected):
    brats(tmp_path / "HGG", name, suffixes, values, ".nii")
    (tmp_path / "HGG" / name / f"._{name}{suffixes[0]}.nii").write_text("litter")
    (case,) = cases(tmp_path)
    assert_contrasts(case)
    assert (case.name, case.regions, case.attributes) == (name, ("WT", "TC", "ET"), {"grade": "HGG"})
    assert sizes(case) == expected


@pytest.mark.parametrize(
    ("name", "suffixes", "values"),
    [
        ("Brats18_A_1_1", OLD, (1, 2, 3)),
        ("BraTS-GLI-00001-000", NEW, (1, 2, 4)),
        ("BraTS-PED-00001-000", NEW, (1, 2, 3)),
    ],
)
def test_ambiguous_labels_need_a_map(tmp_path, name, suffixes, values):
    brats(tmp_path, name, suffixes, values)
    with pytest.raises(InputError, match="`labels"):
        cases(tmp_path)[0].load()
    (case,) = cases(tmp_path, labels={"ET": [1], "ignore": [2, 3, 4]})
    assert sizes(case) == [1]
    assert case.recipe != cases(tmp_path)[0].recipe


def test_scans_of_one_patient_share_a_subject(tmp_path):
    for name in ("BraTS-GLI-00001-000", "BraTS-GLI-00001-001", "BraTS-GLI-00002-000"):
        brats(tmp_path, name, NEW, (1,))
    for name in ("Brats17_TCIA_105_1", "Brats18_TCIA08_105_1"):
        brats(tmp_path, name)
    cohort = open_cohort(CohortSettings(path=tmp_path), seed=0)
    assert "5 scans of 3 subjects" in cohort.description
    assert cohort.module == "clinrecon.cohorts.brats"
    assert len(cases(tmp_path, cases=2)) == 2


FAULTS = {
    "channel t1 is missing": lambda files: files[1].unlink(),
    "channel flair is missing": lambda files: [file.unlink() for file in files],
    "truncated": lambda files: files[0].write_bytes(files[0].read_bytes()[:500]),
    "NaN": lambda files: nifti(files[2], voxels() * np.nan),
    "blank": lambda files: nifti(files[2], voxels() * 0),
    "channel t2 and channel flair differ in affine": lambda f: nifti(f[3], voxels(), motion(shift=(1, 0, 0)) @ AFFINE),
    "differ in shape": lambda files: nifti(files[3], voxels()[1:]),
    "the labels and channel flair differ": lambda files: nifti(files[4], label_values(1), np.eye(4)),
    "unknown labels": lambda files: nifti(files[4], label_values(1, 7)),
    "label file is missing": lambda files: files[4].unlink(),
    "2 files could be": lambda files: nifti(files[0].with_suffix(""), voxels()),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_case_is_listed_and_fails_alone(tmp_path, cause):
    brats(tmp_path, "Brats18_A_1_1")
    FAULTS[cause](brats(tmp_path, "Brats18_A_2_1"))
    good, bad = cases(tmp_path)
    assert_contrasts(good)
    with pytest.raises(InputError, match=cause) as caught:
        pickle.loads(pickle.dumps(bad.load))()
    assert bad.name in caught.value.where
    assert bad.name not in caught.value.cause
    assert all(file.is_file() for file in bad.files)


def test_files_in_another_axis_order_or_on_another_grid(tmp_path):
    files = brats(tmp_path, "a")
    nifti(files[1], voxels(1).transpose(1, 0, 2), AFFINE[:, [1, 0, 2, 3]])
    assert_contrasts(cases(tmp_path)[0])
    nifti(files[3], np.pad(voxels(3), 1), AFFINE @ motion(shift=(-1, -1, -1)))
    assert_contrasts(cases(tmp_path, resample=True)[0])


def test_chosen_channels_and_no_labels(tmp_path):
    brats(tmp_path, "a")[1].unlink()
    (case,) = cases(tmp_path, channels=["t2", "flair"], use_labels=False)
    np.testing.assert_array_equal(case.load().image.data, [voxels(3), voxels(0)])
    assert (case.load().labels, case.regions, len(case.files)) == (None, (), 2)
    with pytest.raises(InputError, match="Did you mean 'flair'"):
        cases(tmp_path, channels=["flare"])


def test_decathlon(tmp_path):
    nifti(tmp_path / "imagesTr" / "BRATS_001.nii.gz", np.stack(list(map(voxels, range(4))), axis=3))
    nifti(tmp_path / "labelsTr" / "BRATS_001.nii.gz", label_values(1, 2, 3))
    (tmp_path / "imagesTr" / "._BRATS_001.nii.gz").write_text("litter")
    assert sizes(cases(tmp_path)[0]) == [6, 5, 3]
    described = {
        "modality": {"0": "FLAIR", "1": "T1w", "2": "t1gd", "3": "T2w"},
        "labels": {"0": "background", "1": "edema", "2": "non-enhancing tumor", "3": "enhancing tumour"},
    }
    (tmp_path / "dataset.json").write_text(json.dumps(described))
    (case,) = cases(tmp_path)
    assert_contrasts(case)
    assert sizes(case) == [6, 5, 3]
    (tmp_path / "dataset.json").write_text(json.dumps(described | {"labels": {"1": "a", "2": "b", "3": "c"}}))
    assert sizes(cases(tmp_path)[0]) == [1, 2, 3]


def test_a_folder_of_single_files(tmp_path):
    for number in (10, 2):
        nifti(tmp_path / "scans" / f"p.{number}_t1.nii.gz", voxels(number))
        nifti(tmp_path / "masks" / f"p.{number}_t1_mask.nii", label_values(1, 1))
    listed = cases(tmp_path / "scans")
    assert [(case.name, case.channels) for case in listed] == [
        ("p.2_t1", ("image",)),
        ("p.10_t1", ("image",)),
    ]
    np.testing.assert_array_equal(listed[1].load().image["image"], voxels(10))
    assert sizes(cases(tmp_path / "scans", labels_path=tmp_path / "masks")[0]) == [3]
    for mask in (tmp_path / "masks").iterdir():
        mask.rename(tmp_path / "scans" / mask.name)
    assert list(map(sizes, cases(tmp_path / "scans"))) == [[3], [3]]


def test_nothing_to_list(tmp_path):
    for path, cause in ((tmp_path, "no cases"), (tmp_path / "absent", "does not exist")):
        with pytest.raises(InputError, match=cause):
            cases(path)
    nifti(tmp_path / "a.nii", voxels())
    nifti(tmp_path / "A.nii.gz", voxels())
    with pytest.raises(InputError, match="same name"):
        cases(tmp_path)


def test_bids(tmp_path):
    for subject, session in (("01", "pre"), ("01", "post"), ("02", "pre")):
        name, folder = f"sub-{subject}_ses-{session}", tmp_path / f"sub-{subject}" / f"ses-{session}" / "anat"
        for seed, suffix in enumerate(("FLAIR", "acq-std_T1w", "ce-gad_T1w", "T2w", "part-phase_T2w")):
            nifti(folder / f"{name}_{suffix}.nii.gz", voxels(seed))
        nifti(tmp_path / "derivatives" / f"sub-{subject}" / f"{name}_desc-x_dseg.nii.gz", label_values(1))
    nifti(folder / f"{name}_acq-fast_T1w.nii.gz", voxels(9))
    nifti(folder / f"{name}_PDw.nii.gz", voxels(9))
    (tmp_path / "participants.tsv").write_text("participant_id\tage\nsub-01\t61\nsub-02\tn/a\n")
    listed = cases(tmp_path, labels_path=tmp_path / "derivatives", labels_pattern="**/{case}_*dseg.nii.gz")
    assert [case.subject for case in listed] == ["sub-01", "sub-01", "sub-02"]
    assert [case.attributes for case in listed[1:]] == [{"age": "61", "session": "pre"}, {"session": "pre"}]
    assert_contrasts(listed[0])
    assert sizes(listed[0]) == [1]
    with pytest.raises(InputError, match="2 files could be channel t1"):
        listed[2].load()
    assert_contrasts(cases(tmp_path, series={"t1": "*acq-std*"})[2])


def test_bids_runs_are_repeat_scans(tmp_path):
    for run in (1, 2):
        nifti(tmp_path / "sub-01" / "anat" / f"sub-01_run-{run}_T1w.nii", voxels(run))
    assert [(c.name, c.subject) for c in cases(tmp_path)] == [(f"sub-01_run-{n}", "sub-01") for n in (1, 2)]


def test_dicom_folders(tmp_path):
    for name, patient in (("a", "ID-4711"), ("b", "other"), ("c", "ID-4711")):
        for seed, channel in enumerate(CONTRASTS):
            options = {"SeriesNumber": seed + 1, "SeriesDescription": f"ax {channel}", "PatientID": patient}
            dicom(tmp_path / name / "study", voxels(seed), enhanced=name == "b", **options)
    cohort = open_cohort(CohortSettings(path=tmp_path, series={c: f"*{c}" for c in CONTRASTS}), seed=0)
    assert [(case.name, case.subject) for case in cohort.cases] == [("a", "a"), ("b", "b"), ("c", "a")]
    for case in cohort.cases:
        assert_contrasts(case)
    assert not any(value in repr(cohort) for value in IDENTIFIERS.values())
    with pytest.raises(InputError, match="4 series"):
        cases(tmp_path)[0].load()


def test_dicom_subfolders_named_after_contrasts(tmp_path):
    for name in "ab":
        for seed, channel in enumerate(CONTRASTS):
            dicom(tmp_path / name / channel.upper(), voxels(seed))
    assert [case.subject for case in cases(tmp_path)] == ["a", "b"]
    (alone,) = cases(tmp_path / "a")
    assert_contrasts(alone)
    (series,) = cases(tmp_path / "a" / "T2")
    assert series.load().image.shape == SHAPE


@pytest.mark.real_data
def test_real_cohorts(data):
    listed = cases(data / "brats" / "test")
    assert len(listed) == 8
    assert listed[0].load().labels.shape == (240, 240, 155)
    spect = cases(data / "spect" / "patients")
    assert [case.load().image.channels for case in spect] == [("image",)] * 6


def test_no_torch_is_imported():
    code = (
        "import sys; from clinrecon.cohorts import LAYOUTS, PHANTOMS\n"
        "from clinrecon.measures import MEASURES\n"
        "import clinrecon.io.intensity, clinrecon.io.registration\n"
        "[LAYOUTS[name] for name in LAYOUTS], PHANTOMS['brain']\n"
        "[MEASURES[name] for name in ('ssim', 'dice', 'lesionwise', 'snr')]\n"
        "assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
