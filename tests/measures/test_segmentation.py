import numpy as np
import pytest
import surface_distance
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai import metrics
from scipy.ndimage import binary_erosion, distance_transform_edt, gaussian_filter

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.images import read_image
from clinrecon.io.labels import label_map
from clinrecon.measures import MEASURES, Evidence
from tests.io.builders import motion

# Raised inside the libraries that give the expected values.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning:surface_distance", "ignore:.*always_return_as_numpy:FutureWarning"
)
SPACINGS = st.sampled_from([(1.0, 1.0, 1.0), (0.5, 1.25, 3.0)])


def regions(mask, spacing=(1, 1, 1)):
    return Volume(mask[None], motion((10, 20, 30)) @ np.diag([*spacing, 1]), ("WT",))


def rows(name, predicted, settings=None, **fields):
    return MEASURES[name](**settings or {}).compute(Evidence(predicted, predicted, predicted, predicted, **fields))


def scores(name, predicted, truth, spacing=(1, 1, 1), **settings):
    return [row.value for row in rows(name, regions(predicted, spacing), settings, labels=regions(truth, spacing))]


def blobs(seed):
    field, change = gaussian_filter(np.random.default_rng(seed).normal(size=(2, 22, 19, 12)), 1.5, axes=(1, 2, 3))
    return field + change > np.percentile(field + change, 90), field > np.percentile(field, 80)


def boxes(*corners):
    mask = np.zeros((60, 30, 20), bool)
    for i, j, k, size in corners:
        mask[i : i + size, j : j + size, k : k + size] = True
    return mask


def by_monai(predicted, truth, spacing):
    masks = [torch.from_numpy(mask.copy())[None, None] for mask in (predicted, truth)]
    surface = {"include_background": True, "spacing": list(spacing)}
    return {
        "dice": metrics.compute_dice(*masks).item(),
        "iou": metrics.compute_iou(*masks).item(),
        "hd95": metrics.compute_hausdorff_distance(*masks, percentile=95, **surface).item(),
        "nsd": metrics.compute_surface_dice(*masks, [1.0], **surface).item(),
    }


@given(st.integers(0, 1000), SPACINGS)
def test_equal_to_monai(seed, spacing):
    for name, expected in by_monai(*blobs(seed), spacing).items():
        assert scores(name, *blobs(seed), spacing) == pytest.approx([expected], 1e-5)


@given(st.integers(0, 1000), SPACINGS)
def test_area_weighted_equals_the_surface_distance_package(seed, spacing):
    masks, settings = blobs(seed), {"definition": "area_weighted"}
    distances = surface_distance.compute_surface_distances(*masks, spacing)
    hd95 = surface_distance.compute_robust_hausdorff(distances, 95)
    nsd = surface_distance.compute_surface_dice_at_tolerance(distances, 2)
    assert scores("hd95", *masks, spacing, **settings) == pytest.approx([hd95])
    assert scores("nsd", *masks, spacing, tolerance_mm=2, **settings) == pytest.approx([nsd])


def test_pooled_equals_distance_transforms():
    first, second = (mask & ~binary_erosion(mask) for mask in blobs(0))
    pooled = [*distance_transform_edt(~first)[second], *distance_transform_edt(~second)[first]]
    assert scores("hd95", *blobs(0), definition="pooled") == pytest.approx([np.percentile(pooled, 95)])


@pytest.mark.real_data
def test_real_predictions_equal_monai(data):
    cases = open_cohort(CohortSettings(path=data / "brats" / "test", channels=["t1"]), seed=0).cases
    labels = cases[0].load().labels
    predicted = label_map("brats2023").regions(read_image(data / "brats" / "predictions" / f"{cases[0].name}.nii.gz"))
    for name, expected in by_monai(predicted["TC"], labels["TC"], (1, 1, 1)).items():
        assert rows(name, predicted, labels=labels)[1].value == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize(("name", "best", "worst"), [("dice", 1, 0), ("iou", 1, 0), ("nsd", 1, 0), ("hd95", 0, 374)])
def test_empty_masks_follow_brats_2023(name, best, worst):
    empty, full = regions(boxes()), regions(boxes((5, 5, 5, 4)))
    found = [rows(name, a, labels=b)[0] for a, b in ((empty, empty), (empty, full), (full, empty), (full, full))]
    assert [row.value for row in found] == [best, worst, worst, best]
    assert len({row.note for row in found}) == 4
    assert not found[3].note


def test_volumes():
    masks = boxes((0, 0, 0, 10)), boxes((30, 0, 0, 20))
    assert scores("volume_ml", *masks, (1, 1, 2)) == pytest.approx([2])
    assert scores("volume_error_ml", *masks, (1, 1, 2)) == pytest.approx([14])


def test_without_labels_the_metric_is_agreement():
    arm, reference = regions(boxes((0, 0, 0, 4))), regions(boxes((2, 0, 0, 4)))
    (row,) = rows("dice", arm, reference_regions=reference)
    assert (row.metric, row.value) == ("dice_agreement", 0.5)
    assert rows("dice", reference, reference_regions=reference, is_reference=True) == []
    assert rows("dice", reference, labels=arm, reference_regions=reference, is_reference=True)[0].metric == "dice"
    with pytest.raises(InputError, match="neither labels nor"):
        rows("dice", arm)


LESION, OTHER = (2, 2, 2, 6), (40, 2, 2, 6)


@pytest.mark.parametrize(
    ("predicted", "truth", "expected"),
    [
        ([], [], [1, 0, 0, 0]),
        ([LESION], [], [0, 374, 0, 1]),
        ([], [LESION], [0, 374, 1, 0]),
        ([LESION], [LESION, OTHER], [1 / 2, 187, 1, 0]),
        ([LESION, (25, 25, 15, 1)], [LESION], [1 / 2, 187, 0, 1]),
        ([LESION], [LESION, (40, 2, 2, 3)], [1, 0, 0, 0]),
        ([LESION, (40, 2, 2, 3)], [LESION, (40, 2, 2, 3)], [1, 0, 0, 0]),
        ([LESION, (10, 2, 2, 1)], [LESION], [432 / 433, 0, 0, 0]),
        ([LESION, (11, 2, 2, 1)], [LESION], [1 / 2, 187, 0, 1]),
        ([LESION], [LESION, (14, 2, 2, 6)], [2 / 3, 12, 0, 0]),
        ([LESION], [LESION, (15, 2, 2, 6)], [1 / 2, 187, 1, 0]),
    ],
)
def test_lesion_wise_scores_by_hand(predicted, truth, expected):
    assert scores("lesionwise", boxes(*predicted), boxes(*truth)) == pytest.approx(expected)


def test_one_component_may_match_two_lesions():
    truth = boxes(LESION, OTHER)
    bridged = truth.copy()
    bridged[8:40, 4, 4] = True
    dice, _, missed, invented = scores("lesionwise", bridged, truth)
    assert (dice, missed, invented) == pytest.approx((432 / (216 + 464), 0, 0))
