"""A catalogue that is kept up through uploads: edited tables, other pictures, undo and redo."""

import re
from html import unescape

import pytest
from fastapi.testclient import TestClient

from morelli import web
from morelli.errors import Stopped
from tests.fakes import speckled
from tests.web.test_uploads import client, png  # noqa: F401
from tests.web.uploading import added, begun, settled

# ruff: noqa: F811

RED, BLUE, GREEN = png("red", 1), png("blue", 2), png("green", 3)
TABLE = "id,title,note,image\n1,The Mill,cleaned,a.png\n2,The Sea,relined,b.png"
WORKS = {"t.csv": TABLE, "a.png": RED, "b.png": BLUE}


@pytest.fixture(autouse=True)
def _without_vectors(monkeypatch):
    monkeypatch.setattr("morelli.curation.add.steps.embed_all", lambda *_: None)


def previewed(client, files, **choices):
    address = begun(client, files, **choices)
    state = settled(client, address, "preview")
    assert state["status"] == "ready", state["error"]
    return address, client.get(f"/add/{state['id']}").text


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def shows(collection, item_id, colour, seed):
    return collection.image(item_id).tobytes() == speckled(colour, seed).tobytes()


def test_the_preview_has_titles_and_pictures_of_new_works_too(client):
    added(client, WORKS)
    table = TABLE.replace("cleaned", "torn") + "\n3,The Hut,,c.png"
    _, text = previewed(client, {"t.csv": table, "c.png": GREEN})
    assert re.search("The Mill 1 note: cleaned becomes torn .* The Hut 3", words(text))
    pictures = [client.get(unescape(a)) for a in re.findall(r'<img [^>]*src="(.*?)"', text)]
    assert [reply.headers["content-type"] for reply in pictures] == ["image/png"] * 2
    for name in ("../1/a.png", "t.csv", "no.png", "a\0.png", "x" * 300 + ".png"):
        assert client.get("/add/2/picture", params={"name": name}).is_client_error


def test_a_column_that_may_be_a_private_one_is_so_until_the_user_says_otherwise(client, collection):
    added(client, {"t.csv": "id,title,donor\n1,Mill,Quux"}, private=["donor"])
    address, text = previewed(client, {"t.csv": "id,title,from,room\n1,Mill,Zork,Hall"})
    assert words(text).count("in t.csv may be 'donor' under another name. Untick") == 2
    assert not re.search("Zork|Hall|--public", text)
    client.put(f"{address}/choices", json={"public": ["room"]})
    assert list(settled(client, address, "add")["report"]["also_private"]) == ["from"]
    assert collection.items["1"].private == {"from": "Zork"}
    assert re.findall(r"public\?column=(\w+)", client.get("/files").text) == ["from", "donor"]
    assert "1 item has values in from" in client.get("/public?column=from").text
    assert "Zork" not in client.get("/items/1").text
    assert client.post("/api/public", json={"columns": ["from"]}).is_success
    assert "Zork" in client.get("/items/1").text


@pytest.mark.parametrize("again", [{}, {"a.png": RED}])
@pytest.mark.parametrize("order", ["together", "table first", "picture first"])
def test_a_picture_is_replaced_for_one_work_and_stays_so(client, collection, order, again):
    table, picture = {"t.csv": TABLE.replace("b.png", "a.png")}, {"a.png": RED}
    orders = {"table first": [table, picture], "picture first": [picture, table]}
    for files in orders.get(order, [table | picture]):
        added(client, files)
    for item_id, title, new in (("2", "The Sea", BLUE), ("1", "The Mill", GREEN)):
        key = re.search(r'=(\w+)">Replace this picture', client.get(f"/items/{item_id}").text)[1]
        assert key == client.get(f"/api/items/{item_id}").json()["views"][0]["key"]
        assert f"Replace the picture of {title}" in client.get(f"/add?replaces={key}").text
        changes = added(client, {"new.png": new}, replaces=key)["report"]["changes"]
        assert [change["name"] for change in changes] == [item_id]
    report = added(client, {"t.csv": table["t.csv"].replace("cleaned", "torn")} | again)["report"]
    assert (report["without_image"], report["added"], report["updated"]) == ([], 0, 1)
    assert shows(collection, "1", "green", 3)
    assert shows(collection, "2", "blue", 2)


@pytest.mark.parametrize("named", ["", "lost.png"])
def test_a_work_with_no_picture_is_given_one(client, collection, named):
    table = {"t.csv": TABLE.replace("b.png", named)}
    added(client, table | {"a.png": RED})
    assert 'href="/add?for_item=2"' in client.get("/items/2").text
    assert "A picture for The Sea" in client.get("/add?for_item=2").text
    added(client, {"1.png": BLUE}, for_item="2")
    assert added(client, table)["report"]["unchanged"] == len(collection.items) == 2
    assert shows(collection, "1", "red", 1)
    assert shows(collection, "2", "blue", 2)


def test_a_row_whose_id_is_a_question_mark_takes_no_picture(client, collection):
    added(client, {"t.csv": "id,title\n1,The Mill\n?,The Sea"})
    added(client, {"holiday.png": RED, "IMG 4.png": BLUE, "_.png": GREEN})
    assert [item.title for item in collection.items if not item.views] == ["The Mill", "The Sea"]


@pytest.mark.parametrize("name", ["t.csv", "t (1).csv"])
def test_a_renamed_or_deleted_column_goes(client, collection, name):
    added(client, WORKS)
    added(client, {name: TABLE.replace("note", "state")})
    assert collection.items["1"].metadata == {"title": "The Mill", "state": "cleaned"}
    added(client, {name: "id,title,image\n1,The Mill,a.png\n2,The Sea,b.png"})
    assert [item.metadata for item in collection.items] == [
        {"title": "The Mill"},
        {"title": "The Sea"},
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": TABLE.replace("a.png", "x").replace("b.png", "a.png").replace(",x", ",b.png")},
        WORKS | {"a.png": BLUE, "b.png": RED},
    ],
)
def test_swapped_photographs_change_places(client, collection, files):
    added(client, WORKS)
    assert added(client, files)["report"]["updated"] == len(collection.items) == 2
    assert shows(collection, "1", "blue", 2)
    assert shows(collection, "2", "red", 1)


@pytest.mark.parametrize(
    ("sent", "choices", "first"),
    [
        ({"1.png": BLUE, "2.png": RED}, {}, ("blue", 2)),
        ({"1.png": BLUE, "2.png": RED, "t.csv": "id,title\n1,Mill\n2,Sea"}, {}, ("blue", 2)),
        ({"1.png": BLUE, "2.png": RED}, {"ids": "separate"}, ("red", 1)),
        ({"1.png": BLUE, "2.png": GREEN}, {}, ("red", 1)),  # which would lose the red one
    ],
)
def test_photographs_named_by_ids_are_swapped_only_where_none_is_lost(
    client, collection, sent, choices, first
):
    added(client, {"t.csv": "id,title\n1,Mill\n2,Sea", "1.png": RED, "2.png": BLUE})
    added(client, sent, **choices)
    assert shows(collection, "1", *first)


@pytest.mark.parametrize("table", [TABLE, "id,title\n1,The Mill\n2,The Sea"])
def test_a_retitled_row_is_the_same_work(client, collection, table):
    added(client, {"t.csv": table} | (WORKS if "image" in table else {}))
    added(client, {"t.csv": table.replace("The Mill", "Evening at Wijk")})
    assert [item.title for item in collection.items] == ["Evening at Wijk", "The Sea"]


@pytest.mark.parametrize(("name", "second"), [("t.csv", "name"), ("March.csv", "title")])
@pytest.mark.parametrize(("field", "column"), [("label", "class"), ("maker", "artist")])
def test_a_column_of_its_own_stays_one(client, collection, name, second, field, column):
    added(client, {"t.csv": f"id,title,{column}\n1,Mill,Ab\n2,Sea,Cd"}, columns={field: "-"})
    added(client, {name: f"id,{second},{column},room\n1,Mill,Ab,4\n2,Sea,Cd,5"})
    item = collection.items["1"]
    assert (item.label, list(item.fields.makers), item.metadata[column]) == (None, [], "Ab")


def test_undo_says_what_will_go_takes_only_that_and_is_redone(client, collection):
    first = {"addition": added(client, WORKS)["addition"]}
    second = {"addition": added(client, {"u.csv": "id,title\n3,The Hut"})["addition"]}
    assert "To be removed The Hut 3" in words(client.get("/undo", params=second).text)
    assert client.post("/api/undo", json=first).status_code == 409
    assert client.post("/api/undo", json={"dry_run": True}).json()["changes"][0]["name"] == "3"
    assert len(collection.items) == 3
    assert [client.post("/api/undo", json=second).json()["was_done"] for _ in "12"] == [False, True]
    assert len(collection.items) == 2
    assert "has been undone" in client.get("/add/2").text
    assert f"/redo?addition={second['addition']}" in client.get("/files").text
    assert "To be added The Hut 3" in words(client.get("/redo", params=second).text)
    assert client.post("/api/redo", json=second).is_success
    assert collection.items["3"].title == "The Hut"
    assert client.get("/api/uploads/2").json()["addition"] == second["addition"]


@pytest.mark.parametrize("finishes", [False, True])
def test_an_addition_that_was_cut_short_is_undone_in_one_step(
    client, collection, monkeypatch, finishes
):
    def stop(_):
        raise Stopped("The server stopped while adding.")

    address = begun(client, WORKS)
    with monkeypatch.context() as patch:
        patch.setattr("morelli.curation.add.writes.Applied.finish", stop)
        assert (settled(client, address, "add")["status"], len(collection.items)) == ("failed", 2)
    with TestClient(web.create_app(collection), "http://localhost") as restarted:
        assert "Finish adding Undo" in words(restarted.get("/add/1").text)
        state = settled(restarted, address, "add") if finishes else restarted.get(address).json()
        assert restarted.get("/undo", params={"addition": state["addition"]}).is_success
        assert restarted.post("/api/undo", json={"addition": state["addition"]}).is_success
    assert len(collection.items) == 0


def test_an_upload_begun_under_another_field_is_carried_on(client, collection):
    address = begun(client, {"u.csv": "id,title,donor\n3,The Hut,Quux"}, domain="radio")
    added(client, WORKS, domain="art")
    assert client.put(f"{address}/choices", json={"domain": "general"}).is_client_error
    choices = {"domain": "radio", "private": ["donor"]}
    assert client.put(f"{address}/choices", json=choices).is_success
    assert "since been started for “art”" in client.get("/add/1").text
    assert settled(client, address, "add")["status"] == "done"
    assert (collection.domain.name, collection.items["3"].private) == ("art", {"donor": "Quux"})
