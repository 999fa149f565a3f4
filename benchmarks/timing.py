"""Side-by-side timing, shared by the benchmarks."""

from collections.abc import Callable
from statistics import median
from time import perf_counter


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def show(title: str, theirs: float, ours: float) -> None:
    """Print a result in the form that ``python benchmarks`` collects."""
    print(f"{title}: peer {theirs:.3f} s, clinrecon {ours:.3f} s, {theirs / ours:.2f}x", flush=True)


def race(*works: Callable[[], object], repeats: int = 3, warm: bool = True) -> list[float]:
    """Run each once to warm it up, then time them in turn, and return the median seconds of each."""
    rounds = [[seconds(work) for work in works] for _ in range(repeats + warm)]
    return [median(times) for times in zip(*rounds[warm:], strict=True)]


def compare(title: str, peer: Callable[[], object], ours: Callable[[], object], repeats: int = 3) -> None:
    show(title, *race(peer, ours, repeats=repeats))
