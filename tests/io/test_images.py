import shutil
import subprocess

import h5py
import nibabel as nib
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom.uid import RLELossless

from clinrecon.core.errors import InputError
from clinrecon.io.grid import onto_grid
from clinrecon.io.images import read_image
from clinrecon.io.nifti import quantise, write_nifti
from clinrecon.io.sources import Source
from tests.io.builders import AFFINE, IDENTIFIERS, OBLIQUE, dicom, motion, nifti, volume, voxels


def refused(path, match, **options):
    with pytest.raises(InputError, match=match) as caught:
        read_image(path, **options)
    assert not any(value in str(caught.value) for value in IDENTIFIERS.values())
    assert str(path.parent) not in caught.value.cause


def test_nifti_round_trip_is_exact(tmp_path):
    image = quantise(volume(voxels() / 7, OBLIQUE))
    write_nifti(tmp_path / "a.nii.gz", image)
    back = read_image(tmp_path / "a.nii.gz")
    assert back.same_grid(image)
    np.testing.assert_array_equal(back.data, image.data)


def test_nifti_2_complex_values_and_metres(tmp_path):
    image = nib.Nifti2Image((voxels() * (0.6 + 0.8j)).astype(np.complex64), np.diag([1e-3] * 3 + [1]) @ AFFINE)
    image.header.set_xyzt_units("meter")
    nib.save(image, tmp_path / "a.nii")
    back = read_image(tmp_path / "a.nii")
    np.testing.assert_allclose(back["image"], voxels(), 1e-6)
    np.testing.assert_allclose(back.affine, AFFINE)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.h5", "a.dcm", "a.png"])
@pytest.mark.parametrize("content", [b"", b"not an image" * 60])
def test_other_content_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    refused(tmp_path / name, "is not")


@pytest.mark.parametrize("enhanced", [False, True])
def test_oblique_unsorted_dicom(tmp_path, enhanced):
    dicom(tmp_path / "deep" / "er", voxels(), OBLIQUE, enhanced=enhanced)
    (tmp_path / "notes.txt").write_text("not DICOM")
    image = read_image(tmp_path)
    np.testing.assert_array_equal(image["image"], voxels())
    np.testing.assert_allclose(image.affine, OBLIQUE, atol=1e-4)
    assert image.data.dtype == np.float32


def test_dicom_stacked_downwards_lands_on_the_same_voxels(tmp_path):
    affine = OBLIQUE @ np.diag([1, 1, -1, 1])
    dicom(tmp_path, voxels(), affine)
    np.testing.assert_array_equal(onto_grid(read_image(tmp_path), volume(voxels(), affine))["image"], voxels())


@pytest.mark.parametrize("enhanced", [False, True])
@pytest.mark.parametrize("codec", ["rle", "dcmcjpeg", "dcmcjpls"])
def test_compressed_dicom(tmp_path, codec, enhanced):
    if codec != "rle" and not shutil.which(codec):
        pytest.skip("DCMTK is not installed")
    for path in dicom(tmp_path, voxels(), enhanced=enhanced):
        if codec == "rle":
            dataset = pydicom.dcmread(path)
            dataset.compress(RLELossless)
            dataset.save_as(path)
        else:
            subprocess.run([codec, path, path], check=True)
        assert pydicom.dcmread(path).file_meta.TransferSyntaxUID.is_compressed
    np.testing.assert_array_equal(read_image(tmp_path)["image"], voxels())
    content = path.read_bytes()
    fragment = content.rindex(b"\xfe\xff\x00\xe0") + 4
    if codec != "rle":
        path.write_bytes(content[:fragment] + b"\xf0\xff\xff\x7f" + content[fragment + 4 :])
        refused(tmp_path, "truncated")
    path.write_bytes(content[:-40])
    refused(tmp_path, "truncated")


def test_series_are_chosen_by_description_or_number(tmp_path):
    dicom(tmp_path, voxels(1), SeriesNumber=3, SeriesDescription="T1 MPRAGE [std]")
    dicom(tmp_path, voxels(3), SeriesNumber=1, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    np.testing.assert_array_equal(read_image(tmp_path)["image"], voxels(1))
    dicom(tmp_path, voxels(2), SeriesNumber=30, SeriesDescription="T1 MPRAGE ID-4711")
    refused(tmp_path, r"2 series.*number 3 \(5 images\), number 30")
    refused(tmp_path, "2 series", series="t1*")
    refused(tmp_path, "no series", series="t2")
    for series, seed in (("3", 1), ("30", 2), ("*[STD]", 1)):
        np.testing.assert_array_equal(read_image(tmp_path, series=series)["image"], voxels(seed))


def test_a_copied_slice_is_ignored_and_a_missing_one_is_not(tmp_path):
    files = dicom(tmp_path, voxels())
    shutil.copy(files[0], tmp_path / "copy")
    assert read_image(tmp_path).shape == voxels().shape
    files[2].unlink()
    refused(tmp_path, "slice is missing")


@pytest.mark.parametrize("kept", [140, 400, -10])
def test_a_truncated_last_slice_is_not_dropped(tmp_path, kept):
    last = dicom(tmp_path, voxels())[-1]
    last.write_bytes(last.read_bytes()[:kept])
    refused(tmp_path, "truncated")


@pytest.mark.parametrize(
    ("affine", "elements", "cause"),
    [
        (AFFINE, {}, "several images at one position"),
        (motion((20, 0, 0)) @ AFFINE, {}, "not parallel"),
        (AFFINE, {"PatientID": "another"}, "several patients"),
    ],
)
def test_a_series_that_is_not_one_stack(tmp_path, affine, elements, cause):
    dicom(tmp_path / "a", voxels(), SeriesInstanceUID="1.2.3")
    dicom(tmp_path / "b", voxels(1), affine, SeriesInstanceUID="1.2.3", **elements)
    refused(tmp_path, cause)


@pytest.mark.real_data
def test_a_real_oblique_series_equals_simpleitk(data):
    folder = data / "mri" / "t1_dicom"
    theirs, ours = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(folder)), read_image(folder)
    np.testing.assert_array_equal(ours.slices[0], sitk.GetArrayFromImage(theirs))
    for index in ((0, 0, 0), (200, 100, 11)):
        lps = theirs.TransformIndexToPhysicalPoint(index)
        np.testing.assert_allclose((ours.affine @ (*index, 1))[:3] * (-1, -1, 1), lps, atol=0.01)


@pytest.mark.real_data
def test_nm_files_are_dispatched(data):
    assert read_image(data / "spect" / "patients" / "mps01.dcm").shape == (70, 70, 50)
    refused(data / "spect" / "parallel_projections", "projections")


def hdf5(path, **datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)
    return path


def test_hdf5_takes_its_voxel_size_from_the_header(tmp_path):
    header = (
        '<ismrmrdHeader xmlns="http://www.ismrm.org/ISMRMRD"><encoding><reconSpace>'
        "<matrixSize><x>12</x><y>10</y><z>1</z></matrixSize>"
        "<fieldOfView_mm><x>6</x><y>20</y><z>3</z></fieldOfView_mm></reconSpace></encoding></ismrmrdHeader>"
    )
    image = read_image(hdf5(tmp_path / "a.h5", reconstruction_rss=voxels().T, ismrmrd_header=header))
    np.testing.assert_array_equal(image["image"], voxels())
    np.testing.assert_allclose(image.spacing, (2, 0.5, 3))


def test_hdf5_is_laid_on_the_reference_unless_it_is_turned(tmp_path):
    array = voxels(shape=(12, 12, 5))
    reference = volume(array, OBLIQUE)
    placed = Source(hdf5(tmp_path / "a.h5", reconstruction=array.T[:, None] + 5)).read(reference)
    assert placed.same_grid(reference)
    np.testing.assert_array_equal(placed["image"], array + 5)
    for stored, cause in (
        (array.transpose(2, 0, 1), "transposed"),
        (array.T[::-1], "mirrored"),
        (array, "shape"),
    ):
        with pytest.raises(InputError, match=cause):
            Source(hdf5(tmp_path / "a.h5", reconstruction=stored)).read(reference)


def test_faulty_content(tmp_path):
    refused(hdf5(tmp_path / "a.h5", kspace=voxels()), "no image")
    refused(hdf5(tmp_path / "b.h5", reconstruction=voxels() * np.nan), "NaN")
    refused(nifti(tmp_path / "c.nii", voxels()), "1 volumes where 2", channels=("t1", "t2"))
    refused(tmp_path / "absent.nii", "does not exist")
