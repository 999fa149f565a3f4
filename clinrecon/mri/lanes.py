"""Working on several slices at once, each with its share of a CPU's threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch
from torch import Tensor

Step = TypeVar("Step")

_MOST_LANES = 8


def side_by_side(run: Callable[[Step], Tensor], steps: Sequence[Step], *, shared: bool) -> list[Tensor]:
    """Each step's result. ``shared`` runs several at once, which beats all the threads on one small step."""
    threads = torch.get_num_threads()
    lanes = min(threads, _MOST_LANES, len(steps))
    if lanes < 2 or not shared:
        return list(map(run, steps))
    try:
        with ThreadPoolExecutor(lanes, initializer=torch.set_num_threads, initargs=(threads // lanes,)) as pool:
            return list(pool.map(run, steps))
    finally:
        torch.set_num_threads(threads)  # New threads take the last number that any thread has set.
