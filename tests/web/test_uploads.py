"""Uploads and removals, over the API."""

import io
import json
import re

import pytest
from fastapi.testclient import TestClient

from morelli import web
from tests.fakes import speckled
from tests.web.uploading import added, begun, parts, settled


@pytest.fixture
def client(collection, model):
    with TestClient(web.create_app(collection, model=model), "http://localhost") as opened:
        yield opened


def png(colour, seed):
    speckled(colour, seed).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def test_serve_makes_a_collection_that_is_new(tmp_path, command, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *arguments: None)
    assert command("serve", tmp_path / "a/new", "--port", 0)[0] == 0
    assert (tmp_path / "a/new/collection.sqlite").is_file()


def test_no_name_leads_out_of_its_upload(client, collection):
    names = ["../../a.txt", "/b.txt", "C:\\in\\c.txt", "in/../d.txt", ".draft.json", "x" * 300]
    address = begun(client, {"in/e.txt": "e"})
    receipt = client.post(f"{address}/files", files=parts(dict.fromkeys([*names, "in"], "x")))
    assert (receipt.json()["stored"], len(receipt.json()["refused"])) == (4, 2)
    stored = {file.parent for file in collection.path.parent.rglob("?.txt")}
    assert stored == {collection.path / "uploads/1", collection.path / "uploads/1/in"}
    assert client.delete(f"{address}/files?name=../../collection.sqlite").status_code == 404
    assert client.delete(address).status_code == 204
    assert not list((collection.path / "uploads").iterdir())
    assert begun(client, {"a.txt": "a"}).endswith("/2")


def test_a_namesake_never_shows_on_the_earlier_work_and_no_reply_has_a_path(client, collection):
    replies = []
    for files in (
        {"t.csv": "id,title,image\n1,Mill,a.png", "a.png": png("red", 1), "b.png": png("red", 2)},
        {"t.csv": "id,title,image\n2,Sea,a.png\n3,Hut,no.png", "a.png": png("blue", 3)},
        {"a.png": png("green", 4), "b.png": png("green", 5), "bad.png": "x", "u.csv": "x,y\n1,2"},
    ):
        replies.append(json.dumps(added(client, files)))
    for name, seen in {"1": ("red", 1), "2": ("blue", 3), "b": ("red", 2)}.items():
        assert collection.image(name).tobytes() == speckled(*seen).tobytes()
    assert collection.image("3/b.png").tobytes() == speckled("green", 5).tobytes()
    key = client.get("/api/items/1").json()["views"][0]["key"]
    address = begun(client, {"new.png": png("blue", 6)}, replaces=key)
    replies += [json.dumps(settled(client, address, "add")), client.post("/api/undo").text]
    replies += [
        client.get(a).text for a in ("/", "/files", "/api/files", "/api/items/no", "/add/4")
    ]
    assert not re.findall(rf"{collection.path.parent}|--map|`morelli", "".join(replies))


def test_one_request_takes_more_than_a_thousand_files(client):
    files = {f"{number}.png": png("red", 1) for number in range(1001)}
    assert client.get(begun(client, files)).json()["files"] == 1001


def test_the_same_files_again_change_nothing(client, collection):
    files = {"t.csv": "title,artist\nMill,Jan Steen"}
    assert settled(client, begun(client, files), "add")["report"]["added"] == 1
    again = settled(client, begun(client, files), "add")
    assert (again["report"]["unchanged"], again["addition"], len(collection.items)) == (1, None, 1)


def test_only_what_was_previewed_is_added_and_an_upload_outlives_the_server(client, collection):
    address = begun(client, {"t.csv": "id,donor\n1,Quux"}, private=["donor"])
    seen = settled(client, address, "preview")["revision"]
    client.post(f"{address}/files", files=parts({"a.txt": "A note on mills."}))
    assert client.post(f"{address}/add", json={"revision": seen}).status_code == 409
    with TestClient(web.create_app(collection), "http://localhost") as restarted:
        assert ">a.txt, t.csv</a>" in restarted.get("/add").text
        assert settled(restarted, address, "add")["status"] == "done"
        assert restarted.post(f"{address}/files", files=parts({"b.txt": "b"})).status_code == 409
    assert collection.items["1"].private == {"donor": "Quux"}


def test_a_report_forgets_values_that_have_since_been_made_private(client):
    settled(client, begun(client, {"t.csv": "id,donor\n1,Zork"}), "add")
    address = begun(client, {"u.csv": "id,donor\n1,Quux"}, ids="same")
    assert "Quux" in json.dumps(settled(client, address, "add"))
    settled(client, begun(client, {"v.csv": "id,floor\n1,2"}, private=["donor"]), "add")
    assert "Quux" not in client.get(address).text + client.get("/add/2").text


@pytest.mark.parametrize(
    ("table", "choice", "answer"),
    [
        ("id,label\na,SBc\nb,Sbc", "label_case", "separate"),
        ("id,ra,dec\na,12.5,2\nb,13,2", "ra_unit", "hours"),
        ("id,RAh,RAm,DEd,DEm\na,12,0,0,30\nb,12,0,0,40", "unsigned_dec", "south"),
    ],
)
def test_a_doubt_is_settled_on_the_page(client, collection, table, choice, answer):
    address = begun(client, {"t.csv": table})
    state = settled(client, address, "preview")
    assert state["status"] == "refused"
    named = re.search("Choose under “(.+)”", state["error"])[1]
    assert f'{named} <select id="{choice}"' in client.get(f"/add/{state['id']}").text
    client.put(f"{address}/choices", json={choice: answer})
    assert settled(client, address, "preview")["status"] == "ready"
    assert f'value="{answer}" selected' in client.get(f"/add/{state['id']}").text
    assert (settled(client, address, "add")["status"], len(collection.items)) == ("done", 2)


def test_the_preview_counts_the_cells_read_until_they_are_made_private(client):
    address = begun(client, {"t.csv": "id,date\n1,1900\n2,< soon"})
    state = settled(client, address, "preview")
    assert state["report"]["cells"] == {"date": {"cells": 2, "read": 1, "unread": ["< soon"]}}
    page = f"/add/{state['id']}"
    assert "1 of 2 understood, but not <q>&lt; soon</q>" in client.get(page).text
    settled(client, address, "add")
    settled(client, begun(client, {"v.csv": "id,floor\n9,2"}, private=["date"]), "add")
    assert "soon" not in client.get(address).text + client.get(page).text


def test_files_are_added_in_one_request(client, collection):
    table = "id,image,valuation\na,a.png,SECRET1\n"
    files = parts({"t.csv": table, "a.png": png("red", 1)})
    reply = client.post("/api/items", files=files, data={"private": "valuation"})
    assert (reply.status_code, reply.json()["added"]) == (200, 1)
    assert collection.items["a"].private == {"valuation": "SECRET1"}
    assert "SECRET1" not in reply.text
    for bad in (
        {"files": files, "data": {"private": "nothing"}},
        {"files": parts({"x" * 300: ""})},
    ):
        assert client.post("/api/items", **bad).status_code == 400
    left = [file.name for file in collection.path.glob("uploads/**/*") if file.is_file()]
    assert left == ["a.png"]
