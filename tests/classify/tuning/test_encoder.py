import itertools
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image

import morelli
from morelli import Classifier
from morelli.catalogue import finder_trainer
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.tuning import backbones, encoder, loop, recipes, work
from morelli.classify.tuning.cards import Card
from morelli.classify.tuning.store import TunedModelStore
from morelli.classify.tuning.views import Viewer, squares
from morelli.errors import ModelError
from morelli.estimator import tune
from morelli.models.hub import locate
from tests.fakes import COLOURS, seeing, speckled
from tests.marks import large


def stored(tuning):
    return Path(tuning.folder, "model.safetensors").read_bytes()


def test_it_learns_galaxies_and_keeps_the_model_with_its_plot(radio, galaxies):
    tuning = morelli.tune(radio)
    assert [run.name.endswith("every label") for run in tuning.runs] == [False] * 5 + [True] * 3
    assert tuning.rate.total == 30
    assert tuning.rate.wrong <= 3
    assert Image.open(tuning.plot).width > 500
    radio.close()
    moved = morelli.Collection(shutil.move(radio.path, radio.path.with_name("moved")))
    result = Classifier("encoder").fit(moved).classify(galaxies / "new.csv")
    assert result.performance.rate.wrong <= 1
    assert all(len(prediction.examples) == 5 for prediction in result.predictions)


@pytest.mark.parametrize("base", ["clip", *large("resnet")])
def test_it_tunes_any_pretrained_encoder_on_photographs(survey, new, base, request):
    morelli.tune(survey, model=request.getfixturevalue(base), rate=3e-3, epochs=6)
    assert tuple(Classifier("encoder").fit(survey).predict(new)) == COLOURS


@pytest.mark.parametrize(
    ("symmetries", "corners"), [((), 1), (("mirror",), 2), (("mirror", "rotate"), 4)]
)
def test_views_turn_an_image_only_as_the_domain_allows(symmetries, corners):
    image = Image.new("RGB", (64, 64))
    image.paste("white", (12, 12, 24, 24))
    pixels, viewer = squares([image] * 100, 64, False), Viewer("photo", (32, 32), symmetries)
    with loop.seeded(0):
        random = viewer.view(pixels, torch.ones(100), None)
    fixed = torch.cat([viewer.view(pixels[:1], torch.ones(1), n) for n in range(viewer.poses)])
    for views in (random, fixed):
        quarters = torch.nn.functional.avg_pool2d(views.sum(1), 16).flatten(1)
        assert len(set(quarters.argmax(1).tolist())) == corners


def test_a_bright_neighbour_hardly_changes_the_inner_rings():
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    source = np.exp(-((x / 0.1) ** 2 + (y / 0.04) ** 2))
    outshone = np.maximum(0.25 * source, np.hypot(x - 0.8, y) < 0.05)
    pixels = torch.tensor(255 * np.array([source, outshone]))[:, None].byte()
    alone, beside = Viewer("rings", (24, 24), ()).view(pixels, torch.ones(2), 0)[:, :2, :12]
    assert (alone - beside).abs().max() < 0.08 * alone.max()


@pytest.mark.large
def test_an_interrupted_run_resumes_to_the_same_weights(radio, monkeypatch):
    whole = stored(morelli.tune(radio, ensemble=1))
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    epochs, loss = [], encoder.EncoderLearner.loss

    def failing(learner, rows):
        epochs.append(rows)
        if len(epochs) == 7:
            raise KeyboardInterrupt
        return loss(learner, rows)

    monkeypatch.setattr(encoder.EncoderLearner, "loss", failing)
    with pytest.raises(KeyboardInterrupt):
        morelli.tune(radio, ensemble=1)
    assert stored(morelli.tune(radio, ensemble=1)) == whole
    assert len(epochs) == 5 * 4 + 1
    assert stored(morelli.tune(radio, ensemble=1, seed=1, force=True)) != whole


def test_neither_a_racing_clock_nor_more_threads_change_the_model(radio, monkeypatch):
    def tuned():
        return stored(morelli.tune(radio, epochs=1, ensemble=1, time_budget=1, force=True))

    with work.one_thread():
        calm = tuned()
    hours = itertools.count(step=3600)
    for module in (loop, tune):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=hours.__next__))
    with work.one_thread():  # which puts the number of threads back
        torch.set_num_threads(3)
        assert tuned() == calm


def test_the_default_budget_covers_729_labels(monkeypatch):
    monkeypatch.undo()  # the recipes at their whole length

    def seconds(recipe, labels):
        return recipe.cost * recipe.schedule(labels).views(labels)

    quick, *finals = recipes.recipes_for({"config": backbones.TIMM["resnet18"]}, True, True, False)
    allowed = work.Allowance(Classifier().time_budget).left
    assert 5 * seconds(quick, 584) + sum(seconds(recipe, 729) for recipe in finals) < allowed
    assert 5 * seconds(finder_trainer.RECIPE, 584) < allowed


@pytest.mark.large
def test_a_failed_run_never_replaces_a_good_model(radio, command):
    good = morelli.tune(radio, ensemble=1)
    before = stored(good)
    with pytest.raises(ModelError, match="loss became nan"):
        morelli.tune(radio, rate=1e30)
    status, _, errors = command("tune", radio.path, "--rate=1e-9", "--epochs=1", "--ensemble=1")
    assert (status, stored(good)) == (1, before)
    assert "set aside" in errors
    assert (TunedModelStore(radio, "encoder").rejected / "loss.png").is_file()
    morelli.tune(radio, rate=1e-9, epochs=1, ensemble=1, force=True)
    assert stored(good) != before


def test_a_crash_between_the_two_moves_leaves_the_former_model(survey, new, resnet):
    morelli.tune(survey, model=resnet, epochs=1)
    place = TunedModelStore(survey, "encoder").place
    before = Classifier("encoder").fit(survey).predict_proba(new)
    place.rename(place.with_suffix(".former"))
    assert Classifier("encoder").fit(survey).predict_proba(new) == pytest.approx(before)


def test_a_labelled_image_is_judged_by_a_network_that_never_saw_it(radio):
    liar = next(iter(radio.items))
    other = next(name for name in radio.items.classes() if name != liar.label)
    radio.items.put(replace(liar, label=other), [], {})
    morelli.tune(radio, ensemble=1)
    mistakes = morelli.review(radio, Classifier("encoder")).mistakes
    assert (mistakes[0].id, mistakes[0].label, mistakes[0].suggested) == (
        liar.id,
        other,
        liar.label,
    )


def test_the_tuned_encoder_retrieves_examples_and_calibrates_on_what_it_never_saw(radio, galaxies):
    morelli.tune(radio, ensemble=1)
    card, labels = Card.read(TunedModelStore(radio, "encoder").folder()), LabelledImages.of(radio)
    vote = Classifier("vote", encoder="tuned").fit(radio)
    assert vote.classify(galaxies / "new.csv").performance.rate.wrong <= 1
    assert [card.folds[labels.pixels[n]] for n in vote.labeller.unseen] == [0] * 6
    knn = Classifier("knn", encoder="tuned", model=seeing()).fit(radio)
    shown, voted = (c.classify(galaxies / "new.csv").predictions for c in (knn, vote))
    assert [p.examples for p in shown] == [p.examples for p in voted]


def test_a_resized_copy_is_neither_its_own_example_nor_judged_from_memory(
    collection, write, resnet
):
    def picture(n, side):
        coarse = speckled(COLOURS[n % 2], n, 8).resize((96, 96), Image.Resampling.BICUBIC)
        return coarse.resize((side, side), Image.Resampling.LANCZOS)

    rows = [f"{n},{write(f'{n}.png', picture(n, 96)).name},{n % 2}" for n in range(12)]
    morelli.add(collection, write("t.csv", "\n".join(["id,image,label", *rows])))
    morelli.tune(collection, model=resnet, epochs=1)
    images = [picture(3, 96), picture(3, 48), picture(3, 144)]
    for method in ("vote", "probe", "encoder"):
        same, *copies = Classifier(method).fit(collection).classify(images).predictions
        assert all(copy.examples and "3" not in copy.examples for copy in copies)
    assert [copy.probabilities for copy in copies] == [same.probabilities] * 2


def test_a_model_goes_on_with_more_labels_but_not_with_changed_ones(survey, write, resnet, caplog):
    folder = Path(morelli.tune(survey, model=resnet, epochs=1).folder)
    write("added.png", speckled("red", 90))
    morelli.add(survey, write("added.csv", "image,label\nadded.png,red\n"))
    card, first = Card.read(folder), survey.items["0"]
    other = next(name for name in COLOURS if name != first.label)
    for taught in (card.taught, []):  # which earlier versions did not record
        replace(card, taught=taught).write(folder)
        for label in (other, None):
            survey.items.put(replace(first, label=label), [], {})
            for classifier in (Classifier("encoder"), Classifier("vote", encoder="tuned")):
                with pytest.raises(ModelError, match="changed or withdrawn"):
                    classifier.fit(survey)
        survey.items.put(first, [], {})
        assert Classifier("encoder").fit(survey).method_ == "encoder"
    assert "labels have changed since the encoder was tuned" in caplog.text
    write("more.png", speckled("yellow"))
    morelli.add(survey, write("more.csv", "image,label\nmore.png,yellow\n"))
    with pytest.raises(ModelError, match="tuned for blue, green, red"):
        Classifier("encoder").fit(survey)


@pytest.mark.real
def test_timms_resnet_keeps_its_imagenet_knowledge_under_other_names():
    from safetensors.torch import load_file
    from sklearn.datasets import load_sample_image

    base = locate("timm/resnet18.a1_in1k")
    described = backbones.describe(base)
    tower, head = (
        backbones.build(described["config"], base).eval(),
        load_file(base.folder / "model.safetensors"),
    )
    flower = squares([Image.fromarray(load_sample_image("flower.jpg"))], 224, False) / 255
    mean, std = (torch.tensor(described[name]).view(3, 1, 1) for name in ("mean", "std"))
    logits = tower((flower - mean) / std).pooler_output.flatten() @ head["fc.weight"].T
    assert 985 in (logits + head["fc.bias"]).topk(5).indices  # ImageNet's daisy
