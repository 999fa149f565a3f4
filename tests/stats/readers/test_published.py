"""Published reader studies and rating tables, against MRMCaov, OR-DBM, iMRMC, irrCAC and vcd."""

import json

import numpy as np
import pandas as pd
import pytest

from clinrecon.io.tables import read_table
from clinrecon.stats.readers import agreement
from clinrecon.stats.readers.analysis import analyse_readings
from clinrecon.stats.readers.imrmc import to_imrmc
from clinrecon.stats.readers.inference import arm_estimate, orh, other_models
from clinrecon.stats.readers.merit import Placements
from clinrecon.stats.readers.orh import components, variance
from clinrecon.stats.readers.settings import ReaderAnalysis
from clinrecon.stats.readers.sizing import power, subjects_needed
from clinrecon.stats.readers.table import plain_readings
from clinrecon.stats.readers.ustatistic import u_variance

pytestmark = pytest.mark.real_data
STUDIES = pytest.mark.parametrize("name", ["van_dyke", "franken"])
COEFFICIENTS = {
    "gwet": agreement.gwet_ac,
    "fleiss": agreement.fleiss_kappa,
    "krippendorff": agreement.krippendorff_alpha,
}


def close(values):
    return pytest.approx(values, rel=1e-8)


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "stats" / "expected.json").read_text())


def analysed(data, name):
    readings = plain_readings(read_table(data / "stats" / f"{name}.csv"))
    return analyse_readings(readings, ReaderAnalysis(reference="2"))


@STUDIES
@pytest.mark.parametrize(
    ("metric", "entry"), [("auc", "random_readers_random_cases"), ("sensitivity", "sensitivity_rating_ge_3")]
)
def test_readers_and_cases_random(data, expected, name, metric, entry):
    r, (found,) = expected[f"mrmc_orh_{name}"]["values"][entry], analysed(data, name).of(metric)
    row = found.row
    assert [row.statistic, row.df, row.p] == close([r["test"][each] for each in ("F", "df2", "p")])
    assert [row.estimate, row.ci_low, row.ci_high] == close([r["difference"]["estimate"], *r["difference"]["ci"]])
    for arm in (0, 1):
        wanted = [r["modalities"][each][arm] for each in ("estimate", "ci_low", "ci_high")]
        assert list(arm_estimate(found.figures, arm, 0.95)) == close(wanted)


@STUDIES
def test_components_and_other_models(data, expected, name):
    entry, found = expected[f"mrmc_orh_{name}"], analysed(data, name).of("auc")[0].figures
    r, published, models = entry["values"], entry["published"], other_models(found)
    assert [list(panel.values) for panel in found.panels] == [close(r["reader_auc"][each]) for each in "12"]
    assert list(components(*found.panels)) == close(list(r["components"].values()))
    for ours, theirs in (("DeLong covariances", "delong"), ("Cases fixed", "fixed_cases")):
        test = models[ours]
        assert [test.statistic**2, test.df, test.p] == close([r[theirs]["test"][each] for each in ("F", "df2", "p")])
        assert list(test.interval(0.95)) == close(r[theirs]["difference"]["ci"])
    assert models["Readers fixed"].statistic ** 2 == pytest.approx(published["fixed_readers_chi2"], abs=1e-5)
    assert models["Readers fixed"].p == pytest.approx(published["fixed_readers_p"], abs=1e-4)
    fixed = r.get("fixed_readers") or r["fixed_readers_mrmcaov_untruncated"]
    for arm, panel in enumerate(found.panels):
        assert variance(panel, "fixed_readers")[0] ** 0.5 == close(fixed["modalities"]["se"][arm])
        assert variance(panel, "fixed_cases")[0] ** 0.5 == close(r["fixed_cases"]["modalities"]["se"][arm])
        delong = orh(Placements.of(found.values[arm], found.truth, found.subjects).delong())
        assert delong.interval(0.95)[0] == close(r["delong"]["modalities"]["ci_low"][arm])


@STUDIES
def test_u_statistic(data, expected, name):
    r, found = expected[f"mrmc_ustat_{name}"]["values"], analysed(data, name).of("auc")[0].figures
    spread, df = u_variance(found.values, found.truth)
    assert spread == close(r["varAUCAminusAUCB"])
    test = other_models(found)["U-statistic (iMRMC)"]
    if r["dfBDG"] is None:
        assert test is None
    else:
        assert [df, test.p, *test.interval(0.95)] == close([r[f"{x}BDG"] for x in ("df", "pValue", "botCI", "topCI")])


def test_power_is_that_of_rjafroc(data):
    """RJafroc's own tests give 0.80541995 for 10 readers and 165 cases, with the far tail, which is under 1e-5."""
    pilot = analysed(data, "van_dyke").of("auc")[0].figures.difference
    assert power(pilot, 10, 165 / 114, 0.043800322, 0.025) == pytest.approx(0.80541995, abs=1e-5)
    needed = subjects_needed(pilot, 10, 0.043800322, alpha=0.025, wanted=0.8054)
    assert needed == 165


def test_imrmc_rows_are_those_of_the_file_that_imrmc_read(data):
    ours = to_imrmc(analysed(data, "van_dyke").readings.grids[0], "Van Dyke: 1993").splitlines()
    theirs = (data / "stats" / "van_dyke.imrmc").read_text().replace("reader", "R").replace("modality", "").splitlines()
    assert ours[:6] == theirs[:6]
    assert sorted(ours) == sorted(theirs)


def ratings_of(data, entry):
    table = pd.read_csv(data / "stats" / entry["data"])
    return table.pivot(index="rater", columns="subject", values="rating").to_numpy(float)


def check(found, r):
    assert [found.value, found.error, found.observed, found.chance] == close(
        [r[x] for x in ("value", "se", "pa", "pe")]
    )
    assert list(found.estimate()[1:]) == close(r["ci"])


def test_cohen_kappa(data, expected):
    first, second = ratings_of(data, expected["cohen_kappa"]).astype(int) - 1
    for weighting, r in expected["cohen_kappa"]["values"].items():
        weights = agreement.weight_matrix(np.arange(4), weighting)
        found = agreement.cohen_kappa(first, second, weights, np.arange(len(first)))
        assert [found.value, found.error] == close([r["kappa"], r["se"]])


@pytest.mark.parametrize("name", ["gwet_two_raters", "gwet_missing_ratings"])
def test_coefficients_for_many_raters(data, expected, name):
    ratings = ratings_of(data, expected[name])
    categories = np.unique(ratings[~np.isnan(ratings)])
    counts = agreement.category_counts(ratings, categories)
    for weighting, values in expected[name]["values"].items():
        for coefficient, r in values.items():
            weights = agreement.weight_matrix(categories, weighting)
            check(COEFFICIENTS[coefficient](counts, weights, np.arange(len(counts))), r)


def test_fleiss_diagnoses(data, expected):
    table = pd.read_csv(data / "stats" / "fleiss_diagnoses.csv")
    counts = table.pivot(index="subject", columns="category", values="n_raters").to_numpy()
    for coefficient, r in expected["fleiss_kappa"]["values"].items():
        check(COEFFICIENTS[coefficient](counts, np.eye(5), np.arange(len(counts))), r)
