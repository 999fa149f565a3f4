import numpy as np
import pytest
from scipy.special import ndtr

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.measures import MEASURES, Evidence


def radius(pixel):
    """Distance from the axis of a 120 mm field of view, and its affine."""
    x, y = (np.arange(-60 + size / 2, 60, size) for size in pixel)
    affine = np.diag([*pixel, 4, 1.0])
    affine[:2, 3] = x[0], y[0]
    return np.hypot(x[:, None], y)[..., None].repeat(4, axis=2), affine


def arm(pixel=(0.5, 0.5), blur=0.01, noise=0.0, **fields):
    """A disc of 100 with an insert of 160. The labels lie on another grid, and other images are blank."""
    r, affine = radius(pixel)
    image = 100 * ndtr((50 - r) / blur) + 60 * ndtr((15 - r) / blur)
    image += noise * np.random.default_rng(0).normal(size=r.shape)
    r, coarse = radius((1, 1))
    labels = Volume.stack({"insert": r < 14, "ring": (r > 25) & (r < 45), "absent": r < 0}, coarse)
    blank = Volume(np.zeros((1, *r.shape), np.float32), coarse)
    return Evidence(blank, blank, Volume(image[None].astype(np.float32), affine), **{"labels": labels} | fields)


def values(name, evidence, **settings):
    return {row.target: row.value for row in MEASURES[name](**settings).compute(evidence)}


def test_snr_cnr_and_means_of_a_known_object():
    noisy = arm(noise=4)
    assert values("snr", noisy, signal="ring") == pytest.approx({"image": 25}, 0.02)
    assert values("snr", noisy, signal="insert", noise="ring") == pytest.approx({"image": 40}, 0.02)
    assert values("snr", arm(noise=4, labels=None)) == pytest.approx({"image": (100 + 60 * 0.09) / 4}, 0.03)
    assert values("cnr", noisy, regions=["insert"]) == pytest.approx({"insert": 15}, 0.02)
    assert values("cnr", noisy, background="ring") == pytest.approx({"insert": 15}, 0.02)
    assert values("roi_mean", noisy) == pytest.approx({"insert": 160, "ring": 100}, 0.002)


@pytest.mark.parametrize("pixel", [(0.5, 0.5), (1, 1), (0.6, 1)])
@pytest.mark.parametrize("blur", [0.8, 1.5])
@pytest.mark.parametrize("noise", [0, 3])
def test_sharpness_of_a_gaussian_edge_depends_on_neither_grid_nor_noise(pixel, blur, noise):
    assert values("sharpness", arm(pixel, blur, noise)) == pytest.approx({"image": 1 / (1.683 * blur)}, 0.05)


def test_sharpness_ignores_a_masks_edge_unless_there_is_no_other():
    r, affine = radius((1, 1))
    for image in ((100 + 100 * ndtr((15 - r) / 1.5)) * (r < 50), 100 * ndtr((40 - r) / 1.5)):
        native = Volume(image[None].astype(np.float32), affine)
        assert values("sharpness", Evidence(native, native, native))["image"] == pytest.approx(0.396, 0.03)


@pytest.mark.parametrize(("text", "seconds"), [("95", 95), ("1:35", 95), ("95.5 s", 95.5), ("95,5", 95.5)])
def test_scan_time(text, seconds):
    assert values("scan_time", arm(attributes={"scan_time": text})) == {"image": seconds}


@pytest.mark.parametrize(
    ("name", "fields", "settings", "cause"),
    [
        ("scan_time", {}, {}, "no scan time"),
        ("scan_time", {"attributes": {"scan_time": "3 min"}}, {}, "not understood"),
        ("scan_time", {"attributes": {"scan_time": "1.200"}}, {}, "not understood"),
        ("roi_mean", {"labels": None}, {}, "no labels"),
        ("roi_mean", {}, {"regions": ["rign"]}, "Did you mean 'ring'"),
        ("snr", {}, {}, "no measurable noise"),
        ("snr", {}, {"signal": "absent"}, "empty"),
    ],
)
def test_what_cannot_be_measured(name, fields, settings, cause):
    with pytest.raises(InputError, match=cause):
        values(name, arm(**fields), **settings)
