"""What a curator types, and the words that come back, in Chromium. One collection serves all."""

import json
import re
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect

import morelli
from morelli.models.encoders import ImageEncoder
from tests.fakes import calling, said, scripted, speckled, strong_reply, words, writing
from tests.web.browsing import served
from tests.web.test_finding_pages import enter, titles

pytestmark = pytest.mark.xdist_group("browser")
WORKS = """id,title,artist,date,medium,room,lender,image
w1,Lilies,Claude Monet,1906,Oil on canvas,East,Quux,0.png
w2,Boats,Claude Monet,1885,Oil on canvas,West,Quux,1.png
w3,Fichu,"Édouard Manet (French, 1832–1883)",1878,Pastel,East,,2.png
w4,Beggar,"Édouard Manet (French, 1832-1883)",1865,Oil on canvas,West,,3.png
w5,Where Do We Come From? What Are We?,"Jan Steen (Flemish, 1626–1679)",1660,Ink,West,,4.png
w6,Duke,Flemish; possibly Antwerp,1530,Oil on panel,East,,5.png
w7,Scrap,Claude Monet,,Chalk,East,,
"""
FACT = "Claude Monet kept a garden at Giverny for forty years."
FILES = {
    "Mary.txt": "Mary was a woman of Nazareth, and the mother of Jesus.",
    "Garden.txt": f"{FACT} In that year Mary Cassatt showed her work beside Claude Monet.",
    "Titian.md": "# Titian\n\nTiziano Vecelli or Tiziano Vecellio, known in English as Titian, was "
    "an Italian painter.\n\n## Life\n\nAs a boy Titian was sent to an uncle.",
}
JARGON = re.compile(r"kg-background|metadata|\bE\d+\b|\b(ra|dec|w\d)\b|`")
COUNTING = (
    calling({"tool": "query", "where": [], "result": "count"}),
    writing(said("So many.", ("E1", "Count")), settled_by="E1"),
)
LOOKING = (
    calling({"tool": "query", "where": [{"field": "picture", "test": "shows", "values": ["sky"]}]}),
    writing(said("These do.", ("E1", "List")), settled_by="E1"),
)
TELLING = (
    calling(
        {"tool": "read", "file": "Garden.txt"}, plan=[("a", "kg-background"), ("b", "metadata")]
    ),
    writing(said(FACT, FACT), said("Gardens need water.", basis="known")),
)


def reply(prompt, decoding):
    asked = words(prompt)
    replies = COUNTING if "How many are" in asked else LOOKING if "a sky?" in asked else TELLING
    return strong_reply(prompt, decoding, replies, lambda sentence: {})


@pytest.fixture(scope="module")
def page(browser, art, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for seed, colour in enumerate(["red", "red", "blue", "green", "blue", "green"]):
        speckled(colour, seed).save(folder / f"{seed}.png")
    for name, text in {"works.csv": WORKS, **FILES}.items():
        (folder / name).write_text(text, encoding="utf-8")
    model = scripted(reply, lambda prompt, text: 0 if "yes" in text.lower() else -5, strong=True)
    with morelli.Collection(tmp_path_factory.mktemp("museum") / "museum", art) as museum:
        morelli.add(museum, folder, private=["lender"])
        with served(browser, museum, model=model) as opened:
            yield opened


def offers(page):
    return page.locator("#values option")


def jargon(page):
    """Hidden text counts too."""
    shown = page.locator("main").evaluate(
        "main => [...main.querySelectorAll(':not(script)')].flatMap(e => [...e.childNodes])"
        ".filter(node => node.nodeType === 3).map(node => node.data).join(' ')"
    )
    return JARGON.findall(shown)


def editor(page, **query):
    page.goto(f"/ask?query={quote(json.dumps({'where': [], **query}))}")
    expect(page.locator("#said")).to_be_visible()
    page.get_by_text("Edit the query").click()


@pytest.mark.parametrize(
    ("typed", "count"),
    [("before 1900", 5), ("-1900", 5), ("after 1850", 4), (">1850", 4), ("1850-", 4)],
)
def test_a_date_with_one_end_takes_all_on_that_side(page, typed, count):
    page.goto(f"/?date={quote(typed)}")
    titles(page).to_have_count(count)


def test_the_editor_takes_values_as_people_write_them(page):
    typed = [("date", "1880–1889"), ("date", "1880s"), ("artist", "Monet"), ("medium", "oil")]
    editor(page, where=[{"field": f, "values": [v]} for f, v in [*typed, ("century", "19th")]])
    titles(page).to_have_text(["Boats"])
    assert not jargon(page)


def test_the_editor_shows_what_a_result_needs_and_says_what_is_missing(page):
    editor(page, result="count")
    expect(page.locator("[name=by]")).to_be_hidden()
    page.locator("[name=result]").select_option("first")
    page.get_by_role("button", name="Run it").click()
    expect(page.get_by_role("alert")).to_have_text("To take the first, say by which field.")
    page.locator("[name=by]").select_option("date")
    page.get_by_role("button", name="Run it").click()
    expect(page.locator("#said")).to_have_text("Duke, Flemish; possibly Antwerp, 1530.")
    expect(page.locator("#inquiry .names")).to_have_text("Scrap Claude Monet")
    assert not jargon(page)


def test_filters_offer_their_values_and_no_private_one(page):
    page.goto("/")
    page.get_by_label("Maker", exact=True).focus()
    expect(offers(page)).to_have_count(4)
    expect(offers(page).last).to_have_attribute("value", "Flemish; possibly Antwerp")
    page.keyboard.type("Monet|edou")
    expect(offers(page)).to_have_count(1)
    expect(offers(page)).to_have_attribute("value", "Monet|Édouard Manet")
    page.get_by_label("Date", exact=True).focus()
    expect(offers(page).first).to_have_attribute("value", "19th century")
    page.get_by_label("Another column").select_option("room")
    page.get_by_label("Its value").focus()
    expect(offers(page).first).to_have_attribute("value", "East")
    assert "lender" not in page.content()
    assert page.request.get("/api/values?field=lender").status == 404
    for field in page.locator("[name=field] option").evaluate_all("all => all.map(o => o.value)"):
        assert "Quux" not in page.request.get(f"/api/values?field={field}&q=Qu").text()


@pytest.mark.parametrize("question", ["How many are there?", "Which show a sky?"])
def test_a_question_keeps_to_the_filters_on_screen_and_shows_them(page, question):
    page.goto("/?maker=Manet&where=room=West")
    enter(page, "Search", question)
    titles(page).to_have_text(["Beggar"])
    assert not jargon(page)
    page.get_by_label("Remove the filter room is “West”").click()
    titles(page).to_have_count(2)
    enter(page, "Search", "pastel")
    expect(page.get_by_label("Remove the filter maker: Manet")).to_be_visible()


@pytest.mark.parametrize("text", ["Where Do We Come From? What Are We?", "what are we?"])
def test_a_title_or_part_of_one_that_ends_in_a_question_mark_is_searched_for(page, text):
    page.goto(f"/?q={quote(text)}")
    expect(page.get_by_role("status")).to_contain_text("1 item matches")


def test_the_matches_of_a_picture_search_end(page, monkeypatch):
    def red(encoder, texts):
        vectors = encoder.encode([speckled(colour, 9) for colour in ("red", "blue", "green")])
        towards = vectors[0] - vectors[1:].mean(axis=0)
        return np.stack([towards / np.linalg.norm(towards)])

    monkeypatch.setattr(ImageEncoder, "encode_text", red)
    page.goto("/?q=something+red&within=images&sort=title")
    titles(page).to_have_text(["Boats", "Lilies"])
    page.get_by_role("link", name="Show pictures that are less alike").click()
    titles(page).to_have_count(6)


def test_a_makers_link_finds_every_spelling_and_a_school_stands_for_a_maker(page):
    page.goto("/items/w3")
    page.get_by_role("link", name="Édouard Manet (French").click()
    titles(page).to_have_text(["Fichu", "Beggar"])
    enter(page, "Maker", "Flemish")
    expect(page.locator(".cards li")).to_have_text(["Duke Flemish; possibly Antwerp 1530"])
    expect(page.locator("main")).to_contain_text("filter by nationality")
    page.locator(".cards a").click()
    page.locator("#record").get_by_role("link", name="Flemish").click()
    titles(page).to_have_text(["Duke"])


def test_knowledge_shows_pictures_and_each_subject_and_tells_namesakes_apart(page):
    page.goto("/knowledge")
    expect(page.get_by_role("link", name="Titian")).to_be_visible()
    expect(page.get_by_role("link", name="Mary 0 links")).to_be_visible()
    page.get_by_role("link", name="Claude Monet").locator("img").click()
    expect(page.locator(".cards img")).to_have_count(2)
    assert not jargon(page)


def test_an_answer_is_shown_once_with_numbered_sources_and_its_doubts(page):
    page.goto("/items/w1")
    page.get_by_label("Ask about").fill("Where did he live?")
    page.keyboard.press("Enter")
    answer = page.locator("#answers .answer")
    expect(answer.locator(".said")).to_contain_text(f"{FACT} 1 Gardens need water. the model's own")
    assert answer.text_content().count("Giverny") == 1
    expect(answer.locator(".plan .tag")).to_have_text(["the documents", "the record"])
    answer.get_by_label("Open source 1").press("Enter")
    expect(page.locator("dialog mark")).to_have_text(FACT)
    assert jargon(page) == ["w1"]  # in the record, under its name
    assert not JARGON.search(page.locator("dialog").text_content())
