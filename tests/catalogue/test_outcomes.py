"""What is found at a position, before any method is asked."""

import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

from morelli.catalogue.galaxy import PictureFormat
from morelli.catalogue.labelled_survey import LabelledSurvey
from morelli.catalogue.surveyor import Surveyor
from morelli.domains import load_domain
from morelli.images import copy_of
from tests import skies
from tests.skies import cutout

LABELS = LabelledSurvey(
    load_domain("radio").fits, PictureFormat(150, 3), pixel_scale=skies.PIXEL, beam=skies.BEAM
)


def sighted(hdu):
    return Surveyor(LABELS, is_surveyed=True, is_rough=True).sight(copy_of(hdu), {})


def outcome(hdu):
    return sighted(hdu).outcome


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("flux", [0.0012, 0.01, 1])
def test_a_point_is_unresolved_at_any_brightness(flux, seed):
    assert outcome(cutout({"flux": flux}, seed=seed)) == "unresolved"


@pytest.mark.parametrize(("length", "expected"), [(3, "unresolved"), (7, None)])
def test_a_point_takes_the_shape_of_a_long_beam(length, expected):
    y, x = np.indices((201, 201)) - 100
    east, turn = -x, np.radians(40)
    along, across = east * np.sin(turn) + y * np.cos(turn), east * np.cos(turn) - y * np.sin(turn)
    pixels = 0.05 * np.exp(-((along / length) ** 2 + across**2) / (2 * skies.DEVIATION**2))
    header = skies.header(x.shape, BMAJ=3 * skies.BEAM / 3600, BPA=40.0)
    assert outcome(fits.PrimaryHDU(pixels + skies.noise(x.shape), header)) == expected


@given(st.floats(0.004, 0.5), st.floats(0, 12), st.floats(0, 12), st.integers(0, 99))
def test_a_source_is_unresolved_exactly_if_its_size_is_under_the_limit(flux, width, apart, seed):
    blobs = [{"flux": flux, "width": width, "east": side * apart / 2} for side in (1, -1)]
    found = sighted(cutout(*blobs, side=81, seed=seed))
    assert (found.outcome == "unresolved") == (found.measured(None).size < 1.2 * skies.BEAM)


BRIGHT, MODEST = {"flux": 1, "east": 60}, {"flux": 0.05, "east": 60}


@pytest.mark.parametrize(
    ("blobs", "expected"),
    [
        ([], "no detection"),
        ([{"flux": 0.02, "east": 50}], "no detection"),
        ([{"flux": 0.02}, {"flux": 0.02, "east": 70}], "unresolved"),
        ([{"flux": 0.02, "east": 6}, {"flux": 0.02, "east": -6}], None),
        ([{"flux": 0.05, "east": 45, "width": 15}], None),
        ([{"flux": 0.0012, "east": 6}, {"flux": 0.0012, "east": -6}], "faint"),
        ([BRIGHT, {"flux": 0.005}, {"flux": -0.004, "east": 9}], "artefact"),
        ([BRIGHT, {"flux": 0.01, "width": 8}, {"flux": -0.003, "east": 120}], "artefact"),
        ([BRIGHT, {"flux": 0.02}, {"flux": -0.003, "east": 120}], "unresolved"),
        ([MODEST, {"flux": 0.0012}], "unresolved"),
    ],
    ids=[
        "blank",
        "beside a point",
        "chance pair",
        "double",
        "off a lobe",
        "faint double",
        "sidelobe",
        "wide sidelobe",
        "far above the sidelobes",
        "faint neighbour",
    ],
)
def test_what_lies_at_a_position(blobs, expected):
    assert outcome(cutout(*blobs)) == expected
