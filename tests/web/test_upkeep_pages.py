"""A catalogue that is kept up in Chromium: edited sheets, other pictures, undo and redo."""

import re
from itertools import count

import httpx
import pytest
from playwright.sync_api import expect

import morelli
from morelli.errors import Stopped
from morelli.web import create_app
from morelli.web.state import AppState
from tests.web.browsing import serving
from tests.web.test_adding_pages import outcome, press
from tests.web.test_upkeep import BLUE, GREEN, RED, TABLE, WORKS, shows
from tests.web.uploading import added, begun

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory, art):
    """One server and one tab, to which each test gives its own collection."""
    with (
        morelli.Collection(tmp_path_factory.mktemp("site"), art) as first,
        serving(app := create_app(first)) as home,
        httpx.Client(base_url=home, timeout=60, trust_env=False) as client,
        browser.new_page(base_url=home) as page,
    ):
        yield app, client, page


@pytest.fixture
def restart(site, collection, model, monkeypatch):
    monkeypatch.setattr("morelli.curation.add.steps.embed_all", lambda *_: None)
    monkeypatch.setattr("morelli.web.routes.items.look_alikes", lambda *_: [])

    def restart():
        site[0].state.morelli = AppState(collection, model)

    restart()
    return restart


@pytest.fixture
def client(site, restart):
    return site[1]


@pytest.fixture
def page(site, restart):
    yield site[2]
    site[2].goto("about:blank")


@pytest.fixture
def send(page, write):
    """Chooses files on the page that is open if it takes any, and otherwise in a new upload."""
    folders = count()

    def send(files):
        if not re.search(r"/add\?", page.url):
            page.goto("/add")
        folder = next(folders)
        paths = [write(f"{folder}/{name}", content) for name, content in files.items()]
        page.locator("[type=file]").first.set_input_files(paths)
        outcome(page).to_contain_text("to add")

    return send


def add(page, button="Add"):
    press(page, button)
    outcome(page).to_contain_text("added")


def listed(page, heading):
    return page.get_by_label(heading).locator("> li")


def test_the_preview_shows_a_change_late_in_a_long_text(page, client, send):
    table = "id,title,description\n1,The Mill," + "It has sails. " * 90 + "Made in the {} at Wijk."
    added(client, {"t.csv": table.format("1820s")})
    send({"t.csv": table.format("1830s")})
    expect(page.locator("del, ins")).to_have_text(["1820s", "1830s"])
    expect(listed(page, "To be replaced")).to_contain_text("… sails. Made in the 1820s")


def test_one_of_two_works_that_share_a_photograph_gets_another(page, client, send, collection):
    table = TABLE.replace("b.png", "a.png")
    added(client, {"t.csv": table, "a.png": RED})
    page.goto("/items/2")
    page.get_by_role("link", name="Replace this picture").click()
    expect(page.locator("h1")).to_have_text("Replace the picture of The Sea")
    send({"new.png": BLUE})
    expect(listed(page, "To be replaced")).to_contain_text("The Sea")
    add(page, "Replace")
    send({"t.csv": table.replace("relined", "torn")})
    expect(page.locator("#upload")).not_to_contain_text("missing")
    add(page)
    assert shows(collection, "1", "red", 1)
    assert shows(collection, "2", "blue", 2)


def test_rows_whose_ids_are_signs_take_no_unrelated_photograph(page, send, collection):
    send({"t.csv": "id,title\n?,Sea\n*,Hut\n-,Dune\n[a-z],Mill", "a.png": RED, "IMG 4.png": BLUE})
    add(page)
    pictured = {item.title: len(item.views) for item in collection.items if item.title}
    assert pictured == {"Sea": 0, "Hut": 0, "Dune": 0, "Mill": 0}


def test_a_sheet_that_is_sent_again_loses_its_renamed_and_deleted_columns(
    page, client, send, collection
):
    rows = "".join(f"\n{n},Work {n},cleaned,Hall" for n in range(4))
    added(client, {"t.csv": "id,title,note,room" + rows})
    send({"t (1).csv": "id,title,state" + rows.replace(",Hall", "")})
    expect(page.locator(".group").first).to_contain_text("note in 4, room in 4, state in 4")
    expect(page.locator("#upload")).not_to_contain_text("new version")
    add(page)
    assert collection.items["1"].metadata == {"title": "Work 1", "state": "cleaned"}


def test_an_id_column_that_is_corrected_changes_the_ids(page, client, send, collection):
    table = {"t.csv": "id,code,title\n1,A7,The Mill\n2,B9,The Sea"}
    added(client, table)
    send(table)
    page.get_by_label("code is taken for").select_option("id")
    expect(listed(page, "To be replaced").first).to_contain_text("id: 1 becomes A7")
    add(page)
    assert {item.id: item.title for item in collection.items} == {"A7": "The Mill", "B9": "The Sea"}


def test_swapped_photographs_and_a_new_title_are_changes_of_the_same_works(
    page, client, send, collection
):
    added(client, WORKS)
    send({"a.png": BLUE, "b.png": RED, "t.csv": TABLE})
    expect(listed(page, "To be replaced")).to_contain_text(["a different picture"] * 2)
    add(page)
    send({"t.csv": TABLE.replace("The Mill", "Evening at Wijk")})
    outcome(page).to_have_text("0 to add, 1 to update, 1 unchanged")
    add(page)
    assert [item.title for item in collection.items] == ["Evening at Wijk", "The Sea"]
    assert shows(collection, "1", "blue", 2)


def test_swapped_photographs_change_places_without_their_sheet(page, client, send, collection):
    added(client, WORKS)
    send({"a.png": BLUE, "b.png": RED})
    outcome(page).to_have_text("0 to add, 2 to update, 0 unchanged")
    add(page)
    assert shows(collection, "1", "blue", 2)
    assert shows(collection, "2", "red", 1)


def test_a_new_photograph_of_a_known_name_replaces_it_only_if_the_curator_says_so(
    page, client, send, collection
):
    added(client, {"t.csv": "id,title\n1,The Mill", "1.png": RED})
    send({"1.png": GREEN})
    outcome(page).to_contain_text("1 to add")
    page.get_by_label("pictures whose names are").select_option("same")
    outcome(page).to_contain_text("0 to add, 1 to update")
    add(page)
    assert shows(collection, "1", "green", 3)


def test_a_sheet_under_a_new_name_is_offered_as_a_new_version(page, client, send, collection):
    added(client, WORKS)
    send({"Final.csv": TABLE.replace("note", "state")})
    expect(page.locator("#upload")).to_contain_text("new version of t.csv? It lacks note,")
    press(page, "Yes, replace t.csv")
    add(page, "Replace")
    assert collection.items["1"].metadata == {"title": "The Mill", "state": "cleaned"}


def test_a_deleted_row_is_named_and_goes_only_if_the_sheet_replaces_the_earlier(
    page, client, send, collection
):
    added(client, WORKS)
    send({"t.csv": TABLE.rpartition("\n")[0]})
    expect(listed(page, "No longer in the table")).to_contain_text(["The Sea"])
    page.get_by_label("This replaces").select_option(label="t.csv (2 items, such as “The Mill”)")
    expect(listed(page, "To be removed")).to_contain_text(["The Sea"])
    expect(listed(page, "No longer in the table")).to_have_count(0)
    add(page, "Replace")
    assert [item.id for item in collection.items] == ["1"]


def test_a_column_of_its_own_stays_one_when_the_sheet_gains_a_column(page, send, collection):
    send({"t.csv": "id,title,artist\n1,Mill,Ab\n2,Sea,Cd"})
    page.get_by_label("artist is taken for").select_option("")
    add(page)
    send({"March.csv": "id,title,artist,room\n1,Mill,Ab,4\n2,Sea,Cd,5"})
    expect(page.get_by_label("artist is taken for")).to_have_value("")
    add(page)
    assert list(collection.items["1"].fields.makers) == []


def test_a_private_column_hides_no_other_of_a_like_name(page, send, collection):
    send({"t.csv": "id,Value (£),Value ($),Value (€)\n1,10,13,12"})
    page.get_by_label("Value (£) is private").check()
    add(page)
    assert collection.items["1"].private == {"Value (£)": "10"}
    send({"t.csv": "id,Value (£),Value ($),Value (€)\n1,10,14,12"})
    expect(page.get_by_label("Value ($) is private")).not_to_be_checked()
    expect(page.locator("ins")).to_have_text("14")


def test_a_column_that_becomes_private_with_another_is_named(page, client, send):
    table = {"t.csv": "id,Value,Value ($)\n1,10,13"}
    send(table)
    page.get_by_label("Value is private").check()
    expect(page.get_by_label("Value ($) is private")).to_be_checked()
    added(client, table)
    page.goto("/files")
    page.get_by_label("Value", exact=True).check()
    press(page, "Make private")
    expect(page.locator("#told")).to_have_text("Now private: Value, Value ($).")


def test_an_upload_begun_for_another_field_is_carried_on(page, client, collection):
    begun(client, {"u.csv": "id,title\n3,The Hut"}, domain="radio")
    added(client, WORKS, domain="art")
    page.goto("/files")
    page.get_by_role("link", name="u.csv", exact=True).click()
    expect(page.locator("#upload")).to_contain_text("since been started for “art”")
    add(page)
    assert (collection.domain.name, collection.items["3"].title) == ("art", "The Hut")


def test_the_preview_names_works_by_title_and_picture_also_where_a_file_is_missing(
    page, client, send
):
    added(client, WORKS)
    rows = "\n3,The Hut,,c.png\n4,The Dune,,lost.png"
    send({"t.csv": TABLE.replace("cleaned", "torn") + rows, "c.png": GREEN})
    for heading, title in (("To be replaced", "The Mill"), ("To be added", "The Hut")):
        work = listed(page, heading).first
        expect(work).to_contain_text(title)
        work.evaluate("row => row.scrollIntoView()")  # which does not wait on a row that is redrawn
        expect(work.locator("img")).to_have_js_property("naturalWidth", 32)
    expect(listed(page, "pictures are missing")).to_contain_text(re.compile("Dune.*lost.png", re.S))


def test_a_work_with_no_picture_is_given_one_on_its_page(page, client, send, collection):
    added(client, {"t.csv": TABLE, "a.png": RED})
    page.goto("/items/2")
    page.get_by_role("link", name="Give it a picture").click()
    send({"1.png": BLUE})
    add(page)
    assert shows(collection, "1", "red", 1)
    assert shows(collection, "2", "blue", 2)


def test_an_addition_that_a_crash_cut_short_can_be_undone(
    page, send, collection, restart, monkeypatch
):
    def stop(_):
        raise Stopped("The server stopped while adding.")

    send(WORKS)
    with monkeypatch.context() as patch:
        patch.setattr("morelli.curation.add.writes.Applied.finish", stop)
        press(page, "Add")
        outcome(page).to_contain_text("did not finish")
    restart()
    page.reload()
    expect(page.get_by_role("button", name="Finish adding")).to_be_enabled()
    page.get_by_role("link", name="Undo").click()
    expect(listed(page, "To be removed")).to_contain_text(["The Mill", "The Sea"])
    press(page, "Undo")
    expect(page.locator("h1")).to_contain_text("has been undone")
    assert len(collection.items) == 0


def test_arrow_keys_pass_over_fields_without_giving_them_to_the_column(page, send, collection):
    send({"t.csv": "id,Called,Words," + ",".join("abcdefghijklmnop") + "\n1,Mill,Old" + ",x" * 16})
    expect(page.locator("#add")).to_be_in_viewport()
    expect(page.get_by_label("id is private")).to_be_in_viewport()
    page.get_by_label("Called is taken for").select_option("title")
    expect(page.locator("#add")).to_be_enabled()
    page.get_by_label("Words is taken for").focus()
    for key in ["ArrowDown"] * 5 + ["Tab"]:  # past the id, the picture, the class and the title
        page.keyboard.press(key)
    expect(page.locator("#add")).to_be_enabled()
    expect(page.get_by_label("Words is private")).to_be_focused()
    page.locator("#add").press("Enter")
    outcome(page).to_contain_text("1 added")
    outcome(page).to_be_focused()
    assert (collection.items["1"].title, collection.items["1"].description) == ("Mill", "Old")


def test_a_long_list_of_changes_can_be_seen_whole(page, send):
    send({"t.csv": "id,title" + "".join(f"\n{n},Work {n}" for n in range(203))})
    page.get_by_text("To be added").click()
    page.get_by_role("link", name="Show the other 3").click()
    expect(listed(page, "To be added")).to_have_count(203)


def test_removing_a_work_says_that_its_texts_go(page, client, collection):
    added(client, WORKS)
    collection.texts.write("1", "alt", "A mill.", author="A curator", based_on=None, approve=True)
    page.goto("/remove?item=1")
    expect(page.locator("main")).to_contain_text("1 version of a text")
