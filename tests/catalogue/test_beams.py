"""Another survey than that of the labels."""

import pytest

import morelli
from morelli import Classifier
from morelli.catalogue.surveyor import UNKNOWN_BEAM
from tests import skies
from tests.catalogue.fields import CLASSES, by_source, said

pytestmark = pytest.mark.xdist_group("catalogues")


@pytest.mark.parametrize(
    ("beam", "measured_at"),
    [((3.8, 3.8, 0), None), ((6, 6, 0), None), ((9, 9, 0), "9.18″"), ((9, 5.4, 30), "9.18″")],
    ids=["finer", "nearly the same", "coarser", "elliptical"],
)
def test_another_beam_is_handled_and_the_error_is_measured_at_it(finder, crowd, beam, measured_at):
    result = crowd.classified(finder, beam)
    found = by_source(result)
    galaxies, points = ([found[f"{kind}{n}"] for n in range(6)] for kind in ("g", "point"))
    assert all(
        p.label == true or p.outcome == "novel" for p, true in zip(galaxies, CLASSES, strict=True)
    )
    assert sum(bool(p.label) and not p.unsure for p in galaxies) >= 3
    assert not [w for p in galaxies for w in p.warnings if "beam" in w]
    assert {p.outcome for p in points} == {"unresolved"}
    assert [p.measurements.total_flux for p in points] == pytest.approx([10] * 6, rel=0.15)
    assert (result.doubt, result.expected.total > 0) == (None, True)
    assert (result.conditions.partition("at a beam of ")[2] or None) == measured_at


def test_with_no_known_beam_nothing_is_sure_or_unresolved_until_it_is_given(
    finder, crowd, among_neighbours
):
    result = crowd.classified(finder, beam=None, purity={"FR-II": 0.8})
    assert all(p.unsure and not p.selected for p in result.predictions if p.label)
    assert "unresolved" not in {p.outcome for p in result.predictions}
    assert (result.expected, "`beam`" in result.doubt) == (None, True)
    told = finder.classify(crowd.table(), mosaic=crowd.mosaic(beam=None), beam=skies.BEAM)
    assert (said(told), told.doubt) == (said(among_neighbours), None)


def test_a_beam_far_wider_than_any_that_was_measured_makes_nothing_sure(finder, crowd):
    result = crowd.classified(finder, beam=(22, 22, 0))
    assert not [p for p in result.predictions if p.label and not p.unsure]
    assert (result.expected, "as wide as" in result.doubt) == (None, True)


def test_a_survey_is_compared_with_what_was_declared_of_the_pictures(
    trained, tmp_path, sky, domain_file, clip
):
    for item in list(trained.items)[:8]:
        (tmp_path / "known" / item.label).mkdir(parents=True, exist_ok=True)
        trained.image(item).save(tmp_path / "known" / item.label / f"{item.id}.png")
    survey = morelli.Collection(tmp_path / "pictures", domain_file("radio", image=clip))
    morelli.add(survey, tmp_path / "known")
    unknown = Classifier("vote").fit(survey).classify(sky / "1.fits")
    assert (unknown.predictions[0].unsure, "`beam`" in unknown.doubt) == (True, True)
    morelli.add(survey, pixel_scale=1.8, beam="5.4arcsec")
    known = Classifier("vote").fit(survey).classify(sky / "1.fits")
    assert (known.doubt, UNKNOWN_BEAM in known.predictions[0].warnings) == (None, False)
