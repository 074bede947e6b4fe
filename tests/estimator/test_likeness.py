import csv
import pickle

import numpy as np
import pytest

import morelli
from morelli import Classifier
from morelli.classify.likeness import LikenessScorer, Scorers
from tests.fakes import speckled


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@pytest.fixture
def crowd():
    """Vectors that share much and vary most along one axis. The first 15 stand out on another."""
    vectors = np.random.default_rng(0).normal(size=(200, 8)) * [0.1, 3, *[0.1] * 6]
    vectors[:, 0] += 20
    vectors[:15, 2] += 3
    return unit(vectors)


def test_a_few_examples_find_their_kind_where_every_cosine_is_near_one(crowd):
    assert np.median(crowd @ crowd[0]) > 0.95
    likeness = pickle.loads(pickle.dumps(LikenessScorer(crowd[:3], crowd)))
    scores = likeness(crowd)
    assert set(np.argsort(-scores)[:15]) == set(range(15))
    assert np.ptp(scores) > 0.8
    assert likeness(crowd[20]) == pytest.approx(scores[20], abs=1e-5)


def test_only_a_tag_with_enough_images_on_both_sides_gets_a_probability(crowd):
    tags = [{"all", *["bent"] * (n < 15), *["few"] * (n < 9)} for n in range(len(crowd))]
    scorers = Scorers.of(crowd, tags, None)
    assert list(scorers.tags) == ["bent"]
    shares = [scorers(vector)["tags"]["bent"] for vector in crowd]
    assert min(shares[:15]) > max(shares[15:])


def test_like_gives_each_row_a_likeness_and_adds_nothing(survey, new, write, command, tmp_path):
    out, example = tmp_path / "out.csv", write("example.png", speckled("green", 50))
    line = ("classify", survey.path, *new, "--method", "vote")
    # A file, an item, a class and a row of the run. Each is a run of its own.
    for like, first in ((example, "green"), ("2", "blue"), ("Red", "red"), ("blue", "blue")):
        assert command(*line, "--like", like, "--out", out)[0] == 0
        rows = list(csv.DictReader(out.read_text(encoding="utf-8").splitlines()))
        assert max(rows, key=lambda row: float(row["likeness"]))["id"] == first
    assert len(survey.items) == 12
    header, best, *_ = command(*line, "--like", "2", "--like", "5")[1].splitlines()
    assert "likeness" in header
    assert best.startswith("blue")
    assert command(*line, "--out", out)[0] == 0
    assert "likeness" not in out.read_text(encoding="utf-8")


def test_a_row_of_the_run_can_be_the_example(survey, new, write):
    odd = write("odd.png", speckled("yellow"))
    classifier = Classifier("vote").fit(survey)
    *others, own = classifier.classify(*new, odd, like="odd").predictions
    assert own.likeness == 1
    assert all(other.likeness < 0.99 for other in others)
    with pytest.raises(morelli.MorelliError, match="'even' is not a file, nor a row"):
        classifier.check_inputs(survey, odd, like=["odd", "even"])
