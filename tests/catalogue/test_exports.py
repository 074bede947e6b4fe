"""A model that travels without its collection."""

import shutil

import joblib
import pytest
from safetensors.numpy import load_file

import morelli
from morelli import Classifier
from morelli.errors import InputError
from morelli.estimator.portable import EXAMPLES
from tests.catalogue.fields import CLASSES, said

pytestmark = pytest.mark.xdist_group("catalogues")


@pytest.mark.parametrize("method", ["finder", "probe"])
def test_an_exported_model_needs_no_collection(trained, sky, tmp_path, command, method):
    shutil.copytree(trained.path, survey := tmp_path / "survey")
    sources = [sky / "catalogue.fits", "--mosaic", sky / "mosaic.fits", "--purity", "FR-I=0.8"]
    before = command("classify", survey, *sources, "--method", method, "--json")[1]
    assert command("model", "export", survey, tmp_path / "model", "--method", method)[0] == 0
    shutil.rmtree(survey)
    assert command("classify", tmp_path / "model", *sources, "--json")[1] == before
    assert "FR-I (20), FR-II (20)" in (tmp_path / "model/README.md").read_text("utf-8")
    loaded = Classifier.load(tmp_path / "model")
    assert loaded.method_ == method
    assert list(loaded.classes_) == ["FR-I", "FR-II"]
    assert "is fixed" in command("classify", tmp_path / "model", sky / "1.fits", "--level", 0.5)[2]


def test_an_export_overwrites_only_an_export_and_damage_is_named(survey, tmp_path):
    fitted = Classifier("vote").fit(survey)
    for _ in range(2):
        fitted.export(tmp_path / "model")
    (tmp_path / "model/notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        fitted.export(tmp_path / "model")
    (tmp_path / "model/examples.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="cannot be read as an exported model"):
        Classifier.load(tmp_path / "model")


def test_a_fitted_classifier_and_its_result_can_be_stored_with_joblib(
    finder, result, sky, tmp_path
):
    joblib.dump((finder, result), tmp_path / "fitted")
    again, stored = joblib.load(tmp_path / "fitted")
    assert said(again.classify(sky / "catalogue.fits", mosaic=sky / "mosaic.fits")) == said(stored)
    assert list(again.predict([sky / "1.fits", sky / "2.fits"])) == CLASSES[:2]


def test_private_columns_stay_so_in_an_export_and_under_another_name(survey, new, write, tmp_path):
    morelli.add(survey, write("own.csv", "id,price\nx,900000"), private=["price"])
    fitted = Classifier("vote").fit(survey)
    fitted.export(tmp_path / "model")
    for classifier, name in ((Classifier.load(tmp_path / "model"), "price"), (fitted, "worth")):
        table = write("new/t.csv", f"id,image,{name}\nx,red.png,900000")
        classifier.stream(table).save(tmp_path / "out.csv")
        assert "900000" not in (tmp_path / "out.csv").read_text()


def test_a_model_for_hosts_refuses_a_mosaic_until_it_is_told(trained, sky, tmp_path, command):
    Classifier("vote", positions="host").fit(trained).export(tmp_path / "model")
    words = [
        "classify",
        tmp_path / "model",
        sky / "catalogue.fits",
        "--mosaic",
        sky / "mosaic.fits",
    ]
    assert "--positions host" in command(*words)[2]
    assert command(*words, "--positions", "host")[0] == 0


def test_an_export_with_private_columns_reads_a_strangers_table(survey, new, write, tmp_path):
    morelli.add(
        survey, write("own.csv", "key,price\nx,1"), columns={"id": "key"}, private=["price"]
    )
    Classifier("vote").fit(survey).export(tmp_path / "model")
    table = write("new/t.csv", "name,file,class,east,north,price\na,red.png,blue,50.5,20.5,900000")
    columns = {"id": "name", "ra": "east", "dec": "north"}
    (p,) = Classifier.load(tmp_path / "model").classify(table, columns=columns).predictions
    assert (p.id, p.label, p.truth, p.ra, p.dec) == ("a", "red", "blue", 50.5, 20.5)
    assert list(p.columns) == ["name", "file", "class", "east", "north"]


def test_an_export_without_images_knows_its_error_at_another_beam(finder, crowd, tmp_path):
    finder.export(tmp_path / "model")
    assert not any(name.startswith("image") for name in load_file(tmp_path / "model" / EXAMPLES))
    loaded = Classifier.load(tmp_path / "model")
    there, here = (crowd.classified(one, beam=(9, 9, 0)) for one in (loaded, finder))
    assert (said(there), there.expected) == (said(here), here.expected)
    assert (there.doubt, "at a beam of 9.18″" in there.conditions) == (None, True)
