"""Side-by-side timing, shared by the benchmarks."""

from collections.abc import Callable
from statistics import median
from time import perf_counter


def compare(title: str, peer: Callable[[], object], ours: Callable[[], object], repeats: int = 3) -> None:
    """Warm both up, time them in turn, and print the median seconds of each and their ratio."""
    seconds: list[list[float]] = [[], []]
    for _ in range(repeats + 1):
        for times, work in zip(seconds, (peer, ours), strict=True):
            start = perf_counter()
            work()
            times.append(perf_counter() - start)
    theirs, mine = (median(times[1:]) for times in seconds)
    print(f"{title}: peer {theirs:.3f} s, clinrecon {mine:.3f} s, {theirs / mine:.1f}x", flush=True)
