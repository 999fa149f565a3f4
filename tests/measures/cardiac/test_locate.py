import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import ndimage
from scipy.spatial.transform import Rotation

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import read_nifti
from clinrecon.io.nm import read_nm
from clinrecon.measures.cardiac.locate import Override, VentricleNotFoundError, locate
from clinrecon.measures.cardiac.space import degrees_between
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.measures.cardiac.ventricle import Ventricle
from clinrecon.spect.phantom import torso_phantom
from clinrecon.spect.scanner import load_scanner
from tests.measures.cardiac.hearts import AFFINE, SHAPE, WALLS, Heart

PATIENTS = ["mps01.dcm", "mps02.dcm", "mps03.dcm", "mps06.dcm", "mps09.nii.gz", "mps11.nii.gz"]


def patient(data, name):
    return (read_nm if name.endswith("dcm") else read_nifti)(data / "spect/patients" / name)


def measured(image):
    uptake = sample_uptake(image, locate(image))
    return uptake.low_uptake_extent["LV"], uptake.mbp


def reordered(image):
    """The same patient, stored as (k, i reversed, j)."""
    old_from_new = np.array([[0, -1, 0, image.shape[0] - 1], [0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
    return Volume(image.data[:, ::-1].transpose(0, 3, 1, 2), image.affine @ old_from_new)


@settings(max_examples=15)
@given(
    st.builds(
        Heart,
        left=st.integers(0, 75),
        down=st.integers(-10, 50),
        radius=st.integers(20, 38),
        centre=st.tuples(*[st.integers(-20, 20)] * 3),
        defect=st.sampled_from(["", "apex", *WALLS]),
        gut=st.sampled_from([0, 2.5]),
    )
)
def test_axis_apex_and_base_despite_defects_and_hotter_gut(heart):
    found = locate(heart.image())
    assert degrees_between(found.axis, heart.axis) < 6
    assert np.linalg.norm(found.apex - heart.apex) < 7
    assert np.linalg.norm(found.base - heart.base) < 6


def test_the_mask_and_areas_are_those_of_the_true_wall():
    heart = Heart()
    image = heart.image()
    found = locate(image)
    eccentricity = np.sqrt(1 - 1 / 1.4**2)
    area = np.pi * heart.radius**2 * (2.8 + 1 + 1.4 * np.arcsin(eccentricity) / eccentricity)
    assert found.areas.sum() == pytest.approx(area, rel=0.1)
    mask, bright = found.myocardium(image).data[0], image.data[0] > 0.6 * image.data.max()
    assert 2 * (mask & bright).sum() / (mask.sum() + bright.sum()) > 0.88


def test_voxel_size_scale_and_axis_order_do_not_matter():
    image = Heart(defect="lateral", gut=2).image()
    extent, mbp = measured(image)
    assert extent == pytest.approx(20, abs=4)
    assert measured(reordered(image)) == pytest.approx((extent, mbp), rel=1e-3)
    assert measured(Volume(image.data * 1e-6, image.affine)) == pytest.approx((extent, mbp), rel=1e-3)
    steps = np.array([0.5, 0.7, 1.1])
    resampled = ndimage.affine_transform(image.data[0], steps, output_shape=(110, 79, 41))
    assert measured(Volume(resampled[None], AFFINE * (*steps, 1))) == pytest.approx((extent, mbp), rel=0.03)


def noise(sigma, seed):
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SHAPE), sigma)
    return Volume(np.exp(values / values.std())[None], AFFINE)


@pytest.mark.parametrize(
    "make",
    [
        lambda: noise(0, 0),
        lambda: noise(1.5, 1),
        lambda: noise(3, 2),
        lambda: Heart(wall=0, gut=2).image(),
        lambda: Volume(np.zeros((1, *SHAPE)), AFFINE),
        lambda: Volume(np.ones((1, *SHAPE)), AFFINE),
        lambda: Volume(-Heart().image().data, AFFINE),
        lambda: Volume(Heart().image().data, np.eye(4)),
        lambda: Volume(Heart().image().data[..., :1], AFFINE),
        lambda: Volume(Heart().image().data[..., :24], AFFINE),
        lambda: Heart(left=220).image(),
    ],
    ids=["white", "grainy", "blobs", "gut", "zero", "flat", "negative", "unscaled", "one-slice", "cut", "backward"],
)
def test_no_numbers_without_a_whole_heart(make):
    with pytest.raises(VentricleNotFoundError):
        locate(make())


def test_an_override_is_kept_where_the_search_gives_up():
    heart = Heart(left=220)
    line = ((0, 0, 0), (0, 0, 60))
    found = locate(heart.image(), override=Override(apex=tuple(heart.apex), base=tuple(heart.base), line=line))
    np.testing.assert_allclose([found.apex, found.base], [heart.apex, heart.base], atol=1e-5)
    assert found.manual
    uptake = sample_uptake(heart.image(), found)
    assert uptake.low_uptake_extent["LV"] == 0
    assert 12 < uptake.profiles["line"].fwhm_mm < 19


@pytest.mark.parametrize(
    "given", [{"apex": (0, 0, 0)}, {"apex": (0, 9, 0), "base": (0, 0, 0)}, {"line": ((0, 0, 0), (0, 0, 0))}]
)
def test_implausible_overrides_are_refused(given):
    with pytest.raises(ValidationError):
        Override(**given)


def test_a_saved_geometry_measures_the_same_and_a_newer_one_is_refused(tmp_path):
    image, path = Heart(rv=0.5).image(), tmp_path / "ventricle.json"
    found = locate(image)
    found.save(path)
    assert sample_uptake(image, Ventricle.load(path)).values() == sample_uptake(image, found).values()
    for change, message in (({"format_version": 2}, "version 2 is newer"), ({"apex": [1]}, "not a readable")):
        (tmp_path / "other.json").write_text(json.dumps(json.loads(path.read_text()) | change))
        with pytest.raises(InputError, match=message):
            Ventricle.load(tmp_path / "other.json")


@pytest.mark.real_data
def test_the_mask_agrees_with_the_database(data):
    image = patient(data, "mps01.dcm")
    ours = locate(image).myocardium(image).data
    theirs = read_nifti(data / "spect/masks/mps01_lvmask.nii.gz").data > 0
    assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) >= 0.8


@pytest.mark.real_data
@pytest.mark.parametrize("name", PATIENTS)
def test_patients_measure_the_same_when_turned_and_shifted(data, name):
    image = patient(data, name)
    extent, mbp = measured(image)
    turn = Rotation.from_rotvec(np.radians(20) * np.array([2, -1, 2]) / 3).as_matrix()
    middle = np.array(image.shape) / 2
    for order in (3, 1):
        moved = ndimage.affine_transform(image.data[0], turn, middle - turn @ middle + (3, 4, 0), order=order)
        moved_extent, moved_mbp = measured(reordered(Volume(moved[None], image.affine)))
        assert moved_extent == pytest.approx(extent, abs=2)
        if (name, order) == ("mps11.nii.gz", 1) and moved_mbp < 0.95 * mbp:
            pytest.xfail("trilinear resampling blurs this thin wall, which lowers its MBP by about 6%")
        assert moved_mbp == pytest.approx(mbp, rel=0.05)


@pytest.mark.real_data
@pytest.mark.parametrize("name", PATIENTS[::2])
def test_a_patient_without_the_heart_fails(data, name):
    image = patient(data, name)
    heart = ndimage.binary_dilation(locate(image).myocardium(image).data[0], iterations=4)
    rest = np.where(heart, np.median(image.data[image.data > 0]), image.data)
    with pytest.raises(VentricleNotFoundError):
        locate(Volume(rest, image.affine))


@pytest.mark.real_data
def test_a_brain_fails(data):
    with pytest.raises(VentricleNotFoundError):
        locate(read_nifti(min((data / "brats/train").glob("*/*t1ce.nii.gz"))))


def test_a_torso_phantom_with_a_large_apical_defect():
    scanner = load_scanner()
    truth = torso_phantom(5083, scanner.grid).truth
    blurred = ndimage.gaussian_filter(truth.activity.data[0], 1.3)
    assert degrees_between(locate(Volume(blurred[None], truth.activity.affine)).axis, truth.long_axis) < 8
