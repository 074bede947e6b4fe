"""Artefacts and whatever else is unlike the labels, and the samples that are to be pure."""

import numpy as np
import pytest

from morelli import Classifier
from morelli.catalogue.batch_check import DIFFERS
from morelli.catalogue.rehearsal import Rehearsal
from morelli.classify.calibration import Calibration, HeldOut
from morelli.errors import UsageError
from morelli.stats.calibration import Blend
from tests.catalogue.fields import CLASSES, Field, galaxy, ring

pytestmark = pytest.mark.xdist_group("catalogues")


def test_a_ring_or_a_nebula_is_never_sure_or_selected(finder):
    sky = Field(14).put("ring", ring(20), 12, peaks=1).put("nebula", ring(10, 14), 13, peaks=1)
    for n, label in enumerate(2 * CLASSES):
        sky.put(f"g{n}", galaxy(label, seed=200 + n), n, peaks=1)
    result = sky.classified(finder, purity={"FR-I": 0.7, "FR-II": 0.7})
    ring_, nebula, *galaxies = result.predictions
    assert [(p.unsure or not p.label, p.selected) for p in (ring_, nebula)] == [(True, False)] * 2
    assert result.doubt is None
    assert sum(p.selected for p in galaxies) >= 6


@pytest.mark.parametrize("count", [24, 100])
def test_few_labelled_shapes_seldom_make_one_of_their_kind_odd(count):
    random, odd = np.random.default_rng(0), []
    for _ in range(20):
        rehearsal = Rehearsal(None, random.standard_normal((count, 5)))
        odd += map(rehearsal.is_odd, random.standard_normal((20, 5)))
        assert rehearsal.is_odd([6] * 5)
    assert np.mean(odd) < 0.025


def test_an_image_of_another_kind_gets_no_class(trained):
    board = np.kron(np.indices((5, 5)).sum(0) % 2 == 0, np.full((30, 30), 255)).astype(np.uint8)
    board[:40] = 0
    fitted = Classifier("probe", positions="host").fit(trained)
    (prediction,) = fitted.classify(board).predictions
    assert (prediction.label, prediction.outcome, prediction.novelty > 2) == (None, "novel", True)
    assert list(fitted.predict([board])) == [None]


def test_in_a_batch_that_differs_nothing_is_sure_and_sources_to_label_are_named(finder):
    sky = Field(8).put("usual", galaxy("FR-I", seed=200), 7, peaks=1)
    for n in range(7):
        sky.put(f"ring{n}", ring(14 + 2 * n), n, peaks=3)
    result = sky.classified(finder, purity={"FR-I": 0.7})
    usual = result.predictions[0]
    assert (usual.label, usual.unsure, DIFFERS in usual.warnings) == ("FR-I", True, True)
    assert not any(p.selected for p in result.predictions)
    assert (result.expected, "of 8 sources" in result.doubt) == (None, True)
    assert set(result.to_label) == {p.parent_id for p in result.predictions}
    assert "held-out labels is not theirs" in " ".join(result.findings())


def test_a_purity_counts_the_strangers_that_pass_for_galaxies():
    """A hundred galaxies of each class are all right. Ten strangers look like the first class."""

    def terms(first):
        return np.log(np.column_stack([first, 1 - first]))[:, None]

    held = HeldOut(terms(np.linspace(0.999, 0.001, 200)), np.repeat([0, 1], 100))
    calibration = Calibration(Blend(np.ones(1), np.zeros(2)), held=held, proportions=np.ones(2))
    rehearsal = Rehearsal(calibration, strangers=terms(np.full(10, 0.7)), set_aside=1)
    empty, crowded = (rehearsal.selection(calibration, 0, 0.9, aside) for aside in (0, 5))
    assert (empty.threshold < 0.51, empty.completeness) == (True, 1)
    assert (crowded.threshold > 0.7, crowded.completeness) == (True, pytest.approx(0.6, abs=0.02))


def test_a_sample_is_selected_for_its_purity(finder, sky):
    def run(purity):
        return finder.classify(sky / "catalogue.fits", mosaic=sky / "mosaic.fits", purity=purity)

    found = run({"frii": 0.8})
    threshold = found.selections["FR-II"].threshold
    expected = [
        p.label == "FR-II" and p.probabilities["FR-II"] >= threshold and not p.warnings
        for p in found.predictions
    ]
    assert [p.selected for p in found.predictions] == expected
    assert any(expected)
    assert "No sample of FR-II can be shown to be 99.0% pure" in run({"FR-II": 0.99}).findings()[-1]
    with pytest.raises(UsageError, match="The classes are FR-I, FR-II"):
        run({"FR-III": 0.9})
