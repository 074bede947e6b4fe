"""A real Ray cluster on loopback: a head with no CPU, and two workers."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

import morelli
from morelli.batch import cluster as module
from morelli.batch.ray_internals import on_loopback_only
from tests.fakes import COLOURS, speckled

pytestmark = pytest.mark.xdist_group("ray")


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
    files = [write(f"many/{n:03}.png", speckled(COLOURS[n % 3], 100 + n)) for n in range(36)]
    return files[0].parent


def twin(collection, tmp_path):
    return morelli.Collection(shutil.copytree(collection.path, tmp_path / "twin"))


def gist(predictions):
    return [(p["id"], p["label"], pytest.approx(p["probabilities"], abs=1e-4)) for p in predictions]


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


def test_classify_survives_its_driver_and_then_a_worker(
    cluster, survey, many, server, tmp_path, caplog
):
    caplog.set_level("INFO", "morelli")
    model = morelli.Model("m", base_url=server.address(""))
    local = morelli.Classifier("knn", model=model).fit(twin(survey, tmp_path)).classify(many)
    server.latency = 0.25

    arguments = ["classify", survey.path, many, "--method", "knn", "--ray", cluster.address]
    arguments += ["--model", "m", "--base-url", server.address(""), "--json"]
    words = [sys.executable, "-m", "morelli", *map(str, arguments)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ) as driver:
        while not any(run.results >= 6 for run in survey.runs.all()):
            assert driver.poll() is None
            time.sleep(0.05)
        driver.kill()
    kept = survey.runs.all()[0].results

    predictions = []
    for p in morelli.Classifier("knn", model=model).fit(survey).stream(many, ray=cluster.address):
        predictions.append(p.to_dict())
        if len(predictions) == kept + 6:
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
    assert gist(predictions) == [(p.id, p.label, p.probabilities) for p in local.predictions]
    assert any(f"{n} results were there" in caplog.text for n in range(kept, 36))
    assert [(run.status, run.results) for run in survey.runs.all()] == [("done", 36)]
