"""A restore gives the backup's state or changes nothing, and keeps what it replaces."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import morelli
from morelli.errors import CollectionError, InputError
from tests.collection.test_damage import contents, failed, run_sql, tuned
from tests.promises import releases

FILE, JOURNAL = "collection.sqlite", "collection.sqlite-journal"
MONDAY = {"a": "The Mill", "b": "The Quay", "reports/run-1/.results.json": "Monday's"}
TUESDAY = {"a": "The Mill", "c": "The Weir", "uploads/1/new.csv": "Tuesday's"}


def state(folder):
    with morelli.Collection(folder, create=False) as collection:
        titles = {item.id: item.title for item in collection.items}
    files = [file for name in ("reports", "uploads") for file in (folder / name).rglob("*.*")]
    return titles | {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def put(file, text):
    file.parent.mkdir(parents=True)
    file.write_text(text)


def visible(folder):
    return {file: data for file, data in contents(folder).items() if file.suffix != ".lock"}


@pytest.fixture
def museum(tmp_path, write):
    """As on Tuesday, beside Monday's backup."""
    folder = tmp_path / "museum"
    with morelli.Collection(folder, "art") as collection:
        table = write("works.csv", "id,title,valuation\na,The Mill,SECRET-1\nb,The Quay,\n")
        morelli.add(collection, table, write("memo.txt", "Lent by SECRET-2."), embed=False)
        put(folder / "reports/run-1/.results.json", "Monday's")
        morelli.backup(collection, tmp_path / "monday")
        shutil.rmtree(folder / "reports")
        morelli.remove(collection, "b")
        morelli.add(collection, write("more.csv", "id,title\nc,The Weir\n"), embed=False)
    put(folder / "uploads/1/new.csv", "Tuesday's")
    return folder


@pytest.fixture
def monday(museum):
    return museum.with_name("monday")


def test_a_restore_says_what_changes_and_can_be_taken_back(museum, monday, command):
    (museum / "notes.txt").write_text("mine")
    before = contents(monday)
    status, out, _ = command("restore", monday, museum)
    assert (status, "now back: b\n" in out, "now gone: c\n" in out) == (0, True, True)
    assert (state(museum), failed(museum), contents(monday)) == (MONDAY, set(), before)
    assert (museum / "notes.txt").read_text() == "mine"
    again = json.loads(command("restore", f"{museum}-replaced-1", museum, "--json")[1])
    assert (state(museum), state(Path(again["replaced"]))) == (TUESDAY, MONDAY)


def test_a_backup_can_be_restored_to_a_new_folder(monday, tmp_path):
    assert morelli.restore(monday, tmp_path / "a/new").replaced is None
    assert state(tmp_path / "a/new") == MONDAY


@pytest.mark.parametrize("data", [None, b"", b"rubbish" * 999])
def test_a_ruined_collection_is_restored_and_its_remains_are_kept(museum, monday, data):
    (museum / FILE).unlink() if data is None else (museum / FILE).write_bytes(data)
    with pytest.raises(CollectionError, match="morelli restore BACKUP"):
        morelli.Collection(museum)
    kept = Path(morelli.restore(monday, museum).replaced)
    assert (state(museum), (kept / "uploads/1/new.csv").exists()) == (MONDAY, True)
    assert data is None or (kept / FILE).read_bytes() == data


def test_a_restore_asks_where_nothing_says_what_was_private(museum, monday):
    for name in (FILE, "private.json"):
        (museum / name).write_text("rubbish")
    before = visible(museum)
    with pytest.raises(CollectionError, match=r"Nothing was restored.*what was private.*--force"):
        morelli.restore(monday, museum)
    assert visible(museum) == before
    morelli.restore(monday, museum, force=True)
    (museum / FILE).unlink()
    morelli.restore(monday, museum)
    assert state(museum) == MONDAY


def test_a_private_column_is_known_by_its_earlier_name_after_a_ruin(museum, monday, write):
    table = write("works.csv", "id,title,insured\na,The Mill,SECRET-1\n")
    morelli.add(museum, table, private=["insured"], embed=False)
    (museum / FILE).write_text("rubbish")
    morelli.restore(monday, museum)
    with morelli.Collection(museum) as restored:
        assert restored.items["a"].private == {"valuation": "SECRET-1"}


@pytest.mark.parametrize("cut", [0, 4096, 10**9])
def test_what_was_made_private_since_stays_so(museum, monday, write, cut):
    later = write("later.csv", "id,title,donor\nd,The Dam,SECRET-3\n"), write("x.txt", "SECRET-4")
    morelli.add(museum, *later, private=["valuation", "donor", "memo.txt", "x.txt"], embed=False)
    (museum / FILE).write_bytes((museum / FILE).read_bytes()[: -cut or None])
    report = morelli.restore(monday, museum)
    assert sorted(report.kept_private) == ["donor", "memo.txt", "valuation", "x.txt"]
    morelli.add(museum, *later, embed=False)
    with morelli.Collection(museum) as restored:
        assert restored.items["a"].private == {"valuation": "SECRET-1"}
        assert (list(restored.documents), restored.passages.match(["secret"])) == ([], {})
    assert failed(museum) == set()


def test_the_files_of_a_backup_lose_what_was_made_private_since(museum, tmp_path):
    put(museum / "uploads/2/works.csv", "id,valuation\na,SECRET-1\n")
    morelli.backup(museum, tmp_path / "tuesday")
    morelli.add(museum, private=["valuation"], embed=False)
    morelli.restore(tmp_path / "tuesday", museum)
    assert [file.name for file, data in contents(museum).items() if b"SECRET-1" in data] == [FILE]


def test_the_runs_of_a_backup_have_their_results_and_can_be_run_again(survey, new, tmp_path):
    pictures = [("files", (file.name, file.read_bytes())) for file in new]
    with releases.browser(survey) as client:
        started = client.post("/api/runs/catalogue", data={"method": "vote"}, files=pictures)
        releases.finished(client, started)
    morelli.backup(survey, tmp_path / "copy")
    files = [
        {file.relative_to(folder): data for file, data in contents(folder / "reports").items()}
        for folder in (survey.path, tmp_path / "copy")
    ]
    assert (files[0] == files[1], Path("reports/run-1/.results.json") in files[1]) == (True, True)
    with morelli.Collection(tmp_path / "copy") as copy, releases.browser(copy) as client:
        assert releases.finished(client, client.post("/api/runs/1/again"))["results"] == 3


def test_an_unfit_backup_changes_nothing(museum, monday, tmp_path):
    whole, before = (monday / FILE).read_bytes(), visible(museum)
    newer = whole[:63] + b"\x63" + whole[64:]
    altered = whole.replace(b"The Quay", b"The Quai")
    for data, words in [(whole[:-9], "cut short"), (newer, "newer"), (altered, r"items \(b\)")]:
        (monday / FILE).write_bytes(data)
        for folder in (museum, tmp_path / "new"):
            with pytest.raises(CollectionError, match=f"Nothing was restored.*{words}"):
                morelli.restore(monday, folder)
    (monday / FILE).write_bytes(whole)
    (tuned(monday) / "model.safetensors").write_bytes(b"")
    with pytest.raises(CollectionError, match="the tuned encoder"):
        morelli.restore(monday, museum)
    for source, words in [(tmp_path / "files", "is no backup"), (museum, "is the backup")]:
        with pytest.raises(InputError, match=words):
            morelli.restore(source, museum)
    assert (visible(museum), (tmp_path / "new").exists()) == (before, False)
    morelli.restore(monday, museum, force=True)
    assert state(museum) == MONDAY


def test_a_collection_that_is_in_use_is_not_replaced(museum, monday):
    with morelli.Collection(museum), pytest.raises(CollectionError, match="is in use"):
        morelli.restore(monday, museum)
    with closing(sqlite3.connect(museum / FILE)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(CollectionError, match="is in use"):
            morelli.restore(monday, museum)
    assert state(museum) == TUESDAY


def test_a_kill_before_any_move_leaves_one_state_or_the_other(museum, monday, monkeypatch):
    rename, moments = Path.rename, []

    def rename_after_a_copy(path, target):
        """The copy is what a kill would leave."""
        moments.append(shutil.copytree(museum, museum.with_name(f"killed-{len(moments)}")))
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", rename_after_a_copy)
        morelli.restore(monday, museum)
    assert all(map(morelli.Collection.exists, moments))
    assert [state(folder) for folder in moments] == [TUESDAY, *[MONDAY] * (len(moments) - 1)]
    for folder in moments[1:]:
        assert state(Path(f"{folder}-replaced-1")) == TUESDAY
    assert not [left for folder in moments for left in folder.glob(".restor*")]


def test_a_backup_of_an_older_format_is_restored_as_it_is(tmp_path):
    then = releases.unpack("376d590", tmp_path)["museum"]
    morelli.backup(tmp_path / "museum", tmp_path / "monday")
    with morelli.Collection(tmp_path / "museum") as collection:
        morelli.remove(collection, "3")
    assert morelli.restore(tmp_path / "monday", tmp_path / "museum").returned == ["3"]
    assert run_sql(tmp_path / "museum", "PRAGMA user_version") == [(1,)]
    with morelli.Collection(tmp_path / "museum") as collection:
        assert releases.shown(collection) == then


def crash(folder, *, is_committing):
    """Leaves a half-written file and its journal, as a kill does before or while it commits."""
    with closing(sqlite3.connect(folder / FILE, isolation_level=None)) as database:
        database.executescript("CREATE TABLE name_filler (a); PRAGMA cache_size = 1;")
        database.execute("INSERT INTO name_filler VALUES (zeroblob(400000))")
        database.executescript("BEGIN; UPDATE items SET metadata = '{}';")
        if is_committing:  # freeing pages changes the first page, and so puts it in the journal
            database.execute("DELETE FROM name_filler")
        database.execute("INSERT INTO name_filler VALUES (randomblob(900000))")
        left = {JOURNAL: (folder / JOURNAL).read_bytes(), FILE: (folder / FILE).read_bytes()}
        if is_committing:
            database.execute("COMMIT")
            left[FILE] = (folder / FILE).read_bytes()
    for name, data in left.items():
        (folder / name).write_bytes(data)


@pytest.mark.parametrize("is_committing", [False, True])
def test_a_journal_is_played_into_its_own_database_and_no_other(museum, monday, is_committing):
    crash(museum, is_committing=is_committing)
    restored, copied = (shutil.copytree(museum, museum.with_name(name)) for name in "12")
    assert (state(museum), list(museum.glob("*journal*"))) == (TUESDAY, [])
    replaced = Path(morelli.restore(monday, restored).replaced)
    assert (state(restored), failed(restored), state(replaced)) == (MONDAY, set(), TUESDAY)
    shutil.copyfile(monday / FILE, copied / FILE)
    assert (state(copied)["b"], failed(copied)) == ("The Quay", set())
    assert len(list(copied.rglob("stale-journal-*"))) == 1
