"""Where things lie in a run directory."""

import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from clinrecon.core.errors import InputError, newer_format
from clinrecon.core.files import write_text
from clinrecon.core.record import FORMAT_VERSION, REFERENCE, Command, RunRecord

MEASUREMENT_COLUMNS = ("subject", "case", "condition", "method", "target", "metric", "value", "code", "note")
FAILURE_COLUMNS = ("case", "condition", "method", "stage", "error", "code", "cause")
LABELS = "labels"


def folder_name(name: str) -> str:
    """``name`` as one path component on any system. Ordinary names are unchanged."""
    quoted = quote(name, safe=" +=,()")
    return f"%2E{quoted[1:]}" if quoted.startswith(".") else quoted


@dataclass(frozen=True)
class RunDirectory:
    """The paths of one run."""

    root: Path

    @property
    def record(self) -> Path:
        return self.root / "run.json"

    @property
    def measurements(self) -> Path:
        """One row per value. ``note`` says where a rule gave the value, as for an empty mask."""
        return self.root / "measurements.csv"

    @property
    def comparisons(self) -> Path:
        return self.root / "comparisons.csv"

    @property
    def failures(self) -> Path:
        """``error`` is the whole message; ``cause`` is the part that is free of identifiers.

        ``condition`` and ``method`` are empty when the whole case failed.
        """
        return self.root / "failures.csv"

    @property
    def readings(self) -> Path:
        """The readers' scores that the report is made from."""
        return self.root / "readings.csv"

    @property
    def readings_record(self) -> Path:
        return self.root / "readings.json"

    @property
    def store(self) -> Path:
        """Results by the hash of all that decides them."""
        return self.root / ".store"

    @property
    def locks(self) -> Path:
        """A lock for each process that is at work here."""
        return self.root / ".locks"

    @property
    def shards(self) -> Path:
        """What the shards of a run were asked to do, and which have finished."""
        return self.root / ".shards"

    @property
    def unfinished(self) -> Path:
        """Exists while the images may be newer than the tables."""
        return self.root / ".unfinished"

    @property
    def html(self) -> Path:
        return self.root / "report.html"

    @property
    def pdf(self) -> Path:
        return self.root / "report.pdf"

    def case(self, case: str) -> Path:
        return self.root / "images" / folder_name(case)

    def arm(self, case: str, condition: str, method: str) -> Path:
        """The folder that holds an arm's channels and regions, each as ``<target>.nii.gz``.

        The ``reference`` arm and the cohort's ``labels`` are the same under every condition.
        """
        if method in (REFERENCE, LABELS):
            return self.case(case) / method
        return self.case(case) / folder_name(condition) / folder_name(method)

    def claim(self, command: Command) -> None:
        """Refuse a folder that holds anything but an earlier result of ``command``, which could be overwritten."""
        # Looked at before the record, which another shard may be writing just now.
        filled = self.root.exists() and (not self.root.is_dir() or any(self.root.glob("[!.]*")))
        if self.record.exists():
            if (earlier := self.read_record().command) != command:
                cause = f"this folder holds a result of 'clinrecon {earlier}', which would be lost"
                raise InputError(cause, "Choose another --out.", self.root)
        elif filled and not (command == "run" and self._holds_work):
            raise InputError("this is neither an empty folder nor an earlier run", "Choose another --out.", self.root)

    @property
    def _holds_work(self) -> bool:
        return self.store.is_dir() and self.locks.is_dir()

    def read_record(self) -> RunRecord:
        fix = "Give a folder that clinrecon wrote, or choose another --out for a new run."
        try:
            content = json.loads(self.record.read_bytes())
            if content["format_version"] > FORMAT_VERSION:
                raise newer_format(content["format_version"], self.record)
            return RunRecord.model_validate(content)
        except (FileNotFoundError, NotADirectoryError):
            raise InputError("there is no run.json here", fix, self.root) from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError, KeyError, TypeError, ValidationError):
            if self._holds_work:
                fix = "Delete it and repeat the 'clinrecon run' command. Only the history of analyses is lost."
            raise InputError("this is not a readable record of a run", fix, self.record) from None

    def write_record(self, record: RunRecord) -> None:
        write_text(self.record, record.model_dump_json(indent=2))
