"""A finished catalogue, what a run says of its error, and inputs that show no single source."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

import morelli
from morelli import Classifier
from morelli.catalogue.prediction import Prediction
from morelli.errors import InputError
from morelli.estimator.inputs import Inputs
from morelli.stats.performance import error_rate
from tests import skies


def rows_in(file):
    return {row["id"]: row for row in csv.DictReader(file.read_text().splitlines())}


def test_a_run_on_items_has_their_public_columns_and_can_be_finished(
    survey, new, command, tmp_path
):
    table = Table({"id": ["r", "g"], "image": list(map(str, new[:2])), "donor": ["Quux", "Zed"]})
    table["flux"] = [1.5, 2.5]
    table["flux"].unit = "mJy"
    table.write(tmp_path / "t.ecsv")
    morelli.add(survey, tmp_path / "t.ecsv", private=["donor"])
    classify = ("classify", survey.path, "--method=vote", "--out")
    assert "Error on held-out labels: 0.0% (0 of 12;" in command(*classify, tmp_path / "a.csv")[1]
    rows = rows_in(tmp_path / "a.csv")
    assert (list(rows), rows["r"]["flux"], "Quux" in str(rows)) == (["g", "r"], "1.5", False)

    assert command(*classify, tmp_path / "b.ecsv", "--finished")[0] == 0
    found = Table.read(tmp_path / "b.ecsv")
    assert sorted(found["labelled_by"]) == ["model"] * 2 + ["table"] * 12
    assert (found["flux"].unit, "donor" in found.colnames) == ("mJy", False)


def test_a_correction_holds_for_a_whole_galaxy_and_merged_classes_add_up(survey):
    shares = {"red": 0.5, "green": 0.25, "blue": 0.25}
    lobe = Prediction("a", "red", shares, parent_id="a", n_rows=2, selected=True)
    rows = [lobe, replace(lobe, id="b", is_primary=False), Prediction("c", "green", shares)]
    morelli.rename_class(survey, "green", "red")
    result = morelli.Classification("vote", rows).finished(survey, {"a": "blue"})
    said = [(p.label, p.labelled_by, p.predicted, p.selected) for p in result.predictions]
    assert said == [("blue", "person", "red", False)] * 2 + [("red", "model", "red", None)]
    assert result.predictions[2].probabilities == {"red": 0.75, "blue": 0.25}
    assert [galaxy.label for galaxy in result.galaxies] == ["blue", "red"]


@pytest.mark.parametrize(
    ("truth", "given", "ending"),
    [
        ("aaaaabbbbb", "aaaabbbbaa", "too few labels to tell whether that beats guessing"),
        ("a" * 95 + "b" * 5, "a" * 100, "not clearly better than guessing, which would err on 5%"),
        ("a" * 95 + "b" * 5, "a" * 96 + "b" * 4, "1.0% (1 of 100; 95% interval 0.2%–5.4%)."),
    ],
    ids=["few", "always the commonest", "good on a rare class"],
)
def test_an_error_is_held_against_guessing(truth, given, ending):
    rate = error_rate(truth, given)
    assert ending in rate.verdict()
    assert rate.may_be_chance == ("guessing" in ending)


def test_a_mark_for_no_label_names_no_class(survey):
    for change, name in (
        (morelli.correct, next(iter(survey.items)).id),
        (morelli.rename_class, "red"),
    ):
        with pytest.raises(InputError, match="cannot name a class"):
            change(survey, name, "?")


def test_predict_sets_a_blank_file_aside(survey, new, tmp_path):
    fits.writeto(tmp_path / "blank.fits", np.full((20, 20), np.nan, "f4"))
    classifier, images = Classifier("vote").fit(survey), [tmp_path / "blank.fits", new[0]]
    assert classifier.predict(images).tolist() == [None, "red"]
    assert np.isnan(classifier.predict_proba(images)).all(axis=1).tolist() == [True, False]


def test_rows_that_all_miss_the_mosaic_are_written_as_such(survey, write, command, tmp_path):
    skies.cutout(side=40).writeto(tmp_path / "m.fits")
    table, out = write("t.csv", "id,ra,dec,z\na,100,5,0.1\nb,101,5,0.2"), tmp_path / "out.csv"
    cutting = ("--mosaic", tmp_path / "m.fits", "--size=30")
    status, _, errors = command(
        "classify", survey.path, table, *cutting, "--method=vote", "--out", out
    )
    assert [(r["outcome"], r["z"]) for r in rows_in(out).values()] == [
        ("no image", "0.1"),
        ("no image", "0.2"),
    ]
    assert (status, errors.count("outside the mosaic")) == (1, 2)


def test_a_lone_file_as_wide_as_a_mosaic_is_not_taken_for_one_source(tmp_path, write):
    skies.cutout(side=800).writeto(wide := write("t.csv", "image\nm.fits").with_name("m.fits"))
    with morelli.Collection(tmp_path / "radio", "radio") as collection:
        alone = Inputs(collection, [wide])
        assert not alone.has_an_image()
        assert "24′ wide, and so is taken for a mosaic" in alone.skipped[0].reason
        assert Inputs(collection, [wide.with_name("t.csv")]).has_an_image()
