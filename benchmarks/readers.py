"""The time and memory of a reader export, and how long its viewer takes to open an item.

    python benchmarks/readers.py [CASES]

Each case is one contrast of 240 x 240 x 30 voxels in three arms, and there are five readers. The default of 50 cases
needs 7 GB in the temporary folder. No other tool does this work, so there is no peer.
"""

import resource
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from playwright.sync_api import sync_playwright

from clinrecon.core.record import REFERENCE, CaseRecord, RunRecord, StageRecord
from clinrecon.core.rundir import RunDirectory
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import write_nifti

METHODS = (REFERENCE, "first", "second")
OPENED = 20


def make_run(run: RunDirectory, count: int) -> None:
    x, y, z = np.ogrid[-1:1:240j, -1:1:240j, -1:1:30j]
    head, rng = 400 * (np.hypot(np.hypot(x / 0.7, y / 0.85), z) < 1), np.random.default_rng(0)
    images = [(head + rng.integers(0, 40, head.shape)).astype(np.float32, order="F") for _ in METHODS]
    names = [f"C{number:03}" for number in range(count)]
    for name in names:
        for method, image in zip(METHODS, images, strict=True):
            write_nifti(run.arm(name, "fast", method) / "t2.nii.gz", Volume(image[None], np.diag([1, 1, 5, 1])))
    stage = StageRecord(description="Noise on an ellipsoid.")
    cases = [CaseRecord(name=name, subject=name, code=name, subject_code=name, images_kept=True) for name in names]
    stages = {"conditions": {"fast": stage}, "methods": dict.fromkeys(METHODS, stage)}
    run.write_record(RunRecord(name="bench", modality="mri", simulated=True, cases=cases, channels=["t2"], **stages))


def seconds_to_open(page_file: Path) -> list[float]:
    """From asking for an item to the first frame after its images are drawn."""
    script = """async index => {
        const start = performance.now(), frame = () => new Promise(requestAnimationFrame);
        go(...resumed[index % resumed.length]);
        while (!reading.shown) await frame();
        await frame();
        return (performance.now() - start) / 1000;
    }"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.goto(page_file.as_uri())
        return [page.evaluate(script, index) for index in range(OPENED)]


def main(count: int = 50) -> None:
    with TemporaryDirectory() as scratch:
        run, out = RunDirectory(Path(scratch, "run")), Path(scratch, "out")
        make_run(run, count)
        options = ["--readers", "A,B,C,D,E", "--out", out, "--key", Path(scratch, "key.json")]
        command = [sys.executable, "-m", "clinrecon", "readers", "export", run.root, *options]
        start = perf_counter()
        subprocess.run([*command, "--set", "reader_study.practice=0"], check=True, stdout=subprocess.DEVNULL)
        seconds, usage = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        sizes = [path.stat().st_size for path in out.rglob("*") if path.is_file()]
        print(
            f"Export of {count} cases x 3 arms x 5 readers, with its audit: {seconds:.0f} s "
            f"({usage.ru_utime + usage.ru_stime:.0f} s of CPU), peak memory {usage.ru_maxrss / 1024:.0f} MB, "
            f"{len(sizes)} files, {sum(sizes) / 1e9:.1f} GB"
        )
        times = seconds_to_open(out / "A" / "index.html")
        print(f"Opening an item in Chromium: median {median(times):.2f} s, slowest of {OPENED} {max(times):.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
