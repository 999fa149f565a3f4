"""Whether an image is of the kind that a network was trained on."""

from collections.abc import Callable

from clinrecon.core.volume import Volume
from clinrecon.io.skull import has_skull

DOMAINS: dict[str, tuple[Callable[[Volume], bool], str]] = {
    "skull_stripped": (has_skull, "was trained on skull-stripped brains, and these images show a skull"),
}
"""For each domain, a test that an image lies outside it, and how to say so of a network."""
