"""What every method works on: the classes, the labelled images and the image in question."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from morelli.classify.examples import (
    Examples,
    are_enough,
    check_class_count,
    labelled,
    too_few_labels,
)
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.surveys import OBSERVED, Surveys
from morelli.collection import Collection
from morelli.hashing import digest, file_sha256
from morelli.images import Picture, WorkingCopy, check_size, render
from morelli.images.duplicates import Originals, agree_in_detail, thumbprint
from morelli.knowledge.vectors import image_encoder_of, image_vectors, stored_image_vectors
from morelli.models.encoders import Encodes, Matrix
from morelli.options.classifier import ClassifierOptions
from morelli.stats.calibration import Floats, Targets


@dataclass(frozen=True)
class Query:
    """An image that is to be labelled."""

    copy: WorkingCopy
    vector: Matrix  # empty where there are no labelled images to compare it with

    @classmethod
    def bare(cls, copy: WorkingCopy) -> "Query":
        """For the methods that use no examples."""
        return cls(copy, np.zeros(0, np.float32))

    @classmethod
    def of(cls, vector: Matrix) -> "Query":
        """For the methods that look at nothing else."""
        return cls(WorkingCopy("raster", b""), vector)


@dataclass(frozen=True)
class Verdict:
    """What a method says of one query, before any calibration."""

    label: str | None
    terms: Floats | None = None  # (terms, classes) of log-scores; None for a label read from text
    examples: tuple[str, ...] = ()  # ids, nearest first
    outcome: str = "complete"  # or why there is no label
    reply: str | None = None
    voted: bool = False  # a VLM's term counts its replies, for want of log-probabilities
    # Where the host may be, if it was sought: pixels down and right of the middle, and chance.
    hosts: Floats | None = None


class Method(Protocol):
    """Scores queries for each class, in one or more terms that a calibration then weighs.

    A query may be one of the labelled images. It must be judged without `Examples.related`.
    """

    @property
    def biased(self) -> tuple[bool, ...]:
        """For each term, whether it may favour a class whatever the image."""

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        """One verdict for each query, in order."""


@dataclass
class ClassificationTask:
    """The classes, the labelled images if there are enough, and how images are shown."""

    collection: Collection
    encoder: Encodes
    classes: list[str]
    known: Examples | None
    image_size: int | None = None
    diagram_file: Path | None = None
    unseen: list[int] | None = None  # the examples that a tuned encoder has not learned

    def __post_init__(self) -> None:
        self.domain = self.collection.domain
        self.observed: dict[str, Any] = json.loads(self.collection.setting(OBSERVED) or "{}")
        self.shot = lru_cache(256)(lambda copy: self.picture(self.collection.items.copy(copy)))

    @classmethod
    def of(
        cls,
        collection: Collection,
        options: ClassifierOptions | None = None,
        *,
        encoder: Encodes | None = None,
        groups: Targets | None = None,
        shares: Floats | None = None,
    ) -> "ClassificationTask":
        """The domain's classes serve where there are too few labels.

        A worker has no columns of groups or votes, and is given the `groups` and the `shares`.
        """
        options = options or ClassifierOptions()
        check_size(options.image_size)
        members = labelled(collection)
        labels = {member.label for member in members}
        classes, known = sorted(labels if len(labels) > 1 else collection.domain.classes), None
        check_class_count(collection, len(classes))
        encoder = encoder or image_encoder_of(collection, options.encoder, options.exact)
        if are_enough(members):
            if groups is None:
                labelled_images = LabelledImages.of(collection, options.group)
                groups, shares = labelled_images.groups, labelled_images.shares
            vectors = stored_image_vectors(collection, encoder, [m.copy for m in members])
            surveys = Surveys.of(collection, members).numbers(members)
            known = Examples(members, vectors, groups=groups, shares=shares, surveys=surveys)
        elif len(classes) < 2:
            raise too_few_labels(collection)
        return cls(
            collection,
            encoder,
            classes,
            known,
            image_size=options.image_size or collection.domain.image_size,
            diagram_file=Path(options.diagram) if options.diagram else None,
        )

    def record(self) -> dict[str, Any]:
        """All of it that a label depends on, for the record of a run."""
        known = self.known
        record = {
            "classes": self.classes,
            "domain": digest(self.domain.model_dump_json()),
            "diagram": self.diagram_file and file_sha256(self.diagram_file),
            "encoder": known and self.encoder.stamp,
            "examples": known and digest([vars(member) for member in known.members]),
        }
        if known and len(set(known.groups.tolist())) < len(known.members):
            record["groups"] = digest(known.groups.tolist())
        if known and known.are_soft:
            record["shares"] = digest(known.shares.round(6).tolist())
        if known and known.surveys.any():
            record["surveys"] = digest(known.surveys.tolist())
        return record

    @property
    def examples(self) -> Examples:
        if self.known is None:
            raise too_few_labels(self.collection)
        return self.known

    @property
    def has_images(self) -> bool:
        """An exported model may have only their vectors."""
        return bool(self.observed.get("has images", True))

    def queries(self, copies: Sequence[WorkingCopy]) -> list[Query]:
        if self.known is None or not copies:
            return list(map(Query.bare, copies))
        vectors = image_vectors(self.collection, self.encoder, copies)
        queries = [Query(copy, vector) for copy, vector in zip(copies, vectors, strict=True)]
        for query in queries:
            self.known.note_copy(query.vector, self.originals(query.copy))
        return queries

    def originals(self, copy: WorkingCopy) -> list[int]:
        """The labelled images that it copies, even resized or re-encoded. An exact one first."""
        if not (self.known and self.has_images):
            return []
        image, members = render(copy, self.domain.fits), self.examples.members
        alike = self._originals.of(image)
        rows = [row for row in alike if agree_in_detail(image, self.shot(members[row].copy).image)]
        return sorted(rows, key=lambda row: members[row].copy != copy.digest)

    @cached_property
    def _originals(self) -> Originals:
        def pixels(row: int) -> bytes:
            copy = self.examples.members[row].copy
            return self.collection.items.thumbprint(copy) or thumbprint(self.shot(copy).image)

        return Originals(len(self.examples.members), pixels)

    def held_out(self, indices: Sequence[int]) -> list[Query]:
        """Labelled images as queries. No method lets one see its own label."""
        members, vectors = self.examples.members, self.examples.vectors
        return [Query(self.collection.items.copy(members[n].copy), vectors[n]) for n in indices]

    def picture(self, copy: WorkingCopy) -> Picture:
        return Picture(render(copy, self.domain.fits), self.image_size)
