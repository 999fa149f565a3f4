from collections import Counter
from itertools import permutations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinrecon.core.errors import InputError
from clinrecon.core.record import CaseRecord
from clinrecon.reader_study.design import Design
from clinrecon.reader_study.key import Arm
from clinrecon.reader_study.material import ReadCase
from clinrecon.reader_study.schedule import schedule

ARMS = [Arm(condition="", method="reference"), *(Arm(condition="fast", method=name) for name in "abc")]


def plan(cases, arms, readers=2, seed=0, scans=1, **design):
    records = [
        CaseRecord(name=f"n{n}", subject=f"s{n // scans}", code=f"C{n:03}", subject_code=f"S{n // scans:03}")
        for n in range(cases)
    ]
    read = [ReadCase((record,), {"defect": n % 2 == 1}) for n, record in enumerate(records)]
    design = Design(**{"questions": ["quality"], "practice": 0} | design)
    return schedule(design, read, ARMS[:arms], [f"r{n}" for n in range(readers)], Random(seed))


@given(st.integers(1, 30), st.integers(2, 4), st.floats(0, 1), st.integers())
def test_everyone_reads_everything_and_no_round_shows_a_case_twice(cases, arms, repeats, seed):
    items = plan(cases, arms, seed=seed, repeats=repeats, questions=["quality", "preference"])
    assert len({item.code for item in items}) == len(items)
    assert len({(item.reader, item.round, item.case) for item in items}) == len(items)
    firsts = Counter((item.reader, item.case, frozenset(item.arms)) for item in items if not item.repeat_of)
    assert set(firsts.values()) == {1}
    assert len(firsts) == 2 * cases * (arms + arms - 1)
    codes = {item.code: item for item in items}
    for item in items:
        assert item.questions == (("quality",), ("preference",))[len(item.arms) - 1]
        if earlier := codes.get(item.repeat_of):
            assert (earlier.reader, earlier.case, earlier.arms) == (item.reader, item.case, item.arms)
            assert earlier.round < item.round


def test_arms_and_findings_are_balanced_over_rounds_and_order():
    items = plan(24, 3, readers=1, repeats=0)
    assert set(Counter((item.round, item.arms, item.truth["defect"]) for item in items).values()) == {4}
    rounds = {(item.case, item.arms[0]): item.round for item in items}
    for first, second in permutations(ARMS[:3], 2):
        assert sum(rounds[case, first] < rounds[case, second] for case in {item.case for item in items}) == 12


def test_readers_start_a_case_in_different_arms_and_have_their_own_order():
    items = [item for item in plan(12, 2, repeats=0) if item.round == 1]
    first, second = ([item.case for item in items if item.reader == reader] for reader in ("r0", "r1"))
    assert first != second
    assert len({(item.case, item.arms) for item in items}) == 24


def test_the_reference_is_as_often_left_as_right_and_pairs_come_last():
    items = plan(10, 3, readers=1, questions=["quality", "preference"])
    pairs = [item for item in items if len(item.arms) == 2]
    assert list(Counter(item.arms for item in pairs).values()) == [5] * 4
    assert {item.round for item in pairs} == {5, 6}
    assert sum(bool(item.repeat_of) for item in items) == 3


def test_a_practice_subject_is_never_scored_and_is_the_same_in_every_export():
    chosen = []
    for seed in (0, 1):
        items = plan(32, 2, seed=seed, scans=2, practice=None)
        chosen.append({item.subject for item in items if item.practice})
        assert not chosen[-1] & {item.subject for item in items if not item.practice}
    assert len(chosen[0]) == 2
    assert chosen[0] == chosen[1]
    assert {item.name for item in plan(4, 2, scans=2, practice=["n3"]) if item.practice} == {"n2", "n3"}


@pytest.mark.parametrize(
    ("design", "message"),
    [({"rounds": 3}, "need 4 rounds"), ({"practice": 5}, "no case to be scored"), ({"practice": ["m1"]}, "'m1'")],
)
def test_impossible_designs_are_refused(design, message):
    with pytest.raises(InputError, match=message):
        plan(5, 3, **design)
