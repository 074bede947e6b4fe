import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

import morelli
from morelli import Classifier
from morelli.classify.tuning import exemplars, pretraining
from morelli.classify.tuning.cards import Card
from morelli.classify.tuning.level_view import LevelViews, level_images
from morelli.classify.tuning.store import TunedModelStore
from morelli.images.duplicates import pixel_digest

BOTH = ("mirror", "rotate")


def source(angle=0.0, size=0.2, core=0.0, neighbour=0.0):
    """Two lobes, with any core between them and any neighbour near the rim."""
    y, x = np.mgrid[-1:1:150j, -1:1:150j]
    spots = [(size * s * np.cos(angle), size * s * np.sin(angle), 0.6) for s in (1, -1)]
    light = sum(
        height * np.exp(-((x - a) ** 2 + (y - b) ** 2) / (0.3 * size) ** 2)
        for a, b, height in [*spots, (0, 0, core), (0.2, -0.85, neighbour)]
    )
    return torch.tensor(255 * light.clip(0, 1)).byte()[None, None]


def level(pixels):
    return LevelViews.of(pixels, BOTH).view([0], 32, pose=0)[0, 0]


@pytest.mark.parametrize("change", [{"angle": 1.0}, {"size": 0.3}, {"neighbour": 1.0}])
def test_the_level_view_shows_form_alone(change):
    plain = level(source())
    assert (level(source(**change)) - plain).abs().max() < 0.15
    assert (level(source(core=0.6)) - plain).abs().max() > 0.6


def test_a_blank_has_a_view_and_mirror_images_come_only_where_allowed():
    blank = Image.new("RGB", (40, 30))
    assert [np.asarray(view).max() for view in level_images(blank, BOTH, 16)] == [0] * 4
    assert len(level_images(blank, ("rotate",), 16)) == 2


def test_exemplars_know_a_form_at_any_angle_and_size():
    known = torch.cat([source(), source(size=0.25), source(core=1), source(size=0.25, core=1)])
    voter = exemplars.Exemplars(exemplars.design_for(4), classes=2, symmetries=BOTH)
    voter.fit(known, torch.tensor([[0.975, 0.025]] * 2 + [[0.025, 0.975]] * 2))
    new = torch.cat([source(angle=2, size=0.15), source(angle=0.7, size=0.35, core=0.9)])
    assert voter.scores(new).exp().diagonal().min() > 0.9


@pytest.mark.large
def test_unlabelled_images_are_learned_from_but_never_test_images(radio, galaxies, monkeypatch):
    monkeypatch.setattr(pretraining, "FEWEST", 10)
    monkeypatch.setattr(pretraining, "BATCH", 16)
    monkeypatch.setattr(pretraining, "PAIRS", 400)
    morelli.add(radio, galaxies / "new.csv", embed=False)
    labelled = {item.id: item.label for item in radio.items if item.label}
    radio.items.keep_only_labels(dict(list(labelled.items())[:30]))
    (run,) = [run for run in morelli.tune(radio, ensemble=1).runs if "without labels" in run.name]
    assert run.name == "pre-training on 40 images without labels"
    assert run.epochs[-1].loss < run.epochs[0].loss

    counts, schedule_for = [], pretraining.schedule_for
    monkeypatch.setattr(pretraining, "schedule_for", lambda n: counts.append(n) or schedule_for(3))
    monkeypatch.setattr(pretraining, "PAIRS", 1)
    morelli.learning_curve(radio, methods=["encoder"], sizes=[8], seeds=1)
    assert counts == [40 - 6]


def test_a_teacher_trains_the_tower_and_the_saved_adapter_scores_as_in_training(radio, vlm):
    tuning = morelli.tune(radio, "lora", model=vlm, epochs=3)
    assert [run.name for run in tuning.runs][:2] == ["the teacher", "the vision tower"]
    assert tuning.runs[1].epochs[-1].loss < 0.8 * tuning.runs[1].epochs[0].loss
    weights = load_file(f"{tuning.folder}/adapter_model.safetensors")
    assert all(weight.any() for weight in weights.values())
    assert any("vision_model" in name and "fc1" in name for name in weights)
    card = Card.read(TunedModelStore(radio, "lora").folder())
    held = [item for item in radio.items if pixel_digest(radio.image(item)) in card.held_out]
    given = (
        Classifier("lora", calibrate=False).fit(radio).predict_proba(list(map(radio.image, held)))
    )
    in_training = np.exp([card.held_out[pixel_digest(radio.image(item))] for item in held])
    assert given == pytest.approx(in_training, abs=1e-3)
