"""Texts on their way out of a collection and back, and through its upkeep."""

import csv
import json

import openpyxl
import pytest

import morelli
from morelli.errors import InputError
from tests.fakes import COLOURS, speckled

IDS = ("007", "7", "1996.10")
DRAFTS = ("=A red mill.\n\nIt stands by Łódź.", "A green field at dusk.", "A blue sea by night.")
DONOR, LETTER = "Gift of Mrs Quillfeather", "He painted it in the winter that his brother drowned."


def table(write, *, ids=IDS, title="Mill"):
    rows = zip(ids, COLOURS, (title, "Field", "Sea"), (DONOR, "", ""), strict=True)
    lines = [f"{name},{colour}.png,{own},{donor},Room 4\n" for name, colour, own, donor in rows]
    return write("works.csv", "id,image,title,donor,room\n" + "".join(lines))


def piece(kind, source, text, number):
    about = "this" if kind == "metadata" else "general"
    return {"kind": kind, "source": source, "text": text, "about": about, "id": f"E{number}"}


def draft(collection, name, text, *, style="alt", citing=None):
    """By a model that was given the whole record, and any letter."""
    item = collection.items[name]
    record = "\n".join(f"{column}: {value}" for column, value in item.metadata.items())
    evidence = [piece("metadata", "works.csv", record, 1)]
    evidence += [piece("passage", "letter.txt", LETTER, 2)] * len(collection.documents)
    citations = [{"evidence": citing[0], "quote": citing[1]}] if citing else []
    step = {"text": text, "support": "unchecked", "basis": "image", "citations": citations}
    written = {"answer": text, "evidence": evidence, "steps": [step]}
    return collection.texts.draft(item, style, written, model="tiny")


@pytest.fixture
def museum(collection, write):
    for colour in COLOURS:
        write(f"{colour}.png", speckled(colour))
    morelli.add(collection, table(write), embed=False)
    for name, text in zip(IDS, DRAFTS, strict=True):
        draft(collection, name, text)
    return collection


def standing(collection):
    return {t.item: (t.text, t.status, t.author) for t in collection.texts if t.style == "alt"}


def approve(collection, name):
    return collection.texts.approve(collection.texts.get(name, "alt").version, by="Ann")


def rows_of(collection, file):
    morelli.export_texts(collection, file)
    with file.open(encoding="utf-8-sig", newline="") as sheet:
        return {row["id"]: row for row in csv.DictReader(sheet)}


def saved(file, rows, *, without=(), encoding="utf-8", **dialect):
    with file.open("w", encoding=encoding, errors="replace", newline="") as sheet:
        names = [name for name in next(iter(rows)) if name not in without]
        writer = csv.DictWriter(sheet, names, extrasaction="ignore", **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return file


@pytest.fixture
def file(tmp_path):
    return tmp_path / "texts.csv"


def test_a_workbook_goes_out_and_comes_back_with_edits_and_approvals(museum, tmp_path, command):
    file = tmp_path / "texts.xlsx"
    assert command("texts", museum.path, "--out", file)[1] == "Wrote 3 texts.\n"
    book = openpyxl.load_workbook(file)
    mill, sea, field = book.active[2], book.active[3], book.active[4]
    assert [cell.value for cell in mill[:7]] == [
        *("007", "Mill", None, "alt", DRAFTS[0], "draft", "tiny")
    ]
    assert mill[4].data_type == "s"
    mill[5].value, sea[4].value, sea[5].value = " Approved", "A calm sea.", "approved"
    field[5].value = "rejected"
    book.save(file)
    before, taking = standing(museum), ("texts", museum.path, "--from", file, "--by", "Ann")
    assert command(*taking, "--dry-run")[1].endswith("1 edited, 2 approved, 1 rejected.\n")
    assert standing(museum) == before
    assert command(*taking)[:2] == (0, "Texts: 1 edited, 2 approved, 1 rejected.\n")
    assert standing(museum) == {
        "007": (DRAFTS[0], "approved", "tiny"),
        "1996.10": ("A calm sea.", "approved", "Ann"),
    }
    assert command(*taking)[:2] == (0, "Texts: 3 unchanged.\n")
    assert command("texts", museum.path)[1].split()[5:] == ["alt", "2", "0", "0", "0"]


@pytest.mark.parametrize(
    "saving",
    [
        {"encoding": "cp1252", "delimiter": ";"},
        {"without": ("id", "title", "author")},
        {"without": ("text",)},
        {"without": ("status", "style", "view")},
    ],
)
def test_what_a_spreadsheet_does_by_itself_changes_nothing(museum, file, saving):
    approve(museum, "7")
    rows = rows_of(museum, file)
    approve(museum, "007")
    museum.texts.reopen(museum.texts.get("7", "alt").version)
    before = standing(museum)
    for row in rows.values():
        row |= {"id": f"{float(row['id']):g}", "text": row["text"].replace("\n", "\r\n") + " "}
    report = morelli.import_texts(museum, saved(file, list(rows.values())[::-1], **saving))
    assert (report.unchanged, standing(museum)) == (3, before)


def test_a_row_that_the_collection_has_overtaken_is_a_conflict(museum, file, write, command):
    rows = rows_of(museum, file)
    version = museum.texts.get("7", "alt").version
    museum.texts.write("7", "alt", "Ann's field.", author="Ann", based_on=version)
    approve(museum, "1996.10")
    morelli.add(museum, table(write, title="Windmill"), embed=False)
    before = standing(museum)
    rows["7"]["text"], rows["1996.10"]["text"] = "Bo's field.", "Bo's sea."
    rows["007"]["status"] = "approved"
    status, out, _ = command("texts", museum.path, "--from", saved(file, rows.values()))
    assert (status, standing(museum)) == (1, before)
    assert "Texts: 3 in conflict." in out
    assert "In the collection: Ann's field.\n  In the sheet:      Bo's field." in out
    assert museum.texts.versions("7", "alt")[0].text == "Bo's field."


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"status": "ok"}, "line 6: 'ok' is no status"),
        ({"version": "3"}, "'3' is no version"),
        ({"text": ""}, "its text is empty"),
        ({"id": "1996.10"}, "Sort whole rows"),
        ({"text": DRAFTS[2]}, "Sort whole rows"),
        ({"version": "", "id": "8"}, "has no item '8'"),
        ({"version": "", "style": "poem"}, "'poem' is no style"),
    ],
)
def test_one_malformed_row_stops_the_whole_sheet(museum, file, change, fault):
    rows, before = rows_of(museum, file), standing(museum)
    rows["1996.10"]["text"] = "A calm sea."
    rows["7"] |= change
    with pytest.raises(InputError, match=fault):
        morelli.import_texts(museum, saved(file, rows.values()))
    assert standing(museum) == before


def test_a_museums_own_sheet_replaces_drafts_and_no_persons_text(museum, write):
    approve(museum, "7")
    own = write("own.csv", "ID,Style,Text,Author\n007,alt,A mill.,Cy\n7,alt,A field.,Cy\n")
    report = morelli.import_texts(museum, own)
    assert (report.edited, [conflict.item for conflict in report.conflicts]) == (1, ["7"])
    assert standing(museum)["007"] == ("A mill.", "draft", "Cy")
    assert standing(museum)["7"][0] == DRAFTS[1]


def test_exported_texts_never_come_back_as_records(museum, tmp_path, art, file):
    approve(museum, "7")
    morelli.export(museum, export := tmp_path / "export.jsonl")
    row = json.loads(export.read_text("utf-8").splitlines()[2])
    assert list(row.values())[-3:] == [DRAFTS[1], "approved", "tiny"]
    assert list(row)[-3:] == [f"morelli_alt_text{end}" for end in ("", "_status", "_author")]
    morelli.export(museum, export := tmp_path / "export.csv")
    assert morelli.add(museum, export, embed=False).changes == []
    with morelli.Collection(tmp_path / "other", art) as other:
        morelli.add(other, export, embed=False)
        assert "dusk" not in repr(other.items["7"])
    morelli.export_texts(museum, file)
    (skipped,) = morelli.add(museum, file, embed=False).skipped
    assert "a sheet of texts" in skipped.reason


def test_annotations_have_a_target_a_status_and_a_creator(museum, tmp_path):
    museum.texts.write("7", "label", "A <i>Field</i>.", author="Ann", based_on=None, approve=True)
    file, base = tmp_path / "texts.json", "https://museum.example/iiif"
    assert morelli.export(museum, file, base_url=base, canvas=base + "/m/{id}/c{n}") == 3
    page = json.loads(file.read_text("utf-8"))
    assert (page["type"], page["id"]) == ("AnnotationPage", f"{base}/texts.json")
    assert [
        (one["target"]["id"], *(body["value"] for body in one["body"]), *one["creator"].values())
        for one in page["items"][2:]
    ] == [
        (f"{base}/m/7/c1", DRAFTS[1], "draft", "Software", "tiny"),
        (f"{base}/m/7/c1", "A Field.", "approved", "Person", "Ann"),
    ]
    assert len({one["id"] for one in page["items"]}) == 4


def test_texts_survive_new_ids_undo_redo_and_a_backup(museum, write, tmp_path):
    approve(museum, "7")
    before = standing(museum)
    assert morelli.undo(museum).kept == ["7"]
    assert standing(museum) == {"7": before["7"]}
    morelli.redo(museum)
    assert standing(museum) == before
    morelli.add(museum, table(write, ids=("a", "b", "c")), embed=False)
    titled = {museum.items[text.item].title: text.text for text in museum.texts}
    assert titled == dict(zip(("Mill", "Field", "Sea"), DRAFTS, strict=True))
    assert not any(text.changed for text in museum.texts)
    assert morelli.backup(museum, tmp_path / "backup").altered == {}
    morelli.restore(tmp_path / "backup", tmp_path / "restored")
    with morelli.Collection(tmp_path / "restored") as restored:
        assert list(restored.texts) == list(museum.texts)


def keep_results(collection, evidence):
    """A comparison, a tour and a check that drew on one piece of evidence on the mill."""
    for kind in ("comparison", "tour"):
        own = [evidence | {"item": "007"}, piece("metadata", "works.csv", "", 9) | {"item": "7"}]
        collection.answers.keep("7", {"evidence": own}, kind, works=["7", "007"])
    collection.answers.keep("007", {"text": "Yes.", "claims": [{"evidence": [evidence]}]}, "check")


def everything(collection, tmp_path):
    """All that a reader can reach."""
    files = [tmp_path / name for name in ("all.csv", "all.json", "sheet.csv")]
    morelli.export(collection, files[0])
    morelli.export(collection, files[1])
    morelli.export_texts(collection, files[2])
    versions = [collection.texts.version(number) for number in range(30)]
    kept = [collection.answers.latest(kind) for kind in ("comparison", "tour", "check")]
    written = [text.written for text in versions if text]
    return repr([written, kept, *(file.read_text("utf-8") for file in files)]).lower()


def test_a_private_column_withholds_what_drew_on_it_until_it_is_public(museum, tmp_path):
    texts = museum.texts
    approve(museum, "007")
    first = draft(museum, "007", "A lady gave it to us.", style="label", citing=("E1", DONOR))
    texts.write("007", "label", "A lady gave it to us all.", author="Ann", based_on=first.version)
    texts.write("007", "audio", "A gift of Mrs. Quillfeather.", author="Ann", based_on=None)
    keep_results(museum, piece("metadata", "works.csv", f"donor: {DONOR}", 1))
    before = list(texts)
    report = morelli.add(museum, private=["donor"], embed=False)
    assert report.forgotten == {"texts": 3, "comparisons": 1, "tours": 1, "checks": 1}
    assert [text.style for text in texts.among(["007"])] == ["alt"]
    assert not [word for word in ("quillfeather", "lady") if word in everything(museum, tmp_path)]
    morelli.add(museum, public=["donor"], embed=False)
    assert list(texts) == before


@pytest.mark.parametrize("is_removed", [True, False])
def test_a_document_takes_what_drew_on_it_and_no_other_persons_text(
    museum, write, tmp_path, command, is_removed
):
    morelli.add(museum, write("letter.txt", LETTER), embed=False)
    cited = draft(museum, "007", "His brother had died.", style="label", citing=("E2", LETTER))
    unused = draft(museum, "7", "It is a field.", style="label")
    for text in (cited, unused):
        museum.texts.approve(text.version, by="Ann")
    draft(museum, "1996.10", "It was a sad winter.", style="label")
    keep_results(museum, piece("passage", "letter.txt", LETTER, 2))
    if is_removed:
        assert "Deleted 2 versions of texts" in command("remove", museum.path, "letter.txt")[1]
        assert b"brother" not in (museum.path / "collection.sqlite").read_bytes()
    else:
        museum.texts.write("7", "audio", f"Listen. {LETTER}", author="Ann", based_on=None)
        morelli.add(museum, private=["letter.txt"], embed=False)
    assert [text.item for text in museum.texts if text.style != "alt"] == ["7"]
    assert not [word for word in ("brother", "winter") if word in everything(museum, tmp_path)]


def test_a_removed_item_takes_its_texts_and_comparisons(museum):
    keep_results(museum, piece("image", "red.png", "The image", 1))
    report = morelli.remove(museum, "007")
    assert (report.texts, report.comparisons, report.tours, report.checks) == (1, 1, 1, 1)
    assert b"red mill" not in (museum.path / "collection.sqlite").read_bytes()
