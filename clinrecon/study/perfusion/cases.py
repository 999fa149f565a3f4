"""What a study knows of each scan, from its file, the manifest and the protocol."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.kinds import Cohort
from clinrecon.core.errors import InputError, suggest
from clinrecon.io.folders import is_dicom
from clinrecon.io.nifti import require_orientation
from clinrecon.io.nm_attributes import nm_attributes
from clinrecon.measures.cardiac.limits import MATCHED
from clinrecon.study.examine import QuantifySettings, is_simulated
from clinrecon.study.scan_list import Scan, term

_DIAGNOSES = {
    **dict.fromkeys(("normal", "negative", "no", "false", "0"), "normal"),
    **dict.fromkeys(("defect", "abnormal", "positive", "yes", "true", "1"), "defect"),
}


def with_attributes(cohort: Cohort, settings: QuantifySettings) -> Cohort:
    """The cohort with its attributes in their one spelling, ranked as ``clinrecon quantify`` ranks them."""
    scans = [Scan(next(iter(case.files), Path()), case.name, case.subject) for case in cohort.cases]
    settings.check(scans)
    defaults = {key: term(key, value, "perfusion.attributes") for key, value in settings.attributes.items()}
    cases, overruled = [], 0
    for case, scan in zip(cohort.cases, scans, strict=True):
        stated, listed = _stated(case.files), _listed(case)
        overruled += any(listed.get(key, value) != value for key, value in stated.items())
        simulated = is_simulated(scan, "patients") if case.files else case.simulated
        load = partial(_load_oriented, case)
        cases.append(replace(case, load=load, attributes=defaults | stated | listed, simulated=simulated))
    note = f" For {overruled} of the scans, the manifest overrules an attribute in the file." * bool(overruled)
    return replace(cohort, cases=tuple(cases), description=cohort.description + note)


def _load_oriented(case: Case) -> CaseData:
    data = case.load()
    for path in case.files:
        require_orientation(path)
    return data


def _stated(files: Sequence[Path]) -> dict[str, str]:
    """What all of a case's DICOM files agree on. A damaged file is reported when the case is loaded."""
    found = []
    for path in filter(is_dicom, files):
        with suppress(InputError):
            found.append(set(nm_attributes(path).items()))
    return dict(sorted(set.intersection(*found))) if found else {}


def _listed(case: Case) -> dict[str, str]:
    """A normal diagnosis and the mark ``normal`` each imply the other, unless the manifest gives both."""
    where, termed = f"case {case.name}", (*MATCHED, "normal")
    known = {key: term(key, value, where) if key in termed else value for key, value in case.attributes.items()}
    if diagnosis := known.get("diagnosis", "").strip().casefold():
        if diagnosis not in _DIAGNOSES:
            fix = "Write normal or defect, and move any detail to another column."
            raise InputError(f"diagnosis cannot be '{diagnosis}'", f"{suggest(diagnosis, _DIAGNOSES)} {fix}", where)
        known["diagnosis"] = _DIAGNOSES[diagnosis]
        known.setdefault("normal", "yes" if known["diagnosis"] == "normal" else "no")
    if known.get("normal") == "yes" and known.setdefault("diagnosis", "normal") != "normal":
        raise InputError("a case with a defect is marked normal", "Correct one of the two columns.", where)
    return known
