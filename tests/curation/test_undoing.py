import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import morelli
from morelli.errors import CollectionError, InputError
from tests.fakes import speckled
from tests.marks import large


def state(collection):
    """Every value that a user has stored, by what it belongs to."""
    stored = {}
    for item in collection.items:
        views = {f"view {view.name}": view.sha256 for view in item.views}
        linked = tuple(sorted(collection.documents.linked_to(item.id))) or None
        own = {"label": item.label, "description": item.description, "position": item.position}
        stored["item", item.id] = own | item.metadata | item.private | views | {"documents": linked}
    for document in collection.documents:
        text = [passage.text for passage in collection.passages.of_document(document.source)]
        stored["document", document.source] = {"text": text, "title": document.title}
    return stored


def assert_all_is_reported(before, after, changes):
    reported = {(change.kind, change.name): change for change in changes}
    for key in before.keys() | after.keys():
        if key not in before or key not in after:
            assert reported[key].action == ("added" if key in after else "removed")
            continue
        names = before[key].keys() | after[key].keys()
        differing = {name for name in names if before[key].get(name) != after[key].get(name)}
        assert not differing or differing <= reported[key].values.keys(), key


def some_files(draw, write):
    folder = draw.choice("xy")
    if draw.random() < 0.2:
        return write(f"{folder}/{draw.choice('12')}.png", speckled("red", draw.randrange(4)))
    if draw.random() < 0.2:
        return write(f"{folder}/notes.txt", f"It is {draw.choice(['red', 'blue', 'grey'])}.")
    values = {
        "title": ["Mill", "Sea", "Barn", ""],
        "artist": ["Mara Voss", "Bo Kerr", ""],
        "label": ["cat", "dog", "NA"],
        "description": ["Old.", "New.", ""],
        "image": ["1.png", "2.png", ""],
        "document": ["notes.txt", ""],
        "price": ["1", "2"],
    }
    columns = draw.sample(sorted(values), draw.randint(1, 5))
    rows = [[n, *(draw.choice(values[c]) for c in columns)] for n in draw.choices("1234", k=3)]
    lines = (",".join(row) for row in [["id", *columns], *rows])
    return write(f"{folder}/{draw.choice('ab')}.csv", "\n".join(lines))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2, 3, *large(*range(4, 12))])
def test_no_value_changes_unreported_and_undo_gives_back_what_was(collection, write, seed):
    draw, earlier = random.Random(seed), []
    for _ in range(25):
        before = state(collection)
        if earlier and draw.random() < 0.3:
            changes = morelli.undo(collection).changes
            assert state(collection) == earlier.pop()
        else:
            file, latest = some_files(draw, write), collection.history.latest()
            options = {"ids": draw.choice([None, None, "same", "separate"]), "embed": False}
            rehearsed = morelli.add(collection, file, dry_run=True, **options).changes
            assert state(collection) == before
            changes = morelli.add(collection, file, **options).changes
            assert rehearsed == changes
            if collection.history.latest() != latest:
                earlier = [*earlier[-9:], before]
        assert_all_is_reported(before, state(collection), changes)


def test_undo_keeps_what_people_did_since(collection, write):
    morelli.add(collection, write("t.csv", "id,title,price\n1,Mill,700\n2,Sea,800\n"), embed=False)
    table = write("t.csv", "id,title,price\n1,Mills,701\n2,Seas,801\n3,Barn,9\n4,Hut,9\n")
    morelli.add(collection, table, private=["price"], embed=False)
    morelli.correct(collection, "1", "rural")
    morelli.correct(collection, "3", "rural")
    morelli.remove(collection, "2")
    report = morelli.undo(collection)
    assert [(i.id, i.title, i.label, i.private) for i in collection.items] == [
        ("1", "Mill", "rural", {"price": "700"}),
        ("3", "Barn", "rural", {"price": "9"}),
    ]
    assert (report.kept, "70" in str(report.changes)) == (["3"], False)
    assert b"Sea" not in collection.database.path.read_bytes()


def test_undo_gives_back_settings_and_ends(tmp_path, write, command):
    folder = tmp_path / "c"
    morelli.add(folder, write("a.png", speckled("red")), embed=False)
    morelli.add(folder, domain="radio", stretch="log", embed=False)
    assert "Took back the add of settings" in command("undo", folder)[1]
    with morelli.Collection(folder) as collection:
        assert (collection.domain.name, collection.domain.fits.stretch) == ("general", "linear")
        assert "Removed 1 item: a." in command("undo", folder)[1]
        with pytest.raises(InputError, match="no `add` that can be taken back"):
            morelli.undo(collection)


def test_what_is_past_undoing_is_erased(collection, write):
    for text in ["Celadon is green.", *(f"Glaze number {n}." for n in range(11))]:
        assert text.startswith("Cel") or b"eladon" in collection.database.path.read_bytes()
        morelli.add(collection, write("notes.txt", text), embed=False)
    assert b"eladon" not in collection.database.path.read_bytes()


def test_a_dry_run_makes_no_collection(tmp_path, write, command):
    _, out, error = command("add", tmp_path / "new", write("t.csv", "id\n7\n"), "--dry-run")
    assert ("1 added" in out, "Added 1 item: 7." in error) == (True, True)
    assert not (tmp_path / "new").exists()


def test_a_read_only_collection_of_format_1_opens_and_stays_as_it_is(tmp_path, monkeypatch):
    file = tmp_path / "collection.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.executescript((Path(__file__).parents[1] / "promises/format-1.sql").read_text())
    before, connect = file.read_bytes(), sqlite3.connect

    def read_only(path, **options):  # permissions would not hold root back
        return connect(f"file:{path}?mode=ro" if path else path, uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    with morelli.Collection(tmp_path) as collection:
        assert collection.items["black-square"].fields.makers[0].name == "Kazimir Malevich"
        with pytest.raises(CollectionError, match="read-only"):
            morelli.correct(collection, "sim", "star")
    assert file.read_bytes() == before
