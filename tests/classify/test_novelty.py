import numpy as np
import pytest

from morelli.classify.examples import Example, Examples
from morelli.classify.novelty import Novelty


@pytest.mark.parametrize("count", [8, 20, 39])
def test_with_few_labels_a_stray_among_them_hides_no_stranger(count):
    random, axes = np.random.default_rng(0), np.eye(32, dtype=np.float32)
    usual = axes[0] + 0.02 * random.standard_normal((count + 20, 32), np.float32)
    usual /= np.linalg.norm(usual, axis=1, keepdims=True)
    members = [Example(str(n), str(n % 2), "") for n in range(count)]
    novelty = Novelty(Examples(members, np.vstack([usual[: count - 1], axes[1]])))
    assert novelty.is_odd(novelty.score(axes[2]))
    assert sum(novelty.is_odd(novelty.score(vector)) for vector in usual[count:]) <= 2


@pytest.mark.parametrize(("count", "is_doubted"), [(30, True), (60, False)])
def test_with_few_labels_one_that_lies_far_out_is_in_doubt_though_not_odd(count, is_doubted):
    vectors = np.random.default_rng(0).standard_normal((count, 3), np.float32) / 10 + [1, 0, 0]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    novelty = Novelty(Examples([Example(str(n), str(n % 2), "") for n in range(count)], vectors))
    furthest = max(score for score in np.arange(1, 9, 0.05) if not novelty.is_odd(score))
    assert (novelty.is_in_doubt(1.1), novelty.is_in_doubt(furthest)) == (False, is_doubted)
