import math

import numpy as np
import pytest
from sklearn.base import clone

import morelli
from morelli import Classifier
from morelli.classify import Example, Examples, Vote
from morelli.errors import InputError
from morelli.images import Picture
from tests.fakes import scripted, speckled

COLOURS = ("red", "green", "blue")


def colour_of(picture):
    return COLOURS[np.asarray(picture.image).mean((0, 1)).argmax()]


def pictures(prompt):
    return [part for message in prompt for part in message.parts if isinstance(part, Picture)]


def seeing():
    return scripted(
        rate=lambda prompt, label: -1 if colour_of(pictures(prompt)[-1]) == label else -3
    )


@pytest.fixture
def survey(collection, write):
    for seed, colour in enumerate(COLOURS * 4):
        folder = write(f"known/{colour}/{seed}.png", speckled(colour, seed)).parents[1]
    morelli.add(collection, folder)
    return collection


@pytest.fixture
def new(write):
    return [write(f"new/{colour}.png", speckled(colour, 99)) for colour in COLOURS]


@pytest.mark.parametrize("method", ["vote", "probe", "knn", "auto"])
def test_each_method_keeps_scikit_learns_contract(survey, new, method):
    classifier = Classifier(method, k=3, model=seeing() if method == "knn" else None)
    assert clone(Classifier(method, k=3)).get_params()["k"] == 3
    probabilities = classifier.fit(survey).predict_proba(new)
    assert list(classifier.classes_) == ["blue", "green", "red"]
    assert probabilities.sum(axis=1) == pytest.approx([1, 1, 1])
    assert tuple(classifier.predict(new)) == COLOURS
    assert len(survey.items) == 12


@pytest.mark.parametrize("order", ["nearest-first", "nearest-last"])
def test_knn_shows_each_example_beside_its_label_in_the_order_asked(survey, new, order):
    model = seeing()
    (prediction,) = (
        Classifier("knn", model=model, order=order).fit(survey).classify(new[0]).predictions
    )
    (prompt,) = model.backend.scored
    assert [message.role for message in prompt] == ["system", *["user", "assistant"] * 5, "user"]
    shown = pictures(prompt)[:-1]
    assert [colour_of(p) for p in shown] == [message.parts[0] for message in prompt[2::2]]
    nearest = shown[0 if order == "nearest-first" else -1]
    assert nearest.image.tobytes() == survey.image(prediction.examples[0]).tobytes()
    assert prediction.probabilities["red"] == pytest.approx(1 / (1 + 2 * math.exp(-2)))


def test_an_image_is_never_its_own_example_under_any_name(survey, write, caplog):
    twin = write("twin.bmp", speckled("red", 0))
    (prediction,) = Classifier("probe").fit(survey).classify(twin).predictions
    assert "0" not in prediction.examples
    assert len(prediction.examples) == 5
    assert "also among the labelled" in caplog.text


def test_a_tied_vote_goes_to_the_nearest():
    members = [Example("1", "a", ""), Example("2", "b", "")]
    vote = Vote(Examples(members, np.eye(2, dtype=np.float32)))
    assert (vote.shares([1, 0]).argmax(), vote.shares([0, 1]).argmax()) == (1, 0)


def test_source_labels_only_score_and_a_broken_image_counts_as_wrong(survey, new, write):
    write("new/bad.png", "x")
    rows = "id,image,label\n=a,red.png,RED\nb,green.png,blue\nc,bad.png,red\n"
    result = Classifier("vote", k=3).fit(survey).classify(write("new/t.csv", rows))
    assert [p.label for p in result.predictions] == ["red", "green", None]
    assert (result.performance.rate.wrong, result.performance.rate.total) == (2, 3)
    assert list(result.performance.baselines) == ["majority", "probe"]
    assert len(result.skipped) == 1
    result.save(out := write("out.csv", ""))
    assert out.read_text().splitlines()[1].startswith("'=a,red,0.0000,0.0000,1.0000,false,")


def test_without_sources_the_unlabelled_items_are_labelled(survey, new):
    morelli.add(survey, *new)
    predictions = Classifier().fit(survey).classify().predictions
    assert {p.id: p.label for p in predictions} == {colour: colour for colour in COLOURS}


def test_too_few_labels_are_counted_in_the_message(collection, write):
    write("known/red/1.png", speckled("red"))
    morelli.add(collection, write("known/blue/2.png", speckled("blue")).parents[1])
    with pytest.raises(InputError, match=r"1 of blue, 1 of red"):
        Classifier().fit(collection)
