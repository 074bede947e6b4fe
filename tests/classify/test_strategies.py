import math
from collections import Counter

import numpy as np
import pytest

import morelli
from morelli import Classifier
from morelli.classify.prompting.diagram import Diagrams
from morelli.classify.prompting.replies import last_mention, read_label
from morelli.classify.task import ClassificationTask
from morelli.domains import load_domain
from morelli.errors import ModelError, once_each
from morelli.images import Picture
from morelli.models import Reply
from tests import skies
from tests.fakes import COLOURS, colour_of, pictures, scripted, seeing, speckled, words

RADIO = ["FR-I", "FR-II"]


def prompt_of(collection, file, method, **options):
    model = seeing()
    Classifier(method, model=model, **options).fit(collection).predict([file])
    return [*model.backend.scored, *model.backend.written][0]


def shape(prompt):
    return [
        m.role[0] + "".join("I" if isinstance(p, Picture) else "T" for p in m.parts) for m in prompt
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "layout", "expected"),
    [
        ("text", "image-first", ["sT", "uIT"]),
        ("text", "image-last", ["sT", "uTI"]),
        ("diagram", "image-first", ["uITIT"]),
        ("diagram", "image-last", ["uITTI"]),
        ("fixed", "image-first", ["sT", *["uIT", "aT"] * 4, "uIT"]),
        ("knn", "image-last", ["sT", *["uTI", "aT"] * 5, "uTI"]),
        ("balanced", "image-first", ["sT", *["uIT", "aT"] * 6, "uIT"]),
    ],
)
def test_messages_are_in_the_papers_order(survey, new, method, layout, expected):
    assert shape(prompt_of(survey, new[0], method, layout=layout)) == expected


def test_fixed_examples_are_the_same_for_all_and_balanced_ones_equal_by_class(survey, new):
    fixed = Classifier("fixed", model=seeing()).fit(survey).classify(*new).predictions
    assert len({prediction.examples for prediction in fixed}) == 1
    assert {survey.items[name].label for name in fixed[0].examples} == set(COLOURS)
    shown = pictures(prompt_of(survey, new[0], "balanced"))[:-1]
    assert Counter(map(colour_of, shown)) == dict.fromkeys(COLOURS, 2)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fixed", "knn", "balanced", "stable"])
def test_no_method_shows_an_image_as_its_own_example(survey, tmp_path, method):
    result = Classifier(method, model=seeing()).fit(survey).classify(tmp_path / "files/known")
    assert len(result.predictions) == 12
    assert all(p.examples and p.id not in p.examples for p in result.predictions)


def test_a_model_that_writes_its_label_hears_of_the_classes_that_no_example_has(survey, new):
    def rules(method, **options):
        model = scripted(lambda *_: "red", scores=False)
        Classifier(method, model=model, **options).fit(survey).classify(new[0])
        return words(model.backend.written[0][:1])

    assert rules("knn", k=1).endswith("Choose from blue, green or red.")
    assert "blue" not in rules("balanced") + rules("knn", k=1, labels="last-mention")


def test_a_warning_is_given_once_though_another_call_comes_while_it_is_printed():
    said = []

    def warn(text):
        said.append(text)
        if len(said) == 1:
            once(text)

    once = once_each(warn)
    once("a")
    once("b")
    assert said == ["a", "b"]


def test_the_radio_domain_has_the_papers_numbers_and_kinds_of_prompt():
    prompts = load_domain("radio").prompts
    kinds = (prompts.text, prompts.diagram, prompts.few_shot)
    assert [len(set(kind)) for kind in kinds] == [12, 8, 8]
    assert [[n for n, w in enumerate(kind) if w.reasoning] for kind in kinds] == [
        [3, 4, 7, 8, 9, 10],
        [2, 3, 4, 5, 6],
        [2, 3, 4, 5],
    ]


def test_a_domains_classes_and_sketches_serve_with_no_labels(tmp_path, domain_file, clip):
    empty = morelli.Collection(tmp_path / "empty", domain_file("radio", image=clip))
    prompt = prompt_of(empty, skies.cutout({"flux": 0.1, "width": 20}), "diagram")
    assert "FR-II: brightest at the outer edges" in words(prompt)
    middle_row = np.asarray(pictures(prompt)[0].image.convert("L"))[128]
    assert abs(middle_row[8:248].argmax() - 120) < 30  # FR-I peaks at its core
    assert abs(middle_row[264:504].argmax() - 120) > 80


def test_a_domains_diagram_file_travels_with_the_collection(survey, art, write, new):
    file = write("key.png", speckled("green"))
    domain = write("d.toml", art.read_text(encoding="utf-8") + "[diagram]\nimage = 'key.png'")
    collection = morelli.Collection(survey.path, domain)
    file.unlink()
    shown = pictures(prompt_of(collection, new[0], "diagram"))[0]
    assert shown.image.tobytes() == speckled("green").tobytes()


@pytest.mark.parametrize(
    ("reply", "label", "last"),
    [
        ("<answer>FR-I</answer> It is definitely not FR-II.", "FR-I", "FR-II"),
        ("It is FR-I, not FR-II.", "FR-I", "FR-II"),
        ("<think>Perhaps FR-I.</think> frii", "FR-II", "FR-II"),
        ("FR II", "FR-II", "FR-II"),
        ("**FR–II**", "FR-II", "FR-II"),
        ("FR I is my answer", "FR-I", "FR-I"),
        ("<answer>FR-I or FR-II</answer>", None, "FR-II"),
        ("FR-III, on Friday", None, None),
    ],
)
def test_reading_a_reply(reply, label, last):
    assert (read_label(reply, RADIO), last_mention(reply, RADIO)) == (label, last)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "conclusion", "options", "label", "calls"),
    [
        ("**Red**, tentatively. Blue is also possible.", "Red", {}, "red", 2),
        ("**Red**, tentatively. Blue is also possible.", "Neither", {}, None, 2),
        ("Red. Blue is also possible.", "Red", {"labels": "last-mention"}, "blue", 1),
        ("Red, and not blue.", "Blue", {}, "red", 1),
        ("Blue is possible. <answer>Red</answer>", "Blue", {}, "red", 1),
    ],
)
def test_a_strong_model_that_names_two_classes_is_asked_which(
    survey, new, first, conclusion, options, label, calls
):
    def write(prompt, decoding):
        return conclusion if prompt[-2].role == "assistant" else first

    model = scripted(write, strong=True, scores=False)
    result = Classifier("text", model=model, **options).fit(survey).classify(new[0])
    (prediction,) = result.predictions
    assert (prediction.label, prediction.reply, model.usage.calls) == (label, first, calls)


@pytest.mark.parametrize(
    ("classes", "reply", "label"),
    [
        (["A", "B"], "B, since it is a blue one", "B"),
        (["A", "B"], "The answer is A given its shape.", "A"),
        (["spiral", "barred spiral"], "a barred spiral", "barred spiral"),
        (["spiral", "elliptical"], "<answer>non-spiral</answer>", None),
        (["-1", "1"], "It is 1", "1"),
        (["A-", "A", "B"], "<answer>A</answer>", "A"),
        (["Sa", "SA"], "SA.", "SA"),
        (["0", "1"], "Class 1, probability 0.9", "1"),
        (["C", "C++"], "surely c++", "C++"),
        (["猫", "狗"], "这是猫", "猫"),
        (RADIO, "FR-I, it cannot be FR-II", "FR-I"),
        (RADIO, "I cannot tell whether it is FR-I or FR-II.", None),
    ],
)
def test_awkward_class_names_and_replies(classes, reply, label):
    assert read_label(reply, classes) == label


def test_a_diagram_of_labelled_images_never_holds_the_query(survey):
    task = ClassificationTask.of(survey)
    queries = task.held_out(range(12))
    diagrams = Counter(Diagrams(task).of(query).digest for query in queries)
    assert sorted(diagrams.values()) == [1, 1, 1, 9]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply(" "), "empty"),
        (Reply("No.", "refused"), "refused"),
        (Reply("red", "cut-off"), "cut-off"),
        (Reply("Hm."), "unparsed"),
    ],
)
def test_a_failed_reply_is_recorded_and_counts_as_an_error(survey, new, write, reply, outcome):
    classifier = Classifier("knn", reasoning=True, model=scripted(lambda *_: reply)).fit(survey)
    result = classifier.classify(write("new/t.csv", "id,image,label\na,red.png,red"))
    (prediction,) = result.predictions
    assert (prediction.label, prediction.probabilities, prediction.outcome) == (None, None, outcome)
    assert result.performance.rate.error == 1


def test_without_scores_the_reply_is_read_and_no_probability_invented(survey, new, caplog):
    broken = scripted(lambda *_: "red", lambda _, label: math.nan if label == "blue" else -1)
    for model in (seeing(scores=False), broken):
        classifier = Classifier("knn", model=model).fit(survey)
        (prediction,) = classifier.classify(new[0]).predictions
        assert (prediction.label, prediction.probabilities) == ("red", None)
        with pytest.raises(ModelError, match="no probabilities"):
            classifier.predict_proba(new[:1])
    assert "gives no log-probabilities" in caplog.text
    assert "did not score every label" in caplog.text


def test_labels_can_be_scored_after_a_chain_of_thought(survey, new):
    model = seeing()
    classifier = Classifier("text", reasoning=True, labels="score", model=model).fit(survey)
    (prediction,) = classifier.classify(new[0]).predictions
    assert prediction.reply == "<answer>red</answer>"
    assert shape(model.backend.scored[0]) == ["sT", "uIT", "aT", "uT"]


@pytest.mark.slow
def test_a_temperature_draws_labels_in_proportion_and_a_seed_repeats_them(survey, write):
    files = [write(f"many/{n}.png", speckled("red", 100 + n)) for n in range(120)]

    def draw(seed):
        return (
            Classifier("text", model=seeing(), temperature=2, seed=seed).fit(survey).predict(files)
        )

    assert np.mean(draw(0) == "red") == pytest.approx(1 / (1 + 2 / math.e), abs=0.12)
    assert draw(0).tolist() == draw(0).tolist() != draw(1).tolist()
