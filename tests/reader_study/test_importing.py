"""Scores as readers send them back."""

import json
from datetime import timedelta

import pandas as pd
import pytest

from clinrecon.core.errors import InputError
from clinrecon.reader_study.importing import import_scores
from tests.simulated_readers import make_key, sheet, viewer_file

KEY = make_key(cases=4, questions=("quality", "defect", "preference"))
ASKED = 2 * (2 * 4 + 2) + 4


@pytest.fixture
def send(tmp_path):
    """Import sheets and viewer files, given by file name."""
    KEY.save(tmp_path / "key.json")

    def run(files, *, prefer=(), out="scores.csv", **options):
        for name, content in files.items():
            if isinstance(content, pd.DataFrame):
                (content.to_excel if name.endswith("xlsx") else content.to_csv)(tmp_path / name, index=False)
            elif content is not None:
                (tmp_path / name).write_bytes(
                    content if isinstance(content, bytes) else content.model_dump_json().encode()
                )
        paths, prefer = [tmp_path / name for name in files], [tmp_path / name for name in prefer]
        return import_scores(paths, key=tmp_path / "key.json", out=tmp_path / out, prefer=prefer, **options)

    return run


def used(result):
    rows = result.table[result.table["status"] == "used"]
    return dict(zip(zip(rows["code"], rows["field"], strict=True), rows["rating"], strict=True))


def changed(saved, index, *, minutes=5, afresh=False, **answers):
    reads, later = list(saved.reads), saved.reads[index].changed + timedelta(minutes=minutes)
    update = {"answers": reads[index].answers | answers, "changed": later} | ({"opened": later} if afresh else {})
    reads[index] = reads[index].model_copy(update=update)
    return saved.model_copy(update={"reads": reads})


def test_every_form_of_the_same_answers_gives_the_same_scores(send):
    clean, table = send({"a.json": viewer_file(KEY, "Quill")}), sheet(KEY, "Quill")
    assert clean.progress == {"Quill": (ASKED, ASKED), "Zorn": (0, ASKED), "Yaxley": (0, ASKED)}
    german = table.assign(quality=[each and f"{each},0" for each in table["quality"]], code=table["code"].str.lower())
    labels = KEY.design.questions["defect"].labels
    forms = {
        "b.xlsx": table.sample(frac=1, random_state=0)[table.columns[::-1]],
        "c.csv": ("Bewertung März\n\n" + german.rename(columns=str.upper).to_csv(sep=";", index=False)).encode(
            "cp1252"
        ),
        "d.txt": table[["code", "quality", "defect", "preference"]].to_csv(sep="\t", index=False).encode("utf-16"),
        "e.csv": table.assign(defect=[each and f"{each} - {labels[each - 1]}" for each in table["defect"]]),
    }
    for name, content in forms.items():
        result = send({name: content}, out=f"from {name}.csv")
        assert (used(result), result.problems) == (used(clean), [])
    together = send(dict.fromkeys(forms))
    assert (used(together), together.problems) == (used(clean), [])


def test_sending_twice_changes_nothing_and_parts_add_up(send):
    table = sheet(KEY, "Zorn")
    assert send({"a.csv": table[:5]}).progress["Zorn"] == (8, ASKED)
    whole = send({"b.csv": table[4:]})
    assert whole.progress["Zorn"] == (ASKED, ASKED)
    before = whole.path.read_bytes()
    assert send({"a.csv": None, "copy.xlsx": table}).path.read_bytes() == before


def test_a_preference_is_for_the_method_on_whichever_side_it_was(send):
    table = sheet(KEY, "Quill")
    result = send({"a.csv": table.assign(preference=[each and 5 for each in table["preference"]])})
    pairs = [item for item in KEY.of("Quill") if len(item.arms) == 2]
    wanted = [2 if item.arms[1].method == "swinmr" else -2 for item in pairs]
    assert set(wanted) == {2, -2}
    assert [used(result)[item.code, "preference"] for item in pairs] == wanted


@pytest.mark.parametrize(
    ("column", "given", "problem"),
    [
        *(("quality", each, "from 1 to 5") for each in ("7", "3.5", "3 or 4", "2026-04-03", "4 - Poor", "=1+2", "4?")),
        ("preference", "2", "not asked"),
        ("code", "ZZZZZZZZ", "no such code"),
        ("position", "9", "only some columns are sorted"),
        ("Lesions", "2", "no question has this column"),
    ],
)
def test_an_invalid_score_is_named_and_kept(send, column, given, problem):
    table = sheet(KEY, "Quill")
    table.loc[2, column] = given
    result = send({"a.csv": table})
    assert result.problems
    assert all("a.csv, row 4" in line and problem in line for line in result.problems)
    again = send({"b.json": viewer_file(KEY, "Zorn")})
    assert (again.problems, (again.table["status"] == "invalid").sum()) == ([], len(result.problems))
    assert again.table.loc[again.table["status"] == "invalid", "rating"].isna().all()


def test_remarks_dashes_and_half_a_character_are_no_problem(send):
    table, saved = sheet(KEY, "Quill").assign(Remarks="blurred"), viewer_file(KEY, "Zorn").model_dump(mode="json")
    table.loc[len(table)] = dict.fromkeys(table, "") | {"quality": "-"}
    saved["reads"][0]["answers"]["quality"] = "\ud83d"
    result = send({"a.csv": table, "b.json": json.dumps(saved).encode()})
    assert (result.problems, result.progress["Quill"], result.progress["Zorn"]) == ([], (ASKED, ASKED), (ASKED, ASKED))
    assert set(result.table.loc[result.table["status"] == "comment", "given"]) == {"blurred"}


def test_a_conflict_is_unused_until_a_file_is_preferred(send):
    first, second = sheet(KEY, "Quill"), sheet(KEY, "Quill")
    first.loc[1, "quality"], second.loc[1, "quality"], cell = 1, 5, (first.loc[1, "code"], "quality")
    result = send({"a.csv": first, "b.xlsx": second})
    assert cell not in used(result)
    assert [("a.csv" in line, "1 and 5" in line) for line in result.problems] == [(True, True), (False, True)]
    assert used(send({}, prefer=["b.xlsx"]))[cell] == 5
    assert used(send({"a.csv": None}))[cell] == 5
    result = send({}, prefer=["a.csv"])
    assert (used(result)[cell], result.problems) == (1, [])
    assert result.table.loc[result.table["status"] == "replaced", "given"].tolist() == ["5"]


def test_a_later_save_replaces_an_earlier_one_in_either_order_but_a_second_sitting_conflicts(send):
    early = changed(viewer_file(KEY, "Quill"), 1, quality=1)
    late, cell = changed(early, 1, quality=2), (early.reads[1].code, "quality")
    send({"late.json": late})
    result = send({"early.json": early})
    assert (used(result)[cell], result.problems) == (2, [])
    assert used(send({"back.json": changed(late, 1, quality=1)}))[cell] == 1
    assert cell not in used(send({"laptop.json": changed(late, 1, minutes=60, afresh=True, quality=3)}))


def test_one_unreadable_file_is_named_and_the_others_are_imported(send):
    good = viewer_file(KEY, "Quill")
    files = {
        "cut.json": good.model_dump_json().encode()[:200],
        "other.json": good.model_copy(update={"export": "ELSE"}),
        "newer.json": json.dumps({"format_version": 9}).encode(),
        "newer.csv": sheet(KEY, "Zorn").assign(format_version=2),
    }
    result = send(files | {"good.json": good})
    assert result.progress["Quill"] == (ASKED, ASKED)
    for line, name, cause in zip(
        result.problems, files, ["readable", "another export", "9 is newer", "2 is"], strict=True
    ):
        assert name in line
        assert cause in line
    with pytest.raises(InputError, match="another export"):
        send({"other.json": None})


def test_nothing_at_the_destination_is_overwritten(send, tmp_path):
    with pytest.raises(InputError, match="would be lost"):
        send({"a.csv": sheet(KEY, "Quill"), "b.csv": sheet(KEY, "Zorn")}, out="a.csv")
    path = send({"a.csv": None}).path
    table = pd.read_csv(path)
    table.loc[5, "rating"] = table.loc[5, "rating"] % 5 + 1
    table.to_csv(path, index=False)
    with pytest.raises(InputError, match="row 7: the table was edited"):
        send({"b.csv": None})


def test_the_mark_of_a_script_outlasts_an_unmarked_copy(send):
    unmarked = viewer_file(KEY, "Quill", scripted=False)
    assert not send({"a.json": unmarked}).table["scripted"].any()
    assert send({"a.json": None}, scripted=True).table["scripted"].all()
    assert send({"a.json": None}).table["scripted"].all()


def test_a_folder_is_searched_without_the_key_the_table_or_lock_files(send, tmp_path):
    first = send({"a.xlsx": sheet(KEY, "Quill")})
    (tmp_path / "~$a.xlsx").write_bytes(b"lock")
    result = import_scores([tmp_path], key=tmp_path / "key.json", out=first.path)
    assert (used(result), result.problems) == (used(first), [])
