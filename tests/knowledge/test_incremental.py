"""After a run of changes the graph is what a full rebuild gives, and reading changes nothing."""

import random

import pytest

import morelli
from morelli.knowledge.graph import derivation
from morelli.knowledge.index import Index
from tests.fakes import scripted
from tests.marks import large

MAKERS = [
    "Jan Steen (1626-1679)",
    "Jan Steen (1700-1760)",
    "Hubert Robert",
    "Follower of Pieter Brueghel",
    "Pieter Bruegel",
    "Mara Steen",
    "",
]
SENTENCES = [
    "The painter Steen lived for many long years in the town of Leiden.",
    "In that year young Jan Steen met Piet Hein and Pieter Breughel there.",
    "It was said by Robert Boyle that the painter Robert used gouache on oak.",
    "The admiral Piet Hein never once sat for a portrait in the Baroque manner.",
]


def graph_of(collection):
    rows = collection.database.rows
    return [
        rows("SELECT * FROM mentions ORDER BY entity, passage, origin"),
        rows("SELECT * FROM relations ORDER BY head, tail, passage, origin"),
        rows("SELECT * FROM names"),
        rows("SELECT * FROM name_tallies"),
    ]


def change_something(collection, draw, write):
    act, text = draw.random(), " ".join(draw.sample(SENTENCES, draw.randint(0, 2)))
    if act < 0.6:
        medium = draw.choice(["Gouache on oak", "Oil", ""])
        row = f"{draw.randrange(5)},Work,{draw.choice(MAKERS)},{medium},{text}"
        file = write("t.csv", f"id,title,artist,medium,description\n{row}")
        morelli.add(collection, file, embed=False)
    elif act < 0.8:
        name = draw.choice(["Piet Hein", "Jan Steen", "Notes"])
        file = write(f"{name}.txt", f"{name} was a {draw.choice(['painter', 'saint'])}. {text}")
        morelli.add(collection, file, embed=False)
    elif act < 0.9 and collection.history.latest():
        morelli.undo(collection)
    elif names := [*(i.id for i in collection.items), *(d.source for d in collection.documents)]:
        morelli.remove(collection, draw.choice(names))


@pytest.mark.parametrize("seed", [0, 1, *large(*range(2, 6))])
def test_the_updated_graph_equals_a_rebuilt_one(collection, write, seed):
    draw = random.Random(seed)
    for step in range(30):
        change_something(collection, draw, write)
        if step % 3 == 2:
            updated = graph_of(collection)
            derivation.rebuild_graph(collection)
            assert updated == graph_of(collection)


def test_one_row_has_only_the_sources_that_it_touches_read(collection, write, monkeypatch):
    rows = "".join(
        f"{n},Work {n},Bo Kerr,It hung in the hall of the town for years.\n" for n in range(50)
    )
    rows += "50,Last,Bo Kerr,It was a gift to the painter Mara Voss from her friend.\n"
    morelli.add(collection, write("t.csv", f"id,title,artist,description\n{rows}"), embed=False)
    read, record = set(), derivation.SourceReader.record
    monkeypatch.setattr(
        derivation.SourceReader, "record", lambda s, i, p: read.add(i.id) or record(s, i, p)
    )
    morelli.add(collection, write("t.csv", "id,title,artist\n7,Work 7,Mara Voss\n"), embed=False)
    assert (read, collection.graph.frequency("mara voss")) == ({"7", "50"}, 2)


def test_reading_writes_nothing(collection, write):
    write("Delft.txt", "Delft is a city in which Jan Steen lived for some years.")
    morelli.add(collection, write("t.csv", "id,title,artist\n1,Mill,Jan Steen\n").parent)
    before, model = (
        collection.database.path.read_bytes(),
        scripted(lambda *_: "In Delft.", lambda *_: -1.0),
    )
    morelli.search(collection, "a city")
    morelli.ask(collection, "1", "Where did he live?", model=model, mode="a-mar")
    assert collection.database.path.read_bytes() == before


def test_among_many_records_only_documents_are_held(collection, write, monkeypatch):
    write("Delft.txt", "Delft is a city in which Jan Steen lived for some years.")
    rows = "".join(f"{n},Mill {n},Jan Steen\n" for n in range(9))
    morelli.add(collection, write("t.csv", f"id,title,artist\n{rows}").parent)
    monkeypatch.setenv("MORELLI_MAX_HELD_PASSAGES", "5")
    index = Index(collection)
    assert ([p.source for p in index.passages], index.size) == (["Delft.txt"], 10)
    assert index.entities.find("by Jan Steen") == {"jan steen": 1}
    assert index.bm25("Steen").shape == (1,)
