"""The quick ways of cutting and measuring give what astropy's general ones do."""

import io
from contextlib import closing

import numpy as np
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.stats import sigma_clipped_stats
from astropy.wcs import WCS

from morelli.astronomy.emission import RadioMap
from morelli.astronomy.fits import copy_astropy_image, recentred
from morelli.astronomy.measurements import measure
from morelli.astronomy.mosaic import Mosaic
from morelli.astronomy.noise import clipped_statistics
from morelli.astronomy.plane import Plane
from morelli.astronomy.projection import Projection, position_angle
from morelli.astronomy.sky import unpacked
from morelli.errors import InputError
from morelli.ingest import Loader, Reading
from morelli.ingest.entries import Cutout
from tests import skies

CUBE = np.arange(1, 2401).reshape(2, 30, 40)


def cut(path, x, y):
    with closing(Mosaic(path, Plane(index=(1,)), 5 * skies.PIXEL)) as mosaic:
        ra, dec = map(float, WCS(skies.header((30, 40))).pixel_to_world_values(x, y))
        return fits.getdata(io.BytesIO(mosaic.cut(mosaic.locate(ra, dec)[1], ra, dec)))


@pytest.mark.parametrize("name", ["m.fits", "m.fits.gz"])
@pytest.mark.parametrize("kind", ["f4", "f8", "i2", "u2", "i4"])
def test_a_cutout_holds_the_pixels_about_its_place(tmp_path, name, kind):
    image = fits.ImageHDU(CUBE.astype(kind), skies.header((30, 40)))
    fits.HDUList([fits.PrimaryHDU(), image]).writeto(tmp_path / name)
    assert (cut(tmp_path / name, 20, 10) == CUBE[1, 8:13, 18:23]).all()
    corner = cut(tmp_path / name, 39, 29)
    assert (corner[:3, :3] == CUBE[1, 27:, 37:]).all()
    assert np.isnan(corner).sum() == 25 - 9


def test_a_cutout_may_have_a_width_of_its_own(tmp_path):
    skies.cutout(side=41).writeto(path := tmp_path / "m.fits")
    with Loader(Reading(mosaic=path, size=18)) as loader:
        copies = [loader.load(Cutout(180, 30, width=width)) for width in (None, 54)]
    assert [unpacked(copy.data)[1].shape for copy in copies] == [(10, 10), (30, 30)]


def far_double(axes, reference, place):
    """Of 200 mJy and 60″, at a position angle of 70° in ICRS, far from the reference point."""
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.cdelt = axes, reference, np.array([-1.8, 1.8]) / 3600
    wcs.wcs.crpix = 80.3 - np.array(wcs.world_to_pixel_values(*place))
    sky, host = wcs.pixel_to_world(*np.indices((161, 161))[::-1]), wcs.pixel_to_world(80, 80)
    lobes = host.icrs.directional_offset_by([70, 250] * u.deg, 30 * u.arcsec)
    gaps = np.array([lobe.separation(sky).arcsec for lobe in lobes.transform_to(host)])
    pixels = 0.1 * np.exp(-4 * np.log(2) * (gaps / skies.BEAM) ** 2).sum(axis=0)
    header = wcs.to_header()
    header.update(BUNIT="Jy/beam", BMAJ=skies.BEAM / 3600)
    return fits.PrimaryHDU(pixels + skies.noise(pixels.shape), header), host.icrs


@pytest.mark.parametrize(
    ("axes", "reference", "place"),
    [
        (("RA---CAR", "DEC--CAR"), (180, 0), (185, -60)),
        (("GLON-CAR", "GLAT-CAR"), (0, 0), (0, -30)),
        (("DEC--TAN", "RA---TAN"), (30, 180), (45, 197)),
        (("RA---TAN", "DEC--TAN"), (180, 30), (197, 45)),
        (("RA---SIN", "DEC--SIN"), (180, 30), (197, 45)),
        (("RA---ZEA", "DEC--ZEA"), (0, -90), (40, -50)),
    ],
)
def test_a_source_is_measured_at_its_own_pixel_scale(tmp_path, axes, reference, place):
    hdu, host = far_double(axes, reference, place)
    hdu.writeto(path := tmp_path / "m.fits")
    with Loader(Reading(mosaic=path, size=110)) as loader:
        copies = loader.load(Cutout(float(host.ra.deg), float(host.dec.deg))), loader.load(path)
    for radio_map in (RadioMap.of_fits(copy.data) for copy in copies):
        found = measure(radio_map, radio_map.position, radio_map.islands, radius=50)
        assert (found.total_flux, found.noise) == (
            pytest.approx(200, rel=0.015),
            pytest.approx(0.15, rel=0.15),
        )
        assert (found.size, found.position_angle) == pytest.approx((60, 70), abs=2)
        assert SkyCoord(found.centre_ra, found.centre_dec, unit="deg").separation(host).arcsec < 0.1


def test_a_resampled_cutout_is_blank_past_the_edge_and_in_a_border_of_zeros(tmp_path):
    hdu, host = far_double(("RA---CAR", "DEC--CAR"), (180, 0), (185, -60))
    hdu.data[120:] = 0
    hdu.writeto(path := tmp_path / "m.fits")
    with Loader(Reading(mosaic=path, size=180)) as loader:
        header, pixels = unpacked(loader.load(Cutout(float(host.ra.deg), float(host.dec.deg))).data)
    rows, columns = np.isfinite(pixels[:, 50]).sum(), np.isfinite(pixels[50]).sum()
    assert (header["EDGE"], pixels.shape, rows, columns) == (True, (100, 100), 90, 81)


def test_a_mosaic_that_is_cut_short_says_so(tmp_path):
    fits.writeto(path := tmp_path / "m.fits", CUBE.astype("f4"), skies.header((30, 40)))
    path.write_bytes(path.read_bytes()[: 2880 + 4 * 1500])
    with pytest.raises(InputError, match="cannot be read as a FITS mosaic"):
        cut(path, 20, 20)


@pytest.mark.parametrize("seed", range(24))
def test_the_noise_is_astropys_to_the_last_digit(seed):
    random = np.random.default_rng(seed)
    values = random.standard_t([1, 3, 50][seed % 3], size=[1, 4, 51, 20_000][seed % 4])
    values = (values * 10.0 ** random.integers(-5, 3) + random.choice([0, 1000])).astype("f4")
    values = values.round() if seed % 5 == 0 else values
    assert clipped_statistics(values) == tuple(sigma_clipped_stats(values)[1:])


@pytest.mark.parametrize(
    "cards",
    [
        {},
        {"RADESYS": "FK5", "EQUINOX": 1975.0},
        {"RADESYS": "FK4", "EQUINOX": 1950.0},
        {"CTYPE1": "GLON-SIN", "CTYPE2": "GLAT-SIN"},
        {"CTYPE1": "DEC--SIN", "CTYPE2": "RA---SIN", "CRVAL1": 30.0, "CRVAL2": 180.0},
    ],
)
def test_positions_are_astropys_in_every_frame(cards):
    hdu = skies.cutout(side=21, **cards)
    wcs, data = WCS(hdu.header), copy_astropy_image(hdu, Plane())
    projection, place = Projection.of_copy(data), wcs.pixel_to_world(3, 17.5).icrs
    assert projection.to_sky(3, 17.5) == pytest.approx((place.ra.deg, place.dec.deg), abs=1e-9)
    assert projection.to_pixel(place.ra.deg, place.dec.deg) == pytest.approx([3, 17.5], abs=1e-4)


def test_a_position_angle_runs_from_north_through_east():
    start, end = SkyCoord([359.9, 0.2], [60, 59.9], unit="deg")
    assert position_angle((359.9, 60), (0.2, 59.9)) == pytest.approx(start.position_angle(end).deg)


def test_a_recentred_cutout_keeps_its_sky_and_its_long_cards():
    hdu = skies.cutout(side=9, OBJECT="It's END     " + "long " * 30 + "name")
    data = recentred(copy_astropy_image(hdu, Plane()), up=2, right=-3)
    header, pixels = unpacked(data)
    assert (pixels[:7, 3:] == hdu.data[2:, :6]).all()
    assert np.isnan(pixels).sum() == 81 - 42
    assert header == dict(fits.getheader(io.BytesIO(data)))
    assert (header["CRPIX1"], header["CRPIX2"], header["OBJECT"]) == (8, 3, hdu.header["OBJECT"])
