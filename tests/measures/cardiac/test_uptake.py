import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.measures.cardiac.locate import locate
from clinrecon.measures.cardiac.profiles import Profile
from clinrecon.measures.cardiac.settings import MAX_MBP, PerfusionSettings
from clinrecon.measures.cardiac.space import Field, unit
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.measures.cardiac.views import standard_views
from tests.measures.cardiac.hearts import AFFINE, POINTS, Heart

FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))


@pytest.fixture(scope="module")
def ventricle():
    return locate(Heart(rv=0.5).image())


@given(st.floats(10, 30), st.floats(-4, 4), st.tuples(st.floats(-1, 1), st.floats(-1, 1), st.just(0.5)))
def test_fwhm_of_a_gaussian_sheet_in_any_direction(fwhm, offset, direction):
    normal = unit(np.array(direction))
    sheet = np.exp(-0.5 * ((POINTS @ normal - offset) * FWHM_PER_SIGMA / fwhm) ** 2)
    profile = Profile.along(Field.exact(Volume(sheet[None], AFFINE)), -40 * normal, 40 * normal)
    assert profile.fwhm_mm == pytest.approx(fwhm, rel=0.02)


def test_fwhm_of_coarse_samples_and_of_profiles_without_one():
    x = np.arange(-30.0, 31, 2)
    assert Profile(x, 1 / (1 + ((x - 0.7) / 8) ** 2)).fwhm_mm == pytest.approx(16, rel=0.02)
    bump = np.exp(-(x**2) / 50)
    for values in (bump + 1.1, x + 40, 0 * x, -bump):
        assert np.isnan(Profile(x, values).fwhm_mm)
    assert np.isnan(Profile(x, bump + 3 * np.exp(-((x - 15) ** 2) / 50), reach_mm=8).fwhm_mm)


@pytest.mark.parametrize(
    ("defect", "segments", "territory"),
    [
        ("anterior", {1, 7, 13}, "LAD"),
        ("inferior", {4, 10, 15}, "RCA"),
        ("lateral", {5, 6, 11, 12, 16}, "LCx"),
    ],
)
def test_defects_land_in_their_aha_segments(ventricle, defect, segments, territory):
    uptake = sample_uptake(Heart(defect=defect).image(), ventricle)
    means = uptake.polar.by_segment(uptake.polar.values)
    assert set(np.argsort(means)[: len(segments)] + 1) == segments
    extent = uptake.low_uptake_extent
    assert extent.pop("LV") == pytest.approx(sum(extent.values()))
    assert max(extent, key=extent.get) == territory


def test_views_have_the_standard_orientation(ventricle):
    def dark_side(defect):
        changed = Volume(Heart().image().data - Heart(defect=defect).image().data, AFFINE)
        sides = {}
        for view in standard_views(changed, ventricle):
            row, column = np.argwhere(view.pixels > 25).mean(axis=0) - 50 if view.pixels.max() > 25 else (0, 0)
            sides[view.title] = (
                ("top", "bottom")[int(row > 0)] if abs(row) > abs(column) else ("left", "right")[int(column > 0)]
            )
        return sides

    anterior, septal, apex = map(dark_side, ("anterior", "septal", "apex"))
    assert (anterior["SA mid"], anterior["VLA"]) == ("top", "top")
    assert (septal["SA mid"], septal["HLA"]) == ("left", "left")
    assert (apex["VLA"], apex["HLA"]) == ("right", "top")


def test_wall_widths_are_those_of_the_blurred_walls(ventricle):
    profiles = sample_uptake(Heart(rv=0.5).image(), ventricle).profiles
    # Walls of 10 and 8 mm under a blur of 11.3 mm FWHM, on a small background.
    assert profiles["LV"].fwhm_mm == pytest.approx(14.8, abs=1)
    assert profiles["RV"].fwhm_mm == pytest.approx(14.8, abs=1.5)
    assert "RV" not in locate(Heart().image()).lines


def test_mbp_of_known_levels_and_of_an_empty_cavity(ventricle):
    heart, core = Heart(), PerfusionSettings(cavity_margin_mm=22)
    from_axis = np.linalg.norm(np.cross(POINTS, heart.axis), axis=-1)
    cavity = (from_axis < 14) & (POINTS @ heart.axis < 22)
    assert sample_uptake(Volume(np.where(cavity, 1.0, 4)[None], AFFINE), ventricle, core).mbp == pytest.approx(
        4, rel=0.02
    )
    capped = sample_uptake(Volume(np.where(cavity, 0.0, 4)[None], AFFINE), ventricle, core).values()[0]
    assert (capped.value, capped.note) == (MAX_MBP, "capped: the cavity is empty")


def test_an_image_that_misses_the_geometry_is_refused(ventricle):
    image = Heart().image()
    with pytest.raises(InputError, match="outside the image"):
        sample_uptake(Volume(image.data[..., :20], AFFINE), ventricle)
    with pytest.raises(InputError, match="no uptake"):
        sample_uptake(Volume(0 * image.data, AFFINE), ventricle)
