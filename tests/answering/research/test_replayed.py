"""Replies that a strong general model wrote through a file relay, on the built-in sample."""

import json
from pathlib import Path

import pytest

import morelli
from morelli.sample import write_sample
from tests.fakes import cited, scripted

EXCHANGES = json.loads(Path(__file__).with_name("exchanges.json").read_text("utf-8"))


def renumbered(reply, prompt):
    """A piece's id depends on the order of a search's hits, and so on the encoder."""
    for row in reply.get("sentences", reply.get("rulings")):
        if "quotes" in row:
            row["quotes"] = [cited(quote["quote"], prompt) for quote in row["quotes"]]
    return json.dumps(reply)


@pytest.fixture(scope="module")
def replay(tmp_path_factory, art):
    folder = tmp_path_factory.mktemp("replayed")
    write_sample(folder, labelled=1, new=1)

    def run(name):
        exchange = EXCHANGES[name]
        replies = list(exchange["replies"])
        model = scripted(lambda prompt, _: renumbered(replies.pop(0), prompt), strong=True)
        result = getattr(morelli, exchange["job"])(museum, *exchange["arguments"], model=model)
        assert replies == []
        return result

    with morelli.Collection(folder / "museum", art) as museum:
        morelli.add(museum, folder / "paintings.csv", folder / "notes/art")
        yield run


def test_an_answer_joins_the_description_and_a_note(replay):
    answer = replay("work")
    assert [step.support for step in answer.steps] == ["verified", "verified"]
    assert [piece.source for piece in answer.cited] == ["paintings.csv", "Suprematism.md"]


def test_what_no_source_says_is_declined(replay):
    answer = replay("declined")
    assert (answer.abstained, answer.steps[0].basis) == (True, "absence")


def test_one_question_uses_the_table_and_the_documents(replay):
    answer = replay("table")
    assert (answer.number, len(answer.items), answer.unsupported) == (3, 3, ())
    assert [piece.kind for piece in answer.cited] == ["query", "passage"]


def test_a_draft_gets_three_kinds_of_verdict(replay):
    assert [(claim.verdict, claim.at_fault) for claim in replay("check")] == [
        ("contradicted", ("in Moscow",)),
        ("borne out", ()),
        ("no claim", ()),
    ]
