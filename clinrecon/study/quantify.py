"""``clinrecon quantify``: perfusion measures, figures and a report for reconstructed scans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from clinrecon.core.codes import case_codes
from clinrecon.core.rundir import RunDirectory
from clinrecon.measures.cardiac.limits import NoLimitsError, Normals
from clinrecon.measures.cardiac.scores import difference_score, score
from clinrecon.measures.cardiac.views import standard_views
from clinrecon.measures.perfusion_scan import cautions, matching_rests, voxel_digest
from clinrecon.report.cardiac.figures import Perfusion
from clinrecon.study.examine import Examined, Failure, QuantifySettings, Source, examine, is_simulated
from clinrecon.study.quantify_files import Measured, describe, write_results
from clinrecon.study.scan_list import list_scans


@dataclass(frozen=True, eq=False)
class QuantifyResult:
    """The measured and the failed scans, the two tables as written, and where everything lies."""

    cases: list[Measured]
    failed: list[Failure]
    measurements: pd.DataFrame
    failures: pd.DataFrame
    directory: RunDirectory


def quantify(
    images: Iterable[str | PathLike[str]],
    *,
    out: str | PathLike[str],
    limits: str | PathLike[str] | None = None,
    manifest: str | PathLike[str] | None = None,
    settings: QuantifySettings | None = None,
    source: Source = "patients",
) -> QuantifyResult:
    """Measure each scan and write a run directory. A scan that fails is listed, and the rest go on.

    Args:
        images: NM DICOM or NIfTI files, or folders of them. With none, the manifest lists them.
        out: A new or empty folder, or an earlier result of this function, which is replaced.
        limits: A file from ``build_normals``. Scans that it does not match get the measures that need none.
        manifest: Each scan's subject and attributes. A subject's stress and rest scans give SDS.
        settings: The measures' settings, overrides and default attributes.
        source: Whether the scans are of patients or phantoms.

    Raises:
        InputError: If an argument is wrong or no scan can be read. Nothing is then written.
    """
    settings, directory = settings or QuantifySettings(), RunDirectory(Path(out))
    directory.claim("quantify")
    normals = Normals.load(Path(limits)) if limits else None
    scans = list_scans(images, manifest)
    settings.check(scans)

    outcomes = [examine(scan, settings, source) for scan in scans]
    failed = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    if sum(failure.stage == "read" for failure in failed) == len(scans):
        raise failed[0].error
    codes = case_codes([(scan.name, scan.subject) for scan in scans])
    cases = [
        _measure(outcome, code, normals, settings)
        for outcome, (code, _) in zip(outcomes, codes, strict=True)
        if isinstance(outcome, Examined)
    ]
    _pair_stress_with_rest(cases)
    simulated = any(is_simulated(scan, source) for scan in scans)
    record = describe(scans, cases, settings, Path(limits) if limits else None, simulated=simulated)
    return QuantifyResult(cases, failed, *write_results(directory, record, cases, failed), directory)


def _measure(found: Examined, code: str, normals: Normals | None, settings: QuantifySettings) -> Measured:
    notes = [f"The manifest's {key} was used, although the file says otherwise." for key in found.overruled]
    notes += cautions(found.ventricle)
    values, scores = found.uptake.values() + found.uptake.segment_values(), None
    if normals:
        digest = voxel_digest(found.image)
        own = {scan.subject for scan in normals.scans if scan.digest == digest}
        try:
            limits = normals.limits_for(found.kind, without=own)
        except NoLimitsError as error:
            notes.append(f"No limits were applied: {error}")
        else:
            scores = score(found.uptake.polar, limits, settings)
            values += scores.values(found.kind.state) + scores.segment_values()
            left_out = ", leaving out this one" if own else ""
            notes.append(f"Its limits come from {limits.subjects} normal subjects{left_out}.")
    perfusion = Perfusion(standard_views(found.image, found.ventricle), found.uptake, scores)
    return Measured(found, code, perfusion, values, notes)


def _pair_stress_with_rest(cases: Sequence[Measured]) -> None:
    """Add SDS to each stress scan that has one rest scan of the same subject, position and processing."""
    scored = [(case, case.perfusion.scores) for case in cases if case.perfusion.scores]
    for stress, rests in matching_rests([(case.found.scan.subject, case.found.kind) for case, _ in scored]).items():
        case, scores = scored[stress]
        if len(rests) == 1:
            rest, rest_scores = scored[rests[0]]
            case.values.append(difference_score(scores, rest_scores))
            case.notes.append(f"Its SDS is against {rest.code}.")
        else:
            case.notes.append(f"There is no SDS, since {len(rests)} scored rest scans match it.")
