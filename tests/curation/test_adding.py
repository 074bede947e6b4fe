import numpy as np
import pytest
from PIL import Image

import morelli
from morelli.errors import InputError, ModelError, UsageError
from tests import tiny
from tests.fakes import speckled

TABLE = "id,image,title,label\n1,a.png,Red,Porcelain\n2,b.png,Blue,Porcelain \n3,gone.png,Lost,\n"


@pytest.fixture
def files(write):
    write("a.png", speckled("red"))
    write("b.png", speckled("blue"))
    write("notes/glaze.md", "Celadon is a green glaze.")
    return write("t.csv", TABLE).parent


def counts(report):
    return report.added, report.updated, report.unchanged


def test_a_folder_loads_its_table_and_documents_with_no_item_twice(collection, files, write):
    for clutter in (".DS_Store", "._a.png", "Thumbs.db"):
        write(clutter, "x")
    write("broken.JPG", "x")
    report = morelli.add(collection, files)
    assert [item.id for item in collection.items] == ["1", "2", "3"]
    assert (report.items, report.documents) == (3, 1)
    assert [s.source for s in report.skipped] == [str(files / "broken.JPG")]
    assert [s.source for s in report.without_image] == [str(files / "gone.png")]
    assert collection.info().classes == {"Porcelain": 2}


def test_adding_again_writes_only_what_changed(collection, files, write):
    assert counts(morelli.add(collection, files)) == (4, 0, 0)
    before = collection.database.path.read_bytes()
    assert counts(morelli.add(collection, files)) == (0, 0, 4)
    assert collection.database.path.read_bytes() == before

    write("a.png", speckled("green"))
    write("notes/glaze.md", "Tenmoku is a brown glaze.")
    assert counts(morelli.add(collection, files)) == (0, 2, 2)
    assert collection.image("1").tobytes() == speckled("green").tobytes()
    morelli.remove(collection, "1", "glaze.md")  # with the earlier picture and words
    assert collection.database.value("SELECT count(*) FROM copies") == 1
    assert b"eladon" not in collection.database.path.read_bytes()


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("x")])
def test_a_lost_or_broken_original_does_not_cost_the_stored_image(collection, files, damage):
    morelli.add(collection, files / "t.csv")
    damage(files / "a.png")
    assert counts(morelli.add(collection, files / "t.csv")) == (0, 0, 3)
    assert collection.image("1").tobytes() == speckled("red").tobytes()


def test_subfolders_give_labels_and_clashing_stems_give_paths(collection, write):
    for seed, name in enumerate(["cats/1.png", "dogs/1.png", "dogs/2.png"]):
        root = write(name, speckled("red", seed)).parents[1]
    morelli.add(collection, root)
    labels = {item.id: item.label for item in collection.items}
    assert labels == {"cats/1.png": "cats", "dogs/1.png": "dogs", "2": "dogs"}


def test_a_different_file_of_the_same_name_replaces_nothing(collection, write):
    for folder, colour in (("x", "red"), ("y", "blue")):
        write(f"{folder}/notes.txt", f"All is {colour}.")
        morelli.add(collection, write(f"{folder}/a.png", speckled(colour)).parent)
    assert len(collection.items) == 2
    assert collection.image("a").tobytes() == speckled("red").tobytes()
    assert [d.source for d in collection.documents] == ["notes.txt", "y/notes.txt"]


def test_an_image_added_later_joins_its_record(collection, write):
    morelli.add(collection, write("t.csv", "id,title\nvase,A Vase\n"))
    morelli.add(collection, write("vase.png", speckled("red")))
    item = collection.items["vase"]
    assert (item.title, len(item.views)) == ("A Vase", 1)


def test_views_and_document_links(collection, files, write):
    table = write("v.csv", "id,image,verso,document\n9,a.png,b.png,notes/glaze.md\n")
    morelli.add(collection, table, columns={"image.back": "verso"})
    assert collection.image("9").tobytes() == speckled("red").tobytes()
    assert collection.image("9", "back").tobytes() == speckled("blue").tobytes()
    assert collection.database.rows("SELECT * FROM links") == [("glaze.md", "9")]


def test_a_folder_becomes_a_collection_only_if_something_loads(tmp_path, write, art):
    folder, broken = tmp_path / "new", write("broken.png", b"no image")
    assert morelli.add(folder, broken, domain=art, embed=False).skipped
    assert not folder.exists()
    assert morelli.add(folder, write("a.txt", "It is red."), domain=art).added == 1
    with pytest.raises(InputError, match="no such file"):
        morelli.add(folder, tmp_path / "missing.csv", domain="radio")
    with morelli.Collection(folder, create=False) as made:
        assert (made.info().domain, made.info().documents) == ("art", 1)


def test_a_missing_source_or_encoder_stores_nothing(collection, files, tmp_path):
    before = collection.database.path.read_bytes()
    with pytest.raises(InputError, match="no such file"):
        morelli.add(collection, files, files / "nope.csv")
    with pytest.raises(ModelError, match="holds no model"):
        morelli.add(collection, files, image_encoder=str(tmp_path))
    assert collection.database.path.read_bytes() == before


def test_another_encoder_of_the_same_width_is_noticed(collection, files, tmp_path, caplog):
    morelli.add(collection, files)
    before = morelli.search(collection, "a green pot")
    morelli.add(collection, files, text_encoder=str(tiny.save_bert(tmp_path / "other", seed=1)))
    assert "encoder or its preprocessing changed" in caplog.text
    assert len(collection.vectors.stamps("passage")) == 2
    assert [hit.score for hit in morelli.search(collection, "a green pot")] != [
        h.score for h in before
    ]


def test_remove_is_all_or_nothing(collection, files):
    morelli.add(collection, files)
    with pytest.raises(InputError, match="'nope'"):
        morelli.remove(collection, "1", "nope")
    assert "1" in collection.items
    report = morelli.remove(collection, "1", files / "notes/glaze.md")
    assert (report.items, report.documents) == (["1"], ["glaze.md"])
    assert (collection.info().items, collection.info().documents) == (2, 0)
    assert (files / "a.png").exists()


@pytest.mark.large
def test_the_art_institute_and_the_library_load_whole(collection, shared):
    report = morelli.add(collection, shared / "aic/paintings.csv", shared / "library", embed=False)
    assert (report.items, report.documents, report.skipped) == (267, 54, [])
    assert collection.items["14598"].description.startswith("In this painting, Claude Monet")


def test_a_namesake_never_replaces_the_only_copy_of_a_lost_original(collection, write):
    first = write("a/notes.md", "First notes."), write("a/1.png", speckled("red"))
    morelli.add(collection, *first)
    for file in first:
        file.unlink()
    report = morelli.add(
        collection, write("b/notes.md", "Others."), write("b/1.png", speckled("blue"))
    )
    assert (report.added, len(collection.items), len(collection.documents)) == (2, 2, 2)


def test_links_follow_the_table_and_outlive_their_item(collection, write):
    write("b.md", "It was stolen.")
    morelli.add(collection, write("t.csv", "id,document\na,b.md\nb,"))
    report = morelli.add(collection, write("t.csv", "id,document\na,\nb,b.md"))
    assert (report.updated, collection.database.rows("SELECT * FROM links")) == (2, [("b.md", "b")])
    morelli.remove(collection, "b")
    assert collection.database.rows("SELECT * FROM links") == [("b.md", "b")]


def test_rows_without_ids_whose_images_share_a_stem_both_load(collection, write):
    write("a/1.png", speckled("red"))
    write("b/1.png", speckled("blue"))
    morelli.add(collection, write("t.csv", "image,label\na/1.png,red\nb\\1.png,blue"))
    assert [item.id for item in collection.items] == ["a/1.png", "b/1.png"]


def test_a_label_table_joins_the_catalogue_and_wipes_nothing(collection, files, write):
    catalogue = write("c.csv", "Inv,Scan,title,artist,Notes\n1,a.png,Red,X,Old\n2,b.png,Blue,Y,Z\n")
    morelli.add(collection, catalogue, columns={"id": "Inv", "description": "Notes"})
    morelli.add(collection, write("by-id.csv", "inv,label\n1,warm\n"))
    morelli.add(collection, write("by-file.csv", "file,label\nb.png,cold\n"), files / "a.png")
    write("c.csv", "Inv,Scan,title,Notes\n1,a.png,Redder,Old\n2,b.png,Blue,\n")
    morelli.add(collection, catalogue)
    assert [(i.id, i.label, i.description, i.metadata) for i in collection.items] == [
        ("1", "warm", "Old", {"title": "Redder"}),
        ("2", "cold", None, {"title": "Blue"}),
    ]


def test_two_museums_ids_and_two_nameless_tables_do_not_collide(collection, write):
    morelli.add(collection, write("one.csv", "id,title,medium,date\n1,Mill,Oil,1900"))
    for _ in range(2):
        morelli.add(collection, write("two.csv", "id,name,born,died\n1,Abbey,1852,1911"))
        morelli.add(collection, write("a/list.csv", "title\nX"))
        morelli.add(collection, write("b/list.csv", "title\nY"))
    titles = {item.title: item.id.partition("-")[0] for item in collection.items}
    assert titles == {"Mill": "1", "Abbey": "two:1", "X": "list", "Y": "b/list"}


@pytest.mark.parametrize(
    "tables",
    [
        ["image,label\n1.png,cat", "image,label\n1.png,dog"],
        ["id,title,image\n1,Mill,1.png", "id,title,image\n1,Sea,1.png"],
        ["id,ra,dec\n0,50,2", "id,ra,dec\n0,40,2", "id,ra,dec\n0,30,2"],
    ],
)
@pytest.mark.parametrize("together", [False, True])
def test_a_second_batch_with_its_own_numbering_replaces_nothing(
    collection, write, tables, together
):
    files = [write(f"{n}/t.csv", table) for n, table in enumerate(tables)]
    for n in range(len(tables)):
        write(f"{n}/1.png", speckled("red", n))
    for batch in ([files] if together else [[file] for file in files]) * 2:
        report = morelli.add(collection, *batch, embed=False)
    assert (len(collection.items), report.updated, report.skipped) == (len(tables), 0, [])


def test_labels_stay_with_their_works_through_sorting_folders_and_exports(
    collection, write, tmp_path
):
    morelli.add(collection, write("t.csv", "Title,Artist,label\nMill,A,x\nSea,B,x"))
    morelli.correct(collection, next(i.id for i in collection.items if i.title == "Mill"), "y")
    morelli.export(collection, tmp_path / "out.csv")
    morelli.add(collection, tmp_path / "out.csv")
    morelli.add(collection, write("t.csv", "Title,Artist,label\nSea,B,x\nMill,A,x"))
    assert sorted((i.title, i.label) for i in collection.items) == [("Mill", "y"), ("Sea", "x")]
    write("p/2019/a.png", speckled("red"))
    photos = write("p/2020/b.png", speckled("blue")).parents[1]
    for source in (photos, write("l.csv", "id,image,label\nA1,p/2019/a.png,cat"), photos):
        morelli.add(collection, source)
    assert {i.id: i.label for i in collection.items if i.views} == {"A1": "cat", "b": "2020"}


def test_a_column_made_private_later_is_hidden_in_whatever_role_it_had(collection, write):
    morelli.add(
        collection, write("t.csv", "id,description,comment,price,price\n1,,Quux,9,8\n2,Open,Quux,,")
    )
    morelli.add(collection, write("l.csv", "id,label,checked by\n1,x,me"))
    morelli.add(collection, private=["comment", "price"])
    assert [(i.description, i.metadata) for i in collection.items] == [
        (None, {"checked by": "me"}),
        ("Open", {}),
    ]


def test_classify_joins_a_folder_with_its_label_table(survey, new, write):
    table = write("l.csv", "name,class\nred,red\nblue,green")
    result = morelli.Classifier("vote").fit(survey).classify(new[0].parent, table)
    assert (result.skipped, len(result.predictions), result.performance.rate.wrong) == ([], 3, 1)


@pytest.mark.parametrize("late", [False, True])
def test_a_private_field_is_in_no_index_and_no_output(collection, write, command, tmp_path, late):
    table = write(
        "t.json", '[{"id": 1, "title": "Mill", "comment": "Quux", "donor": {"name": "Quux"}}]'
    )
    if late:
        morelli.add(collection, table)
    with pytest.raises(UsageError, match="no column 'donner'"):
        morelli.add(collection, table, private=["donner"])
    morelli.add(collection, *[table] * (not late), private=["Donor", "comment"])
    morelli.add(collection, table)
    assert collection.items["1"].private == {"donor.name": "Quux", "comment": "Quux"}
    assert collection.database.path.read_bytes().lower().count(b"quux") == 4  # item and listing
    morelli.export(collection, tmp_path / "out.csv")
    shown = command("show", collection.path, "1", "--json")[1] + (tmp_path / "out.csv").read_text()
    assert "Quux" not in shown + str(morelli.search(collection, "Quux"))
    assert "Quux" in command("show", collection.path, "1", "--private")[1]


def test_duplicates_are_reported_and_the_contact_sheet_shows_what_is_seen(
    collection, write, tmp_path
):
    picture = speckled("red").resize((200, 200))
    write("p/a.png", picture), write("p/b.png", picture), write("p/d.png", speckled("blue"))
    report = morelli.add(collection, write("p/c.png", picture.resize((150, 150))).parent)
    assert report.duplicates == [["a", "b", "c"]]
    for name in ("sheet.pdf", "sheet.png"):
        assert morelli.contact_sheet(collection, tmp_path / name) == 4
    sheet = Image.open(tmp_path / "sheet.png")
    assert [np.argmax(sheet.getpixel((88 + 168 * n, 88))) for n in range(4)] == [0, 0, 0, 2]


CHECKLIST = (
    "Ref,Title,Worth,Wall text\n1933.4,Dawn,700,n/a\n1933.45,Dusk,800,A port.\nTOTAL,,1500,\n"
)


def test_a_table_read_again_by_its_id_column_holds_each_row_once(collection, write):
    table = write("list.csv", CHECKLIST)
    report = morelli.add(collection, table, embed=False)
    assert 'columns={"id": "COLUMN"}' in report.tables[0].notes[-1]
    assert [entry.reason for entry in report.skipped] == ["it is a row of totals."]
    morelli.add(collection, table, columns={"id": "Ref"}, embed=False)
    assert [(i.id, i.description, list(i.metadata)) for i in collection.items] == [
        ("1933.4", None, ["Title", "Worth"]),
        ("1933.45", "A port.", ["Title", "Worth"]),
    ]


@pytest.mark.parametrize("order", ["both", "table, photos", "photos, both", "photos, table, both"])
def test_a_picture_joins_the_record_that_its_name_begins_with(collection, write, order):
    names = ("1933_4 back.png", "1933-4_front.png", "1933.45 (1).png", "1933.4.2.png")
    photos = [write(f"photos/{name}", speckled("red", n)) for n, name in enumerate(names)]
    sources = {"table": [write("list.csv", CHECKLIST)], "photos": [photos[0].parent]}
    sources["both"] = sources["table"] + sources["photos"]
    for step in [*order.split(", "), "photos", "both"]:
        report = morelli.add(collection, *sources[step], columns={"id": "Ref"}, embed=False)
    assert counts(report) == (0, 0, 3)
    assert {item.id: [view.path for view in item.views] for item in collection.items} == {
        "1933.4": [str(photos[1]), str(photos[0])],
        "1933.45": [str(photos[2])],
        "1933.4.2": [str(photos[3])],
    }


def test_a_loosely_named_picture_never_displaces_a_records_own(collection, write):
    table, own = write("t.csv", "id,title\n7,Dawn\n8,Dusk\n"), write("7.png", speckled("red"))
    assert morelli.add(collection, table, own, embed=False).imageless == ["8"]
    morelli.add(collection, table, write("7 detail.png", speckled("blue")), embed=False)
    assert [view.path for view in collection.items["7"].views] == [str(own)]
    assert "7 detail" in collection.items


def test_a_private_column_stays_private_under_another_header(collection, write, caplog):
    options = {"columns": {"id": "Ref"}, "embed": False}
    morelli.add(collection, write("list.csv", CHECKLIST), private=["Worth"], **options)
    morelli.add(collection, write("new.csv", CHECKLIST.replace("Worth", "Cover")), **options)
    item = collection.items["1933.4"]
    assert (item.metadata, item.private["Cover"]) == ({"Title": "Dawn"}, "700")
    morelli.add(collection, write("more.csv", "Ref,Worths\n9,1\n"), **options)
    assert collection.items["9"].private == {"Worths": "1"}
    assert "'Worths' in more.csv may be 'Worth'" in caplog.text


def test_spellings_of_a_class_meet_and_a_slip_is_pointed_out(collection, write, caplog):
    labels = ["FR-II", "fr ii", "FRII", "FR-I", "A-", "A", "1-2", "12", "?"]
    rows = "".join(f"{n},{label}\n" for n, label in enumerate(labels))
    morelli.add(collection, write("t.csv", f"id,label\n{rows}"), embed=False)
    assert collection.info().classes == {"FR-II": 3} | dict.fromkeys(labels[3:-1], 1)
    assert morelli.correct(collection, "8", "fri").label == "FR-I"
    morelli.correct(collection, "8", "FR-III")
    assert "'FR-III' is a new class, spelt much like 'FR-II'" in caplog.text


def test_ids_that_change_places_cost_no_item(collection, write):
    table = write("t.csv", "id,Ref,title\n1,2,Dawn\n2,1,Dusk\n")
    morelli.add(collection, table, embed=False)
    morelli.add(collection, table, columns={"id": "Ref"}, embed=False)
    assert [(item.id, item.title) for item in collection.items] == [("1", "Dusk"), ("2", "Dawn")]
