import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morelli.errors import InputError
from morelli.ingest import Reading, find
from morelli.ingest.tables import read_tables

ROWS = [
    ["id", "artist", "description"],
    ["007", "Dürer, Albrecht", 'Two lines,\nand 12" wide'],
    ["1996.10", "O’Keeffe", "<p>Fish &amp; <em>chips</em></p><p>a < b</p>"],
    ["NA", "<unknown>", ""],
]


def table(separator=",", end="\n", rows=ROWS):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        table().encode(),
        table().encode("utf-8-sig"),
        table("\t").encode("utf-16"),
        table("\t").encode("utf-16-le"),
        table("\t").encode("cp1252"),
        table(";", "\r\n").encode(),
        ("sep=;\n" + table(";")).encode(),
        ("Our paintings, 2026\n\n" + table() + "\n,,\n").encode(),
        table(rows=[["Catalogue", "", ""], *ROWS]).encode(),
        table(rows=[[" ID ", "artist", "DESCRIPTION"], *ROWS[1:]]).encode(),
    ],
)
def test_the_usual_ways_to_save_a_table_give_the_same_records(write, content):
    found = find([write("t.csv", content)])
    assert not found.skipped
    assert [(e.id, e.metadata, e.description) for e in found.entries] == [
        ("007", {"artist": "Dürer, Albrecht"}, 'Two lines,\nand 12" wide'),
        ("1996.10", {"artist": "O’Keeffe"}, "Fish & chips\na < b"),
        ("NA", {"artist": "<unknown>"}, None),
    ]


def test_an_unquoted_tab_table_keeps_its_quotation_marks(write):
    text = 'IMAGE_FILE\tDESCRIPTION\na.jpg\t"Lo," he said\nb.jpg\t"Unclosed\nc.jpg\tPlain\n'
    entries = find([write("t.csv", text)]).entries
    assert [(e.id, e.description) for e in entries] == [
        ("a", '"Lo," he said'),
        ("b", '"Unclosed'),
        ("c", "Plain"),
    ]


def test_bad_rows_are_reported_by_line_and_the_rest_load(write):
    found = find([write("t.csv", "id,title\n1,A\n2,B,extra\n1,Again\n,None\n5,E\n")])
    assert [entry.id for entry in found.entries] == ["1", "5"]
    reasons = {s.source.rpartition(" ")[2]: s.reason for s in found.skipped}
    assert reasons["3"].startswith("3 fields, but the header has 2")
    assert "already used" in reasons["4"]
    assert "no id" in reasons["5"]


def test_mapped_columns_views_and_backslashes(write):
    path = write("t.csv", "No,Front,Back,Period\n1,pics\\a.png,b.png,Late\n")
    mapping = {"id": "no", "image": "Front", "image.back": "Back", "label": "period"}
    (entry,) = find([path], Reading(columns=mapping)).entries
    assert (entry.id, entry.label, entry.metadata) == ("1", "Late", {})
    assert entry.images == {"image": path.parent / "pics/a.png", "back": path.parent / "b.png"}
    with pytest.raises(InputError, match=r"no column 'era'.*No, Front, Back, Period"):
        find([path], Reading(columns={"label": "era"}))


CELL = st.text(st.sampled_from('ab é,;"\n\t='), max_size=8).map(lambda text: f"x{text}x")


@given(
    rows=st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5), separator=st.sampled_from(",;\t")
)
def test_any_cells_survive_a_round_trip(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_text(table(separator, rows=[("id", "title"), *rows]), encoding="utf-8")
    assert [tuple(row.cells.values()) for row in read_tables(path, Reading())[0]] == rows


@pytest.mark.slow
def test_both_semart_tables_load_whole(shared):
    found = find([shared / "semart/semart_val.csv", shared / "semart/semart_test.csv"])
    assert (len(found.entries), found.skipped) == (2138, [])
    assert any("DÜRER" in entry.metadata["AUTHOR"] for entry in found.entries)
