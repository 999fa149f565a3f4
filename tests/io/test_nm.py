import shutil
import subprocess

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from pydicom.sr.codedict import codes
from scipy.spatial.transform import Rotation

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import read_nifti
from clinrecon.io.nm import read_nm
from clinrecon.io.nm_attributes import nm_attributes
from clinrecon.io.nm_writer import write_nm


def volume(angles=(0, 0, 0), spacing=(4, 3, -5)):
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * spacing
    affine[:3, 3] = 12.5, -40, 300
    return Volume(np.random.default_rng(0).integers(0, 3000, (1, 6, 5, 4)).astype(np.float32), affine)


def as_simpleitk_reads(path):
    image = sitk.ReadImage(path)
    affine = np.eye(4)
    affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    affine[:3, 3] = image.GetOrigin()
    return Volume(sitk.GetArrayFromImage(image).T[None], np.diag([-1, -1, 1, 1]) @ affine)


@pytest.fixture
def edited(tmp_path):
    def write(**elements):
        path = tmp_path / "scan.dcm"
        write_nm(path, volume())
        dataset = pydicom.dcmread(path)
        for keyword, value in elements.items():
            setattr(dataset, keyword, value)
        dataset.save_as(path)
        return path

    return write


@given(st.tuples(*[st.integers(-180, 180)] * 3), st.sampled_from([-5, 2.5]))
def test_both_readers_recover_any_grid(tmp_path_factory, angles, step):
    path, original = tmp_path_factory.mktemp("nm") / "scan.dcm", volume(angles, (4, 3, step))
    write_nm(path, original)
    for read in (read_nm(path), as_simpleitk_reads(path)):
        assert read.same_grid(original)
        np.testing.assert_array_equal(read.data, original.data)


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="needs dicom3tools")
@pytest.mark.parametrize("scale", [1, 1e-3])
def test_written_files_are_valid_and_keep_their_scale(tmp_path, scale):
    path, original = tmp_path / "scan.dcm", volume((20, 30, 40))
    attributes = {"state": "stress", "position": "prone", "sex": "female"}
    write_nm(path, Volume(original.data * scale, original.affine), attributes=attributes)
    checked = subprocess.run(["dciodvfy", path], capture_output=True, text=True)
    assert checked.returncode == 0
    assert checked.stderr.split() == ["NMImage"]
    np.testing.assert_allclose(read_nm(path).data, original.data * scale, atol=0.05 * scale)
    assert nm_attributes(path) == attributes
    posture = pydicom.dcmread(path).PatientOrientationCodeSequence[0]
    assert posture.CodeValue == codes.SCT.Recumbent.value
    assert posture.PatientOrientationModifierCodeSequence[0].CodeValue == codes.SCT.Prone.value


@pytest.mark.parametrize("syntax", [pydicom.uid.RLELossless, pydicom.uid.DeflatedExplicitVRLittleEndian])
def test_compressed_files(edited, syntax):
    dataset = pydicom.dcmread(path := edited())
    if syntax.is_compressed:
        dataset.compress(syntax)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path)
    np.testing.assert_array_equal(read_nm(path).data, volume().data)


@pytest.mark.parametrize("signed", [0, 1])
@pytest.mark.parametrize("bits", [12, 16])
def test_stored_values_are_pydicoms(edited, signed, bits):
    content = np.random.default_rng(0).bytes(240)
    path = edited(PixelData=content, PixelRepresentation=signed, BitsStored=bits, HighBit=bits - 1)
    np.testing.assert_array_equal(read_nm(path).slices[0], pydicom.dcmread(path).pixel_array)


def test_a_sheared_grid_is_not_written(tmp_path):
    sheared = volume()
    sheared.affine[0, 1] = 1
    with pytest.raises(InputError, match="sheared"):
        write_nm(tmp_path / "scan.dcm", sheared)


def test_gated_frames_are_summed_in_any_order_without_rejected_beats(edited):
    rng = np.random.default_rng(1)
    frames = rng.integers(0, 30000, (2, 3, 4, 5, 6)).astype("<i2")
    order = rng.permutation(24)
    interval, slot, index = (np.indices((2, 3, 4)).reshape(3, -1)[:, order] + 1).tolist()
    path = edited(
        ImageType=["ORIGINAL", "PRIMARY", "RECON GATED TOMO", "EMISSION"],
        NumberOfFrames=24,
        NumberOfTimeSlots=3,
        RRIntervalVector=interval,
        TimeSlotVector=slot,
        SliceVector=index,
        PixelData=frames.reshape(24, 5, 6)[order].tobytes(),
    )
    np.testing.assert_array_equal(read_nm(path).slices[0], frames[0].sum(axis=0))


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ({"ImageType": ["ORIGINAL", "PRIMARY", "TOMO", "EMISSION"]}, "holds projections"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "RECON TOMO", "TRANSMISSION"]}, "attenuation map"),
        ({"Modality": "CT"}, "not a nuclear medicine"),
        ({"DetectorInformationSequence": []}, "ImageOrientationPatient is missing"),
        ({"SpacingBetweenSlices": None}, "SpacingBetweenSlices is missing"),
        ({"SpacingBetweenSlices": 0}, "spacing is invalid"),
        ({"SliceVector": [1, 2, 2, 4]}, "every slice"),
        ({"SliceVector": [1, 2]}, "every frame"),
    ],
)
def test_what_is_no_volume_is_refused_by_name(edited, elements, message):
    with pytest.raises(InputError, match=message):
        read_nm(edited(**elements))


def test_every_truncation_is_a_message(edited):
    path = edited()
    content = path.read_bytes()
    for length in range(0, len(content), 23):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"scan\.dcm"):
            read_nm(path)


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        ({"ImageID": "ReconStress-1", "SeriesDescription": "Rest/Stress Smith"}, {"state": "stress"}),
        ({"SeriesDescription": "Rest/Stress"}, {}),
        ({"SeriesDescription": "REST_IRAC"}, {"state": "rest", "correction": "attenuation"}),
        (
            {"CorrectedImage": ["UNIF", "COR"], "PatientPosition": "FFP"},
            {"correction": "none", "position": "prone"},
        ),
        ({"ConvolutionKernel": "3DOSEM 4i8s"}, {"reconstruction": "osem"}),
    ],
)
def test_attributes_use_a_fixed_vocabulary(edited, elements, expected):
    assert nm_attributes(edited(**elements)) == expected


@pytest.mark.real_data
def test_real_scans(data):
    for path in (data / "spect/patients").glob("*.dcm"):
        ours, theirs = read_nm(path), as_simpleitk_reads(path)
        assert ours.same_grid(theirs)
        np.testing.assert_array_equal(ours.data, theirs.data)
        assert nm_attributes(path) == {"state": "rest", "position": "supine"}
    mask = read_nifti(data / "spect/masks/mps01_lvmask.nii.gz")
    assert read_nm(data / "spect/patients/mps01.dcm").same_grid(mask)
    with pytest.raises(InputError, match="holds projections"):
        read_nm(data / "spect/parallel_projections/stress_projections.dcm")
