"""What a study will take, from a short trial of its first case."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
import torch

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.core.errors import InputError
from clinrecon.core.rundir import RunDirectory
from clinrecon.core.text import counted
from clinrecon.measures.measure import WholeArm
from clinrecon.report.wording import listed
from clinrecon.study.context import Context
from clinrecon.study.examiner import ArmName
from clinrecon.study.execute import Batch
from clinrecon.study.parts import Setting
from clinrecon.study.plan import Plan

_SECONDS = 10
"""No arm of a trial starts after this long."""
_WARM_UP, _SLICES = 1, 6
_COPIES = 14
"""How many arrays of its image's size a case holds at its peak: k-space, two arms, and the measures' doubles."""
_BLOCK = 4096


@dataclass(frozen=True)
class _Trial:
    """The seconds and the bytes are those of the excerpt, which is ``1 / scale`` of the case."""

    arms: list[ArmName]
    scale: float
    seconds: float
    image_bytes: int
    region_bytes: int
    store_bytes: int


def estimate(plan: Plan, out: Path) -> list[str]:
    """Lines on time, memory and disk, with how they were found and what they leave out."""
    case, count, start = plan.cohort.cases[0], len(plan.cohort.cases), perf_counter()
    try:
        data = case.load()
    except InputError as error:
        return [f"No estimate, since the first case cannot be read: {error}"]
    loading = perf_counter() - start
    trial = _best_trial(_triable(plan), case, data)
    if not trial.arms:
        return ["No estimate, since the first case failed its trial, or a network was trained on it."]
    at_once = min(plan.protocol.cases_at_once, count)
    memory = psutil.Process().memory_info().rss + _COPIES * at_once * data.image.data.size * 4
    every_case = count * (trial.region_bytes * trial.scale + trial.store_bytes)
    disk = (len(plan.kept) * trial.image_bytes * trial.scale + every_case) * len(plan.arms) / len(trial.arms)
    free = shutil.disk_usage(next(path for path in (out, *out.absolute().parents) if path.exists())).free
    seconds, omitted = loading + trial.seconds * trial.scale, _omitted(plan, trial.arms)
    depth = data.image.shape[2]
    sample = "the first case" if trial.scale == 1 else f"{depth / trial.scale:.0f} of the first case's {depth} slices"
    return [
        f"Rough estimates, scaled up from a trial of {sample} on this machine:",
        f"  Time: {'at least' if omitted else 'about'} {_duration(seconds * count)} in one process with "
        f"{counted(torch.get_num_threads(), 'thread')}, at {_duration(seconds)} a case. Workers or shards divide it.",
        f"  Memory: about {_size(memory)} for each worker, of {_size(psutil.virtual_memory().total)} here.",
        f"  Disk: about {_size(disk)}, of {_size(free)} free." + " Make room, or lower `keep_images`." * (disk > free),
        f"  Not counted: {listed([*omitted, 'the report'])}.",
    ]


def _triable(plan: Plan) -> Plan:
    """The plan without what cannot run on an excerpt, or not before a training."""
    protocol, cases = plan.protocol, plan.cohort.cases
    methods = {
        name: method
        for name, method in protocol.methods.items()
        if method.computes and not method.forecast(Setting(name, protocol, cases))
    }
    measures = tuple(measure for measure in protocol.measures if not isinstance(measure, WholeArm))
    protocol = protocol.model_copy(update={"methods": methods, "measures": measures})
    return replace(plan, protocol=protocol, kept=frozenset([cases[0].name]))


def _best_trial(plan: Plan, case: Case, data: CaseData) -> _Trial:
    """A first trial pays for whatever happens only once, so a second replaces it if there is time."""
    start = perf_counter()
    first = _trial(plan, case, data, _WARM_UP, start + _SECONDS)
    if perf_counter() - start > _SECONDS / 2:
        return first
    second = _trial(plan, case, data, _SLICES, perf_counter() + _SECONDS)
    return second if len(second.arms) >= len(first.arms) else first


def _trial(plan: Plan, case: Case, data: CaseData, slices: int, deadline: float) -> _Trial:
    excerpt = plan.protocol.excerpt(data, slices)
    arms: list[ArmName] = []
    with TemporaryDirectory() as scratch:
        directory, seconds = RunDirectory(Path(scratch)), 0.0
        batch = Batch(context := Context(plan, directory), [replace(case, load=lambda: excerpt)])
        (outcome,) = batch.outcomes
        for arm in plan.arms:
            if arms and perf_counter() > deadline:
                break
            before = sum(context.timings.values())
            batch.take(arm)
            if arm in outcome.values:
                seconds += sum(context.timings.values()) - before
                arms.append(arm)
        sizes = {path: path.stat().st_size for path in directory.case(case.name).rglob("*") if path.is_file()}
        regions = sum(size for path, size in sizes.items() if path.name.removesuffix(".nii.gz") in plan.regions)
        stored = _BLOCK * len(list(directory.store.rglob("*.json")))
    scale = data.image.shape[2] / excerpt.image.shape[2]
    return _Trial(arms, scale, seconds, sum(sizes.values()) - regions, regions, stored)


def _omitted(plan: Plan, timed: Sequence[ArmName]) -> list[str]:
    methods = dict.fromkeys(name for condition, name in plan.arms if (condition, name) not in timed)
    whole = [name for each in plan.protocol.measures if isinstance(each, WholeArm) for name in each.definitions()]
    return [*(f"the time of {name}" for name in (*methods, *whole)), *["training and tuning"] * bool(plan.forecast)]


def _duration(seconds: float) -> str:
    unit, length = next((pair for pair in (("h", 3600), ("min", 60)) if seconds >= 1.5 * pair[1]), ("s", 1))
    return f"{_two_digits(seconds / length)} {unit}"


def _size(count: float) -> str:
    unit, size = next((pair for pair in (("TB", 1e12), ("GB", 1e9)) if count >= pair[1]), ("MB", 1e6))
    return f"{_two_digits(count / size)} {unit}"


def _two_digits(number: float) -> str:
    return f"{float(f'{number:.2g}'):g}"
