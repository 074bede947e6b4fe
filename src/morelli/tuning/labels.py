"""The labelled images as tuning sees them: with their groups, and dealt into folds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL.Image import Image

from morelli.classify.examples import Example, labelled, too_few_labels
from morelli.collection import Collection
from morelli.errors import UsageError
from morelli.hashing import digest
from morelli.images import render
from morelli.images.duplicates import originals, pixel_digest, thumbprint
from morelli.stats import ErrorRate, error_rate
from morelli.stats.calibration import Floats, Targets
from morelli.stats.splits import deal, joined

FOLDS = 5


@dataclass(frozen=True)
class Labels:
    collection: Collection
    members: list[Example]
    classes: list[str]
    kin: list[str | None]  # each one's value in the group column

    @classmethod
    def of(cls, collection: Collection, group: str | None = None) -> "Labels":
        """Copies of an image form a group, and so do items with one value in the `group` column.

        The collection remembers the column, until "" is given.
        """
        members = labelled(collection)
        counts = Counter(member.label for member in members)
        if sum(count >= 2 for count in counts.values()) < 2:
            raise too_few_labels(collection, counts)
        column = collection.setting("group") if group is None else group
        labels = cls(collection, members, sorted(counts), _values(collection, members, column))
        if group is not None:
            collection.set("group", group)
        return labels

    @cached_property
    def targets(self) -> Targets:
        return np.array([self.classes.index(member.label) for member in self.members])

    @cached_property
    def digest(self) -> str:
        """Changes with any label, picture or group, but not with ids or the order of rows."""
        domain = self.collection.domain
        showing = [domain.fits.model_dump(), domain.symmetries, domain.isolated]
        return digest([(m.copy, m.label) for m in self.members], self.kin, showing)

    @cached_property
    def pixels(self) -> list[str]:
        """Each image's digest."""
        return [pixels for pixels, _ in self._prints]

    @cached_property
    def groups(self) -> Targets:
        return joined(self.pixels, _originals(self._prints), self.kin)

    @cached_property
    def _prints(self) -> list[tuple[str, bytes]]:
        images = map(self.image, range(len(self.members)))
        return [(pixel_digest(image), thumbprint(image)) for image in images]

    def image(self, row: int) -> Image:
        copy = self.collection.items.copy(self.members[row].copy)
        return render(copy, self.collection.domain.fits)

    def folds(self, seed: int) -> Targets:
        folds = deal(self.targets, self.groups, FOLDS, seed)
        if not folds.any():
            raise UsageError("The labelled images form one group, so none can be held out.")
        return folds

    def subset(self, rows: Sequence[int]) -> "Labels":
        members, kin = [self.members[n] for n in rows], [self.kin[n] for n in rows]
        return replace(self, members=members, kin=kin)

    def copies_of(self, images: Iterable[Image]) -> set[int]:
        """The rows that hold one of these pictures."""
        prints = [*self._prints, *((pixel_digest(image), thumbprint(image)) for image in images)]
        groups = joined([p for p, _ in prints], _originals(prints))
        own, others = np.split(groups, [len(self.members)])
        return set(np.flatnonzero(np.isin(own, others)).tolist())

    def beats_guessing(self, rate: ErrorRate) -> bool:
        """Whether it is below the error of always naming the commonest class."""
        return bool(rate.error < 0.95 * (1 - np.bincount(self.targets).max() / len(self.targets)))

    def error(self, rows: Sequence[int], scores: Floats) -> ErrorRate:
        """Of `scores`, which has a row for each of `rows` and a column for each class."""
        given = [self.classes[n] for n in scores.argmax(1)]
        return error_rate([self.members[n].label for n in rows], given)


def _originals(prints: Sequence[tuple[str, bytes]]) -> list[int]:
    return originals(len(prints), lambda row: prints[row][1])


def _values(
    collection: Collection, members: Sequence[Example], column: str | None
) -> list[str | None]:
    if not column:
        return [None] * len(members)
    items = (collection.items[member.id] for member in members)
    records = [item.metadata | item.private for item in items]
    names = sorted({name for record in records for name in record})
    if not (found := next((n for n in names if n.casefold() == column.casefold()), None)):
        known = ", ".join(names) or "none"
        raise UsageError(f"No labelled item has a column {column!r} to group by. Columns: {known}.")
    return [record.get(found, "").strip().casefold() or None for record in records]
