"""BIDS: the anatomical images under ``sub-*/[ses-*/]anat``, a case per session, and ``participants.tsv``."""

from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

from clinrecon.cohorts.attributes import attributes
from clinrecon.cohorts.case import Case
from clinrecon.cohorts.kinds import CONTRASTS, Layout, chosen_channels
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.cohorts.stored import Entry, stored_cases
from clinrecon.io.folders import NIFTI, children, has_suffix, natural, stem
from clinrecon.io.search import canonical
from clinrecon.io.sources import Source
from clinrecon.io.tables import read_table, require_column

_NOT_IMAGES = ("defacemask", "mask", "dseg", "probseg")


def _sessions(root: Path) -> list[Path]:
    return sorted([*root.glob("sub-*/anat"), *root.glob("sub-*/ses-*/anat")], key=natural)


def _entities(path: Path) -> dict[str, str]:
    *pairs, suffix = stem(path).split("_")
    return {key: value for key, _, value in (pair.partition("-") for pair in pairs)} | {"suffix": suffix}


def _images(folder: Path, settings: CohortSettings) -> list[Source]:
    """The magnitude images. A contrast-enhanced (``ce-``) T1w is ``t1ce``."""
    sources = []
    for path in children(folder):
        entities = _entities(path)
        if has_suffix(path, NIFTI) and entities.get("part", "mag") == "mag":
            channel = canonical(entities["suffix"]).lower() + ("ce" if "ce" in entities else "")
            chosen = fnmatchcase(path.name.casefold(), settings.series.get(channel, "*").casefold())
            if chosen and entities["suffix"] not in _NOT_IMAGES:
                sources.append(Source(path, (channel,)))
    return sources


def _participants(path: Path) -> dict[str, dict[str, str]]:
    if not path.exists():
        return {}
    table = read_table(path, expect=["participant_id"])
    key = require_column(table, "participant_id")
    rows = attributes(table, [column for column in table.columns if column != key])
    return {f"sub-{name.removeprefix('sub-')}": row for name, row in zip(table[key], rows, strict=True)}


def _list_cases(root: Path, settings: CohortSettings) -> list[Case]:
    sessions = {folder: _images(folder, settings) for folder in _sessions(root)}
    counts = Counter(name for sources in sessions.values() for name in {s.channels[0] for s in sources})
    found = [name for name in CONTRASTS if name in counts] + sorted(set(counts) - set(CONTRASTS))
    if not found:
        return []
    usual = tuple(name for name in found if 2 * counts[name] >= max(counts.values()))
    channels = chosen_channels(settings, found) if settings.channels else usual
    participants = _participants(root / "participants.tsv")
    entries = []
    for folder, sources in sessions.items():
        subject, *session = folder.parent.relative_to(root).parts
        known = participants.get(subject, {}) | ({"session": session[0].removeprefix("ses-")} if session else {})
        runs = {source: _entities(source.path).get("run") for source in sources if source.channels[0] in channels}
        repeats = sorted(set(map(str, runs.values())), key=natural) if all(runs.values()) else []
        # Runs are repeat scans only where every channel has them; otherwise two runs are an ambiguity.
        for run in repeats if len(repeats) > 1 and len(runs) > len(channels) else [""]:
            name = "_".join([subject, *session, *([f"run-{run}"] if run else [])])
            own = [source for source, number in runs.items() if run in ("", number)]
            entries.append(Entry(name, subject, channels, own, folder, attributes=known))
    return stored_cases(entries, settings)


BIDS = Layout(
    lambda root: bool(_sessions(root)),
    _list_cases,
    "a BIDS data set",
    ("Gorgolewski KJ et al. The brain imaging data structure. Sci Data 2016;3:160044.",),
)
