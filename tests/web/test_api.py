import json
import threading
import time

import pytest
from fastapi.testclient import TestClient

import morelli
from morelli import web
from morelli.errors import InputError
from tests.fakes import speckled
from tests.web.conftest import FACT
from tests.web.uploading import added


@pytest.fixture
def client(museum, model):
    with TestClient(web.create_app(museum, model=model), "http://localhost") as opened:
        yield opened


def ask(client, **more):
    return client.post("/api/ask", json={"item": "a/mill", "question": "When?", **more})


def finished(client, number):
    while (task := client.get(f"/api/runs/{number}").json())["status"] in (
        "waiting",
        "running",
        "cancelling",
    ):
        time.sleep(0.05)
    return task


@pytest.mark.slow
def test_every_page_opens_and_none_holds_a_private_field(client):
    number = ask(client).json()["id"]
    pages = [
        "/",
        "/add",
        "/items/a%2Fmill",
        "/review",
        "/knowledge",
        "/knowledge/jan%20steen",
        "/runs",
        "/docs",
    ]
    pages += [
        f"/answers/{number}{end}"
        for end in ("", "/export.md", "/export.html", "/sources/E1", "/sources/E2")
    ]
    pages += ["/api/items", "/api/items/a/mill", "/api/review", "/api/entities", "/api/collection"]
    pages += ["/api/entities/work:a/mill", "/api/search?q=mill", "/?field=artist&value=Jan Steen"]
    for address in pages:
        reply = client.get(address)
        assert (address, reply.status_code, "Quux" in reply.text) == (address, 200, False)
        assert "default-src 'self'" in reply.headers["content-security-policy"]
    assert client.get("/api/items?where=donor=Quux").is_client_error
    for address in (
        "/items/nope",
        "/answers/99",
        "/pictures/x",
        "/knowledge/x",
        "/runs/1/a",
        "/api/runs/1",
    ):
        assert client.get(address).status_code == 404


def test_an_empty_collection_says_what_to_do(collection):
    client = TestClient(web.create_app(collection), "http://localhost")
    assert "no items yet" in client.get("/").text
    assert [client.get(page).status_code for page in ("/review", "/knowledge", "/runs")] == [
        200
    ] * 3


def test_an_answer_streams_exports_and_goes_with_its_source(client, museum):
    events = [json.loads(line) for line in ask(client, stream=True).text.splitlines()]
    assert [e["event"] for e in events if e["event"] != "text"] == [
        "plan",
        "step",
        "answer",
    ]
    address = f"/answers/{events[-1]['id']}"
    assert f"## Answer\n\n{FACT} [E" in (markdown := client.get(f"{address}/export.md").text)
    assert markdown.rstrip().endswith("mills.txt, page 2 (mills)")
    morelli.remove(museum, "mills.txt")
    assert client.get(address).status_code == 404
    assert b"1612" not in "".join(map(str, museum.database.rows("SELECT * FROM answers"))).encode()


def test_other_hosts_and_origins_are_refused_and_no_request_names_a_model(client):
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    label = {"item": "open", "label": "blue"}
    for headers in (
        {"Origin": "http://elsewhere.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.post("/api/labels", json=label, headers=headers).status_code == 403
    assert client.post("/api/labels", json=label, headers={"Origin": "http://localhost"}).is_success
    assert ask(client, model="openai:x").status_code == 422


@pytest.mark.slow
def test_uploads_are_limited_and_reach_no_file_outside(client, museum, write, monkeypatch):
    secret, picture = write("secret.png", speckled("red", 7)), write("own.png", speckled("red", 8))
    notes = write("secret.txt", "The combination is ZEBRA.")
    table = f"id,image,document\nx,{secret},{notes}\ny,../../files/secret.png,\nz,own.png,"
    files = {"../../t.csv": table, "own.png": picture.read_bytes()}
    assert added(client, files)["report"]["added"] == 3
    assert [bool(museum.items[name].views) for name in "xyz"] == [False, False, True]
    assert (museum.passages.match(["zebra"]), (museum.path / "uploads/1/own.png").exists()) == (
        {},
        True,
    )
    added(client, {"own.png": secret.read_bytes()})
    assert (
        museum.image("z").tobytes() == speckled("red", 8).tobytes()
    )  # a namesake replaces nothing
    assert client.get("/items/" + str(secret)).status_code == 404
    assert ask(client, item=str(secret)).status_code == 400

    monkeypatch.setenv("MORELLI_MAX_UPLOAD_MB", "1")
    big = client.post("/api/uploads/1/files", files={"files": ("a.png", bytes(2**21))})
    assert (big.status_code, "over the limit of 1 megabytes" in big.text) == (413, True)
    unstated = client.post("/api/labels", content=iter([bytes(2**21)]))
    assert unstated.status_code == 413


@pytest.mark.slow
def test_a_persons_label_outlives_its_table_and_feeds_the_next_tune(client, museum, write):
    from morelli.classify.labelled_images import LabelledImages

    client.post("/api/labels", json={"item": "wrong", "label": " GREEN "})
    morelli.add(museum, write("again.csv", "id,label\nwrong,red"))
    assert {m.id: m.label for m in LabelledImages.of(museum).members}["wrong"] == "green"
    assert morelli.correct(museum, "wrong", None).label == "red"
    with pytest.raises(InputError, match="nothing to undo"):
        morelli.correct(museum, "wrong", None)


@pytest.mark.slow
def test_runs_are_followed_cancelled_and_kept(client, museum, model):
    go_on = threading.Event()
    model.backend.rate = lambda prompt, text: -float(go_on.wait(30))
    for job, method in (("audit", None), ("tune", None), ("classify", "vote")):
        client.post("/api/runs", json={"job": job, "method": method})
    assert client.delete("/api/runs/2").json()["status"] == "cancelled"
    while not client.get("/api/runs/1").json()["total"]:
        time.sleep(0.05)
    assert "Cancel" in client.get("/runs").text  # pages answer while the model is busy
    client.delete("/api/runs/1")
    go_on.set()
    assert [finished(client, n)["status"] for n in (1, 2, 3)] == ["cancelled", "cancelled", "done"]
    assert "open,blue," in client.get("/runs/3/labels.csv").text
    client.post("/runs", data={"job": "audit", "method": "quick"})
    assert "report.html" in finished(client, 4)["files"]
    again = TestClient(web.create_app(museum), "http://localhost")
    assert "<h1>" in again.get("/runs/4/report.html").text
    assert client.post("/api/runs", json={"job": "tune", "method": "x"}).status_code == 400
