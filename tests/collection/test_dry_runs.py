"""What only looks at a collection of an older format leaves it for the older release to open."""

import sqlite3
from contextlib import closing

import pytest

import morelli
from morelli.collection.cache import DiskCache
from morelli.errors import CollectionError
from tests.reference import ROOT


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(params=[1, 2])
def old(request, tmp_path):
    folder = tmp_path / "old"
    folder.mkdir()
    script = (ROOT / f"tests/promises/format-{request.param}.sql").read_text("utf-8")
    with closing(sqlite3.connect(folder / "collection.sqlite")) as database:
        database.executescript(script)
    return folder


@pytest.mark.slow
def test_dry_runs_checks_and_backups_leave_an_older_format_as_it_is(old, command, write, tmp_path):
    before, table = contents(old), write("more.csv", "id,title\n9,Hare\n")
    status, printed, _ = command("add", old, table, "--dry-run")
    assert (status, "1 added" in printed) == (0, True)
    assert morelli.add(old, private=["title"], dry_run=True).updated
    status, printed, _ = command("graph", "build", old, "--model", "openai:any", "--dry-run")
    assert (status, "This would take" in printed) == (0, True)
    assert "every page and index is whole" in command("doctor", old, "--check-only")[1]
    morelli.backup(old, tmp_path / "backup")
    assert contents(old) == before
    with closing(sqlite3.connect(tmp_path / "backup/collection.sqlite")) as copy:
        assert copy.execute("PRAGMA user_version").fetchone()[0] in (1, 2)


def test_a_dry_run_sees_the_cached_replies_and_writes_to_no_cache(old):
    with morelli.Collection(old, dry_run=True) as first:
        name = first.model_caches(words=True)[0].file.relative_to(first.cache)
    DiskCache(old / "cache" / name).put({"asked": b"before"})
    before = contents(old)
    with morelli.Collection(old, dry_run=True) as rehearsal:
        replies, _ = rehearsal.model_caches(words=True)
        replies.put({"asked now": b"new"})
        assert replies.get(["asked"]) == {"asked": b"before"}
    assert contents(old) == before


def test_a_dry_run_makes_no_collection_and_keeps_no_domain(tmp_path):
    with pytest.raises(CollectionError, match="No collection"):
        morelli.Collection(tmp_path / "new", dry_run=True)
    morelli.Collection(tmp_path / "new", "art").close()
    before = contents(tmp_path)
    with morelli.Collection(tmp_path / "new", "radio", dry_run=True) as rehearsal:
        assert rehearsal.info().domain == "radio"
    assert contents(tmp_path) == before
