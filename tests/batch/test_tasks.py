"""What is asked of Ray, and what is done with its answers, against a stand-in for it."""

import os
import sys
from types import SimpleNamespace

import pytest

import morelli
from morelli.astronomy.plane import Plane
from morelli.batch import Worker, cluster
from morelli.batch.journal import Journal, Piece
from morelli.catalogue.cutter import Cutter, Uncut
from morelli.ingest.entries import Cutout


class FakeRay:
    """Has two GPUs, and runs each task at once."""

    exceptions = SimpleNamespace(
        WorkerCrashedError=ChildProcessError, OutOfMemoryError=MemoryError, RayError=OSError
    )
    put = get = staticmethod(lambda value: value)

    def is_initialized(self):
        return True

    def cluster_resources(self):
        return {"CPU": 8, "GPU": 2}

    def remote(self, **options):
        self.options = options
        return lambda function: SimpleNamespace(remote=function)


@pytest.fixture
def ray(monkeypatch):
    fake = FakeRay()
    monkeypatch.setattr(cluster, "require", lambda *_: fake)
    monkeypatch.setitem(sys.modules, "ray", fake)
    monkeypatch.setattr(cluster, "kept_for_all", lambda *_: cluster.nullcontext(cluster.Accounts()))
    monkeypatch.delenv("RAY_task_oom_retries", raising=False)
    return fake


@pytest.mark.parametrize(("is_hosted", "gpus"), [(True, 0), (False, 1)])
def test_only_local_models_ask_for_a_gpu(ray, collection, server, is_hosted, gpus):
    models = {"model": morelli.Model("m", base_url=server.address(""))} if is_hosted else {}
    journal, worker = Journal(collection, "job", {}, models), Worker(list, lambda: lambda: list)
    results = journal.results([Piece("a", payload=7)], worker, ray="fake")
    assert [value for _, value in results] == [7]
    assert ray.options["num_gpus"] == gpus
    assert os.environ["RAY_task_oom_retries"] == "2"  # noqa: SIM112


def test_a_batch_that_a_worker_cannot_cut_is_sent_again_with_its_pixels(ray, tmp_path, caplog):
    cutter = Cutter({tmp_path / "absent.fits": (1, 1)}, Plane(), 60)
    pixels = morelli.images.WorkingCopy("fits", b"pixels")

    def work(images):
        return [cutter.cut(image).data for image in images]

    worker = Worker(
        work, lambda: lambda: work, self_contained=lambda images: [pixels] * len(images)
    )
    batches = [(n, [Uncut(Cutout(1, 2), pixels.digest, None)]) for n in range(2)]
    assert list(cluster.on_cluster(worker, batches, "fake")) == [(0, [b"pixels"]), (1, [b"pixels"])]
    assert caplog.text.count("A worker does not have the mosaic") == 1
