"""The pages in a real browser: Chromium on the PATH, or MORELLI_CHROMIUM."""

import threading
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.fakes import speckled
from tests.web.browsing import served
from tests.web.conftest import FACT, is_planning

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture
def visit(browser, museum, model):
    return partial(served, browser, museum, model=model)


def test_browse_filter_search_and_zoom(visit, write):
    with visit() as page:
        cards = page.locator(".cards li")
        expect(cards).to_have_count(16)
        expect(page.locator("img:not([alt]), img[alt='']")).to_have_count(0)
        page.locator("[name=label]").select_option("=green")
        expect(cards).to_have_count(4)
        page.get_by_role("link", name="Show all").click()
        page.get_by_label("By image").set_input_files(write("q.png", speckled("green", 55)))
        expect(cards.first).to_contain_text("wrong")
        page.get_by_label("Search", exact=True).fill("Steen mill")
        page.keyboard.press("Enter")
        expect(page.locator("cite").first).to_contain_text("mills, page 2")
        cards.first.click()
        expect(page.get_by_role("heading", level=1)).to_have_text("The Mill")
        expect(cards).to_have_count(6)  # the similar ones
        before = page.locator("#viewer img").bounding_box()["width"]
        page.locator("#viewer").press("+")
        assert page.locator("#viewer img").bounding_box()["width"] == pytest.approx(
            1.6 * before, 0.01
        )


def test_ask_open_a_citation_and_edit_the_plan(visit, model):
    go_on, usual = threading.Event(), model.backend.write
    model.backend.write = lambda prompt, how: (
        (is_planning(prompt) or go_on.wait(30)) and usual(prompt, how)
    )
    with visit("/items/a%2Fmill") as page:
        page.get_by_label("Ask about").fill("When was it built?")
        page.keyboard.press("Enter")
        expect(page.locator("#live .plan li")).to_have_count(2)  # before anything is written
        expect(page.locator("#live .steps li")).to_have_count(0)
        go_on.set()
        expect(page.locator("#answers .said .cite")).to_have_count(1)
        page.locator("#answers .said .cite").first.press("Enter")
        expect(page.locator("dialog mark")).to_have_text(FACT)
        expect(page.locator("dialog")).to_contain_text("mills.txt, page 2")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Edit the plan").click()
        page.get_by_label("Goal").first.fill("Find the year")
        page.keyboard.press("Enter")
        expect(page.locator("#answers .plan li").first).to_contain_text("Find the year")
        page.reload()
        expect(page.locator("#answers .answer")).to_have_count(2)
        assert page.title() != "owned"


def test_a_title_that_holds_a_script_stays_text(visit):
    with visit() as page:
        for path in ("/", "/items/script", "/review", "/?q=corn", "/knowledge/work%3Ascript"):
            page.goto(path)
            expect(page.locator("main")).to_contain_text("<script>document.title='owned'</script>")
            expect(page.locator("main script, [onerror]")).to_have_count(0)
