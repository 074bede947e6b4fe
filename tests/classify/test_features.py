import numpy as np
import pytest

import morelli
from morelli import Classifier
from morelli.errors import InputError, UsageError
from tests.fakes import pictures, scripted, speckled, words

QUESTIONS = """
[[prompts.features]]
question = "Is the corner odd?"
answers = { a = "No", b = "Yes" }

[[prompts.features]]
question = "Is it of some other class?"
answers = { a = "No", c = "Yes" }
"""


def answer(prompt):
    return "Yes" if np.asarray(pictures(prompt)[0].image)[0, 0, 0] % 2 else "No"


@pytest.fixture
def marked(tmp_path, write, art):
    """Labels follow one pixel, which the encoder misses."""
    for seed in range(80):
        image = speckled("grey", seed)
        image.putpixel((0, 0), (128 + seed % 2, 128, 128))
        write(f"{'known' if seed < 60 else 'new'}/{'ab'[seed % 2]}/{seed}.png", image)
    domain = write("marked.toml", art.read_text(encoding="utf-8") + QUESTIONS)
    with morelli.Collection(tmp_path / "marked", domain) as collection:
        morelli.add(collection, domain.parent / "known")
        yield collection, domain.parent / "new"


@pytest.mark.slow
@pytest.mark.parametrize("scores", [True, False])
def test_answers_decide_where_neighbours_cannot_and_are_shown(marked, scores):
    collection, new = marked
    model = scripted(
        lambda prompt, _: f"{answer(prompt)}.",
        lambda prompt, text: -1 if answer(prompt) == text else -3,
        scores=scores,
    )
    result = Classifier("features", model=model).fit(collection).classify(new)
    errors = {name: rate.error for name, rate in result.performance.baselines.items()}
    assert (result.performance.rate.error, errors["the VLM alone"]) == (0, 0)
    assert errors["without the VLM"] > 0.2
    assert {p.reply for p in result.predictions if p.label == "b"} == {
        f"Is the corner odd? Yes ({0.88 if scores else 0.8:.2f})."
    }
    asked = model.backend.scored + model.backend.written
    assert all(words(p).startswith("Is the corner") and len(pictures(p)) == 1 for p in asked)


def test_missing_and_useless_questions_are_named(survey, write, tmp_path):
    with pytest.raises(UsageError, match=r"has no `prompts\.features`"):
        Classifier("features", model=scripted()).fit(survey)
    alike = write("alike.toml", f'name = "alike"\n{QUESTIONS.replace("Yes", "No")}')
    with pytest.raises(InputError, match="two different answers"):
        morelli.Collection(tmp_path / "alike", alike)
