"""Jobs for a process that dies if it takes much memory or hangs."""

import logging
import random
import resource
import signal
import traceback
import warnings
from pathlib import Path

import torch

from clinrecon.core.errors import InputError
from tests.limits import samples
from tests.limits.mutations import mutate
from tests.limits.oversized import CASES

SPARE_MEMORY = 400 * 2**20
HANG_SECONDS = 30


def cap():
    torch.set_num_threads(1)
    warnings.simplefilter("error")
    logging.disable()  # nibabel logs each header field that it repairs.
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))


def _read(path):
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        samples.read(path)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def read_oversized(case, folder):
    name, enlarge, _ = CASES[case]
    enlarge(path := samples.write(name, folder))
    _read(path)


def fuzz(name, folder, rounds):
    """How many mutants were refused, and by its seed a traceback for each distinct other failure."""
    _read(path := samples.write(name, folder))
    sound, refused, crashes = path.read_bytes(), 0, {}
    for seed in range(rounds):
        path.unlink()  # Not rewritten in place, since an earlier error may still hold it mapped.
        path.write_bytes(sound)
        with warnings.catch_warnings(action="ignore"):
            mutate(path, random.Random(f"{name}{seed}"))
        try:
            _read(path)
        except InputError:
            refused += 1
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            crashes.setdefault((type(error), place.filename, place.lineno), f"seed {seed}: {traceback.format_exc()}")
    return refused, list(crashes.values())
