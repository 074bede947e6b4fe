"""A table sets and withdraws only its own values, and stays itself when its file does not."""

import json

import pytest

import morelli
from morelli.errors import InputError, UsageError
from tests.fakes import speckled

HEADER = "id,title,artist,date\n"
MILL, SEA, BARN = "Mill,Mara Voss,1900\n", "Sea,Ida Lund,1901\n", "Barn,Bo Kerr,1950\n"
WORKS = f"{HEADER}1,{MILL}2,{SEA}3,{BARN}"


@pytest.fixture
def add(collection):
    return lambda *sources, **options: morelli.add(collection, *sources, embed=False, **options)


def titles(collection):
    return {item.id: item.title for item in collection.items}


def labels(collection):
    return {item.title: item.label for item in collection.items if item.label}


def counts(report):
    return report.added, report.updated, report.unchanged


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    "other",
    ["Mill with Cows,Ida Lund,", "Mill,Ida Lund,A.1x", "Mill,Mara Voss,B.7", "Mills,Mara Voss,B.7"],
)
def test_another_maker_or_number_is_another_work(collection, add, write, other, together):
    header = "id,title,artist,accession number\n"
    files = (
        write("a.csv", f"{header}1,Mill,Mara Voss,A.1\n"),
        write("b.csv", f"{header}1,{other}\n"),
    )
    for sources in [files] if together else files:
        report = add(sources)
    assert titles(collection) == {"1": "Mill", "b:1": other.partition(",")[0]}
    assert report.renamed == {"b:1": "1"}


def test_a_label_that_could_be_of_two_works_is_skipped_until_it_says_which(collection, add, write):
    add(write("oils.csv", f"{HEADER}1,{MILL}"), write("prints.csv", f"{HEADER}1,{SEA}"))
    report = add(write("labels.csv", "id,label\n1,good\n"))
    assert "could mean 'oils:1' or 'prints:1'" in report.skipped[0].reason
    assert labels(collection) == {}
    add(write("labels.csv", "id,label\noils:1,good\nprints:1,poor\n"))
    assert labels(collection) == {"Mill": "good", "Sea": "poor"}


def test_an_item_goes_only_when_no_table_lists_it(collection, add, write):
    add(write("works.csv", WORKS), write("wall.csv", "id,description\n1,Wind.\n2,Waves.\n"))
    assert add(write("new.csv", "id,description\n1,Wind.\n"), replaces="wall.csv").kept == []
    assert (collection.items["2"].title, collection.items["2"].description) == ("Sea", None)
    report = add(write("works.csv", f"{HEADER}3,{BARN}"), replaces="works.csv")
    assert (titles(collection), report.kept) == ({"1": None, "3": "Barn"}, ["1"])
    assert collection.items["1"].description == "Wind."


def test_a_picture_outlives_the_table_that_labelled_it(collection, add, write):
    add(write("p/a.png", speckled("red")), write("p/b.png", speckled("blue")))
    add(write("labels.csv", "id,label\na,red\nb,blue\n"))
    add(write("labels.csv", "id,label\na,red\n"), replaces="labels.csv")
    assert [(i.id, i.label, len(i.views)) for i in collection.items] == [
        ("a", "red", 1),
        ("b", None, 1),
    ]


def test_the_table_that_changed_a_value_last_is_shown_and_the_other_comes_back(
    collection, add, write
):
    first, second = write("a.csv", "id,title,room\n1,Mill,4\n"), write("b.csv", "id,Room\n1,7\n")
    add(first), add(second)
    assert counts(add(first)) == (0, 0, 1)
    assert collection.items["1"].metadata == {"title": "Mill", "Room": "7"}
    add(write("a.csv", "id,title,room\n1,Mill,5\n"))
    assert collection.items["1"].metadata == {"title": "Mill", "room": "5"}
    add(write("a.csv", "id,title,room\n1,Mill,\n"))
    assert collection.items["1"].metadata == {"title": "Mill", "Room": "7"}


@pytest.mark.parametrize("table", ["id,label\n1,\n", "id,label\n1,animal\n", "id,room\n1,4\n"])
def test_no_table_takes_a_persons_label(collection, add, write, table):
    add(write("works.csv", WORKS), write("labels.csv", "id,label\n1,city\n"))
    morelli.correct(collection, "1", "interior")
    (change,) = add(write("labels.csv", table), replaces="labels.csv").changes
    listed = "animal" if "animal" in table else None
    assert change.values["label in the files"] == ("city", listed)
    assert labels(collection) == {"Mill": "interior"}
    assert morelli.correct(collection, "1", None).label == listed


def test_a_deleted_column_of_labels_goes(collection, add, write):
    add(write("works.csv", "id,title,label\n1,Mill,city\n"))
    add(write("works.csv", "id,title\n1,Mill\n"))
    assert labels(collection) == {}


def test_a_reused_id_passes_nothing_on(collection, add, write):
    picture, values = write("2.png", speckled("red")), write("v.csv", "id,worth\n2,9000\n")
    add(write("works.csv", WORKS), picture, values, private=["worth"])
    morelli.correct(collection, "2", "coast")
    table = write("works.csv", WORKS.replace(SEA, "Horse,Bo Kerr,1880\n"))
    assert add(table).renamed == {"works:2": "2"}
    assert counts(add(table, values)) == (0, 0, 4)
    old, new = collection.items["2"], collection.items["works:2"]
    assert (old.title, old.label, old.private, len(old.views)) == (
        "Sea",
        "coast",
        {"worth": "9000"},
        1,
    )
    assert (new.title, new.label, new.private, new.views) == ("Horse", None, {}, ())


@pytest.mark.parametrize(
    "rows", [(SEA, BARN), (BARN, SEA, MILL), ("Hut,Bo Kerr,1\n", MILL, SEA, BARN)]
)
def test_labels_follow_their_works_when_rows_are_renumbered(collection, add, write, rows):
    add(write("works.csv", WORKS))
    morelli.correct(collection, "1", "land"), morelli.correct(collection, "2", "water")
    table = write("works.csv", HEADER + "".join(f"{n},{row}" for n, row in enumerate(rows, 1)))
    add(table)
    assert labels(collection) == {"Mill": "land", "Sea": "water"}
    assert len(collection.items) == max(3, len(rows))
    assert counts(add(table)) == (0, 0, len(rows))


def test_rows_without_ids_are_known_by_what_they_say(collection, add, write):
    add(write("t.csv", "title,artist,date\nUntitled,Bo Kerr,1950\nUntitled,Bo Kerr,1953\n"))
    early = next(item.id for item in collection.items if item.metadata["date"] == "1950")
    morelli.correct(collection, early, "early")
    add(write("t.csv", "date,artist,title\n1953,Bo Kerr,Untitled\n1950,Bo Kerr,Untitled\n"))
    add(
        write("t.csv", "date,artist,title,room\n1953,Bo Kerr,Untitled,1\n1950,Bo Kerr,Untitled,2\n")
    )
    assert sorted((i.metadata["date"], i.metadata["room"], i.label) for i in collection.items) == [
        ("1950", "2", "early"),
        ("1953", "1", None),
    ]


@pytest.mark.parametrize("name", ["elsewhere/works.csv", "works (1).csv", "catalogue.csv"])
def test_a_table_that_has_moved_is_the_same_table(collection, add, write, name):
    first = write("works.csv", WORKS)
    add(first)
    first.unlink()
    add(write(name, WORKS.replace("1901", "")))
    assert "date" not in collection.items["2"].metadata
    add(write("last.csv", f"{HEADER}1,{MILL}"), replaces="works.csv")
    assert titles(collection) == {"1": "Mill"}


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "fits", "vot", "ecsv", "parquet"])
def test_an_export_comes_back_without_a_change(collection, add, write, tmp_path, suffix):
    rows = "1,Mill,Signed &lt;i&gt;AD&lt;/i&gt;,1.50\n2,Sea,=1+1,2\n"
    works = write("works.csv", f"id,title,Marks (front),Größe\n{rows}")
    add(works)
    morelli.correct(collection, "1", "land")
    before = list(collection.items)
    morelli.export(collection, tmp_path / f"out.{suffix}")
    assert (add(tmp_path / f"out.{suffix}").changes, list(collection.items)) == ([], before)
    add(write("works.csv", "id,title\n1,Mill\n"), replaces=works)
    assert [item.metadata for item in collection.items] == [{"title": "Mill"}]


def test_only_the_edits_in_an_export_count(collection, add, write, tmp_path):
    add(write("works.csv", WORKS))
    morelli.export(collection, tmp_path / "out.csv")
    text = (tmp_path / "out.csv").read_text(encoding="utf-8-sig")
    report = add(write("edited.csv", text.replace("Sea", "Surf").replace("1950", "")))
    assert {change.name: change.values for change in report.changes} == {
        "2": {"title": ("Sea", "Surf")},
        "3": {"date": ("1950", None)},
    }
    add(write("works.csv", WORKS.replace(f"1,{MILL}", "")), replaces="works.csv")
    assert titles(collection) == {"2": "Sea", "3": "Barn"}


@pytest.mark.parametrize("name", ["works.csv", "batch 2.csv"])
@pytest.mark.parametrize("rows", ["1,Mill,810\n2,Sea,\n", "8,Hut,990\n"])
def test_a_private_column_stays_so_under_any_name_and_values(collection, add, write, name, rows):
    add(write("works.csv", "id,title,worth\n1,Mill,\n2,Sea,700\n"), private=["worth"])
    report = add(write(name, f"id,title,insured for\n{rows}"))
    assert [list(item.metadata) for item in collection.items] == [["title"]] * len(collection.items)
    assert not {"810", "990"} & set(json.dumps(report.to_dict()).split('"'))
    add(public=["insured for"])
    assert {item.metadata.get("insured for") for item in collection.items} & {"810", "990"}


def test_a_column_that_comes_long_after_a_private_one_has_left_is_private(collection, add, write):
    add(write("works.csv", "id,title,worth\n1,Mill,700\n"), private=["worth"])
    add(write("works.csv", "id,title\n1,Mill\n"))
    add(write("works.csv", "id,title,cover,room\n1,Mill,810,4\n"), public=["room"])
    item = collection.items["1"]
    assert (item.metadata, item.private) == ({"title": "Mill", "room": "4"}, {"cover": "810"})
    with pytest.raises(UsageError, match="no private column 'cove'"):
        add(public=["cove"])


def test_undo_does_not_bring_a_private_column_back_under_its_public_name(collection, add, write):
    add(write("works.csv", "id,title,worth\n1,Mill,700\n"))
    add(write("works.csv", "id,title,cover\n1,Mill,700\n"), private=["cover"])
    morelli.undo(collection)
    assert collection.items["1"].private == {"worth": "700"}


def test_one_works_picture_is_replaced_and_the_table_does_not_take_it_back(collection, add, write):
    old, new = write("both.png", speckled("red")), write("new/b.png", speckled("blue"))
    table = write("works.csv", "id,title,image\n1,Mill,both.png\n2,Sea,both.png\n3,Barn,\n")
    add(table)
    add(new, replaces=old, for_item="2"), add(write("c.png", speckled("green")), for_item="3")
    old.unlink()
    assert add(table).without_image == []
    names = [item.views[0].path.rpartition("/")[2] for item in collection.items]
    assert names == ["both.png", "b.png", "c.png"]


def test_each_value_says_who_gave_it(collection, add, write, command):
    add(write("works.csv", WORKS), write("wall.csv", "id,title,description\n1,Mill,Wind.\n"))
    morelli.correct(collection, "1", "land")
    given = json.loads(command("show", collection.path, "1", "--json")[1])["given_by"]
    assert {name: [one["name"] or one["kind"] for one in own] for name, own in given.items()} == {
        "title": ["works.csv", "wall.csv"],
        "artist": ["works.csv"],
        "date": ["works.csv"],
        "label": ["person"],
        "description": ["wall.csv"],
    }


def test_a_long_text_is_listed_by_the_words_that_change(collection, add, write, command):
    text = "The mill stood by the river for many years. " * 9 + "It dates from the {} or so."
    add(write("works.csv", f"id,description\n1,{text.format('1820s')}\n"))
    table = write("works.csv", f"id,description\n1,{text.format('1830s')}\n")
    said = command("add", collection.path, table, "--dry-run")[2]
    assert "'… It dates from the 1820s or so.' → '… It dates from the 1830s or so.'" in said


def test_a_dry_undo_lists_what_the_real_one_does_and_redo_reverses_it(collection, add, write):
    add(write("works.csv", WORKS))
    before = list(collection.items)
    edited = write("works.csv", f"{HEADER}1,{MILL}2,Surf,Ida Lund,1901\n4,Hut,Bo Kerr,1\n")
    add(edited, replaces=edited), add(edited), add(edited)
    after, planned = list(collection.items), morelli.undo(collection, dry_run=True)
    assert {c.name: c.action for c in planned.changes} == {
        "2": "updated",
        "3": "added",
        "4": "removed",
    }
    assert morelli.undo(collection, addition=planned.addition).changes == planned.changes
    assert morelli.undo(collection, addition=planned.addition).was_done
    assert list(collection.items) == before
    morelli.redo(collection)
    assert list(collection.items) == after
    with pytest.raises(InputError, match="can be redone"):
        morelli.redo(collection)


def test_an_unchanged_add_without_a_domain_uses_no_undo(tmp_path, write):
    folder = tmp_path / "plain"
    for table in (WORKS, *[WORKS.replace("Sea", "Surf")] * 12):
        morelli.add(folder, write("works.csv", table), embed=False)
    with morelli.Collection(folder) as collection:
        morelli.undo(collection)
        assert collection.items["2"].title == "Sea"


def test_the_history_can_be_erased(collection, add, write):
    add(write("works.csv", WORKS.replace("Sea", "Quux"))), add(write("works.csv", WORKS))
    assert b"Quux" in collection.database.path.read_bytes()
    assert morelli.remove(collection, history=True).additions == 2
    assert b"quux" not in collection.database.path.read_bytes().lower()


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("id,flux,class", "1,3.2,a\n2,4.4,b", "1,90,b\n2,71,a"),
        ("id,title,medium", "1,Bowl,bronze\n2,Vase,glass", "1,Bowl,porcelain\n2,Vase,clay"),
    ],
)
def test_two_batches_that_are_numbered_alike_stay_apart(
    collection, add, write, header, first, second
):
    add(write("a.csv", f"{header}\n{first}"), write("b.csv", f"{header}\n{second}"))
    assert [item.id for item in collection.items] == ["1", "2", "b:1", "b:2"]


def test_a_later_table_of_rooms_updates_the_catalogues_works(collection, add, write):
    add(write("works.csv", WORKS), write("2026.csv", "id,room\n1,4\n2,4\n"))
    assert counts(add(write("2027.csv", "id,room\n1,7\n2,8\n"))) == (0, 2, 0)


def test_a_file_for_each_voter_gives_the_label_of_most(collection, add, write, caplog):
    votes = {"a": "s1,y\ns2,x", "b": "s1,y\ns2,y", "c": "s1,x\ns2,z"}
    add([write(f"{voter}.csv", f"id,class\n{rows}") for voter, rows in votes.items()])
    assert [item.label for item in collection.items] == ["y", None]
    assert "no majority, so they give none: s2" in caplog.text


def test_an_untitled_work_by_another_maker_takes_no_persons_label(collection, add, write):
    add(write("works.csv", f"{HEADER}1,{MILL}2,Untitled,Ida Lund,1960\n"))
    morelli.correct(collection, "2", "red")
    add(write("works.csv", f"{HEADER}1,{MILL}2,Untitled,Bo Kerr,1960\n"))
    assert [(i.metadata["artist"], i.label) for i in collection.items][1:] == [
        ("Ida Lund", "red"),
        ("Bo Kerr", None),
    ]


def test_private_values_that_shift_under_a_public_header_stop_the_add(collection, add, write):
    add(write("works.csv", "id,title,worth,notes\n1,Mill,7000,\n2,Sea,,torn\n"), private=["worth"])
    with pytest.raises(UsageError, match="'notes' now holds the values of a private one"):
        add(write("works.csv", "id,title,notes\n1,Mill,7000\n2,Sea,\n"))
    add(write("works.csv", "id,title,worth,notes,cover\n1,Mill,,,8000\n"))
    assert collection.items["1"].private == {"cover": "8000"}


def test_a_restore_does_not_bring_a_private_column_back_under_its_old_name(tmp_path, write):
    folder = tmp_path / "museum"
    morelli.add(folder, write("works.csv", "id,title,worth\n1,Mill,700\n"), embed=False)
    morelli.backup(folder, tmp_path / "backup")
    renamed = write("works.csv", "id,title,cover\n1,Mill,700\n")
    morelli.add(folder, renamed, private=["cover"], embed=False)
    morelli.restore(tmp_path / "backup", folder)
    with morelli.Collection(folder) as collection:
        assert collection.items["1"].private == {"worth": "700"}
