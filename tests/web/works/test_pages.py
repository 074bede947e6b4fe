"""A work's pages in Chromium, also when the server is slow, fails or is restarted."""

import base64
import io
import re
import socket
import threading

import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect

import morelli
from morelli.web import create_app
from tests.fakes import colour_of, pictures, words
from tests.web.conftest import FACT

pytestmark = pytest.mark.xdist_group("browser")
MILL = "/items/a%2Fmill"


@pytest.fixture
def app(museum, model):
    return create_app(museum, model=model)


@pytest.fixture
def page(browser, app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        home, faults = f"http://127.0.0.1:{listener.getsockname()[1]}", []
        opened = browser.new_page(base_url=home, has_touch=True)
        opened.on("pageerror", faults.append)
        opened.on("request", lambda r: home in r.url or faults.append(r.url))
        yield opened
        title = opened.title()
        opened.close()
        server.should_exit = True
        thread.join()
    assert (faults, title == "owned") == ([], False)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def ask(page, question):
    page.get_by_label("Ask about").fill(question)
    page.keyboard.press("Enter")


def trouble(page, panel):
    return expect(page.locator(f"#{panel} [role=alert]"))


def failing(route):
    route.fulfill(status=502, body="Bad gateway")


def forget_activities(app):
    """As a restart does."""
    jobs = app.state.morelli.jobs
    while jobs._jobs:
        jobs.cancel(jobs._jobs.popitem()[1])


def edges(page):
    return [float(field.input_value()) for field in page.locator("#region input").all()]


def point_in_mill(page, across, down):
    box = page.locator("#viewer img").bounding_box()
    height = box["width"] / 2
    top = box["y"] + (box["height"] - height) / 2
    return {"x": box["x"] + across * box["width"], "y": top + down * height}


def test_mark_a_region_by_touch_and_mouse_ask_about_it_and_follow_up(page, model):
    page.goto(MILL)
    press(page, "Mark a region")
    finger = page.context.new_cdp_session(page)
    path = [[point_in_mill(page, *at)] for at in ((0.1, 0.2), (0.2, 0.5), (0.4, 0.8))]
    for kind, points in zip(("Start", "Move", "Move", "End"), [*path, []], strict=True):
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(page.locator("#mark")).to_have_attribute("aria-pressed", "false")
    assert edges(page) == pytest.approx([10, 20, 30, 60], abs=0.5)

    press(page, "Mark a region")
    page.mouse.move(**point_in_mill(page, 0.9, 0.9))
    page.mouse.down()
    page.mouse.move(**point_in_mill(page, 0.7, -0.1))  # backwards, and over the edge
    page.mouse.up()
    assert edges(page) == pytest.approx([70, 0, 20, 90], abs=0.5)
    corner = page.locator("#outline").bounding_box()
    assert {k: corner[k] for k in "xy"} == pytest.approx(point_in_mill(page, 0.7, 0), abs=2)
    ask(page, "What is this?")
    expect(page.locator("#answers .marked")).to_have_count(1)
    assert colour_of(pictures(model.backend.written[-2])[-1]) == "green"

    press(page, "Follow up")
    press(page, "Use the whole picture")
    expect(page.locator("#after")).to_contain_text("What is this?")
    ask(page, "Who built it?")
    expect(page.locator("#answers .answer").first).to_contain_text("Follows up an earlier answer")
    assert colour_of(pictures(model.backend.written[-2])[-1]) == "red"
    assert f"Said earlier: What is this? {FACT}" in words(model.backend.written[-2])


def test_an_exported_answer_has_its_region_and_the_earlier_question(page):
    page.goto(MILL)
    asked = {"item": "a/mill", "question": "What is this?", "region": [0.7, 0, 0.2, 0.9]}
    page.request.post("/api/ask", data=asked)
    page.reload()
    press(page, "Follow up")
    ask(page, "Who built it?")
    expect(page.locator("#answers .answer")).to_have_count(2)
    for kind in ("Markdown", "HTML"):
        with page.expect_download() as download:
            page.locator("#answers").get_by_role("link", name=kind).first.click()
        text = download.value.path().read_text(encoding="utf-8")
        parts = ["70% to 90% from the left and 0% to 90% from the top", "Who built it?"]
        for part in ("Asked earlier: What is this?", f"Answered then: {FACT}", *parts):
            assert part in text
    part = base64.b64decode(re.search(r'base64,(.*?)"', text)[1])
    assert Image.open(io.BytesIO(part)).size == (80, 180)


def test_an_answer_outlasts_reload_back_and_a_lost_server(page, gate):
    gate.clear()
    page.goto(MILL)
    ask(page, "When was it built?")
    expect(page.locator("#live .plan li")).to_have_count(2)
    page.reload()
    expect(page.locator("#live .plan li")).to_have_count(2)
    page.goto("/knowledge")
    page.go_back()
    expect(page.locator("#live h3")).to_have_text("When was it built?")
    page.route("**/api/activities/*", lambda route: route.abort())
    trouble(page, "answering").to_contain_text("is still running. Trying again")
    gate.set()
    page.unroute("**/api/activities/*")
    expect(page.locator("#answers .answer")).to_have_count(1)
    trouble(page, "answering").to_be_empty()
    expect(page.get_by_label("Ask about")).to_have_value("")


def test_a_cancelled_or_lost_answer_leaves_its_question(page, gate, app, museum):
    gate.clear()
    page.goto(MILL)
    ask(page, "When?")
    press(page, "Cancel")
    expect(page.locator("#answering [role=status]")).to_have_text("Cancelled.")
    press(page, "Ask")
    expect(page.locator("#live .plan li")).to_have_count(2)
    forget_activities(app)
    trouble(page, "answering").to_contain_text("It may have been restarted")
    expect(page.get_by_label("Ask about")).to_have_value("When?")
    assert museum.answers.about("a/mill") == []


def test_a_refused_plan_is_kept_with_the_reason(page):
    page.goto(MILL)
    ask(page, "When?")
    press(page, "Edit the plan")
    goals = page.get_by_label("Goal")
    goals.first.fill("Find the year")
    goals.last.fill("  ")
    press(page, "Ask")
    trouble(page, "answering").to_contain_text("Step 2 of the plan has no")
    page.reload()
    goals.last.fill("Find the builder")
    page.route("**/api/ask", failing, times=1)
    press(page, "Ask")
    trouble(page, "answering").to_contain_text("The server failed (502)")
    held = []
    page.route("**/api/ask", lambda route: held.append(route))
    for _ in range(2):
        goals.last.press("Enter")
    expect(page.locator("#answering [role=status]")).to_have_text("Starting…")
    page.wait_for_timeout(100)
    (slow,) = held
    slow.continue_()
    expect(page.locator("#answers .plan li").first).to_contain_text("Find the year")
    expect(page.locator("#plan")).to_be_hidden()


def test_choose_another_work_and_compare(page, gate):
    page.goto(MILL)
    page.get_by_role("link", name="Compare with another").click()
    page.get_by_label("Find a work").fill("ship")
    page.keyboard.press("Enter")
    page.wait_for_url("**q=ship")
    page.locator("#offered a").first.click()
    page.route("**/api/comparisons", failing, times=1)
    press(page, "Compare")
    trouble(page, "comparing").to_contain_text("The server failed")
    gate.clear()
    press(page, "Compare")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    gate.set()
    expect(page.locator("#comparisons")).to_contain_text("Both are by Jan Steen")
    page.get_by_label("A question").fill("Which is older?")
    page.keyboard.press("Enter")
    expect(page.locator("#comparisons .answer")).to_have_count(2)
    page.reload()
    expect(page.locator("#comparisons .answer").first).to_contain_text("18 years earlier")


def test_tags_are_the_models_until_they_are_accepted(page, gate, museum):
    page.goto(MILL)
    gate.clear()
    page.get_by_label("Subjects to look for").fill("mill, dog")
    press(page, "Suggest tags")
    expect(page.locator("#tagging").get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    gate.set()
    expect(page.get_by_text("the model's suggestion")).to_have_count(2)
    page.route("**/api/tags/decisions", failing, times=1)
    press(page, "Accept mill")
    trouble(page, "tagging").to_contain_text("“mill” was not accepted")
    press(page, "Accept mill")
    expect(page.locator("#record")).to_contain_text("accepted tags")
    expect(page.get_by_role("button", name="Reject mill")).to_be_focused()
    press(page, "Reject dog")
    expect(page.get_by_text("the model's suggestion")).to_have_count(0)
    assert {t.tag: t.status for t in museum.tags.of("a/mill")} == {
        "mill": "accepted",
        "dog": "rejected",
    }


def test_every_relation_passage_and_long_value_can_be_reached(page, museum, write):
    rows = "".join(f"s{n},Study {n},Jan Steen,{'Dry. ' * 150}The end.\n" for n in range(28))
    morelli.add(museum, write("more.csv", f"id,title,artist,description\n{rows}"))
    page.goto(MILL)
    expect(page.get_by_text("Bought back at last")).to_be_hidden()
    page.get_by_text("The whole text").press("Enter")
    expect(page.get_by_text("Bought back at last")).to_be_visible()

    page.goto("/knowledge/jan%20steen")
    for name, shown in (("relations", ".relations dt"), ("passages", "blockquote cite")):
        expect(page.locator(shown)).to_have_count(24)
        first = page.locator(shown).all_inner_texts()
        page.get_by_label(f"Pages of {name}").get_by_role("link", name="Next").click()
        expect(page.locator(shown)).to_have_count(6)
        assert len({*first, *page.locator(shown).all_inner_texts()}) == 30
    page.get_by_role("link", name="Passages on Study").first.click()
    expect(page.locator("blockquote")).to_have_count(1)
    page.get_by_text("The whole text").click()
    expect(page.locator("blockquote").get_by_text("The end.")).to_be_visible()


def test_a_file_is_linked_and_unlinked(page):
    page.goto(MILL)
    for name, said in (("none.txt", "is not a document"), ("mills.txt", "linked by a person")):
        page.get_by_label("A file to link").fill(name)
        page.get_by_role("button", name="Link", exact=True).click()
        expect(page.locator("#links")).to_contain_text(said)
    page.get_by_label("Unlink mills.txt").click()
    expect(page.locator("#link-list")).to_contain_text("unlinked by a person")
