"""Which rows are one galaxy, however the work is done."""

import re
import shutil
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from astropy.io import fits

import morelli
from morelli import Classifier
from morelli.estimator import run
from tests.catalogue.fields import (
    CELL,
    CLASSES,
    Field,
    beside,
    by_source,
    galaxy,
    grouped,
    source_of,
)

pytestmark = pytest.mark.xdist_group("catalogues")


def test_a_galaxys_rows_share_a_parent_and_one_flux_and_a_neighbour_keeps_its_own(
    crowd, among_neighbours
):
    rows, firsts = among_neighbours.predictions, by_source(among_neighbours)
    assert Counter(map(source_of, rows))["g1"] >= 2
    assert len({p.parent_id for p in rows}) == len(crowd.fluxes)
    for p in rows:
        first = firsts[source_of(p)]
        assert (p.parent_id, p.label, p.outcome) == (first.parent_id, first.label, first.outcome)
        assert p.measurements.total_flux == first.measurements.total_flux
        assert p.is_primary == (p.id == p.parent_id)
    fluxes = {source_of(p): p.measurements.total_flux for p in rows if p.is_primary}
    assert fluxes == pytest.approx(crowd.fluxes, rel=0.1)
    assert [firsts[f"g{n}"].label for n in range(6)] == CLASSES
    assert "3 FR-I, 3 FR-II" in " ".join(among_neighbours.findings())
    assert {firsts[f"point{n}"].outcome for n in range(6)} == {"unresolved"}


@pytest.mark.parametrize("seed", range(2))
def test_the_order_of_the_rows_changes_nothing(finder, crowd, among_neighbours, seed):
    table = crowd.table()[np.random.default_rng(seed).permutation(len(crowd.rows))]
    rows = finder.classify(table, mosaic=crowd.mosaic()).predictions
    assert [p.id for p in rows] == list(table["id"])
    assert grouped(rows) == grouped(among_neighbours.predictions)


def test_a_galaxy_whose_rows_are_cut_from_two_mosaics_is_one(finder, crowd, among_neighbours):
    whole, seam = crowd.mosaic(), 4 * CELL
    header = whole.header.copy()
    header["CRPIX1"] -= seam - 120
    tiles = [
        fits.PrimaryHDU(whole.data[:, : seam + 120], whole.header),
        fits.PrimaryHDU(whole.data[:, seam - 120 :], header),
    ]
    assert {x < seam for name, (x, _) in crowd.rows.items() if name[:2] == "g3"} == {True, False}
    rows = finder.classify(crowd.table(), mosaic=tiles).predictions
    assert grouped(rows) == grouped(among_neighbours.predictions)


def test_a_run_that_was_stopped_within_a_galaxy_goes_on_to_the_same_end(
    finder, trained, crowd, among_neighbours, monkeypatch
):
    for earlier in trained.runs.all():
        trained.runs.forget(earlier.id)
    monkeypatch.setattr(run, "BATCH_WITHOUT_VLM", 1)
    with closing(iter(finder.stream(crowd.table(), mosaic=crowd.mosaic()))) as rows:
        next(p for p in rows if p.id == "g1-0")
    assert [(one.status, one.results) for one in trained.runs.all()] == [("stopped", 3)]
    assert grouped(crowd.classified(finder).predictions) == grouped(among_neighbours.predictions)
    assert [(one.status, one.results) for one in trained.runs.all()] == [("done", 12)]


def test_galaxies_whose_rows_share_an_id_keep_parents_of_their_own(finder, crowd):
    table = crowd.table()
    sources, table["id"] = [name.rpartition("-")[0] for name in table["id"]], "same"
    parents = [p.parent_id for p in finder.classify(table, mosaic=crowd.mosaic()).predictions]
    assert len(set(zip(sources, parents, strict=True))) == len(set(parents)) == len(crowd.fluxes)


@pytest.mark.slow
def test_the_cutout_grows_to_hold_a_large_source(finder):
    """It is 720″ long, and a cutout 540″ wide."""
    y, x = np.indices((41, 441)) - np.array([20, 220])[:, None, None]
    hotspots = np.exp(-((abs(x) - 200) ** 2 + y**2) / 18)
    light = 0.002 * hotspots + 2e-4 * np.exp(-(y**2) / 32) * (abs(x) < 200)
    sky = Field(3, height=400).put("giant", light, 1, peaks=2)
    first, second = sky.classified(finder).predictions
    assert first.parent_id == second.parent_id
    assert first.measurements.size == pytest.approx(720, abs=30)
    assert first.measurements.total_flux == pytest.approx(sky.fluxes["giant"], rel=0.05)


def test_a_blank_row_does_not_take_the_galaxy_that_other_rows_are_on(finder):
    sky = Field(1).put("g", light := galaxy("FR-I", seed=200), 0)
    right, up = beside(light, 28)
    sky.rows["blank-0"] = CELL + right, sky.height // 2 + up
    found = by_source(sky.classified(finder))
    blank = found["blank"]
    assert (blank.label, blank.outcome, blank.parent_id) == (None, "no detection", "blank-0")
    assert (blank.measurements.total_flux, found["g"].label) == (None, "FR-I")
    (alone,) = finder.classify(sky.table()[-1:], mosaic=sky.mosaic()).predictions
    assert alone.label == "FR-I"  # with no other row, it is a rough position of that galaxy


@pytest.mark.slow
def test_rows_with_private_positions_are_grouped_and_give_none_away(
    trained, crowd, among_neighbours, tmp_path
):
    survey = morelli.Collection(shutil.copytree(trained.path, tmp_path / "survey"))
    for earlier in survey.runs.all():
        survey.runs.forget(earlier.id)
    (tmp_path / "own.csv").write_text("id,RA,DEC\nx,50.5,2.5\n")
    morelli.add(survey, tmp_path / "own.csv", private=["RA", "DEC"])
    shutil.copytree(trained.cache, survey.cache, dirs_exist_ok=True)  # saves training anew
    table = crowd.table()
    table["id"] = [f"{row['RA']:.5f}{row['DEC']:+.5f}" for row in table]
    result = (
        Classifier("finder", positions="rough").fit(survey).classify(table, mosaic=crowd.mosaic())
    )
    pairs = list(zip(result.predictions, among_neighbours.predictions, strict=True))
    assert all((p.label, p.is_primary) == (q.label, q.is_primary) for p, q in pairs)
    assert len({(p.parent_id, q.parent_id) for p, q in pairs}) == len(crowd.fluxes)
    result.save(tmp_path / "out.csv")
    texts = [result.to_dict(), (tmp_path / "out.csv").read_text(), survey.runs.results(result.run)]
    texts += [file.read_bytes() for file in survey.cache.glob("catalogue.sqlite*")]
    numbers = np.array(re.findall(r"(?<![\d.])(?:179|180)\.\d{4,}", str(texts)), float)
    assert not (abs(numbers[:, None] - table["RA"]) < 0.002).any()


@pytest.mark.slow
def test_added_cutouts_are_grouped_though_their_positions_are_private(trained, crowd, tmp_path):
    survey = morelli.Collection(shutil.copytree(trained.path, tmp_path / "survey"))
    crowd.table().write(tmp_path / "list.fits")
    crowd.mosaic().writeto(tmp_path / "mosaic.fits")
    options = {"mosaic": tmp_path / "mosaic.fits", "private": ["RA", "DEC"], "embed": False}
    morelli.add(survey, tmp_path / "list.fits", **options)
    shutil.copytree(trained.cache, survey.cache, dirs_exist_ok=True)  # saves training anew
    found = Classifier("finder", positions="rough").fit(survey).classify().predictions
    assert len({p.parent_id for p in found}) == len(crowd.fluxes) < len(found)
    assert {(p.ra, p.host_places) for p in found} == {(None, ())}
