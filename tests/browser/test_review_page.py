"""The review page, driven in Chromium: `pytest tests/browser`. They need Playwright, and `chromium` on the path."""

import io
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from test_page_formats import FIXED, LINES, alto, page

import markovbias as mb
from markovbias.ocr.changes import WordChange
from markovbias.ocr.mirror import PageRecord
from markovbias.ocr.review import Review

HOSTILE = "</script><img src=x onerror=alert(1)> <!-- &amp;"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or pytest.fail("no chromium"))


@pytest.fixture
def visit(browser):
    """Nothing but the file itself may be asked for, and nothing may go wrong in the script."""
    troubles, contexts = [], []

    def visit(path, script="", **options):
        contexts.append(browser.new_context(offline=True, **options))
        tab, address = contexts[-1].new_page(), Path(path).resolve().as_uri()
        tab.add_init_script(script)
        for event in "pageerror", "dialog":
            tab.on(event, lambda trouble: troubles.append(trouble))
        tab.on("request", lambda asked: asked.url.startswith((address, "data:", "blob:")) or troubles.append(asked))
        tab.goto(address)
        return tab

    yield visit
    for context in contexts:
        context.close()
    assert not troubles


def change(start, before, after, confidence, others=(), left="It was ", right=" there."):
    edits = [mb.Edit(start, start + len(before), before, after, confidence)] * (before != after)
    return WordChange(start, before, after, edits, list(others), left, right)


def written(folder, changes, name="page.txt"):
    review = Review(name)
    review.add(PageRecord(name, "", "", "digest", 10**6, changes), None)
    (folder / "review.html").write_text("".join(review.html()))
    return folder / "review.html"


@pytest.fixture
def small(tmp_path):
    changes = [change(0, "tbe", "the", 0.99), change(10, "tbe", "the", 0.97), change(20, "arid", "and", 0.55)]
    changes += [
        change(30, "bad", "bad", None, [("had", 0.3), ("bid", 0.1)]),
        change(40, "gov-\nemrnent", "gov-\nemment", 0.8),
    ]
    return written(tmp_path, changes)


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def saved(tab, path=None):
    with tab.expect_download() as download:
        press(tab, "Control+s")
    if path:
        download.value.save_as(path)
    return {each["start"]: each["after"] for each in json.loads(Path(download.value.path()).read_text())["decisions"]}


def test_every_decision_from_the_keyboard(visit, small):
    tab = visit(small)
    expect(tab.locator("h2")).to_have_text("arid → and")
    expect(tab.locator("#count")).to_have_text("4 of 4 left")
    press(tab, "r", "1", "t")
    tab.keyboard.type("government")
    press(tab, "Enter", "a")
    expect(tab.locator("#count")).to_have_text("0 of 4 left")
    assert saved(tab) == {0: "the", 10: "the", 20: "arid", 30: "had", 40: "gov-\nernment"}


@pytest.mark.parametrize(
    ("typed", "word"), [("gov- ernment", "gov-\nernment"), ("the government", "the gov-\nernment"), ("x", None)]
)
def test_a_typed_word_is_broken_where_the_old_one_was(visit, tmp_path, typed, word):
    tab = visit(written(tmp_path, [change(0, "gow-\nernrnent", "gow-\nernment", 0.6)]))
    press(tab, "t")
    tab.keyboard.type(typed)
    press(tab, "Enter")
    assert saved(tab).get(0) == word


def test_undo_split_and_a_reload(visit, small):
    tab = visit(small)
    press(tab, "a", "a", "ArrowDown", "s", "r", "a")
    tab.reload()
    assert saved(tab) == {20: "and", 30: "bad", 0: "tbe", 10: "the"}
    press(tab, "u", "u", "Control+z", "u")
    expect(tab.locator("h2")).to_have_text("bad")
    expect(tab.locator("#count")).to_have_text("3 of 4 left")
    assert saved(tab) == {20: "and"}


def test_filters(visit, small):
    tab = visit(small)
    press(tab, "/")
    tab.keyboard.type("tbe")
    press(tab, "Enter", "a")
    assert saved(tab) == {0: "the", 10: "the"}
    tab.fill("#filter", "")
    tab.select_option("#kind", "alone")
    expect(tab.locator("h2")).to_have_text("bad")
    tab.fill("#filter", "nothing like it")
    press(tab, "Escape", "a")
    expect(tab.locator("#count")).to_have_text("3 of 4 left")


def test_on_a_phone_that_stores_nothing(visit, small):
    blocked = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('blocked') }})"
    tab = visit(small, blocked, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    expect(tab.locator("#notice")).to_contain_text("Save it before you leave")
    tab.get_by_role("button", name="Accept").tap()
    assert saved(tab) == {20: "and"} and tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_users_text_stays_text(visit, tmp_path):
    hostile = change(0, HOSTILE, f"%DATA% {HOSTILE}", 0.5, [(HOSTILE * 2, 0.1)], f"a {HOSTILE}", f"{HOSTILE} z")
    tab = visit(written(tmp_path, [hostile], HOSTILE))
    for part in "h1", "del", ".page", ".line":
        expect(tab.locator(part)).to_contain_text(HOSTILE)
    press(tab, "a")
    assert saved(tab) == {0: f"%DATA% {HOSTILE}"} and not tab.locator("img").count()


def test_a_large_review_draws_only_what_is_near(visit, tmp_path):
    tab = visit(written(tmp_path, [change(10 * n, f"a{n}", f"b{n}", 0.6) for n in range(20_000)]))
    press(tab, "a", "r")
    expect(tab.locator("#count")).to_have_text("19,998 of 20,000 left")
    assert tab.locator("*").count() < 300


def test_from_scans_to_a_reviewed_collection(visit, run):
    for folder in "pages", "scans":
        Path(folder).mkdir()
    Path("pages/1.xml").write_text(alto(LINES))
    Path("pages/2.xml").write_text(page(LINES))
    for name in "1.tif", "scan.png":  # by the page's own name, and by the one that it gives; at twice the size
        scan = Image.new("L", (1000, 80), 255)
        scan.paste(0, (80, 40, 160, 80))
        scan.save(f"scans/{name}")
    assert run("review", "pages", "--images", "scans", "-o", "review.html", "--edits", "edits.jsonl")[0] == 0
    tab = visit("review.html")
    tab.fill("#filter", "tbey")
    expect(tab.locator(".place img")).to_have_count(2)
    for picture in tab.locator(".place img").all():
        with Image.open(io.BytesIO(picture.screenshot())) as shown:
            assert (
                shown.convert("L").getpixel((shown.width // 2, shown.height // 2))
                < 40
                < shown.convert("L").getpixel((3, 3))
            )
    press(tab, "Enter", "t")
    tab.keyboard.type("we")
    press(tab, "Enter")
    saved(tab, "decisions.json")
    assert run("apply", "pages", "edits.jsonl", "decisions.json", "--output-dir", "fixed")[0] == 0
    assert {mb.Page(f"fixed/{n}.xml").text for n in (1, 2)} == {FIXED.replace("they", "we")}
    assert run("learn-errors", "--decisions", "decisions.json", "-o", "errors.npz")[0] == 0
