"""What every method works on: the classes, the labelled images and the image in question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from morelli.classify.diagram import draw_diagram, has_diagram
from morelli.classify.examples import Examples, labelled, too_few_labels
from morelli.collection import Collection
from morelli.errors import InputError
from morelli.images import Picture, WorkingCopy, check_size, render
from morelli.knowledge.vectors import image_encoder_of, image_vectors, stored_image_vectors
from morelli.models.encoders import Encodes, Matrix
from morelli.stats.calibration import Floats


@dataclass(frozen=True)
class Query:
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
    label: str | None
    terms: Floats | None = None  # (terms, classes) of log-scores; None for a label read from text
    examples: tuple[str, ...] = ()  # ids, nearest first
    outcome: str = "complete"  # or why there is no label
    reply: str | None = None
    voted: bool = False  # a VLM's term counts its replies, for want of log-probabilities


class Method(Protocol):
    @property
    def biased(self) -> tuple[bool, ...]:
        """For each term, whether it may favour a class whatever the image."""

    def judge(self, queries: Sequence[Query]) -> list[Verdict]: ...


@dataclass
class Task:
    collection: Collection
    encoder: Encodes
    classes: list[str]
    known: Examples | None
    image_size: int | None = None
    diagram_file: Path | None = None
    unseen: list[int] | None = None  # the examples that a tuned encoder has not learned

    def __post_init__(self) -> None:
        self.domain = self.collection.domain
        self._diagram = lru_cache(16)(self._draw)
        self.shot = lru_cache(256)(lambda copy: self.picture(self.collection.items.copy(copy)))

    @classmethod
    def of(
        cls,
        collection: Collection,
        *,
        encoder: Encodes | str | None = None,
        exact: bool = False,
        image_size: int | None = None,
        diagram: str | Path | None = None,
        zero_shot: bool = False,
    ) -> "Task":
        """With `zero_shot`, the domain's classes serve where there are too few labels."""
        check_size(image_size)
        members = labelled(collection)
        if encoder is None or isinstance(encoder, str):
            encoder = image_encoder_of(collection, encoder, exact)
        counts = Counter(member.label for member in members)
        options = (image_size or collection.domain.image_size, Path(diagram) if diagram else None)
        if sum(count >= 2 for count in counts.values()) >= 2:
            vectors = stored_image_vectors(collection, encoder, [m.copy for m in members])
            return cls(collection, encoder, sorted(counts), Examples(members, vectors), *options)
        classes = sorted(counts if len(counts) > 1 else collection.domain.classes)
        if zero_shot and len(classes) > 1:
            return cls(collection, encoder, classes, None, *options)
        raise too_few_labels(collection, counts)

    @property
    def examples(self) -> Examples:
        if self.known is None:
            raise InputError(f"This needs labelled images, and {self.collection.path} has too few.")
        return self.known

    def queries(self, copies: Sequence[WorkingCopy]) -> list[Query]:
        if self.known is None:
            return list(map(Query.bare, copies))
        vectors = image_vectors(self.collection, self.encoder, copies)
        return [Query(copy, vector) for copy, vector in zip(copies, vectors, strict=True)]

    def held_out(self, indices: Sequence[int]) -> list[Query]:
        """Labelled images as queries. No method lets one see its own label."""
        members, vectors = self.examples.members, self.examples.vectors
        return [Query(self.collection.items.copy(members[n].copy), vectors[n]) for n in indices]

    def picture(self, copy: WorkingCopy) -> Picture:
        return Picture(render(copy, self.domain.fits), self.image_size)

    def diagram(self, query: Query) -> Picture:
        """Where it is made of labelled images, the query is never among them."""
        drawn = self.diagram_file or has_diagram(self.domain, self.classes)
        if not (drawn or self.known):
            raise InputError(
                "With no labels, `diagram` needs --diagram, or sketches in the domain."
            )
        typical = () if drawn else self.examples.fixed(query.vector, len(self.classes))
        return self._diagram(tuple(typical))

    def _draw(self, typical: tuple[int, ...]) -> Picture:
        members = [self.examples.members[n] for n in reversed(typical)]
        panels = {member.label: self.shot(member.copy).image for member in members}
        return Picture(draw_diagram(self.domain, self.classes, self.diagram_file, panels))
