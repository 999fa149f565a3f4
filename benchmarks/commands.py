"""Each command on a small and a large input, beside a plain script or a stated allowance.

    python benchmarks/commands.py [NAME...]

`CLI` times a new process of each, imports included. `API` calls the command's function and the script's in this
process, once their imports and caches are warm.
"""

import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from io import StringIO
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
from timing import race, show

from clinrecon.cli.app import app

OUTPUTS = count()


@dataclass
class Job:
    """``command`` and ``script`` each lack their last argument, the output. An allowance is in seconds."""

    command: list
    script: list | None = None
    allowance: float = 0
    suffixes: tuple[str, str] = (".nii.gz", ".nii.gz")


def reconstruct_mri(folder, slices):
    path = inputs.brats_case(folder / "case", slices) / "case_t2.nii.gz"
    options = ["--method", "swinmr", "--mask", "gaussian1d", "--fraction", 0.3]
    return Job(["reconstruct", path, *options], ["plain_mri", "reconstruct", path])


def reconstruct_spect(folder, angles):
    counts, matrix = inputs.projections(folder, angles)
    return Job(["reconstruct", counts, "--method", "mlem"], ["plain_spect", "reconstruct", counts, matrix])


def segment(folder, slices):
    case = inputs.brats_case(folder / "case", slices)
    return Job(["segment", case], ["plain_mri", "segment", case])


def train(folder, steps):
    changes = [f"steps={steps}", "phantoms=2", "validations=1", "optimiser.method=adam"]
    command = ["train", "swinmr-small", *(f"--set={change}" for change in changes)]
    return Job(command, ["plain_mri", "train", steps], suffixes=(".safetensors", ".pt"))


def quantify(folder, scans):
    """No open program does this. The allowance is a second a scan, and five for the report."""
    return Job(["quantify", inputs.perfusion_scans(folder / "scans", scans)], allowance=5 + scans, suffixes=("", ""))


def stats(folder, subjects):
    table = inputs.measurements(folder / "table.csv", subjects, 2 if subjects < 100 else 5)
    return Job(["stats", table, "--reference", "reference"], ["plain_tables", "paired", table], suffixes=("", ".pdf"))


def readers_analyse(folder, cases):
    table = inputs.ratings(folder / "table.csv", 5 if cases < 100 else 12, cases)
    return Job(["readers", "analyse", table], ["plain_tables", "readers", table], suffixes=("", ".pdf"))


FEATURES = {
    reconstruct_mri: ("slices", 8, 100),
    reconstruct_spect: ("angles", 1, 4),
    segment: ("slices", 20, 155),
    train: ("steps", 5, 40),
    quantify: ("scans", 1, 8),
    stats: ("subjects", 10, 500),
    readers_analyse: ("cases", 50, 1000),
}


def time_job(title: str, job: Job, folder: Path, *, warm: bool) -> None:
    def ours(call):
        call([*map(str, job.command), "--out", f"{folder}/out{next(OUTPUTS)}{job.suffixes[0]}"])

    def theirs(call):
        call(*map(str, job.script), f"{folder}/out{next(OUTPUTS)}{job.suffixes[1]}")

    def python(*arguments):
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True, cwd=Path(__file__).parent)

    def quietly(arguments):
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            app(arguments, standalone_mode=False)

    ways = {
        "API": (lambda module, name, *rest: getattr(import_module(module), name)(*rest), quietly),
        "CLI": (partial(python, "-m"), lambda arguments: python("-m", "clinrecon", *arguments)),
    }
    for way, (script, command) in ways.items():
        works = [partial(theirs, script)] * bool(job.script) + [partial(ours, command)]
        times = race(*works, repeats=1, warm=warm and way == "API")
        show(f"{title}, {way}", times[0] if job.script else job.allowance, times[-1])


if __name__ == "__main__":
    for feature, (unit, *sizes) in FEATURES.items():
        for size in sizes if feature.__name__ in (sys.argv[1:] or [feature.__name__]) else ():
            with TemporaryDirectory() as scratch:
                job = feature(Path(scratch), size)
                time_job(f"{feature.__name__}, {size} {unit}", job, Path(scratch), warm=size == sizes[0])
