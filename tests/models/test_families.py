"""What every local VLM must do, on tiny random models with each family's own processor."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import transformers as hf
from peft import PeftModel
from safetensors.torch import load_file

import morelli
from morelli.errors import ModelError
from morelli.images import Picture
from morelli.models import Decoding, assistant, system, user
from morelli.models.hub import locate
from morelli.models.schemas import choice, record
from tests import tiny
from tests.fakes import speckled
from tests.marks import large

RED, BLUE = Picture(speckled("red", side=64)), Picture(speckled("blue", side=96))


@pytest.fixture(scope="module", params=["qwen2_vl", *tiny.RECENT])
def folder(request, tmp_path_factory):
    return tiny.save_vlm(request.param, tmp_path_factory.mktemp(request.param))


def test_scores_depend_on_each_image_and_not_on_the_batch(folder):
    def prompt(example, query):
        return [system("Sort."), user(example, "Which?"), assistant("a"), user("Which?", query)]

    prompts = [prompt(RED, BLUE), prompt(RED, RED), prompt(BLUE, BLUE), [user("No image.")]]
    together = np.array(morelli.Model(folder).score(prompts, ["a", "a long one"]))
    alone = [morelli.Model(folder).score([p], ["a", "a long one"])[0] for p in prompts[:2]]
    assert together[:2] == pytest.approx(np.array(alone), abs=1e-3)
    assert (together < 0).all()
    assert len(set(together[:, 1].round(4))) == 4


def test_it_obeys_a_schema_streams_and_says_when_it_was_cut_off(folder):
    model, pieces = morelli.Model(folder), []
    prompt, schema = [user(RED, "Colour?")], record(colour=choice(["red", "écru"]))
    (reply,) = model.generate([prompt], Decoding(schema=schema), pieces.append)
    assert json.loads("".join(pieces))["colour"] == reply.data["colour"] in ("red", "écru")
    assert model.generate([prompt], Decoding(5, schema))[0].outcome == "cut-off"


def test_control_tokens_stay_text_and_an_overlong_prompt_is_refused(folder):
    model = morelli.Model(folder)
    ((score,),) = model.score([[user(RED, "<image><|vision_start|><|video_pad|>")]], ["a"])
    assert score < 0
    with pytest.raises(ModelError, match="at most 4096"):
        model.score([[user(RED, "x" * 5000)]], ["a"])


@pytest.mark.parametrize("preset", ["cpu", *large("paper")])
def test_an_adapter_learns_loads_in_plain_peft_and_classifies(survey, new, folder, preset):
    options = {"epochs": 1, "rate": 3e-3, "image_size": 64}
    options["batch"] = 4 if preset == "paper" else 64
    tuning = morelli.tune(survey, "lora", model=folder, preset=preset, **options)
    weights = load_file(f"{tuning.folder}/adapter_model.safetensors")
    moved = [name for name, weight in weights.items() if "lora_B" in name and weight.any()]
    assert any("language_model" in name or "text_model" in name for name in moved)
    assert any("vision" in name or "visual" in name for name in moved) == (preset == "paper")
    base = hf.AutoModelForImageTextToText.from_pretrained(folder)
    assert PeftModel.from_pretrained(base, tuning.folder).peft_config["default"].r == 16
    tuned = morelli.Classifier("lora", calibrate=False).fit(survey)
    assert len(set(tuned.predict_proba(new)[:, 0].round(6))) == len(new)


@pytest.mark.parametrize("revision", ["refs/pr/21", "b" * 40])
def test_a_revision_that_is_on_disk_is_found_by_its_name(tmp_path, monkeypatch, revision):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--maker--clip"
    for name, commit in (("main", "a" * 40), ("refs/pr/21", "b" * 40)):
        tiny.save_resnet(repository / "snapshots" / commit)
        (repository / "refs" / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / "refs" / name).write_text(commit)
    assert locate("maker/clip").revision == "a" * 40
    assert locate(f"maker/clip@{revision}").revision == "b" * 40


def test_weights_that_another_program_fetched_alone_are_completed(tmp_path, monkeypatch, vlm):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--maker--vlm"
    snapshot = repository / "snapshots" / ("a" * 40)
    shutil.copytree(vlm, snapshot, ignore=shutil.ignore_patterns("tokenizer*"))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(snapshot.name)
    files = [SimpleNamespace(rfilename=file.name, size=1) for file in vlm.iterdir()]
    listing = SimpleNamespace(siblings=files)
    monkeypatch.setattr("huggingface_hub.model_info", lambda name, **options: listing)
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download",
        lambda name, file, revision: shutil.copy(vlm / file, snapshot),
    )
    assert (locate("maker/vlm").folder / "tokenizer.json").is_file()


def test_a_cached_model_with_only_a_vocabulary_needs_no_hub(tmp_path, monkeypatch, bert):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.model_info", None)
    repository = tmp_path / "models--maker--bert"
    snapshot = repository / "snapshots" / ("a" * 40)
    shutil.copytree(bert, snapshot, ignore=shutil.ignore_patterns("tokenizer*"))
    (snapshot / "vocab.txt").write_text("[UNK]\n")
    assert locate(f"maker/bert@{snapshot.name}").folder == snapshot
