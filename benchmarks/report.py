"""Time, size and memory of reports, and the statistics beside SciPy's. Run ``python benchmarks/report.py``."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from scipy import stats
from timing import compare

from clinrecon.report.build import write_report
from clinrecon.stats.analysis import analyse
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.study import Study

sys.path.append(str(Path(__file__).parents[1]))
from tests.synthetic_run import HARM, PRIMARY, make_run

SETTINGS = AnalysisSettings(primary=PRIMARY)
SIX = HARM | {"tv": 0.6, "unet": 0.3, "dagan": 0.2, "cascade": 0.1}


def with_scipy(study: Study) -> None:
    """The same paired t-tests and intervals as a script would make them, without adjustment or verdicts."""
    for _, rows in study.measurements.groupby(["condition", "target", "metric"]):
        arms = rows.pivot_table("value", "subject", "method")
        others = ["reference"] if "reference" in arms else list(arms)
        for method, other in {tuple(sorted([a, b])) for a in arms for b in others if a != b}:
            stats.ttest_rel(arms[method], arms[other]).confidence_interval()


def measure(root: Path, subjects: int, harm: dict[str, float]) -> None:
    run = make_run(root, subjects=subjects, harm=harm, kept=2, shape=(240, 240, 155))
    wall, cpu = perf_counter(), process_time()
    result = write_report(root, SETTINGS)
    title = f"{subjects} subjects, {len(harm)} methods, {len(result.comparisons)} comparisons"
    sizes = f"HTML {run.html.stat().st_size / 1e6:.1f} MB, PDF {run.pdf.stat().st_size / 1e6:.1f} MB"
    print(f"Report on {title}: {perf_counter() - wall:.1f} s ({process_time() - cpu:.1f} s of CPU), {sizes}")
    study = Study.read(run, run.read_record(), SETTINGS)
    fresh = (study.record, study.measurements, study.failures, SETTINGS)
    compare(f"Statistics on {title}", lambda: with_scipy(study), lambda: analyse(Study(*fresh)))


def memory(root: Path, subjects: int) -> None:
    """In a process of its own. Linux's ``ru_maxrss`` would start from this one's."""
    make_run(root, subjects=subjects, kept=2)
    script = (
        "import pathlib, sys; from clinrecon.report.build import AnalysisSettings, write_report;"
        f"write_report(pathlib.Path(sys.argv[1]), AnalysisSettings(primary={PRIMARY}));"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    kilobytes = int(subprocess.check_output([sys.executable, "-c", script, root]))
    print(f"Report on {subjects} subjects: peak memory {kilobytes / 1024:.0f} MB")


if __name__ == "__main__":
    for size in ((8, HARM), (500, SIX)):
        with TemporaryDirectory() as folder:
            measure(Path(folder), *size)
    for count in (20, 200, 1251):
        with TemporaryDirectory() as folder:
            memory(Path(folder), count)
