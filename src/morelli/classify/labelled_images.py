"""The labelled images with their groups, as tuning and every split see them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL.Image import Image

from morelli.classify.examples import (
    Example,
    are_enough,
    check_class_count,
    labelled,
    too_few_labels,
    unlabelled,
)
from morelli.classify.splits import assign_folds, joined_groups
from morelli.classify.surveys import Surveys
from morelli.collection import Collection
from morelli.errors import UsageError
from morelli.fields.understanding import JOINED
from morelli.hashing import digest
from morelli.images import render
from morelli.images.duplicates import originals, pixel_digest, thumbprint
from morelli.ingest.labels import class_named, present_class
from morelli.ingest.votes import VOTES, votes_in
from morelli.stats.calibration import Floats, Targets
from morelli.stats.performance import ErrorRate, error_rate


@dataclass(frozen=True)
class LabelledImages:
    """The images that can be learned from, without their vectors."""

    collection: Collection
    members: list[Example]
    classes: list[str]
    group_values: list[str | None]  # each one's value in the group column

    @classmethod
    def of(cls, collection: Collection, group: str | None = None) -> "LabelledImages":
        """Copies of an image form a group, and so do items with one value in the `group` column.

        The collection remembers the column, until "" is given.
        """
        members = labelled(collection)
        classes = sorted({member.label for member in members})
        check_class_count(collection, len(classes))
        if not are_enough(members):
            raise too_few_labels(collection)
        column = collection.setting("group") if group is None else group
        labels = cls(collection, members, classes, _values(collection, members, column))
        if group is not None:
            collection.set("group", group)
        return labels

    @cached_property
    def targets(self) -> Targets:
        return np.array([self.classes.index(member.label) for member in self.members])

    @cached_property
    def shares(self) -> Floats:
        """(images, classes): each class's share of the votes, or else 1 for the label.

        Votes do not count where the label is not the class with the most, as after a correction.
        """
        shares = np.eye(len(self.classes))[self.targets]
        items = self.collection.items.among(member.id for member in self.members)
        renamed = self.collection.renamed_classes()
        for row, member in enumerate(self.members):
            item, counts = items.get(member.id), np.zeros(len(self.classes))
            if not item or VOTES not in item.origins:
                continue
            for name, votes in votes_in(item.metadata, item.origins[VOTES].split(JOINED)).items():
                if own := class_named(
                    present_class(name, self.classes, renamed) or name, self.classes
                ):
                    counts[self.classes.index(own)] += votes
            if counts[self.targets[row]] == counts.max() > 0:
                shares[row] = counts / counts.sum()
        return shares

    @cached_property
    def surveys(self) -> Targets:
        """Each image's survey, as a number."""
        return Surveys.of(self.collection, self.members).numbers(self.members)

    @cached_property
    def digest(self) -> str:
        """Changes with any label, vote, picture, group or survey, but not with ids or order."""
        soft = [self.shares.round(6).tolist()] if (self.shares.max(1) < 1).any() else []
        return self.digest_with(*soft, *([self.surveys.tolist()] if self.surveys.any() else []))

    def digest_with(self, *more: object) -> str:
        """With nothing `more`, it takes no account of votes."""
        domain = self.collection.domain
        showing = [domain.fits.model_dump(), domain.symmetries, domain.isolated]
        return digest([(m.copy, m.label) for m in self.members], self.group_values, showing, *more)

    @cached_property
    def pixels(self) -> list[str]:
        """Each image's digest."""
        return [pixel_digest(self.image(row)) for row in range(len(self.members))]

    @cached_property
    def groups(self) -> Targets:
        """Each image's group, as a number."""
        files = [member.copy for member in self.members]
        return joined_groups(files, _originals(self._thumbprints), self.group_values)

    @cached_property
    def _thumbprints(self) -> list[bytes]:
        stored = (self.collection.items.thumbprint(member.copy) for member in self.members)
        return [pixels or thumbprint(self.image(row)) for row, pixels in enumerate(stored)]

    def image(self, row: int) -> Image:
        return self.rendered(self.members[row].copy)

    def rendered(self, copy: str) -> Image:
        return render(self.collection.items.copy(copy), self.collection.domain.fits)

    def unlabelled(self, most: int) -> list[str]:
        """The working copies of the collection's images that have no label: a fair sample."""
        copies = {item.views[0].copy for item in unlabelled(self.collection)}
        return sorted(copies - {member.copy for member in self.members})[: max(0, most)]

    def folds(self, seed: int) -> Targets:
        folds = assign_folds(self.targets, self.groups, seed)
        if not folds.any():
            raise UsageError("The labelled images form one group, so none can be held out.")
        return folds

    def subset(self, rows: Sequence[int]) -> "LabelledImages":
        members = [self.members[n] for n in rows]
        group_values = [self.group_values[n] for n in rows]
        return replace(self, members=members, group_values=group_values)

    def copies_of(self, images: Iterable[Image]) -> set[int]:
        """The rows that hold one of these pictures."""
        given = [(pixel_digest(image), thumbprint(image)) for image in images]
        pixels = [*self.pixels, *(exact for exact, _ in given)]
        thumbprints = [*self._thumbprints, *(rough for _, rough in given)]
        groups = joined_groups(pixels, _originals(thumbprints))
        own, others = np.split(groups, [len(self.members)])
        return set(np.flatnonzero(np.isin(own, others)).tolist())

    def beats_guessing(self, rate: ErrorRate) -> bool:
        """Whether it is below the error of always naming the commonest class."""
        return bool(rate.error < 0.95 * (1 - np.bincount(self.targets).max() / len(self.targets)))

    def error(self, rows: Sequence[int], scores: Floats) -> ErrorRate:
        """Of `scores`, which has a row for each of `rows` and a column for each class."""
        given = [self.classes[n] for n in scores.argmax(1)]
        return error_rate([self.members[n].label for n in rows], given)


def _originals(thumbprints: Sequence[bytes]) -> list[int]:
    return originals(len(thumbprints), thumbprints.__getitem__)


def _values(
    collection: Collection, members: Sequence[Example], column: str | None
) -> list[str | None]:
    if not column:
        return [None] * len(members)
    items = (collection.items[member.id] for member in members)
    records = [item.metadata | item.private for item in items]
    names = sorted({name for record in records for name in record})
    found = next((name for name in names if name.casefold() == column.casefold()), None)
    if not found:
        known = ", ".join(names) or "none"
        raise UsageError(f"No labelled item has a column {column!r} to group by. Columns: {known}.")
    return [record.get(found, "").strip().casefold() or None for record in records]
