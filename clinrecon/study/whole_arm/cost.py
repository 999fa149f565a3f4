"""Each method's size, operations and time for one slice."""

from collections import defaultdict
from dataclasses import replace
from time import perf_counter

import numpy as np
import pandas as pd
import torch

from clinrecon.core.arm_tables import COST
from clinrecon.core.hashing import code_digest, digest
from clinrecon.core.record import RunRecord
from clinrecon.measures.cost import Cost, count_macs
from clinrecon.mri.acquisition import Acquisition
from clinrecon.networks.inference import Precision, take_precision_log
from clinrecon.study.arm import ArmWork
from clinrecon.study.context import Context
from clinrecon.study.parts import Job
from clinrecon.study.whole_arm.pool import Pool, Shares


def _collect(measure: Cost, work: ArmWork) -> str | None:
    key = digest("cost", work.image_key, code_digest(Cost.__module__))
    if not (work.arm.condition and work.method.computes):
        return None
    if work.store.get(key) is None:
        if not isinstance(whole := work.job.acquire(), Acquisition):
            return None
        middle = whole.kspace.shape[1] // 2

        def reconstruct(precision: Precision) -> None:
            # A new acquisition each time, so that every method pays for the transforms and coil maps that it uses.
            one = replace(whole, kspace=whole.kspace[:1, middle : middle + 1], channels=whole.channels[:1])
            work.method.reconstruct(Job(work.arm, lambda: one, lambda: one.image, precision))

        networks = work.method.networks_for(work.arm.case)
        with work.context.timed("measure"):
            reconstruct(work.job.precision)
            start = perf_counter()
            reconstruct(work.job.precision)
            seconds = perf_counter() - start
            macs = count_macs(lambda: reconstruct("fp32")) if networks else None
        for weights in networks:
            take_precision_log(weights.module)  # These checks vouch for no case.
        size = "x".join(map(str, whole.size))
        work.store.put(key, {"seconds": seconds, "macs": macs, "size": size, "threads": torch.get_num_threads()})
    return key


def _tabulate(measure: Cost, context: Context, record: RunRecord, shares: Shares) -> pd.DataFrame:
    """A row for each arm and size of slice. ``parameters`` is that of one network, if the method has several."""
    rows = []
    for arm in (arm for arm in context.plan.arms if arm in shares):
        groups = defaultdict(list)
        for share in map(context.store.get, shares[arm].values()):
            groups[share["size"], share["threads"]].append(share)
        parameters = max((network.parameters for network in record.methods[arm[1]].networks), default=None)
        for (size, threads), group in groups.items():
            lower, median, upper = np.quantile([share["seconds"] for share in group], [0.25, 0.5, 0.75])
            rows.append((*arm, size, len(group), parameters, group[0]["macs"], median, lower, upper, threads))
    columns = ["condition", "method", "size", "n", "parameters", "macs", "seconds", "seconds_q1", "seconds_q3"]
    return pd.DataFrame(rows, columns=[*columns, "threads"]).astype({"parameters": "Int64", "macs": "Int64"})


POOL = Pool(COST, _collect, _tabulate)
