"""Workers on this machine.

They are fresh interpreters, not ``multiprocessing``'s children: those would run the user's script again, and start
before their GPU and threads could be chosen.
"""

import os
import pickle
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from subprocess import PIPE, Popen
from uuid import uuid4

import torch

from clinrecon.study.scale import serve
from clinrecon.study.scale.dispatch import Crew
from clinrecon.study.scale.worker import Assignment, Delivery, work

_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS")


class WorkerDied(Exception):
    """A worker's process ended before it replied."""


def shares(count: int) -> list[dict[str, str]]:
    """Each worker's environment variables: its part of this process's threads, and the GPUs in turn."""
    visible, (threads, spare) = os.environ.get("CUDA_VISIBLE_DEVICES"), divmod(torch.get_num_threads(), count)
    gpus = [visible.split(",")[index] if visible else str(index) for index in range(torch.cuda.device_count())]
    return [
        dict.fromkeys(_THREADS, str(max(1, threads + (slot < spare))))
        | ({"CUDA_VISIBLE_DEVICES": gpus[slot % len(gpus)]} if gpus else {})
        for slot in range(count)
    ]


class LocalCrew(Crew):
    """A fixed number of processes. One that dies is replaced."""

    death = WorkerDied

    def __init__(self, count: int) -> None:
        self._processes = [_Process(share) for share in shares(count)]

    def workers(self) -> list[str]:
        self._processes = [each if each.alive else each.successor() for each in self._processes]
        return [each.name for each in self._processes]

    def submit(self, worker: str, assignment: Assignment, keys: Sequence[str]) -> Future[Delivery]:
        return next(each for each in self._processes if each.name == worker).submit(partial(work, assignment, keys))

    def close(self) -> None:
        for each in self._processes:
            each.close()


class _Process:
    def __init__(self, share: dict[str, str]) -> None:
        self.name, self._share, self._caller = uuid4().hex, share, ThreadPoolExecutor(1)
        environment = os.environ | share | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        command = [sys.executable, "-u", "-P", "-m", serve.__name__]
        self._popen = Popen(command, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True)

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    def submit(self, call: Callable[[], Delivery]) -> Future[Delivery]:
        return self._caller.submit(self._exchange, pickle.dumps(call))

    def successor(self) -> "_Process":
        self.close()
        return _Process(self._share)

    def close(self) -> None:
        self._end()
        self._caller.shutdown()
        with suppress(BrokenPipeError), self._popen:  # Closes the pipes.
            pass

    def _end(self) -> None:
        self._popen.kill()
        self._popen.wait()

    def _exchange(self, call: bytes) -> Delivery:
        requests, replies = self._popen.stdin, self._popen.stdout
        assert requests is not None
        assert replies is not None
        try:
            pickle.dump(call, requests)
            requests.flush()
            reply = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end()
            raise WorkerDied from None
        if isinstance(reply, Exception):
            raise reply
        return reply
