"""Tables in which a careless reader would lose or garble rows, numbers or positions."""

import tracemalloc

import openpyxl
import pytest

import morelli
from morelli.errors import UsageError
from morelli.ingest import Reading, find
from tests.fakes import speckled
from tests.ingest.reading import cells, only_table

TITLES = ['A 12" rule', 'The "Ark", Gouda', 'Ends in 9"', "scans\\a"]


@pytest.mark.parametrize(
    "rows",
    [
        [r'"A 12\" rule"', r'"The \"Ark\", Gouda"', r'"Ends in 9\""', r'"scans\\a"'],
        [r'"A 12\" rule"', r'"The \"Ark\", Gouda"', r'"Ends in 9\""', r'"scans\a"'],
        [r"A 12\" rule", r"The \"Ark\"\, Gouda", r"Ends in 9\"", r"scans\\a"],
        ['"A 12"" rule"', '"The ""Ark"", Gouda"', '"Ends in 9"""', r'"scans\a"'],
    ],
)
@pytest.mark.parametrize("rest", ["", ',"oil"'])
def test_quotation_marks_may_be_escaped_by_backslashes(write, rows, rest):
    lines = [f"id,title{rest}", *(f"{n},{title}{rest}" for n, title in enumerate(rows))]
    assert [row["title"] for row in cells(only_table(write("t.csv", "\n".join(lines))))] == TITLES


@pytest.mark.parametrize(
    ("field", "title"),
    [
        ('"C:\\scans\\"', "C:\\scans\\"),
        ('M\\"uller', 'M\\"uller'),
        ('"The "Ark" inn"', 'The "Ark" inn'),
    ],
)
def test_other_backslashes_and_quotation_marks_stay(write, field, title):
    table = only_table(write("t.csv", f'id,title,medium\n1,{field},"oil"\n2,Mill,ink\n'))
    assert [row["title"] for row in cells(table)] == [title, "Mill"]


@pytest.mark.slow
@pytest.mark.parametrize("gap", ["", "n/a"])
@pytest.mark.parametrize("first", ["Cote", "Salle"])
def test_rows_without_a_picture_are_items_and_stay_the_same_ones(collection, write, first, gap):
    def add(*pictures):
        rows = zip(("B1", "B2", "B3"), ("Barn", "Mill", "Dyke"), pictures, strict=True)
        text = "\n".join(map(",".join, [(first, "title", "image"), *rows]))
        assert not morelli.add(collection, write("t.csv", text), embed=False).skipped
        return {item.title: item.id for item in collection.items}

    write("mill.png", speckled("red")), write("barn.png", speckled("blue"))
    ids = add(gap, "mill.png", gap)
    assert (len(ids), ids["Mill"]) == (3, "B2" if first == "Cote" else "mill")
    assert collection.image(ids["Mill"]).tobytes() == speckled("red").tobytes()
    assert add(gap, "mill.png", gap) == ids
    assert add("barn.png", "mill.png", gap)["Dyke"] == ids["Dyke"]
    assert len(collection.items) == 3


def positions(path, **options):
    found = find([path], Reading(**options)).entries
    return [e.position and tuple(round(angle, 3) for angle in e.position) for e in found]


@pytest.mark.parametrize(
    "text",
    [
        "id,RAh,RAm,DEd,DEm,RAdeg,DEdeg\na,187,30,+5,30,187.5,5.5\nb,12,0,+1,0,12.0,1.0\n",
        "id,ra,dec,ra_hms,dec_dms\na,187.5,5.5,,\nb,,,00:48:00,+01:00:00\n",
        "id,ra_deg,dec_deg,RAJ2000,DEJ2000\na,-999,-999,187.5,5.5\nb,12.0,1.0,,\n",
    ],
)
def test_where_one_set_of_columns_fails_the_other_gives_the_position(write, text):
    assert positions(write("t.csv", text)) == [(187.5, 5.5), (12, 1)]


def test_neither_a_hosts_position_nor_a_private_one_stands_in(write):
    rows = "\na,187.5,5.5,187.5,5.5\nb,,,112.0,1.0\n"
    assert positions(write("a.csv", f"id,ra,dec,host_ra,host_dec{rows}"))[1] is None
    path = write("b.csv", f"id,ra,dec,RAdeg,DEdeg{rows}")
    assert positions(path)[1] == (112, 1)
    assert positions(path, private=["RAdeg"])[1] is None


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("a.txt", "format = {}"),
        ("a.skymodel", "# a field\n# ({}) = format"),
        ("a.sky", "# FORMAT={}"),
    ],
)
def test_a_sky_model_gives_its_sources_and_not_its_patches(write, name, heading):
    names = "Name, Type, Patch, Ra, Dec, I, SpectralIndex='[0.0]', ReferenceFrequency='6e7'"
    rows = """
 , , West, 12:00:00, -00.10.00
one, POINT, West, 12:30:00.0, -00.30.00.0, 3.5, [-0.7, 0.2], 1.5e8  # bright
two, GAUSSIAN, West, 187.30.00.0, + 05.30.00, 1.0
three, POINT, West, 12.0deg, 1.0deg, 2.0, [],
"""
    path = write(name, heading.format(names) + rows)
    assert positions(path) == [(187.5, -0.5), (187.5, 5.5), (12, 1)]
    found = find([path]).entries
    assert [(e.id, e.metadata["SpectralIndex"], e.metadata["ReferenceFrequency"]) for e in found][
        :2
    ] == [("one", "[-0.7, 0.2]", "1.5e8"), ("two", "[0.0]", "6e7")]


@pytest.mark.parametrize(
    ("weight", "with_comma"), [("1,250", "1.250"), ("1.250", "1250")], ids=["comma", "point"]
)
def test_a_number_that_has_two_readings_stops_the_add(write, weight, with_comma):
    path = write("t.csv", f"id;depth;weight\na;12,5;{weight}\nb;7;80\n")
    with pytest.raises(UsageError, match=f"'weight'.*{weight}.*decimal_mark"):
        find([path])
    for mark, expected in (("comma", with_comma), ("point", weight)):
        first = find([path], Reading(decimal_mark=mark)).entries[0]
        assert first.metadata == {"depth": "12.5", "weight": expected}


def sheet(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("name", "content", "with_comma"),
    [
        ("t.xlsx", lambda: sheet(("id", "w"), ("a", "1,250"), ("b", 1.125)), ["1.250", "1.125"]),
        ("t.tsv", lambda: "id\tw\na\t1,250\nb\t80", ["1.250", "80"]),
        ("t.csv", lambda: "id;w\na;1.250\nb;80", ["1250", "80"]),
        ("t.csv", lambda: 'id,d,w\na,"12,5","1,250"\nb,7,80', ["1.250", "80"]),
    ],
)
def test_no_kind_of_table_has_such_a_number_guessed_at(write, name, content, with_comma):
    path = write(name, content())
    with pytest.raises(UsageError, match=r"'w'.*decimal_mark"):
        find([path])
    entries = find([path], Reading(decimal_mark="comma")).entries
    assert [entry.metadata["w"] for entry in entries] == with_comma


@pytest.mark.parametrize(
    ("name", "content", "values"),
    [
        ("t.xlsx", lambda: sheet(("id", "w"), ("a", "1,250"), ("b", "2,5")), ["1.250", "2.5"]),
        ("t.xlsx", lambda: sheet(("id", "w"), ("a", 1.125), ("b", "3,4")), ["1.125", "3,4"]),
        ("t.tsv", lambda: "id\tw\na\t1,250\nb\t1,250,000", ["1,250", "1,250,000"]),
        ("t.tsv", lambda: "id\td\tw\na\t0.5\t1,250", ["1,250"]),
        ("t.csv", lambda: 'id,d,w\na,0.5,"3,4"', ["3,4"]),
    ],
)
def test_a_table_that_shows_its_decimal_mark_is_not_asked_about(write, name, content, values):
    assert [entry.metadata["w"] for entry in find([write(name, content())]).entries] == values


def test_a_formula_with_no_value_is_left_empty_and_said(write):
    book = openpyxl.Workbook()
    for row in [("id", "depth"), *((n, 5) for n in range(1, 300)), (300, "=B2*2")]:
        book.active.append(row)
    found = find([write("t.xlsx", book)])
    assert found.entries[299].metadata == {}
    assert "left empty: 1, such as B301" in found.layouts[0].notes[0]


def test_garbled_letters_are_kept_and_said(write):
    found = find([write("t.csv", "id,artist\n1,DÃ¼rer\n")])
    assert found.entries[0].metadata == {"artist": "DÃ¼rer"}
    assert "'Ã¼' in 'artist'" in found.layouts[0].notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_long_table_is_streamed_and_its_last_letters_are_right(write, encoding):
    last = "Cézanne et Dürer à l’été"
    text = "id,title\n" + f"1,{'a' * 400}\n" * 30_000 + f"2,{last}\n"
    path = write("t.csv", text.encode(encoding))
    only_table(write("warm.csv", f"id,title\n2,{last}".encode(encoding)))  # chardet's own tables
    tracemalloc.start()
    table = only_table(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(text) / 2
    assert cells(table)[-1]["title"] == last


def test_a_given_encoding_is_never_overruled(write):
    path = write("t.csv", "id,title\n1,Dürer".encode("utf-8-sig"))
    assert cells(only_table(path, encoding="utf-8")) == [{"id": "1", "title": "Dürer"}]
    assert "cannot be read as ascii" in find([path], Reading(encoding="ascii")).skipped[0].reason
