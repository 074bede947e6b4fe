"""Review, and an item's class, in a real browser."""

import pytest
from playwright.sync_api import expect

import morelli
from tests.fakes import COLOURS, speckled
from tests.web.tabs import HeldRequests, tabs_on

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture
def tab(browser, museum):
    with tabs_on(browser, museum) as open_tab:
        yield open_tab


def given(collection):
    """The labels that people have given."""
    return {name: collection.items[name].label for name in collection.corrections.item_ids()}


def order(page):
    return [card.get_attribute("data-item") for card in page.locator(".doubt").all()]


def press(page, key, told):
    page.keyboard.press(key)
    expect(page.locator("#told")).to_contain_text(told)


def name_a_new_class(page, name):
    page.keyboard.type(f"n{name}\n")
    expect(page.get_by_role("alertdialog")).to_contain_text(f"“{name}” is not a class yet.")
    page.keyboard.press("Tab")
    press(page, "Enter", f"is {name}")


def test_escape_leaves_the_box_and_no_class_is_made_unasked(tab, museum):
    page = tab("/review")
    page.keyboard.type("nxy")
    page.keyboard.press("Escape")
    press(page, "1", "wrong is blue")
    page.keyboard.type("n?")
    press(page, "Enter", "cannot name a class")
    page.keyboard.type("rde\n")  # over the selected text
    expect(page.get_by_role("alertdialog")).to_contain_text("The classes are blue, green, red.")
    page.keyboard.type("1\n")  # keys that were typed ahead agree to nothing
    expect(page.locator(".doubt.current input")).not_to_have_attribute("readonly", "")
    assert given(museum) == {"wrong": "blue"}
    page.keyboard.type("RED")
    press(page, "Enter", "is red")
    assert list(museum.items.classes()) == ["blue", "green", "red"]


def test_classes_are_renamed_and_merged_only_after_a_question(tab, museum):
    page = tab("/review")
    page.get_by_role("link", name="Rename or merge classes").click()
    page.get_by_label("New name for blue").fill("<b>navy")
    press(page, "Enter", "blue is now <b>navy.")
    for answer, classes in [
        ("Go back", {"<b>navy": 4, "green": 4, "red": 5}),
        ("Merge them", {"<b>navy": 4, "red": 9}),
    ]:
        page.get_by_label("New name for green").fill("Red")
        page.keyboard.press("Enter")
        page.get_by_role("button", name=answer).click()
        expect(page.locator("#classes b")).to_have_text(list(classes))
        assert museum.items.classes() == classes


def test_a_key_labels_one_image_and_only_one_that_is_on_screen(tab, museum):
    page = tab("/review")
    expect(page.locator(".doubt").first).to_contain_text("Labelled red, but looks like green")
    page.evaluate("scrollTo(0, 9999)")
    press(page, "1", "Nothing was labelled")
    page.reload()
    expect(page.locator(".doubt.current")).to_be_in_viewport(ratio=1)
    assert given(museum) == {}
    for key in ("Enter", "1"):
        for _ in range(4):  # all but the first are repeats
            page.keyboard.down(key)
        page.keyboard.up(key)
    _, second, third, fourth = order(page)
    page.locator(".doubt.current [data-label=red]").dblclick()
    expect(page.locator("#told")).to_contain_text(f"{third} is red")
    assert given(museum) == {"wrong": "green", second: "blue", third: "red"}
    page.locator(".doubt").last.focus()
    press(page, "2", f"{fourth} is green")
    press(page, "3", "Nothing was labelled")  # the last is not labelled twice
    assert given(museum)[fourth] == "green"


def test_a_key_waits_for_a_slow_picture(tab, museum):
    page = tab("/runs")
    page.route("**/pictures/**", lambda route: None)
    page.goto("/review", wait_until="domcontentloaded")
    press(page, "1", "has not loaded")
    assert given(museum) == {}
    page.unroute_all(behavior="ignoreErrors")


def test_undo_waits_for_slow_saves_and_a_failed_one_stops_the_flow(tab, museum):
    page = tab("/review")
    held, (first, second, third, _) = HeldRequests(page, "**/api/labels"), order(page)
    for key in "12u":
        page.keyboard.press(key)
    for label in ("blue", "green", None):
        route = held.next()
        assert (route.request.post_data_json["label"], held.routes) == (label, [])
        route.continue_()
    expect(page.locator("#told")).to_have_text(f"Undone: {second} is unlabelled.")
    assert given(museum) == {first: "blue"}

    page.keyboard.type("32")
    held.next().fulfill(status=500, body="Internal Server Error")
    halt = page.get_by_role("alertdialog")
    expect(halt).to_contain_text(f"Not saved as red: {second}")
    expect(halt).to_contain_text("1 later change waits")
    for key in ("1", "Enter", "u", "Escape", "Escape"):
        page.keyboard.press(key)
    expect(halt).to_be_visible()
    assert (given(museum), held.routes) == ({first: "blue"}, [])

    halt.get_by_role("button", name="Try again").click()
    route = held.next()
    route.fetch()  # it is stored, and the reply is lost
    route.abort()
    expect(halt).to_contain_text("The server does not answer.")
    halt.get_by_role("button", name="Try again").click()
    held.next().continue_()
    held.next().abort()
    expect(halt).to_contain_text(f"Not saved as green: {third}")
    halt.get_by_role("button", name="Discard it").click()
    expect(page.locator(".doubt.current")).to_have_attribute("data-item", third)
    assert given(museum) == {first: "blue", second: "red"}
    assert museum.database.value("SELECT count(*) FROM corrections WHERE item = ?", second) == 1


def test_a_second_tab_overwrites_nothing_unseen_and_a_label_is_corrected_later(tab, museum):
    late, record, early = tab("/review"), tab("/items/wrong"), tab("/review")
    press(early, "1", "wrong is blue")
    late.keyboard.press("2")
    expect(late.get_by_role("alertdialog")).to_contain_text("changed elsewhere, and is now blue")
    assert given(museum) == {"wrong": "blue"}
    late.get_by_role("button", name="Change it to green").click()
    expect(late.locator("#told")).to_contain_text("wrong is green")
    early.keyboard.press("u")
    early.get_by_role("button", name="Leave it as it is").click()
    expect(early.locator(".doubt").first).to_contain_text("labelled green elsewhere")

    record.get_by_role("combobox", name="Class").fill("blue")
    record.keyboard.press("Enter")
    expect(record.locator("#class-label")).to_contain_text("Not saved. It was changed elsewhere")
    assert given(museum) == {"wrong": "green"}
    late.reload()
    expect(late.locator(".doubt[data-item=wrong]")).to_have_count(0)
    late.locator("#recent a").first.click()
    late.get_by_role("combobox", name="Class").fill("red")
    late.get_by_role("button", name="Save the class").click()
    expect(late.locator("#class-label")).to_contain_text("Saved: it is red.")
    late.locator("#class-label").get_by_role("button", name="Undo").click()
    expect(late.locator("#class-label")).to_contain_text("Saved: it is green.")


def test_from_no_labels_to_suggestions_each_class_keeps_its_key(browser, collection, write):
    for n, colour in enumerate(["red", "green"] * 4):
        folder = write(f"all/{n}.png", speckled(colour, n)).parent
    morelli.add(collection, folder)
    with tabs_on(browser, collection) as tab:
        page = tab("/review")
        for name in COLOURS[:2]:  # the second sorts before the first
            name_a_new_class(page, name)
        press(page, "1", "2 is red")
        press(page, "2", "come with suggestions")
        expect(page.locator(".doubt.current")).to_have_attribute("data-item", "4")
        expect(page.locator(".doubt[data-item='7']")).to_contain_text("Perhaps green")
        name_a_new_class(page, "blue")
    with tabs_on(browser, collection) as tab:
        buttons = tab("/review").locator(".doubt.current [data-label]")
        expect(buttons).to_have_text(["1 red", "2 green", "3 blue"])
