"""Catalogues as archives and source finders write them."""

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Table

from morelli.catalogue.prediction import Prediction
from morelli.estimator.table import SourceColumns, save_predictions
from morelli.ingest import Reading, find
from morelli.ingest.tables import is_table, read_tables
from morelli.sheets import write_table

SOUTH = pytest.approx((187.5, -0.5), abs=2e-4)
QUASAR = pytest.approx((187.27792, 2.05239), abs=2e-4)  # 3C 273
OLD = (186.638525, 2.328692)  # the same, in B1950

PYBDSF = """# Gaussian list for field.fits
# Reference frequency of the detection ("ch0") image: 1.4e+09 Hz
# Equinox : 2000.0

# Gaus_id Isl_id Source_id RA E_RA DEC E_DEC flux
   7 0 0 187.5 0.1 -0.5 0.1 3.5
   8 0 0 10.0 0.1 1.0 0.1 nan
"""
SELAVY = """\
#  island_id component_id ra_hms_cont dec_dms_cont ra_deg_cont dec_deg_cont  flux   comment
#         --           --                                [deg]        [deg] [mJy]
    island_1            7  12:30:00.0    -00:30:00  187.500000    -0.500000   3.5
    island_1            8  00:40:00.0    +01:00:00   10.000000     1.000000    -- two words
"""
DUCHAMP = """# Total number of detections = 2
# ------------------------------------------------------
#  ObjID         RA       DEC       RA      DEC     flux
#                                [deg]    [deg]    [mJy]
# ------------------------------------------------------
       7 12:30:00.0 -00:30:00 187.5000  -0.5000      3.5
       8 00:40:00.0 +01:00:00  10.0000   1.0000
"""
SEXTRACTOR = """#   1 NUMBER          Running object number
#   2 X_IMAGE         Object position along x                 [pixel]
#   3 ALPHA_J2000     Right ascension of barycenter (J2000)   [deg]
#   4 DELTA_J2000     Declination of barycenter (J2000)       [deg]
#   5 flux            Flux                                    [mJy]
  7 10.0 187.5 -0.5 3.5
"""
IPAC = """\\catalog = made up
| id  |  ra    |  dec   | flux   |
| int | double | double | double |
|     |  deg   |  deg   | mJy    |
| null| null   | null   | null   |
    7    187.5     -0.5      3.5
    8     10.0      1.0     null
"""
RULE = "-" * 80
CDS_COLUMNS = f"""Byte-by-byte Description of file: t.dat
{RULE}
   Bytes Format Units  Label  Explanations
{RULE}
   1-  2 I2     ---    ID     Number
   4-  5 I2     h      RAh    Hour of Right Ascension (J2000)
   7-  8 I2     min    RAm    Minute of Right Ascension (J2000)
      10 A1     ---    DE-    Sign of the Declination (J2000)
  11- 12 I2     deg    DEd    Degree of Declination (J2000)
  14- 15 I2     arcmin DEm    Arcminute of Declination (J2000)
  17- 20 F4.1   mJy    flux   ?=-9.9 Flux density
{RULE}
"""
CDS_ROWS = " 7 12 30 -00 30  3.5\n 8 00 40 +01 00 -9.9\n"
VIZIER = """#Coosys\tJ2000:\teq_FK5 J2000
#Table\tX_1_main:
#Name: X/1/main
#Column\tSRV\t(I2)\tNumber\t[ucd=meta.id;meta.main]
SRV~RAJ2000~DEJ2000~flux
 ~"h:m:s"~"d:m:s"~mJy
--~--------~---------~----
 7~12 30 00~-00 30 00~ 3.5
 8~00 40 00~+01 00 00~
"""
TEXTS = {
    "pybdsf.gaul": PYBDSF,
    "pybdsf.csv": PYBDSF.split("\n\n")[0] + "\n\n# Source_id, RA, DEC, flux\n7, 187.5, -0.5, 3.5\n",
    "selavy.txt": SELAVY,
    "duchamp.txt": DUCHAMP,
    "sextractor.cat": SEXTRACTOR,
    "ipac.tbl": IPAC,
    "mrt.txt": f"Title: Made up\n{'=' * 80}\n{CDS_COLUMNS}{CDS_ROWS}",
    "asu.tsv": VIZIER.replace("~", "\t"),
    "semicolons.tsv": VIZIER.replace("~", ";"),
    "bars.txt": VIZIER.replace("~", "|"),
    "units.csv": "id,RA,Dec,flux\n,h,deg,mJy\n7,12.5,-0.5,3.5\n",
    "topcat.txt": '# id field RA Dec flux\n 7 "a b" 187.5 -0.5 3.5\n 8 c 10 1 ""\n',
    "spaced.txt": "\ufeff# id field RA (deg) Dec (deg) flux\r\n7 Å 187.5 -0.5 3.5\r\n",
    "spaced.cat": "# RA and Dec in degrees\n# Columns: id ra dec flux\n7 187.5 -0.5 3.5\n",
    "spaced.dat": "id RA Dec flux\n7 12 30 00 -00 30 00 3.5\n",
    "ruled.txt": "id field RA    Dec  flux\n-- ----- ----- ---- ----\n 7 a b   187.5 -0.5  3.5\n",
}
WITHOUT_UNITS = ("pybdsf", "topcat", "spaced", "ruled")


@pytest.mark.slow
@pytest.mark.parametrize("name", TEXTS)
def test_catalogue_text_is_a_table_without_being_told(write, name):
    found = find([path := write(name, TEXTS[name])])
    first, *rest = found.entries
    assert (first.id, first.position, first.metadata["flux"]) == ("7", SOUTH, "3.5")
    assert [(e.id, "flux" in e.metadata) for e in rest] in ([], [("8", False)])
    assert not found.skipped
    unit = read_tables(path, Reading())[0].units.get("flux")
    assert unit == (None if name.startswith(WITHOUT_UNITS) else "mJy")


def test_a_cds_table_is_read_by_its_readme(write):
    write("ReadMe", CDS_COLUMNS)
    assert find([write("t.dat", CDS_ROWS)]).entries[0].position == SOUTH


@pytest.mark.parametrize(
    "text",
    [
        "# The Mill\nBuilt here\nlong ago\n",
        "We give RA and Dec below.\nThey were measured in 1999 twice.\n",
        "| Room | Work |\n|---|---|\n| 1 | Mill |\n\nThe rooms are closed.\n",
    ],
)
def test_prose_stays_a_document(write, text):
    assert not is_table(write("notes.txt", text))


def test_a_row_that_does_not_fit_is_named_and_the_equinox_is_heeded(write):
    text = "# Equinox : 1950.0\n# Source_id RA DEC\n0 {} {}\n1 2 3 4\n2 3 4\n".format(*OLD)
    found = find([write("a.srl", text)])
    assert found.entries[0].position == QUASAR
    assert "line 4" in str(found.skipped[0])


def test_each_table_from_vizier_is_read_or_named(write):
    second = "#Name: X/1/old\n#Column\tRA\t(F9.5)\tRight ascension (B1950)\nName~RA~DE\n~deg~deg\n"
    second += "--~--~--\nq~{}~{}\n\n#Name: X/1/refs\nRef~Text\n~\n--~--\n1~A book\n".format(*OLD)
    path = write("asu.tsv", f"{VIZIER}\n{second}".replace("~", "\t"))
    found = find([path])
    assert [e.id for e in found.entries] == ["7", "8", "q"]
    assert found.entries[2].position == QUASAR
    assert "unread: X/1/refs" in found.layouts[0].notes[0]
    assert [e.id for e in find([path], Reading(sheet="old")).entries] == ["q"]


def resource(name, system, fields, row, inner=""):
    columns = "".join(f'<FIELD datatype="double" {field}/>' for field in fields)
    cells = "".join(f"<TD>{cell}</TD>" for cell in (name, *row))
    return (
        f'<RESOURCE><COOSYS ID="c{name}" {system}/><TABLE name="{name}">'
        f'<FIELD name="ID" datatype="char" arraysize="*"/>{columns}'
        f"<DATA><TABLEDATA><TR>{cells}</TR></TABLEDATA></DATA></TABLE>{inner}</RESOURCE>"
    )


def test_nested_tables_of_a_votable_each_have_their_frame_and_units(write):
    radians = [f'name="{n}" unit="rad" ucd="pos.eq.{u}"' for n, u in (("x", "ra"), ("y", "dec"))]
    galactic = ['name="lon" ref="cc"', 'name="lat" ref="cc"']
    inner = resource("b", 'system="ICRS"', radians, (3.272492, -0.0087266))
    inner += resource("c", 'system="galactic"', galactic, (289.95088, 64.35998))
    outer = resource("a", 'system="eq_FK4"', ['name="RA"', 'name="Dec"'], OLD, inner)
    path = write("t.xml", f'<?xml version="1.0"?><VOTABLE version="1.3">{outer}</VOTABLE>')
    assert {e.id: e.position for e in find([path]).entries} == {
        "a": QUASAR,
        "b": SOUTH,
        "c": QUASAR,
    }
    assert [table.sheet for table in read_tables(path, Reading(sheet="B"))] == ["b"]
    assert "It has a, b, c" in find([path], Reading(sheet="d")).skipped[0].reason


def hdu(name, **columns):
    return fits.BinTableHDU(Table({key: [value] for key, value in columns.items()}), name=name)


def test_an_ldac_catalogue_is_read_past_its_header_table(tmp_path):
    objects = hdu("LDAC_OBJECTS", NUMBER=7, ALPHA_J2000=187.5, DELTA_J2000=-0.5)
    hdus = [fits.PrimaryHDU(), hdu("LDAC_IMHEAD", card="END"), objects]
    fits.HDUList(hdus).writeto(path := tmp_path / "test.cat")
    found = find([path])
    assert [(e.id, e.position) for e in found.entries] == [("7", SOUTH)]
    assert "LDAC_IMHEAD" in found.layouts[0].notes[0]


def test_a_table_beside_an_image_is_read_by_its_name(tmp_path):
    image = fits.PrimaryHDU(np.eye(3), fits.Header({"EQUINOX": 1950.0}))
    fits.HDUList([image, hdu("CAT", RA=OLD[0], DEC=OLD[1])]).writeto(path := tmp_path / "a.fits")
    assert (is_table(path), is_table(path, "cat")) == (False, True)
    (table,) = read_tables(path, Reading(sheet="cat"))
    assert (table.frame("RA"), table.notes) == (("FK4", 1950), ["Left unread: HDU 0 (an image)."])


def test_an_id_that_repeats_is_not_fixed(write):
    path = write("a.gaul", PYBDSF.replace("   8 ", "   7 "))
    assert read_tables(path, Reading())[0].fixed == {}


def test_a_skycoord_column_gives_positions(tmp_path):
    table = Table({"id": ["a"], "coord": SkyCoord([OLD[0]], [OLD[1]], unit="deg", frame="fk4")})
    table.write(path := tmp_path / "t.ecsv")
    assert find([path]).entries[0].position == QUASAR


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv"])
def test_units_are_written_and_come_from_the_source_catalogue(write, tmp_path, suffix):
    source, cells = SourceColumns(), {"flux": "3.5", "RAJ2000": "12 30 00"}
    source.note("7", cells)
    table = write("a.tsv", TEXTS["asu.tsv"])
    out = tmp_path / f"out{suffix}"
    save_predictions(out, [Prediction("7", columns=cells)], source=source, table=table)
    assert read_tables(out, Reading())[0].units["flux"] == "mJy"
    columns = dict.fromkeys(("ra", "dec", "peak"), float)
    write_table(out, columns, [dict.fromkeys(columns, 1.0)], units={"peak": "mJy/beam"})
    assert read_tables(out, Reading())[0].units == {"ra": "deg", "dec": "deg", "peak": "mJy/beam"}
    assert b"ICRS" in out.read_bytes()
