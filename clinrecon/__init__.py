"""Show whether a faster scan or a new reconstruction changes the clinical answer."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"
__all__ = ["InputError", "Result", "ShardResult", "merge", "networks", "run", "train"]

# Imported on first use, so that the command line and the statistics start without torch.
_HOMES = {
    "InputError": "core.errors",
    "Result": "study.results",
    "ShardResult": "study.results",
    "merge": "study.runner",
    "run": "study.runner",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name == "networks":
        return import_module(f"{__name__}.networks")
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
