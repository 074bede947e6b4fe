"""The labelled images, and the ways to pick examples from them. An image is never its own."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from morelli.collection import Collection, Item
from morelli.collection.splits import is_held_out
from morelli.errors import Advice, InputError
from morelli.knowledge.vectors import SAME_IMAGE
from morelli.limits import CLASSES
from morelli.models.encoders import Matrix
from morelli.stats.calibration import Floats, Targets

log = logging.getLogger(__name__)

NEIGHBOURS = 5  # that vote, and that are shown beside a label
FEWEST_LOCAL = 30  # labels, without which a survey has no error of its own


@dataclass(frozen=True)
class Example:
    """A labelled item's default view."""

    id: str
    label: str
    copy: str  # digest of its working copy


def labelled(collection: Collection, *, tests: bool = False) -> list[Example]:
    """The images to learn from, or with `tests` those that their data set holds out.

    They are ordered by their content, so that neither the order of rows nor ids decide anything.
    """
    members = (
        Example(item.id, item.label, item.views[0].copy)
        for item in collection.items
        if item.label and item.views and is_held_out(item) == tests
    )
    return sorted(members, key=lambda member: (member.copy, member.label))


def unlabelled(collection: Collection) -> list[Item]:
    """The items with an image that could become an example."""
    return [i for i in collection.items if i.views and not i.label and not is_held_out(i)]


def note_test_images(collection: Collection) -> None:
    if tests := len(labelled(collection, tests=True)):
        log.info("Left out of the examples, as test or validation images: %s.", f"{tests:,}")


def are_enough(members: Iterable[Example]) -> bool:
    """Whether two classes have two labelled images each, the least that can be learned from."""
    counts = Counter(member.label for member in members)
    return sum(count >= 2 for count in counts.values()) >= 2


def check_class_count(collection: Collection, count: int) -> None:
    sentence = "If the labels are ids or titles, choose another column with {}."
    advice = Advice(sentence, "columns", {"label": "COLUMN"})
    CLASSES.check(count, f"The labels of {collection.path}", advice)


def too_few_labels(collection: Collection, *advice: Advice) -> InputError:
    counts = Counter(member.label for member in labelled(collection))
    held = ", ".join(f"{n} of {name}" for name, n in sorted(counts.items())) or "none"
    if tests := len(labelled(collection, tests=True)):
        held += f"; {tests:,} more are test images, which are never learnt from"
    return InputError(
        f"Too few labelled images in {collection.path} ({held}). Two classes need at least "
        "two each. Add a table with a column of their classes, named “label”.",
        Advice("`add` takes a column of any name with {}.", "columns", {"label": "COLUMN"}),
        Advice("Or label some under Review in `morelli serve`.", "review"),
        *advice,
    )


class Examples:
    """`members` are in no meaningful order, so the first few of any class are a fair sample.

    `groups` numbers each member's group, as `splits.py` forms them. A labelled image that is
    judged gets no example from its own group. `LabelledImages` describes the rest.
    """

    def __init__(
        self,
        members: list[Example],
        vectors: Matrix,
        classes: Sequence[str] = (),
        *,
        groups: Targets | None = None,
        shares: Floats | None = None,
        surveys: Targets | None = None,
        whole: "Examples | None" = None,
    ) -> None:
        self.members = members
        self.vectors = vectors
        self.classes = list(classes) or sorted({member.label for member in members})
        self.targets = np.array([self.classes.index(member.label) for member in members], int)
        self.counts = np.bincount(self.targets, minlength=len(self.classes))
        self.groups = np.arange(len(members)) if groups is None else groups
        self.shares = np.eye(len(self.classes))[self.targets] if shares is None else shares
        self.surveys = np.zeros(len(members), int) if surveys is None else surveys
        self._whole = whole or self  # of which these are a part
        self._copies: dict[bytes, list[int]] = {}  # by a query's vector: the rows that it copies

    @property
    def are_soft(self) -> bool:
        return bool((self.shares.max(1) < 1).any())

    def note_copy(self, vector: Matrix, rows: list[int]) -> None:
        """That the query with this vector is a resized or re-encoded copy of those examples."""
        if rows:
            self._copies[vector.tobytes()] = rows

    def duplicates(self, vector: Matrix) -> list[int]:
        """The examples that are the query image itself, under whatever name or at whatever size."""
        same = np.flatnonzero(self.vectors @ vector >= SAME_IMAGE).tolist()
        return sorted({*same, *self._copies.get(vector.tobytes(), ())})

    def related(self, vector: Matrix) -> list[int]:
        """The examples that a method must not use for this query: itself, and its group."""
        own_groups = self._whole.groups[self._whole.duplicates(vector)]
        return [int(index) for index in np.flatnonzero(np.isin(self.groups, own_groups))]

    def nearest(self, vector: Matrix, k: int) -> list[int]:
        """Nearest first, and none that is `related`."""
        order = np.argsort(-(self.vectors @ vector), kind="stable")
        return [int(index) for index in order[~np.isin(order, self.related(vector))][:k]]

    def balanced(self, vector: Matrix, k: int) -> list[int]:
        """The nearest of each class, equally many and at least `k` in all; nearest first."""
        each = -(-k // len(self.classes))
        order = np.array(self.nearest(vector, len(self.members)), dtype=int)
        chosen = [order[self.targets[order] == c][:each] for c in range(len(self.classes))]
        return [int(index) for index in order[np.isin(order, np.concatenate(chosen))]]

    def fixed(self, vector: Matrix, k: int) -> list[int]:
        """The most typical of each class in turn, the same for every query but themselves."""
        related = set(self.related(vector))
        return [n for n in self._typical if n not in related][: max(k, len(self.classes))]

    def by_class(self, among: Sequence[int] | None = None) -> list[list[int]]:
        rows = np.arange(len(self.members)) if among is None else np.array(among, dtype=int)
        return [rows[self.targets[rows] == c].tolist() for c in range(len(self.classes))]

    def sample(self, size: int, among: Sequence[int] | None = None) -> list[int]:
        """About `size` members in the classes' proportions, with one of each at least."""
        groups = self.by_class(among)
        share = size / max(1, sum(map(len, groups)))
        return sorted(int(n) for g in groups for n in g[: max(1, round(share * len(g)))])

    def of_survey(self, survey: int, among: Iterable[int] | None = None) -> list[int]:
        """All, where it has too few to go by."""
        rows, is_own = range(len(self.members)) if among is None else among, self.surveys == survey
        return [row for row in rows if is_own[row]] if is_own.sum() >= FEWEST_LOCAL else list(rows)

    def subset(self, size: int) -> "Examples":
        return self.only(self.sample(size))

    def only(self, rows: list[int]) -> "Examples":
        members, groups = [self.members[n] for n in rows], self.groups[rows]
        return Examples(
            members,
            self.vectors[rows],
            self.classes,
            groups=groups,
            shares=self.shares[rows],
            surveys=self.surveys[rows],
            whole=self._whole,
        )

    def ids(self, indices: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.members[index].id for index in indices)

    @cached_property
    def _typical(self) -> list[int]:
        places = []
        for target in np.flatnonzero(self.counts):
            own = np.flatnonzero(self.targets == target)
            order = np.argsort(-self.vectors[own] @ self.vectors[own].mean(0), kind="stable")
            places += [(rank, target, int(own[n])) for rank, n in enumerate(order)]
        return [index for _, _, index in sorted(places)]
