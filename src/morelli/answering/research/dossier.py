"""The evidence that a model has been shown, numbered, and how it is laid out in a prompt."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from morelli.answering.evidence import Evidence
from morelli.images import Picture
from morelli.models.protocol import Part

_OF_A_WORK = {"metadata": "Record", "description": "Description", "image": "Picture"}


@dataclass(frozen=True)
class Exhibit:
    """A piece of evidence, with what a model has to know to use it."""

    piece: Evidence
    works: tuple[str, ...] = ()  # the ids of the works that it speaks of
    picture: Picture | None = None
    is_seen: bool = False  # it is a picture, or what a model saw in some

    @property
    def words(self) -> int:
        return len(self.piece.text.split())

    @property
    def is_of_one_work(self) -> bool:
        """Whether it is a work's own record, description or picture."""
        return self.piece.kind in _OF_A_WORK and bool(self.works)

    @property
    def wording(self) -> str:
        """All that a model is shown of it."""
        return f"{self.heading} {self.piece.reference} {' '.join(self.works)} {self.piece.text}"

    @property
    def heading(self) -> str:
        """Says where it is from. Neighbours with one heading stand under it together."""
        piece = self.piece
        if piece.kind == "passage":
            dated = f", dated {piece.date}" if piece.date else ""
            page = f", page {piece.page}" if piece.page else ""
            return f"File {piece.source}{dated}{page}: {piece.context}"
        if self.is_of_one_work:
            named = f": {piece.context}" if piece.context else ""
            return f"{_OF_A_WORK[piece.kind]} of work {self.works[0]}{named}"
        return f"From {piece.source}"

    @property
    def key(self) -> object:
        piece = self.piece
        return piece.kind, piece.source, piece.page, piece.text, self.works


class Dossier:
    """Each exhibit once, under the id by which it is cited."""

    def __init__(self) -> None:
        self._by_key: dict[object, Exhibit] = {}

    def __iter__(self) -> Iterator[Exhibit]:
        return iter(self._by_key.values())

    def __contains__(self, exhibit: Exhibit) -> bool:
        return exhibit.key in self._by_key

    def get(self, name: str) -> Exhibit | None:
        return next((exhibit for exhibit in self if exhibit.piece.id == name), None)

    def add(self, exhibit: Exhibit) -> Exhibit:
        """The exhibit with its id."""
        numbered = replace(exhibit.piece, id=f"E{len(self._by_key) + 1}")
        return self._by_key.setdefault(exhibit.key, replace(exhibit, piece=numbered))

    @property
    def pictures(self) -> int:
        return sum(exhibit.picture is not None for exhibit in self)


def in_reading_order(exhibits: Iterable[Exhibit]) -> list[Exhibit]:
    """Each source's pieces together and in its own order, the sources as they first come."""
    by_source: dict[object, list[Exhibit]] = {}
    for exhibit in exhibits:
        is_file = exhibit.piece.kind == "passage"
        by_source.setdefault(exhibit.piece.source if is_file else exhibit.key, []).append(exhibit)
    return [
        exhibit
        for group in by_source.values()
        for exhibit in sorted(group, key=lambda exhibit: exhibit.piece.position)
    ]


def laid_out(exhibits: Sequence[Exhibit]) -> list[Part]:
    """A source's own lines are indented, so that none can pass for a heading or an instruction."""
    parts: list[Part] = []
    for heading, group in itertools.groupby(exhibits, lambda exhibit: exhibit.heading):
        parts.append(f"## {' '.join(heading.split())}\n")
        last = None
        for exhibit in group:
            piece = exhibit.piece
            if last and piece.position.passage > last.position.passage + 1:
                parts.append("[…]\n")
            last = piece
            is_linked = piece.kind == "passage" and any(exhibit.works)
            linked = f"(linked to {', '.join(filter(None, exhibit.works))}) " if is_linked else ""
            lines = "\n  ".join(piece.text.splitlines())
            parts.append(f"{f'[{piece.id}] ' if piece.id else '- '}{linked}{lines}\n")
            parts += [exhibit.picture] if exhibit.picture else []
    return joined(parts)


def joined(parts: Iterable[Part]) -> list[Part]:
    """With neighbouring texts as one part."""
    result: list[Part] = []
    for part in parts:
        if result and isinstance(part, str) and isinstance(result[-1], str):
            result[-1] += part
        else:
            result.append(part)
    return result
