import sys

import numpy as np
import pytest

import morelli
from morelli.knowledge.nearest import Nearest
from morelli.knowledge.vectors import pack

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="macOS does without the index")


def test_the_index_finds_the_exact_neighbours_and_follows_the_store(collection, monkeypatch):
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(3300, 6)) @ random.normal(size=(6, 32))).astype("f4")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    collection.vectors.put("image", "s", pack(list(map(str, range(3000))), vectors[:3000]))
    monkeypatch.setenv("MORELLI_MAX_EXACT_SEARCH", "100")
    nearest, shared = Nearest(collection, "image", "s"), 0
    for query in vectors[3250:]:
        exact = set(map(str, np.argsort(-vectors[:3000] @ query)[:10]))
        shared += len(exact & dict(nearest.search(query, 10)).keys())
    assert shared >= 0.95 * 500

    def first(n):
        return Nearest(collection, "image", "s").search(vectors[n], 1)[0][0]

    collection.vectors.put("image", "s", pack(["new"], vectors[3100:3101]))
    collection.database.rows("DELETE FROM vectors WHERE digest = '5'")
    assert (first(3100), first(5) != "5") == ("new", True)
    (file,) = collection.cache.glob("*.faiss")
    file.write_bytes(b"damaged")
    assert (first(3100), file.stat().st_size > 10_000) == ("new", True)


def test_search_gives_the_same_hits_beyond_the_exact_limit(survey, new, write, monkeypatch):
    morelli.add(survey, *(write(f"{n}.txt", f"Mill {n} ground {'corn ' * n}.") for n in range(9)))

    def hits():
        with morelli.Collection(survey.path) as again:
            found = morelli.search(again, "corn mill", k=3) + morelli.search(
                again, image=new[0], k=3
            )
        return [(hit.source, hit.score) for hit in found]

    exact = hits()
    monkeypatch.setenv("MORELLI_MAX_EXACT_SEARCH", "5")
    assert hits() == [(source, pytest.approx(score, abs=1e-3)) for source, score in exact]
    assert len(list(survey.cache.rglob("*.faiss"))) == 2
