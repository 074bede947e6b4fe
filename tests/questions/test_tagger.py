from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from morelli.models.bert import word_vectors
from morelli.models.hub import locate
from morelli.questions import tagger
from morelli.questions.spans import Span
from morelli.questions.tagger import ENCODER, Tagger

as_a_new_process = Tagger.fitted.__wrapped__


@pytest.fixture
def user_cache(monkeypatch, tmp_path):
    """It is empty, and a fit is of few sentences."""
    monkeypatch.setattr(tagger, "SENTENCES", 1000)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize(
    ("text", "role"), [("which are not on oak", "not"), ("do not we have any bronzes", "frame")]
)
def test_a_negation_is_told_from_a_way_of_asking(text, role):
    tagged = Tagger.fitted(None).tagged([Span(word) for word in text.split()])
    assert [word.role for word in tagged if word.text == "not"] == [role]


def test_any_mark_gets_a_role():
    assert len(Tagger.fitted(None).tagged([Span("^"), Span("$"), Span("?")])) == 3


@pytest.mark.slow
def test_two_fits_at_once_agree_and_are_kept(user_cache, monkeypatch):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(as_a_new_process, [None, None])
    monkeypatch.delattr(tagger, "_fit")
    assert np.array_equal(first.weights, second.weights)
    assert np.array_equal(first.weights, as_a_new_process(None).weights)


def test_a_fit_is_announced_once(user_cache, caplog):
    with caplog.at_level("INFO", "morelli"):
        as_a_new_process(None), as_a_new_process(None)
    assert caplog.text.count("Learning to read questions") == 1


def test_it_is_fitted_where_the_cache_cannot_be_written(user_cache):
    user_cache.write_text("a file where the folder should be")
    assert as_a_new_process(None).usual_role("paintings") == "item"


@pytest.mark.real
def test_a_word_has_the_direction_of_its_tokens():
    from transformers import AutoModel, AutoTokenizer

    folder = locate(ENCODER).folder
    tokens = AutoTokenizer.from_pretrained(folder)("relined", add_special_tokens=False).input_ids
    total = AutoModel.from_pretrained(folder).get_input_embeddings().weight[tokens].sum(0).detach()
    assert np.allclose(word_vectors(folder, ["relined"]), total / total.norm(), atol=1e-5)
