"""A label of several parts, as `FR-I;bent`: one is the class, and the others are tags."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from morelli.collection import column_key
from morelli.collection.query.fields import parts_of
from morelli.collection.tags import TAGS
from morelli.ingest.labels import class_named, is_missing
from morelli.text.classes import label_key
from morelli.text.sentences import some_of

BETWEEN = re.compile("[;|]")
NAMED = 5  # in a note


class TaggedLabel(NamedTuple):
    """With no class or several, there is no `label`, and every part is a tag."""

    label: str | None
    tags: Sequence[str] = ()


def divided(labels: Iterable[str], known: Sequence[str]) -> dict[str, TaggedLabel]:
    """For those of a table's labels that hold tags. A `known` class is never divided.

    A class is one that is known, or that is a label by itself, or else the first part. But a name
    that mostly stands beside a known class is a tag, also where it stands alone.
    """
    counts, classes = Counter(labels), set(map(label_key, known))
    several = {
        label: _parts(label, known)
        for label in counts
        if BETWEEN.search(label) and label_key(label) not in classes
    }
    keys = {label: list(map(label_key, parts)) for label, parts in several.items()}

    def beside_a_class() -> Counter[str]:
        classed = (label for label in several if classes.intersection(keys[label]))
        return Counter(key for label in classed for key in keys[label] * counts[label])

    alone = Counter(label_key(label) for label in counts.elements() if label not in several)
    beside = beside_a_class()
    classes |= {key for key in alone if alone[key] >= beside[key]}
    beside = beside_a_class()
    classes |= {
        own[0] for own in keys.values() if own and own[0] not in beside and classes.isdisjoint(own)
    }
    several |= {
        label: [label]
        for label in counts
        if label not in several and label_key(label) not in classes
    }
    found = {}
    for label, parts in several.items():
        own = [part for part in parts if label_key(part) in classes]
        name = own[0] if len(own) == 1 else None
        found[label] = TaggedLabel(name, [part for part in parts if part != name])
    return found


def notes_on_tags(labels: Mapping[str, TaggedLabel]) -> list[str]:
    tags = sorted({tag for own in labels.values() if own.label for tag in own.tags})
    lost = sorted(repr(label) for label, own in labels.items() if own.tags and not own.label)
    notes = [f"Taken as tags, beside a class: {some_of(tags, NAMED)}."] if tags else []
    if lost:
        notes.append(
            f"With no class or several, these give tags and no label: {some_of(lost, NAMED)}."
        )
    return notes


def with_tags(cells: Mapping[str, str], tags: Sequence[str]) -> dict[str, str]:
    """They join any column of tags that the table has."""
    column = next((name for name in cells if column_key(name) == TAGS), TAGS)
    every = dict.fromkeys([*parts_of(cells.get(column, "")), *tags])
    return {**cells, column: "; ".join(every)} if tags else dict(cells)


def _parts(label: str, known: Sequence[str]) -> list[str]:
    parts: list[str] = []
    for part in parts_of(label):
        if not (is_missing(part, known) or class_named(part, parts)):
            parts.append(part)
    return parts
