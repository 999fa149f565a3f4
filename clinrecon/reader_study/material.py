"""What of a run is read: its arms, its cases, and the questions that suit them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from clinrecon.core.errors import InputError, respell, suggest
from clinrecon.core.record import REFERENCE, CaseRecord, RunRecord
from clinrecon.core.rundir import LABELS, RunDirectory
from clinrecon.io.tables import read_table
from clinrecon.measures.cardiac.limits import ScanKind
from clinrecon.measures.perfusion_scan import matching_rests
from clinrecon.reader_study.design import Design
from clinrecon.reader_study.fitting import check_analysis, fitted_questions, listed_truth
from clinrecon.reader_study.key import Arm


@dataclass(frozen=True)
class ReadCase:
    """What is on screen together: one scan, or a stress scan over its rest scan.

    Attributes:
        truth: Whether each finding is present, by question, where that is known.
    """

    scans: tuple[CaseRecord, ...]
    truth: dict[str, bool] = field(default_factory=dict)

    @property
    def record(self) -> CaseRecord:
        return self.scans[0]


@dataclass(frozen=True)
class Material:
    """A run as a design sees it.

    Attributes:
        design: With its questions filled in.
        arms: The reference first.
        cases: Those that have an image in every arm.
        left_out: The codes of the others, by the reason, as a clause.
    """

    run: RunDirectory
    record: RunRecord
    design: Design
    arms: tuple[Arm, ...]
    channels: tuple[str, ...]
    cases: tuple[ReadCase, ...]
    left_out: dict[str, list[str]]

    def image(self, scan: CaseRecord, arm: Arm, channel: str) -> Path:
        return self.run.arm(scan.name, arm.condition, arm.method) / f"{channel}.nii.gz"

    def images(self, scans: Iterable[CaseRecord]) -> list[Path]:
        return [self.image(scan, arm, channel) for scan in scans for arm in self.arms for channel in self.channels]


def label_files(run: RunDirectory, scan: CaseRecord) -> dict[str, Path]:
    """The regions that the cohort's labels mark in a scan."""
    files = sorted(run.arm(scan.name, "", LABELS).glob("*.nii.gz")) if scan.labelled else []
    return {path.name.removesuffix(".nii.gz"): path for path in files}


def gather(run: RunDirectory, record: RunRecord, design: Design) -> Material:
    """Apply a design to a run without reading a voxel. Truth that lies in labels is not yet filled in."""
    arms, channels = _arms(record, design), _chosen("channels", design.channels, record.channels)
    everything = Material(run, record, design, arms, channels, (), {})
    unfit = _misplaced(run, arms) if record.modality == "spect" else set()
    scans, left_out = [], defaultdict(list)
    for scan in record.cases:
        reasons = {
            "a network was trained on them": scan.excluded,
            "the run kept no images of them": not scan.images_kept,
            "an arm failed or lacks an image": scan.code in unfit
            or not all(path.is_file() for path in everything.images([scan])),
        }
        if reason := next((reason for reason, applies in reasons.items() if applies), ""):
            left_out[reason].append(scan.code)
        else:
            scans.append(scan)
    if not scans:
        cause = f"no case can be read, since {' or '.join(left_out) or 'the run has none'}"
        raise InputError(cause, "See failures.csv, and run the study with keep_images: all.", run.root)
    groups = _stress_over_rest(scans) if record.modality == "spect" else [(scan,) for scan in scans]
    regions = [region for scan, *_ in groups for region in label_files(run, scan)]
    questions = fitted_questions(design, groups, arms, regions, spect=record.modality == "spect")
    cases = tuple(ReadCase(group, listed_truth(group[0], questions)) for group in groups)
    design = design.model_copy(update={"questions": questions})
    check_analysis(design, arms)
    return Material(run, record, design, arms, channels, cases, dict(left_out))


def _chosen(key: str, wanted: Sequence[str] | None, present: Iterable[str]) -> tuple[str, ...]:
    present = list(present)
    names = tuple(dict.fromkeys(respell(name, present) for name in wanted or present))
    for name in set(names) - set(present):
        raise InputError(f"reader_study.{key} names '{name}', which the run lacks", suggest(name, present))
    return names


def _arms(record: RunRecord, design: Design) -> tuple[Arm, ...]:
    arms = [Arm(condition="", method=REFERENCE)]
    for condition in _chosen("conditions", design.conditions, record.conditions):
        for method in _chosen("methods", design.methods, {REFERENCE: None} | record.methods):
            only = record.protocol.get("methods", {}).get(method, {}).get("conditions")
            ran = method != REFERENCE and (only is None or condition in only)
            if ran and (design.methods or record.methods[method].on_trial):
                arms.append(Arm(condition=condition, method=method))
    return tuple(arms)


def _misplaced(run: RunDirectory, arms: Sequence[Arm]) -> set[str]:
    """The scans with an image that could not be measured, as when its heart lies beside the reference's."""
    read = {(arm.condition, arm.method) for arm in arms}
    return {row.code for row in read_table(run.failures).itertuples() if (row.condition, row.method) in read}  # type: ignore[misc]


def _stress_over_rest(scans: Sequence[CaseRecord]) -> list[tuple[CaseRecord, ...]]:
    matches = matching_rests([(scan.subject, ScanKind.of(scan.attributes, simulated=False)) for scan in scans])
    rests = {stress: found for stress, found in matches.items() if len(found) == 1}
    shown = {rest for (rest,) in rests.values()}
    return [(scan, *(scans[r] for r in rests.get(i, ()))) for i, scan in enumerate(scans) if i not in shown]
