import csv
import json
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import morelli
from morelli import Classifier
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.likeness import LikenessScorer, Scorers
from morelli.estimator.look_alikes import look_alikes
from tests.fakes import speckled


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@pytest.fixture
def crowd():
    """Vectors that share much and vary most along one axis. The first 15 stand out on another."""
    vectors = np.random.default_rng(0).normal(size=(200, 8)) * [0.1, 1, *[0.1] * 6]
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


@pytest.mark.slow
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


def test_search_takes_several_examples_and_leaves_out_the_items_that_are_named(
    survey, new, command
):
    hits = morelli.search(survey, like=["0", "3"], k=2)
    assert ({hit.item for hit in hits}, hits.likeness) == ({"6", "9"}, "general encoder")
    assert {hit.item for hit in morelli.search(survey, like="0", k=3)} == {"3", "6", "9"}
    hits = morelli.search(survey, image=new[:2], where="label=green|blue", k=5)
    assert [hit.text for hit in hits] == [*["green"] * 4, "blue"]
    status, out, _ = command("search", survey.path, "--image", new[2], "--like", "2", "--json")
    found = json.loads(out)
    assert (status, found["likeness"]) == (0, "general encoder")
    assert {hit["item"] for hit in found["hits"][:3]} == {"5", "8", "11"}


def test_a_common_tag_gets_a_column_and_serves_as_examples(collection, write, new, tmp_path):
    rows = ["image,label"]
    for seed in range(24):
        write(f"{seed}.png", speckled("red" if seed < 12 else "blue", seed))
        rows.append(f"{seed}.png,{'ab'[seed % 2]}{';warm' if seed < 12 else ''}")
    morelli.add(collection, write("t.csv", "\n".join(rows)))
    result = Classifier("vote").fit(collection).classify(new[0], new[2], like="warm")
    result.save(tmp_path / "out.csv")
    red, blue = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())
    assert float(red["p(warm)"]) > 0.5 > float(blue["p(warm)"])
    assert float(red["likeness"]) > 0 > float(blue["likeness"])


def test_search_and_review_go_by_a_tuned_model_while_it_is_current(survey, new, write, monkeypatch):
    class Redness:
        """To it, only whether a picture is red counts, and by how much."""

        stamp = "redness"

        def encode(self, images):
            reds = np.array([np.asarray(image)[..., 0].mean() for image in images]) / 255
            return np.stack([np.cos(reds), np.sin(reds)], 1).astype(np.float32)

    morelli.add(survey, write("grey.png", speckled("#c8c8c8")))
    assert morelli.search(survey, image=new[0]).likeness == "general encoder"
    card = SimpleNamespace(labels=LabelledImages.of(survey).digest)
    (survey.path / "tuned/encoder").mkdir(parents=True)
    (survey.path / "tuned/encoder/morelli.json").touch()
    monkeypatch.setattr("morelli.classify.tuning.store.check_tuned", lambda folder: card)
    monkeypatch.setattr("morelli.classify.tuning.ensemble.Ensemble", lambda folder: None)
    monkeypatch.setattr("morelli.classify.tuning.ensemble.DecidingSpace", lambda _: Redness())
    hits = morelli.search(survey, image=new[2], k=13)
    assert hits.notes == ("The likeness is the tuned encoder's.",)
    assert [hit.score > 0.9 for hit in hits] == [True] * 8 + [False] * 5
    assert look_alikes(survey, "2", k=7)[-1][1] > 0.9
    assert morelli.search(survey, image=new[2], tuned=False).likeness == "general encoder"
    review = morelli.review(survey, Classifier("vote"))
    (doubt,) = review.to_label
    assert review.likeness == "tuned encoder"
    assert {survey.items[name].label for name in doubt.examples[:4]} == {"red"}
    morelli.correct(survey, "1", "red")
    (note,) = morelli.search(survey, image=new[2]).notes
    assert "general encoder's. The labels have changed since the encoder was tuned." in note
