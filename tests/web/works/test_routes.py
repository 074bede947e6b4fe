import io
import json
import re
import time
import zipfile

import pytest
from fastapi.testclient import TestClient

import morelli
from morelli import web
from morelli.collection import Mention, Relation
from morelli.collection.texts import ItemTexts
from tests.fakes import scripted, speckled
from tests.servers import Plan
from tests.web.conftest import FACT

QUESTION = {"item": "a/mill", "question": "When?"}
PLANNED = QUESTION | {"plan": [{"goal": "Find its age", "evidence": "description"}]}
SENTENCE = {"text": FACT, "basis": "source", "quotes": [{"evidence": "E3", "quote": FACT}]}
WRITTEN = {"plan": [], "calls": [], "sentences": [SENTENCE], "language": "en", "declined": False}


@pytest.fixture
def client(museum, model):
    return TestClient(web.create_app(museum, model=model), "http://localhost")


@pytest.fixture
def hosted(museum, server):
    def opened(**options):
        address = server.address("openai")
        model = morelli.Model("openai:gpt-4o", base_url=address, retries=0, **options)
        return TestClient(web.create_app(museum, model=model), "http://localhost")

    return opened


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def asked(client, body):
    return client.post("/api/ask", json=body | {"wait": False})


def ended(client, started):
    assert started.status_code == 202, started.text

    def outcome():
        activity = client.get(f"/api/activities/{started.json()['id']}").json()
        return activity["status"] not in ("waiting", "running") and activity

    return until(outcome)


def test_a_services_failure_is_said_and_keeps_nothing(hosted, server, museum):
    client = hosted()
    server.script = [Plan(), Plan(status=500, text="Overloaded")]  # after a sound plan
    failed = ended(client, asked(client, QUESTION))
    assert (failed["status"], len(failed["plan"]), museum.answers.about("a/mill")) == (
        "failed",
        3,
        [],
    )
    assert "HTTP 500, Overloaded" in failed["detail"]
    server.script = [Plan(status=500)]
    assert client.post("/api/ask", json=PLANNED).status_code == 503
    server.script = [Plan(json.dumps(WRITTEN))]
    assert FACT in client.post("/api/ask", json=PLANNED).json()["answer"]


def test_a_services_refusal_is_an_answer_that_says_so(hosted, server):
    client, server.script = hosted(), [Plan("", "refused")]
    result = ended(client, asked(client, PLANNED))["result"]
    assert result["answer"]["abstained"]
    assert "reply was refused" in client.get(f"/answers/{result['id']}").text


def test_a_service_that_hangs_times_out_while_pages_answer(hosted, server):
    client, server.script = hosted(timeout=1), [Plan(wait=5)]
    started = asked(client, PLANNED)
    until(lambda: server.busy)
    assert started.json()["id"] in client.get("/items/a%2Fmill").text
    assert "no reply in 1 s" in ended(client, started)["detail"]


def test_cancelling_does_not_wait_for_the_service_and_keeps_nothing(hosted, server, museum):
    client, server.script = hosted(), [Plan(wait=1)]
    key = asked(client, QUESTION).json()["id"]
    until(lambda: server.busy)
    assert client.delete(f"/api/activities/{key}").json()["status"] == "cancelled"
    assert server.busy
    until(lambda: not server.busy)
    time.sleep(0.3)
    assert (len(server.requests), museum.answers.about("a/mill")) == (1, [])


def test_a_request_sent_twice_is_answered_once(client, gate, museum):
    gate.clear()
    first, second = (asked(client, QUESTION) for _ in range(2))
    listed = client.get("/api/activities?item=a/mill&kind=answer").json()
    assert [first.json()["id"]] == [second.json()["id"]] == [a["id"] for a in listed]
    gate.set()
    assert ended(client, first)["status"] == "done"
    assert client.delete(f"/api/activities/{first.json()['id']}").json()["status"] == "done"
    assert len(museum.answers.about("a/mill")) == 1


def test_what_cannot_be_done_is_refused_at_once(client):
    for address, body, reason in (
        ("ask", {"item": "nope"}, "nope"),
        ("ask", QUESTION | {"region": [0, 0, 0, 1]}, "region"),
        ("ask", QUESTION | {"after": 9}, "no answer 9"),
        ("comparisons", {"items": ["ship", "ship"]}, "twice"),
        ("comparisons", {"items": ["ship", "The Mill"]}, "The Mill"),
        ("drafts", {"item": "ship", "style": "ode"}, "Choose from label"),
        ("checks", {"item": "ship", "text": " "}, "no text"),
        ("tags/suggestions", {"item": "bare"}, "no picture"),
        ("tags/decisions", {"item": "ship", "tag": "dog", "accept": True}, "not been suggested"),
    ):
        refused = client.post(f"/api/{address}", json=body)
        assert (refused.status_code, reason in refused.text) == (400, True), refused.text
    assert client.get("/api/activities/gone").status_code == 404


def test_no_result_page_or_file_holds_a_private_column(client):
    compared = ended(client, client.post("/api/comparisons", json={"items": ["a/mill", "ship"]}))
    drafted = ended(client, client.post("/api/drafts", json={"item": "a/mill"}))
    assert drafted["result"]["text"] == FACT
    word = client.get(f"/api/activities/{drafted['id']}/label.docx").content
    texts = [zipfile.ZipFile(io.BytesIO(word)).read("word/document.xml").decode()]
    for address in (
        f"/api/activities/{compared['id']}/comparison.md",
        f"/api/activities/{drafted['id']}/label.html",
        "/api/activities?item=a/mill",
        "/compare?item=a/mill&item=ship",
        "/write/a%2Fmill",
        "/items/a%2Fmill",
    ):
        texts.append(client.get(address).text)
    assert [("Jan Steen" in text, "Quux" in text) for text in texts] == [(True, False)] * 7
    assert client.get(f"/api/activities/{compared['id']}/label.docx").status_code == 404


@pytest.mark.parametrize("hub", [0, 2000])
def test_pages_of_an_entity_hold_each_relation_and_passage_once(client, museum, monkeypatch, hub):
    monkeypatch.setattr("morelli.knowledge.graph.neighbourhoods.HUB", hub)
    ids = [passage.id for passage in museum.passages]
    names = [f"spoke {n:02}" for n in range(7)]
    mentions = [Mention("hub", n, "Hub", "other") for n in ids]
    mentions += [Mention(name, ids[0], name, "other") for name in names]
    relations = [Relation("hub", name, ids[0], "mentioned with", "") for name in names]
    relations += [Relation(names[5], "hub", ids[1], "made by", "The spoke was made by the hub.")]
    museum.graph.put("model", mentions, relations, passages=ids)

    def page(**query):
        return client.get("/api/entities/hub", params={"size": 3, **query}).json()

    links = [link for start in (0, 3, 6, 9) for link in page(links_start=start)["links"]]
    assert [link["other"]["key"] for link in links] == [names[5], *names[:5], names[6]]
    assert (links[0]["kind"], links[0]["passages"]) == ("made by", 2)
    passages = [p["id"] for n in range(0, len(ids), 3) for p in page(passages_start=n)["passages"]]
    assert (passages, page()["passage_count"]) == (sorted(ids), len(ids))
    assert [p["id"] for p in page(other=names[5])["passages"]] == [ids[1], ids[0]]
    everyone = client.get("/api/entities").json()
    assert client.get("/api/entities?start=2&size=3").json() == everyone[2:5]


def test_a_file_is_linked_and_unlinked_on_the_page(client):
    body = {"item": "a/mill", "document": "mills.txt"}
    (link,) = client.post("/api/links", json=body | {"linked": True}).json()
    assert (link["source"], link["reason"]) == ("mills.txt", "linked by a person")
    assert "linked by a person" in client.get("/items/a/mill").text
    text = client.get("/linked", params=body).text
    assert "<mark>It is old." in text and "<script>" not in text
    assert client.post("/api/links", json=body | {"linked": False}).json() == []
    assert (
        client.post("/api/links", json=body | {"document": "x", "linked": True}).status_code == 400
    )


def test_each_picture_has_its_alt_text_from_one_query(client, museum, monkeypatch):
    def alts(address):
        return re.findall(r'<img [^>]*alt="([^"]*)"', client.get(address).text)

    assert alts("/") == ["The Mill", "The Ship"]
    museum.texts.write("ship", "alt", 'A "ship" \\1.', author="Ann", based_on=None, approve=True)
    museum.texts.draft(museum.items["a/mill"], "alt", {"answer": "A red mill."}, model="m")
    queries, among = [], ItemTexts.among
    monkeypatch.setattr(ItemTexts, "among", lambda *given: queries.append(given) or among(*given))
    expected = ["Draft description: A red mill.", "A &quot;ship&quot; \\1."]
    assert (alts("/"), len(queries)) == (expected, 1)
    assert alts("/compare?item=a/mill&item=ship") == expected
    assert alts("/items/ship") == expected[1:]


def test_the_alt_text_of_a_replaced_picture_is_not_used(client, museum, write):
    museum.texts.write("ship", "alt", "A blue ship.", author="Ann", based_on=None, approve=True)
    morelli.add(museum, write("ship.png", speckled("green")).with_name("works.csv"))
    assert re.findall(r'alt="(.*?)"', client.get("/items/ship").text) == ["The Ship"]


def answered_compared_and_written(client, museum):
    """Each draws on the mill's description, and the answer on its notes too."""
    number = client.post("/api/ask", json=QUESTION).json()["id"]
    both = ended(client, client.post("/api/comparisons", json={"items": ["a/mill", "ship"]}))
    drafted = ended(client, client.post("/api/drafts", json={"item": "a/mill"}))
    ended(client, client.post("/api/checks", json={"item": "a/mill", "text": FACT}))
    tour = morelli.tour(museum, works=["a/mill", "ship"], model=scripted())
    toured = museum.answers.keep("a/mill", tour.to_dict(), "tour", ["a/mill", "ship"])
    return [
        *(f"/answers/{number}{end}" for end in ("", "/export.md", "/export.html")),
        "/compare?item=a/mill&item=ship",
        f"/comparisons/{both['result']['id']}.md",
        f"/api/activities/{both['id']}/comparison.md",
        f"/tours/{toured}",
        "/items/a%2Fmill",
        "/write/a%2Fmill",
        "/api/texts?item=a/mill",
        "/api/texts.csv",
        f"/api/texts/{drafted['result']['version']}/text.md",
        f"/api/activities/{drafted['id']}/label.md",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("is_removed", [False, True])
def test_what_was_kept_goes_with_a_private_value_or_a_removed_work(client, museum, is_removed):
    addresses = answered_compared_and_written(client, museum)

    def telling():
        replies = {address: client.get(address) for address in addresses}
        assert not [reply for reply in replies.values() if reply.is_server_error]
        return [address for address, reply in replies.items() if FACT in reply.text]

    assert telling() == addresses
    if is_removed:
        morelli.remove(museum, "a/mill")
    else:
        assert client.post("/api/private", json={"columns": ["description"]}).is_success
    assert (telling(), client.get("/items/ship").status_code) == ([], 200)
    if not is_removed:
        assert "since been made private" in client.get("/compare?item=a/mill&item=ship").text
        morelli.add(museum, public=["description"])
        assert telling() == [one for one in addresses if "activities" not in one]


def test_a_text_whose_style_the_domain_has_lost_does_not_block_the_queue(client, museum):
    museum.texts.draft(museum.items["ship"], "ode", {"answer": "O ship!"}, model="m")
    assert "O ship!" in client.get("/texts/review").text
    body = {"item": "ship", "style": "ode", "text": "O ship!", "author": "Ann", "approve": True}
    assert client.post("/api/texts", json=body).json()["status"] == "approved"
    assert client.post("/api/texts", json=body | {"style": "epic"}).status_code == 400
    assert client.post("/api/texts", json=body | {"author": " "}).status_code == 422
