"""Simulated reader studies: ratings from the model of Roe and Metz, and a key with scripted answers to it."""

from datetime import UTC, datetime, timedelta
from itertools import product

import numpy as np
import pandas as pd

from clinrecon.reader_study.design import Design
from clinrecon.reader_study.key import Arm, Item, Key
from clinrecon.reader_study.returns import SavedRead, SavedScores
from clinrecon.stats.readers.readings import Arm as GridArm
from clinrecon.stats.readers.readings import Grid, Question

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def roe_metz(rng, *, readers=5, each=30, separation=(1.5, 1.5), by_reader=0.011, scans=1):
    """Ratings with axes (arm, reader, case), truth and subjects. A subject's ``scans`` share all its own effects."""
    subjects = np.repeat(np.arange(2 * each), scans)
    truth, n = (subjects >= each).astype(int), 2 * each

    def effect(variance, *shape):
        return rng.normal(0, variance**0.5, shape)

    ratings = (effect(by_reader, readers, 2) + effect(by_reader, 2, readers, 2))[..., truth]
    ratings += (effect(0.3, n) + effect(0.3, 2, 1, n) + effect(0.2, readers, n))[..., subjects]
    ratings += effect(0.2, 2, readers, len(truth)) + np.array(separation)[:, None, None] * truth
    return ratings, truth.astype(float), subjects


def grid_of(ratings, truth, subjects, threshold=None):
    first = {GridArm("", name): each for name, each in zip(("new", "reference"), ratings, strict=True)}
    question = Question("finding", "finding", (), threshold=threshold)
    return Grid(question, "", np.arange(ratings.shape[1]), first, {}, truth, subjects)


def table_of(ratings, truth=None, subjects=None, methods=("new", "reference")):
    """A user's table, in which readers and cases have names that identify them."""
    rows = [
        {"reader": f"Dr Quill {reader}", "modality": methods[arm], "case": f"Doe_{case}", "rating": value}
        | ({} if truth is None else {"truth": int(truth[case])})
        | ({} if subjects is None else {"patient": f"Doe_{subjects[case]}"})
        for (arm, reader, case), value in np.ndenumerate(ratings)
        if not np.isnan(value)
    ]
    return pd.DataFrame(rows)


def make_key(*, readers=("Quill", "Zorn", "Yaxley"), cases=12, questions=("quality", "defect"), **fields):
    """Each reader has a practice read, every case in both arms, two repeats, and pairs if a preference is asked."""
    design = Design(questions=list(questions), analysis=fields.pop("analysis", {}))
    arms = Arm(condition="", method="reference"), Arm(condition="G1D30", method="swinmr")
    single = tuple(name for name in questions if name != "preference")
    reads = [(0, cases, arms[:1]), *((1 + (i + a) % 2, i, (arms[a],)) for i, a in product(range(cases), (0, 1)))]
    reads += [(3, i, arms[:1]) for i in (0, 1)]
    reads += [(4, i, arms[:: 1 if i % 3 else -1]) for i in range(cases) if "preference" in questions]
    items = []
    for reader, (position, (turn, case, shown)) in product(readers, enumerate(sorted(reads, key=lambda r: r[0]), 1)):
        code = "".join("BCDFGHJKLM"[int(digit)] for digit in f"{len(items):08}")
        names = {"subject": f"S{case + 1:03}", "case": f"C{case + 1:03}", "name": f"Doe_John_{case}"}
        asked = {"arms": shown, "questions": single if len(shown) == 1 else ("preference",)}
        known = {"truth": {"defect": bool(case % 2)}, "repeat_of": "EARLIER" * (turn == 3)}
        items.append(Item(reader=reader, code=code, round=turn, position=position, **names, **asked, **known))
    about = {"export": "XPRT", "created": START, "study": "Trial", "run": "nowhere", "modality": "mri"}
    return Key(**about | {"simulated": False} | fields, design=design, readers=readers, items=tuple(items))


def answers_to(key, item, rng):
    """The method loses about a point of quality, is seldom preferred, and hides some defects."""
    harm, ill = item.arms[0].method != "reference", item.truth["defect"]
    means = {"quality": 4 - harm, "defect": 2 + ill * (2 - harm), "preference": 4 if harm else 2, "guess": 1.5 + harm}
    answers = {}
    for name in item.questions:
        question = key.design.questions[name]
        for field in question.fields(name):
            value = round(rng.normal(means.get(name, 0.6 * ill - 0.3), 0.6))
            answers[field] = int(np.clip(value, question.answers[0], question.answers[-1]))
    return answers


def viewer_file(key, reader, *, scripted=True, days=30):
    rng, reads = np.random.default_rng(key.readers.index(reader)), []
    for item in key.of(reader):
        time = START + timedelta(days=days * item.round, minutes=item.position)
        reads.append(
            SavedRead(code=item.code, answers=answers_to(key, item, rng), seconds=20.5, opened=time, changed=time)
        )
    return SavedScores(export=key.export, reader=reader, scripted=scripted, saved=START, reads=reads)


def sheet(key, reader):
    """The same answers as in ``viewer_file``."""
    about = {"comment": "", "reader": reader, "export": key.export, "format_version": 1, "scripted": "yes"}
    rows = [
        {"round": item.round, "position": item.position, "code": item.code}
        | dict.fromkeys(key.design.fields, "")
        | read.answers
        | about
        for item, read in zip(key.of(reader), viewer_file(key, reader).reads, strict=True)
    ]
    return pd.DataFrame(rows, dtype=object)
