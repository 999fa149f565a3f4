"""Measures with one value for a whole arm."""

from collections import defaultdict
from collections.abc import Mapping

from clinrecon.core.arm_tables import table_path
from clinrecon.core.record import RunRecord
from clinrecon.io.tables import write_table
from clinrecon.measures.cost import Cost
from clinrecon.measures.fid import Fid
from clinrecon.measures.measure import WholeArm
from clinrecon.study.context import Context
from clinrecon.study.examiner import ArmName
from clinrecon.study.whole_arm import cost, fid
from clinrecon.study.whole_arm.pool import Pool

_POOLS: dict[type[WholeArm], Pool] = {Fid: fid.POOL, Cost: cost.POOL}


def pool_of(measure: WholeArm) -> Pool:
    return _POOLS[type(measure)]


def write_arm_tables(
    context: Context, record: RunRecord, keys: Mapping[str, Mapping[tuple[str, ArmName], str]]
) -> None:
    """Write these measures' tables from each case's ``Outcome.shares``, and remove any that an earlier run left."""
    for pool in _POOLS.values():
        table_path(context.directory, pool.table).unlink(missing_ok=True)
    for measure in (each for each in context.plan.protocol.measures if isinstance(each, WholeArm)):
        pool, shares = pool_of(measure), defaultdict[ArmName, dict[str, str]](dict)
        for case, own in keys.items():
            for (table, arm), key in own.items():
                if table == pool.table:
                    shares[arm][case] = key
        with context.timed("measure"):
            frame = pool.tabulate(measure, context, record, dict(shares))
        if len(frame):
            write_table(table_path(context.directory, pool.table), frame)
