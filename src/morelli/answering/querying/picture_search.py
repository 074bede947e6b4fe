"""The pictures that show a thing: found by their crops, and each put to the VLM."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np

from morelli.answering.checking.picture import PictureCheck, check_calls
from morelli.batch import track
from morelli.collection import Collection
from morelli.images import Picture, render
from morelli.knowledge.description_search import describing
from morelli.knowledge.vectors import (
    REGIONS,
    image_encoder_of,
    region_vectors,
    stored_image_vectors,
)
from morelli.models import Model
from morelli.models.defaults import DEFAULT_VLM
from morelli.models.encoders import ImageEncoder, Matrix
from morelli.text.keywords import STOP_WORDS

CROPPED = 400  # pictures, the likeliest as wholes, whose crops are compared
# A picture is compared with these too, since some pictures resemble any text.
COMMON_THINGS = (
    *("a person", "a crowd", "a tree", "a building", "water", "the sky", "an animal", "furniture"),
    *("food", "a plant", "clothes", "a tool", "a vehicle", "a road", "light", "a pattern"),
)
# The log-odds that a picture shows the thing, as benchmarks/shows.py fits them for this pair.
FITTED_FOR = ("google/siglip-base-patch16-224", DEFAULT_VLM)
WEIGHTS = {"look": 0.67, "resemblance": 24.62, "named": 1.16, "constant": -0.92}
FEWEST, PATIENCE, MOST = 15, 6, 200  # looks; and misses in a row, after which there are no more


@dataclass(frozen=True)
class PictureSighting:
    """A model's word that a picture shows a thing."""

    item: str
    thing: str
    odds: float  # logarithmic
    region: tuple[float, ...]  # X, Y, W and H in fractions: the part that is most like the thing


@dataclass(frozen=True)
class Prospect:
    """A picture that may show a thing, before the VLM has looked."""

    item: str
    copy: str
    resemblance: float  # of its likeliest region and of all, above that to common things
    region: int  # among `REGIONS`
    named: bool = False  # the item's record, or a description of its picture, names the thing

    @property
    def odds(self) -> float:
        named = WEIGHTS["named"] if self.named else 0
        return WEIGHTS["constant"] + WEIGHTS["resemblance"] * self.resemblance + named


def thing_directions(collection: Collection, things: Sequence[str]) -> Matrix:
    """For each thing, how its text's vector differs from those of common things."""
    encoder, subject = image_encoder_of(collection), collection.domain.subject
    common, own = (
        np.stack([_text_vector(encoder, f"a {subject} with {thing}") for thing in some])
        for some in (COMMON_THINGS, things)
    )
    return np.asarray(own - common.mean(axis=0))


@lru_cache(maxsize=4096)
def _text_vector(encoder: ImageEncoder, text: str) -> Matrix:
    return np.asarray(encoder.encode_text([text])[0])


class PictureSearch:
    """A search ends when its finds run out, so what it gives is a least number."""

    def __init__(self, collection: Collection, model: Model, *, image_size: int | None) -> None:
        self._collection, self._encoder = collection, image_encoder_of(collection)
        self.model = model.caching(*collection.model_caches(words=True))
        self._size = image_size or collection.domain.image_size
        self.looked_at: set[str] = set()  # the items whose pictures the VLM has seen
        self.notes: list[str] = []

    def sightings(self, thing: str, copies: Mapping[str, str]) -> list[PictureSighting]:
        """`copies` are the digests of the pictures to look among, by item."""
        found, misses = [], 0
        prospects = self.prospects(thing, copies)[:MOST]
        looks = track(prospects, f"Looking for {thing}", len(prospects))
        for number, prospect in enumerate(looks, start=1):
            sighting = self.look(prospect, thing)
            found += [sighting] if sighting else []
            misses = 0 if sighting else misses + 1
            if misses >= PATIENCE and number >= FEWEST:
                return found
        if len(copies) > MOST:
            self.notes.append(
                f"Only the {MOST} likeliest pictures were looked at for {thing}, and there may be "
                "more. Narrow the question by maker or date."
            )
        return found

    def prospects(self, thing: str, copies: Mapping[str, str]) -> list[Prospect]:
        """The likeliest first."""
        ids = sorted(copies)
        if not ids:
            return []
        directions, named = thing_directions(self._collection, [thing]), self._naming(thing)
        if len(ids) > CROPPED:
            wholes = stored_image_vectors(self._collection, self._encoder, [copies[i] for i in ids])
            ranked = [ids[row] for row in np.argsort(-(wholes @ directions[0]))]
            named_first = [name for name in ranked if name in named][: CROPPED // 2]
            ids = list(dict.fromkeys([*named_first, *ranked]))[:CROPPED]
        scores, regions = self.resemblances([copies[item_id] for item_id in ids], directions)
        found = [
            Prospect(name, copies[name], float(score), int(region), named=name in named)
            for name, (score,), (region,) in zip(ids, scores, regions, strict=True)
        ]
        return sorted(found, key=lambda prospect: -prospect.odds)

    def resemblances(self, copies: Sequence[str], directions: Matrix) -> tuple[Matrix, Matrix]:
        """(pictures, things): the resemblances, and the numbers of the likeliest regions."""
        cosines = region_vectors(self._collection, self._encoder, copies) @ directions.T
        return (cosines.max(axis=1) + cosines.mean(axis=1)) / 2, cosines.argmax(axis=1)

    def look(self, prospect: Prospect, thing: str) -> PictureSighting | None:
        """Where weights are fitted, the look is weighed with the rest. Otherwise it is final."""
        check = self.check_of(prospect.copy)
        odds = check.thing_odds(thing)
        check_calls(self.model)
        self.looked_at.add(prospect.item)
        is_shown = check.thing_band.verdict(odds)
        if (self._encoder.checkpoint.name, self.model.name) == FITTED_FOR:
            odds = prospect.odds + WEIGHTS["look"] * odds
            is_shown = odds > 0
        if not is_shown:
            return None
        return PictureSighting(
            prospect.item, thing, round(odds, 2), astuple(REGIONS[prospect.region])
        )

    def check_of(self, copy: str) -> PictureCheck:
        image = render(self._collection.items.copy(copy), self._collection.domain.fits)
        return PictureCheck(self.model, Picture(image, self._size))

    def _naming(self, thing: str) -> set[str | None]:
        words = " ".join(word for word in thing.lower().split() if word not in STOP_WORDS)
        passages = self._collection.passages
        found = passages.match([words] if words else [], 5 * CROPPED)
        described = describing(self._collection, [words] if words else [], 5 * CROPPED)
        return {p.item for p in passages.get(found).values()} | {text.item for text in described}
