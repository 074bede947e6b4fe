import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import morelli
from morelli import Classifier
from morelli.classify import auto
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.splits import assign_folds, draw, joined_groups
from morelli.classify.tuning import encoder
from morelli.classify.tuning.store import TunedModelStore
from morelli.errors import InputError, UsageError
from tests.fakes import scripted, speckled


@pytest.fixture
def trained(monkeypatch):
    """The fold of each network that is trained."""
    folds, score = [], encoder.Trainer._score

    def counting(trainer, network, fold):
        folds.append(fold)
        score(trainer, network, fold)

    monkeypatch.setattr(encoder.Trainer, "_score", counting)
    return folds


@pytest.fixture
def blind(monkeypatch):
    """An encoder whose vectors say nothing of the class."""

    def encode(self, images):
        rows = [np.random.default_rng(list(i.tobytes()[::997])).normal(size=16) for i in images]
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)

    monkeypatch.setattr("morelli.models.encoders.ImageEncoder.encode", encode)


@pytest.mark.large
def test_auto_trains_once_keeps_the_winner_and_notices_new_labels(radio, blind, trained, command):
    first = Classifier().fit(radio)
    rates = first.choice_.rates
    assert (first.method_, list(rates)) == ("encoder", ["probe", "vote", "encoder"])
    assert rates["encoder"].wrong < rates["probe"].wrong
    assert trained == [0, 1, 2, 3, 4, None, None, None]

    status, _, errors = command("review", radio.path)
    assert (status, len(trained)) == (0, 8)
    assert (
        f"auto chose encoder. Its error on images like the labelled ones: {first.choice_.expected}"
        in errors
    )

    radio.items.put(replace(next(iter(radio.items)), label=None), [], {})
    assert Classifier().fit(radio).choice_.rates["encoder"].total == 29
    assert len(trained) == 16


def test_without_time_it_trains_nothing_until_it_is_given_more(radio, blind, trained):
    hurried = Classifier(time_budget=0.1).fit(radio)
    assert hurried.method_ in ("probe", "vote")
    assert "larger `time_budget`" in str(hurried.choice_)
    assert not trained
    assert Classifier().fit(radio).method_ == "encoder"


def test_the_budget_drops_the_networks_that_do_not_fit(radio):
    # A fold is 4 epochs of 96 views at 1 ms, and so is the first final network: 2.3 s for six.
    morelli.tune(radio, time_budget=2.5 / 2 / 60)
    card = TunedModelStore(radio, "encoder").card()
    assert [member.fold for member in card.members] == [0, 1, 2, 3, 4, None, None]
    assert (card.members[-1].design.body, card.settings["hurried"]) == ("exemplars", True)


def test_where_a_probe_makes_no_error_nothing_is_trained(survey, trained):
    choice = Classifier().fit(survey).choice_
    assert (choice.rates[choice.method].wrong, trained) == (0, [])


def test_an_encoder_that_falls_behind_is_given_up_and_not_kept(radio, trained, monkeypatch):
    truth = np.eye(2)[LabelledImages.of(radio).targets]
    truth[0] = truth[0, ::-1]
    monkeypatch.setattr(auto, "_cross_scores", lambda *_: dict(enumerate(5 * truth)))
    monkeypatch.setattr(encoder.Network, "logits", lambda self, x: 0 * self.head(x))
    assert Classifier().fit(radio).method_ == "probe"
    assert len(trained) < 5
    assert TunedModelStore(radio, "encoder").find() is None


def test_the_best_of_many_guesses_is_not_expected_to_beat_chance(radio):
    labels, random = LabelledImages.of(radio), np.random.default_rng(0)
    own, expected = [], []
    for _ in range(10):
        scores = {str(n): dict(enumerate(random.normal(size=(30, 2)))) for n in range(10)}
        winner = np.array(list(scores[auto._best(scores, labels)].values()))
        own.append(labels.error(range(30), winner).error)
        expected.append(auto._error_of_choosing(scores, labels).error)
    assert np.mean(own) < 0.42 < np.mean(expected)


def test_a_missing_pretrained_model_is_said_and_the_cheap_methods_serve(
    radio, blind, domain_file, clip, tmp_path
):
    (empty := tmp_path / "empty").mkdir()
    collection = morelli.Collection(radio.path, domain_file("radio", image=clip, tunable=empty))
    assert "No encoder could be tuned" in str(Classifier().fit(collection).choice_)


def test_without_labels_only_a_strong_model_is_asked_and_is_not_trusted(radio, caplog):
    for item in list(radio.items):
        radio.items.put(replace(item, label=None), [], {})
    for small in (scripted(), None):
        with pytest.raises(InputError, match="a small VLM only guesses"):
            Classifier(model=small).fit(radio)
    model = scripted(rate=lambda prompt, label: -0.01 if label == "FR-II" else -9, strong=True)
    predictions = Classifier(model=model).fit(radio).classify().predictions
    assert {(p.label, p.unsure) for p in predictions} == {("FR-II", True)}
    assert "brightest near the core" in model.backend.scored[0][0].parts[0]
    assert "its error is unknown" in caplog.text


def test_copies_and_a_group_column_stay_in_one_fold(collection, write):
    rows = ["id,image,label,Field"]
    for n in range(20):
        coarse = speckled(("red", "blue")[n % 2], n, 8).resize((96, 96), Image.Resampling.BICUBIC)
        write(f"{n}.png", coarse)
        write(f"{n}-small.png", coarse.resize((48, 48), Image.Resampling.LANCZOS))
        rows += [f"{n},{n}.png,{n % 2},f{n // 4}", f"{n}s,{n}-small.png,{n % 2},"]
    morelli.add(collection, write("t.csv", "\n".join(rows)), embed=False)

    def fold_of(labels):
        return dict(zip((m.id for m in labels.members), labels.folds(0).tolist(), strict=True))

    loose, tight = (
        fold_of(LabelledImages.of(collection)),
        fold_of(LabelledImages.of(collection, "field")),
    )
    assert all(folds[f"{n}"] == folds[f"{n}s"] for n in range(20) for folds in (loose, tight))
    assert all(tight[f"{n}"] == tight[f"{n // 4 * 4}"] for n in range(20))
    assert any(loose[f"{n}"] != loose[f"{n // 4 * 4}"] for n in range(20))
    assert fold_of(LabelledImages.of(collection)) == tight
    with pytest.raises(UsageError, match="Columns: Field"):
        LabelledImages.of(collection, "plate")


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), min_size=4, max_size=40))
def test_no_fold_is_empty_and_no_group_is_split(rows):
    targets, groups = np.array([row[0] for row in rows]), joined_groups([row[1] for row in rows])
    folds = assign_folds(targets, groups, seed=0)
    assert set(folds) == set(range(folds.max() + 1))
    assert all(len(set(folds[groups == group])) == 1 for group in groups)


def test_draws_are_nested_and_keep_the_proportions():
    targets = np.repeat([0, 1, 2], [60, 30, 10])
    assert np.bincount(targets[draw(targets, 6, 0)]).tolist() == [2, 2, 2]
    assert np.bincount(targets[draw(targets, 50, 0)]).tolist() == [30, 15, 5]
    assert set(draw(targets, 20, 0)) < set(draw(targets, 50, 0)) != set(draw(targets, 50, 1))


def test_the_next_to_label_are_doubtful_and_unlike_one_another(survey, write):
    def mixed(first, second, seed):
        return Image.blend(speckled(first, seed), speckled(second, seed), 0.5)

    files = [write(f"purple{n}.png", mixed("red", "blue", 50 + n)) for n in range(3)]
    files += [write("olive.png", mixed("red", "green", 60)), write("red.png", speckled("red", 70))]
    morelli.add(survey, *files)
    result = morelli.review(survey, Classifier("probe"), 2)
    assert sorted(doubt.id[:5] for doubt in result.to_label) == ["olive", "purpl"]
    assert (result.checked, result.mistakes) == (12, [])


def test_a_learning_curve_resumes_and_leaves_the_collection_alone(
    radio, galaxies, command, tmp_path, monkeypatch
):
    jobs, train = [], encoder.Trainer.train
    monkeypatch.setattr(encoder.Trainer, "train", lambda *job: jobs.append(job) or train(*job))
    arguments = ["curve", radio.path, galaxies / "new.csv", "--size=6", "--size=30", "--seeds=2"]
    arguments += ["--method=probe", "--method=scratch"]
    status, output, _ = command(*arguments, "--json")
    points = [json.loads(line) for line in output.splitlines()]
    assert (status, len(points), {p["rate"]["total"] for p in points}) == (0, 8, {10})
    status, output, _ = command(*arguments, "--plot", tmp_path / "curve.png")
    assert (status, len(jobs)) == (0, 4)
    assert output.splitlines()[1].split() == ["labels", "probe", "scratch"]
    assert Image.open(tmp_path / "curve.png").width > 500
    assert (radio.info().labelled, TunedModelStore(radio, "encoder").find()) == (30, None)


def test_a_curve_never_learns_from_its_test_images(radio, galaxies):
    (point,) = morelli.learning_curve(radio, methods=["vote"], sizes=[24], seeds=1).points
    assert point.rate.total == 6
    with pytest.raises(UsageError, match="Give 4 to 24"):
        morelli.learning_curve(radio, sizes=[25])
    with pytest.raises(UsageError, match="Give 4 to 29"):
        table = galaxies / "leak.csv"
        table.write_text(f"image,label\n{next(iter(radio.items)).views[0].path},FR-I\n")
        morelli.learning_curve(radio, table, sizes=[30])
