"""The labelled images, and the search for those nearest to a query."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from morelli.collection import Collection
from morelli.errors import InputError
from morelli.knowledge.vectors import SAME_IMAGE, stored_image_vectors
from morelli.models.encoders import ImageEncoder, Matrix


@dataclass(frozen=True)
class Example:
    id: str
    label: str
    copy: str  # digest of its working copy


class Examples:
    """In the order of their ids, so that the order of a table's rows decides nothing."""

    def __init__(self, members: list[Example], vectors: Matrix) -> None:
        self.members = members
        self.vectors = vectors
        self.classes = sorted({member.label for member in members})
        self.targets = np.array([self.classes.index(member.label) for member in members])

    @classmethod
    def of(cls, collection: Collection, encoder: ImageEncoder) -> "Examples":
        members = [
            Example(item.id, item.label, item.views[0].copy)
            for item in collection.items
            if item.label and item.views
        ]
        labels = [member.label for member in members]
        if sum(labels.count(label) >= 2 for label in set(labels)) < 2:
            held = ", ".join(f"{labels.count(c)} of {c}" for c in sorted(set(labels))) or "none"
            raise InputError(
                f"Too few labelled images in {collection.path} ({held}). Two classes need at least "
                "two each. Add a table with a `label` column, or use --map label=COLUMN."
            )
        return cls(members, stored_image_vectors(collection, encoder, [m.copy for m in members]))

    def twins(self, vector: Matrix) -> list[int]:
        """The examples that are the query image itself, under whatever name."""
        return [int(index) for index in np.flatnonzero(self.vectors @ vector >= SAME_IMAGE)]

    def nearest(self, vector: Matrix, k: int) -> list[int]:
        """Nearest first. An image is never its own example."""
        similarity = self.vectors @ vector
        order = np.argsort(-similarity, kind="stable")
        return [int(index) for index in order[similarity[order] < SAME_IMAGE][:k]]

    def ids(self, indices: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.members[index].id for index in indices)
