"""The default models' commits, against a stand-in for the hub and a cache of the test's own."""

import errno
import logging
from types import SimpleNamespace

import httpx
import pytest
from huggingface_hub.errors import RevisionNotFoundError

import morelli
from morelli.answering.options import announce_local_models
from morelli.domains import load_domain
from morelli.errors import ModelError, MorelliError
from morelli.models import hub
from morelli.models.defaults import DEFAULT_VLM, PINNED, TEXT_MODEL
from morelli.models.encoders import ImageEncoder

NAME = "google/siglip-base-patch16-224"
COMMIT, OTHER = PINNED[NAME].commit, "a" * 40
FILES = ("config.json", "model.safetensors")


class Hub:
    def __init__(self, cache):
        self.repository = cache / f"models--{NAME.replace('/', '--')}"
        self.commits, self.asked = {COMMIT: COMMIT, "main": OTHER}, []

    def listing(self, name, revision, **options):
        self.asked.append(revision)
        if revision not in self.commits:
            reply = httpx.Response(404, request=httpx.Request("GET", "http://hub.test"))
            raise RevisionNotFoundError("No such revision", response=reply)
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=f, size=None) for f in FILES])

    def download(self, name, file, revision):
        commit = self.commits[revision]
        written = {f"snapshots/{commit}/{file}": "{}"}
        written |= {} if revision == commit else {f"refs/{revision}": commit}
        for path, text in written.items():
            (self.repository / path).parent.mkdir(parents=True, exist_ok=True)
            (self.repository / path).write_text(text)

    def put_on_disk(self, revision):
        for file in FILES:
            self.download(NAME, file, revision)


@pytest.fixture
def served(tmp_path, monkeypatch, caplog):
    stand_in = Hub(tmp_path)
    caplog.set_level(logging.INFO, "morelli")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.model_info", stand_in.listing)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", stand_in.download)
    monkeypatch.setattr(hub, "_announced", set())
    return stand_in


@pytest.mark.parametrize("domain", ["general", "art", "radio"])
def test_every_encoder_of_the_built_in_domains_is_pinned(domain):
    assert set(load_domain(domain).encoders.model_dump().values()) <= set(PINNED)


def test_a_new_install_fetches_the_pinned_commit_once_and_says_its_size(served, caplog):
    assert [hub.locate(NAME).revision for _ in range(2)] == [COMMIT, COMMIT]
    assert served.asked == [COMMIT]
    assert f"Fetching {NAME} (816 MB)" in caplog.text


@pytest.mark.parametrize("on_disk", [COMMIT, OTHER])
def test_what_was_fetched_as_main_keeps_its_vectors_and_nothing_is_fetched(served, on_disk):
    served.commits["main"] = on_disk
    served.put_on_disk("main")
    assert ImageEncoder(hub.locate(NAME), False).stamp.startswith(f"{NAME}@{on_disk}")
    assert served.asked == []


def test_a_later_commit_that_another_program_fetches_is_taken_only_by_name(served):
    served.put_on_disk(COMMIT)
    served.put_on_disk("main")
    assert (hub.locate(NAME).revision, hub.locate(f"{NAME}@main").revision) == (COMMIT, OTHER)


def test_a_mirror_that_lacks_the_commit_gives_its_latest(served, caplog):
    del served.commits[COMMIT]
    assert hub.locate(NAME).revision == OTHER
    assert "lacks the commit" in caplog.text
    with pytest.raises(ModelError, match="did not supply it"):
        hub.locate(f"{NAME}@{COMMIT}")


def test_a_job_names_what_is_missing_once(served, caplog):
    served.put_on_disk(COMMIT)
    for _ in range(2):
        hub.announce_downloads([NAME, DEFAULT_VLM, TEXT_MODEL, "a/model-of-ones-own"])
    assert caplog.messages == [
        f"This fetches up to 4.2 GB of models, once: {DEFAULT_VLM} (1.0 GB), {TEXT_MODEL} (3.1 GB)."
    ]


def test_a_first_question_names_the_local_models_before_it_fetches_one(served, collection, caplog):
    announce_local_models(load_domain("art"), {"model": "openai:x"})
    assert caplog.messages == []
    with pytest.raises(MorelliError):
        morelli.ask(collection, "no such work", "Who?")
    assert caplog.messages[0].startswith("This fetches up to 5.5 GB of models")
    assert served.asked == []


def test_a_full_disk_is_not_blamed_on_the_connection(served, monkeypatch):
    def download(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    with pytest.raises(ModelError, match=r"No space left.*HF_HOME"):
        hub.locate(NAME)
