"""The examiner of SPECT studies."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.core.errors import InputError, suggest
from clinrecon.core.hashing import code_digest, digest
from clinrecon.core.metrics import CATALOGUE
from clinrecon.core.metrics.cardiac import ERROR
from clinrecon.core.record import REFERENCE
from clinrecon.core.volume import Volume
from clinrecon.measures import Value
from clinrecon.measures.cardiac.limits import Normals
from clinrecon.measures.perfusion import NEED_LIMITS, PARTS, WALLS, definitions
from clinrecon.report.wording import listed
from clinrecon.study.examiner import ArmName, Conclusion, Examiner, Findings, Json
from clinrecon.study.methods.foreign import Foreign
from clinrecon.study.methods.method import Aligned, Method
from clinrecon.study.methods.truth import Truth
from clinrecon.study.perfusion import reading
from clinrecon.study.perfusion.scoring import Scored, errors, score_arm, true_values
from clinrecon.study.perfusion.settings import StudyPerfusion

_CODES_SHOWN = 6


class PerfusionExaminer(Examiner):
    """Finds the ventricle on the reference arm, reads every arm with it, and keeps the values of ``metrics``."""

    regions = tuple(dict.fromkeys(WALLS + PARTS))
    files = (reading.MASK, reading.GEOMETRY)

    def __init__(self, settings: StudyPerfusion, metrics: Sequence[str], methods: Mapping[str, Method]) -> None:
        self.settings, self.metrics, self.methods = settings, metrics, methods
        files = settings.limits or {}
        files = dict.fromkeys(methods, files) if isinstance(files, Path) else files
        for name in files.keys() - methods.keys():
            raise InputError(f"perfusion.limits names no method of the study: '{name}'", suggest(name, methods))
        loaded = {path: Normals.load(path) for path in set(files.values())}
        self.normals = {name: loaded[path] for name, path in files.items()}

    def identity(self, case: Case) -> str:
        override = self.settings.overrides.get(case.name)
        choices = (self.settings.cavity_margin_mm, override and override.model_dump(), "heart_psnr" in self.metrics)
        return digest(choices, code_digest(reading.__name__))

    def locate(self, case: Case, reference: Volume, data: CaseData) -> tuple[Json, Json]:
        return reading.locate_case(reference, data, self.settings.overrides.get(case.name), self.settings)

    def write(self, geometry: Json, reference: Volume, folder: Path) -> None:
        reading.write_case(geometry, reference, folder)

    def read(self, geometry: Json, arm: Aligned, reference: Volume, method: Method) -> Json:
        summary = reading.read_arm(geometry, arm.native, self.settings, foreign=isinstance(method, Foreign))
        if arm.image is not reference and method.on_trial and "heart_psnr" in self.metrics:
            summary["values"].append(("LV", "heart_psnr", reading.heart_psnr(geometry, arm.image, reference)))
        return summary

    def conclude(self, findings: Sequence[Findings], codes: Mapping[str, str]) -> Conclusion:
        truth = true_values(findings, self.settings) if any(name.endswith(ERROR) for name in self.metrics) else {}
        values: dict[tuple[str, ArmName], list[Value]] = {}
        arms: dict[ArmName, list[Scored]] = {}
        reference_mbp: dict[str, float] = {}
        for arm in sorted(
            dict.fromkeys(arm for found in findings for arm in found.arms), key=lambda arm: arm[1] != REFERENCE
        ):
            readings = [(found, found.arms[arm]) for found in findings if arm in found.arms]
            arms[arm] = score_arm(readings, self.normals.get(arm[1]), self.settings)
            for each in arms[arm]:
                known = {} if isinstance(self.methods[arm[1]], Truth) else truth.get(each.case.name, {})
                found = [*each.values, *errors(each.values, known)]
                if arm[1] == REFERENCE:
                    reference_mbp[each.case.name] = each.mbp
                elif self.methods[arm[1]].on_trial and each.case.name in reference_mbp:
                    found.append(Value("LV", "mbp_deviation", abs(each.mbp - reference_mbp[each.case.name])))
                values[each.case.name, arm] = [v for metric in self.metrics for v in found if v.metric == metric]
        notes = [*self._on_limits(arms, codes), *_on_geometry(findings, codes), *_on_widths(values)]
        texts = definitions(self.settings)
        return Conclusion(values, {name: texts[name] for name in self.metrics}, notes)

    def _on_limits(self, arms: Mapping[ArmName, Sequence[Scored]], codes: Mapping[str, str]) -> Iterator[str]:
        if not (needy := [name for name in self.metrics if name.removesuffix(ERROR) in NEED_LIMITS]):
            return
        sizes: dict[bool, dict[str, set[int]]] = {False: {}, True: {}}
        unscored: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for (_, method), cases in arms.items():
            for each in cases:
                if each.scores:
                    sizes[method in self.normals].setdefault(method, set()).add(each.limits)
                else:
                    unscored[each.unscored][method].add(codes[each.case.name])
        for from_file, methods in sizes.items():
            if counts := sorted(set().union(*methods.values())):
                span = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
                origin = "a file, not from this study's images" if from_file else "the arm's own normal cases"
                yield (
                    f"Normal limits for {listed(methods)} come from {origin}: {span} matching subjects, "
                    "never including the one that is scored."
                )
        labels = listed(CATALOGUE[name].label.lower() for name in needy if not name.endswith(ERROR))
        for cause, lacking in unscored.items():
            which = listed(sorted(set().union(*lacking.values())), _CODES_SHOWN)
            where = "" if REFERENCE in lacking else f" in {listed(lacking)}"
            yield f"No normal limits apply to {which}{where}: {cause}."
        if unscored:
            yield f"Without limits a scan has no {labels.replace(' and ', ' or ') or 'error in a defect'}."
        stateless = {codes[each.case.name] for cases in arms.values() for each in cases if not each.kind.state}
        if stateless and {"sss", "srs"} & set(self.metrics) and "summed_score" not in self.metrics:
            which = listed(sorted(stateless), _CODES_SHOWN)
            yield f"SSS and SRS need a state, and nothing says whether {which} show stress or rest."
        unpaired = sorted({codes[each.case.name] for cases in arms.values() for each in cases if each.unpaired})
        if unpaired and "sds" in self.metrics:
            yield f"SDS needs exactly one matching scored rest scan, which {listed(unpaired, _CODES_SHOWN)} lacked."


def _on_geometry(findings: Sequence[Findings], codes: Mapping[str, str]) -> Iterator[str]:
    cases = defaultdict(list)
    for found in findings:
        for caution in found.facts["cautions"]:
            cases[caution].append(codes[found.case.name])
    for caution, which in cases.items():
        yield f"{listed(which, _CODES_SHOWN)}: {caution}"


def _on_widths(values: Mapping[tuple[str, ArmName], Sequence[Value]]) -> Iterator[str]:
    for metric, name in (("fwhm_mm", "FWHM"), ("net_fwhm_mm", "FWHM above background")):
        widths = [value for rows in values.values() for value in rows if value.metric == metric]
        counts = []
        for target in dict.fromkeys(value.target for value in widths):
            undefined = [math.isnan(value.value) for value in widths if value.target == target]
            counts += [f"{sum(undefined)} of {len(undefined)} images for {target}"] * any(undefined)
        if counts:
            yield (
                f"{name} is undefined in {listed(counts)}. Its means and comparisons cover only the others, "
                "which are the sharper ones. See Cases."
            )
