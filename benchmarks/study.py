"""The whole `brats_downstream` study against a plain script, each in a process of its own.

    python benchmarks/study.py [BRATS_FOLDER] [--cases 3] [--slices 30] [--workers 1]

Without a folder, phantoms stand in. `--slices` keeps the middle ones of each case. The script runs twice: with the
SwinMR authors' network, and with clinrecon's own module, which is quicker even in float32.
"""

import subprocess
import sys
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel as nib
import pandas as pd
from inputs import brats_case
from scipy.stats import ttest_rel
from timing import seconds, show

KEYS = ["subject", "condition", "method", "target", "metric"]
MARGIN = 0.02


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def copy_cases(source: Path, cohort: Path, cases: int, slices: int) -> None:
    for case in sorted(source.iterdir())[:cases]:
        (cohort / case.name).mkdir(parents=True)
        for path in case.iterdir():
            image = nib.load(path)
            first = max(0, (image.shape[2] - slices) // 2)
            nib.save(image.slicer[:, :, first : first + slices], cohort / case.name / path.name)


def verdicts(values: pd.Series) -> dict:
    """For every arm and region, where the 95% interval of the change in Dice lies against 0 and the margin."""
    found = {}
    for (condition, target), rows in values.xs("dice", level="metric").groupby(["condition", "target"]):
        arms = rows.droplevel(["condition", "target"]).unstack("method")
        for method in arms.columns.drop("reference"):
            low, high = ttest_rel(arms[method], arms["reference"]).confidence_interval()
            found[condition, method, target] = (low > 0, low > -MARGIN, high < 0, high < -MARGIN)
    return found


def agreement(ours: Path, theirs: Path) -> str:
    first, second = (pd.read_csv(path).set_index(KEYS)["value"] for path in (ours, theirs))
    gaps = (first - second).dropna().groupby(KEYS[1:]).mean().abs().groupby("metric").max()
    expected = verdicts(second)
    same = sum(verdict == expected[key] for key, verdict in verdicts(first).items())
    return (
        f"  largest gap in an arm's mean: PSNR {gaps['psnr']:.4f} dB, Dice {gaps['dice']:.4f}; "
        f"same verdict in {same} of {len(expected)}"
    )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, nargs="?")
    for option, default in (("--cases", 3), ("--slices", 30), ("--workers", 1)):
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        cohort, out, table = (Path(scratch, name) for name in ("cohort", "run", "plain.csv"))
        if options.source:
            copy_cases(options.source, cohort, options.cases, options.slices)
        else:
            for seed in range(options.cases):
                brats_case(cohort / f"case{seed}", options.slices, seed)
        command = ["run", "brats_downstream", "--data", cohort, "--out", out, "--workers", options.workers]
        ours, again = (seconds(partial(python, "-m", "clinrecon", *command)) for _ in range(2))
        print(f"An unchanged rerun: {again:.1f} s")
        for code, whose in (("authors", "the authors'"), ("clinrecon", "clinrecon's")):
            theirs = seconds(partial(python, Path(__file__).with_name("plain_mri.py"), "study", cohort, table, code))
            show(f"Whole study, against the script with {whose} SwinMR", theirs, ours)
            print(agreement(out / "measurements.csv", table))
