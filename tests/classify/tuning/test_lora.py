import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

import morelli
from morelli import Classifier
from morelli.classify.tuning import loop, lora
from morelli.classify.tuning.cards import Card, Epoch
from morelli.classify.tuning.presets import GRID, PRESETS
from morelli.classify.tuning.store import TunedModelStore
from morelli.errors import InputError, ModelError, UsageError
from morelli.images import Picture
from morelli.images.duplicates import pixel_digest
from morelli.models import system, user
from morelli.models.hub import locate
from morelli.models.local.backend import LocalBackend
from morelli.models.local.losses import reply_losses
from tests import tiny
from tests.fakes import COLOURS, speckled

QUICK = {"preset": "paper", "epochs": 2, "rate": 3e-3, "image_size": 56}


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    return tiny.save_vlm("qwen2_vl", tmp_path_factory.mktemp("qwen"))


def weights(tuning):
    return load_file(f"{tuning.folder}/adapter_model.safetensors")


@pytest.mark.parametrize("architecture", ["idefics3", "qwen2_vl", "llava"])
def test_only_the_label_and_its_end_token_carry_loss(tmp_path, architecture):
    """Prompts and labels of different lengths, which a plain batch would have to pad."""
    backend = LocalBackend(locate(tiny.save_vlm(architecture, tmp_path)), exact=True)
    prompts = [
        [system("Rules."), user(Picture(speckled("red"), 56), "Which?")],
        [system("Rules."), user("A much longer question?", Picture(speckled("blue"), 112))],
        [system("Rules."), user(Picture(speckled("red"), 56), "Which?")],
    ]
    labels = ["A-I", "a long label", "A-II"]
    expected = [
        -backend.score([p], [label])[0][0] for p, label in zip(prompts, labels, strict=True)
    ]
    losses = reply_losses(backend.path, prompts, labels)
    assert losses.tolist() == pytest.approx(expected, abs=2e-3)


@pytest.mark.large
def test_a_tiny_qwen_learns_on_both_sides_and_scores_the_same_in_a_new_process(survey, new, qwen):
    options = QUICK | {"epochs": 30, "stop": "last", "dropout": 0.0}
    tuning = morelli.tune(survey, "lora", model=qwen, **options)
    (run,) = tuning.runs
    assert run.epochs[-1].loss < run.epochs[0].loss / 4
    moved = [name for name, w in weights(tuning).items() if "lora_B" in name and w.any()]
    for part in ("visual.blocks", "visual.merger", "language_model"):
        assert any(part in name for name in moved)
    assert tuple(Classifier("lora").fit(survey).predict(new)) == COLOURS

    card = Card.read(TunedModelStore(survey, "lora").folder())
    held = [i for i in survey.items if pixel_digest(survey.image(i)) in card.held_out]
    script = (
        "import sys, morelli\n"
        "tuned = morelli.Classifier('lora', calibrate=False).fit(morelli.Collection(sys.argv[1]))\n"
        "print(tuned.predict_proba(sys.argv[2:]).tolist())"
    )
    command = [sys.executable, "-c", script, survey.path, *(i.views[0].path for i in held)]
    fresh = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    in_training = np.exp([card.held_out[pixel_digest(survey.image(item))] for item in held])
    assert np.array(fresh) == pytest.approx(in_training, abs=1e-3)


def test_the_paper_preset_trains_about_the_papers_15_million_parameters():
    """Qwen2-VL-7B-Instruct's published sizes, with no weights."""
    text = {"hidden_size": 3584, "intermediate_size": 18944, "num_hidden_layers": 28}
    text |= {"num_attention_heads": 28, "num_key_value_heads": 4, "vocab_size": 152064}
    vision = {"depth": 32, "embed_dim": 1280, "num_heads": 16, "hidden_size": 3584}
    with torch.device("meta"):
        model = hf.Qwen2VLForConditionalGeneration(
            hf.Qwen2VLConfig(text_config=text, vision_config=vision)
        )
        trainable, total = lora.with_lora(model, PRESETS["paper"]).get_nb_trainable_parameters()
    language = 28 * (2 * (3584 + 3584) + 2 * (3584 + 512))
    tower, bridge = 32 * ((1280 + 3840) + (1280 + 1280)), (5120 + 5120) + (5120 + 3584)
    assert trainable == 16 * (language + tower + bridge) == 14_327_808
    assert round((total - trainable) / 1e9, 1) == 8.3


def test_the_folder_is_a_standard_peft_adapter(survey, vlm):
    from peft import PeftModel

    tuning = morelli.tune(survey, "lora", model=vlm, epochs=1, image_size=32)
    base = hf.AutoModelForImageTextToText.from_pretrained(vlm)
    config = PeftModel.from_pretrained(base, tuning.folder).peft_config["default"]
    assert (config.r, config.base_model_name_or_path) == (16, str(vlm))
    assert not any("vision" in name for name in weights(tuning))


def test_an_adapter_brings_its_prompt_and_an_override_is_warned_of(survey, new, vlm, caplog):
    tuning = morelli.tune(survey, "lora", model=vlm, prompt=2, layout="image-last", **QUICK)

    def scores(method="lora", **options):
        caplog.clear()
        return Classifier(method, calibrate=False, **options).fit(survey).predict_proba(new)

    own = scores()
    same = scores(prompt=2, layout="image-last", image_size=56, model=tuning.folder)
    assert same == pytest.approx(own)
    assert "tuned with another" not in caplog.text
    for name, value in {"prompt": 0, "layout": "image-first", "image_size": 32}.items():
        assert scores(**{name: value}) != pytest.approx(own)
        assert f"tuned with another {name.replace('_', ' ')}," in caplog.text
    assert scores("text", model=tuning.folder) != pytest.approx(scores("text", model=vlm))
    scores("knn", model=tuning.folder)
    assert 'method="lora" uses its own' in caplog.text
    table = new[0].with_name("test.csv")
    table.write_text("image,label\n" + "".join(f"{file.name},{file.stem}\n" for file in new))
    rows = morelli.evaluating.mismatch(survey, table).tables[0].rows
    assert [row["prompt"] for row in rows] == ["as tuned", "prompt 0", "prompt 1", "image-first"]
    wrong = own.argmax(1) != [2, 1, 0]  # the classes are blue, green and red
    assert rows[0]["error"] == pytest.approx(100 * wrong.mean())


def test_another_adapter_is_a_cache_miss(survey, new, vlm):
    def scores(seed):
        morelli.tune(survey, "lora", model=vlm, seed=seed, force=True, **QUICK)
        return Classifier("lora", calibrate=False).fit(survey).predict_proba(new)

    first = scores(0)
    assert scores(1) != pytest.approx(first)
    assert scores(0) == pytest.approx(first)


def test_an_interrupted_run_resumes_to_the_same_adapter(survey, qwen, monkeypatch):
    options = QUICK | {"model": qwen, "epochs": 4, "force": True}
    whole = weights(morelli.tune(survey, "lora", **options))
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    validated, loss = [], lora.LoraLearner.loss

    def failing(learner, rows):
        validated.append(rows)
        if len(validated) == 3:
            raise KeyboardInterrupt
        return loss(learner, rows)

    monkeypatch.setattr(lora.LoraLearner, "loss", failing)
    with pytest.raises(KeyboardInterrupt):
        morelli.tune(survey, "lora", **options)
    resumed = weights(morelli.tune(survey, "lora", **options))
    assert len(validated) == 3 + 2
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)


def test_the_grid_keeps_the_lowest_held_out_loss(survey, vlm):
    tuning = morelli.tune(survey, "lora", model=vlm, grid=True, **QUICK | {"epochs": 1})
    losses = [run.epochs[0].validation for run in tuning.runs]
    config = json.loads(
        (TunedModelStore(survey, "lora").folder() / "adapter_config.json").read_text()
    )
    assert len(set(losses)) == len(GRID)
    assert (config["r"], config["lora_alpha"], config["lora_dropout"]) == GRID[np.argmin(losses)]


@pytest.mark.parametrize(("stop", "kept"), [("first-minimum", 1), ("validation", 3), ("last", 4)])
def test_which_epoch_each_stopping_rule_keeps(stop, kept):
    history = [Epoch(*pair) for pair in [(3, 9), (2, 8), (2.5, 7), (1, 5), (0.5, 6)]]
    assert loop.best_epoch(history, stop) == kept


def test_training_stops_after_the_first_minimum_and_goes_back_to_it(tmp_path):
    class Climber(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.weight, self.before = torch.nn.Parameter(torch.zeros(1)), []

        def forward(self, rows):
            self.before.append(self.weight.item())
            return (self.weight - self.weight.detach()).sum() + [3, 2, 4, 1][len(self.before) - 1]

    learner, schedule = Climber(), replace(PRESETS["paper"].schedule, stop="first-minimum")
    history = loop.train(learner, [0], schedule, seed=0, checkpoint=tmp_path / "c", name="").epochs
    assert [epoch.loss for epoch in history] == [3, 2, 4]
    assert learner.weight.item() == learner.before[2] != learner.before[1]


@pytest.mark.large
def test_two_processes_train_one_adapter(survey, vlm):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    launch += ["--local-addr=127.0.0.1", "-m", "morelli", "tune", survey.path, "--method=lora"]
    options = [f"--model={vlm}", "--preset=paper", "--epochs=2", "--image-size=32", "--json"]
    done = subprocess.run([*launch, *options], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    (result,) = map(json.loads, done.stdout.splitlines())
    assert len(result["runs"][0]["epochs"]) == 2
    assert Card.read(TunedModelStore(survey, "lora").folder()).trainable == result["trainable"]


def test_an_adapter_is_refused_once_its_base_has_other_weights(survey, vlm, tmp_path):
    base = shutil.copytree(vlm, tmp_path / "base")
    adapter = morelli.tune(survey, "lora", model=base, **QUICK | {"epochs": 1}).folder
    file = base / "model.safetensors"
    file.touch()
    assert LocalBackend(locate(adapter)).path
    save_file({name: 2 * weight for name, weight in load_file(file).items()}, file)
    with pytest.raises(ModelError, match=r"base has changed since .* was tuned on it"):
        assert LocalBackend(locate(adapter)).path


def test_mistakes_are_named(survey, vlm, qwen):
    with pytest.raises(InputError, match="no tuned lora yet"):
        Classifier("lora").fit(survey)
    with pytest.raises(UsageError, match="not an adapter"):
        Classifier("lora", model=vlm).fit(survey)
    with pytest.raises(UsageError, match="rank is a setting of the method lora"):
        morelli.tune(survey, "encoder", rank=4)
    with pytest.raises(UsageError, match="dropout is 1"):
        morelli.tune(survey, "lora", dropout=1)
    morelli.tune(survey, "lora", model=vlm, **QUICK)
    file = TunedModelStore(survey, "lora").folder() / "adapter_config.json"
    file.write_text(file.read_text().replace(str(vlm), str(qwen)))
    with pytest.raises(ModelError, match="has changed since it was tuned"):
        Classifier("lora").fit(survey).predict([survey.items["0"].views[0].path])
    Card.read(file.parent).write(file.parent)  # which takes the files as they now are
    with pytest.raises(ModelError, match=r"does not fit|Cannot load"):
        Classifier("lora").fit(survey).predict([survey.items["0"].views[0].path])
