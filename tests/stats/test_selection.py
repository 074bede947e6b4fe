import numpy as np
import pytest

from morelli.stats.selection import selection_for


def test_the_threshold_allows_for_one_more_false_image():
    scores = np.array([0.99, 0.98, 0.97, 0.96, 0.9, 0.8, 0.7, np.nan])
    belongs = np.array([1, 1, 1, 1, 0, 1, 0, 1], dtype=bool)
    found = selection_for(0.8, scores, belongs, np.ones(8))
    assert (found.threshold, found.purity, found.completeness) == (0.96, 1, pytest.approx(4 / 6))
    assert selection_for(0.7, scores, belongs, np.ones(8)).threshold == 0.8
    assert selection_for(0.9, scores, belongs, np.ones(8)).threshold is None


def test_a_tie_is_taken_whole_or_not_at_all():
    scores, belongs = np.full(10, 0.9), np.arange(10) < 6
    assert selection_for(0.8, scores, belongs, np.ones(10)).threshold is None


@pytest.mark.parametrize("rarity", [1, 4])
def test_new_samples_are_as_pure_as_was_asked_in_other_proportions_too(rarity):
    random, purities = np.random.default_rng(0), []

    def draw(size, share):
        belongs = random.random(size) < share
        return random.normal(3 * belongs), belongs

    for _ in range(100):
        scores, belongs = draw(400, 0.5)
        found = selection_for(0.9, scores, belongs, np.where(belongs, 1.0, rarity))
        scores, belongs = draw(2000, 1 / (1 + rarity))
        purities.append(belongs[scores >= found.threshold].mean())
    assert 0.9 <= np.mean(purities) < 0.93
