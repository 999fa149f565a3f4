import numpy as np
import pytest
from scipy import stats

from clinrecon.measures.cardiac.limits import (
    Limits,
    NoLimitsError,
    Normals,
    NormalScan,
    ScanKind,
    build_limits,
)
from clinrecon.measures.cardiac.scores import difference_score, score
from clinrecon.measures.cardiac.segments import ANGLES, RINGS, SECTORS, SEGMENTS, PolarMap
from clinrecon.measures.cardiac.settings import PerfusionSettings

GRID = (RINGS, SECTORS)
EVEN = np.full(GRID, 1 / (RINGS * SECTORS))
LIMITS = Limits(np.full(GRID, 80.0), np.full(GRID, 8.0), subjects=10**9)
TWO_SD = PerfusionSettings(deviations=2)
MALE = ScanKind(simulated=False, sex="male")


def with_loss(loss, *segments, scale=1):
    return PolarMap(scale * 80 * (1 - loss * np.isin(SEGMENTS, segments)), EVEN)


@pytest.mark.parametrize("scale", [1, 0.6])
def test_a_worked_example(scale):
    # Segments 4 and 10 are a twelfth of the grid. They hold 24 where the limit is 64.
    scores = score(with_loss(0.7, 4, 10, scale=scale), LIMITS, TWO_SD)
    assert scores.defect_extent == pytest.approx({"LV": 100 / 12, "LAD": 0, "LCx": 0, "RCA": 100 / 12})
    assert scores.defect_size["LV"] == pytest.approx(100 / 12 * 40 / 64, rel=1e-3)
    assert scores.tpd["LV"] == pytest.approx(100 / 12, rel=1e-3)
    assert scores.segments.tolist() == [4 * (number in (4, 10)) for number in range(1, 18)]
    rest = score(with_loss(0.35, 4), LIMITS, TWO_SD)
    assert difference_score(scores, rest).value == 6
    assert [scores.values(state)[-1].metric for state in ("stress", "rest", "")] == [
        "sss",
        "srs",
        "summed_score",
    ]


def test_neither_a_hot_spot_nor_a_huge_defect_upsets_the_scale():
    assert score(with_loss(-1, 4, 10), LIMITS).defect_extent["LV"] == 0
    huge = with_loss(0.5, 1, 2, 7, 8, 13, 14, 15, 16, 17)
    assert score(huge, LIMITS).defect_extent["LV"] == pytest.approx(100 * 2 / 3)


@pytest.mark.parametrize("subjects", [5, 40])
def test_new_normals_fall_below_the_limit_no_more_than_stated(subjects):
    rng = np.random.default_rng(0)
    *normals, new = rng.normal(80, 5, (subjects + 1, *GRID))
    limits = build_limits(normals)
    assert limits.sd.mean() == pytest.approx(5, rel=0.05)
    assert score(PolarMap(new, EVEN), limits, TWO_SD).defect_extent["LV"] < 100 * stats.norm.cdf(-2) + 0.5
    factor = stats.t.ppf(stats.norm.cdf(2), subjects - 1) * np.sqrt(1 + 1 / subjects)
    np.testing.assert_allclose(limits.lower(2), limits.mean - factor * limits.sd)


def database(kind, subjects):
    rng = np.random.default_rng(1)
    return Normals(scans=[NormalScan(subject=name, kind=kind, values=rng.normal(80, 5, GRID)) for name in subjects])


def test_leaving_one_out_and_counting_each_subject_once():
    normals = database(MALE, "abcdefaa")
    assert normals.limits_for(MALE).subjects == 6
    expected = build_limits([scan.values for scan in normals.scans[1:6]])
    np.testing.assert_allclose(normals.limits_for(MALE, without={"a"}).mean, expected.mean)
    with pytest.raises(NoLimitsError, match="there are 4"):
        normals.limits_for(MALE, without={"a", "b"})


@pytest.mark.parametrize(
    ("built_from", "message"),
    [
        (ScanKind(simulated=True, sex="male"), "phantoms are never applied to patients"),
        (ScanKind(simulated=False, sex="female"), "differ from this one in sex"),
        (ScanKind(simulated=False), "differ from this one in sex"),
        (ScanKind(simulated=False, sex="male", position="prone"), "differ from this one in position"),
    ],
)
def test_limits_apply_only_to_their_own_kind(built_from, message):
    with pytest.raises(NoLimitsError, match=message):
        database(built_from, "abcde").limits_for(ScanKind.of({"sex": " Male", "age": "60"}, simulated=False))


def test_each_defect_is_outlined_at_half_its_own_depth():
    degrees = np.degrees(ANGLES)
    # One defect straddles 0 degrees. Both are 60 degrees wide at half their depth.
    ramps = [np.clip(1.5 - np.abs((degrees + turn) % 360 - 180) / 30, 0, 1) for turn in (180, 0)]
    loss = 0.7 * ramps[0] + 0.5 * ramps[1]
    scores = score(PolarMap(80 * (1 - loss) * np.ones(GRID), EVEN), LIMITS)
    assert scores.defect_extent["LV"] == pytest.approx(100 * 120 / 360, abs=1)
