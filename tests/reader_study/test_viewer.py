"""The viewer in Chromium, opened from disk. Every answer here is scripted."""

import json
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from clinrecon.reader_study.returns import SavedScores
from tests.reader_study.exported import METHOD, export, mri_run, program, shared_export
from tests.report.test_browser import QUIET


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Open a reader's page in a new profile. An error or a request to the network fails the test."""
    faults, contexts = [], []

    def visit(made, reader="A", *, context=None, script=""):
        contexts.append(context := context or browser.new_context(offline=True, viewport={"width": 900, "height": 560}))
        page = context.new_page()
        page.add_init_script(script)
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request)
        )
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto((made.out / reader / "index.html").as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def made(tmp_path_factory):
    return shared_export(tmp_path_factory)


def shown(page, item):
    page.wait_for_function("code => reading.shown && reading.item.code === code", arg=item.code)


def start(page, item):
    page.locator("#rounds tr").nth(item.round).locator("button").click()


def jump(page, item):
    page.evaluate("code => go(...resumed.find(([, item]) => item.code === code))", item.code)
    shown(page, item)


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return SavedScores.load(path)


def answers(saved):
    return {read.code: read.answers for read in saved.reads if read.answers}


def brightness(page, tile):
    script = """canvas => [canvas.width, Array.from(canvas.getContext('2d')
        .getImageData(0, 0, canvas.width, canvas.height)
        .data.filter((_, index) => index % 4 === 0), level => String.fromCharCode(level + 256)).join('')]"""
    width, levels = page.locator("canvas").nth(tile).evaluate(script)
    return np.frombuffer(levels.encode("utf-16-le"), "<u2").reshape(-1, width) - 256.0


def planted(item):
    """The vendor's images are two grades worse, hide the lesion, and are never preferred."""
    vendor = item.arms[0].method == METHOD
    if len(item.arms) == 2:
        return {"preference": 5 if vendor else 1}
    return {
        "quality": 4 + int(item.case[-1]) % 2 - 2 * vendor,
        "abnormality": 5 if item.truth["abnormality"] and not vendor else 1,
    }


def test_a_planted_effect_survives_reloading_saving_import_and_analysis(visit, made, cli, tmp_path):
    for reader in made.key.readers:
        page, items = visit(made, reader), made.key.of(reader)
        for index, item in enumerate(items):
            if item.position == 1:
                start(page, item)
            shown(page, item)
            first, *others = map(str, planted(item).values())
            page.keyboard.press(first)
            if index == len(items) // 2:
                page.reload()
                shown(page, item)
            page.keyboard.type("".join(others) + "\n")
        saved = save(page, tmp_path / f"{reader}.json")
        assert answers(saved) == {item.code: planted(item) for item in items}
        assert saved.scripted
        assert all(read.seconds > 0 for read in saved.reads)

    scores = tmp_path / "scores.csv"
    done = cli("readers", "import", tmp_path / "A.json", tmp_path / "B.json", "--key", made.key_path, "--out", scores)
    assert done.status == 0
    done = cli("readers", "analyse", scores, "--out", tmp_path / "report")
    assert done.out.startswith("Scripted")
    assert "Scripted" in (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    found = pd.read_csv(tmp_path / "report" / "comparisons.csv").set_index(["target", "metric"]).sort_index()
    assert found.loc[("quality", "rating"), ["method", "estimate", "verdict"]].tolist() == [METHOD, -2, "worse"]
    assert found.loc[("abnormality", "auc"), "estimate"] == -0.5
    assert found.loc[("preference", "preference"), "estimate"] < 0


def test_the_patients_left_is_on_the_right_and_the_tools_work(visit, made):
    page = visit(made)
    jump(page, made.item(next(i.name for i in made.key.items if i.truth["abnormality"] and i.round), "reference"))
    opening = [brightness(page, tile) for tile in (0, 1)]
    rows, columns = np.nonzero(opening[0] > 200)
    assert np.median(rows) < opening[0].shape[0] * 0.45
    assert np.median(columns) > opening[0].shape[1] * 0.55

    page.mouse.move(140, 300)
    page.mouse.wheel(0, 100)
    expect(page.locator("#readout")).to_contain_text("Slice 3/3")
    scrolled = [brightness(page, tile) for tile in (0, 1)]
    assert all(after.sum() > 1.03 * before.sum() for before, after in zip(opening, scrolled, strict=True))
    page.mouse.down()
    page.mouse.move(140, 360)
    page.mouse.up()
    assert brightness(page, 0).sum() < 0.9 * scrolled[0].sum()
    assert (brightness(page, 1) == scrolled[1]).all()
    page.keyboard.press("-")
    assert (brightness(page, 1) > 10).sum() / (scrolled[1] > 10).sum() == pytest.approx(1 / 1.2**2, abs=0.04)
    page.keyboard.press("r")
    assert (brightness(page, 0) == opening[0]).all()


def test_heart_views_show_a_defect_where_it_is_and_segments_take_keys(visit, tmp_path_factory, tmp_path):
    made = shared_export(tmp_path_factory, "spect")
    page = visit(made)
    # In each view, the screen's side on which the defect dims the wall: (down, right).
    for name, views in (
        ("a", {"SA": (1, 0), "VLA": (1, 0), "Polar": (1, 0)}),
        ("c", {"SA": (0, 1), "HLA": (0, 1), "Polar": (0, 1)}),
    ):
        jump(page, item := made.item(name, METHOD))
        for view, side in views.items():
            page.get_by_role("button", name=view, exact=True).click()
            image = brightness(page, 0)
            upper, lower = np.array_split(image > 230, 2, axis=side.index(1))
            assert lower.sum() < 0.7 * upper.sum(), (name, view)
    page.keyboard.type("345")
    page.locator(".bullseye g").nth(10).locator("text").dispatch_event("click")
    page.keyboard.type("329n4")
    segments = {f"segments_{number:02}": {11: 3, 12: 2}.get(number, 0) for number in range(1, 18)}
    given = {"quality": 3, "artefacts": 4, "defect": 5, "confidence": 4} | segments
    assert answers(save(page, tmp_path / "a.json")) == {item.code: given}


def test_stray_keys_a_second_tab_and_an_older_file_lose_nothing(visit, made, tmp_path):
    first, second = [item for item in made.key.of("A") if item.round == 1][:2]
    page = visit(made)
    jump(page, first)
    page.keyboard.type("0942" + "135")
    save(page, tmp_path / "older.json")
    page.locator("[data-question=quality] button").nth(0).click()
    page.keyboard.press("u")
    page.locator("[data-question=abnormality] button").nth(4).click()
    page.locator("#comment").press_sequentially("<b>2 foci")

    other = visit(made, context=page.context)
    jump(other, second)
    other.keyboard.type("3")
    expect(page.locator("#kept")).to_contain_text("2 not yet saved")
    page.set_input_files("#file", tmp_path / "older.json")
    saved = save(page, tmp_path / "newer.json")
    assert answers(saved) == {first.code: {"quality": 4, "abnormality": 5}, second.code: {"quality": 3}}
    assert saved.reads[0].comment == "<b>2 foci"

    elsewhere, stranger = visit(made), visit(made, "B")
    elsewhere.set_input_files("#file", [tmp_path / "newer.json", tmp_path / "older.json"])
    expect(elsewhere.locator("#rounds")).to_contain_text("1 of")
    assert answers(save(elsewhere, tmp_path / "again.json")) == answers(saved)
    stranger.set_input_files("#file", tmp_path / "newer.json")
    expect(stranger.locator("#alert")).to_contain_text("another reader")
    (tmp_path / "newer.json").write_text(json.dumps({"format_version": 2}))
    stranger.set_input_files("#file", tmp_path / "newer.json")
    expect(stranger.locator("#alert")).to_contain_text("a newer viewer")


def test_without_storage_it_warns_and_still_saves(visit, made, tmp_path):
    page, dialogs = visit(made, script="Storage.prototype.setItem = () => { throw new Error('full'); }"), []
    expect(page.locator("#alert")).to_contain_text("not keeping your answers")
    start(page, item := made.key.items[0])
    shown(page, item)
    page.keyboard.type("42")
    assert answers(save(page, tmp_path / "a.json")) == {item.code: {"quality": 4, "abnormality": 2}}
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("3")
    page.on("dialog", lambda dialog: dialogs.append(dialog.type))
    page.reload()
    assert dialogs == ["beforeunload"]


def test_a_round_ends_with_a_file_and_the_next_waits_for_the_washout(visit, tmp_path_factory, tmp_path):
    changes = "formats=[viewer]", "questions=[quality]", "practice=7", "repeats=0", "instructions=</script><b>x"
    made = export(mri_run(tmp_path_factory.getbasetemp()), tmp_path, *changes, readers=["A"])
    page, (*items, later, _) = visit(made), made.key.items[7:]
    expect(page.locator("#instructions")).to_have_text("</script><b>x")
    start(page, items[0])
    with page.expect_download():
        for item in items:
            shown(page, item)
            page.keyboard.type("\n4\n")  # An unanswered item is not left at the first press.
    expect(page.locator("#rounds tr").last).to_contain_text("Opens on")
    page.clock.set_fixed_time(datetime.now() + timedelta(days=28))
    page.reload()
    expect(page.locator("#rounds tr").last).not_to_contain_text("Opens on")
    start(page, later)
    shown(page, later)
    page.keyboard.press("Escape")
    expect(page.locator("#rounds tr").nth(1)).to_contain_text("Closed")
