import shutil
import sqlite3
from contextlib import closing

import pytest

import morelli
from morelli import Collection
from morelli.collection import Item, schema
from morelli.errors import CollectionError
from tests.fakes import speckled


def alter(folder, sql):
    with closing(sqlite3.connect(folder / "collection.sqlite")) as database:
        database.executescript(sql)


def test_a_moved_collection_works_without_its_originals(collection, write, tmp_path):
    original = write("a.png", speckled("red"))
    morelli.add(collection, original, embed=False)
    original.unlink()
    moved = Collection(shutil.copytree(collection.path, tmp_path / "moved"))
    assert moved.image("a").tobytes() == speckled("red").tobytes()
    assert moved.domain.subject == "painting"


def test_a_newer_format_is_refused_and_left_alone(collection):
    alter(collection.path, "PRAGMA user_version = 99")
    before = collection.database.path.read_bytes()
    with pytest.raises(CollectionError, match=r"newer Morelli \(format 99"):
        Collection(collection.path, "radio")
    assert collection.database.path.read_bytes() == before


def test_other_files_are_not_taken_for_collections(tmp_path):
    alter(tmp_path, "CREATE TABLE theirs (x)")
    with pytest.raises(CollectionError, match="not a Morelli collection"):
        Collection(tmp_path)
    (tmp_path / "collection.sqlite").write_text("not a database " * 20)
    with pytest.raises(CollectionError, match="not a database"):
        Collection(tmp_path)


def test_migrations_run_whole_or_not_at_all(collection, monkeypatch):
    collection.items.put(Item("kept"), [], {})
    step = "CREATE TABLE later (x);\nINSERT INTO later VALUES (7);\n"
    current = schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", [*current, ("bad", step + "NONSENSE;\n")])
    with pytest.raises(CollectionError):
        Collection(collection.path)
    assert collection.info().format == len(current)

    monkeypatch.setattr(schema, "MIGRATIONS", [*current, ("good", step)])
    for _ in range(2):
        upgraded = Collection(collection.path)
        assert upgraded.database.rows("SELECT x FROM later") == [(7,)]
    assert (upgraded.info().format, "kept" in upgraded.items) == (len(current) + 1, True)


def test_an_interrupted_transaction_stores_nothing(collection):
    with pytest.raises(KeyboardInterrupt), collection.database.transaction():
        collection.items.put(Item("a"), [], {})
        raise KeyboardInterrupt
    assert len(collection.items) == 0


def test_derived_values_follow_another_writer(collection):
    def count():
        return collection.derived("count", lambda: len(collection.items))

    assert count() == 0
    Collection(collection.path).items.put(Item("a"), [], {})
    assert count() == 1


@pytest.mark.slow
def test_items_are_listed_past_one_page(collection):
    with collection.database.transaction():
        for number in reversed(range(2100)):
            collection.items.put(Item(f"{number:04}"), [], {})
    assert [item.id for item in collection.items] == [f"{n:04}" for n in range(2100)]
