"""The links stay right as the collection changes, and a person's word outranks them."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import morelli
from morelli.collection import links, snapshot
from tests.marks import large

NAMING, USING = (
    "We call 1923.1 what we like. It is known as the Abbess.",
    "2 May 1940\n\nWe hid the Abbess.",
)
SENTENCES = [
    "No. 4 is 2001.1.",
    "No. 4. THE ABBESS. Flemish School.",
    "We hid the Abbess.",
    "2001.2 is known as the Abbess.",
    "I saw that the Steen is torn, and the mill too.",
    "We lent The Old Mill.",
    "2001.3 is dry.",
]


def linked(collection, item_id):
    return sorted(link.document.source for link in collection.links.of_item(item_id))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, *large(*range(2, 4))])
def test_the_updated_links_equal_those_derived_afresh(collection, write, seed):
    def stored():
        tables = ("link_paragraphs", "link_names")
        return [sorted(collection.database.rows(f"SELECT * FROM {name}")) for name in tables]

    draw, seen = random.Random(seed), 0
    for _ in range(30):
        act, names = draw.random(), [x.id for x in collection.items]
        if act < 0.45:
            title, maker = (
                draw.choice(["The Old Mill", "Mill", "Ship"]),
                draw.choice(["Jan Steen", ""]),
            )
            file = write("t.csv", f"id,title,artist\n2001.{draw.randint(1, 6)},{title},{maker}")
            morelli.add(collection, file, embed=False)
        elif act < 0.8:
            text = "\n\n".join(["2 May 1940", *draw.sample(SENTENCES, 2)])
            morelli.add(collection, write(f"{draw.choice('abc')}.txt", text), embed=False)
        elif act < 0.9 and collection.history.latest():
            morelli.undo(collection)
        elif names := [*names, *(d.source for d in collection.documents)]:
            morelli.remove(collection, draw.choice(names))
        updated = stored()
        collection.links.start_again()
        collection.links.refresh()
        assert updated == stored()
        seen += len(updated[0])
    assert seen


def test_a_new_row_or_file_has_only_the_files_that_it_touches_read(add, monkeypatch):
    add("a.txt", "1967.2 is an oil on canvas.")
    add("b.txt", "2020.5 is new.")
    read, linker = [], links.Links.linker
    monkeypatch.setattr(links.Links, "linker", lambda s, n, c: read.append(n) or linker(s, n, c))
    add("more.csv", "id,title\n2020.5,Jug\n")
    add("c.txt", "1967.2 is torn.")
    assert read == ["b.txt", "c.txt"]


def test_an_edited_file_is_read_in_its_own_order(add, collection):
    add("a.md", "# S\n\n## Two\n\nDry.")
    add("a.md", "# S\n\n## One\n\nWet.\n\n## Two\n\nDry.")
    assert [passage.text for passage in collection.passages.of_document("a.md")] == ["Wet.", "Dry."]


def test_what_is_private_gives_no_link_or_name(add, collection, write):
    add("a.txt", NAMING)
    add("b.txt", USING)
    add("c.txt", "AB.77 is torn.")
    add("more.csv", "id,title,accession number\nx,Jug,AB.77\n")
    assert (linked(collection, "1923.1"), linked(collection, "x")) == (
        ["a.txt", "b.txt"],
        ["c.txt"],
    )
    private = [str(write("a.txt", NAMING)), "accession number"]
    morelli.add(collection, private=private, embed=False)
    assert linked(collection, "1923.1") == linked(collection, "x") == []
    assert collection.links.names_of("1923.1") == []


def test_a_correction_outlives_later_additions(add, collection, command):
    add("a.txt", NAMING)
    add("b.txt", USING)
    assert command("link", collection.path, "1923.1", "a", "--remove")[0] == 0
    morelli.link(collection, "897", "a.txt")
    add("a.txt", f"{NAMING} Truly.")
    add("works.csv", "id,title,documents\n1923.1,A Woman,a.txt\n")
    morelli.check_collection(collection.path)
    assert (linked(collection, "1923.1"), linked(collection, "897")) == ([], ["a.txt"])
    shown = json.loads(command("show", collection.path, "897", "--json")[1])
    assert [(x["source"], x["reason"]) for x in shown["links"]] == [("a.txt", "linked by a person")]
    morelli.link(collection, "1923.1", "a.txt", linked=None)
    assert "a.txt" in linked(collection, "1923.1")
    with pytest.raises(morelli.MorelliError, match="is not a document"):
        morelli.link(collection, "897", "b.txt", "z.txt")
    assert linked(collection, "897") == ["a.txt"]


def test_undo_keeps_a_correction_and_remove_erases_it(add, collection, write):
    sources = write("more.csv", "id,title\nx,Jug\n"), write("a.txt", "Dry."), write("b.txt", "Wet.")
    morelli.add(collection, *sources, embed=False)
    morelli.link(collection, "x", "a.txt")
    assert morelli.undo(collection).kept == ["x", "a.txt"]
    assert [passage.works for passage in collection.passages.of_documents()] == [("x",)]
    morelli.add(collection, *sources, embed=False)
    assert linked(collection, "x") == ["a.txt"]
    add("less.csv", "id,title\ny,Pot\n", replaces="more.csv")
    assert linked(collection, "x") == ["a.txt"]
    morelli.remove(collection, "x")
    add("more.csv", "id,title\nx,Another Jug\n")
    assert linked(collection, "x") == []


def tables_with(word, collection):
    rows = collection.database.rows
    tables = [name for (name,) in rows("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return [name for name in tables if word in repr(rows(f"SELECT * FROM {name}")).lower()]


def test_a_title_that_is_made_private_later_leaves_no_trace(add, collection):
    add("more.csv", f"id,Object Name,notes\nx,The Weir at Dunmow,{'It is long. ' * 40}\n")
    add("a.txt", "3 May 1990\n\nWe lent it.")
    morelli.add(collection, private=["Object Name"], embed=False)
    assert tables_with("dunmow", collection) == ["items", "listings"]


def test_a_private_title_that_format_2_left_in_a_passage_goes(tmp_path):
    with closing(sqlite3.connect(tmp_path / "collection.sqlite")) as old:
        old.executescript((Path(__file__).parents[1] / "promises/format-2.sql").read_text("utf-8"))
        old.executescript(
            """UPDATE items SET private = '{"title": "Dunmow"}' WHERE rowid = 1;
            INSERT INTO passages (item, context, text, navigation, digest)
            SELECT id, 'Dunmow. — notes', 'Sodden.', 0, 'x' FROM items WHERE rowid = 1;"""
        )
    with morelli.Collection(tmp_path) as collection:
        collection.sweep()
        assert tables_with("dunmow", collection) == ["items", "listings"]
        assert "passages" in tables_with("sodden", collection)


def test_a_worker_has_the_same_links(add, collection):
    add("a.txt", NAMING)
    add("b.txt", USING)
    morelli.link(collection, "897", "b.txt")
    with snapshot.unpacked(snapshot.packed(collection, words=True)) as copy:
        for item_id in ("1923.1", "897"):
            assert copy.links.of_item(item_id) == collection.links.of_item(item_id) != []


def test_a_search_finds_a_work_by_another_name_and_gives_its_files(add, collection):
    add("a.txt", NAMING)
    add("b.txt", USING)
    assert morelli.search(collection, "the abbess")[0].item == "1923.1"
    hits = morelli.search(collection, "1923.1", k=3)
    assert [hit.item or hit.source for hit in hits] == ["1923.1", "b.txt", "a.txt"]


def test_works_that_came_while_there_was_no_document_are_linked_too(tmp_path, write):
    folder, note = tmp_path / "museum", write("a.txt", "We lent 1950.11 and 1950.12 to Leeds.")
    morelli.add(folder, write("a.csv", "id,title\n1950.11,Mill\n"), note, embed=False)
    with morelli.Collection(folder) as collection:
        morelli.remove(collection, "a.txt")
        morelli.add(collection, write("b.csv", "id,title\n1950.12,Barn\n"), embed=False)
        morelli.add(collection, note, write("c.csv", "id,title\n1950.13,Hut\n"), embed=False)
        assert [linked(collection, f"1950.{n}") for n in (11, 12, 13)] == [["a.txt"], ["a.txt"], []]
