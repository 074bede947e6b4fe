"""Cutouts that come as files or arrays, which may or may not be centred."""

import shutil

import numpy as np
import pytest
from astropy.io import fits
from astropy.nddata import CCDData
from astropy.wcs import WCS

import morelli
from morelli import Classifier
from morelli.errors import UsageError
from morelli.estimator import classifier
from tests import skies
from tests.catalogue.fields import CLASSES, galaxy, through

pytestmark = pytest.mark.xdist_group("catalogues")


def test_arrays_and_hdus_give_what_their_files_do(trained, sky, tmp_path):
    fitted = Classifier("probe").fit(trained)
    wide = fits.PrimaryHDU(np.pad(fits.getdata(sky / "1.fits"), 60, mode="wrap"))
    wide.header.update(skies.header(wide.shape))
    wide.writeto(file := tmp_path / "wide.fits")
    ccd = CCDData(wide.data, unit="Jy/beam", wcs=WCS(wide.header))
    forms = [file, wide, fits.HDUList([wide]), ccd, wide.data, wide.data[None, None].astype(float)]
    assert len({tuple(row) for row in fitted.predict_proba(forms)}) == 1
    picture = trained.image("sim-00").convert("L")
    levels = np.asarray(picture)
    forms = [picture, levels, levels / 255, levels.astype("f4"), levels.astype(int)]
    assert len({tuple(row) for row in fitted.predict_proba(forms).round(5)}) == 1
    stack = np.stack([fits.getdata(sky / f"{n}.fits") for n in (1, 2)])
    assert [p.id for p in fitted.classify(stack).predictions] == ["0", "1"]


def test_compact_sources_are_classified_where_the_labels_have_them(trained, tmp_path):
    shutil.copytree(trained.path, tmp_path / "survey")
    (tmp_path / "more/compact").mkdir(parents=True)
    for seed in range(12):
        skies.cutout({"flux": 0.02}, side=150, seed=seed).writeto(
            tmp_path / f"more/compact/{seed}.fits"
        )
    (tmp_path / "compact.csv").write_text(
        "image,label\n" + "".join(f"more/compact/{n}.fits,compact\n" for n in range(12))
    )
    morelli.add(tmp_path / "survey", tmp_path / "compact.csv")
    fitted = Classifier("vote").fit(morelli.Collection(tmp_path / "survey"))
    new = skies.cutout({"flux": 0.02}, side=150, seed=99)
    assert fitted.classify(new).predictions[0].outcome == "complete"


def cutouts(shift):
    """Twelve galaxies, so many pixels to the right of the middle."""
    cut = []
    for n, label in enumerate(2 * CLASSES):
        light = np.roll(np.pad(galaxy(label, seed=300 + n), 25), shift, axis=1)
        pixels = through(light) + skies.noise(light.shape, n)
        cut.append(fits.PrimaryHDU(pixels.astype("f4"), skies.header(light.shape)))
    return cut


@pytest.mark.parametrize(("shift", "positions"), [(0, "host"), (15, "rough")])
def test_files_are_not_assumed_to_be_centred(trained, shift, positions):
    result = Classifier("finder").fit(trained).classify(cutouts(shift))
    assert result.settings["positions"] == positions
    assert [p.label for p in result.predictions] == 2 * CLASSES
    cores = [p.measurements.offset for p in result.predictions[::2]]
    assert cores == pytest.approx([shift * skies.PIXEL] * 6, abs=2 * skies.PIXEL)


def test_predict_gives_no_class_to_what_is_set_aside(finder):
    images = [cutouts(0)[0], skies.cutout(), skies.cutout({"flux": 0.02})]
    assert list(finder.predict(images)) == ["FR-I", None, None]
    assert np.isnan(finder.predict_proba(images)).tolist() == [[False] * 2, [True] * 2, [True] * 2]
    assert finder.score(images, ["FR-I"] * 3) == pytest.approx(1 / 3)


def test_predict_fits_nothing_for_images_that_are_off_centre(trained, monkeypatch):
    fitted = Classifier("finder").fit(trained)
    monkeypatch.setattr(classifier, "fit_cataloguer", lambda *_: pytest.fail("It was fitted anew."))
    assert list(fitted.predict(cutouts(0))) == 2 * CLASSES
    with pytest.raises(UsageError, match="do not have their hosts in the middle"):
        fitted.predict(cutouts(15))
