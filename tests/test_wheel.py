import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder


def test_a_wheel_runs_the_main_job_away_from_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    program = (
        "import clinrecon; print(clinrecon.__file__); "
        "clinrecon.run('brats_downstream', overrides=['cohort.cases=1', 'cohort.shape=[64, 64, 3]'])"
    )
    used = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert Path(used.strip()).is_relative_to(tmp_path)
    assert (tmp_path / "reports/brats_downstream/report.pdf").stat().st_size > 10_000
