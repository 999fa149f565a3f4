"""What an NM file says of how the scan was made, reduced to a fixed vocabulary that identifies nobody."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pydicom

from clinrecon.io.dicom_file import open_dicom

_STATES = {"stress": r"stress|\bstr\b|exercise", "rest": r"rest(?!ric|or)|\brst\b"}
_POSITIONS = {"prone": r"prone|\b[hf]fp\b", "supine": r"supine|\b[hf]fs\b", "upright": r"\berect|sitting"}
_SEXES = {"male": "^m$", "female": "^f$"}
_TRACERS = {"sestamibi": "mibi|cardiolite", "tetrofosmin": "tetrofos|myoview", "thallium": "thall|tl.?201"}
_CORRECTIONS = {"attenuation": r"\b(ir)?ac(sc)?(rr)?\b", "none": r"\b(ir)?(nc|nac|noac)(rr)?\b"}
_RECONSTRUCTIONS = {"fbp": r"\bfbp\b", "osem": "osem", "mlem": "mlem"}


def nm_attributes(path: Path) -> dict[str, str]:
    """A scan's attributes. A key is absent where the file is silent or says two things.

    | key | values |
    |---|---|
    | ``state`` | ``stress``, ``rest`` |
    | ``position`` | ``supine``, ``prone``, ``upright`` |
    | ``sex`` | ``male``, ``female`` |
    | ``tracer`` | ``sestamibi``, ``tetrofosmin``, ``thallium`` |
    | ``correction`` | ``attenuation``, ``none`` |
    | ``reconstruction`` | ``fbp``, ``osem``, ``mlem`` |

    Coded elements come first, then ImageID, then the series description. No free text is passed on.
    """
    with open_dicom(path, pixels=False) as dataset:
        labels = [str(dataset.get(keyword) or "") for keyword in ("ImageID", "SeriesDescription")]
        posture = [_text(dataset, "PatientOrientationCodeSequence"), _text(dataset, "PatientPosition")]
        corrected = _text(dataset, "CorrectedImage")
        coded_correction = corrected and ("ac" if "ATT" in corrected else "nc")
        found = {
            "state": _first(_STATES, [_text(dataset, "AcquisitionContextSequence"), *labels]),
            "position": _first(_POSITIONS, [*posture, *labels]),
            "sex": _first(_SEXES, [_text(dataset, "PatientSex")]),
            "tracer": _first(_TRACERS, [_text(dataset, "RadiopharmaceuticalInformationSequence")]),
            "correction": _first(_CORRECTIONS, [coded_correction, *labels]),
            "reconstruction": _first(_RECONSTRUCTIONS, [_text(dataset, "ConvolutionKernel"), *labels]),
        }
    return {key: value for key, value in found.items() if value}


def _text(dataset: pydicom.Dataset, keyword: str) -> str:
    """An element's value or, for a sequence, every value inside it."""
    value = dataset.get(keyword) or ""
    if isinstance(value, pydicom.Sequence):
        return " ".join(str(leaf.value) for item in value for leaf in item.iterall() if leaf.VR != "SQ")
    return str(value)


def _first(patterns: Mapping[str, str], texts: Iterable[str]) -> str:
    """The term named by the first text that names exactly one."""
    for text in texts:
        words = text.lower().replace("_", " ")
        named = [term for term, pattern in patterns.items() if re.search(pattern, words)]
        if len(named) == 1:
            return named[0]
    return ""
