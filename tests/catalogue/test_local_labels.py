"""A collection with the labels of several surveys."""

import shlex

import numpy as np
import pytest
from astropy.io import fits
from PIL import Image

import morelli
from morelli import Classifier
from morelli.astronomy.sky import describe
from morelli.catalogue.prediction import Prediction
from morelli.classify.examples import labelled
from morelli.classify.surveys import Surveys, draws
from morelli.errors import UsageError
from morelli.estimator.to_label import write_to_label
from morelli.images import copy_of
from morelli.ingest.declarations import declarations
from morelli.sample.galaxies import write_galaxy
from tests import skies


@pytest.fixture
def radio(tmp_path, domain_file, clip, bert):
    return morelli.Collection(tmp_path / "radio", domain_file("radio", image=clip, text=bert))


def picture(folder, level):
    Image.fromarray(np.eye(20, dtype=np.uint8) * level).save(folder / f"{level}.png")
    return folder / f"{level}.png"


def beams(collection):
    declared = declarations(collection)
    return [declared.get(item.views[0].copy, {}).get("beam") for item in collection.items]


def galaxies(folder, seeds, hertz):
    for seed in seeds:
        label = ("FR-I", "FR-II")[seed % 2]
        (folder / label).mkdir(parents=True, exist_ok=True)
        write_galaxy(folder / label / f"{seed}.fits", label, seed)
        fits.setval(folder / label / f"{seed}.fits", "FREQ", value=hertz)
    return folder


def test_a_beam_belongs_to_the_images_of_its_add(radio, tmp_path):
    morelli.add(radio, picture(tmp_path, 100), embed=False)
    radio.set("declared", '{"beam": 5.4}')  # as formats 1 and 2 have it
    morelli.add(radio, picture(tmp_path, 101), beam=12, embed=False)
    morelli.add(radio, picture(tmp_path, 102), embed=False)
    assert beams(radio) == [5.4, 12, None]
    morelli.add(radio, beam=6, embed=False)
    assert beams(radio) == [5.4, 12, 6]
    with pytest.raises(UsageError, match="add their files again"):
        morelli.add(radio, beam=7, embed=False)
    morelli.add(radio, tmp_path / "101.png", beam=13, embed=False)
    assert beams(radio) == [5.4, 13, 6]
    for expected in ([5.4, 12, 6], [5.4, 12, None], [5.4, 12], [5.4]):
        morelli.undo(radio)
        assert beams(radio) == expected


@pytest.mark.parametrize(
    ("batch", "local"),
    [
        ({"beam": 13}, 1),
        ({"beam": 6, "pixel scale": 1.5, "frequency": 144}, 2),
        ({"beam": 6, "pixel scale": 1.8}, 0),
        ({"beam": 12, "frequency": 150}, 0),
        ({"beam": 45}, 0),  # which has too few labels
        ({"pixel scale": 2}, 0),
    ],
)
def test_a_batchs_local_labels_are_those_that_were_observed_alike(batch, local):
    first, lofar = {"beam": 5.4, "pixel scale": 1.8}, {"beam": 6, "pixel scale": 1.5}
    surveys = Surveys([first, {"beam": 12, "frequency": 944}, lofar, {"beam": 45}], [99, 40, 30, 9])
    assert surveys.local_to(batch) == local


def test_a_smaller_survey_is_drawn_more_often_once_it_has_enough_labels():
    surveys = np.repeat([0, 1, 2], [640, 40, 10])
    assert draws(surveys).tolist() == [1] * 640 + [4] * 40 + [1] * 10


def test_each_batch_has_the_error_of_its_own_surveys_labels(radio, tmp_path):
    morelli.add(radio, galaxies(tmp_path / "first", range(34), 1.4e9))
    morelli.add(radio, galaxies(tmp_path / "lofar", range(40, 70), 1.44e8))
    assert Surveys.of(radio, labelled(radio)).counts == [34, 30]
    fitted = Classifier("vote", positions="host", calibrate=True).fit(radio)
    fitted.export(tmp_path / "model")
    for classifier in (fitted, Classifier.load(tmp_path / "model")):
        for hertz, count in ((1.4e9, 34), (1.44e8, 30)):
            result = classifier.classify(galaxies(tmp_path / str(hertz), [100], hertz))
            assert result.expected.total == count
            assert f"the {count} local ones" in result.conditions
            assert not any("frequency" in w for w in result.predictions[0].warnings)


def test_the_named_sources_are_added_by_the_printed_command(radio, tmp_path, command):
    morelli.add(radio, galaxies(tmp_path / "first", range(4), 1.4e9))
    write_galaxy(tmp_path / "new.fits", "FR-I", seed=9)
    for card in ("BMAJ", "BMIN"):
        fits.delval(tmp_path / "new.fits", card)
    words = "classify", radio.path, tmp_path / "new.fits", "--method", "vote"
    _, output, _ = command(*words, "--out", tmp_path / "out.csv")
    table = tmp_path / "out.to-label/labels.csv"
    table.write_text(table.read_text().rstrip() + "FR-I\n")
    command(*words, "--out", tmp_path / "out.csv")  # which leaves the filled table alone
    command(*shlex.split(output.split("run `")[1].split("`")[0].replace("ARCSEC", "12"))[1:])
    assert (radio.items["new"].label, beams(radio)[-1]) == ("FR-I", 12)


def test_a_source_to_label_is_written_about_its_host(radio, tmp_path):
    copy = copy_of(skies.cutout({"flux": 0.02, "north": 18}))
    source = Prediction("a", centre=(90, 100)), copy
    write_to_label(tmp_path / "todo", [source], collection=radio, declared={})
    (file,) = (tmp_path / "todo").glob("*.fits")
    assert np.nanargmax(fits.getdata(file)) == 201**2 // 2
    assert describe(copy_of(file).data).position == pytest.approx((180, 30 + 18 / 3600), abs=1e-5)
