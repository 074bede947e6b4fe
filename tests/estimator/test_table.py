"""Catalogues as other programs read them."""

import pytest
from astropy.io import fits, votable
from astropy.io.votable.ucd import check_ucd
from astropy.table import Column, Table

from morelli.astronomy.measurements import Measurements
from morelli.catalogue.prediction import Prediction
from morelli.estimator.inputs import Inputs
from morelli.estimator.table import COLUMNS, SourceColumns, names_beside, save_predictions
from morelli.ingest import Reading
from morelli.ingest.tables import read_tables
from tests import skies

NAME = "Åström \\u0041 🔭"


@pytest.fixture
def saved(tmp_path):
    given = Table({"name": [NAME], "RA": [186.6], "DEC": [2.3], "b": [64.4], "B": [13.1]})
    given["Total_flux"] = Column([0.2], unit="Jy", description="Flux", meta={"ucd": "phot.flux"})
    given.meta.update(RADESYS="FK4", EQUINOX=1950.0)
    given.write(table := tmp_path / "in.ecsv")
    source, cells = SourceColumns(), {name: str(given[name][0]) for name in given.colnames}
    source.note(NAME, cells)
    found = Measurements(total_flux=200.0, total_flux_error=1.5)
    row = Prediction(NAME, ra=187.3, dec=2.1, measurements=found, row=0, columns=cells)

    def save(suffix):
        out, optional = tmp_path / f"out{suffix}", ["ra", "dec", "measurements"]
        save_predictions(
            out, [row], source=source, table=table, classes=["a", "A"], optional=optional
        )
        return out

    return save


def test_a_fits_table_says_what_each_column_is_under_a_name_of_its_own(saved):
    with fits.open(saved(".fits")) as hdus:
        hdus.verify("exception")
        header, data = hdus[1].header, hdus[1].data
        numbers = {name.upper(): n for n, name in enumerate(data.names, start=1)}
        assert len(numbers) == len(data.names)
        assert (data["TOTAL_FLUX"][0], data["TOTAL_FLUX_INPUT"][0]) == (200, 0.2)

    def said(name, *keys):
        return [header.get(f"{key}{numbers[name]}") for key in keys]

    assert said("TOTAL_FLUX_INPUT", "TUCD", "TCOMM", "TUNIT") == ["phot.flux", "Flux", "Jy"]
    assert said("TOTAL_FLUX", "TUCD", "TCOMM") == ["phot.flux.density", "total flux"]
    assert (header["RADESYS"], header.get("EQUINOX")) == ("ICRS", None)
    assert said("RA_INPUT", "RADE", "EQUI") == ["FK4", 1950]


def test_text_in_fits_is_ascii(saved):
    assert Table.read(saved(".fits"))["name"][0] == r"\u00c5str\u00f6m \u005cu0041 \U0001f52d"


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv"])
def test_texts_frames_and_meanings_are_read_back(saved, suffix):
    (table,) = read_tables(saved(suffix), Reading())
    cells = next(table.cells())
    assert (cells["id"], cells["name"]) == (NAME, NAME)
    assert (table.frame("ra")[0], table.frame("RA_input")) == ("ICRS", ("FK4", 1950))
    assert table.ucds["total_flux_error"] == "stat.error;phot.flux.density"


def test_each_of_our_columns_has_a_ucd_of_the_ivoas_words(saved):
    assert [c.name for c in COLUMNS if not check_ucd(c.ucd, check_controlled_vocabulary=True)] == []
    fields = votable.parse_single_table(saved(".vot")).fields
    assert {f.name for f in fields if not f.ucd} == {"name", "RA_input", "DEC_input", "b", "B"}


def test_a_row_of_dashes_is_no_source_and_decimal_commas_are_numbers(collection, write, tmp_path):
    skies.cutout(side=21).writeto(mosaic := tmp_path / "m.fits")
    table = write("t.csv", "RA;DEC;flux\n-;-;-\n180,0;30,0;20,5\n;;1,25\n")
    inputs = Inputs(collection, [table], Reading(mosaic=mosaic, size=18))
    found = [(entry.position, entry.row.cells["flux"]) for entry in inputs.entries([])]
    assert found == [((180, 30), "20.5"), (None, "1.25")]
    assert (inputs.columns.kind("flux"), len(inputs.skipped)) == (float, 1)


def test_a_catalogue_that_is_classified_again_loses_no_column():
    names = names_beside(["ra"], ["ra", "RA_input", "Ra"], suffix="_input")
    assert list(names.values()) == ["ra_input_input", "RA_input", "Ra_input_input_input"]
