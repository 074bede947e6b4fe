import json
import math
import shutil

import pytest

from morelli.evaluating import Caption, score_captions
from morelli.evaluating.reasoning import agreement, recall
from morelli.images import read_image, render
from morelli.models.encoders import image_encoder
from morelli.stats.performance import paired_interval
from tests.fakes import speckled

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="needs Java")
LINES = [
    {
        "id": 1,
        "prediction": "Red boats sail\u2028home today.",
        "references": ["red boats sail home slowly"],
    },
    {"id": 2, "prediction": "Old mills grind corn", "references": ["Old mills grind corn!"]},
]


@pytest.mark.slow
@needs_java
def test_metrics_agree_with_values_worked_out_by_hand(command, write):
    status, out, _ = command(
        "eval", "captions", write("c.jsonl", "\n".join(map(json.dumps, LINES))), "--json"
    )
    scores = json.loads(out)
    # Over the corpus, 8 of 9 words match, 6 of 7 pairs, 4 of 5 triples and 2 of 3 quadruples.
    shares = [8 / 9, 6 / 7, 4 / 5, 2 / 3]
    for n in range(1, 5):
        assert scores[f"bleu_{n}"] == pytest.approx(100 * math.prod(shares[:n]) ** (1 / n))
    assert scores["rouge_l"] == pytest.approx(100 * (4 / 5 + 1) / 2)
    # Every n-gram has the same weight, so each cosine is the share of n-grams that match.
    assert scores["cider"] == pytest.approx(1000 * ((4 / 5 + 3 / 4 + 2 / 3 + 1 / 2) / 4 + 1) / 2)
    # All are content words, so P = R = 8/9. A caption that matches whole adds no chunk.
    assert scores["meteor"] == pytest.approx(100 * 8 / 9 * (1 - 0.6 * (1 / 8) ** 0.2))
    assert (status, scores["spice"], list(scores["unavailable"])) == (0, None, ["spice"])


@needs_java
@pytest.mark.posix
def test_spice_takes_its_java_and_corenlp_from_settings(write, monkeypatch):
    told = json.dumps([{"image_id": "0", "scores": {"All": {"f": 0.25}}}])
    java = write(
        "java", f'#!/bin/sh\ncase "$*" in *3.6.0-models.jar*) echo \'{told}\' > "$8";; esac\n'
    )
    java.chmod(0o755)
    monkeypatch.setenv(
        "MORELLI_CORENLP", str(write("stanford-corenlp-3.6.0-models.jar", "").parent)
    )
    monkeypatch.setenv("MORELLI_SPICE_JAVA", str(java))
    monkeypatch.setattr("morelli.evaluating.captions._meteor", lambda *texts: {})
    assert score_captions([Caption("1", "", ["a mill"])]).scores["spice"] == 25


def test_without_java_nothing_is_approximated_but_clip_score_runs(write, clip, monkeypatch):
    from morelli.domains import Scaling

    monkeypatch.setenv("PATH", "")
    file, encoder = write("a.png", speckled("red")), image_encoder(str(clip), True)
    result = score_captions([Caption("1", "a mill", ["x"], file)], str(clip))
    (cosine,) = (
        encoder.encode([render(read_image(file), Scaling())])
        @ encoder.encode_text(["A photo depicts a mill"])[0]
    )
    assert result.scores.pop("clip_score") == pytest.approx(250 * max(cosine, 0), abs=1e-3)
    assert (set(result.scores.values()), "Java" in result.unavailable["bleu_4"]) == ({None}, True)


def test_the_measures_without_a_judge():
    assert agreement("vkk", "mvk") == pytest.approx(2 * 2 / 6)
    assert (agreement("vk", "vk"), agreement("vk", "kv"), agreement("v", "k")) == (1, 0.5, 0)
    quote = "one two three four five six seven eight nine"
    assert recall([[quote], ["other words", "ten"], ["absent"]], [f"{quote[4:]}, ten."]) == 2 / 3
    # The differences 1, 2 and 3 have a standard error of 0.577, and t is 4.303.
    assert paired_interval([(2, 1), (4, 2), (3, 0)]) == pytest.approx((2, -0.484, 4.484), abs=1e-3)
