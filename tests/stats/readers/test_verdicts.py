"""From a user's table to verdicts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from clinrecon.core.errors import InputError
from clinrecon.io.tables import read_table
from clinrecon.stats.readers.analysis import analyse_readings
from clinrecon.stats.readers.reliability import Reliability
from clinrecon.stats.readers.settings import ReaderAnalysis
from clinrecon.stats.readers.table import plain_readings
from tests.simulated_readers import roe_metz, table_of

RATINGS, TRUTH, _ = roe_metz(np.random.default_rng(0), readers=4, each=15)
RATINGS = RATINGS.round().clip(-1, 3) + 2
TABLE = table_of(RATINGS, TRUTH)


@pytest.fixture
def read(tmp_path):
    def run(table, **saving):
        table.to_csv(tmp_path / "t.csv", index=False, **saving)
        return plain_readings(read_table(tmp_path / "t.csv", expect=["reader"]))

    return run


def rows(readings, **settings):
    return {row.metric: row for row in analyse_readings(readings, ReaderAnalysis(**settings)).comparisons}


def test_a_table_as_people_save_it_gives_the_same_result(read):
    untidy = pd.concat([TABLE, TABLE[:7]]).sample(frac=1, random_state=0).reset_index(drop=True)
    untidy.loc[::9, "reader"] = untidy["reader"].str.upper()
    untidy["truth"] = untidy["truth"].map({0: "Normal", 1: "Abnormal"}).where(~untidy["case"].duplicated())
    untidy.loc[len(untidy)] = ["Total", "", "", 700, "60"]
    untidy = untidy.rename(columns={"reader": "Observer", "case": "Patient ID", "rating": "Score"})
    readings = read(untidy, sep=";", decimal=",")
    assert rows(readings) == rows(read(TABLE))
    assert "7 rows" in readings.notes[0]


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("truth", 2, "row 42, column 'truth': a value is neither"),
        ("truth", 1, "row 42: the truth differs"),
        ("reader", "", "row 42: a rating has no reader"),
        ("rating", "good", "row 42, column 'rating': a value is not a number"),
        ("reader", "Dr Quill 0", "row 42: the reader gave this case and modality another rating on row 12"),
    ],
)
def test_a_faulty_row_is_named(read, column, value, cause):
    table = TABLE.astype(object)
    table.loc[40, "rating"] = table.loc[10, "rating"] + 1
    table.loc[40, column] = value
    with pytest.raises(InputError, match=cause):
        read(table)


def test_only_a_margin_supports_non_inferiority(read):
    assert rows(read(TABLE))["auc"].verdict == "inconclusive"
    assert rows(read(TABLE), margins={"auc": 0.01})["auc"].verdict == "inconclusive"
    assert rows(read(TABLE), margins={"auc": 0.4})["auc"].verdict == "non-inferior"


@pytest.mark.parametrize(("diseased", "verdict"), [(10, "inconclusive"), (35, "inconclusive"), (36, "non-inferior")])
def test_flawless_readers_need_enough_cases(read, diseased, verdict):
    """With no miss in n, a tenth more misses is ruled out once 0.9 ** n is under 0.025."""
    truth = np.arange(2 * diseased) % 2
    readings = read(table_of(np.broadcast_to(truth, (2, 3, len(truth))).astype(float), truth))
    assert rows(readings, margins={"sensitivity": 0.1})["sensitivity"].verdict == verdict


def test_no_f_is_given_beside_a_p_that_does_not_come_from_it(read):
    ratings = np.broadcast_to(TRUTH, (2, 3, len(TRUTH))).copy()
    ratings[0, :2, -1] = 0
    row = rows(read(table_of(ratings, TRUTH)))["sensitivity"]
    assert (row.statistic, row.df, row.p, row.estimate) == (None, None, 1, pytest.approx(-2 / 45))


def test_a_threshold_for_an_unanswered_question_is_no_obstacle(read):
    assert rows(read(TABLE), thresholds={"defect": 2}) == rows(read(TABLE))


def test_one_reader_gets_a_paired_t_test_that_says_so(read):
    row = rows(read(table_of(RATINGS[:, :1])))["rating"]
    assert (row.test, row.p) == ("orh_fixed_readers", pytest.approx(ttest_rel(*RATINGS[:, 0]).pvalue))


def test_an_unpaired_reading_is_left_out_and_counted(read):
    gaps, both = RATINGS.copy(), RATINGS.copy()
    gaps[0, :, 0] = gaps[1, 0, 20] = gaps[0, 3, 2:] = np.nan
    both[:, np.isnan(gaps).any(axis=0)] = np.nan
    row, paired = (rows(read(table_of(each, TRUTH)))["auc"] for each in (gaps, both[:, :3]))
    assert (row.estimate, row.p, row.n, row.n_missing) == pytest.approx((paired.estimate, paired.p, 29, 1))
    assert "33 readings" in row.note
    assert "1 reader." in row.note


def test_states_are_analysed_apart(read):
    table = pd.concat([TABLE.assign(state="Stress"), TABLE.assign(state="rest", rating=6 - TABLE["rating"])])
    rest, stress = (each.row for each in analyse_readings(read(table), ReaderAnalysis()).of("auc"))
    assert (stress.stratum, stress.estimate) == ("stress", pytest.approx(rows(read(TABLE))["auc"].estimate))
    assert rest.estimate == pytest.approx(-stress.estimate)


def test_repeats_measure_a_readers_own_agreement_and_enter_no_comparison(read):
    again = TABLE[:10].assign(repeat=2, rating=TABLE["rating"][:10] + (np.arange(10) < 3))
    readings = read(pd.concat([again, TABLE.assign(repeat=1)]))
    assert rows(readings, thresholds={"finding": 3})["auc"].p == pytest.approx(rows(read(TABLE))["auc"].p)
    ((reader, result),) = Reliability(readings.grids[0], "linear").within()
    assert (reader, result.pairs, result.exact) == (readings.reader_codes["Dr Quill 0"], 10, 0.7)


def test_no_verdict_favours_a_method_that_failed_on_unread_cases(read):
    readings = replace(read(TABLE), failed={("", "new"): 2})
    assert rows(readings, margins={"auc": 0.4})["auc"].verdict == "inconclusive"


def test_file_names_give_way_to_the_patient_in_pairing_readings(read):
    files = TABLE.assign(patient=TABLE["case"], case=TABLE["case"] + TABLE["modality"] + ".nii")
    assert rows(read(files)) == rows(read(TABLE))
