"""Records whose values say themselves what they are."""

import json

import pytest

import morelli
from tests.ingest.reading import cells, only_table

SAID = [
    ("Sitter", "Eva Quist"),
    ("Painter", "Ada Roos, Dutch, 1620 - 1680"),
    ("Published by", "Jan Pers"),
    ("Used by", "Tom Hale"),
    ("Accession date", "1998"),
    ("date made", "1650"),
    ("Materials", "ink on paper"),
    ("Measurements", "20 x 25 cm"),
]


def pairs(label, value, said=SAID):
    return [{label: name, value: text} for name, text in said]


def tagged(form):
    fields = "".join(form.format(*pair) for pair in SAID)
    return f"<docs><record><id>7</id><title>Mill</title>{fields}</record></docs>"


WORK = {"id": "7", "title": "Mill"}
FREETEXT = {
    "name": pairs("label", "content", SAID[:4]),
    "date": pairs("label", "content", SAID[4:6]),
    "physicalDescription": pairs("label", "content", SAID[6:]),
}
FORMS = {
    "smithsonian.json": {"response": {"rows": [WORK | {"content": {"freetext": FREETEXT}}]}},
    "metadata.json": [WORK | {"metadata": pairs("key", "value")}],
    "keyed.json": [WORK | {f"f{n}": pair for n, pair in enumerate(pairs("label", "value"))}],
    "omeka.json": [
        WORK | {"element_texts": [{"element": {"name": k}, "text": v} for k, v in SAID]}
    ],
    "bare.json": [{"fields": pairs("name", "value", [*WORK.items(), *SAID])}],
    "attributes.xml": tagged('<freetext label="{}">{}</freetext>'),
    "children.xml": tagged("<entry><label>{}</label><content>{}</content></entry>"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMS)
def test_the_label_says_what_each_value_is_and_who_is_no_maker(collection, write, name):
    text = FORMS[name] if name.endswith("xml") else json.dumps(FORMS[name])
    morelli.add(collection, write(name, text), embed=False)
    item = collection.items["7"]
    read = item.fields
    assert [(m.name, m.assisted) for m in read.makers] == [("Ada Roos", False), ("Jan Pers", True)]
    assert (read.title, read.date, read.medium) == ("Mill", "1650", "ink on paper")
    assert (read.height, read.width, item.metadata["Sitter"]) == (20, 25, "Eva Quist")


def test_records_may_call_one_field_by_different_labels(collection, write):
    said = [
        [("Artist (attributed)", "Ada Roos"), ("Date", "1650")],
        [("After", "Jan Pers"), ("Dated", "1700")],
    ]
    records = [
        {"id": n, "name": pairs("label", "content", own[:1]), "x": pairs("label", "value", own[1:])}
        for n, own in enumerate(said)
    ]
    morelli.add(collection, write("a.json", json.dumps(records)), embed=False)
    read = [(str(item.fields.makers[0]), item.fields.date) for item in collection.items]
    assert read == [("attributed to Ada Roos", "1650"), ("after Jan Pers", "1700")]


def test_the_pairs_of_something_else_are_not_the_works(write):
    dated = pairs("label", "value", [("Date", "1998")])
    record = WORK | {"acquisition": dated, "genre": {"label": "Landscape", "value": "12"}}
    assert cells(only_table(write("a.json", json.dumps([record])))) == [
        WORK
        | {"acquisition.label": "Date", "acquisition.value": "1998"}
        | {"genre.label": "Landscape", "genre.value": "12"}
    ]


@pytest.mark.parametrize("private", ["insurance", "insurance.value", "Sum"])
def test_a_pair_is_private_by_its_label_and_by_what_holds_it(collection, write, private):
    record = WORK | {"about": pairs("label", "value")}
    record["insurance"] = pairs("label", "value", [("Sum", "90000")])
    morelli.add(collection, write("a.json", json.dumps([record])), private=[private], embed=False)
    item = collection.items["7"]
    assert "90000" in item.private.values()
    assert (item.fields.date, "90000" in str(item.metadata)) == ("1650", False)
