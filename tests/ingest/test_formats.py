"""Every format of table, and the layouts in which museums export."""

import csv
import json
import os
import subprocess
import sys

import openpyxl
import pyarrow.parquet
import pytest
from astropy.table import MaskedColumn, Table
from hypothesis import given
from hypothesis import strategies as st

import morelli
from morelli.ingest import Reading, find
from morelli.text.decoding import read_text
from tests import servers
from tests.fakes import speckled

RECORDS = [
    {"id": "1996.10", "artist": "Dürer", "height": "12.5", "description": 'A\nb 12" c'},
    {"id": "007", "artist": "Müller", "height": "7", "description": "=1+1"},
    {"id": "1E5", "artist": "NA", "height": "0.1", "description": "x"},
    {"id": "NA", "artist": "Cézanne", "height": "", "description": "y"},
]


def records(path, **options):
    found = find([path], Reading(**options))
    assert not found.skipped
    return [
        {"id": e.id, "height": "", **e.metadata, "description": e.description}
        for e in found.entries
    ]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize(
    "data",
    [
        RECORDS,
        {"data": RECORDS, "info": {"total": 4}},
        {"title": "Our export", "records": RECORDS},
        {"response": {"docs": RECORDS}},
        {"hits": {"hits": [{"_source": record} for record in RECORDS]}},
        [{"data": RECORDS[:2]}, {"data": RECORDS[2:]}],
        {r["id"]: {k: v for k, v in r.items() if k != "id"} for r in RECORDS},
        {name: [r[name] for r in RECORDS] for name in RECORDS[0]},
        {name: {n: r[name] for n, r in enumerate(RECORDS)} for name in RECORDS[0]},
        {"columns": list(RECORDS[0]), "data": [list(r.values()) for r in RECORDS]},
    ],
)
def test_json_in_any_envelope(write, data):
    assert records(write("t.json", json.dumps(data))) == RECORDS


def test_json_numbers_stay_as_written_and_a_bad_line_is_named(write):
    found = find(
        [write("t.jsonl", '{"id": 1996.10}\n{"id": \n\n{"id": 1E5, "a": {"b": [1, 2]}}\n')]
    )
    assert [(e.id, e.metadata) for e in found.entries] == [
        ("1996.10", {}),
        ("1E5", {"a.b": "1; 2"}),
    ]
    assert [s.source[-6:] for s in found.skipped] == ["line 2"]
    assert records(write("one.json", json.dumps({"data": RECORDS[0]}))) == RECORDS[:1]
    assert records(write("lines.json", "\n".join(map(json.dumps, RECORDS)))) == RECORDS


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "mac_roman", "utf-16"])
def test_semicolons_with_decimal_commas(write, encoding):
    text = 'id;artist;height;description\r\n1996.10;Dürer;12,5;"A\r\nb 12"" c"\r\n'
    text += "007;Müller;7;'=1+1\r\n\r\n1E5;NA;0,1;x\r\nNA;Cézanne;;y\r\n"
    assert records(write("t.csv", text.encode(encoding))) == RECORDS


def test_a_thousands_comma_stays_and_other_scripts_are_read(write):
    assert records(write("a.csv", 'id,price\n1,"1,250"'))[0]["price"] == "1,250"
    title = "Утро в сосновом лесу, картина русских художников Ивана Шишкина и Константина Савицкого"
    assert records(write("b.csv", f"id;title\n1;{title}".encode("cp1251")))[0]["title"] == title
    czech = write("c.csv", "id,title\n1,Dvořák".encode("cp1250"))
    assert records(czech, encoding="cp1250")[0]["title"] == "Dvořák"


def test_a_guessed_code_page_is_said_for_a_table_and_for_a_document(write, caplog):
    text = "id,title\n1,Józef Chełmoński\n2,Stanisław Wyspiański"
    assert records(write("t.csv", text.encode("cp1250")))[0]["title"] == "Józef Chełmoński"
    assert read_text(write("notes.txt", text.encode("cp1250"))) == text
    assert read_text(write("plain.txt", text)) == text
    assert [message.count("read as cp1250") for message in caplog.messages] == [1, 1]


def test_a_workbook_gives_numbers_as_shown_and_names_the_sheets_it_leaves(write):
    rows = [["Catalogue"], [], list(RECORDS[0]), *(list(r.values()) for r in RECORDS)]
    book = workbook(Notes=[["Kept by", "the registrar"]], Works=rows)
    for cell, value, form in (("A4", 1996.1, "0.00"), ("A5", 7, "000"), ("C4", 12.5, "0")):
        book["Works"][cell], book["Works"][cell].number_format = value, form
    book["Works"]["D5"].data_type = "s"
    assert records(path := write("t.xlsx", book)) == RECORDS
    assert "Notes" in find([path]).layouts[0].notes[0]
    assert "no sheet 'x'" in find([path], Reading(sheet="x")).skipped[0].reason


@pytest.mark.parametrize("name", ["t.parquet", "t.fits", "t.vot", "t.xml", "t.ecsv"])
def test_typed_tables(write, name):
    path, ids, heights = write(name, b""), ["007", "b"], [0.1, float("nan")]
    if name.endswith("parquet"):
        columns = {"id": ids, "height": pyarrow.array([0.1, None], "float32"), "n": [1, None]}
        pyarrow.parquet.write_table(pyarrow.table(columns), path)
    else:
        table = Table({"id": ids, "height": heights}, dtype=[str, "f4"])
        table["n"] = MaskedColumn([1, 2], mask=[False, True])
        table.write(path, overwrite=True, format={"t.vot": "votable", "t.xml": "votable"}.get(name))
    found = find([path]).entries
    assert [(e.id, e.metadata) for e in found] == [("007", {"height": "0.1", "n": "1"}), ("b", {})]


def test_positions_in_degrees_or_hours(write):
    text = "Name,RAJ2000,DEJ2000\na,187.5,-0.5\nb,12:30:00,-00:30:00\nc,12h30m,-0d30m\n"
    found = find([write("t.csv", text)]).entries
    assert [(e.id, e.position) for e in found] == [(n, pytest.approx((187.5, -0.5))) for n in "abc"]


def test_an_unreadable_position_and_a_row_of_totals_are_named(write):
    found = find([write("t.csv", "id,ra,dec\na,40,(9)\nTotal,40,9")])
    assert ([e.position for e in found.entries], found.skipped[0].reason) == (
        [None],
        "it is a row of totals.",
    )
    assert "line 2: cannot read '40' and '(9)'" in found.layouts[0].notes[0]


def test_an_open_quotation_mark_a_side_note_and_a_list_of_rooms_spoil_nothing(write):
    text = (
        'id,price,rooms,description\n1,"1,250","3 or 4","A big mill\n2,"12,000",5,water\n3,,,"air"'
    )
    read = records(write("t.csv", text))
    assert [(r.get("price"), r["description"]) for r in read] == [
        ("1,250", "A big mill"),
        ("12,000", "water"),
        (None, "air"),
    ]
    rows = [
        ["Title", "Loans"],
        ["Nr", "Artist", "Work"],
        ["A1", "R", "Mill", "check"],
        ["A2", "B", "Sea"],
    ]
    assert [r["Work"] for r in records(write("t.xlsx", workbook(Loans=rows)))] == ["Mill", "Sea"]


def test_sheets_and_one_to_many_tables_do_not_overwrite_a_record(write, tmp_path):
    book = workbook(Works=[["id", "title"], [1, "Mill"]], Artists=[["id", "name"], [1, "Vermeer"]])
    files = write("t.xlsx", book), write("terms.csv", "id,term\n1,wind\n1,corn")
    found = morelli.add(tmp_path / "museum", files, embed=False)
    assert {item.id: item.metadata for item in morelli.Collection(tmp_path / "museum").items} == {
        "1": {"title": "Mill", "terms.term": "wind; corn"},
        "Artists:1": {"name": "Vermeer"},
    }
    assert found.skipped == []


def test_guesses_go_by_content_where_names_do_not_tell(write):
    wall = "A long text for the wall beside this very fine picture"
    (entry,) = find([write("t.csv", f"Inv No,Titel,Scan,Label\n9,Mühle,a.TIF,{wall}\n")]).entries
    assert (entry.id, entry.metadata["title"], entry.label) == ("9", "Mühle", None)
    assert (entry.description, entry.images["image"].name) == (wall, "a.TIF")
    bare = find([write("labels.csv", "a.png,cat\nb.png,dog\n")]).entries
    assert [(e.id, e.label) for e in bare] == [("a", "cat"), ("b", "dog")]


@pytest.mark.parametrize("name", ["A.PNG", "a", "C:\\Photos\\a.png", "Images\\a.png"])
def test_an_image_is_found_as_another_system_would_name_it(write, name):
    file = write("images/a.png", speckled("red"))
    assert find([write("t.csv", f"id,image\n1,{name}")]).entries[0].images == {"image": file}


def manifest(version, urls):
    if version == 2:
        images = ([{"resource": {"@id": url}}] for url in urls)
        canvases = [
            {"label": side, "images": i} for side, i in zip(("Front", "Back"), images, strict=True)
        ]
        label = [{"@value": "Mühle", "@language": "de"}, {"@value": "Mill", "@language": "en"}]
        top = {"@id": "https://example.org/iiif/42/manifest.json", "@type": "sc:Manifest"}
        return top | {"label": label, "description": "Old.", "sequences": [{"canvases": canvases}]}
    canvases = [
        {"label": {"none": [side]}, "items": [{"items": [{"body": {"id": url}}]}]}
        for side, url in zip(("Front", "Back"), urls, strict=True)
    ]
    top = {"id": "https://example.org/iiif/42", "type": "Manifest", "summary": {"en": ["Old."]}}
    return top | {"label": {"de": ["Mühle"], "en": ["Mill"]}, "items": canvases}


@pytest.mark.parametrize("version", [2, 3])
def test_iiif_images_are_fetched_only_when_asked_and_only_once(collection, write, version):
    write("web/front", b"").write_bytes(write("web/a b.png", speckled("red")).read_bytes())
    with servers.files(write("web/back.png", speckled("blue")).parent) as web:
        urls = [f"{web.url}/front", f"{web.url}/back.png"]
        file = write("m.json", json.dumps(manifest(version, urls)))
        assert (morelli.add(collection, file).not_downloaded, web.asked) == (2, [])
        for _ in range(2):
            morelli.add(collection, file, download=True)
        item = collection.items["42"]
        assert (item.title, item.description, len(web.asked)) == ("Mill", "Old.", 2)
        assert collection.image("42", "2").tobytes() == speckled("blue").tobytes()
        table = write("t.csv", f"id,image\nx,{web.url}/a b.png\ny,{web.url}/gone.png")
        report = morelli.add(collection, table, download=True)
        assert (
            report.added,
            "404" in report.without_image[0].reason
            or "not found" in report.without_image[0].reason,
        ) == (2, True)
        assert collection.image("x").tobytes() == speckled("red").tobytes()
    each = find([file], Reading(canvases=True)).entries
    assert [(e.id, e.metadata["title"]) for e in each] == [("42/1", "Front"), ("42/2", "Back")]


@pytest.mark.parametrize(
    ("setting", "value", "name", "content"),
    [
        ("MORELLI_MAX_ROWS", 2, "t.csv", "id\n1\n2\n3"),
        ("MORELLI_MAX_ROWS", 2, "t.jsonl", '{"id": 1}\n{"id": 2}\n{"id": 3}'),
        ("MORELLI_MAX_NESTING", 64, "t.json", "[" * 100_000),
        ("MORELLI_MAX_NESTING", 3, "t.json", '{"id": 1, "a": {"b": {"c": {"d": 1}}}}'),
        ("MORELLI_MAX_FILE_MB", 0, "t.txt", "Words."),
        ("MORELLI_MAX_PIXELS", 1000, "a.png", speckled("red")),
    ],
    ids=range(6),
)
def test_each_limit_names_its_setting(
    collection, write, monkeypatch, setting, value, name, content
):
    monkeypatch.setenv(setting, str(value))
    report = morelli.add(collection, write(name, content))
    assert (report.added, setting in report.skipped[0].reason) == (0, True)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["id", "data", "title", "image", "type", "items", "label", "", "ra", "dec"]
            ),
            inner | st.just("Manifest"),
            max_size=4,
        )
    ),
    max_leaves=12,
)
CSV = st.lists(st.sampled_from([*',;\t"\n\r\0#=é', "id", "image", "label", "a.png", "1,5", "/"]))
SUFFIXES = [".csv", ".json", ".jsonl", ".xlsx", ".parquet", ".vot", ".fits", ".xml"]


@given(
    case=st.tuples(st.just(".json"), JSON.map(lambda data: json.dumps(data).encode()))
    | st.tuples(st.just(".csv"), CSV.map(lambda parts: "".join(parts).encode()))
    | st.tuples(st.sampled_from(SUFFIXES), st.binary(max_size=40))
)
def test_any_file_gives_entries_or_reasons(tmp_path_factory, case):
    (path := tmp_path_factory.mktemp("any") / f"t{case[0]}").write_bytes(case[1])
    found = find([path])
    assert found.entries or found.skipped
    assert len({entry.id for entry in found.entries if entry.id}) == len(found.entries)


@pytest.mark.large
def test_every_museum_export_loads_whole_with_no_mapping(collection, shared):
    report = morelli.add(collection, shared / "museums", embed=False)
    with (shared / "museums/moma_spreadsheet_damaged.csv").open(encoding="utf-8-sig") as file:
        moma = sum(1 for _ in csv.reader(file)) - 1
    assert (report.skipped, report.added) == ([], 10 + 12 + 100 + 2 + 3532 + moma)
    assert all(item.title for item in collection.items)
    cole, seurat = collection.items["93014"], collection.items["1926.224"]
    assert cole.description.startswith("Championing the unspoiled")
    assert seurat.description.startswith("In his best-known")
    names = {entity.name for entity in collection.graph.entities().values()}
    assert {"Thomas Cole", "Vincent van Gogh", "Salvator Rosa"} <= names
    assert morelli.add(collection, shared / "museums", embed=False).unchanged == report.added


@pytest.mark.parametrize(
    "source", ["https://example.org/a.jpg", {"id": "https://example.org/a.jpg"}]
)
def test_a_cropped_canvas_shows_the_image_that_it_is_cut_from(write, source):
    cropped = manifest(3, ["https://example.org/crop", "https://example.org/b.jpg"])
    cropped["items"][0]["items"][0]["items"][0]["body"] |= {
        "type": "SpecificResource",
        "source": source,
    }
    (entry,) = find([write("m.json", json.dumps(cropped))]).entries
    assert str(entry.images["image"]) == "https://example.org/a.jpg"


def test_a_csv_export_is_marked_for_excel_on_request_and_reads_back(collection, write, caplog):
    caplog.set_level("INFO")
    morelli.add(collection, write("t.csv", "id,artist\n1,Dvořák"), embed=False)
    morelli.export(collection, marked := write("marked.csv", ""), bom=True)
    assert "Excel" not in caplog.text
    morelli.export(collection, bare := write("bare.csv", ""))
    assert "bom=True" in caplog.text
    assert next(csv.DictReader(bare.read_text("utf-8").splitlines()))["id"] == "1"
    assert marked.read_bytes() == b"\xef\xbb\xbf" + bare.read_bytes()
    assert records(marked)[0]["artist"] == "Dvořák"


@pytest.mark.slow
def test_redirected_output_is_utf_8_whatever_the_code_page(collection, write):
    morelli.add(collection, write("t.csv", "id,artist\n1,Dvořák"), embed=False)
    command = [sys.executable, "-m", "morelli", "show", str(collection.path), "1"]
    shown = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Dvořák" in shown.decode("utf-8")
