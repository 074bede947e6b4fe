"""Where the pictures that match a text end. A ranking by itself goes on to the last picture."""

from collections.abc import Sequence

from morelli.collection import Collection
from morelli.knowledge.search import similar_items
from morelli.knowledge.vectors import image_encoder_of, stored_image_vectors
from morelli.models.encoders import Matrix

SAMPLE = 500  # pictures, whose mean stands for an ordinary one
SHARE = 1 / 3  # of the way from an ordinary picture's cosine to the best one's


def standing_out(collection: Collection, text: str, ids: Sequence[str]) -> set[str]:
    """Those of the items whose pictures are clearly more like the text than an ordinary one is.

    Cosines differ from one text and encoder to the next, so no one figure would do.
    """
    pictures = collection.lookup.pictures(ids)
    if not pictures:
        return set()
    encoder = image_encoder_of(collection)

    def ordinary() -> Matrix:
        copies = sorted(set(collection.lookup.pictures().values()))  # a fair sample, by digest
        return stored_image_vectors(collection, encoder, copies[:SAMPLE])

    (vector,) = encoder.encode_text([text])
    usual = (collection.derived(standing_out, ordinary) @ vector).mean()
    ((_, best),) = similar_items(collection, vector, 1)
    cosines = stored_image_vectors(collection, encoder, list(pictures.values())) @ vector
    least = usual + SHARE * (best - usual) - 1e-4  # all may be alike, but for rounding
    return {item for item, cosine in zip(pictures, cosines, strict=True) if cosine >= least}
