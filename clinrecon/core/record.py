"""``run.json``: what ran, on what, and how. The runner writes it and the report reads it."""

from typing import Any, Literal

from pydantic import BaseModel

FORMAT_VERSION = 1
REFERENCE = "reference"

Command = Literal["run", "stats", "quantify", "readers"]


class CaseRecord(BaseModel):
    """One scan. ``name`` and ``subject`` may identify a patient, so only the codes reach a report."""

    name: str
    subject: str
    code: str
    subject_code: str
    attributes: dict[str, str] = {}
    """Group, covariates and strata (``state``, ``position``), as the cohort gave them."""
    digest: str = ""
    labelled: bool = False
    excluded: str = ""
    """Why the case was left out before any computing, such as overlap with a network's training set."""
    images_kept: bool = False


class NetworkRecord(BaseModel):
    """The weights behind a method or the segmenter."""

    name: str
    sha256: str
    parameters: int
    training: str
    """The training data and budget in a sentence, or that they are unknown."""
    overlap: Literal["checked", "unknown"]
    precision: str
    """The precision used and, if reduced, its agreement with fp32."""


class StageRecord(BaseModel):
    """A cohort, condition, method or segmenter as it ran."""

    description: str
    """Whole sentences for the methods section, free of paths and identifiers."""
    citations: list[str] = []
    networks: list[NetworkRecord] = []
    sampling_fraction: float | None = None
    """For a condition: the share of the reference's measurements that it kept, as achieved."""
    withheld: str = ""
    """Why no verdict may rest on this stage, such as a network outside its domain."""
    on_trial: bool = True
    """False for an arm that is only a yardstick, such as a phantom's truth. It is not ranked or swept."""


class AnalysisRecord(BaseModel):
    """The analysis settings in force from one date on."""

    date: str
    settings: dict[str, Any]


class RunRecord(BaseModel):
    """Everything about a run that its tables do not hold."""

    format_version: int = FORMAT_VERSION
    command: Command = "run"
    """The command that made the directory. No other may write there."""
    name: str
    modality: str = ""
    """Empty when the measurements came from the user's own table."""
    reference: str = REFERENCE
    """The method that the others are compared with. Only a user's own table names another."""
    protocol: dict[str, Any] = {}
    """The resolved protocol. It holds paths, so it never reaches a report whole."""
    analyses: list[AnalysisRecord] = []
    """Every analysis applied to this directory, oldest first. The last one is in force."""
    simulated: bool = False
    """Whether the cases are phantoms."""
    banner: str = ""
    """A label for every page, such as that the study follows a paper's own conventions."""
    cohort: StageRecord | None = None
    cases: list[CaseRecord] = []
    channels: list[str] = []
    regions: list[str] = []
    conditions: dict[str, StageRecord] = {}
    methods: dict[str, StageRecord] = {}
    segmenter: StageRecord | None = None
    definitions: dict[str, str] = {}
    """Each metric's definition as computed, with its settings."""
    citations: list[str] = []
    """Sources for the definitions."""
    notes: list[str] = []
    """Sentences that a reader of the report must see, free of identifiers."""
    versions: dict[str, str] = {}
    device: str = ""
    precision: str = ""
    timings: dict[str, float] = {}
    """Seconds spent in each stage by the latest invocation, summed over its workers and shards."""
