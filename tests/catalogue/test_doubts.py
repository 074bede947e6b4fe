"""Sources that would pass for whole galaxies, and are not."""

import numpy as np
import pytest

from morelli.catalogue.giants import possible_lobes
from morelli.catalogue.surveyor import DOUBTFUL_GROUP, PARTLY_BLANK
from tests.catalogue.fields import CELL, Field, by_source, galaxy, point

pytestmark = pytest.mark.xdist_group("catalogues")


@pytest.mark.parametrize(
    ("leans", "core", "fluxes", "found"),
    [
        ((-0.6, 0.6), None, (100, 150), [0, 1]),
        ((0, 0), 205, (100, 150), [0, 1]),
        ((0, 0), None, (100, 150), []),
        ((0.6, 0.6), None, (100, 150), []),
        ((0, 0), 100, (100, 150), []),
        ((-0.6, 0.6), 200, (100, 900), []),
    ],
)
def test_lobes_are_alike_and_have_a_core_between_or_their_backs_turned(leans, core, fluxes, found):
    along = np.array([1.0, 0, 0])
    middles = np.outer([0, 400], along)
    cores = np.outer([core] if core else [], along)
    sizes = {"lengths": np.array([50.0, 50]), "fluxes": np.array(fluxes, float)}
    lobes = possible_lobes(middles, np.outer(leans, along), cores=cores, beam=5.4, **sizes)
    assert lobes.tolist() == found


def test_neither_lobe_of_a_giant_is_sure(finder):
    lobe = galaxy("FR-I", seed=200)
    sky = Field(2).put("east", lobe, 0, peaks=1).put("west", lobe, 1, peaks=1)
    found = by_source(sky.put("core", point(0.02), 0, CELL // 2).classified(finder))
    assert [DOUBTFUL_GROUP in found[name].warnings for name in ("east", "west")] == [True, True]


def test_a_few_blank_pixels_on_a_source_or_at_a_position_are_told(finder):
    sky = Field(2).put("galaxy", galaxy("FR-II", seed=201), 0).put("hidden", point(0.006), 1)
    mosaic = sky.mosaic()
    for name, reach in (("galaxy-0", 1), ("hidden-0", 4)):
        x, y = sky.rows[name]
        mosaic.data[y - reach : y + reach + 1, x - reach : x + reach + 1] = np.nan
    found = by_source(finder.classify(sky.table(), mosaic=mosaic))
    assert [PARTLY_BLANK in found[name].warnings for name in ("galaxy", "hidden")] == [True, True]
    assert (found["galaxy"].unsure, found["hidden"].label) == (True, None)


def test_a_run_names_its_fits_list(trained, result):
    (run,) = (run for run in trained.runs.all() if run.id == result.run)
    assert run.inputs[0] == "catalogue.fits"
