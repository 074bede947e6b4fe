"""A collection is searched by its words for as long as its vectors are being made."""

import subprocess
import sys
import threading

import pytest
from fastapi.testclient import TestClient

import morelli
from morelli.batch import watching
from morelli.knowledge import vectors
from morelli.knowledge.passage_search import candidates
from morelli.models.encoders import TextEncoder
from morelli.web.app import create_app
from tests.web.uploading import begun, settled

ROWS = [f"w{n},Work {n},A study of {'herons' if n == 7 else 'boats'} no. {n}" for n in range(300)]
TABLE = "\n".join(["id,title,description", *ROWS])
LACK = "{} passages have no vector yet, so only their words were searched."


def stopped_after(done, *arguments):
    def stop(activity, so_far, total):
        if activity == "Encoding each passage" and so_far == done:
            raise KeyboardInterrupt

    with watching(stop), pytest.raises(KeyboardInterrupt):
        morelli.add(*arguments)


def stored(collection):
    return collection.vectors.extent("passage", vectors.text_encoder_of(collection).stamp)[0]


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setitem(vectors.COMMIT_EVERY, "passage", 20)


def test_a_stopped_add_is_searched_by_words_and_finished_by_the_next(collection, write, command):
    stopped_after(40, collection, write("t.csv", TABLE))
    hits = morelli.search(collection, "heron nests")
    assert [(hit.item, hit.matched) for hit in hits] == [("w7", "words: heron")]
    assert hits.notes[0].startswith(LACK.format(260)) and stored(collection) == 40
    assert not morelli.search(collection, "xylophone")
    assert LACK.format(260) in command("search", collection.path, "heron", "--json")[1]
    assert command("add", collection.path)[0] == 0 and stored(collection) == 300
    hits = morelli.search(collection, "heron nests")
    assert (hits[0].item, len(hits), hits.notes) == ("w7", 10, ())


def test_the_vectors_that_are_there_count_beside_the_words_of_the_rest(collection, write):
    stopped_after(160, collection, write("t.csv", TABLE))
    found = candidates(collection, "boats", 200)
    assert sum(one.cosine is None for one in found) == 140
    assert len(candidates(collection, "xylophone", 200)) == 160


def test_a_search_makes_the_last_few_itself(collection, write):
    stopped_after(200, collection, write("t.csv", TABLE))
    assert not morelli.search(collection, "heron").notes and stored(collection) == 300


def test_what_is_removed_meanwhile_gets_no_vector(collection, write):
    def remove(activity, so_far, total):
        if activity == "Encoding each passage" and so_far == 20:
            morelli.remove(collection, "w299")

    with watching(remove):
        morelli.add(collection, write("t.csv", TABLE))
    assert stored(collection) == 299


def test_the_web_app_searches_during_an_upload(collection, monkeypatch):
    reached, go_on, encode = threading.Event(), threading.Event(), TextEncoder.encode_passages

    def held_up(encoder, texts):
        reached.set()
        assert go_on.wait(60)
        return encode(encoder, texts)

    monkeypatch.setattr(TextEncoder, "encode_passages", held_up)
    client = TestClient(create_app(collection), "http://localhost")
    address = begun(client, {"t.csv": TABLE.encode()})
    client.post(f"{address}/add")
    assert reached.wait(60)
    during = client.get("/", params={"q": "heron nests"}).text
    go_on.set()
    assert "Work 7" in during and LACK.format(300) in during and "morelli add" not in during
    assert settled(client, address, "add")["status"] == "done"
    assert "no vector yet" not in client.get("/", params={"q": "heron nests"}).text


def test_a_server_makes_the_vectors_that_an_add_left(collection, write):
    stopped_after(20, collection, write("t.csv", TABLE))
    state = create_app(collection).state.morelli
    state.finish_vectors()
    assert state.jobs.wait(*state.jobs.current("vectors")) and stored(collection) == 300


def test_text_is_added_and_searched_with_no_torch_and_no_other_model(
    domain_file, bert, write, tmp_path
):
    domain, table = domain_file("art", text=bert, image="no/such"), write("t.csv", TABLE[:500])
    script = (
        "import sys, morelli; folder, domain, table = sys.argv[1:]\n"
        "morelli.add(folder, table, domain=domain)\n"
        "print(morelli.search(morelli.Collection(folder), 'heron nests')[0].item, end='')\n"
        "print(*{'torch', 'transformers'} & set(sys.modules), end='')"
    )
    line = [sys.executable, "-c", script, tmp_path / "new", domain, table]
    assert subprocess.run(line, capture_output=True, text=True, check=True).stdout == "w7"
