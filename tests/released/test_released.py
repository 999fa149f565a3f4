"""What earlier releases stored still opens. `run-0.1.0` is that release's run of three phantoms, less its images."""

import json
import shutil
from pathlib import Path

import pandas as pd

from clinrecon.study.protocol import load_protocol

RUN = Path(__file__).with_name("run-0.1.0")


def test_a_released_run_gives_the_same_comparisons(cli, tmp_path):
    run = shutil.copytree(RUN, tmp_path / "run")
    assert cli("report", run).status == 0
    before, after = (pd.read_csv(folder / "comparisons.csv") for folder in (RUN, run))
    pd.testing.assert_frame_equal(after[before.columns], before)


def test_a_released_protocol_keeps_every_setting():
    stored = json.loads((RUN / "run.json").read_bytes())["protocol"]

    def within(old, new):
        return all(within(value, new[key]) for key, value in old.items()) if isinstance(old, dict) else old == new

    assert within(stored, load_protocol(stored).model_dump(mode="json"))
