"""Which comparisons are made, on which numbers, and with which verdict."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from clinrecon.core.errors import InputError
from clinrecon.core.record import StageRecord
from clinrecon.stats.analysis import analyse
from clinrecon.stats.check import check_analysis
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.subgroups import break_down, subject_levels
from clinrecon.stats.sweep import sequences, sweep_order
from tests.tabular import analysed, rows_of, study_of

BASE = np.linspace(0.7, 0.9, 8)
NOISE = np.array([3, -2, 1, -4, 2, 5, -1, -3]) / 1000
DICE = {"metric": "dice", "margin": 0.02}


def test_repeat_scans_are_averaged_over_matched_pairs_only():
    rows = rows_of({"reference": [0.9, 0.5, 0.1, 0.8, 0.7], "new": [0.8, 0.2, None, 0.7, 0.7]})
    (row,) = analyse(study_of(rows, subjects={"0": "a", "1": "a", "2": "a"})).comparisons
    assert (row.n, row.estimate) == (3, pytest.approx(-0.1))
    assert row.p == pytest.approx(stats.ttest_1samp([-0.2, -0.1, 0], 0).pvalue)


def test_strata_are_never_averaged():
    rows = rows_of({"reference": BASE, "new": BASE + NOISE + np.tile([0.1, -0.1], 4)})
    subjects = {str(case): str(case // 2) for case in range(8)}
    attributes = {str(case): {"state": "Rest" if case % 2 else "stress"} for case in range(8)}
    found = analyse(study_of(rows, subjects=subjects, attributes=attributes)).comparisons
    assert [(row.stratum, row.n, row.verdict) for row in found] == [("rest", 4, "worse"), ("stress", 4, "better")]


@pytest.mark.parametrize(
    ("metric", "change", "verdict"),
    [
        ("dice", 0.1, "non-inferior"),
        ("dice", -0.01, "non-inferior"),
        ("dice", -0.02, "inconclusive"),
        ("dice", -0.1, "inferior"),
        ("hd95", -0.1, "non-inferior"),
        ("hd95", 0.1, "inferior"),
        ("volume_ml", 0.01, "equivalent"),
        ("volume_ml", 0.1, "not equivalent"),
        ("volume_ml", -0.1, "not equivalent"),
    ],
)
@pytest.mark.parametrize("test", ["paired_t", "wilcoxon", "bootstrap"])
def test_the_metric_sets_the_direction(metric, change, verdict, test):
    arms = {"reference": BASE, "new": BASE + change + NOISE}
    assert analysed(arms, metric, test=test, primary={"metric": metric, "margin": 0.02}).primary.verdict == verdict


@pytest.mark.parametrize(
    ("arms", "options", "verdict", "note"),
    [
        ((BASE, BASE + NOISE), {}, "inconclusive", ""),
        ((BASE, BASE + 1e-16), {}, "identical", "identical values"),
        ((BASE, BASE), {"primary": DICE}, "non-inferior", "identical values"),
        ((0 * BASE, 0 * BASE), {"primary": DICE}, "inconclusive", "nothing to lose"),
        ((BASE[:3], BASE[:3]), {"primary": DICE}, "inconclusive", "identical values"),
        ((BASE[:3], BASE[:3] - 0.1), {}, "inconclusive", "only their sign"),
        (([0.9], [0.8]), {"primary": DICE}, "not tested", "One subject"),
        (([0.9, None], [None, 0.8]), {}, "not tested", "No subject"),
        (([1, 2, 3], [1, np.inf, 4]), {}, "not tested", "infinite"),
        ((BASE[:5], BASE[:5] / 2), {"test": "wilcoxon"}, "inconclusive", "cannot reach 0.05"),
    ],
)
def test_awkward_designs_get_a_plain_statement(arms, options, verdict, note):
    (row,) = analysed(dict(zip(["reference", "new"], arms, strict=True)), **options).comparisons
    assert row.verdict == verdict
    assert note in row.note
    assert all(value == value for value in vars(row).values())


def test_a_family_too_large_for_its_subjects_says_so():
    arms = {"reference": BASE} | {f"m{index}": BASE * 0.9**index for index in range(1, 9)}
    assert "no test in a family of 8" in analysed(arms, test="wilcoxon").comparisons[0].note


def test_an_unpaired_test_of_paired_data_is_only_a_replication():
    paired, replication = analysed({"reference": BASE, "new": BASE - 0.02 + NOISE}, test="mann_whitney").comparisons
    assert (paired.test, paired.verdict, paired.p_adjusted) == ("wilcoxon", "worse", paired.p)
    assert (replication.test, replication.verdict) == ("mann_whitney", "replication only")
    assert replication.p == pytest.approx(stats.mannwhitneyu(BASE - 0.02 + NOISE, BASE).pvalue)


def test_a_failure_is_scored_as_the_worst_value():
    arms = {"reference": BASE, "new": [*(BASE + NOISE)[:-1], None]}
    row = analysed(arms, primary=DICE, failures=[("7", "", "new")]).primary
    assert (row.n, row.n_failed, row.verdict) == (8, 1, "inconclusive")
    assert row.estimate == pytest.approx((NOISE[:-1].sum() - BASE[-1]) / 8)


def test_a_failure_without_a_worst_value_cannot_win():
    arms, primary = {"reference": BASE, "new": [*(BASE + NOISE)[:-1], None]}, {"metric": "snr", "margin": 0.02}
    assert analysed(arms, "snr", primary=primary).primary.verdict == "non-inferior"
    row = analysed(arms, "snr", primary=primary, failures=[("7", "", "new")]).primary
    assert (row.n, row.n_missing, row.verdict) == (7, 1, "inconclusive")


def test_a_failed_reference_flatters_no_one():
    arms = {"reference": [*BASE[:-1], None], "new": BASE + NOISE}
    (row,) = analysed(arms, failures=[("7", "", "reference")]).comparisons
    assert (row.n, row.estimate) == (7, pytest.approx(NOISE[:-1].mean()))


def test_fidelity_is_compared_between_methods():
    rows = rows_of({"reference": BASE, "a": BASE}) + rows_of({"a": BASE, "b": BASE + NOISE, "c": BASE * 2}, "psnr")
    pairs = [(row.method, row.reference) for row in analyse(study_of(rows)).comparisons if row.metric == "psnr"]
    assert pairs == [("b", "a"), ("c", "a"), ("c", "b")]


@pytest.mark.parametrize(("threshold", "verdict"), [(0.7, "meets threshold"), (0.9, "misses threshold"), (None, None)])
def test_without_labels_the_endpoint_is_agreement(threshold, verdict):
    options = {"record": {"reference": "reference"}, "primary": DICE | {"threshold": threshold}}
    row = analysed({"new": BASE}, "dice_agreement", **options).primary
    assert (row and row.verdict) == verdict
    if row:
        assert row.p_margin == pytest.approx(stats.ttest_1samp(BASE, threshold, alternative="greater").pvalue)


def test_a_withheld_segmenter_silences_only_what_rests_on_it():
    arms = {"reference": BASE, "new": BASE * 2}
    rows = rows_of(arms, target="WT") + rows_of(arms, "snr", target="t1")
    record = {"regions": ["WT"], "segmenter": StageRecord(description="", withheld="The images show a skull.")}
    dice, snr = analyse(study_of(rows, record=record, primary=DICE)).comparisons
    assert (dice.verdict, dice.note, snr.verdict) == ("withheld", "The images show a skull.", "better")


def test_families_and_the_primary_endpoint_are_adjusted_apart():
    arms = {"reference": BASE, "a": BASE + NOISE - 0.017, "b": BASE + NOISE - 0.017}
    rows = rows_of(arms) + rows_of(arms, "iou") + rows_of(arms, "nsd")
    options = {"primary": DICE | {"method": "a"}, "margins": {"iou": 0.02}, "correction": "bonferroni"}
    found = analyse(study_of(rows, families={"overlap": {"metrics": ["dice", "iou"]}}, **options)).comparisons
    assert [round(row.p_adjusted / row.p) for row in found] == [1, 3, 3, 3, 2, 2]
    assert [row.verdict for row in found[:2]] == ["non-inferior", "inconclusive"]
    assert found[1].p_margin_adjusted == pytest.approx(3 * found[0].p_margin)


def test_a_sweep_stops_at_the_first_failure():
    losses = {"hard": (0.1, 0), "mild": (0.5, 0), "medium": (0.3, 0.02)}
    rows = [
        row
        for name, (_, loss) in losses.items()
        for row in rows_of({"reference": BASE, "a": BASE + NOISE - loss, "b": BASE + NOISE}, condition=name)
    ]
    conditions = {name: StageRecord(description="", sampling_fraction=each[0]) for name, each in losses.items()}
    study = study_of(rows, record={"conditions": conditions}, primary=DICE, sweep=True)
    a, b = sequences(analyse(study).comparisons, sweep_order(study))
    assert (a.fastest.condition, b.fastest.condition) == ("mild", "hard")
    assert [row.verdict for row in a.steps] == ["non-inferior", "inconclusive", "inconclusive"]


def test_subgroups_find_a_planted_interaction():
    attributes = {str(case): {"age": f"{40 + case},5", "name": f"n{case}"} for case in range(8)}
    arms = {"reference": BASE, "new": BASE + NOISE - np.repeat([0, 0.1], 4)}
    result = analysed(arms, attributes=attributes)
    parts = break_down(result.study, result.comparisons[0], subject_levels(result.study, "age"))
    estimates = {level: row.estimate for level, row in parts.levels.items()}
    assert estimates == pytest.approx({"at most 44": 0, "above 44": -0.1}, abs=0.001)
    assert parts.p_interaction < 0.05
    assert subject_levels(result.study, "name") == {}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"primary": {"metric": "dise"}}, "Did you mean 'dice'"),
        ({"primary": DICE | {"method": "swinMR2"}}, "Did you mean 'swinmr'"),
        ({"primary": DICE}, "which condition"),
        ({"primary": DICE | {"condition": "a", "target": "t1"}}, "primary.target names 't1'"),
        ({"primary": {"metric": "psnr", "condition": "a", "margin": 1}}, "no PSNR of its own"),
        ({"primary": {"metric": "volume_ml", "condition": "a", "threshold": 1}}, "better direction"),
        ({"sweep": True}, "no limit"),
        ({"margins": {"hd95": 1}}, "margins names 'hd95'"),
        ({"subgroups": ["grades"]}, "Did you mean 'grade'"),
        ({"families": {"f": {"targets": ["ET"]}}}, "families.f.targets"),
        ({"contrasts": [{"method": "swinmr", "against": "swinmr"}]}, "with itself"),
    ],
)
def test_settings_that_do_not_fit_the_study_are_refused(settings, message):
    targets = {"dice_agreement": ["WT"], "volume_ml": ["WT"], "psnr": ["t1"]}
    study = {"conditions": ["a", "b"], "methods": ["swinmr"], "metrics": list(targets), "targets": targets}
    check_analysis(AnalysisSettings(primary=DICE | {"condition": "a"}), **study)
    with pytest.raises(InputError, match=message):
        check_analysis(AnalysisSettings(**settings), attributes=[{"grade": "II"}], **study)


def test_settings_import_no_numerical_library():
    code = "import sys, clinrecon.stats.check; print({'numpy', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
