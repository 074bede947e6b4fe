"""A value is planted, removed or made private, and looked for in every file and every route."""

import csv
import gzip
import io
import json
import re
import shutil
import sqlite3
import time
import zipfile
from contextlib import closing

import pyarrow.parquet as parquet
import pytest
from astropy.table import Table
from fastapi.testclient import TestClient

import morelli
from morelli import web
from morelli.collection import withheld_files
from morelli.curation import erasure
from morelli.ingest import Reading, scan
from morelli.sheets import write_table
from tests.fakes import scripted, speckled
from tests.marks import large
from tests.promises import releases
from tests.web.uploading import added, begun, parts

ROWS = [
    {"id": f"w{n}", "image": f"w{n}.png", "label": ("reds", "blues")[n % 2]}
    | {"title": f"Mill {n}", "valuation": f"SECRET{n}"}
    for n in range(6)
]
FORMATS = ("csv", "xlsx", "fits", *large("json", "jsonl", "parquet", "vot", "csv.gz"))


def png(n):
    speckled(("red", "blue")[n % 2], n).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def table(folder, suffix, rows=ROWS):
    file = folder / f"works.{suffix.removesuffix('.gz')}"
    if suffix == "json":
        return json.dumps(rows).encode()
    write_table(file, dict.fromkeys(rows[0], str), rows)
    return gzip.compress(file.read_bytes()) if suffix.endswith("gz") else file.read_bytes()


def unpacked(file):
    data = file.read_bytes()
    if data.startswith(b"PK"):  # `is_zipfile` also takes a database that ends in a withheld one
        with zipfile.ZipFile(file) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    if data.startswith(b"PAR1"):
        return str(parquet.read_table(file).to_pylist()).encode()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def holding(folder, value):
    value = value if isinstance(value, bytes) else value.encode()
    files = (file for file in folder.rglob("*") if file.is_file())
    return sorted(f.relative_to(folder).as_posix() for f in files if value in unpacked(f))


def ended(client, reply):
    assert reply.status_code == 202, reply.text
    key = reply.json()["id"]
    address = f"/api/runs/{key}" if isinstance(key, int) else f"/api/activities/{key}"
    while (state := client.get(address).json())["status"] in ("waiting", "running"):
        time.sleep(0.1)
    assert state["status"] == "done", state
    return state


def run_on(client, files):
    return ended(
        client, client.post("/api/runs/catalogue", data={"method": "vote"}, files=parts(files))
    )


def make_public(collection, *columns):
    morelli.add(collection.path, public=columns, embed=False)


def contents(*folders):
    return {file: file.read_bytes() for top in folders for file in top.rglob("*") if file.is_file()}


def all_routes(client):
    addresses = ["/", "/files", "/add", "/runs", "/runs/1", "/runs/1/labels.csv", "/api/runs"]
    addresses += ["/api/runs/1/results", "/api/runs/1/catalogue", "/api/items", "/api/kept-runs"]
    return "".join(client.get(address).text for address in addresses)


@pytest.fixture
def art(art_with_tiny_checker):
    return art_with_tiny_checker


@pytest.fixture
def client(collection):
    model = scripted(lambda *_: "It is red.", lambda *_: -1.0)
    with TestClient(web.create_app(collection, model=model), "http://localhost") as opened:
        yield opened


@pytest.fixture
def filled(client, tmp_path):
    files = {"works.csv": table(tmp_path, "csv")} | {f"w{n}.png": png(n) for n in range(6)}
    assert added(client, files)["report"]["added"] == 6
    return client


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_table_of_any_format_keeps_nothing_private_or_removed(
    suffix, client, collection, tmp_path
):
    files = {f"works.{suffix}": table(tmp_path, suffix)} | {f"w{n}.png": png(n) for n in range(6)}
    added(client, files)
    run_on(client, files)
    waiting = begun(client, files)
    assert len(holding(collection.path, "SECRET1")) == 5  # the database, the run and the upload

    morelli.remove(collection, "w1")
    morelli.backup(collection, tmp_path / "copy")
    for folder in (collection.path, tmp_path / "copy"):
        assert [holding(folder, trace) for trace in ("SECRET1", "Mill 1", png(1))] == [[]] * 3
    assert "uploads/1/w2.png" in holding(collection.path, png(2))
    assert not re.search(r"\bw1\b", all_routes(client))
    assert "SECRET2" in client.get("/runs/1/labels.csv").text
    assert "taken out" in client.get(waiting).json()["warnings"][0]

    begun(client, {f"works.{suffix}": table(tmp_path, suffix, ROWS[2:])})
    morelli.add(collection.path, private=["valuation"], embed=False)
    assert holding(collection.path, "SECRET") == ["collection.sqlite"]
    assert "SECRET" not in all_routes(client)
    assert "taken out of this run" in client.get("/api/runs/1").json()["summary"][-1]
    assert ended(client, client.post("/api/runs/1/again"))["results"] == 5


def test_what_holds_nothing_of_it_stays_as_it_is(filled, collection):
    run_on(filled, {"new.csv": "id,image,note\nn,n.png,plain", "n.png": png(8)})
    begun(filled, {"more.csv": "id,title\nx,Barn", "x.png": png(9), "a.txt": "A note."})
    folders = (collection.path / "reports", collection.path / "uploads/2")

    before = contents(*folders)
    morelli.add(collection.path, private=["valuation"], embed=False)
    assert (contents(*folders), len(before) > 6) == (before, True)


def test_a_stripped_catalogue_keeps_its_frame_and_units(filled, collection, tmp_path):
    catalogue = Table({"id": ["a"], "RA": [1.0], "DEC": [0.5], "valuation": ["SECRET"]})
    catalogue["RA"].unit = catalogue["DEC"].unit = "rad"
    catalogue.meta |= {"RADESYS": "FK4", "EQUINOX": 1950.0}
    sources = collection.path / "reports/run-1/.sources"
    sources.mkdir(parents=True)
    catalogue.write(sources / "list.fits")

    def position():
        found = scan(list(sources.iterdir()), Reading())
        return next(one.position for one in found if hasattr(one, "position"))

    before = position()
    morelli.add(collection.path, private=["valuation"], embed=False)
    assert (position(), holding(sources, "SECRET")) == (pytest.approx(before), [])
    assert before[0] == pytest.approx(58.06, abs=0.02)


def test_the_tables_that_earlier_formats_kept_go_even_after_a_move(filled, collection, tmp_path):
    (collection.path / "uploads/1/works.xlsx").write_bytes(table(tmp_path, "xlsx"))
    moved = shutil.copytree(collection.path, tmp_path / "moved")
    with morelli.Collection(moved) as opened:
        assert morelli.remove(opened, "w1").files == ["uploads/1/w1.png", "uploads/1/works.xlsx"]
    assert len(list(moved.glob("uploads/1/*.png"))) == 5
    assert len(list(collection.path.glob("uploads/1/*"))) == 7


def test_the_flat_uploads_and_bare_catalogues_of_format_1_are_reached(tmp_path):
    releases.unpack("376d590", tmp_path)
    folder = tmp_path / "colours"
    (folder / "uploads/works.xlsx").write_bytes(table(tmp_path, "xlsx"))
    labels = folder / "reports/run-1/labels.csv"
    assert "\nblue," in labels.read_text() and "1;10;7;4;5" in labels.read_text()
    with morelli.Collection(folder, create=False) as old:
        morelli.remove(old, "blue", "10")
    assert [file.name for file in sorted(folder.glob("uploads/*"))] == ["green.png", "red.png"]
    rows = list(csv.DictReader(labels.read_text().splitlines()))
    assert {row["id"]: row["examples"] for row in rows} == {"green": "1;7;4;5", "red": "3;0;6;9;4"}


@pytest.mark.parametrize("release", ["376d590", "5de2e48"])
def test_an_older_run_that_holds_nothing_of_it_stays_as_it_is(release, tmp_path, write):
    releases.unpack(release, tmp_path)
    before = contents(tmp_path / "colours/reports", tmp_path / "colours/uploads")
    morelli.add(
        tmp_path / "colours", write("t.csv", "id,price\nx,9"), private=["price"], embed=False
    )
    assert contents(tmp_path / "colours/reports", tmp_path / "colours/uploads") == before


@pytest.mark.posix
def test_uploads_on_another_disk_keep_their_pictures(client, collection, tmp_path):
    (tmp_path / "disk").mkdir()
    (collection.path / "uploads").symlink_to(tmp_path / "disk")
    files = {"works.csv": table(tmp_path, "csv")} | {f"w{n}.png": png(n) for n in range(6)}
    added(client, files)
    morelli.remove(collection, "w1")
    assert {file.name for file in contents(tmp_path / "disk")} == set(files) - {
        "works.csv",
        "w1.png",
    }


def test_a_document_leaves_every_upload_and_no_file_outside(client, collection, write):
    memo, own = {"memo.txt": "Quux sold the mill."}, write("own.txt", "Quince bought the barn.")
    added(client, memo)
    begun(client, {"again.txt": memo["memo.txt"]})
    morelli.add(collection, own, embed=False)
    assert client.post("/api/private", json={"documents": ["memo.txt", "own.txt"]}).is_success
    assert holding(collection.path, "Quux") == ["collection.sqlite"]
    morelli.remove(collection, "memo.txt", "own.txt")
    assert (holding(collection.path, "Quux"), own.exists()) == ([], True)


def test_a_private_label_leaves_the_runs_until_it_is_public_again(filled, collection):
    run_on(filled, {"n.png": png(8)})
    files, runs = contents(collection.path / "reports"), collection.runs.all()
    assert "reds" in all_routes(filled)
    filled.post("/api/private", json={"columns": ["label"]})
    assert holding(collection.path, "reds") == ["collection.sqlite"]
    assert "reds" not in all_routes(filled) + repr(collection.runs.all())
    assert [run.status for run in collection.runs.all()] == ["withheld"]
    make_public(collection, "label")
    assert (contents(collection.path / "reports"), collection.runs.all()) == (files, runs)
    assert "reds" in filled.get("/api/runs/1/results").text


def test_a_run_comes_back_only_as_far_as_its_columns_are_public(filled, collection):
    run_on(filled, {"list.csv": "id,valuation,title\nw1,SECRET1,Mill 1\nw2,SECRET2,Mill 2\n"})
    reports = collection.path / "reports"
    before = contents(reports)
    for column in ("valuation", "title"):
        morelli.add(collection.path, private=[column], embed=False)
    make_public(collection, "valuation")
    assert holding(reports, "Mill") == []
    make_public(collection, "title")
    assert contents(reports) == before


def test_a_table_that_is_sent_later_does_not_leave_the_column_either(filled, collection, tmp_path):
    morelli.add(collection.path, private=["valuation"], embed=False)
    files = {"works.xlsx": table(tmp_path, "xlsx")} | {f"w{n}.png": png(n) for n in range(6)}
    added(filled, files)
    assert run_on(filled, files)["results"] == 6
    assert holding(collection.path, "SECRET") == ["collection.sqlite"]
    assert "Mill 1" in filled.get("/api/runs/1/catalogue").text


def test_a_removal_reaches_what_is_withheld(filled, collection):
    run_on(filled, {"list.csv": "id,valuation\nw1,SECRET1\nw2,SECRET2\n"})
    morelli.add(collection.path, private=["valuation", "label"], embed=False)
    morelli.remove(collection, "w1")
    assert holding(collection.path, "SECRET1") == holding(collection.path, '"w1"') == []


def test_a_picture_whose_header_has_the_value_is_withheld_and_not_lost(client, collection):
    speckled("red", 1).save(buffer := io.BytesIO(), "JPEG", comment="Insured for SECRET1")
    picture = collection.path / "uploads/1/a.jpg"
    files = {"t.csv": "id,image,valuation\na,a.jpg,SECRET1\n", "a.jpg": buffer.getvalue()}
    added(client, files)
    morelli.add(collection.path, private=["valuation"], embed=False)
    assert holding(collection.path, "SECRET1") == ["collection.sqlite"]
    make_public(collection, "valuation")
    assert picture.read_bytes() == files["a.jpg"]
    added(client, files, private=["valuation"])
    assert holding(collection.path, "SECRET1") == ["collection.sqlite"]
    morelli.remove(collection, "a")
    assert holding(collection.path, "SECRET1") == []


def test_other_reports_go_only_if_they_hold_it(filled, collection, tmp_path):
    reports = collection.path / "reports"
    (reports / ".staging").mkdir(parents=True)
    (reports / ".staging/works.xlsx").write_bytes(table(tmp_path, "xlsx"))
    (reports / "found.html").write_text("<td>w2</td><td>SECRET2</td>")
    (reports / "found.jsonl").write_text('{"id": "w1", "score": 1}\n')
    (reports / "rates.md").write_text("| vote | 0.5 |")
    morelli.add(collection.path, private=["valuation"], embed=False)
    assert holding(reports, "SECRET") == []
    make_public(collection, "valuation")
    morelli.remove(collection, "w1")
    assert [file.name for file in sorted(contents(reports))] == ["found.html", "rates.md"]


@pytest.mark.parametrize("finisher", ["remove", "add", "backup", "info", "server"])
def test_the_next_job_finishes_what_a_kill_left(
    finisher, filled, collection, tmp_path, monkeypatch, command
):
    run_on(filled, {"list.csv": "id,valuation\nw1,SECRET1\nw2,SECRET2\n"})
    with monkeypatch.context() as patch:
        patch.setattr(erasure, "erase_reports", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            morelli.remove(collection, "w1")
    assert holding(collection.path, "SECRET1")
    {
        "remove": lambda: morelli.remove(collection, "w1"),
        "add": lambda: morelli.add(collection.path, embed=False),
        "backup": lambda: morelli.backup(collection, tmp_path / "copy"),
        "info": lambda: command("info", collection.path),
        "server": lambda: filled.get("/"),
    }[finisher]()
    assert holding(tmp_path, "SECRET1") == ["works.csv"]  # the user's own


def test_only_answers_that_drew_on_it_are_withheld_and_they_come_back(collection, write, command):
    model = scripted(lambda *_: "It is worth a fortune.", lambda *_: -1.0)

    def kept(item, **more):
        answer = morelli.ask(collection, item, "What?", model=model, mode="no-retrieval")
        return collection.answers.keep(item, answer.to_dict() | more)

    morelli.add(collection, write("t.csv", "id,title\n1,Mill\n2,Sea\n"), embed=False)
    earlier = kept("1")
    morelli.add(collection, write("t.csv", "id,title,price\n1,Mill,9\n2,Sea,\n"), embed=False)
    drawing, blank = kept("1"), kept("2")
    following = kept("2", after=drawing)
    originals = [collection.answers.get(n) for n in (earlier, drawing, blank, following)]

    assert morelli.add(collection, private=["price"], embed=False).forgotten == {"answers": 2}
    now = [collection.answers.get(kept.id) for kept in originals]
    assert [old == new for old, new in zip(originals, now, strict=True)] == [True, False] * 2
    assert "fortune" not in json.dumps(now[1].answer)
    with TestClient(web.create_app(collection), "http://localhost") as client:
        for address in ("/items/1", f"/answers/{drawing}", f"/api/answers/{drawing}"):
            assert "since been made private" in client.get(address).text
    assert "fortune" in command("show", collection.path, "1", "--private")[1]
    assert "fortune" not in command("show", collection.path, "1", "--json")[1]

    morelli.add(collection, private=["title"], embed=False)
    assert collection.answers.release(["title"]) == 0
    assert collection.answers.release([]) == 4
    assert [collection.answers.get(kept.id) for kept in originals] == originals


def test_a_run_of_answers_withholds_only_those_that_drew_on_it(collection, write):
    morelli.add(collection, write("t.csv", "id,title,price\n1,Mill,9\n2,Sea,\n"), embed=False)
    model = scripted(lambda *_: "It is red.", lambda *_: -1.0)
    assert len(list(morelli.explain_all(collection, None, model=model, mode="no-retrieval"))) == 2
    morelli.add(collection, private=["price"], embed=False)
    (run,) = collection.runs.all()
    assert (run.status, [r.name for r in collection.runs.results(run.id)]) == ("withheld", ["2"])
    make_public(collection, "price")
    assert [(run.status, run.results) for run in collection.runs.all()] == [("done", 2)]


def test_a_label_that_was_checked_earlier_no_longer_downloads(filled):
    key = ended(filled, filled.post("/api/checks", json={"item": "w1", "text": "Mill 1."}))["id"]
    addresses = [f"/api/activities/{key}", f"/api/activities/{key}/label.md"]
    assert all("Mill 1" in filled.get(address).text for address in addresses)
    assert 'value="title"' in filled.get("/files").text
    assert filled.post("/api/private", json={"columns": ["title"]}).is_success
    assert [filled.get(address).status_code for address in addresses] == [404, 404]


def test_a_document_comes_back_with_its_corrected_links_and_answers(collection, write):
    memo = write("memo.txt", "Preface.\fThe Great Mill was lent by SECRET.")
    other, listed = write("more/letter.txt", "Sold by HIDDEN."), write("deed.txt", "A deed.")
    works = write("t.csv", "id,title,document\n1,The Great Mill,\n2,The Quay,deed.txt\n")
    morelli.add(collection, works, memo, other, embed=False)
    morelli.link(collection, "1", "memo.txt", linked=False)
    morelli.link(collection, "2", "memo.txt")
    for cited in (["memo.txt"], ["memo.txt", "letter.txt"]):
        evidence = [{"kind": "passage", "source": name, "text": "Lent."} for name in cited]
        collection.answers.keep("2", {"answer": "Lent.", "evidence": evidence})

    def links():
        found = {n: collection.links.of_item(n) for n in "12"}
        return {n: {link.document.source for link in own} for n, own in found.items()}

    morelli.add(collection, private=["memo.txt", "letter.txt", "deed.txt"], embed=False)
    assert (links(), collection.links.unlinked_from("1")) == ({"1": set(), "2": set()}, [])
    memo.unlink()
    morelli.add(collection, public=["memo.txt", str(listed)], embed=False)
    assert links() == {"1": set(), "2": {"memo.txt", "deed.txt"}}
    assert collection.passages.of_document("memo.txt")[-1].page == 2
    assert ["withheld" in kept.answer for kept in collection.answers.about("2")] == [True, False]
    assert collection.passages.match(["hidden"]) == {}


def test_a_private_document_stays_so_beside_a_public_one_of_its_name(collection, write):
    secret, plain = write("a/memo.txt", "Lent by SECRET."), write("b/memo.txt", "A mill.")
    morelli.add(collection, secret, private=[str(secret)], embed=False)
    morelli.add(collection, plain, embed=False)
    morelli.remove(collection, plain)
    morelli.add(collection, secret, embed=False)
    assert list(collection.documents) == []
    morelli.add(collection, public=["memo.txt"], embed=False)
    assert [p.text for p in collection.passages.of_document("memo.txt")] == ["Lent by SECRET."]


def test_no_vector_of_a_removed_picture_stays_in_the_cache(collection, write):
    files = [write(f"own/{('reds', 'blues')[n % 2]}/w{n}.png", png(n)) for n in range(7)]
    morelli.add(collection, files[0].parents[1], embed=False)
    morelli.remove(collection, "w6")
    morelli.Classifier("vote", k=1).fit(collection).classify(files[6])
    with closing(sqlite3.connect(collection.cache / "vectors.sqlite")) as cache:
        ((vector,),) = cache.execute("SELECT value FROM entries")
    morelli.add(collection, files[6], embed=False)
    morelli.remove(collection, "w6")
    assert holding(collection.path, vector[:32]) == []


@pytest.mark.parametrize("size", [0, 7, 8, 30])
def test_a_file_of_any_size_comes_back_whole(collection, monkeypatch, size):
    monkeypatch.setattr(withheld_files, "PIECE", 8)
    file, withheld = collection.path / "large.fits", collection.withheld_files
    for data in (bytes(range(size)), b"a later state, which is not kept" * 2):
        file.write_bytes(data)
        withheld.keep([file], ["ra"])
    file.unlink()
    withheld.release(["ra"])
    assert (withheld.names(""), file.exists()) == (["large.fits"], False)
    withheld.release([])
    assert (withheld.names(""), file.read_bytes()) == ([], bytes(range(size)))
