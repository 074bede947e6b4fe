"""Adding, replacing and removing, in Chromium."""

import threading

import pytest
from playwright.sync_api import expect

import morelli
from tests.fakes import speckled
from tests.web.browsing import drop, failing, held, served

pytestmark = pytest.mark.xdist_group("browser")
SCRIPT = "<script>document.title='owned'</script>"
TABLE = "id,title,Hand,made,valuation,image\n1,The Mill,Jan Steen,1660,Quux,a.png\n"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, *files):
    page.get_by_label("Choose files").set_input_files(files)


def outcome(page):
    return expect(page.locator("#outcome"))


def test_from_a_new_folder_to_a_collection_and_back(browser, tmp_path, clip, bert, write):
    with morelli.Collection(tmp_path / "new") as collection:
        collection.set("image_encoder", str(clip))
        collection.set("text_encoder", str(bert))
        with served(browser, collection) as page:
            drop(page, write("t.csv", TABLE))
            expect(page.locator("#upload")).to_contain_text("a.png: no such file")
            drop(page, write("a.png", speckled("red", 1)))
            expect(page.locator("#names")).to_contain_text("2 files")
            press(page, "Add")
            expect(page.get_by_role("alert")).to_have_text(
                "Say first what kind of collection it is."
            )
            page.get_by_label("Paintings").check()
            page.get_by_label("Hand is taken for").select_option("maker")
            page.get_by_label("made is taken for").select_option("date")
            with failing(page, "**/choices"):
                page.get_by_label("valuation is private").check()
                expect(page.get_by_role("alert")).to_contain_text("does not answer")
                expect(page.locator("#add")).to_be_disabled()
            press(page, "Try again")
            expect(page.locator("#add")).to_be_enabled()
            page.reload()
            expect(page.get_by_label("valuation is private")).to_be_checked()
            assert len(collection.items) == 0
            with held(page, "**/add") as requests:
                page.locator("#add").dblclick()
            outcome(page).to_contain_text("1 added")
            assert (len(requests), collection.domain.name) == (1, "art")
            assert collection.items["1"].private == {"valuation": "Quux"}
            page.get_by_role("link", name="See the collection").click()
            expect(page.locator(".cards li")).to_contain_text("The Mill Jan Steen 1660")
            page.go_back()
            page.get_by_role("link", name="Undo").click()
            expect(page.locator(".group")).to_contain_text("To be removed The Mill")
            press(page, "Undo")
            expect(page.locator("h1")).to_contain_text("has been undone")
            assert len(collection.items) == 0
            page.get_by_role("link", name="Redo").click()
            press(page, "Redo")
            expect(page.locator("h1")).to_contain_text("has been brought back")
            assert collection.items["1"].title == "The Mill"


def test_a_folder_keeps_its_subfolders_and_a_reload_loses_nothing(
    browser, collection, write, monkeypatch
):
    for colour in ("red", "blue"):
        folder = write(f"known/{colour}/1.png", speckled(colour, 1)).parents[1]
    go_on = threading.Event()
    monkeypatch.setattr("morelli.curation.add.steps.embed_all", lambda *_: go_on.wait(30))
    with served(browser, collection, "/add") as page:
        with failing(page, "**/files?*", status=502):
            drop(page, folder)
            expect(page.get_by_role("alert")).to_contain_text("Not yet sent: 2")
        press(page, "Try again")
        press(page, "Add")
        outcome(page).to_have_text("Adding")
        page.reload()
        with failing(page, "**/api/uploads/1"):
            expect(page.get_by_role("alert")).to_contain_text("does not answer")
        go_on.set()
        outcome(page).to_contain_text("2 added")
    assert {item.id: item.label for item in collection.items} == {
        "red/1.png": "red",
        "blue/1.png": "blue",
    }


@pytest.mark.large
def test_more_than_a_thousand_files(browser, collection, write, monkeypatch):
    monkeypatch.setattr("morelli.curation.add.steps.embed_all", lambda *_: None)
    small = speckled("red", 1).resize((8, 8))
    files = [write(f"many/{number}.png", small) for number in range(1001)]
    with served(browser, collection, "/add") as page:
        drop(page, files[0].parent)
        press(page, "Add")
        outcome(page).to_contain_text("1,001 added")


def test_two_files_of_one_name_are_asked_about(browser, collection, write):
    with served(browser, collection, "/add") as page:
        choose(page, write("a.png", speckled("red", 1)))
        outcome(page).to_contain_text("1 to add")
        choose(page, write("other/a.png", speckled("blue", 2)))
        press(page, "Keep both")
        outcome(page).to_contain_text("2 to add")
        press(page, "Add")
        outcome(page).to_contain_text("2 added")
    assert collection.image("a").tobytes() == speckled("red", 1).tobytes()


def test_the_preview_says_what_is_replaced_and_lost(browser, collection, write):
    morelli.add(collection, write("t.csv", "id,title,donor\n1,Mill,Quux\n2,Sea,Zork"))
    collection.answers.keep("1", {"evidence": []})
    with served(browser, collection, "/add") as page:
        choose(page, write("new/t.csv", f"id,title,donor\n1,{SCRIPT},Quux"))
        expect(page.locator("#upload")).to_contain_text("1 as t:1")
        page.get_by_label("Rows whose ids").select_option("same")
        expect(page.locator("ins")).to_have_text(SCRIPT)
        page.get_by_label("This replaces").select_option(index=1)
        outcome(page).to_contain_text("1 to remove")
        page.get_by_label("donor is private").check()
        expect(page.locator("#upload")).to_contain_text("withholds 1 kept answer")
        page.get_by_label("id is private").check()
        expect(page.get_by_role("alert")).to_contain_text("cannot be private")
        page.get_by_label("id is private").click()
        outcome(page).to_contain_text("1 to remove")
        press(page, "Discard")
        page.wait_for_url("**/add")
    assert [item.title for item in collection.items] == ["Mill", "Sea"]


def test_a_stored_column_is_made_private_on_the_files_page(browser, collection, write):
    morelli.add(collection, write("t.csv", "id,Value (£),Value ($)\n1,10,13"), embed=False)
    with served(browser, collection, "/files") as page:
        page.get_by_label("Value (£)").check()
        press(page, "Make private")
        expect(page.locator("#told")).to_have_text("Now private: Value (£).")
        expect(page.get_by_label("Make Value (£) public")).to_have_count(1)
        expect(page.get_by_label("Value ($)")).not_to_be_checked()
    assert collection.items["1"].private == {"Value (£)": "10"}


def test_columns_that_are_private_by_default_are_made_public(browser, collection, write):
    table = write("t.csv", "id,title,donor\n1,Mill,Quux")
    morelli.add(collection, table, private=["donor"])
    table.unlink()
    with served(browser, collection, "/add") as page:
        choose(page, write("new/t.csv", "id,title,from,room\n1,Mill,Zork,Hall"))
        page.get_by_label("room is private").uncheck()
        expect(page.locator("#upload")).to_contain_text("Hall is new")
        expect(page.get_by_label("from is private")).to_be_checked()
        press(page, "Add")
        outcome(page).to_contain_text("1 updated")
        page.goto("/files")
        page.get_by_label("Make from public").click()
        assert collection.items["1"].private == {"from": "Zork"}
        press(page, "Make it public")
        page.wait_for_url("**/files")
    assert collection.items["1"].metadata == {"title": "Mill", "from": "Zork", "room": "Hall"}


def test_works_and_documents_are_replaced_and_removed(browser, collection, write):
    picture, note = write("a.png", speckled("red", 1)), write("mills.txt", "It is of 1612.")
    morelli.add(collection, write("t.csv", TABLE), picture, note)
    with served(browser, collection, "/items/1") as page:
        page.get_by_role("link", name="Replace this picture").click()
        page.get_by_label("Choose a picture").set_input_files(write("b.png", speckled("blue", 2)))
        press(page, "Replace")
        outcome(page).to_contain_text("0 added, 1 updated")
        assert collection.image("1").tobytes() == speckled("blue", 2).tobytes()
        page.goto("/files")
        page.get_by_label("Replace mills.txt").click()
        choose(page, write("second.txt", "It is of 1613."))
        press(page, "Replace")
        outcome(page).to_contain_text("0 added, 1 updated")
        page.goto("/files")
        page.get_by_role("link", name="Undo").click()
        page.get_by_role("button", name="Undo").dblclick()
        expect(page.locator("h1")).to_contain_text("has been undone")
        page.goto("/files")
        assert collection.image("1").tobytes() == speckled("blue", 2).tobytes()
        page.get_by_label("Remove mills.txt").click()
        with failing(page, "**/api/documents/*", status=500):
            press(page, "Remove")
            expect(page.get_by_role("alert")).to_contain_text("failed (500)")
        press(page, "Remove")
        page.wait_for_url("**/files")
        page.goto("/items/1")
        page.get_by_role("link", name="Remove from the collection").click()
        press(page, "Remove")
        expect(page.locator("main")).to_contain_text("no items yet")
