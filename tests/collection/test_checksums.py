"""A changed letter leaves the file valid, so only the checksums can show it."""

import pytest

import morelli
from tests.collection.test_damage import failed, report, run_sql
from tests.promises import releases

TABLE = "id,title,valuation,ra,dec\na,The Mill,QUOTED,150,2\nb,The Quay,,151.5,-2.25\n"


@pytest.fixture
def museum(tmp_path, write):
    with morelli.Collection(tmp_path / "museum", "art") as collection:
        sources = write("works.csv", TABLE), write("essay.txt", "It was shown in Petrograd.")
        morelli.add(collection, *sources, private=["valuation"], embed=False)
        morelli.correct(collection, "b", "Barbizon")
        morelli.correct(collection, "b", "Realism")
        with collection.database.transaction() as sql:
            answer = '{"answer": "By a stream."}'
            sql.execute("INSERT INTO answers VALUES (NULL, 'a', '2026', ?, 'answer')", (answer,))
    return tmp_path / "museum"


def change(folder, old, new):
    file = folder / "collection.sqlite"
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "table", "owner"),
    [
        (b"The Mill", b"The Hill", "items", "a"),
        (b"QUOTED", b"QUOTES", "items", "a"),
        (b"in Petrograd", b"in Retrograd", "passages", "essay.txt"),
        (b"in Petrograd", b"in \xffetrograd", "passages", "essay.txt"),
        (b"Barbizon", b"Barbican", "corrections", "b"),
        (b"a stream", b"a scream", "answers", "a"),
    ],
)
def test_doctor_and_backup_name_a_changed_letter(museum, command, old, new, table, owner):
    assert failed(museum) == set()
    change(museum, old, new)
    before = (museum / "collection.sqlite").read_bytes()
    status, out, _ = command("doctor", museum)
    assert (status, f"{table} ({owner})" in out, "QUOTE" in out) == (1, True, False)
    assert (museum / "collection.sqlite").read_bytes() == before
    assert morelli.backup(museum, museum.with_name("one")).altered[table] == [owner]
    status, out, _ = command("backup", museum, museum.with_name("two"))
    assert (status, "verified" in out) == (1, False)


def test_a_later_write_does_not_hide_the_damage_but_accepting_it_does(museum, command):
    change(museum, b"The Mill", b"The Hill")
    with morelli.Collection(museum) as collection:
        morelli.correct(collection, "a", "Realism")
    assert "items (a)" in report(museum)["checksums"][1]
    assert command("doctor", museum, "--accept")[0] == 0
    assert failed(museum, repair=False) == set()


def test_a_table_is_covered_without_being_named(museum):
    run_sql(museum, "CREATE TABLE loans (borrower TEXT PRIMARY KEY, fee REAL)")
    with morelli.Collection(museum) as collection, collection.database.transaction() as sql:
        sql.execute("INSERT INTO loans VALUES ('Tate', 5), ('MoMA', NULL)")
        sql.execute("INSERT OR REPLACE INTO loans VALUES ('Tate', 6)")
        sql.execute("UPDATE loans SET fee = 7")
    assert failed(museum) == set()
    assert run_sql(museum, "SELECT count(*) FROM checksums WHERE of_table = 'loans'") == [(2,)]
    run_sql(museum, "UPDATE loans SET fee = 7.5 WHERE borrower = 'MoMA'")
    assert "loans (MoMA)" in report(museum)["checksums"][1]


def test_edits_undos_and_removals_keep_the_checksums_true(museum, write):
    with morelli.Collection(museum) as collection:
        morelli.add(collection, write("works.csv", TABLE.replace("Mill", "Mills")), embed=False)
        morelli.undo(collection)
        morelli.add(collection, private=["title", "essay.txt"], embed=False)
        morelli.remove(collection, "b")
    assert failed(museum) == set()


def test_a_migrated_collection_has_checksums(tmp_path):
    releases.unpack("5de2e48", tmp_path)
    morelli.Collection(tmp_path / "museum").close()
    change(tmp_path / "museum", b"In Petrograd.", b"In Retrograd.")
    assert "answers (3)" in report(tmp_path / "museum")["checksums"][1]
