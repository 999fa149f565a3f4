"""Who reads what, in which round and order."""

from collections.abc import Iterator, Sequence
from itertools import cycle, groupby
from math import ceil
from random import Random

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.hashing import digest
from clinrecon.reader_study.design import Design
from clinrecon.reader_study.key import PRACTICE_ROUND, Arm, Item
from clinrecon.reader_study.material import ReadCase
from clinrecon.stats.settings import stratum_of

CODE_LETTERS = "BCDFGHJKLMNPQRSTWXZ"
"""No word, number or date can be made of these, by chance or by a spreadsheet."""
CODE_LENGTH = 8
_SHORTEST_TELLING = 8
"""In a shorter round, any order may look regular."""

Read = tuple[ReadCase, tuple[Arm, ...]]


def new_code(random: Random) -> str:
    return "".join(random.choices(CODE_LETTERS, k=CODE_LENGTH))


def schedule(
    design: Design, cases: Sequence[ReadCase], arms: Sequence[Arm], readers: Sequence[str], random: Random
) -> list[Item]:
    """Every reader reads every case in every arm, and no round shows a case twice.

    Args:
        arms: The reference first.
        random: The source of codes and orders. For a real study, one that cannot be replayed.
    """
    practice, scored = _set_aside(design, cases)
    # Neighbours get different arms in a round, so sorting by truth spreads the findings evenly over the arms.
    scored = sorted(random.sample(scored, len(scored)), key=lambda case: sorted(case.truth.items()))
    types = {question.type for question in design.questions.values()}
    items: list[Item] = []
    codes: set[str] = set()
    orders: set[tuple[str, ...]] = set()
    for number, reader in enumerate(readers):
        rounds = _single_rounds(design, scored, arms, number, random) if types - {"preference"} else []
        rounds += _paired_rounds(scored, arms, number, random) if "preference" in types else []
        examples = [(arm,) for arm in arms] if types - {"preference"} else [(arms[0], arm) for arm in arms[1:]]
        trial = list(zip(practice, cycle(random.sample(examples, len(examples)))))
        first: dict[tuple[str, tuple[Arm, ...]], str] = {}
        for index, reads in enumerate([trial, *filter(None, rounds)], PRACTICE_ROUND):
            random.shuffle(reads)
            while regularity([(case.record.code, shown) for case, shown in reads], orders):
                random.shuffle(reads)
            orders.add(tuple(case.record.code for case, _ in reads))
            # Sorted codes make a workstation's list, and a folder's, follow the reading order.
            fresh = sorted(_unused_code(codes, random) for _ in reads)
            for position, (code, (case, shown)) in enumerate(zip(fresh, reads, strict=True), 1):
                earlier = first.setdefault((case.record.code, shown), code)
                item = Item(
                    reader=reader,
                    code=code,
                    round=index,
                    position=position,
                    subject=case.record.subject_code,
                    case=case.record.code,
                    name=case.record.name,
                    stratum=stratum_of(case.record.attributes),
                    arms=shown,
                    questions=tuple(_asked(design, case, paired=len(shown) == 2)),
                    truth=case.truth,
                    repeat_of="" if earlier == code else earlier,
                )
                items.append(item)
    return items


def regularity(reads: Sequence[tuple[str, tuple[Arm, ...]]], orders: set[tuple[str, ...]]) -> str:
    """What a round's order of (case code, arms) would give away, if anything. ``orders`` are other rounds' cases."""
    if len(reads) < _SHORTEST_TELLING:
        return ""
    cases, arms = zip(*reads, strict=True)
    kinds = len(set(arms))
    repeated = 1 < kinds <= len(arms) // 2
    signs = {
        "the cases follow the cohort's order": list(cases) in (sorted(cases), sorted(cases, reverse=True)),
        "the cases come in the same order as in another round": cases in orders,
        "the arms come one after another": repeated and len(list(groupby(arms))) == kinds,
        "the arms take turns": repeated and arms[kinds:] == arms[:-kinds],
    }
    return next((sign for sign, seen in signs.items() if seen), "")


def _unused_code(used: set[str], random: Random) -> str:
    while (code := new_code(random)) in used:
        continue
    used.add(code)
    return code


def _asked(design: Design, case: ReadCase, *, paired: bool) -> Iterator[str]:
    for name, question in design.questions.items():
        if (question.type == "preference") == paired and (len(case.scans) > 1 or not question.at_rest):
            yield name


def _set_aside(design: Design, cases: Sequence[ReadCase]) -> tuple[list[ReadCase], list[ReadCase]]:
    """The cases for practice and the others. Every export of a run sets the same subjects aside."""
    subjects = {scan.name: scan.subject for case in cases for scan in case.scans}
    if isinstance(design.practice, tuple):
        for name in set(design.practice) - subjects.keys():
            cause = f"reader_study.practice names no case that can be read: '{name}'"
            raise InputError(cause, suggest(name, list(subjects)[:20]))
        chosen = {subjects[name] for name in design.practice}
    else:
        ranked = sorted(set(subjects.values()), key=digest)
        chosen = set(ranked[: min(len(ranked) // 8, 3) if design.practice is None else design.practice])
    if chosen == set(subjects.values()):
        raise InputError("reader_study.practice leaves no case to be scored", "Set fewer aside.")
    practice = [case for case in cases if case.record.subject in chosen]
    return practice, [case for case in cases if case.record.subject not in chosen]


def _slot(row: int, turn: int, slots: int) -> int:
    """A Latin square and its mirror image: each slot comes as often in each turn, and before as after any other."""
    return (row + (-turn if row // slots % 2 else turn)) % slots


def _single_rounds(
    design: Design, cases: Sequence[ReadCase], arms: Sequence[Arm], reader: int, random: Random
) -> list[list[Read]]:
    """A case has a slot per round: one for each arm, one for its repeat if it has one, and the rest empty."""
    repeats = min(ceil(round(design.repeats * len(cases) * len(arms), 6)), len(cases))
    fewest = len(arms) + bool(repeats)
    if (count := design.rounds or fewest) < fewest:
        cause = f"{len(arms)} arms{' and the repeats' * bool(repeats)} need {fewest} rounds, or one shows a case twice"
        raise InputError(cause, "Raise reader_study.rounds, set repeats to 0, or name fewer methods.")
    again = dict(zip(random.sample(range(len(cases)), repeats), cycle(random.sample(arms, len(arms)))))
    rounds: list[list[Read]] = [[] for _ in range(count)]
    for index, case in enumerate(cases):
        slots = [*arms, *([again[index]] if index in again else [])]
        for turn, reads in enumerate(rounds):
            if (slot := _slot(index + reader, turn, count)) < len(slots):
                reads.append((case, (slots[slot],)))
    return rounds


def _paired_rounds(cases: Sequence[ReadCase], arms: Sequence[Arm], reader: int, random: Random) -> list[list[Read]]:
    """Each arm beside the reference, which is as often at the left as at the right."""
    reference, *others = arms
    sides = {arm: cycle(random.sample([(reference, arm), (arm, reference)], 2)) for arm in others}
    return [
        [(case, next(sides[others[_slot(index + reader, turn, len(others))]])) for index, case in enumerate(cases)]
        for turn in range(len(others))
    ]
