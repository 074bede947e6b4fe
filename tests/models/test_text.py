import numpy as np
import pytest
import torch

from morelli.errors import ModelError
from morelli.images import Picture
from morelli.models import Decoding, Model, user
from morelli.models.hub import locate
from morelli.models.local.t5 import OnnxT5
from morelli.models.local.text import continuation_in
from tests.fakes import speckled

pytestmark = pytest.mark.real
SMALL = "google/flan-t5-small"
PROMPT = "Repeat this sentence: The heron stands in the shallow water of the canal and waits."


@pytest.fixture(scope="module")
def plain():
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    return AutoTokenizer.from_pretrained(SMALL), AutoModelForSeq2SeqLM.from_pretrained(SMALL)


def test_the_guess_is_what_follows_the_last_words_in_the_prompt():
    assert continuation_in([5, 6, 9, 7, 6, 8, 3], written=[0, 7, 6]) == [8, 3]
    assert continuation_in([5, 6], written=[0]) == []


def test_guessing_ahead_writes_what_plain_greedy_decoding_does(plain):
    tokenizer, network = plain
    for prompt in (PROMPT, "Translate to German: The mill is old, and the mill is tall."):
        written = network.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=40)
        (reply,) = Model(SMALL).generate([[user(prompt)]], Decoding(40))
        assert reply.text == tokenizer.decode(written[0], skip_special_tokens=True)
    assert Model(SMALL).generate([[user(PROMPT)]], Decoding(3))[0].outcome == "cut-off"


def test_scores_are_the_plain_forward_passs(plain):
    tokenizer, network = plain
    (scores,) = Model(SMALL).score([[user(PROMPT)]], ["yes", "The heron"])
    for text, score in zip(("yes", "The heron"), scores, strict=True):
        labels = tokenizer(text, return_tensors="pt").input_ids
        with torch.no_grad():
            loss = network(**tokenizer(PROMPT, return_tensors="pt"), labels=labels).loss
        assert score == pytest.approx(-float(loss) * labels.shape[1], abs=1e-3)


def test_a_picture_is_refused():
    with pytest.raises(ModelError, match="reads only text"):
        Model(SMALL).generate([[user(Picture(speckled("red")), "What is it?")]])


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-3), (True, 0.3)])
def test_onnx_runtime_gives_the_plain_forward_passs_chances(plain, int8, tolerance):
    tokenizer, network = plain
    source = tokenizer.encode(" ".join([PROMPT] * 8))  # so that the farthest bucket is used
    reply = [0, *tokenizer.encode("The heron stands in the shallow water of the canal and waits.")]
    with torch.no_grad():
        logits = network(torch.tensor([source]), decoder_input_ids=torch.tensor([reply])).logits[0]
    decoder = OnnxT5(locate(SMALL), int8=int8).start(source)
    first = decoder.logits([*reply[:3], 77, 78], after=0)[:3]  # two wrong guesses are taken back
    ours = torch.from_numpy(np.vstack([first, decoder.logits(reply[3:], after=3)]))
    assert (ours.softmax(-1) - logits.softmax(-1)).abs().max() < tolerance
    assert int8 or torch.allclose(ours, logits, atol=0.01)
