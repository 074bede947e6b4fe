"""An id or a file's name that spells a private position is sought in all that leaves."""

import json
import re
import time

import pytest
from fastapi.testclient import TestClient

import morelli
from morelli import Classifier, web
from morelli.astronomy.positions import spells_a_position
from morelli.collection.privacy import holds_position, is_private, may_encode_position
from morelli.collection.snapshot import packed
from morelli.hashing import digest
from tests.fakes import scripted, speckled, words

FORMS = ("J10002{}.63+023235.6", "ILTJ13400{}.57+545756.4", "S03{}p061+000p563")
CODES = ("1000{}0023235", "n545756_e13400{}", "zq{}k000p563")  # that are no pair of angles
PLANTED = re.compile(r"023235|545756|000p563")
POSITION = ["ra", "dec"]


@pytest.fixture
def art(art_with_tiny_checker):
    return art_with_tiny_checker


@pytest.fixture
def names():
    return [form.format(n) for n, form in enumerate((*FORMS, *CODES))]


@pytest.fixture
def table(write, names):
    """Gives a function that writes the pictures, and a table of them with these columns."""

    def written(header, file="list.csv"):
        lines = [header]
        for n, name in enumerate(names):
            write(f"{name}.png", speckled(("red", "blue")[n % 2], n))
            cells = {"id": name, "Source_Name": name, "image": f"{name}.png", "number": f"s{n}"}
            cells |= {"label": ("reds", "blues")[n % 2], "ra": 150.5 + n, "dec": 2.5}
            cells |= {"description": f"{name} is bright.", "flux": n + 0.5, "price": n}
            lines.append(",".join(str(cells[column]) for column in header.split(",")))
        return write(file, "\n".join(lines).replace("number", "id") + "\n")

    return written


def planted_in(*outputs):
    def text(output):
        if hasattr(output, "is_dir"):
            return [(f.name, f.read_bytes()) for f in output.rglob("*") if f.is_file()]
        return output

    whole = str(list(map(text, outputs)))
    return [whole[max(0, hit.start() - 80) : hit.end()] for hit in PLANTED.finditer(whole)][:3]


def ids(collection):
    return sorted(item.id for item in collection.items)


@pytest.mark.parametrize(
    "name",
    [
        *(form.format(1) for form in FORMS),
        *("PKS 0521-365", "1024+023", "G36.06+0.56", "J100029m023235", "ra150.123_dec2.543"),
        *("10h00m29.6s-02d32m35s", "10:00:29.6 +02:32:35", "J1000%2B0232", "150.1234_-2.5432"),
    ],
)
def test_a_name_spells_a_position(name):
    assert spells_a_position(name)


@pytest.mark.parametrize(
    "text", ["s12", "1933.428", "2019-2020", "2020-01-05T12:00:00+02:00", "IMG_2020_01", "3C 273"]
)
def test_other_numbers_spell_none(text):
    assert not spells_a_position(text)


@pytest.mark.parametrize(
    ("name", "has_room"),
    [
        *(
            (name, True)
            for name in ("5853498713190525696", "10 00 29 02 32", "u4pruyd", "150.1234")
        ),
        *((name, False) for name in ("s12", "sim-00", "row 499999", "src_00000123", "7b")),
    ],
)
def test_an_id_is_shown_only_if_it_has_no_room_for_a_position(name, has_room):
    assert may_encode_position(name) == has_room


@pytest.mark.parametrize("cell", ["12.3456789", "-1.234567e-05", "1400000000", "2020-01-05"])
def test_a_measurement_is_no_name(cell):
    assert not holds_position(cell)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "when"),
    [
        ("id,image,label", "first"),
        ("image,label,description", "by another table"),
        ("number,Source_Name,image,label", "later"),
    ],
)
def test_a_name_that_spells_a_private_position_is_in_nothing(
    collection, table, command, tmp_path, header, when
):
    (out := tmp_path / "out").mkdir()
    own, prompts = table(f"{header},ra,dec"), []
    if when != "first":
        morelli.add(collection, own if when == "later" else table(header, "bare.csv"))
        Classifier("vote", k=1).fit(collection).classify(own)
        morelli.export(collection, out / "items.csv")
        assert planted_in(out)
    report = morelli.add(collection, *[own][: when != "later"], private=POSITION)
    before, again = ids(collection), morelli.add(collection, own)
    assert (len(before), again.added, again.updated, ids(collection)) == (6, 0, 0, before)

    morelli.export(collection, out / "items.csv")
    morelli.export(collection, out / "own.csv", own_headers=True)
    assert morelli.add(collection, out / "items.csv").changes == []
    fitted = Classifier("vote", k=1).fit(collection)
    fitted.export(out / "model", with_images=True)
    result = fitted.classify(own)
    assert sorted(p.id for p in result.predictions) == before
    result.save(out / "labels.csv")
    elsewhere = Classifier.load(out / "model").classify(own)
    assert all(p.label for p in elsewhere.predictions)
    elsewhere.save(out / "loaded.csv")
    model = scripted(lambda prompt, *_: prompts.append(words(prompt)) or "Red.", lambda *_: -1.0)
    answer = morelli.ask(collection, before[0], "What is shown?", model=model, mode="static")
    with TestClient(web.create_app(collection, model=model), "http://localhost") as client:
        key = client.get(f"/api/items/{before[0]}").json()["views"][0]["key"]
        routes = ["/", "/files", "/api/items", f"/items/{before[0]}", f"/add?replaces={key}"]
        pages = [client.get(route).raise_for_status().text for route in routes]
    assert prompts
    assert "the picture of" in pages[-1]
    assert not planted_in(
        *(out, report.to_dict(), again.to_dict(), prompts, answer.to_dict(), pages),
        [collection.runs.results(kept.id) for kept in collection.runs.all()],
        [command("show", collection.path, before[0], *flag) for flag in ([], ["--json"])],
        [packed(collection, words=kind) for kind in (True, False)],
    )
    assert planted_in(command("show", collection.path, before[0], "--private"))


@pytest.mark.parametrize("is_later", [False, True])
def test_the_users_own_names_still_join_and_come_back(collection, table, names, command, is_later):
    own = table("id,image,ra,dec")
    morelli.add(collection, own, private=[] if is_later else POSITION)
    morelli.add(collection, private=POSITION)
    concealed = ids(collection)
    report = morelli.add(collection, table("id,label", "labels.csv"))
    assert (report.added, report.updated, ids(collection)) == (0, 6, concealed)
    morelli.correct(collection, names[0], "greens")
    assert "greens" in command("show", collection.path, names[0])[1]
    assert morelli.remove(collection, names[5]).items[0] in concealed

    reports = [report, morelli.undo(collection, dry_run=True), morelli.undo(collection)]
    assert collection.items.classes() == {"greens": 1}
    reports.append(morelli.redo(collection))
    assert not planted_in(reports, ids(collection))

    morelli.add(collection, public=POSITION)
    assert ids(collection) == sorted(names[:5])
    first = collection.items[names[0]]
    assert (first.label, first.private) == ("greens", {})
    assert first.views[0].path.endswith(f"{names[0]}.png")
    morelli.undo(collection)
    assert (ids(collection), collection.items.classes()) == (sorted(names[:5]), {"greens": 1})


def test_an_add_that_was_undone_comes_back_concealed(collection, table):
    morelli.add(collection, table("id,image,ra,dec"))
    morelli.undo(collection)
    collection.set_private_columns(POSITION)
    reports = [morelli.redo(collection, dry_run=True), morelli.redo(collection)]
    assert len(collection.items) == 6
    assert not planted_in(reports, ids(collection))
    morelli.undo(collection)
    assert ids(collection) == []


def test_a_missing_file_and_a_repeated_id_are_reported_without_the_position(
    collection, write, names
):
    row = f"{names[0]},{names[0]}.fits,150.5,2.5\n"
    own = write("list.csv", f"id,image,ra,dec\n{row}{row}")
    for dry_run in (True, False):
        report = morelli.add(collection, own, private=POSITION, dry_run=dry_run)
        assert not planted_in(report.to_dict())
        assert report.ids[0] in report.without_image[0].source
        assert report.ids[0] in report.skipped[0].reason


@pytest.mark.slow
def test_a_run_of_the_web_app_follows_the_ids_both_ways(collection, table, write, names):
    own = table("id,image,label,ra,dec")
    own.write_text(own.read_text().replace(f"{names[5]}.png,blues", f"{names[5]}.png,"))
    morelli.add(collection, own)
    with TestClient(web.create_app(collection), "http://localhost") as client:
        for number, change in enumerate(({"private": POSITION}, {"public": POSITION}), start=1):
            client.post("/api/runs", json={"job": "classify", "method": "vote"})
            while client.get(f"/api/runs/{number}").json()["status"] in ("waiting", "running"):
                time.sleep(0.1)
            morelli.add(collection.path, **change)
            assert bool(planted_in(collection.path / "reports")) == ("public" in change)
            labels = (collection.path / f"reports/run-{number}/labels.csv").read_text()
            assert labels.splitlines()[1].startswith(collection.items[names[5]].id)


def test_a_model_confirms_no_guess_at_a_private_name(collection, table, tmp_path):
    morelli.add(collection, table("number,image,label,flux,price"), private=["price"])
    Classifier("vote", k=1).fit(collection).export(tmp_path / "model")
    Classifier.load(tmp_path / "model").export(tmp_path / "again")
    manifest = (tmp_path / "again/classifier.json").read_text()
    assert "price" not in manifest
    assert digest("price")[:8] not in manifest
    rule = tuple(json.loads(json.loads(manifest)["settings"]["reading"])["private"])
    assert is_private("price", rule) == is_private("no such column", rule)
    result = Classifier.load(tmp_path / "again").classify(table("id,image,flux,price,ra,dec"))
    assert list(result.predictions[0].columns) == ["id", "image", "flux", "ra", "dec"]
    assert result.predictions[0].ra == 150.5
