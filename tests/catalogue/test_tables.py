"""The user's rows and columns, in and out again."""

import csv
import json

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits, votable
from astropy.table import Table
from astropy.time import Time

import morelli
from morelli import Classifier
from morelli.ingest import Reading
from morelli.ingest.tables import read_tables
from tests.catalogue.fields import said

pytestmark = pytest.mark.xdist_group("catalogues")


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv"])
def test_the_catalogue_keeps_the_users_columns_and_says_what_made_it(finder, sky, tmp_path, suffix):
    given = Table.read(sky / "catalogue.fits")
    finder.stream(sky / "catalogue.fits", mosaic=sky / "mosaic.fits").save(
        out := tmp_path / f"out{suffix}"
    )
    written = Table.read(out)
    for name in ("Source_Name", "RA_input", "DEC_input", "Gaia"):
        assert list(written[name]) == list(given[name.removesuffix("_input")])
    assert (written["Flux"].unit, written["Flux"].dtype.itemsize) == ("mJy", 4)
    assert written["Flux"].tolist() == [None, *given["Flux"][1:]]
    assert (written["novelty_input"][0], written["novelty"].dtype.kind) == ("=theirs", "f")
    assert [str(written[name].unit) for name in ("total_flux", "size")] == ["mJy", "arcsec"]
    about = written.meta
    if suffix == ".vot":
        about = {info.name: info.value for info in votable.parse_single_table(out).infos}
    assert about["MODEL"].startswith("finder: tuned@")
    assert json.loads(about["SETTINGS"])["positions"] == "rough"


@pytest.mark.parametrize("suffix", [".csv", ".fits"])
def test_every_row_is_written_whatever_its_id_and_position(finder, sky, tmp_path, suffix):
    table = Table(Table.read(sky / "catalogue.fits")[[0, 1, 2, 6, 3, 7]], masked=True)
    table["Source_Name"] = ["a", "a", "a", "a", "", "b"]
    table["RA"].mask[2], table["DEC"][5] = True, -40
    table.write(given := tmp_path / f"in{suffix}")
    result = finder.classify(given, mosaic=sky / "mosaic.fits")
    result.save(tmp_path / f"out{suffix}")
    written = Table.read(tmp_path / f"out{suffix}")
    assert list(written["id"]) == ["a", "a", "a", "a", "in-row-5", "b"]
    assert list(written["Gaia"]) == list(table["Gaia"])
    found = result.predictions
    outcomes = ["FR-I", "FR-II", "no position", "unresolved", "FR-II", "no image"]
    assert [(p.row, p.label or p.outcome) for p in found] == list(enumerate(outcomes))
    assert ("RA" in found[2].warnings[0], "outside" in found[5].warnings[0]) == (True, True)
    cut_at = {r.prediction.row: r.radio_map.given[0] for r in result.reasons("a")}
    assert cut_at == pytest.approx({row: table["RA"][row] for row in (0, 1, 3)})
    assert [reasons.prediction.row for reasons in result.reasons(found[3])] == [3]


def test_a_spreadsheet_keeps_them_as_text(result, tmp_path):
    result.save(tmp_path / "out.csv")
    second = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))[1]
    assert (second["Gaia"], second["Flux"]) == (str(2**60 + 1), "0.25")
    assert second["novelty_input"] == "'=theirs"


def test_a_private_column_is_not_written_out(survey, new, write, tmp_path):
    morelli.add(survey, write("own.csv", "id,price\nx,1"), private=["price"])
    table = write("new/t.csv", "id,image,price,room\na,red.png,900000,12")
    Classifier("vote").fit(survey).classify(table).save(tmp_path / "out.jsonl")
    written = json.loads((tmp_path / "out.jsonl").read_text())
    assert written["columns"] == {"id": "a", "image": "red.png", "room": "12"}


def test_b1950_positions_find_their_sources_and_keep_their_frame(finder, result, sky, tmp_path):
    table = Table.read(sky / "catalogue.fits")["Source_Name", "RA", "DEC"]
    old = SkyCoord(table["RA"], table["DEC"]).fk4
    table["RA"], table["DEC"], table.meta["EQUINOX"] = old.ra, old.dec, 1950.0
    table.write(tmp_path / "old.fits")
    found = finder.classify(tmp_path / "old.fits", mosaic=sky / "mosaic.fits")
    assert [p.label for p in found.predictions] == [p.label for p in result.predictions]
    found.save(tmp_path / "old.vot")
    document = votable.parse(tmp_path / "old.vot")
    frames = {system.ID: system.system for system in document.iter_coosys()}
    columns = {field.name: field.ref for field in document.get_first_table().fields}
    assert (frames[columns["RA_input"]], frames[columns["ra"]]) == ("eq_FK4", "ICRS")


def test_tables_and_mosaics_in_memory_give_what_their_files_do(finder, result, sky):
    table = Table.read(sky / "catalogue.fits")
    placed = Table({"name": table["Source_Name"], "where": SkyCoord(table["RA"], table["DEC"])})
    with fits.open(sky / "mosaic.fits") as hdus:
        assert said(finder.classify(table, mosaic=hdus[0])) == said(result)
        assert said(finder.classify(placed, mosaic=hdus)) == said(result)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_spreadsheets_cells_come_back_as_they_were(survey, new, write, tmp_path, suffix):
    rows = "key,image,id,row,code,Dec2\na,red.png,7,,1.10,+29:59:59.3\nb,blue.png,8,,1.1,-1:02:03"
    result = (
        Classifier("vote").fit(survey).classify(write("new/t.csv", rows), columns={"id": "key"})
    )
    result.save(out := tmp_path / f"out{suffix}")
    first = next(iter(read_tables(out, Reading())[0])).cells
    assert [first.get(name, "") for name in ("id_input", "row", "code", "Dec2")] == [
        "7",
        "",
        "1.10",
        "+29:59:59.3",
    ]


@pytest.mark.filterwarnings("ignore::astropy.io.votable.exceptions.W03")  # of the name Größe
@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv"])
def test_columns_of_any_type_and_two_frames_are_written_and_read_back(
    finder, sky, tmp_path, suffix
):
    given = Table.read(sky / "catalogue.fits")[:2]
    old = SkyCoord(given["RA"], given["DEC"]).fk4
    table = Table({"name": np.array(["Åström", "b"], dtype=object), "RA1950": old.ra.deg})
    table["RAJ2000"], table["DEJ2000"], table["Größe"] = given["RA"], given["DEC"], [1, 2]
    document = votable.from_table(table)
    frames = (votable.tree.CooSys(ID=name, system=name) for name in ("eq_FK4", "eq_FK5"))
    document.resources[0].coordinate_systems.extend(frames)
    for field in document.get_first_table().fields[1:4]:
        field.ref = "eq_FK4" if "1950" in field.name else "eq_FK5"
    document.to_xml(str(tmp_path / "in.vot"))
    finder.stream(tmp_path / "in.vot", mosaic=sky / "mosaic.fits").save(tmp_path / f"out{suffix}")
    again = finder.classify(tmp_path / f"out{suffix}", mosaic=sky / "mosaic.fits").predictions
    assert [(p.id, p.label) for p in again] == [("Åström", "FR-I"), ("b", "FR-II")]
    odd = Table({"RA": given["RA"], "DEC": given["DEC"], "seen": Time([5e4, 6e4], format="mjd")})
    odd["flag"], odd["big"] = np.array([1, 2], "i1"), np.array([1, 2**63 + 1], "u8")
    finder.stream(odd, mosaic=sky / "mosaic.fits").save(tmp_path / f"odd{suffix}")
    assert str(Table.read(tmp_path / f"odd{suffix}")["big"][1]) == str(2**63 + 1)
