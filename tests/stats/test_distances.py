import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm

from clinrecon.stats import distances
from clinrecon.stats.distances import frechet_distance, measure_distances, summarise, with_inference
from clinrecon.stats.settings import AnalysisSettings


def table(reference, **arms):
    measured = {name: measure_distances(list(each), list(reference)) for name, each in arms.items()}
    rows = with_inference(pd.DataFrame(summarise(measured)), AnalysisSettings())
    return rows.set_index(["metric", "method", "against"])


def study(rng, subjects, slices=4, size=96):
    """A reference and two arms. Slices of one subject are alike, and subjects differ in how much they suffer."""
    scale, shape = np.arange(1, size + 1) ** -0.6, (subjects, slices, size)
    x = scale * (0.6 * rng.standard_normal((subjects, 1, size)) + 0.8 * rng.standard_normal(shape))
    harm = scale * np.exp(0.2 * rng.standard_normal((subjects, 1, 1)))
    a, b = (keep * x + harm * (shift + 0.4 * rng.standard_normal(shape)) for keep, shift in ((0.7, 0.4), (0.9, 0.1)))
    return x, a, b


@pytest.mark.parametrize("subjects", [3, 70])
def test_the_distance_is_the_textbook_formula_with_more_or_fewer_slices_than_features(subjects):
    x, a, _ = study(np.random.default_rng(0), subjects, size=20)
    (m1, c1), (m2, c2) = ((v.mean(0), np.cov(v.T) + 1e-12 * np.eye(20)) for v in (x.reshape(-1, 20), a.reshape(-1, 20)))
    expected = np.square(m1 - m2).sum() + np.trace(c1 + c2 - 2 * sqrtm(c1 @ c2).real)
    assert frechet_distance(list(x), list(a)) == pytest.approx(expected, rel=1e-4)


@given(st.integers(0, 1000), st.floats(-3, 3))
def test_a_shift_costs_its_square_and_copies_count_as_subjects(seed, shift):
    x, a, _ = study(np.random.default_rng(seed), 3, size=16)
    assert frechet_distance(list(x), list(x + shift)) == pytest.approx(16 * shift**2, abs=1e-9)
    repeated = frechet_distance(list(x[[0, 0, 2]]), list(a[[0, 0, 2]]))
    assert frechet_distance(list(x), list(a), np.array([2, 0, 1])) == pytest.approx(repeated)


def test_kid_and_its_jackknife_follow_their_definitions(monkeypatch):
    monkeypatch.setattr(distances, "_SUBJECTS_AT_ONCE", 2)
    x, a, _ = ([each[: 2 + index % 3] for index, each in enumerate(v)] for v in study(np.random.default_rng(1), 5))

    def kid(subjects):
        k = lambda p, q: ((p @ q.T / 96 + 1) ** 3).mean()  # noqa: E731
        return np.mean([k(x[i], x[j]) + k(a[i], a[j]) - 2 * k(x[i], a[j]) for i in subjects for j in subjects - {i}])

    result, everyone = measure_distances(a, x), set(range(5))
    assert result.kid == pytest.approx(kid(everyone))
    assert result.kid_left_out == pytest.approx([kid(everyone - {i}) for i in range(5)])


def test_repeating_a_subjects_slices_does_not_narrow_the_interval():
    x, a, _ = study(np.random.default_rng(2), 6)
    once, often = (table(np.tile(x, (1, k, 1)), a=np.tile(a, (1, k, 1)))["standard_error"] for k in (1, 3))
    assert often.tolist() == pytest.approx(once.tolist(), rel=0.05)


@pytest.mark.parametrize(("subjects", "resampled_slices"), [(8, 512), (20, 40)])
def test_intervals_cover_the_mean_of_many_studies(monkeypatch, subjects, resampled_slices):
    monkeypatch.setattr(distances, "RESAMPLES", 30)
    monkeypatch.setattr(distances, "_RESAMPLED_SLICES", resampled_slices)
    studies = (study(np.random.default_rng([subjects, seed]), subjects) for seed in range(150))
    rows = pd.concat([table(x, a=a, b=b) for x, a, b in studies])
    truth = rows.groupby(rows.index.names)["estimate"].transform("mean")
    covered = ((rows["ci_low"] < truth) & (truth < rows["ci_high"])).groupby(rows.index.names).mean()
    assert covered["fid"].min() >= 0.9
    assert covered["kid"].min() >= 0.87


def test_identical_arms_and_too_few_subjects_give_no_test():
    x, a, _ = study(np.random.default_rng(3), 4)
    rows = table(x, same=x, a=a, again=a)
    assert rows.loc[("fid", "same", ""), ["estimate", "ci_high"]].tolist() == pytest.approx([0, 0], abs=1e-9)
    assert np.isnan(rows.loc[("fid", "again", "a"), "p"])
    assert table(x[:2], a=a[:2])["ci_low"].isna().all()
