"""Whole runs of the command, report included: a small cohort against a large one, a rerun, and two workers.

python benchmarks/scaling.py [PROTOCOL] [--cases 20 200] [--set a.b=value]

Peak memory is the largest resident size that the system recorded for the run's process.
"""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd

_RSS_BYTES = 1 if sys.platform == "darwin" else 1024


def measure(*arguments: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    start = perf_counter()
    with Popen([sys.executable, "-m", "clinrecon", *arguments], stdout=DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: clinrecon {' '.join(arguments)}")
    return perf_counter() - start, usage.ru_maxrss * _RSS_BYTES / 1e6


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("protocol", nargs="?", default="brats_downstream")
    parser.add_argument("--cases", nargs=2, type=int, default=[20, 200])
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    options = parser.parse_args()
    few, many = options.cases
    print(f"--help: {min(measure('--help')[0] for _ in range(3)):.2f} s")
    with TemporaryDirectory() as scratch:

        def run(name: str, cases: int, workers: int = 1) -> tuple[float, float]:
            changes = [f"--set={each}" for each in (*options.overrides, f"cohort.cases={cases}")]
            return measure("run", options.protocol, f"--out={Path(scratch, name)}", f"--workers={workers}", *changes)

        small, large = run("few", few), run("many", many)
        for cases, (seconds, megabytes) in ((few, small), (many, large)):
            print(f"{cases} cases: {seconds:.1f} s, {seconds / cases:.2f} s a case, peak {megabytes:.0f} MB")
        time, memory = large[0] / many / (small[0] / few) - 1, large[1] / small[1] - 1
        print(f"From {few} to {many} cases: time per case {time:+.0%}, peak memory {memory:+.0%}")
        print(f"Unchanged rerun of {many} cases: {run('many', many)[0]:.1f} s", flush=True)

        shared = run("workers", few, workers=2)[0]
        one, two = (pd.read_csv(Path(scratch, name, "measurements.csv"))["value"] for name in ("few", "workers"))
        print(f"Two workers, {few} cases: {shared:.1f} s, {small[0] / shared:.2f}x one process")
        print(f"Largest difference between their measurements: {(one - two).abs().max():g}")


if __name__ == "__main__":
    main()
