import pandas as pd
import pytest

import clinrecon
from clinrecon.core.errors import InputError
from clinrecon.measures.inserted import InsertedLesions

STUDY = {
    "cohort": {"source": "phantom", "cases": 2, "shape": [120, 120, 4], "channels": ["flair"]},
    "measures": [{"inserted_lesions": {"diameters_mm": [3, 8], "count": 4}}, "psnr"],
}


def contrasts(result):
    rows = result.measurements.query("metric == 'lesion_contrast'")
    return rows.groupby(["condition", "method", "target"])["value"].mean()


def test_lesions_pass_through_the_acquisition_with_the_same_noise_and_reach_the_report(protocol, tmp_path):
    conditions = {"fast": {"mask": "gaussian1d", "fraction": 0.15}, "noisy": {"noise": 0.002}}
    result = clinrecon.run(protocol(**STUDY, conditions=conditions), out=tmp_path / "out")
    found = contrasts(result)
    assert result.failures.empty
    assert found["fast", "reference"].tolist() == pytest.approx([100, 100], abs=0.01)
    assert found["noisy", "zero_filled"].tolist() == pytest.approx([100, 100], abs=1)
    assert 10 < found["fast", "zero_filled", "3mm"] < found["fast", "zero_filled", "8mm"] < 90
    table = pd.read_csv(result.directory / "tables" / "lesion_contrast_by_size.csv", index_col=0)
    assert table["3 mm"].min() == pytest.approx(found["fast", "zero_filled", "3mm"], abs=0.051)
    assert (result.directory / "figures" / "lesion_images.svg").is_file()


def test_other_measures_see_no_lesions_and_a_rerun_computes_nothing(protocol, no_report, monkeypatch, tmp_path):
    plain = clinrecon.run(protocol(**STUDY | {"measures": ["psnr"]}), out=tmp_path / "plain").measurements
    first = clinrecon.run(protocol(**STUDY), out=tmp_path / "out").measurements
    assert first.query("metric == 'psnr'")["value"].tolist() == plain["value"].tolist()
    monkeypatch.setattr(InsertedLesions, "design", None)
    assert clinrecon.run(protocol(**STUDY), out=tmp_path / "out").measurements.equals(first)


def test_precomputed_images_cannot_show_lesions(protocol, scans, tmp_path):
    methods = {"vendor": {"type": "precomputed", "path": str(scans)}}
    with pytest.raises(InputError, match="vendor's files cannot follow"):
        clinrecon.run(protocol(**STUDY, methods=methods, conditions={"fast": {}}), data=scans, out=tmp_path / "out")
