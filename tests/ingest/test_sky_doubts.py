"""An RA that may be in hours, and a Dec that may have lost its sign."""

import pytest
from astropy.table import Table

import morelli
from morelli.errors import UsageError
from morelli.estimator.inputs import Inputs
from tests.skies import cutout

BARE = "id,RA,Dec\na,12.0,30.0\nb,12.0001,30.001\n"
SPLIT = "id,RAh,RAm,DEd,DEm\na,12,0,0,30\nb,12,0,-1,30\nc,12,0,0,0\n"


def added(collection, *sources, **options):
    morelli.add(collection, *sources, embed=False, **options)
    return {item.id: item.position for item in collection.items}


def sky(write, name, **cards):
    cutout(**cards).writeto(path := write(name, b""), overwrite=True)
    return path


@pytest.mark.parametrize(
    ("table", "flag"),
    [
        (BARE, "ra_unit"),
        ("id,RAJ2000,DEJ2000\na,12,30\nb,-999,-999\nc,99.99,99.99\nd,nan,nan\n", "ra_unit"),
        ("id;RA;Dec (deg)\na;12,5;30,5\n", "ra_unit"),
        ("id,RA Dec\na,12.5 30.5\n", "ra_unit"),
        (f"{BARE}c,99.0,30\nTotal,24.0001,60.001\n", "ra_unit"),
        (SPLIT, "unsigned_dec"),
        ("id,ra_h,ra_m,dec_d,dec_m\na,12.0,0.0,0.0,30.0\nb,12,0,--,--\n", "unsigned_dec"),
        (SPLIT.replace("\na", "".join(f"\ns{n},12,0,5,1" for n in range(1200)) + "\na"), "unsig"),
    ],
    ids=range(8),
)
def test_a_doubt_changes_nothing_and_names_the_option(collection, write, table, flag):
    sound, doubtful = write("other.csv", "id,title\nx,Sound"), write("t.csv", table)
    with pytest.raises(UsageError, match=flag):
        added(collection, sound, doubtful)
    assert len(collection.items) == 0
    added(collection, sound)
    with pytest.raises(UsageError, match=flag):
        Inputs(collection, [doubtful])


@pytest.mark.parametrize(
    ("unit", "place"),
    [("degrees", (3, 0.5)), ("hours", (45, 0.5)), ("radians", (171.88734, 28.64789))],
)
def test_a_unit_is_given_once(collection, write, unit, place):
    table = write("t.csv", "id,RA,Dec\na,3.0,0.5\n")
    assert added(collection, table, ra_unit=unit)["a"] == pytest.approx(place)
    write("t.csv", "id,RA,Dec\nb,3.0,0.5\na,3.0,0.5\n")
    assert added(collection, table)["b"] == pytest.approx(place)


def test_a_given_unit_outweighs_a_slip_and_leaves_a_table_of_degrees(collection, write):
    hours, degrees = (
        write("t.csv", f"{BARE}c,120.5,30"),
        write("u.csv", "id,RA,Dec\nx,12,1\ny,150,1"),
    )
    places = added(collection, hours, degrees, ra_unit="hours")
    assert (places["a"], places["c"], places["x"]) == ((180, 30), None, (12, 1))


@pytest.mark.parametrize(
    ("side", "place"), [("north", (180, 0.5)), ("south", (180, -0.5)), ("unknown", None)]
)
def test_a_side_is_given_to_the_doubtful_rows_only(collection, write, side, place):
    places = added(collection, write("t.csv", SPLIT), unsigned_dec=side)
    assert places == {"a": place, "b": (180, -1.5), "c": (180, 0)}


@pytest.mark.parametrize(
    ("table", "place"),
    [
        ("id,RA,Dec\na,12,30\n" + "".join(f"{n},1,1\n" for n in range(1500)) + "z,25,1", (12, 30)),
        ("id,name,RA,Dec\na,ILT J120000.0+300000,12.0,30.0", (180, 30)),
        ("id,name,RA,Dec\na,J0048+3000,12.0,30.0", (12, 30)),
        ("id,ra,dec,ra_hms,dec_dms\na,12.0,30.0,12:00:00,+30:00:00", (180, 30)),
        ("id,RA,Dec\na,120000.0,+300000", (180, 30)),
        ("id,name,RAh,RAm,DEd,DEm\na,J1200-0030,12,0,0,30", (180, -0.5)),
        (f"{SPLIT}d,12,0,-0,10", (180, 0.5)),
        (f"{SPLIT}d,12,0,0,-10", (180, 0.5)),
    ],
    ids=range(8),
)
def test_the_rest_of_the_table_settles_it(collection, write, table, place):
    assert added(collection, write("t.csv", table))["a"] == pytest.approx(place)


@pytest.mark.parametrize("ra", [180, 12])
def test_a_mosaic_settles_the_unit(collection, write, ra):
    mosaic = sky(write, "field.fits", CRVAL1=ra)
    places = added(collection, write("t.csv", BARE), mosaic=mosaic, size=30)
    assert places["a"] == pytest.approx((ra, 30))


def test_a_mosaic_settles_the_sign(collection, write):
    mosaic = sky(write, "field.fits", CRVAL2=-0.5)
    places = added(collection, write("t.csv", SPLIT), mosaic=mosaic, size=30)
    assert places["a"] == (180, -0.5)


def test_a_row_s_own_file_settles_the_unit(collection, write):
    sky(write, "one.fits")
    table = write("t.csv", "id,image,RA,Dec\na,one.fits,12.0,30.0")
    assert added(collection, table)["a"] == pytest.approx((180, 30))


def test_integers_of_a_fits_table_have_no_minus_zero(collection, write):
    table = Table({"id": ["a"], "RAh": [12], "RAm": [0], "DEd": [0], "DEm": [30]})
    table.write(path := write("t.fits", b""), overwrite=True)
    with pytest.raises(UsageError, match="DEd has a 0 with no sign"):
        added(collection, path)
