"""`search`, for a text or for pictures that are like some examples."""

from typing import Any

from morelli.collection import Collection
from morelli.collection.query.filters import SearchConditions
from morelli.errors import UsageError
from morelli.knowledge import search as by_words
from morelli.knowledge.hits import Hits


def search(
    collection: Collection,
    text: str | None = None,
    *,
    image: Any = None,
    like: Any = None,
    tuned: bool = True,
    k: int | None = None,
    images: bool = False,
    where: SearchConditions | None = None,
    sort: str | None = None,
    start: int = 0,
) -> Hits:
    """The hits for a text, or for an image: a file, a PIL image, an array, or a list of those.

    A text gives every work whose fields match it, and then ten passages of records and documents.
    With `images` it is matched against what images show. The result is a list, whose `total`
    counts the exact matches. `k` is the most hits to give, after passing over `start`.

    `like` gives examples by their ids or a tag, and finds other items. Likeness is that of the
    collection's tuned model, if it has a current one and `tuned` allows it.

    `where` keeps the works that pass every filter, as in `["maker=Monet", "date=1880..1889"]` or
    `{"medium": "oil"}`, and needs no text. The result's `left_out` has those that nearly pass,
    which `~=` takes in. `sort` is a field or column, as in `"-date"`.
    """
    if image is None and like is None:
        return by_words.search(
            collection, text, k=k, images=images, where=where, sort=sort, start=start
        )
    # This loads the readers and the methods, and a search for a text needs neither.
    from morelli.estimator.look_alikes import PictureSpace, like_examples

    by_words.check_page(k, start)
    sifting = by_words.Sifting(collection, where, sort)
    if text is not None:
        raise UsageError("Search for either a text or an image.")
    space, most = (
        PictureSpace.of(collection) if tuned else PictureSpace(),
        start + (k or by_words.RANKED),
    )
    found = like_examples(collection, space, sifting, image=image, like=like, k=most)
    hits = by_words.picture_hits(collection, found[start:], sifting)
    hits.likeness, hits.notes = space.name, (*hits.notes, str(space))
    return hits
