from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.io.images import read_image
from clinrecon.io.skull import has_skull
from clinrecon.networks.fingerprint import SAME_IMAGE, fingerprints, similarity
from clinrecon.networks.weights import open_weights


def load(folder, index):
    return open_cohort(CohortSettings(path=folder), seed=0).cases[index].load().image


@pytest.mark.real_data
def test_a_training_patient_is_recognised_however_stored(data):
    known, patient = open_weights("swinmr-small").card.fingerprints, load(data / "brats/train", 5).select(["t2"])
    copies = [
        np.round(patient.data / patient.data.max() * 63),
        np.repeat(patient.data, 2, axis=3),
        patient.data[..., 1::2],
        patient.data[:, 30:210, 15:230],
        patient.data[:, ::-1, ::-1],
    ]
    assert all(similarity(fingerprints(replace(patient, data=copy)), known) > SAME_IMAGE for copy in copies)
    assert similarity(fingerprints(load(data / "brats/test", 0)), known) < SAME_IMAGE - 0.05


@pytest.mark.real_data
def test_a_real_skull_is_seen_and_a_stripped_brain_is_not(data):
    assert has_skull(read_image(data / "mri/t1_dicom"))
    assert not has_skull(load(data / "brats/train", 1))


def test_a_scalp_round_a_phantom_is_seen():
    brain = open_cohort(CohortSettings(source="phantom", shape=(240, 240, 6)), seed=0).cases[0].load().image
    outside = ndimage.distance_transform_edt(brain.data[0] == 0, (1, 1, 100))
    scalp = (outside > 7) & (outside < 12)
    assert not has_skull(brain)
    assert has_skull(replace(brain, data=brain.data + scalp * 0.6 * brain.data.max((1, 2, 3), keepdims=True)))
