"""What holds of a perfusion scan however it is measured: its identity, its partner and doubts about its ventricle."""

import hashlib

import numpy as np

from clinrecon.core.volume import Volume
from clinrecon.measures.cardiac.limits import ScanKind
from clinrecon.measures.cardiac.quality import CLEAR
from clinrecon.measures.cardiac.ventricle import Ventricle


def voxel_digest(image: Volume) -> str:
    """Of the voxel values, whatever the file's name, format or axis order."""
    return hashlib.sha256(np.sort(image.data, axis=None).tobytes()).hexdigest()


def pairing(subject: str, kind: ScanKind) -> tuple[str, ...]:
    """What a stress and a rest scan must share to give an SDS."""
    return subject, kind.position, kind.correction, kind.reconstruction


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
