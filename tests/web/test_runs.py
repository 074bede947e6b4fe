"""Runs through the JSON routes, against a stand-in for a hosted service."""

import json
import time
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

import morelli
from morelli import web
from tests.fakes import COLOURS, speckled
from tests.servers import Plan

SMALL = {"images": 3, "strategies": ["text"], "prompts": 1, "repeats": 1}


@pytest.fixture
def serve(survey, write, server, monkeypatch):
    """Six images wait for a label."""
    monkeypatch.setattr("morelli.web.runs.work.FIGURES", 0)
    for n, colour in enumerate(COLOURS * 2):
        folder = write(f"new/n{n}.png", speckled(colour, 70 + n)).parent
    morelli.add(survey, folder)
    with ExitStack() as stack:

        def started(**options):
            options = {"concurrency": 1, "retries": 0, **options}
            model = morelli.Model("m", base_url=server.address(""), **options)
            app = web.create_app(survey, model=model)
            return stack.enter_context(TestClient(app, "http://localhost"))

        yield started


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def ended(client, reply):
    address = f"/api/runs/{reply.json()['id']}"
    until(lambda: client.get(address).json()["status"] not in ("waiting", "running", "cancelling"))
    return client.get(address).json()


def start(client, job="classify", method="knn", **more):
    return client.post("/api/runs", json={"job": job, "method": method, **more})


def kept(client):
    return [(run["status"], run["results"]) for run in client.get("/api/kept-runs").json()]


def test_a_partial_failure_is_marked_everywhere_and_only_the_gap_is_done_again(serve, server):
    client, server.script = (
        serve(),
        [Plan(), *[Plan(status=500, text="Overloaded.")] * 2],
    )  # scored, then read
    task = ended(client, start(client))
    assert (task["status"], task["partial"], task["files"]) == (
        "partial",
        True,
        ["labels.partial.csv"],
    )
    assert "No label for 1 image: the call to the model failed." in task["summary"]
    assert "Overloaded" in " ".join(task["warnings"])
    assert kept(client) == [("partial", 5)]
    assert all("results are partial" in client.get(page).text for page in ("/runs", "/runs/1"))
    assert "run-1.partial.csv" in client.get("/api/runs/1/catalogue").headers["content-disposition"]
    failed = client.get("/api/runs/1/results?show=failed").json()["rows"]
    assert [row["prediction"]["id"] for row in failed] == ["n1"]
    assert client.get("/api/review/items/n1").json()["prediction"] is None

    server.requests.clear()
    task = ended(client, client.post("/api/runs/1/again"))
    assert (task["partial"], task["files"], len(server.requests)) == (False, ["labels.csv"], 1)
    assert kept(client) == [("done", 6)]
    assert client.get("/api/review/items/n1").json()["prediction"]["prediction"]["label"] == "green"


def test_a_run_in_which_all_is_refused_has_failed(serve, server):
    client, server.script = serve(), [Plan("No.", "refused")] * 200
    server.logprobs = False
    for reply in (start(client), start(client, "audit", "quick", size=SMALL)):
        task = ended(client, reply)
        assert (task["status"], task["files"], task["results"]) == ("failed", [], 0)
        assert "the model refused" in " ".join(task["summary"])
        assert task["summary"][-1].startswith("Every")
    assert client.get("/api/runs/1/results").status_code == 404


def test_a_service_that_goes_away_leaves_what_was_done(serve, server):
    client, server.script = serve(), [Plan(), Plan(), Plan(status=401)]
    task = ended(client, start(client))
    assert (task["status"], task["files"]) == ("failed", ["labels.partial.csv"])
    assert (task["summary"][0], kept(client)) == (
        "Only 2 of 6 images were reached.",
        [("failed", 2)],
    )


def test_a_hang_times_out_and_a_cancel_during_it_holds(serve, server):
    client, server.script = serve(timeout=1), [Plan(), Plan(), *[Plan(wait=20)] * 2]
    reply = start(client)
    until(lambda: len(server.requests) == 3)
    assert client.delete("/api/runs/1").json()["status"] == "cancelling"
    assert "calls time out" in client.get("/runs").text
    task = ended(client, reply)
    assert (task["status"], task["files"]) == ("cancelled", ["labels.partial.csv"])
    assert (kept(client), len(server.requests)) == ([("cancelled", 2)], 4)
    assert task["warnings"]


def test_a_budget_or_the_servers_end_is_not_called_a_cancel(serve, survey):
    client = serve(max_calls=2)
    task = ended(client, start(client))
    assert (task["status"], task["files"]) == ("stopped", ["labels.partial.csv"])
    assert "--" not in " ".join(task["summary"])
    (survey.path / "reports/run-1/run.json").write_text(json.dumps(task | {"status": "running"}))
    survey.runs.end(task["kept"], "running")
    client = serve()
    assert "server ended" in client.get("/api/runs/1").json()["summary"][-1]
    assert kept(client) == [("stopped", 2)]


def test_the_flags_of_a_record_of_format_2_are_read_as_statuses(serve, survey):
    records = [
        {"status": "cancelled", "stopped": True, "partial": True},
        {"status": "done", "stopped": False, "partial": True},
        {"status": "cancelled", "stopped": False, "partial": True},
        {"status": "done"},
    ]
    for number, record in enumerate(records, start=1):
        (folder := survey.path / f"reports/run-{number}").mkdir(parents=True)
        record |= {"id": number, "job": "classify", "method": "knn", "started": "2026-01-01 10:00"}
        (folder / "run.json").write_text(json.dumps(record))
    statuses = [run["status"] for run in serve().get("/api/runs").json()]
    assert statuses == ["done", "cancelled", "partial", "stopped"]


def test_an_audit_makes_no_more_calls_than_its_estimate(serve, server):
    client = serve()
    paper = client.post("/api/runs/estimate", json={"method": "paper"}).json()
    assert len(paper["smaller"]) == 4
    assert all(way["calls"] < paper["calls"] for way in paper["smaller"])
    calls = client.post("/api/runs/estimate", json={"size": SMALL}).json()["calls"]
    assert not server.requests
    assert ended(client, start(client, "audit", "quick", size=SMALL))["status"] == "done"
    assert 0 < len(server.requests) <= calls
    assert start(client, "audit", "quick", size={"strategies": ["x"]}).status_code == 400
    assert start(client, size=SMALL).status_code == 400


def test_a_given_table_reaches_only_its_own_files_and_no_private_column(serve, survey, write):
    client, other = serve(), write("other.png", speckled("red", 1))
    table = f"id,image,label,donor\nx,{other},,Quux\nb,own.png,,Quux\nc,own.png,red,Quux"
    own = write("own.png", speckled("blue", 5)).read_bytes()
    files = [("files", ("t.csv", table)), ("files", ("own.png", own))]
    task = ended(client, client.post("/api/runs/catalogue", files=files, data={"method": "vote"}))
    rows = client.get("/api/runs/1/results").json()["rows"]
    found = {row["prediction"]["id"]: row["prediction"]["label"] for row in rows}
    assert (found["x"], found["b"], task["partial"]) == (None, "blue", False)
    assert "listed as red" in rows[0]["doubts"]  # the contradicted one comes first
    assert "Quux" in client.get("/api/runs/1/catalogue").text
    morelli.add(survey, write("more.csv", "id,donor\nz,Zed"), private=["donor"])
    for address in ("/runs/1", "/runs/1/images/0", "/api/runs/1/results", "/api/runs/1/catalogue"):
        reply = client.get(address)
        assert (reply.status_code, "Quux" in reply.text) == (200, False)
    assert str(survey.path) not in json.dumps(task)


def test_a_label_is_refused_if_another_was_seen(serve):
    client = serve()

    def label(name, **seen):
        return client.post("/api/labels", json={"item": "n0", "label": name, **seen}).status_code

    assert [label("red", seen=None), label("blue", seen=None), label(None, seen="blue")] == [
        200,
        409,
        409,
    ]
    assert (label("amber", seen="red"), label("blue")) == (200, 200)
    assert client.get("/api/review/keys").json() == {"blue": 1, "green": 2, "red": 3}


def test_the_unit_of_a_catalogue_s_ra_is_settled_in_the_form(serve, write):
    client, picture = serve(), write("own.png", speckled("blue", 5)).read_bytes()
    table = "id,image,ra,dec\nx,own.png,12.5,2"
    files = [("files", ("t.csv", table)), ("files", ("own.png", picture))]

    def sent(**more):
        return client.post("/api/runs/catalogue", files=files, data={"method": "vote", **more})

    assert "Choose under “An RA that has no unit”" in ended(client, sent())["summary"][-1]
    assert 'An RA that has no unit <select id="ra_unit"' in client.get("/runs").text
    assert sent(ra_unit="miles").status_code == 400
    number = ended(client, sent(ra_unit="hours"))["id"]
    assert "187.5" in client.get(f"/api/runs/{number}/catalogue").text
