"""The labelled images, and the ways to pick examples from them. An image is never its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from morelli.collection import Collection
from morelli.hashing import digest
from morelli.knowledge.vectors import SAME_IMAGE
from morelli.models.encoders import Matrix


@dataclass(frozen=True)
class Example:
    id: str
    label: str
    copy: str  # digest of its working copy


def labelled(collection: Collection) -> list[Example]:
    """In the order of their content, so that neither the order of rows nor ids decide anything."""
    members = (
        Example(item.id, item.label, item.views[0].copy)
        for item in collection.items
        if item.label and item.views
    )
    return sorted(members, key=lambda member: (member.copy, member.label))


class Examples:
    """`members` are in no meaningful order, so the first few of any class are a fair sample."""

    def __init__(
        self, members: list[Example], vectors: Matrix, classes: Sequence[str] = ()
    ) -> None:
        self.members = members
        self.vectors = vectors
        self.classes = list(classes) or sorted({member.label for member in members})
        self.targets = np.array([self.classes.index(member.label) for member in members])
        self.counts = np.bincount(self.targets, minlength=len(self.classes))

    def twins(self, vector: Matrix) -> list[int]:
        """The examples that are the query image itself, under whatever name."""
        return [int(index) for index in np.flatnonzero(self.vectors @ vector >= SAME_IMAGE)]

    def nearest(self, vector: Matrix, k: int) -> list[int]:
        """Nearest first."""
        similarity = self.vectors @ vector
        order = np.argsort(-similarity, kind="stable")
        return [int(index) for index in order[similarity[order] < SAME_IMAGE][:k]]

    def balanced(self, vector: Matrix, k: int) -> list[int]:
        """The nearest of each class, equally many and at least `k` in all; nearest first."""
        each = -(-k // len(self.classes))
        order = np.array(self.nearest(vector, len(self.members)), dtype=int)
        chosen = [order[self.targets[order] == c][:each] for c in range(len(self.classes))]
        return [int(index) for index in order[np.isin(order, np.concatenate(chosen))]]

    def fixed(self, vector: Matrix, k: int) -> list[int]:
        """The most typical of each class in turn, the same for every query but themselves."""
        twins = self.twins(vector)
        return [n for n in self._typical if n not in twins][: max(k, len(self.classes))]

    def sample(self, size: int) -> list[int]:
        """About `size` members in the classes' proportions, with one of each at least."""
        share = size / len(self.members)
        groups = (np.flatnonzero(self.targets == c) for c in range(len(self.classes)))
        return sorted(int(n) for g in groups for n in g[: max(1, round(share * len(g)))])

    def subset(self, size: int) -> "Examples":
        kept = self.sample(size)
        return Examples([self.members[n] for n in kept], self.vectors[kept], self.classes)

    def ids(self, indices: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.members[index].id for index in indices)

    @cached_property
    def digest(self) -> str:
        return digest([vars(member) for member in self.members], self.vectors.tobytes())

    @cached_property
    def _typical(self) -> list[int]:
        places = []
        for target in np.flatnonzero(self.counts):
            own = np.flatnonzero(self.targets == target)
            order = np.argsort(-self.vectors[own] @ self.vectors[own].mean(0), kind="stable")
            places += [(rank, target, int(own[n])) for rank, n in enumerate(order)]
        return [index for _, _, index in sorted(places)]
