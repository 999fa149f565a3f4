"""What holds of a perfusion scan however it is measured: its identity, its partner and doubts about its ventricle."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from clinrecon.core.volume import Volume
from clinrecon.measures.cardiac.limits import ScanKind
from clinrecon.measures.cardiac.quality import CLEAR
from clinrecon.measures.cardiac.ventricle import Ventricle


def voxel_digest(image: Volume) -> str:
    """Of the voxel values, whatever the file's name, format or axis order."""
    return hashlib.sha256(np.sort(image.data, axis=None).tobytes()).hexdigest()


def matching_rests(scans: Sequence[tuple[str, ScanKind]]) -> dict[int, list[int]]:
    """For each stress scan among (subject, kind) pairs, the rest scans that could give it an SDS, by position."""
    keys = [(subject, kind.position, kind.correction, kind.reconstruction) for subject, kind in scans]
    rests = defaultdict(list)
    for index, (_, kind) in enumerate(scans):
        if kind.state == "rest":
            rests[keys[index]].append(index)
    return {index: rests[keys[index]] for index, (_, kind) in enumerate(scans) if kind.state == "stress"}


def cautions(ventricle: Ventricle) -> list[str]:
    """Sentences that a reader of its numbers must see."""
    checks = {
        "Its apex and base were given by the user, so the quality check was not applied.": ventricle.manual,
        "The wall is incomplete or indistinct: check the outline with special care.": ventricle.likeness < CLEAR,
        "The apex points to the patient's right. If the image is mirrored, so are the territories.": (
            ventricle.axis[0] > 0.1
        ),
    }
    return [sentence for sentence, applies in checks.items() if applies]
