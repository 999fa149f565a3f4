"""Workers of a Dask cluster."""

from collections.abc import Sequence
from concurrent.futures import Future

import torch

from clinrecon.core.errors import InputError
from clinrecon.study.faults import REPEAT, RunStopped
from clinrecon.study.scale.dispatch import Crew
from clinrecon.study.scale.worker import Assignment, Delivery, work

try:
    from distributed import Client, KilledWorker, get_worker
except ImportError:
    raise InputError("a scheduler needs Dask", "Run: pip install distributed") from None


class DaskCrew(Crew):
    """Whichever workers the scheduler has. The cluster is the user's, and is left running."""

    death = KilledWorker

    def __init__(self, address: str) -> None:
        self._address = address
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            fix = "Give the address that the scheduler printed, as in tcp://host:8786."
            raise InputError(f"no Dask scheduler answers there ({error})", fix, address) from None

    def workers(self) -> list[str]:
        try:
            if self._client.status == "running":
                return list(self._client.nthreads())
        except OSError:
            pass
        raise RunStopped(f"{self._address}: the scheduler has gone. Start it again. {REPEAT}")

    def submit(self, worker: str, assignment: Assignment, keys: Sequence[str]) -> Future[Delivery]:
        # Left to choose, the scheduler blames a death on every task that waits at that worker.
        return self._client.get_executor(workers=[worker], pure=False).submit(_work, assignment, keys)

    def close(self) -> None:
        self._client.close()


def _work(assignment: Assignment, keys: Sequence[str]) -> Delivery:
    """A worker takes one batch at a time, and gives it all its threads."""
    torch.set_num_threads(get_worker().state.nthreads)
    return work(assignment, keys)
