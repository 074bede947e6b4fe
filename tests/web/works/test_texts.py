"""Texts in Chromium: written, reviewed and kept, by several people and across restarts."""

import csv
import io

import docx
import pytest
from playwright.sync_api import expect

import morelli
from morelli.hashing import digest
from tests.web.browsing import failing, served
from tests.web.conftest import FACT, SCRIPT
from tests.web.works.conftest import TABLE

pytestmark = pytest.mark.xdist_group("browser")
LABEL = "/write/a%2Fmill"
OWN = f"{FACT}\n\nRembrandt owned {SCRIPT} it."


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def box(page):
    return page.get_by_role("textbox", name="Text", exact=True)


def write_as(page, name, text, button="Save"):
    page.get_by_label("Your name").fill(name)
    box(page).fill(text)
    press(page, button)


def is_saved(page):
    expect(page.locator("#saved")).to_have_text("Saved in the collection.")


def draft(museum, item_id, style, text, **more):
    return museum.texts.draft(museum.items[item_id], style, {"answer": text}, model="m", **more)


def standing(museum):
    return [(t.item, t.style, t.text, t.status, t.author, t.approver) for t in museum.texts]


def paragraphs_in_word(page):
    with page.expect_download() as download:
        press(page, "Download as Word")
    document = docx.Document(io.BytesIO(download.value.path().read_bytes()))
    return [paragraph.text for paragraph in document.paragraphs]


def test_an_edit_and_its_check_outlast_a_tag_a_restart_and_the_browser(browser, museum, model):
    with served(browser, museum, LABEL, model) as page:
        box(page).fill(OWN)
        press(page, "Check each sentence")
        expect(page.locator("#writing")).to_contain_text("It is not saved. Give your name first.")
        with failing(page, "**/api/texts"):
            write_as(page, "Ann", OWN)
            expect(page.locator("#writing")).to_contain_text("The server does not answer")
        press(page, "Check each sentence")
        expect(page.locator("#writing")).to_contain_text("Not borne out: 1 of 2.")
    for tag in ("mill", "dog"):
        morelli.tag(museum, ["a/mill"], vocabulary=[tag], model=model)
        morelli.decide_tags(museum, accept=True, items=["a/mill"], tags=[tag])
    with served(browser, museum, LABEL, model) as page:
        expect(box(page)).to_have_value(OWN)
        expect(page.locator("#standing")).to_contain_text("Draft Written by Ann")
        expect(page.locator("#checked li.unsupported")).to_contain_text("nothing says who owned it")
        expect(page.locator("#checked li.verified")).to_contain_text("The description (works.csv)")
        expect(page.locator(".words")).not_to_contain_text("picture has changed")
        page.get_by_role("link", name="The Mill").click()
        expect(page.locator("#texts")).to_contain_text(f"{SCRIPT} it. Draft Written by Ann")


def test_word_has_the_paragraphs_and_no_source_for_a_refused_sentence(browser, museum, model):
    with served(browser, museum, LABEL, model) as page:
        page.get_by_label("Your name").fill("Ann")
        box(page).fill(OWN)
        lines = paragraphs_in_word(page)
        start = lines.index("Draft by Ann, not yet approved.")
        assert lines[start + 1 : start + 3] == OWN.split("\n\n")
        assert lines[-1] == "Not borne out: nothing says who owned it."
        press(page, "Approve")
        expect(page.locator("#standing")).to_contain_text("Approved by Ann")
        assert not [line for line in paragraphs_in_word(page) if "Draft" in line]


def test_drafting_twice_with_a_key_between_keeps_the_persons_text(browser, museum, model, gate):
    with served(browser, museum, LABEL, model) as page:
        page.get_by_label("Your name").fill("Ann")
        gate.clear()
        press(page, "Draft it for me")
        box(page).fill("My own words.")  # while the draft is slow to come
        gate.set()
        expect(page.locator("#writing")).to_contain_text("Your text stays in the box.")
        box(page).press("!")
        press(page, "Draft it for me")
        expect(page.locator("#offered")).to_contain_text(FACT)
        expect(box(page)).to_have_value("My own words.!")
        press(page, "Use this draft")
        expect(box(page)).to_have_value(FACT)
        expect(page.locator("#standing")).to_contain_text("Draft Written by the model")
        page.get_by_text("Earlier versions").click()
        page.locator("#versions li", has_text="My own").get_by_role("button").click()
        expect(box(page)).to_have_value("My own words.!")
    assert standing(museum) == [("a/mill", "label", "My own words.!", "draft", "Ann", None)]


def test_an_edit_that_an_earlier_release_left_in_the_browser_is_offered(browser, museum):
    key = "label:" + digest(str(museum.path.resolve()), "a/mill", "label")
    with served(browser, museum, LABEL) as page:
        page.evaluate("key => localStorage.setItem(key, JSON.stringify({text: 'Mine.'}))", key)
        page.reload()
        expect(box(page)).to_have_value("Mine.")
        write_as(page, "Ann", "Mine, mended.")
        is_saved(page)
        page.reload()
        expect(box(page)).to_have_value("Mine, mended.")


def test_two_peoples_edits_are_both_kept_and_the_later_one_chooses(browser, museum):
    draft(museum, "a/mill", "label", "A mill.")
    with served(browser, museum, LABEL) as ann, served(browser, museum, LABEL) as bo:
        write_as(ann, "Ann", "A red mill.")
        is_saved(ann)
        write_as(bo, "Bo", "A green mill.", "Approve")
        expect(bo.locator("#conflict .written")).to_have_text(["A red mill.", "A green mill."])
        assert standing(museum) == [("a/mill", "label", "A red mill.", "draft", "Ann", None)]
        press(bo, "Use mine")
        expect(bo.locator("#standing")).to_contain_text("Written by Bo")
        press(ann, "Approve")  # what she sees no longer stands
        press(ann, "Keep theirs")
        expect(ann.locator("#conflict")).to_be_hidden()
        press(ann, "Approve")
        expect(ann.locator("#standing")).to_contain_text("Approved by Ann")
        write_as(bo, "Bo", "A mill, green.")  # which would take her approval away unseen
        expect(bo.locator("#conflict")).to_contain_text("Approved by Ann")
    assert standing(museum) == [("a/mill", "label", "A green mill.", "approved", "Bo", "Ann")]


def test_the_queue_has_the_flagged_and_doubtful_first_and_works_by_keys(browser, museum, write):
    museum.texts.write("ship", "label", "Of 1678.", author="Bo", based_on=None, approve=True)
    morelli.add(museum, write("works.csv", TABLE.replace("1678", "1679")))
    draft(museum, "a/mill", "alt", "A mill.")
    draft(museum, "a/mill", "long", "A long mill.")
    draft(museum, "ship", "alt", "A boat.", doubts=["The title speaks of a ship."])

    def after(key, text):
        page.keyboard.press(key)
        expect(box(page)).to_have_value(text)
        is_saved(page)
        page.wait_for_load_state()
        page.wait_for_timeout(max(0, 510 - page.evaluate("performance.now()")))  # as one reads

    with served(browser, museum, "/texts") as page:
        page.set_viewport_size({"width": 390, "height": 800})
        page.get_by_role("link", name="Review 4 texts").focus()
        after("Enter", "Of 1678.")
        expect(page.locator(".reasons")).to_contain_text("The record has changed since")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        after("s", "A boat.")
        expect(page.locator(".reasons")).to_have_text("The title speaks of a ship.")
        page.keyboard.press("a")
        expect(page.get_by_label("Your name")).to_be_focused()
        page.keyboard.type("Ann\ne It sails.")
        after("Control+Enter", "A mill.")
        after("a", "A long mill.")
        after("b", "A mill.")
        press(page, "Withdraw the approval")
        expect(box(page)).to_be_focused()
        page.keyboard.press("Escape")
        after("s", "A long mill.")
        page.keyboard.press("a")
        expect(page.locator("main")).to_contain_text("What you skipped is still waiting.")
        expect(page.get_by_role("link", name="Review 2 texts")).to_be_visible()
    assert standing(museum) == [
        ("a/mill", "alt", "A mill.", "draft", "m", None),
        ("a/mill", "long", "A long mill.", "approved", "m", "Ann"),
        ("ship", "alt", "A boat. It sails.", "approved", "Ann", "Ann"),
        ("ship", "label", "Of 1678.", "approved", "Bo", "Bo"),
    ]


def test_texts_go_to_a_spreadsheet_and_come_back(browser, museum, write):
    draft(museum, "a/mill", "alt", "A mill.")
    boat = draft(museum, "ship", "alt", "A boat.")

    def send_back(text):
        page.get_by_label("Your name").fill("Ann")
        page.get_by_label("The corrected spreadsheet").set_input_files(write("mine.csv", text))
        press(page, "Send it back")

    with served(browser, museum, "/texts") as page:
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        sheet = download.value.path().read_text(encoding="utf-8-sig")
        assert [row["status"] for row in csv.DictReader(io.StringIO(sheet))] == ["draft"] * 2
        museum.texts.write("ship", "alt", "A barge.", author="Bo", based_on=boat.version)
        send_back(sheet.replace("draft", "fine"))
        expect(page.get_by_role("alert").first).to_contain_text("mine.csv, line 2: 'fine' is no")
        send_back(sheet.replace("draft", "approved").replace("A boat.", "A ship."))
        expect(page.locator("#taken")).to_contain_text("1 approved, 1 not taken.")
        page.goto(page.get_by_role("link", name="Choose in a new tab").get_attribute("href"))
        expect(page.locator("#conflict .written")).to_have_text(["A barge.", "A ship."])
    assert standing(museum)[0] == ("a/mill", "alt", "A mill.", "approved", "m", "Ann")


def test_a_private_column_takes_a_checked_label_from_the_open_editor(browser, museum, model):
    text = f"{FACT} It was painted by Jan Steen."
    with served(browser, museum, LABEL, model) as page:
        write_as(page, "Ann", FACT, "Check each sentence")
        expect(page.locator("#writing")).to_contain_text("Each claim has passed")
        morelli.add(museum, private=["artist"])
        assert "Steen" not in " ".join(paragraphs_in_word(page))
        morelli.add(museum, public=["artist"])
        write_as(page, "Ann", text, "Check each sentence")
        expect(page.locator("#writing")).to_contain_text("Not borne out: 1 of 2.")
        morelli.add(museum, private=["artist"])
        press(page, "Download as Word")
        expect(page.locator("#writing")).to_contain_text("removed or made private")
        write_as(page, "Ann", f"{text} Look!")
        expect(page.locator("#writing")).to_contain_text("Copy what may stay")
        expect(box(page)).to_have_value(f"{text} Look!")
    assert [one.text for one in museum.texts] == [FACT]


def test_a_comparison_outlasts_a_tag_and_a_restart_and_says_when_it_is_old(
    browser, museum, model, write
):
    with served(browser, museum, "/compare?item=a/mill&item=ship", model) as page:
        press(page, "Compare")
        expect(page.locator("#comparisons")).to_contain_text("18 years earlier")
    morelli.tag(museum, ["ship"], vocabulary=["mast"], model=model)
    morelli.decide_tags(museum, accept=True, items=["ship"], tags=["mast"])
    with served(browser, museum, "/items/ship") as page:
        page.get_by_role("link", name="Compared with The Mill").click()
        expect(page.locator("#comparisons")).to_contain_text("18 years earlier")
        expect(page.locator("#comparisons")).not_to_contain_text("has changed")
        morelli.add(museum, write("works.csv", TABLE.replace("1678", "1679")))
        page.reload()
        expect(page.locator("#comparisons")).to_contain_text("has changed since this was made")


def test_the_chooser_tells_apart_works_of_one_title(browser, museum, write):
    rows = "v1,Virgin and Child,Jan Gossaert,1520\nv2,Virgin and Child,Jan Gossaert,1520\n"
    morelli.add(museum, write("more.csv", f"id,title,artist,date\n{rows}"))
    with served(browser, museum, "/compare?item=ship&q=Virgin and Child") as page:
        for number in ("v1", "v2"):
            name = f"Virgin and Child Jan Gossaert, 1520 No. {number}"
            expect(page.locator("#offered").get_by_role("link", name=name)).to_be_visible()
