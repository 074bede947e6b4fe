"""From a mosaic and a source finder's list to a catalogue with classes."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from astropy.table import Table
from astropy.wcs import WCS

import morelli
from morelli import Classifier
from morelli.catalogue.finder_trainer import FinderTrainer
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.tuning import work
from tests import skies
from tests.catalogue.fields import CLASSES

pytestmark = pytest.mark.xdist_group("catalogues")


def test_galaxies_are_found_and_the_rest_is_set_aside(result):
    galaxies, others = result.predictions[:6], result.predictions[6:8]
    assert [p.label for p in galaxies] == CLASSES
    assert [(p.label, p.outcome) for p in others] == [(None, "unresolved"), (None, "no detection")]
    cores = [p.measurements.offset for p in galaxies[::2]]
    assert cores == pytest.approx([12.5 * skies.PIXEL] * 3, abs=2 * skies.PIXEL)
    assert [p.measurements.fr_ratio > 0.5 for p in galaxies] == [False, True] * 3
    assert others[0].measurements.total_flux == pytest.approx(20, rel=0.05)
    assert [p.edge for p in result.predictions] == [False] * 8 + [True]
    assert [p.novelty is None for p in result.predictions] == [False] * 6 + [True] * 3


def test_a_position_is_the_hosts_only_if_the_user_says_so(trained, sky):
    def offsets(**options):
        fitted = Classifier("vote", **options).fit(trained)
        found = fitted.classify(sky / "catalogue.fits", mosaic=sky / "mosaic.fits").predictions
        return [p.measurements.offset for p in found[:6]]

    assert offsets(positions="host") == [0] * 6
    assert min(offsets()) > 5


def test_auto_compares_the_finder_for_cutouts_that_were_added(trained, sky, tmp_path, command):
    shutil.copytree(trained.path, survey := tmp_path / "survey")
    morelli.add(survey, sky / "catalogue.fits", mosaic=sky / "mosaic.fits")
    status, out, err = command("classify", survey)
    assert (status, "finder" in err, "with their hosts unknown" in out) == (0, True, True)
    assert "Set aside: 2 no detection, 1 unresolved." in out


def test_the_report_draws_each_source_and_keeps_text_as_text(result, tmp_path):
    hostile = replace(result, notes=["<script>"])
    morelli.write_report(hostile, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert (page.count("data:image/png"), "<script>" in page) == (9, False)
    ranks = [(p.label is None, p.unsure) for p in result.doubtful_first()]
    assert ranks == sorted(ranks, key=[(False, True), (True, True), (False, False)].index)


def test_the_reasons_show_the_parts_that_decided(finder, result, trained, tmp_path):
    (reasons,) = result.reasons("g0")
    assert [n.label for n in reasons.neighbours] == ["FR-I"] * 5
    core = np.asarray(reasons.image.convert("L")).argmax()
    assert reasons.attention.flat[core] == reasons.attention.max() > 0
    morelli.plot_reasons(reasons, tmp_path / "g0.svg")
    assert b"<svg" in (tmp_path / "g0.svg").read_bytes()
    vectors = finder.vectors([reasons.image, reasons.neighbours[0].image, trained.image("sim-01")])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2]


def test_a_trained_method_is_audited_under_changes_to_the_image(trained, command, tmp_path):
    report = tmp_path / "audit.html"
    _, out, _ = command("audit", trained.path, "--method", "finder", "--json", "--report", report)
    audit = json.loads(out)
    changes = [variant["settings"]["change"] for variant in audit["variants"]]
    assert list(dict.fromkeys(changes)) == ["none", "shift", "rotation", "noise", "resolution"]
    assert (audit["images"], audit["variants"][0]["flip_rate"]) == (8, 0)
    assert audit["flip_rate"] >= max(variant["flip_rate"] for variant in audit["variants"])
    assert "turned by 45°" in report.read_text("utf-8")


@pytest.mark.large
def test_folds_trained_in_other_processes_are_those_trained_here(trained, tmp_path, monkeypatch):
    def scores(name, threads):
        monkeypatch.setattr(work.torch, "get_num_threads", lambda: threads)
        brief = {"epochs": 1, "least_epoch": 32}
        trainer = FinderTrainer(LabelledImages.of(trained), 0, tmp_path / name, overrides=brief)
        trainer.measure(go_on=lambda: len(trainer.scores) < 16)
        return np.array(list(trainer.scores.values()))

    monkeypatch.setattr(work, "WORTH_PROCESSES", 0)
    here = scores("here", threads=1)
    assert here.shape == (16, 2)
    assert scores("elsewhere", threads=2) == pytest.approx(here, abs=0, rel=0)


@pytest.mark.parametrize("border", [np.nan, 0])
def test_a_mosaics_border_is_flagged_and_is_not_taken_for_quiet_sky(finder, border):
    mosaic = skies.cutout({"flux": 0.02}, side=401)
    mosaic.data[:, 210:] = border
    ra, dec = WCS(mosaic.header).pixel_to_world_values([200, 260], [200, 200])
    point, blank = finder.classify(Table({"RA": ra, "DEC": dec}), mosaic=mosaic).predictions
    assert (point.outcome, point.edge, blank.edge) == ("unresolved", True, True)
    assert point.measurements.noise == pytest.approx(0.15, rel=0.08)
    assert (blank.label, blank.measurements.peak_flux) == (None, None)
