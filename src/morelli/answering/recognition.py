"""Recognising a work of the collection in a visitor's photograph.

The image encoder only proposes candidates, since two versions of one scene look as alike to it as a
work and its photograph. A candidate is accepted when many small details of it are found again in
the photograph, all under one perspective.
"""

import numpy as np
from PIL import Image

from morelli.collection import Collection, Item
from morelli.images import WorkingCopy, render
from morelli.knowledge.search import similar_items
from morelli.knowledge.vectors import image_encoder_of, image_vectors

CANDIDATES = 12
SIDE = 800  # px, at which details are looked for
KEYPOINTS = 2000
DISTINCT = 0.75  # Lowe's ratio of the best match's distance to the second best's
TOLERANCE = 4.0  # px
FEWEST_MATCHES = 20  # `benchmarks/photographs.py` prints how many right and wrong works reach
RIVAL = 0.7  # share of the best candidate's matches from which another makes it ambiguous


def recognise(collection: Collection, copy: WorkingCopy) -> Item | None:
    """The item that the image shows, if there is just one."""
    if same := list(collection.items.showing([copy.digest])):
        return same[0] if len(same) == 1 else None
    # Objects on a dark field have too few details to tell apart, and nobody photographs them.
    if collection.domain.isolated or not collection.items.has_images():
        return None
    (best, item), *others = matches_of(collection, copy)
    is_ambiguous = any(count >= RIVAL * best for count, _ in others)
    return item if best >= FEWEST_MATCHES and not is_ambiguous else None


def matches_of(collection: Collection, copy: WorkingCopy) -> list[tuple[int, Item]]:
    """Each candidate with the number of its details that the image has too, the most first."""
    photograph = render(copy, collection.domain.fits)
    width, height = photograph.size
    # A wall and a frame can take up most of a photograph.
    middle = photograph.crop((width // 5, height // 5, width - width // 5, height - height // 5))
    encoder = image_encoder_of(collection)
    vectors = [image_vectors(collection, encoder, [copy])[0], encoder.encode([middle])[0]]
    similar = (pair for vector in vectors for pair in similar_items(collection, vector, CANDIDATES))
    candidates = {item.id: item for item, _ in similar}
    details = _Details(photograph)
    counts = [(details.shared(_Details(collection.image(i))), i) for i in candidates.values()]
    return sorted(counts, key=lambda pair: -pair[0])


class _Details:
    """SIFT keypoints of an image."""

    def __init__(self, image: Image.Image) -> None:
        import cv2

        grey = image.convert("L")
        grey.thumbnail((SIDE, SIDE))
        sift = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.02)
        points, self._descriptors = sift.detectAndCompute(np.asarray(grey), None)
        self._places = np.array([point.pt for point in points], dtype=np.float32)

    def shared(self, other: "_Details") -> int:
        import cv2

        if min(len(self._places), len(other._places)) < FEWEST_MATCHES:
            return 0
        pairs = cv2.BFMatcher().knnMatch(other._descriptors, self._descriptors, k=2)
        # Each detail counts once, or a fold of the plane onto one spot would match everything.
        matches = {a.trainIdx: a.queryIdx for a, b in pairs if a.distance < DISTINCT * b.distance}
        if len(matches) < 4:
            return 0
        theirs, ours = other._places[list(matches.values())], self._places[list(matches)]
        _, agreeing = cv2.findHomography(theirs, ours, cv2.RANSAC, TOLERANCE)
        return 0 if agreeing is None else int(agreeing.sum())
