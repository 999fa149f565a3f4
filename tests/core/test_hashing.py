import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import clinrecon
from clinrecon.core.files import atomic
from clinrecon.core.rundir import folder_name


def test_a_stage_hashes_its_own_code_and_no_other(tmp_path):
    copy = tmp_path / "clinrecon"
    shutil.copytree(Path(clinrecon.__file__).parent, copy, ignore=shutil.ignore_patterns("bundled", "__pycache__"))

    def digest_after_editing(module):
        with (copy / module).open("a") as source:
            source.write("\n_EDITED = 1\n")
        program = "from clinrecon.core.hashing import code_digest; print(code_digest('clinrecon.mri.acquisition'))"
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)

    first = digest_after_editing("networks/swinmr.py")
    assert digest_after_editing("stats/settings.py") == first
    assert digest_after_editing("mri/fourier.py") != first


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def interrupted():
        with atomic(tmp_path / "a.csv") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["..", "../x", "a/b", "a\\b", "<script>", "c:d"])
def test_a_name_cannot_leave_its_folder(tmp_path, name):
    assert (tmp_path / folder_name(name)).resolve().parent == tmp_path
    assert not set(folder_name(name)) & set('<>:"/\\|?*')
