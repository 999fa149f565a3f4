import subprocess
import sys


def test_the_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "clinrecon", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pydantic", "numpy", "pandas", "torch", "distributed"}
