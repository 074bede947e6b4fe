"""Filters, searches and questions about the collection, in Chromium."""

import threading

import pytest
from playwright.sync_api import expect

import morelli
from tests.fakes import calling, researcher, said, speckled, writing
from tests.web.browsing import drop, failing, held, served

pytestmark = pytest.mark.xdist_group("browser")
WORKS = """id,title,artist,date,medium,room,image
a,Lilies,Claude Monet,1906,Oil on canvas,East,a.png
b,Boats,Claude Monet,1878,Oil on canvas,West,b.png
c,Haystack,Claude Monet,1885,Pastel,East,c.png
d,Portrait,Édouard Manet,1874,Oil on panel,East,d.png
e,Sketch,Claude Monet,,Oil on paper,East,
"""


@pytest.fixture
def gallery(collection, write):
    for seed, (name, colour) in enumerate(
        zip("abcd", ("red", "blue", "green", "red"), strict=True)
    ):
        write(f"{name}.png", speckled(colour, seed))
    morelli.add(collection, write("works.csv", WORKS))
    return collection


def titles(page):
    return expect(page.locator(".cards .title"))


def enter(page, label, text):
    with page.expect_navigation():
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")


def querying(query, text, rate=lambda prompt, text: -1):
    answer = writing(said(text, ("E1", text)), settled_by="E1")
    return researcher(calling({"tool": "query", **query}), answer, rate=rate)


def test_filters_combine_and_sort_and_each_search_has_an_address(browser, gallery, write):
    with served(browser, gallery) as page:
        expect(page.locator(".cards li").first).to_contain_text("Lilies Claude Monet 1906")
        enter(page, "Maker", "Monet")
        enter(page, "Medium", "oil")
        page.get_by_label("Order").select_option("date")
        titles(page).to_have_text(["Boats", "Lilies", "Sketch"])
        page.get_by_label("Another column").select_option("room")
        enter(page, "Its value", "East")
        page.locator("[name=images]").select_option("with")
        titles(page).to_have_text(["Lilies"])
        page.get_by_label("Remove the filter room: East").click()
        titles(page).to_have_text(["Boats", "Lilies"])
        enter(page, "Date", "soon")
        expect(page.get_by_role("alert")).to_contain_text("is no date")
        page.go_back()
        expect(page.get_by_label("Date", exact=True)).to_have_value("")

        page.goto("/?maker=Monet")
        drop(page, write("sought.png", speckled("green", 2)))
        page.wait_for_url("**/?like=*")
        page.reload()
        page.locator(".cards a").first.click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Haystack")
        page.go_back()
        titles(page).to_have_count(3)
        assert page.get_by_alt_text("you search by").evaluate("i => i.decode().then(() => true)")
        page.get_by_label("By image").set_input_files(write("bad.png", "no picture"))
        expect(page.get_by_role("alert")).to_contain_text("bad.png: ")


def test_a_question_is_answered_and_its_query_edited(browser, gallery):
    early = {"where": [{"field": "date", "test": "below", "high": 1880}], "result": "count"}
    with served(browser, gallery, model=querying(early, "2 items.")) as page:
        with failing(page, "**/api/inquiries", status=503):
            enter(page, "Search", "How many works are from before 1880?")
            expect(page.get_by_role("alert")).to_contain_text("failed (503)")
        with held(page, "**/api/inquiries"):
            page.get_by_role("button", name="Try again").click()
            expect(page.get_by_label("Progress")).to_be_visible()
        expect(page.locator("#said")).to_contain_text("2 items.")
        expect(page.locator("#inquiry")).to_contain_text("Count items where date is before 1880.")
        expect(page.locator("#source-1")).to_contain_text("A query of the collection")
        expect(page.locator("#inquiry")).to_contain_text("Left out: 1 with")
        page.get_by_text("Edit the query").click()
        page.get_by_label("To", exact=True).fill("")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("needs a high end")
        enter(page, "To", "1890")
        titles(page).to_have_count(3)
        page.get_by_text("Edit the query").click()
        page.get_by_role("button", name="Add a condition", exact=True).click()
        group = page.locator("#where > ul > li").last
        group.get_by_label("Test").select_option("any")
        for field, value in (("maker", "Manet"), ("medium", "pastel")):
            group.get_by_role("button", name="Add a condition to it").click()
            group.get_by_label("Field", exact=True).last.select_option(field)
            group.get_by_label("Values, with").last.fill(value)
        expect(page.locator("#values option").first).to_have_attribute("value", "Pastel")
        page.get_by_role("button", name="Run it").click()
        titles(page).to_have_text(["Haystack", "Portrait"])
        page.go_back()
        page.go_back()
        titles(page).to_have_count(2)


def test_a_look_at_the_pictures_shows_progress_and_survives_a_reload(browser, gallery):
    go_on = threading.Event()

    def rate(prompt, text):
        go_on.wait(30)
        return 0 if "yes" in text.lower() else -5

    model = querying(
        {"where": [{"field": "picture", "test": "shows", "values": ["a boat"]}]}, "4 items", rate
    )
    with served(browser, gallery, "/?q=Which show a boat", model=model) as page:
        expect(page.locator("#working")).to_contain_text("Looking for a boat: 0 of 4")
        page.reload()
        with failing(page, "**/api/inquiries/*"):
            expect(page.get_by_role("alert")).to_contain_text("does not answer")
        go_on.set()
        titles(page).to_have_count(4)
        expect(page.get_by_role("alert")).to_have_count(0)
    assert model.usage.calls == 7  # the query, a look at each, the text and the judge
