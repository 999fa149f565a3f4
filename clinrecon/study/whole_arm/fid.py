"""FID and KID of every arm, from the features that each case left in the store."""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from clinrecon.cohorts.case import Case
from clinrecon.core.arm_tables import FID
from clinrecon.core.hashing import code_digest, digest
from clinrecon.core.record import REFERENCE, CaseRecord, RunRecord
from clinrecon.core.volume import Array
from clinrecon.measures.fid import Fid
from clinrecon.networks.inception import FEATURES
from clinrecon.stats import distances
from clinrecon.stats.settings import stratum_of
from clinrecon.study.arm import ArmWork
from clinrecon.study.context import Context
from clinrecon.study.store import Store
from clinrecon.study.whole_arm.pool import Pool, Shares


def _entries(key: str, case: Case) -> list[str]:
    """Each channel has an entry of its own, so that one can be read without the others."""
    return [digest(key, channel) for channel in case.channels]


def _collect(measure: Fid, work: ArmWork) -> str:
    key = digest("features", work.image_key, measure.slices, measure.network.sha256, code_digest(Fid.__module__))
    if any(work.store.get(entry) is None for entry in _entries(key, work.arm.case)):
        with work.context.timed("measure"):
            for channel, features in measure.features(work.evidence).items():
                work.store.put(digest(key, channel), b64encode(features.astype("<f2").tobytes()).decode())
    return key


def _tabulate(measure: Fid, context: Context, record: RunRecord, shares: Shares) -> pd.DataFrame:
    groups = defaultdict(list)
    for case in (case for case in record.cases if case.name in shares.get(("", REFERENCE), ())):
        groups[stratum_of(case.attributes)].append(case)
    rows = [
        {"condition": condition, "stratum": stratum} | row
        for stratum, cases in groups.items()
        for condition in record.conditions
        for row in _rows(context, condition, cases, shares)
    ]
    frame = pd.DataFrame(rows)
    if rows:
        frame = distances.with_inference(frame, context.plan.protocol.analysis)
    return frame.assign(network=measure.describe_network())


def _rows(context: Context, condition: str, cases: Sequence[CaseRecord], shares: Shares) -> Iterator[dict[str, Any]]:
    """All methods are scored on the cases that every one of them finished, since FID depends on the sample's size."""
    arms = {name: shares[condition, name] for name in context.plan.methods if (condition, name) in shares}
    common = [case for case in cases if all(case.name in keys for keys in arms.values())]
    channels = {case.name: case.channels for case in context.plan.cohort.cases}
    for channel in context.plan.channels if arms else ():
        subjects = defaultdict(list)
        for case in (case for case in common if channel in channels[case.name]):
            subjects[case.subject].append(case.name)
        keys = {
            name: [[digest(own[case], channel) for case in scans] for scans in subjects.values()]
            for name, own in {REFERENCE: shares["", REFERENCE], **arms}.items()
        }
        if subjects:
            for row in distances.summarise(_distances(context.store, keys)):
                yield {"target": channel, **row, "cases_missing": len(cases) - len(common)}


def _distances(store: Store, keys: Mapping[str, list[list[str]]]) -> dict[str, distances.Distances]:
    """Only one arm's features and the reference's are in memory at a time."""

    def load(name: str) -> list[Array]:
        joined = (b"".join(b64decode(store.get(key)) for key in subject) for subject in keys[name])
        return [np.frombuffer(each, "<f2").reshape(-1, FEATURES) for each in joined]

    results = {}
    for name in (name for name in keys if name != REFERENCE):
        key = digest("distances", keys[name], keys[REFERENCE], code_digest(distances.__name__))
        if (stored := store.get(key)) is None:
            store.put(key, stored := asdict(distances.measure_distances(load(name), load(REFERENCE))))
        results[name] = distances.Distances(**stored)
    return results


POOL = Pool(FID, _collect, _tabulate, _entries, lambda measure: measure.network.sha256)
