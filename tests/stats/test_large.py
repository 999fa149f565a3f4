"""What keeps a large study's statistics within the memory of a small one's."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from clinrecon.core.errors import InputError
from clinrecon.core.record import CaseRecord, RunRecord
from clinrecon.core.rundir import RunDirectory
from clinrecon.io.tables import write_table
from clinrecon.stats.inference import bootstrap, resampled_means
from clinrecon.stats.measurements import NAMES, read_measurements
from clinrecon.stats.ranks import wilcoxon

TEXTS = ["NA", "007", "=1+1", "-x", " padded ", "M\u00fcller, J", "None", "'"]
RECORD = RunRecord(name="x", cases=[CaseRecord(name=name, subject="", code="", subject_code="") for name in TEXTS])
TABLE = pd.DataFrame(dict.fromkeys(NAMES, TEXTS)).assign(value=[0.1 + 0.2, np.nan, np.inf, -np.inf, *range(4)], note="")
TABLE = TABLE.assign(condition="01", target="True")


def test_measurements_come_back_as_they_were_written(tmp_path):
    write_table((run := RunDirectory(tmp_path)).measurements, TABLE)
    pd.testing.assert_frame_equal(read_measurements(run, RECORD), TABLE, check_exact=True)


def test_measurements_that_a_spreadsheet_saved_again_give_the_same_values(tmp_path):
    table = TABLE[:2].assign(subject="s", value=[0.25, 1.5])
    table.to_csv((run := RunDirectory(tmp_path)).measurements, sep=";", decimal=",", index=False)
    pd.testing.assert_frame_equal(read_measurements(run, RECORD), table)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.assign(value="high"), "high"),
        (TABLE.drop(columns="metric"), "no column 'metric'"),
        (TABLE.replace("007", "7"), "row 3: the case is not in run.json"),
    ],
)
def test_edited_measurements_are_refused(tmp_path, table, cause):
    write_table((run := RunDirectory(tmp_path)).measurements, table)
    with pytest.raises(InputError, match=cause):
        read_measurements(run, RECORD)


def test_resampling_in_blocks_gives_the_means_of_plain_draws():
    values = np.random.default_rng(1).normal(size=(301, 2))
    draws = np.random.default_rng(0).integers(301, size=(1000, 301))
    assert resampled_means(values, 1000) == pytest.approx(values[draws].mean(axis=1))


@pytest.mark.parametrize("test", [bootstrap, wilcoxon])
def test_a_test_of_all_brats_cases_takes_little_memory(test):
    tracemalloc.start()
    test(np.random.default_rng(0).normal(size=1251)).interval(0.95)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6
