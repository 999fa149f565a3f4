"""Progress bars with the time left."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

_LOG_SECONDS = 30


@dataclass
class Bar:
    """A bar on a terminal, and a line every half minute in a log file."""

    display: Progress
    task: TaskID
    logged: float

    def advance(self, amount: float = 1) -> None:
        self.update(self.display.tasks[0].completed + amount)

    def update(self, completed: float, status: str = "") -> None:
        self.display.update(self.task, completed=completed, status=status)
        quiet = self.display.disable or self.display.console.is_terminal
        if not quiet and monotonic() - self.logged > _LOG_SECONDS:
            self.display.console.print(self.display.get_renderable())
            self.logged = monotonic()


@contextmanager
def progress_bar(title: str, total: float, *, shown: bool) -> Iterator[Bar]:
    """Show progress on standard error while the block runs."""
    columns = (
        TextColumn(title),
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[status]}", markup=False),
    )
    console = Console(stderr=True, quiet=not shown)
    with Progress(*columns, console=console, disable=not shown, speed_estimate_period=600) as display:
        yield Bar(display, display.add_task(title, total=total, status=""), monotonic())
