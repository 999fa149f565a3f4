"""Codes that stand for cases and subjects in reports, since names often identify patients."""

from collections.abc import Sequence


def case_codes(cases: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """A (case code, subject code) pair for each (case, subject) pair, numbered in order of appearance."""
    subjects = {name: number for number, name in enumerate(dict.fromkeys(subject for _, subject in cases), 1)}
    digits = max(3, len(str(len(cases))))
    return [(f"C{n:0{digits}}", f"S{subjects[subject]:0{digits}}") for n, (_, subject) in enumerate(cases, 1)]
