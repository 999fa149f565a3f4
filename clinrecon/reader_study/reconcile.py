"""Which of the answers that came back count, and why each of the others does not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from clinrecon.io.numbers import as_number, is_missing
from clinrecon.io.tables import fold
from clinrecon.reader_study.answers import COMMENT, Answer
from clinrecon.reader_study.key import Item, Key
from clinrecon.reader_study.questions import Question

Status = Literal["used", "duplicate", "replaced", "practice", "comment", "skipped", "invalid", "conflict"]


@dataclass(frozen=True)
class Score:
    """An answer with its meaning. ``item`` is ``None`` for an unknown code, and ``value`` for no valid answer."""

    answer: Answer
    item: Item | None
    value: int | None
    status: Status
    problem: str = ""


def merged(answers: Iterable[Answer]) -> list[Answer]:
    """Each answer once, however often it was sent: as it last stood, with the marks of every copy."""
    kept: dict[tuple[object, ...], Answer] = {}
    for answer in answers:
        name = answer.code, answer.field, answer.given, answer.opened, answer.misplaced, answer.code or answer.source
        earlier = kept.get(name, answer)
        kept[name] = replace(
            max(earlier, answer, key=lambda each: (each.changed, each.seconds or 0)),
            scripted=earlier.scripted or answer.scripted,
            priority=max(earlier.priority, answer.priority),
        )
    return list(kept.values())


def reconcile(answers: Sequence[Answer], key: Key) -> list[Score]:
    """A score for each of the ``merged`` answers, in their order.

    A preferred file overrules the others, and a later save from the viewer an earlier one of the same reading.
    Answers that still differ are all in conflict, and none of them is used.
    """
    items, fields = {item.code: item for item in key.items}, key.design.fields
    scores = [_score(each, items.get(each.code), fields.get(each.field), key) for each in answers]
    latest: dict[tuple[str, str], str] = defaultdict(str)
    rivals = defaultdict(list)
    for index, (answer, score) in enumerate(zip(answers, scores, strict=True)):
        latest[answer.code, answer.opened] = max(latest[answer.code, answer.opened], answer.changed)
        if score.item and score.status in ("used", "invalid"):
            rivals[answer.code, answer.field].append(index)
    for group in rivals.values():
        top, valid = max(answers[index].priority for index in group), []
        for index in group:
            answer = answers[index]
            if answer.priority < top or (not top and answer.changed < latest[answer.code, answer.opened]):
                scores[index] = replace(scores[index], status="replaced", problem="")
            elif scores[index].status == "used":
                valid.append(index)
        values = sorted({scores[index].value or 0 for index in valid})
        if len(values) > 1:
            problem = f"the reader answered {' and '.join(map(str, values))}"
            for index in valid:
                scores[index] = replace(scores[index], status="conflict", problem=problem)
        else:
            for index in sorted(valid, key=lambda index: not answers[index].opened)[1:]:
                scores[index] = replace(scores[index], status="duplicate")
    return scores


def _score(answer: Answer, item: Item | None, name: str | None, key: Key) -> Score:
    if answer.field == COMMENT:
        return Score(answer, item, None, "comment")
    if (item is None or name is None) and is_missing(answer.given):
        return Score(answer, item, None, "skipped")
    if item is None:
        return Score(answer, item, None, "invalid", "the key has no such code")
    if name is None:
        return Score(answer, item, None, "invalid", "no question has this column")
    question = key.design.questions[name]
    value = _value(answer.given, question)
    if item.practice:
        return Score(answer, item, value, "practice")
    if value is None and is_missing(answer.given):
        return Score(answer, item, None, "skipped")
    if answer.misplaced:
        problem = "the row's round or position is not that of its code, as when only some columns are sorted"
    elif name not in item.questions:
        problem = "this was not asked of these images"
    elif value is None:
        problem = f"the answers are the whole numbers from {question.answers[0]} to {question.answers[-1]}"
    else:
        return Score(answer, item, value, "used")
    return Score(answer, item, None, "invalid", problem)


def _value(given: str, question: Question) -> int | None:
    """A number in any locale, the words of an answer, or both, as in '4 - Good'."""
    if (number := as_number(given)) is not None:
        return int(number) if number in question.answers else None
    meant = [
        value
        for value, label in zip(question.answers, question.labels, strict=True)
        if fold(label) and fold(re.sub(rf"^{value}\b", "", given)) == fold(label) and "?" not in given
    ]
    return meant[0] if len(meant) == 1 else None
