"""The commands print their documented keys, and what a release stored opens whole."""

import json
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import morelli
from morelli.knowledge.graph.neighbourhoods import neighbourhood
from tests.fakes import scripted

KEYS = {
    "add": "added updated unchanged skipped",
    "info": "items labelled documents passages entities relations",
    "show": "id label description metadata",
    "search": "query hits",
    "classify": "id label probabilities unsure examples",
    "ask": "answer abstained intent plan evidence steps",
}


def test_the_commands_print_their_keys(command, survey, new, write, monkeypatch):
    monkeypatch.setattr(
        "morelli.answering.options.as_model", lambda *_: scripted(lambda *_: "It is red.")
    )
    lines = {
        "add": [write("a.txt", "It is red.")],
        "info": [],
        "show": ["0"],
        "search": ["red"],
        "classify": [new[0], "--method", "vote"],
        "ask": ["0", "What is it?", "--mode", "static"],
    }
    for name, arguments in lines.items():
        printed = json.loads(command(name, survey.path, *arguments, "--json")[1])
        assert set(KEYS[name].split()) <= printed.keys()
    assert {"id", "kind", "source", "page", "text"} <= printed["evidence"][0].keys()
    assert {"text", "support", "citations"} <= printed["steps"][0].keys()


def test_a_collection_of_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "collection.sqlite")) as database:
        database.executescript(Path(__file__).with_name("format-1.sql").read_text("utf-8"))
    with morelli.Collection(tmp_path, create=False) as old:
        info, square, source = old.info(), old.items["black-square"], old.items["sim"]
        assert (info.items, info.documents, info.passages, info.domain) == (2, 1, 3, "art")
        assert (square.title, square.private) == ("Black Square", {"valuation": "priceless"})
        assert (square.label, square.listed) == ("Suprematist", "Abstract")
        assert [old.image(square, view).getpixel((8, 8)) for view in ("image", "back")] == [
            (0,) * 3,
            (255,) * 3,
        ]
        assert (source.position, source.metadata["object"]) == (
            pytest.approx((150, 2)),
            "Simulated",
        )
        assert old.image(source).getpixel((1, 0)) == (204,) * 3  # by the stored log stretch
        (passage,) = old.passages.get(old.passages.match(["petrograd"])).values()
        assert (passage.page, passage.reference) == (2, "The sample, Suprematism (2026)")
        assert old.database.rows("SELECT * FROM links") == [("notes.md", "black-square")]
        assert (passage.works, passage.date) == (("black-square",), "2026")
        assert neighbourhood(old, "work:black-square").links[0].other.name == "Kazimir Malevich"
        assert old.vectors.get("image", "sample", [square.views[0].copy]) == {
            square.views[0].copy: b"\0\0\x80?"
        }
        (run,) = old.runs.all()
        assert (run.settings, old.runs.results(run.id)[0].value) == (
            {"seed": 0},
            {"label": "Abstract"},
        )
        kept = morelli.Answer.from_dict(old.answers.about("black-square")[0].answer)
        assert kept.cited[0].page == 2
        assert morelli.correct(old, "black-square", None).label == "Abstract"
        assert morelli.ingest.Reading().within(old).private == ["valuation"]


def test_a_collection_of_format_2_opens_whole_and_gains_its_links(tmp_path):
    with closing(sqlite3.connect(tmp_path / "collection.sqlite")) as database:
        database.executescript(Path(__file__).with_name("format-2.sql").read_text("utf-8"))
    with morelli.Collection(tmp_path, create=False) as old:
        info = old.info()
        assert (info.items, info.documents, info.passages, info.format) == (2, 2, 4, 3)
        assert old.items["1967.2"].private == {"valuation": "priceless"}
        (minutes,), (essay,) = old.links.of_item("1967.2"), old.links.of_item("1923.1")
        assert (minutes.document.date, minutes.reason) == ("1967-03-14", "its number 1967.2")
        assert (essay.document.source, essay.reason) == ("essay.txt", "listed in a table")
        assert old.links.names_of("1967.2") == ["Sheep Run"]
        assert old.passages.match(["postcards"])
        morelli.undo(old)
        assert not old.passages.match(["postcards"])
        assert old.links.of_item("1967.2")[0].document.date == "1967-03-14"


def test_a_classifier_is_found_under_the_name_that_a_release_pickled():
    assert pickle.loads(b"cmorelli.classify.classifier\nClassifier\n.") is morelli.Classifier
