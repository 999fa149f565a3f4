"""An export in words, free of identifiers: for its owner before anyone reads, and for the report."""

from collections.abc import Iterator, Sequence

from clinrecon.core.text import counted
from clinrecon.reader_study.key import Item
from clinrecon.reader_study.material import Material
from clinrecon.report.slab import THICKEST_MM
from clinrecon.report.wording import listed

_SCALES = {
    "mri": "The arms of a case were scaled to the same mean over its tissue, and shared one window.",
    "spect": "Each image was scaled to its own myocardial peak, and turned to the heart axes of the reference.",
}
_CODES_SHOWN = 12


def procedure(material: Material, items: Sequence[Item]) -> str:
    """The design as a paper's methods give it. ``items`` are one reader's."""
    design, scored = material.design, [item for item in items if not item.practice]
    single = [item for item in scored if len(item.arms) == 1]
    rounds, repeats = len({item.round for item in single}), sum(bool(item.repeat_of) for item in single)
    text = [
        f"Each reader was given {counted(len({item.case for item in scored}), 'case')} in "
        f"{counted(len(material.arms), 'arm')}, under random codes and in an order of their own.",
        "An audit of their files found no name, header, size, order or window that told of a method or a patient.",
        f"Single images came in {rounds} counterbalanced rounds, none of which showed a case twice, with "
        f"{counted(design.washout_days, 'day')} planned between them." * (rounds > 1),
        f"Each reader had {counted(repeats, 'hidden repeat')}." * bool(repeats),
        "Each method was shown beside the reference, on either side equally often, after any single images."
        * (len(single) < len(scored)),
        _SCALES[material.record.modality],
    ]
    asked = [
        f"\u201c{each.prompt}\u201d ({each.answers[0]} {each.labels[0]} to {each.answers[-1]} {each.labels[-1]})"
        for each in design.questions.values()
    ]
    return " ".join(filter(None, [*text, f"Readers answered {listed(asked)}."]))


def notes(material: Material, items: Sequence[Item], cut: Sequence[str]) -> Iterator[str]:
    """What was left out, and what these cases cannot show."""
    if practice := sorted({item.case for item in items if item.practice}):
        yield f"Set aside for practice, and not scored: {listed(practice, _CODES_SHOWN)}."
    for reason, codes in material.left_out.items():
        yield f"Not read, since {reason}: {listed(codes, _CODES_SHOWN)}."
    yield from _truths(material, items)
    if material.design.slices and material.record.modality == "mri":
        yield f"Readers saw at most {counted(material.design.slices, 'slice')} of each case."
    if cut:
        yield (
            f"Cut to a {THICKEST_MM:.0f} mm slab, since they could show a face: {listed(cut, _CODES_SHOWN)}. "
            "With reader_study.faceless, defaced heads and other body parts are shown whole."
        )


def _truths(material: Material, items: Sequence[Item]) -> Iterator[str]:
    for name in (name for name, each in material.design.questions.items() if each.type == "finding"):
        known = {item.truth[name] for item in items if name in item.truth and not item.practice}
        if not known:
            yield f"No case has a known truth for {name}, so it gives ratings and agreement, but no accuracy."
        elif len(known) == 1:
            state, lost = ("present", "specificity") if True in known else ("absent", "sensitivity")
            yield f"Wherever its truth is known, {name} is {state}, so it gives no AUC and no {lost}."
