import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from clinrecon.core.errors import InputError
from clinrecon.spect.phantom import TorsoSettings, subject_sex, torso_phantom


def positions(scanner, mask):
    return scanner.grid.centres()[mask.ravel(order="F")]


@settings(max_examples=12)
@given(st.integers(0, 2**33))
def test_the_truth_describes_the_voxels(scanner, seed):
    truth = torso_phantom(seed, scanner.grid, defect=True).truth
    regions, activity, (defect,) = truth.regions, truth.activity["image"], truth.defects
    assert truth.sex == subject_sex(seed)
    assert scanner.shown()[regions["LV"].ravel(order="F")].all()

    right, front, _ = truth.long_axis
    assert right < 0 < front
    assert truth.anterior[2] > 0.8
    septal = np.cross(truth.long_axis, truth.anterior)
    assert septal[0] > 0
    assert (positions(scanner, regions["RV"]).mean(axis=0) - truth.centre) @ septal > 20

    wall = positions(scanner, regions["LV"]) - truth.base
    along, length = wall @ truth.long_axis, np.linalg.norm(truth.apex - truth.base)
    assert along.max() == pytest.approx(length + 0.4 * truth.wall_mm, abs=2.5)
    for level in (0.25, 0.55):
        ring = wall[np.abs(along / length - level) < 0.15]
        assert np.hypot(ring.mean(axis=0) @ septal, ring.mean(axis=0) @ truth.anterior) < 1.5

    assert 100 * regions["defect"].sum() / regions["LV"].sum() == pytest.approx(defect.extent, abs=1)
    assert np.linalg.norm(positions(scanner, regions["defect"]) - defect.centre, axis=1).min() < 4
    measured = np.percentile(activity[regions["LV"] & ~regions["defect"]], 70) / np.median(activity[regions["cavity"]])
    assert measured * (1 - defect.extent * defect.severity / 100) == pytest.approx(truth.mbp, rel=0.06)


@pytest.mark.parametrize(("territory", "angle"), [("LAD", 30), ("RCA", 150), ("LCx", 270)])
def test_a_defect_has_the_place_and_depth_asked_for(scanner, territory, angle):
    wanted = TorsoSettings(extent=(20, 20), severity=(0.6, 0.6), territories=(territory,))
    ill, well = (torso_phantom(4, scanner.grid, wanted, defect=defect).truth for defect in (True, False))
    assert (well.defects, well.defect_extent, ill.defect_extent) == ((), 0, 20)
    np.testing.assert_array_equal(ill.regions["LV"], well.regions["LV"])
    wall = ill.regions["LV"]
    loss = 1 - ill.activity["image"][wall] / well.activity["image"][wall]
    assert loss.max() == pytest.approx(0.6, abs=0.005)
    assert (loss > 0.3).mean() == pytest.approx(0.2, abs=0.015)
    offset = np.average(scanner.grid.centres().reshape(50, 70, 70, 3).transpose(2, 1, 0, 3)[wall], 0, loss) - ill.base
    found = np.degrees(np.arctan2(offset @ np.cross(ill.long_axis, ill.anterior), offset @ ill.anterior))
    assert found % 360 == pytest.approx(angle, abs=30)


def test_rest_keeps_the_anatomy_and_never_worsens_a_defect(small):
    kept = set()
    for seed in range(1, 30, 2):
        stress, rest = (torso_phantom(seed, small.grid, state=state).truth for state in ("stress", "rest"))
        np.testing.assert_allclose(rest.apex - rest.base, stress.apex - stress.base)
        assert 0 < np.linalg.norm(rest.centre - stress.centre) < 14
        kept.add(sum(defect.severity for defect in rest.defects) / stress.defects[0].severity)
    assert kept == {0, 0.5, 1}


def test_bad_requests_are_refused(small):
    with pytest.raises(InputError, match="Did you mean 'rest'"):
        torso_phantom(0, small.grid, state="Rest")
    with pytest.raises(ValidationError, match="smaller value first"):
        TorsoSettings(extent=(20, 10))
