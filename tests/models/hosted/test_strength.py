"""Which served models are trusted to judge their own sentences."""

import json
import pickle

import pytest

import morelli
from morelli.answering.options import AskOptions
from morelli.collection.cache import DiskCache
from morelli.errors import ModelError
from morelli.models import as_model, configured
from morelli.models.model import strong_model
from morelli.models.strength import ANSWERS, is_strong_by_name
from tests.servers import Plan

AGREES_TO_ALL = Plan(json.dumps(dict.fromkeys(ANSWERS, "yes")))


@pytest.fixture
def unknown(server):
    """A model of which neither its name nor its server says anything."""
    server.sizes = {}
    return lambda **options: morelli.Model("local-model", base_url=server.address(""), **options)


@pytest.mark.parametrize(
    ("name", "is_strong"),
    [
        ("qwen2.5vl:7b", True),
        ("Llama-3.2-11B-Vision", True),
        ("Qwen3-VL-30B-A3B", True),
        ("qwen3-vl:2b", False),
        ("gemma3n:e2b", False),
        ("SmolVLM-500M-Instruct", False),
        ("Qwen3.5-0.8B", False),
        ("stablelm-2-1_6b", None),
        ("sha256-3fa9b", None),
        ("claude-sonnet-4-1m", None),
        ("moondream", None),
    ],
)
def test_a_name_counts_only_if_it_gives_a_clear_size(name, is_strong):
    assert is_strong_by_name(name) is is_strong


@pytest.mark.parametrize(
    ("name", "sizes", "is_strong"),
    [
        ("ollama:moondream", {"moondream": 1_418_270_720}, False),
        ("ollama:gemma3", {"gemma3": 4_299_915_632}, True),
        ("local-model", {"models/tiny.gguf": 409_252_800}, False),
        ("openai:gpt-4o", {"models/tiny.gguf": 409_252_800}, False),
        ("b", {"a": 409_252_800, "b": 8_030_261_312}, True),
        ("a", {"a": 409_252_800, "b": 8_030_261_312}, False),
    ],
)
def test_the_size_that_the_server_gives_decides(server, name, sizes, is_strong):
    server.sizes = sizes
    model = morelli.Model(name, base_url=server.address(name.partition(":")[0]))
    assert (as_model(model).capabilities.strong, server.exams) == (is_strong, 0)


@pytest.mark.slow
@pytest.mark.parametrize("service", ["openai", "anthropic", "gemini", "mistral", "ollama"])
def test_at_another_address_a_services_name_vouches_for_nothing(server, service):
    def is_strong():
        return bool(strong_model(morelli.Model(f"{service}:x", base_url=server.address(service))))

    server.sizes = {}
    assert is_strong()
    server.exam = AGREES_TO_ALL
    assert (is_strong(), server.exams) == (False, 2)


@pytest.mark.parametrize(("name", "is_strong"), [("openai:gpt-4o", True), ("mistral:x-1b", False)])
def test_a_vendors_own_model_is_strong_unless_it_is_named_as_small(name, is_strong):
    assert as_model(name).capabilities.strong == is_strong


@pytest.mark.parametrize(
    "reply",
    [
        AGREES_TO_ALL,
        Plan(json.dumps(dict.fromkeys(ANSWERS, "no"))),
        Plan(json.dumps(ANSWERS | {"1": "yes"})),
        Plan("The picture shows a ferry."),
        Plan("{", "cut-off"),
    ],
)
def test_a_model_that_fails_the_exam_does_not_judge_its_own_answers(server, unknown, reply):
    server.exam = reply
    settings = AskOptions.of(model=unknown()).settings
    assert (settings.writer, server.exams) == ("prose", 1)


def test_a_model_that_passes_works_in_rounds_and_its_workers_take_no_exam(server, unknown):
    model = unknown()
    assert not model.capabilities.strong
    assert AskOptions.of(model=model).in_rounds
    assert strong_model(pickle.loads(pickle.dumps(model)))
    assert (server.exams, model.budget.calls) == (1, 1)


def test_another_model_behind_the_same_name_does_not_inherit_a_pass(server, unknown, tmp_path):
    caches = DiskCache(tmp_path / "replies"), DiskCache(tmp_path / "features")
    assert strong_model(unknown().caching(*caches))
    server.exam = AGREES_TO_ALL
    assert not strong_model(unknown().caching(*caches))


def test_a_server_that_is_down_decides_nothing(server, unknown):
    model, passing = unknown(retries=0), server.exam
    server.exam = Plan("Loading model", status=503)
    with pytest.raises(ModelError, match="Loading model"):
        strong_model(model)
    server.exam = passing
    assert strong_model(model)


def test_a_setting_and_a_dry_run_take_no_exam(server, unknown):
    assert strong_model(unknown(strong=True))
    assert not strong_model(unknown(strong=False))
    with configured(dry=True):
        assert strong_model(unknown())
    assert server.exams == 0
