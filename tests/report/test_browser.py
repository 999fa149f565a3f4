"""The HTML report in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from clinrecon.report.build import write_report
from clinrecon.stats.settings import AnalysisSettings
from tests.synthetic_run import PRIMARY, make_run

HOSTILE = "<script>alert(1)"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The open report. Any request, error or dialogue while the tests use it fails them."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CLINRECON_REQUIRE_DATA") else pytest.skip)("chromium is not on PATH")
    run = make_run(tmp_path_factory.mktemp("run"), kept=3, harm={HOSTILE: 1, "swinmr": 0.1}, channels=["t1", "t2"])
    write_report(run.root, AnalysisSettings(primary=PRIMARY))
    events = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(offline=True)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda content: events.append(content))
        page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
        page.goto(run.html.as_uri())
        yield page
        browser.close()
    assert events == [run.html.as_uri()]


def test_the_verdict_comes_first_and_every_figure_loads(page):
    assert page.locator("h2").first.inner_text().startswith("swinmr at G1D30 is non-inferior")
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) >= 7
    assert min(widths) > 300


def test_cases_sort_by_number(page):
    browser = page.locator(".browser")
    browser.locator("select").select_option(label="WT Volume (mL) · G1D10")
    for descending in (False, True):
        browser.get_by_role("columnheader", name=f"Δ {HOSTILE}").click()
        values = [float(text.replace("\u2212", "-")) for text in browser.locator("td:nth-child(6)").all_inner_texts()]
        assert len(values) == 8
        assert values == sorted(values, reverse=descending)


def test_slices_scroll_and_flip_to_the_reference(page):
    viewer = page.locator(".viewer").first
    screen, label = viewer.locator(".screen"), viewer.locator("output")
    assert label.inner_text() == "G1D30 · swinmr\nslice 11"
    viewer.locator("[name=arm]").select_option(label=f"G1D10 · {HOSTILE}")
    pictures = [screen.screenshot(mask=[label])]
    screen.click()
    assert label.inner_text() == "reference\nslice 11"
    pictures.append(screen.screenshot(mask=[label]))
    page.keyboard.press("ArrowUp")
    pictures.append(screen.screenshot(mask=[label]))
    assert len(set(pictures)) == 3
    page.keyboard.press("f")
    assert label.inner_text() == f"G1D10 · {HOSTILE}\nslice 12"


def test_nothing_overflows_a_phone(page):
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
