"""Measurements, on simulated sources whose true values are known."""

import numpy as np
import pytest

from morelli.astronomy.emission import RadioMap
from morelli.astronomy.measurements import measure
from morelli.catalogue.galaxy import islands_about
from morelli.images import copy_of, read_image
from tests import skies
from tests.astronomy.trials import trials
from tests.skies import cutout


def mapped(hdu, **declared):
    return RadioMap.of_fits(copy_of(hdu).data, **declared)


def measured(hdu, **declared):
    radio_map = mapped(hdu, **declared)
    return measure(radio_map, radio_map.middle, islands_about(radio_map, radio_map.middle, 75), 75)


def double(angle, apart=80, flux=0.02, width=0):
    east, north = apart / 2 * np.sin(np.radians(angle)), apart / 2 * np.cos(np.radians(angle))
    return [{"flux": flux, "east": s * east, "north": s * north, "width": width} for s in (1, -1)]


@pytest.mark.parametrize(
    ("unit", "factor"),
    [
        ("JY/BEAM", 1),
        ("mJy/beam", 1e3),
        ("MJY/BEAM", 1e3),
        ("beam-1 Jy", 1),
        ("10**-3 Jy/beam", 1e3),
        ("uJy beam-1", 1e6),
        ("microJy/Beam", 1e6),
        ("JY/PIXEL", 1 / 10.198),  # a beam has 1.1331 × 3² pixels
        ("MJy/sr", 1e-6 / 7.766e-10),
        ("K", 1.222e6 / (1.4**2 * 5.4**2)),
    ],
)
def test_a_point_has_its_peak_as_its_flux_and_no_size(unit, factor):
    hdu = cutout({"flux": 0.03}, BUNIT=unit, FREQ=1.4e9)
    hdu.data *= factor
    found = measured(hdu)
    assert (found.peak_flux, found.total_flux) == pytest.approx((30, 30), rel=0.03)
    assert (found.noise, found.signal_to_noise) == pytest.approx((0.15, 200), rel=0.08)
    assert found.size < skies.BEAM / 2
    assert (found.components, found.position_angle, found.fr_ratio) == (1, None, None)
    assert (found.centre_ra, found.centre_dec) == pytest.approx((180, 30), abs=1e-6)


@pytest.mark.parametrize(
    "unit", ["Jy/beam.km/s", "JY/BEAM*M/S", "K km/s", "K", "Jy", "ADU", "(", ""]
)
def test_a_unit_that_is_no_known_brightness_gives_no_flux(unit):
    found = measured(cutout({"flux": 0.03}, side=61, BUNIT=unit))
    assert (found.peak_flux, found.total_flux, found.noise) == (None, None, None)
    assert found.signal_to_noise > 150


def test_flux_per_pixel_is_kept_when_oblong_pixels_are_made_square():
    hdu = cutout({"flux": 0.1, "width": 10}, side=81, BUNIT="Jy/pixel", CDELT2=3.6 / 3600)
    assert measured(hdu).total_flux == pytest.approx(100 * 10.198, rel=0.03)


def test_a_resolved_source_has_more_flux_than_its_peak():
    found = measured(cutout({"flux": 0.2, "width": 15}))
    assert found.total_flux == pytest.approx(200, rel=0.03)
    assert found.peak_flux == pytest.approx(200 * 5.4**2 / (5.4**2 + 15**2), rel=0.03)


@pytest.mark.parametrize("angle", [10, 60, 135])
@pytest.mark.parametrize("flux", [0.005, 0.5])
def test_a_doubles_size_and_angle_do_not_depend_on_its_brightness(angle, flux):
    found = measured(cutout(*double(angle, flux=flux)))
    assert found.size == pytest.approx(80, abs=4)
    assert found.position_angle == pytest.approx(angle, abs=1.5)
    assert found.total_flux == pytest.approx(2000 * flux, abs=2 * found.total_flux_error)
    assert (found.components, found.fr_ratio > 0.9) == (2, True)


def test_the_angle_is_on_the_sky_however_the_map_is_turned():
    angles = {measured(cutout(*double(60), turn=turn)).position_angle for turn in (30, -30)}
    assert sorted(angles) == pytest.approx([30, 90], abs=1.5)


@pytest.mark.parametrize(("apart", "ratio"), [(24, 0.2), (96, 0.8)])
def test_the_fr_ratio_leaves_out_the_core(apart, ratio):
    jets = [one for step in range(0, 121, 4) for one in double(0, apart=step, flux=0.001)]
    found = measured(cutout({"flux": 0.1}, *jets, *double(0, apart=apart)))
    assert found.size == pytest.approx(120, abs=skies.BEAM)
    assert found.fr_ratio == pytest.approx(ratio, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "is_smoothed", "figures"),
    [
        ("faint point", True, ["peak_flux", "total_flux"]),
        ("faint disc", False, ["peak_flux", "total_flux", "size"]),
        ("bridged double", True, ["total_flux"]),
        ("faint lobes", False, ["total_flux", "size", "position_angle", "fr_ratio"]),
    ],
)
def test_about_two_truths_in_three_lie_within_one_error(source, is_smoothed, figures):
    found = trials(source, 50, is_smoothed=is_smoothed)
    for misses, errors in map(found.get, figures):
        assert 0.5 <= np.mean(abs(misses) <= errors) <= 0.86
    misses, errors = found["total_flux"]
    assert abs(np.median(misses)) < 0.75 * np.median(errors)


def test_a_peak_between_pixels_is_found_and_shown_with_its_error():
    found = measured(cutout({"flux": 0.03, "east": 0.9, "north": 0.9}))
    assert found.peak_flux == pytest.approx(30, abs=0.4)
    assert dict(found.described())["peak flux"] == f"{found.peak_flux:.3g} ± 0.15 mJy/beam"


def test_the_aperture_does_not_grow_over_another_island():
    radio_map = mapped(cutout({"flux": 0.05, "width": 15}, {"flux": 0.1, "east": 33}))
    own = [island for island in radio_map.islands if island.distance(radio_map.middle) < 1]
    assert own[0].peak < 0.01  # the bright one is apart
    assert measure(radio_map, radio_map.middle, own, 75).total_flux == pytest.approx(50, abs=3)


def test_a_stranger_between_two_lobes_is_left_out_of_their_flux():
    radio_map = mapped(cutout(*double(0), {"flux": 0.1, "north": 10}))
    lobes = [island for island in radio_map.islands if 0.01 < island.peak < 0.05]
    assert measure(radio_map, radio_map.middle, lobes, 75).total_flux == pytest.approx(40, abs=3)


def test_an_unrelated_neighbour_is_not_measured():
    found = measured(cutout(*double(0, apart=30), {"flux": 0.1, "east": 90}))
    assert (found.components, found.total_flux) == (2, pytest.approx(40, rel=0.05))


def test_without_a_beam_there_is_no_total_flux_until_one_is_declared():
    hdu = cutout({"flux": 0.03})
    del hdu.header["BMAJ"]
    assert measured(hdu).total_flux is None
    assert measured(hdu, beam=5.4).total_flux == pytest.approx(30, rel=0.03)


def test_a_beam_that_aips_left_in_the_history_is_found(tmp_path):
    hdu = cutout({"flux": 0.03}, CTYPE3="FREQ", CRVAL3=1.4e9, WCSAXES=3)
    del hdu.header["BMAJ"], hdu.header["BMIN"]
    for width in (4e-3, 1.5e-3):
        hdu.header["HISTORY"] = f"AIPS   CLEAN BMAJ=  {width:.4E} BMIN=  {width:.4E} BPA=   0.00"
    hdu.writeto(tmp_path / "a.fits")
    assert RadioMap.of_fits(read_image(tmp_path / "a.fits").data).beam.major == pytest.approx(3)
