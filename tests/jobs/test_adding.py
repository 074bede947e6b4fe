import pytest

import morelli
from morelli.errors import InputError, ModelError
from tests import tiny
from tests.fakes import speckled

TABLE = "id,image,title,label\n1,a.png,Red,Porcelain\n2,b.png,Blue,porcelain \n3,gone.png,Lost,\n"


@pytest.fixture
def files(write):
    write("a.png", speckled("red"))
    write("b.png", speckled("blue"))
    write("notes/glaze.md", "Celadon is a green glaze.")
    return write("t.csv", TABLE).parent


def counts(report):
    return report.added, report.updated, report.unchanged


def test_a_folder_loads_its_table_and_documents_with_no_item_twice(
    collection, files, write, caplog
):
    for clutter in (".DS_Store", "._a.png", "Thumbs.db"):
        write(clutter, "x")
    write("broken.JPG", "x")
    report = morelli.add(collection, files)
    assert [item.id for item in collection.items] == ["1", "2", "3"]
    assert (report.items, report.documents) == (3, 1)
    assert [s.source for s in report.skipped] == [str(files / "broken.JPG")]
    assert [s.source for s in report.without_image] == [str(files / "gone.png")]
    assert collection.info().classes == {"Porcelain": 2}
    assert "'porcelain' is taken as 'Porcelain'" in caplog.text


def test_adding_again_writes_only_what_changed(collection, files, write):
    assert counts(morelli.add(collection, files)) == (4, 0, 0)
    before = collection.database.path.read_bytes()
    assert counts(morelli.add(collection, files)) == (0, 0, 4)
    assert collection.database.path.read_bytes() == before

    write("a.png", speckled("green"))
    write("notes/glaze.md", "Tenmoku is a brown glaze.")
    assert counts(morelli.add(collection, files)) == (0, 2, 2)
    assert collection.image("1").tobytes() == speckled("green").tobytes()
    assert collection.database.value("SELECT count(*) FROM copies") == 2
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
    assert collection.documents.links() == {"glaze.md": {"9"}}


def test_a_missing_source_or_encoder_stores_nothing(collection, files, tmp_path):
    before = collection.database.path.read_bytes()
    with pytest.raises(InputError, match="no such file"):
        morelli.add(collection, files, files / "nope.csv")
    with pytest.raises(ModelError, match="holds no model"):
        morelli.add(collection, files, image_encoder=str(tmp_path))
    assert collection.database.path.read_bytes() == before


def test_another_encoder_of_the_same_width_is_noticed(collection, files, tmp_path, caplog):
    morelli.add(collection, files)
    before = morelli.search(collection, "a pot")
    morelli.add(collection, files, text_encoder=str(tiny.save_bert(tmp_path / "other", seed=1)))
    assert "encoder or its preprocessing changed" in caplog.text
    assert len(collection.vectors.stamps("passage")) == 2
    assert [hit.score for hit in morelli.search(collection, "a pot")] != [h.score for h in before]


def test_remove_is_all_or_nothing(collection, files):
    morelli.add(collection, files)
    with pytest.raises(InputError, match="'nope'"):
        morelli.remove(collection, "1", "nope")
    assert "1" in collection.items
    report = morelli.remove(collection, "1", files / "notes/glaze.md")
    assert (report.items, report.documents) == (["1"], ["glaze.md"])
    assert (collection.info().items, collection.info().documents) == (2, 0)
    assert (files / "a.png").exists()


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
    assert (report.updated, collection.documents.links()) == (2, {"b.md": {"b"}})
    morelli.remove(collection, "b")
    assert collection.documents.links() == {"b.md": {"b"}}


def test_rows_without_ids_whose_images_share_a_stem_both_load(collection, write):
    write("a/1.png", speckled("red"))
    write("b/1.png", speckled("blue"))
    morelli.add(collection, write("t.csv", "image,label\na/1.png,red\nb\\1.png,blue"))
    assert [item.id for item in collection.items] == ["a/1.png", "b/1.png"]
