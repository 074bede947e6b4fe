"""Trained once for all of these tests, which are in one group and so on one worker."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from astropy.wcs import WCS

import morelli
from morelli import Classifier
from morelli.sample import write_sample
from morelli.sample.galaxies import write_galaxy
from tests import skies
from tests.catalogue import fields
from tests.catalogue.fields import CLASSES

CELL = 200


@pytest.fixture(scope="session")
def sky(tmp_path_factory):
    """Six galaxies 12 pixels from their positions, a point, blank sky, and a row at the edge."""
    folder, shape = tmp_path_factory.mktemp("sky"), (2 * CELL, 10 * CELL)
    pixels, header = skies.noise(shape), skies.header(shape)
    for n, label in enumerate(CLASSES, start=1):
        write_galaxy(folder / f"{n}.fits", label, seed=100 + n)
        pixels[CELL - 75 : CELL + 75, n * CELL - 75 : n * CELL + 75] = fits.getdata(
            folder / f"{n}.fits"
        )
    pixels[CELL - 10 : CELL + 11, 7 * CELL - 10 : 7 * CELL + 11] += skies.blob((21, 21), 0.02)
    fits.writeto(folder / "mosaic.fits", pixels.astype("f4"), header)
    x = [*(CELL * np.arange(1, 7) + 12), 7 * CELL, 8 * CELL, 10 * CELL - 20]
    ra, dec = WCS(header).pixel_to_world_values(x, [CELL] * len(x))
    names = [*(f"g{n}" for n in range(6)), "point", "blank", "rim"]
    table = Table({"Source_Name": names, "RA": ra, "DEC": dec}, units={"RA": "deg", "DEC": "deg"})
    table["Flux"] = MaskedColumn(np.arange(9, dtype="f4") / 4, unit="mJy", mask=[1] + [0] * 8)
    table["Gaia"], table["novelty"] = 2**60 + np.arange(9), "=theirs"
    table.write(folder / "catalogue.fits")
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory, domain_file, clip, bert, resnet):
    """A collection with a briefly trained finder, and with the grouping in its cache."""
    folder = tmp_path_factory.mktemp("trained")
    write_sample(folder, labelled=40, new=2)
    domain = domain_file("radio", image=clip, text=bert, tunable=resnet)
    survey = morelli.Collection(folder / "survey", domain)
    morelli.add(survey, folder / "labelled.csv")
    morelli.tune(survey, "finder", epochs=6)
    Classifier("finder", positions="rough").fit(survey)
    return survey


@pytest.fixture(scope="session")
def finder(trained):
    return Classifier("finder", positions="rough").fit(trained)


@pytest.fixture(scope="session")
def result(finder, sky):
    return finder.classify(sky / "catalogue.fits", mosaic=sky / "mosaic.fits")


@pytest.fixture(scope="session")
def crowd():
    return fields.crowded()


@pytest.fixture(scope="session")
def among_neighbours(crowd, finder):
    return crowd.classified(finder)
