"""Each page of a work in Chromium, while a hosted service refuses, fails and hangs."""

import json
import threading

import pytest
from playwright.sync_api import expect

import morelli
from tests.servers import Plan
from tests.web.browsing import served
from tests.web.works.test_routes import until
from tests.web.works.test_texts import LABEL, box, press, standing

pytestmark = pytest.mark.xdist_group("browser")
TYPED = "Who built this mill?"
# Its address, the field that is typed into, its button, and where it tells how things go.
PAGES = {
    "ask": ("/items/a%2Fmill", "[name=question]", "Ask", "#answering"),
    "label": (LABEL, "[name=text]", "Draft it for me", "#writing"),
    "check": (LABEL, "[name=text]", "Check each sentence", "#writing"),
    "compare": ("/compare?item=a/mill&item=ship", "[name=question]", "Compare", "#comparing"),
    "describe": ("/texts", "#author", "Draft the missing texts", "#describing"),
}
DESCRIBED = {"texts": {"alt": "A red field.", "long": "It is wide and speckled."}, "doubts": []}


@pytest.fixture
def hosted(server):
    address = server.address("openai")
    return morelli.Model("openai:gpt-4o", base_url=address, retries=0, concurrency=1)


@pytest.fixture
def hanging():
    plan = Plan(status=500, until=threading.Event())
    yield plan
    plan.until.set()


def kept(museum):
    return {kind: museum.answers.count(kind) for kind in ("answer", "check", "comparison", "text")}


@pytest.mark.parametrize("work", PAGES)
def test_a_page_says_what_the_service_did_and_loses_nothing(
    browser, museum, server, hosted, hanging, work
):
    address, field, button, panel = PAGES[work]
    with served(browser, museum, address, hosted) as page:
        if address == LABEL:
            page.get_by_label("Your name").fill("Ann")
        page.locator(field).fill(TYPED)
        server.script = [Plan(status=500, text="Overloaded")] * 9
        press(page, button)
        expect(page.locator(f"{panel} [role=alert]")).to_contain_text("Overloaded")
        expect(page.locator(f"{panel} [role=alert]")).to_contain_text("Nothing is lost")
        before = kept(museum)
        assert before == {"answer": 0, "check": 0, "comparison": 0, "text": address == LABEL}

        server.script = [hanging]
        press(page, button)
        until(lambda: server.busy)
        page.locator(panel).get_by_role("button", name="Cancel").click()
        expect(page.locator(f"{panel} [role=status]")).to_have_text("Cancelled.")
        assert (server.busy, kept(museum)) == (1, before)
        expect(page.locator(field)).to_have_value(TYPED)

        hanging.until.set()
        server.script = [Plan("", "refused")] * 9
        press(page, button)
        expect(page.locator("main")).to_contain_text("refused")
        assert [text.text for text in museum.texts] == [TYPED] * (address == LABEL)


def test_describing_goes_on_where_it_was_cancelled(browser, museum, server, hosted, hanging):
    server.script = [Plan(json.dumps(DESCRIBED)), hanging, Plan(json.dumps(DESCRIBED))]
    with served(browser, museum, "/texts", hosted) as page:
        expect(page.locator("#due")).to_contain_text("2 pictures lack")
        press(page, "Draft the missing texts")
        until(lambda: len(server.requests) == 2)
        page.reload()
        expect(page.locator("#describing")).to_contain_text("Describing: 1 of 2")
        press(page, "Cancel")
        expect(page.locator("#due")).to_contain_text("1 picture lacks")
        hanging.until.set()
        press(page, "Draft the missing texts")
        expect(page.locator("#describing")).to_contain_text("Drafted 2 texts.")
        page.get_by_role("link", name="Review 4 texts").click()
        expect(box(page)).to_have_value("A red field.")
    assert [request.colour for request in server.requests] == ["red", "blue", "blue"]


def test_the_works_of_a_filter_or_one_work_are_described(browser, museum, server, hosted):
    server.script = [Plan(json.dumps(DESCRIBED))] * 2
    with served(browser, museum, "/?date=after+1665", hosted) as page:
        page.get_by_role("link", name="Describe these pictures").click()
        press(page, "Draft the missing texts")
        expect(page.locator("#due")).to_contain_text("No picture lacks")
        assert {row[0] for row in standing(museum)} == {"ship"}
        page.goto("/items/a%2Fmill")
        press(page, "Draft alt text and long description")
        expect(page.locator("#texts")).to_contain_text("A red field. Draft Written by the model")
