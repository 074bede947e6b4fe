"""The table with one row for each galaxy, and the hosts that are matched to those."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS

import morelli
from morelli.catalogue.prediction import Prediction, galaxies_of
from morelli.errors import InputError
from morelli.sample import write_sample
from tests import skies

pytestmark = pytest.mark.xdist_group("galaxies")

SHAPE = (300, 600)
# Arcseconds east of the middle. A double's rows are apart in the list, and its fainter is first.
ROWS = {"west": 191, "point": -200, "blank": 0, "east": 209}


def position(east, north=0):
    x, y = (SHAPE[1] - 1) / 2 - east / skies.PIXEL, (SHAPE[0] - 1) / 2 + north / skies.PIXEL
    return tuple(map(float, WCS(skies.header(SHAPE)).pixel_to_world_values(x, y)))


@pytest.fixture(scope="module")
def sky(tmp_path_factory, domain_file, clip, bert):
    folder = tmp_path_factory.mktemp("galaxies")
    write_sample(folder, labelled=6, new=1)
    survey = morelli.Collection(folder / "survey", domain_file("radio", image=clip, text=bert))
    morelli.add(survey, folder / "labelled.csv")
    fluxes = {"west": 0.03, "east": 0.05, "point": 0.02}
    blobs = (skies.blob(SHAPE, flux, east=ROWS[name]) for name, flux in fluxes.items())
    pixels = skies.noise(SHAPE) + sum(blobs)
    fits.writeto(folder / "mosaic.fits", pixels.astype("f4"), skies.header(SHAPE))
    rows = [(name, *position(east)) for name, east in ROWS.items()]
    Table(rows=rows, names=["id", "RA", "DEC"]).write(folder / "list.fits")
    return folder


@pytest.fixture
def classify(sky, command):
    given = (sky / "survey", sky / "list.fits", "--mosaic", sky / "mosaic.fits")
    return lambda *more: command(
        "classify", *given, "--method", "vote", "--positions", "host", *more
    )


@pytest.fixture(scope="module")
def classifier(sky):
    return morelli.Classifier("vote", positions="host").fit(morelli.Collection(sky / "survey"))


def test_a_source_list_gives_a_second_table_with_each_flux_once(classify, tmp_path):
    status, out, _ = classify("--out", tmp_path / "labels.fits")
    assert (status, "Found 2 galaxies in 3 rows." in out) == (0, True)
    assert str(tmp_path / "labels.galaxies.fits") in out
    rows, galaxies = (Table.read(tmp_path / f"labels{end}.fits") for end in ("", ".galaxies"))
    assert rows["is_primary"].tolist() == [False, True, True, True]
    found = [tuple(galaxy["id", "n_rows", "row_ids"]) for galaxy in galaxies]
    assert found == [("point", 1, "point"), ("east", 2, "west;east")]
    assert np.array(galaxies["total_flux"]) == pytest.approx([20, 80], rel=0.05)


def test_the_galaxies_never_take_the_place_of_an_input_or_of_the_rows(
    classify, classifier, sky, tmp_path
):
    assert "never changed" in classify("--galaxies", sky / "labelled.csv")[2]
    assert "both" in classify("--galaxies", tmp_path / "a.csv", "--out", tmp_path / "a.csv")[2]
    run = classifier.stream(sky / "list.fits", mosaic=sky / "mosaic.fits")
    with pytest.raises(InputError, match="never changed"):
        run.save(tmp_path / "a.csv", galaxies=sky / "list.fits")


def test_a_galaxy_is_listed_though_the_run_stopped_before_its_other_rows():
    lobe = Prediction("lobe", "FR-II", parent_id="core", is_primary=False, n_rows=3)
    (galaxy,) = galaxies_of([lobe, Prediction("sidelobe", outcome="artefact")])
    assert (galaxy.id, galaxy.row_ids, galaxy.n_rows) == ("core", ("lobe",), 3)
