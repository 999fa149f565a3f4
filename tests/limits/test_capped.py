"""Oversized and damaged files, read under a memory cap. ``CLINRECON_FUZZ_ROUNDS`` sets the mutants of each sample."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from clinrecon.core.errors import InputError
from tests.limits import capped
from tests.limits.oversized import CASES
from tests.limits.samples import SAMPLES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps the address space as Linux does")
ROUNDS = int(os.environ.get("CLINRECON_FUZZ_ROUNDS", "80"))


@pytest.fixture(scope="module")
def run():
    with ProcessPoolExecutor(1, get_context("spawn"), capped.cap) as pool:
        yield lambda job, *arguments: pool.submit(job, *arguments).result()


def test_the_cap_holds(run):
    with pytest.raises(MemoryError):
        run(bytearray, 2 * capped.SPARE_MEMORY)


@pytest.mark.parametrize("case", CASES)
def test_oversized_input_is_refused(run, tmp_path, case):
    name, _, message = CASES[case]
    with pytest.raises(InputError, match=message) as caught:
        run(capped.read_oversized, case, tmp_path)
    assert caught.value.where.startswith("--set" if name == "overrides.txt" else str(tmp_path))
    assert len(str(caught.value)) < 600


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_result_or_a_message(run, tmp_path, name):
    refused, crashes = run(capped.fuzz, name, tmp_path, ROUNDS)
    assert not crashes, "\n".join(crashes)
    assert refused
