import re
from collections import Counter

import numpy as np
import pytest

import morelli
from morelli import Classifier
from tests.fakes import COLOURS, copying, pictures, seeing, speckled, words


def test_each_example_stands_equally_in_each_place_and_each_class_comes_first(survey, new):
    model = seeing()
    classifier = Classifier("stable", model=model).fit(survey)
    model.backend.scored.clear()
    classifier.predict(new[:1])
    prompts = model.backend.scored
    places = Counter(
        (n, p.digest) for prompt in prompts for n, p in enumerate(pictures(prompt)[:-1])
    )
    assert (len(places), set(places.values())) == (16, {2})
    lists = [re.search(r"(\w+), \w+ or", words(prompt[:1])) for prompt in prompts]
    assert {listed[1] for listed in lists if listed} == set(COLOURS)


def test_neither_row_order_nor_company_changes_a_result(tmp_path, write, art, new):
    rows = [f"{n},{n}.png,{colour}" for n, colour in enumerate(COLOURS * 5)]
    for n, colour in enumerate(COLOURS * 5):
        write(f"{n}.png", speckled(colour, n))
    results = []
    for name, order, batch in (("a", rows, new), ("b", rows[::-1], new[:1])):
        collection = morelli.Collection(tmp_path / name, art)
        morelli.add(collection, write(f"{name}.csv", "\n".join(["id,image,label", *order])))
        results.append(Classifier("stable", model=copying()).fit(collection).classify(*batch))
    assert results[0].predictions[0] == results[1].predictions[0]


@pytest.mark.slow
def test_the_vlm_counts_where_it_sees_what_the_neighbours_cannot(collection, write):
    """Labels follow one pixel, which the encoder misses and this model reads."""

    def marked(seed):
        image = speckled("grey", seed)
        image.putpixel((0, 0), (128 + seed % 2, 128, 128))
        return write(f"{'known' if seed < 90 else 'new'}/{'ab'[seed % 2]}/{seed}.png", image)

    files = [marked(seed) for seed in range(130)]
    morelli.add(collection, files[0].parents[1])
    model = seeing()
    model.backend.rate = lambda prompt, label: (
        -1 if "ab"[np.asarray(pictures(prompt)[-1].image)[0, 0, 0] % 2] == label else -4
    )
    result = Classifier("stable", model=model).fit(collection).classify(files[-1].parents[1])
    errors = {name: rate.error for name, rate in result.performance.baselines.items()}
    assert (result.performance.rate.error, errors["the VLM alone"]) == (0, 0)
    assert errors["without the VLM"] == pytest.approx(0.5, abs=0.25)
    assert result.performance.coverage == 1
