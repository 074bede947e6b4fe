"""A real Ray cluster on loopback: a head with no CPU, and two workers."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS

import morelli
from morelli.astronomy.mosaic import Mosaic
from morelli.batch import cluster as module
from morelli.batch.ray_internals import on_loopback_only
from morelli.catalogue import cutter
from morelli.errors import Stopped
from morelli.estimator import first_look
from morelli.sample import write_sample
from tests import skies
from tests.catalogue import fields
from tests.fakes import COLOURS, speckled

pytestmark = [pytest.mark.ray, pytest.mark.xdist_group("ray")]


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, on_loopback_only():
        for name, value in {"initial_delay_ms": 0, "period_ms": 1000}.items():
            patch.setenv(f"RAY_health_check_{name}", str(value))
        from ray.cluster_utils import Cluster

        small = {"object_store_memory": 10**8, "node_ip_address": "127.0.0.1"}
        running = Cluster(True, head_node_args={"num_cpus": 0, "include_dashboard": False, **small})
        for _ in range(2):
            running.add_node(num_cpus=1, **small)
        with module.connected(running.address):
            yield running
        running.shutdown()


@pytest.fixture
def many(write):
    files = [write(f"many/{n:03}.png", speckled(COLOURS[n % 3], 100 + n)) for n in range(18)]
    return files[0].parent


@pytest.fixture
def field(tmp_path):
    """A mosaic, and 19 places: the first at its edge, and the last beyond it."""
    header, x = skies.header((60, 400)), [2, *range(30, 370, 20), 500]
    fits.writeto(tmp_path / "mosaic.fits", skies.noise((60, 400)).astype("f4"), header)
    ra, dec = WCS(header).pixel_to_world_values(x, [30] * len(x))
    Table({"id": [f"s{n}" for n in x], "ra": ra, "dec": dec}).write(tmp_path / "places.fits")
    return tmp_path / "places.fits", {"mosaic": tmp_path / "mosaic.fits", "size": 60}


def twin(collection, tmp_path):
    return morelli.Collection(shutil.copytree(collection.path, tmp_path / "twin"))


def gist(predictions):
    return [
        (p.id, p.label, p.outcome, p.ra, p.edge, p.warnings, p.examples, p.probabilities, p.novelty)
        for p in predictions
    ]


@pytest.mark.large
def test_embedding_ask_explain_and_audit_equal_the_local_run(cluster, survey, vlm, write, tmp_path):
    morelli.add(survey, write("notes.txt", "Red is a warm colour. Blue is cold."), embed=False)
    morelli.add(survey, write("extra.png", speckled("red", 500)), embed=False)
    rows = [{"id": n, "painting_id": str(n), "question": "Is it warm?"} for n in range(2)]
    questions, results = write("q.json", json.dumps(rows)), []
    grid = morelli.auditing.Grid(("knn",), 1, False, 1, (), (), 1, 0, (), max_tokens=2, images=3)
    for collection, ray in ((twin(survey, tmp_path), None), (survey, cluster.address)):
        morelli.add(collection, ray=ray)
        options = {"mode": "static", "model": str(vlm), "words": 20, "exact": True, "ray": ray}
        answers = [*morelli.ask_all(collection, questions, **options)]
        answers += morelli.explain_all(collection, ["extra"], **options)
        audit = morelli.audit(collection, models=[str(vlm)], grid=grid, exact=True, ray=ray)
        hits = [hit.item for hit in morelli.search(collection, "red", images=True)]
        results.append(([answer.answer for answer in answers], audit.variants, hits))
    assert results[0] == results[1]
    assert not survey.text_cache.exists()  # the workers wrote nothing here


@pytest.mark.large
def test_drafts_from_workers_are_stored_here(cluster, collection, vlm, write):
    write("a.png", speckled("red"))
    morelli.add(collection, write("t.csv", "id,title,image\na,Red Square,a.png\n"))
    (done,) = morelli.describe(collection, model=str(vlm), ray=cluster.address)
    assert collection.texts.get("a", "long") == done.texts["long"]
    assert done.texts["long"].text.startswith("Red Square")
    assert not collection.text_cache.exists()  # the workers wrote nothing here


def test_no_reply_of_a_half_done_batch_is_paid_for_twice(cluster, survey, server, tmp_path):
    grid = morelli.auditing.Grid(("knn",), 2, False, 1, (), (), 1, 0, (), max_tokens=2, images=2)

    def audit(collection, ray, **limit):
        model = morelli.Model("m", base_url=server.address(""), **limit)
        return morelli.audit(collection, models=[model], grid=grid, ray=ray)

    audit(twin(survey, tmp_path), ray=None)
    needed = len(server.requests)
    server.requests.clear()
    with pytest.raises(Stopped):
        audit(survey, cluster.address, max_calls=1)
    assert len(server.requests) == 1
    audit(survey, cluster.address)
    assert len(server.requests) == needed


def test_rows_are_grouped_as_they_are_here(cluster, domain_file, clip, tmp_path, monkeypatch):
    monkeypatch.setattr(first_look, "BATCH", 1)  # so that a galaxy's rows go to different workers
    write_sample(tmp_path, labelled=6, new=1)
    survey = morelli.Collection(tmp_path / "survey", domain_file("radio", image=clip))
    morelli.add(survey, tmp_path / "labelled.csv")
    sky = (
        fields.Field(2)
        .put("a", fields.galaxy("FR-I", 1), 0, peaks=1)
        .put("b", fields.point(0.01), 1)
    )
    sky.rows["a-jet"] = sky.rows["a-0"][0] + 2, sky.rows["a-0"][1]
    sky.mosaic().writeto(mosaic := tmp_path / "mosaic.fits")

    def classified(collection, ray):
        fitted = morelli.Classifier("vote", positions="rough").fit(collection)
        return fitted.classify(sky.table(), mosaic=mosaic, ray=ray).predictions

    here, there = classified(twin(survey, tmp_path), None), classified(survey, cluster.address)
    assert (gist(there), fields.grouped(there)) == (gist(here), fields.grouped(here))
    assert there[0].parent_id == there[2].parent_id != there[1].parent_id


@pytest.mark.large
def test_classify_keeps_its_budget_and_survives_its_driver_and_then_a_node(
    cluster, survey, many, field, server, tmp_path, caplog, monkeypatch
):
    caplog.set_level("INFO", "morelli")
    (places, cut), url = field, server.address("")
    model = morelli.Model("m", base_url=url)
    local = morelli.Classifier("knn", model=model).fit(twin(survey, tmp_path))
    expected = local.classify(places, many, **cut)
    assert [p.outcome for p in expected.predictions].count("no image") == 1

    # Two nodes draw on one budget. Neither has the mosaic, so the driver cuts for them.
    server.requests.clear()
    limited = morelli.Model("m", base_url=url, max_calls=5, input_price=1e6)
    with monkeypatch.context() as patch:
        patch.setattr(cutter, "_stamp", lambda path: (0, 0))
        classifier = morelli.Classifier("knn", model=limited).fit(survey)
        stopped = classifier.classify(places, many, ray=cluster.address, **cut)
    assert "limit of 5 calls" in stopped.stopped
    assert "A worker does not have the mosaic" in caplog.text
    assert len(server.requests) == limited.budget.calls == len(stopped.predictions) == 5
    assert limited.budget.cost == limited.budget.input_tokens > 0
    assert all(one in gist(expected.predictions) for one in gist(stopped.predictions))

    server.latency = 0.25
    arguments = ["classify", survey.path, places, many, "--method", "knn", "--ray", cluster.address]
    arguments += ["--mosaic", cut["mosaic"], "--size", 60, "--model", "m", "--base-url", url]
    words = [sys.executable, "-m", "morelli", *map(str, arguments)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ) as driver:
        while not any(run.results >= 8 for run in survey.runs.all()):
            assert driver.poll() is None
            time.sleep(0.05)
        driver.kill()
    kept = survey.runs.all()[0].results

    monkeypatch.setattr(Mosaic, "cut", lambda *_: pytest.fail("The driver cut a source."))
    predictions, classifier = [], morelli.Classifier("knn", model=model).fit(survey)
    run = classifier.stream(places, many, ray=cluster.address, **cut)
    for prediction in run:
        predictions.append(prediction)
        if len(predictions) == kept + 3:
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
    assert gist(predictions) == gist(expected.predictions)
    assert run.summary().skipped == expected.skipped
    assert any(f"{n} results were there" in caplog.text for n in range(kept, 36))
    assert [(run.status, run.results) for run in survey.runs.all()] == [("done", 36)]
