"""What readers are asked. Every answer is a whole number, so that one key press or one cell holds it."""

import re
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from clinrecon.core.errors import respell
from clinrecon.core.settings import Settings, key_error

SEGMENT_NAMES = (
    *(
        f"{third} {wall}"
        for third in ("basal", "mid")
        for wall in ("anterior", "anteroseptal", "inferoseptal", "inferior", "inferolateral", "anterolateral")
    ),
    *(f"apical {wall}" for wall in ("anterior", "septal", "inferior", "lateral")),
    "apex",
)

_LABELS = {
    "likert": ("Non-diagnostic", "Poor", "Adequate", "Good", "Excellent"),
    "finding": ("Definitely absent", "Probably absent", "Equivocal", "Probably present", "Definitely present"),
    "preference": ("Left much better", "Left better", "No preference", "Right better", "Right much better"),
    "segments": ("Normal", "Mildly reduced", "Moderately reduced", "Severely reduced", "Absent"),
    "guess": ("The usual images", "Cannot tell", "Images under test"),
}

BUILT_IN: dict[str, dict[str, Any]] = {
    "quality": {"type": "likert", "prompt": "Overall image quality"},
    "artefacts": {
        "type": "likert",
        "prompt": "Artefacts",
        "labels": ("Prevent diagnosis", "Severe", "Moderate", "Mild", "None"),
    },
    "confidence": {
        "type": "likert",
        "prompt": "Diagnostic confidence",
        "labels": ("Very low", "Low", "Moderate", "High", "Very high"),
    },
    "abnormality": {"type": "finding", "prompt": "Is there an abnormality?"},
    "defect": {"type": "finding", "prompt": "Is there a perfusion defect?"},
    "preference": {"type": "preference", "prompt": "Which images do you prefer?"},
    "segments": {"type": "segments", "prompt": "Uptake by segment"},
    "rest_segments": {"type": "segments", "prompt": "Uptake by segment at rest", "at_rest": True},
    "guess": {"type": "guess", "prompt": "Which images do you think these are?"},
}


class Question(Settings):
    """One question to the readers."""

    type: Literal["likert", "finding", "preference", "segments", "guess"]
    """`likert` runs from worst to best, and `finding` from surely absent to surely present. `preference` is asked
    of each arm beside the reference. `segments` takes 17 scores. `guess` asks whether an image is the reference."""
    prompt: str = Field(min_length=1)
    """The words that readers see."""
    labels: tuple[str, ...] = Field((), max_length=9)
    """The answers, which count from 1, or from 0 for `segments`. Each type has its own by default."""
    truth: str = ""
    """For a finding: a yes-or-no column of the cohort, or a region that is present if the case's labels mark it.
    For `defect` and `abnormality` it is by default the column `diagnosis`, if there is one."""
    positive_from: int | None = None
    """For a finding: the lowest answer that calls it present. By default, the first above the middle."""
    at_rest: bool = False
    """For `segments`: score the rest scan that is shown under a stress scan."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        labels = self.labels or _LABELS[self.type]
        if len(labels) < 2:
            raise key_error("labels", "a question needs at least two answers")
        if self.type == "guess" and len(labels) != 3:
            raise key_error("labels", "a guess has three answers: the reference, cannot tell, another arm")
        for key, kind in (("truth", "finding"), ("positive_from", "finding"), ("at_rest", "segments")):
            if getattr(self, key) and self.type != kind:
                raise key_error(key, f"this is only for a question of type {kind}")
        if self.positive_from is not None and not 2 <= self.positive_from <= len(labels):
            raise key_error("positive_from", f"give an answer from 2 to {len(labels)}")
        threshold = (self.positive_from or (len(labels) + 1) // 2 + 1) if self.type == "finding" else None
        self.__dict__.update(labels=labels, positive_from=threshold)  # The model is frozen.
        return self

    @property
    def answers(self) -> range:
        """The valid answers, one for each of ``labels``."""
        first = 0 if self.type == "segments" else 1
        return range(first, first + len(self.labels))

    def fields(self, name: str) -> tuple[str, ...]:
        """The keys in a saved file, and the columns of a sheet, that hold the answers to the question ``name``."""
        if self.type != "segments":
            return (name,)
        return tuple(f"{name}_{number:02}" for number in range(1, len(SEGMENT_NAMES) + 1))


def named_questions(given: Any) -> Any:
    """A protocol's list or mapping of questions as a mapping, with the built-in ones filled in."""
    if isinstance(given, list | tuple):
        pairs = [pair for each in given for pair in (each.items() if isinstance(each, dict) else [(each, None)])]
    elif isinstance(given, dict):
        pairs = list(given.items())
    else:
        return given
    questions = {}
    for key, settings in pairs:
        name = respell(str(key), BUILT_IN)
        if not re.fullmatch("[a-z][a-z0-9_]*", name):
            raise key_error(key, f"'{key}' cannot head a column. Use lower-case letters, digits and underscores")
        if name in questions:
            raise key_error(key, f"the question '{name}' is given twice. Remove one")
        if not settings and name not in BUILT_IN:
            raise key_error(key, f"'{key}' needs a type and a prompt. Built in are: {', '.join(BUILT_IN)}")
        if isinstance(settings or {}, dict):
            settings = BUILT_IN.get(name, {}) | {str(k).lower(): v for k, v in (settings or {}).items()}
        questions[name] = settings
    return questions
