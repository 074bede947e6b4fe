"""Labels as data sets publish them: lists, a column for each class, subsets and folders."""

import json

import pytest

import morelli
from morelli.ingest import Reading, find
from morelli.ingest.tables import is_table
from tests.fakes import speckled

PETS = {"p": "cat", "q": "dog", "r": "cat"}


@pytest.fixture
def pictures(write):
    def pictures(*names):
        for seed, name in enumerate(names):
            file = write(name, speckled("red", seed))
        return next(folder for folder in file.parents if folder.name == "files")

    return pictures


def labels(*sources, **options):
    found = find(sources, Reading(**options))
    assert not found.skipped
    return {entry.id: entry.label for entry in found.entries}


def notes(source, **options):
    return " ".join(find([source], Reading(**options)).layouts[0].notes)


LISTS = {
    "spaced.txt": "p.png cat\nq.png   dog\nr.png cat\n",
    "tabs.txt": "pics/p.png\tcat\r\npics/q.png\tdog\r\n\r\npics/r.png\tcat",
    "commas.txt": "file, class\np.png, cat\nq.png, dog\nr.png, cat\n",
    "header.txt": "filename label\np.png cat\nq.png dog\nr.png cat\n",
    "turned.txt": "cat p.png\ndog q.png\ncat r.png\n",
    "stems.txt": "p cat\nq dog\nr cat\n",
    "splits.txt": "p.png cat train\nq.png dog train\nr.png cat test\n",
    "numbers.txt": "p.png 0\nq.png 1\nr.png 0\n",
    "mxnet.lst": "7\t0.000000\tp.png\n8\t1.000000\tq.png\n9\t0.000000\tr.png\n",
    "fiftyone.json": {"classes": ["cat", "dog"], "labels": {"p": 0, "q": 1, "r": 0}},
    "named.json": {"classes": None, "labels": PETS},
    "sure.json": {"labels": {k: {"label": v, "confidence": 0.5} for k, v in PETS.items()}},
    "pairs.json": {"labels": [[f"{k}.png", v] for k, v in PETS.items()]},
    "plain.json": {f"{k}.png": v for k, v in PETS.items()},
    "stems.json": PETS,
    "grouped.json": {"cat": ["p.png", "r.png"], "dog": ["q.png"]},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LISTS)
def test_a_list_gives_each_picture_its_class(write, pictures, name):
    write(name, LISTS[name] if isinstance(LISTS[name], str) else json.dumps(LISTS[name]))
    write("classes.txt", "cat\ndog\n")
    folder = pictures("pics/p.png", "pics/q.png", "pics/r.png")
    assert labels(folder) == PETS
    assert all(entry.images["image"].is_file() for entry in find([folder]).entries)


def test_a_list_may_have_spaces_gaps_and_several_classes(write):
    text = "old mill.png bent tail\nq.png cat\nr.png dog\ns.png cat dog\nt.png\n"
    expected = {"old mill": "bent tail", "q": "cat", "r": "dog", "s": None, "t": None}
    assert labels(write("a.txt", text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "p.png shows the mill as it stood in winter.\nq.png is a later view of it.\n",
        "p.png 1 10 20 30 40\nq.png 0 15 25 35 45\n",
        "Dear Ada\nKind regards\n",
        "p.png\nq.png\n",
    ],
)
def test_other_text_is_no_list_of_labels(write, pictures, text):
    pictures("p.png", "q.png")
    assert not is_table(write("a.txt", text))


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [
        ("cat,dog", "true", "false"),
        ("cat,dog", "1", "0"),
        ("is_cat,isDog", "1.0", "0.0"),
        ("class_cat,class_dog", "Y", "N"),
        ("cat,dog", "x", ""),
    ],
)
@pytest.mark.parametrize("classes", [(), ("cat", "dog")])
def test_a_column_for_each_class_gives_labels(write, header, yes, no, classes):
    rows = [f"p,30,2,{yes},{no}", f"q,31,2,{no},{yes}", f"r,32,2,{yes},{no}", f"s,33,2,{no},{no}"]
    path = write("t.csv", "\n".join([f"name,ra,dec,{header}", *rows]))
    found = {k: v and v.lower() for k, v in labels(path, classes=classes).items()}
    assert found == PETS | {"s": None}


def test_flags_are_no_classes_and_two_classes_are_no_label(write):
    text = "id,cat,dog,fox,blurred\np,1,0,0,1\nq,0,1,0,0\nr,1,1,0,0\ns,0,0,1,0\n"
    path, known = write("t.csv", text), ("cat", "dog")
    assert labels(path, classes=known) == {"p": "cat", "q": "dog", "r": None, "s": "fox"}
    assert "several classes" in notes(path, classes=known)


def test_the_flags_of_works_are_labels_only_when_they_are_mapped(write):
    path = write("t.csv", "id,title,framed,on loan\n1,Mill,yes,no\n2,Barn,no,yes\n")
    assert labels(path) == {"1": None, "2": None}
    assert "framed, on loan look like classes" in notes(path)
    assert labels(path, columns={"label": "framed+on loan"}) == {"1": "framed", "2": "on loan"}


def test_classes_that_become_private_take_their_labels_along(collection, write):
    path = write("t.csv", "id,cat,dog\np,1,0\nq,0,1\n")
    morelli.add(collection, path, embed=False)
    assert [item.label for item in collection.items] == ["cat", "dog"]
    morelli.add(collection, path, private=["cat", "dog"], embed=False)
    assert [item.label for item in collection.items] == [None, None]


def coco(*pairs):
    return json.dumps(
        {
            "images": [{"id": n, "file_name": name} for n, (name, _) in enumerate(pairs)],
            "categories": [{"id": name, "name": name} for name in ("cat", "dog")],
            "annotations": [{"image_id": n, "category_id": c} for n, (_, c) in enumerate(pairs)],
        }
    )


ROWS = [("Train", "p.png", "cat"), ("Train", "q.png", "dog"), ("Test", "p.png", "dog")]
CVAT = "".join('<image subset="{}" name="{}"><tag label="{}"/></image>'.format(*r) for r in ROWS)
SUBSETS = [
    {"annotations.xml": f"<annotations>{CVAT}</annotations>"},
    {"t.csv": "\n".join(map(",".join, [("split", "file", "label"), *ROWS]))},
    {"train.csv": "file,label\np.png,cat\nq.png,dog", "test.csv": "file,label\np.png,dog"},
    {
        "annotations/instances_Train.json": coco(("p.png", "cat"), ("q.png", "dog")),
        "annotations/instances_Test.json": coco(("p.png", "dog")),
    },
]


@pytest.mark.parametrize("files", SUBSETS, ids=lambda files: min(files))
def test_one_name_in_two_subsets_is_two_pictures(collection, write, pictures, files):
    for name, text in files.items():
        write(name, text)
    folder = pictures(*(f"images/{subset}/{name}" for subset, name, _ in ROWS))
    morelli.add(collection, folder, embed=False)
    shown = {collection.image(item.id).tobytes(): item.label for item in collection.items}
    assert shown == {speckled("red", n).tobytes(): row[2] for n, row in enumerate(ROWS)}
    assert morelli.add(collection, folder, embed=False).unchanged == len(collection.items) == 3


def test_class_folders_named_one_by_one_are_read_as_their_parent_is(pictures):
    data = pictures("data/cat/1.png", "data/dog/1.png", "data/dog/2.png") / "data"
    expected = {"cat/1.png": "cat", "dog/1.png": "dog", "2": "dog"}
    assert labels(data / "cat", data / "dog") == labels(data) == expected


def test_some_of_several_folders_are_classes_only_if_those_are_known(pictures, caplog):
    data = pictures("data/cat/1.png", "data/dog/2.png", "data/holiday/3.png") / "data"
    assert labels(data / "cat", data / "dog", classes=["Cat", "Dog"]) == {"1": "cat", "2": "dog"}
    assert not caplog.messages
    assert labels(data / "cat", data / "holiday") == {"1": None, "3": None}
    assert "other folders of pictures lie beside them" in caplog.text
