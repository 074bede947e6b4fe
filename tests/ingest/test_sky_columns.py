"""Positions in every frame, unit and spelling."""

import pytest
from astropy.coordinates import SkyCoord

from morelli.astronomy.frames import to_icrs
from morelli.ingest import Reading, find

HERE = (150.02, 2.02)
SOUTH = (187.5, -0.5)
# 3C 273, as published in each frame.
QUASAR = (187.27792, 2.05239)


def place(write, header, row, **options):
    found = find([write("t.csv", f"id,{header}\na,{row}\n")], Reading(**options))
    return found.entries[0].position, " ".join(found.layouts[0].notes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("RA (hours),Dec (deg)", "12.5,-0.5", SOUTH),
        ("RA_h,Dec_deg", "12.5,-0.5", SOUTH),
        ("RA[deg],Dec[deg]", "150.02,2.02", HERE),
        ("RAdeg,DEdeg", "150.02,2.02", HERE),
        ("raMean,decMean", "150.02,2.02", HERE),
        ("s_ra,s_dec", "150.02,2.02", HERE),
        ("Right Ascension (°),Declination (°)", "150.02,2.02", HERE),
        ("ALPHAWIN_J2000,DELTAWIN_J2000", "150.02,2.02", HERE),
        ("ra_rad,dec_rad", "3.272492,-0.0087266", SOUTH),
        ("R.A.,Decl.", "10:00:04.8,+02:01:12", HERE),
        ("RA (J2000.0),Dec (J2000.0)", "10 00 04.8,02 01 12", HERE),
        ("RA (h:m:s),Dec (d:m:s)", "12:30,-00:30", SOUTH),
        ("RA,Dec", "10ʰ00ᵐ04ˢ.8,+02°01′12″", HERE),
        ("RA,Dec", "12h 30m 00s,− 0º 30' 00''", SOUTH),
        ("RA,Dec", "10:00:04.8,+02.01.12.0", HERE),
        ("RA,Dec", "100004.8,+020112", HERE),
        ("RA,Dec", "150d01m12s,2.02°", HERE),
        ("RA (hhmmss),Dec (ddmmss)", "123000,-3000", SOUTH),
        ("RAh,RAm,RAs,DE-,DEd,DEm,DEs", "12,30,0,-,0,30,0", SOUTH),
        ("RAh,RAm,RAs,DE-,DEd,DEm,DEs", "10,0,4.8,,2,1,12", HERE),
        ("ra_h,ra_m,ra_s,dec_d,dec_m,dec_s", "12,30,0,-00,30,0", SOUTH),
        ("RA_hr,RA_min,Dec_sign,Dec_deg,Dec_min", "12,30,-,0,30", SOUTH),
        ("coordinates", "12 30 00 -00 30 00", SOUTH),
        ("coords", "J100004.8+020112", HERE),
        ("RA Dec", "150.02 2.02", HERE),
        ("Position (J2000)", '"10:00:04.8, +02:01:12"', HERE),
        ("RA_B1950,Dec_B1950", "12:26:33.246,+02:19:43.29", QUASAR),
        ("RAB1950,DEB1950", "186.638525,2.328692", QUASAR),
        ("RA (1950),Dec", "186.638525,2.328692", QUASAR),
        ("RA,Dec,Equinox", "186.638525,2.328692,B1950", QUASAR),
        ("GLON,GLAT", "289.95088,64.35998", QUASAR),
        ("l,b", "289.95088,64.35998", QUASAR),
        ("Galactic longitude,Galactic latitude", "289.95088,64.35998", QUASAR),
        ("ecl_lon,ecl_lat", "90,0", (90, 23.43928)),
        ("RA1950,DE1950,GLON,GLAT,RAJ2000,DEJ2000", "1,1,2,2,150.02,2.02", HERE),
        ("E_RA,E_DEC,pmRA,pmDE,RA_host,Dec_host,RA,DEC", "1,1,2,2,3,3,150.02,2.02", HERE),
        ("RA,Dec,RA_min,RA_max,Dec_min,Dec_max", "45,2,44,46,1,3", (45, 2)),
        ("optRA,optDec", "150.02,2.02", HERE),
    ],
)
def test_a_position_is_read_as_its_header_says(write, header, row, expected):
    assert place(write, header, row)[0] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("E_RA,E_DEC", "0.1,0.1"),
        ("ra_pix,dec_pix", "10,20"),
        ("delta_ra,delta_dec", "1,2"),
        ("longitude,latitude", "4.89,52.37"),
        ("coordinates", '"52.37, 4.89"'),
        ("L,B,H", "30.5,20,10"),
        ("RA,Dec", "10:75:00,2:00:00"),
    ],
)
def test_what_is_no_sky_position_is_not_taken_for_one(write, header, row):
    assert place(write, header, row)[0] is None


@pytest.mark.parametrize(
    ("header", "row", "ra", "dec", "expected"),
    [
        ("x (hours),y", "12.5,-0.5", "x (hours)", "y", SOUTH),
        ("RA,Dec,GLON,GLAT", "1,1,289.95088,64.35998", "GLON", "GLAT", QUASAR),
        ("RAh,RAm,DE-,DEd,DEm", "12,30,-,0,30", "RAh", "DEd", SOUTH),
        ("IAU", "NVSS J100004.8+020112", "IAU", "IAU", HERE),
    ],
)
def test_mapped_columns_are_converted_too(write, header, row, ra, dec, expected):
    position, _ = place(write, header, row, columns={"ra": ra, "dec": dec})
    assert position == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("header", "row", "said"),
    [
        ("l,b", "10,2", 'columns={"ra": "-"'),
        ("opt_ra,opt_dec,ir_ra,ir_dec", "50,2,50,2", "not from ir_ra. columns="),
    ],
)
def test_a_doubt_is_said(write, header, row, said):
    assert said in place(write, header, row)[1]


@pytest.mark.parametrize(
    ("frame", "arguments"),
    [
        (("FK4", 1950), {"frame": "fk4"}),
        (("FK5", 1975), {"frame": "fk5", "equinox": "J1975"}),
        (("supergalactic", 2000), {"frame": "supergalactic"}),
    ],
)
def test_conversion_agrees_with_astropy_to_a_milliarcsecond(frame, arguments):
    for position in ((0.1, -0.3), (123, 45), (300, -89.9)):
        ours = SkyCoord(*to_icrs(*position, frame), unit="deg")
        assert ours.separation(SkyCoord(*position, unit="deg", **arguments).icrs).mas < 1
