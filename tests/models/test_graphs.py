"""The encoders that ONNX Runtime runs, against transformers on the same weights."""

import shutil

import numpy as np
import pytest
import torch
import transformers as hf
from safetensors.numpy import save_file

from morelli.domains import load_domain
from morelli.errors import ModelError
from morelli.models.bert import Bert
from morelli.models.encoders import (
    CrossEncoder,
    ImageEncoder,
    Reader,
    TextEncoder,
    text_encoder,
    unit_rows,
)
from morelli.models.hub import locate
from morelli.models.layers import EncoderGraph, WeightsFile
from morelli.models.siglip import SiglipImages
from tests import tiny
from tests.fakes import speckled

SIZES = tiny.VISION | {"hidden_size": 64, "intermediate_size": 96}
TEXTS = ["a red pot in a blue room", "", "Bœuf écorché " * 40, "x"]


def saved(model, folder):
    """With biases and norms that matter, which a new model's do not."""
    torch.manual_seed(0)
    with torch.no_grad():
        for weight in model.parameters():
            weight.add_(torch.randn_like(weight), alpha=0.1)
    model.eval().save_pretrained(folder)
    tiny.tokenizer().save_pretrained(folder)
    return model


@pytest.mark.parametrize("kind", ["bert", "roberta"])
@torch.no_grad()
def test_the_states_of_a_pair_are_those_of_transformers(kind, tmp_path):
    config = hf.AutoConfig.for_model(kind, vocab_size=272, max_position_embeddings=40, **SIZES)
    model = saved(hf.AutoModelForQuestionAnswering.from_config(config), tmp_path)
    bert = Bert.of(tmp_path, 512)
    tokens = bert.tokenizer.encode("Who?", TEXTS[2])
    assert len(tokens.ids) == {"bert": 40, "roberta": 38}[kind]
    ids, parts = torch.tensor([tokens.ids]), torch.tensor([tokens.type_ids])
    wanted = model.base_model(ids, token_type_ids=parts).last_hidden_state[0].numpy()
    assert bert.states(tokens) == pytest.approx(wanted, abs=1e-4)
    rounded = Bert.of(tmp_path, 512, int8=True).states(tokens)
    assert 0.995 < (unit_rows(rounded) * unit_rows(wanted)).sum(axis=1).min() < 0.99999


@pytest.mark.parametrize("activation", ["gelu", "relu"])
@torch.no_grad()
def test_a_users_text_model_gives_its_own_vectors_on_any_number_of_cores(
    activation, tmp_path, monkeypatch
):
    config = hf.BertConfig(vocab_size=272, hidden_act=activation, **SIZES)
    model, texts = saved(hf.BertModel(config), tmp_path), [text for text in TEXTS if text]
    assert (Bert.of(tmp_path, 256) is None) == (activation == "relu")
    tokens = [tiny.tokenizer()(text, return_tensors="pt").input_ids[:, :256] for text in texts]
    wanted = unit_rows(np.array([model(ids).last_hidden_state[0].mean(0) for ids in tokens]))
    for cores in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        assert text_encoder(str(tmp_path)).encode_passages(texts) == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_pairs_get_the_same_scores_without_torch(kind, tmp_path):
    config = hf.AutoConfig.for_model(kind, vocab_size=272, max_position_embeddings=800, **SIZES)
    config.id2label, config.pad_token_id = {0: "contradiction", 1: "Entailment"}, 257
    saved(hf.AutoModelForSequenceClassification.from_config(config), tmp_path / "cross")
    saved(hf.AutoModelForQuestionAnswering.from_config(config), tmp_path / "reader")
    pairs = [("Who?", text) for text in TEXTS if text]
    for make, folder, methods in (
        (CrossEncoder, "cross", [CrossEncoder.relevance, CrossEncoder.inference]),
        (Reader, "reader", [Reader.answer_odds]),
    ):
        light, heavy = (make(locate(tmp_path / folder), True, "cpu") for _ in range(2))
        heavy._bert = None
        heavy._tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
        for method in methods:
            assert method(light, pairs) == pytest.approx(method(heavy, pairs), abs=1e-3)
        assert "model" not in vars(light)


@pytest.mark.real
def test_the_default_reranker_and_reader_score_as_in_torch():
    default = load_domain("art").encoders
    pairs = [("Who built the mill?", text) for text in ("Anna built it in 1650.", "It rains.")]
    for make, name, method in (
        (CrossEncoder, default.relevance, CrossEncoder.relevance),
        (Reader, default.reader, Reader.answer_odds),
    ):
        light, heavy = (make(locate(name), True, "cpu") for _ in range(2))
        heavy._bert = None
        assert method(light, pairs) == pytest.approx(method(heavy, pairs), abs=1e-3)
        assert "model" not in vars(light)


def test_damaged_weights_are_named(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "damaged")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match=r"Cannot load .*damaged as a text encoder"):
        text_encoder(str(folder)).encode(["a pot"])


def test_siglip_gives_the_vectors_of_transformers(tmp_path):
    vision = SIZES | {"image_size": 32, "patch_size": 8}
    text = SIZES | {"vocab_size": 272, "bos_token_id": 256, "eos_token_id": 257}
    saved(hf.SiglipModel(hf.SiglipConfig(text_config=text, vision_config=vision)), tmp_path)
    hf.SiglipImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(tmp_path)
    image = speckled("red").resize((50, 41))
    (wanted,) = ImageEncoder(locate(tmp_path), exact=True).encode([image])
    vector = SiglipImages(tmp_path, int8=False).vector(image)
    assert unit_rows(vector) == pytest.approx(wanted, abs=1e-5)
    assert unit_rows(SiglipImages(tmp_path, int8=True).vector(image)) @ wanted > 0.995


def test_a_huge_token_leaves_the_others_precise(tmp_path):
    weight = np.random.default_rng(0).normal(size=(8, 64)).astype(np.float32)
    tensors = {"layer.weight": weight, "layer.bias": np.ones(8, np.float32)}
    save_file(tensors, tmp_path / "model.safetensors")
    graph = EncoderGraph(WeightsFile(tmp_path, ""), {}, int8=True, scales_tokens=True)
    session = graph.session({"x": "float32"}, [graph._product("x", "layer")])
    x = weight[:3] * np.array([[1000], [1], [0]], np.float32)
    wanted = x @ weight.T + 1
    errors = np.linalg.norm(session.run(None, {"x": x})[0] - wanted, axis=1)
    assert (errors < 0.02 * np.linalg.norm(wanted, axis=1)).all()


@pytest.mark.real
def test_the_default_text_encoder_stays_close_to_full_precision_in_any_company():
    encoder = TextEncoder(locate("sentence-transformers/all-MiniLM-L6-v2"), exact=False)
    rounded, exact = encoder.encode_passages(TEXTS), encoder._encode_in_torch(TEXTS)
    assert encoder.encode(TEXTS) == pytest.approx(exact, abs=1e-5)
    assert (rounded * exact).sum(axis=1).min() > 0.995
    assert (encoder.encode_passages(TEXTS[:1]) == rounded[:1]).all()
