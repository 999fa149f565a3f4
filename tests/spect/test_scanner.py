import numpy as np
import pytest

from clinrecon.core.errors import InputError
from clinrecon.spect.scanner import BUNDLED_SCANNER, load_scanner


def edited(tmp_path, old, new):
    path = tmp_path / "scanner.yaml"
    path.write_text(BUNDLED_SCANNER.read_text().replace(old, new, 1))
    return path


def test_bundled_scanner_has_the_published_sizes(scanner):
    assert (np.prod(scanner.projection_shape), scanner.grid.size) == (19_456, 245_000)
    assert np.diff(scanner.angles_deg).tolist() == [5, 5, 5]


def test_pinholes_surround_the_left_front_and_face_the_centre(scanner):
    views = scanner.views(0)
    np.testing.assert_allclose(views[9].position, [-150 / 2**0.5, 150 / 2**0.5, 0], atol=1e-9)
    for view in views:
        np.testing.assert_allclose(view.axes @ view.axes.T, np.eye(3), atol=1e-12)
        np.testing.assert_allclose(view.position + 150 * view.axes[2], 0, atol=1e-9)
        assert view.axes[1, 2] < 0


def test_the_gantry_turns_about_its_own_centre(scanner):
    turned = scanner.model_copy(update={"angles_deg": (0, 90), "rotation_centre_mm": (0, 50)})
    np.testing.assert_allclose(turned.views(0)[7].position, [0, 150, 0], atol=1e-9)
    np.testing.assert_allclose(turned.views(1)[7].position, [-100, 50, 0], atol=1e-9)


def test_voxel_order_agrees_with_the_affine(small):
    for axis, values in enumerate(small.grid.centres().T):
        volume = small.grid.volume(values)
        assert volume["image"][3, 5, 7] == pytest.approx((volume.affine @ (3, 5, 7, 1))[axis])


def test_digest_follows_geometry_alone(scanner, tmp_path):
    assert load_scanner(edited(tmp_path, "name: 530c-like", "name: ours")).digest == scanner.digest
    assert load_scanner(edited(tmp_path, "[0, 5,", "[0.0, 5.0,")).digest == scanner.digest
    assert load_scanner(edited(tmp_path, "focal_mm: 50", "focal_mm: 51")).digest != scanner.digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format_version: 1", "format_version: 2\nnew_key: 1", "format 2 is newer"),
        ("pitch_mm: 2.46", "pitch_mm: -1", r"line \d+.*pitch_mm"),
        ("voxel_mm", "voxel_m", "voxel_mm"),
        ("distance_mm: 150", "distance_mm: 15", "15 mm from the centre"),
        ("radius_mm: 140", "radius_mm: 14", "rim"),
    ],
)
def test_faulty_files_are_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_scanner(edited(tmp_path, old, new))
