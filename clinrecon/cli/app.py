"""The ``clinrecon`` program: its commands, and errors as messages and exit statuses."""

import sys
from io import TextIOWrapper

import typer

from clinrecon.cli import cardiac, readers, stages, stats, study, train
from clinrecon.core.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for commands in (study, readers, stats, stages, cardiac, train):
    app.add_typer(commands.app)


@app.callback()
def _root() -> None:
    """Show whether a faster scan or a new reconstruction changes the clinical answer. Research use only."""


def main() -> None:
    """Run a command. Bad input exits with 2, and a refusal by the operating system with 1."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A verdict holds signs that some consoles lack.
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        print("Error: memory ran out. Close other programs, or use a larger machine.", file=sys.stderr)
        sys.exit(1)
