"""Entries that speak of one item: a catalogue's row, a label table's, and a lone image."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from morelli.collection import column_key, title_in
from morelli.ingest.entries import Entry, Skipped


def joined(entries: list[Entry], skipped: list[Skipped]) -> list[Entry]:
    """One entry for each item. A second row of one table with the same id is `skipped`."""
    by_id: dict[str, Entry] = {}
    owners = {_file(e): e.id for e in entries if e.images and not e.unnamed}
    for entry in sorted(entries, key=lambda entry: entry.unnamed):
        if entry.unnamed and entry.images:
            entry = replace(entry, id=owners.get(_file(entry), entry.id))
        first = by_id.get(entry.id)
        if first and are_strangers(entry.metadata, first.metadata) and entry.source != first.source:
            entry = qualified(entry)
            first = by_id.get(entry.id)
        if first is None:
            by_id[entry.id] = entry
        elif entry.covers != first.covers and not (entry.lone and first.images):
            by_id[entry.id] = _together(first, entry)
        elif entry.lone:
            by_id[entry.origin] = replace(entry, id=Path(entry.origin).as_posix())
        else:
            reason = f"the id {entry.id!r} is already used by {first.origin}."
            skipped.append(Skipped(entry.origin, reason))
    return list(by_id.values())


def are_strangers(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    """Two records that share an id by chance, as those of different museums do."""
    titles = [column_key(title_in(record) or "") for record in (first, second)]
    own, other = (set(map(column_key, record)) for record in (first, second))
    unlike = 2 * len(own & other) < min(len(own), len(other))
    return all(titles) and titles[0] != titles[1] and unlike


def qualified(entry: Entry) -> Entry:
    return replace(entry, id=f"{Path(entry.source).stem}:{entry.id}")


def overlaid(old: Mapping[str, str], new: Mapping[str, str], gone: Iterable[str]) -> dict[str, str]:
    """The new fields, and those of the old that are neither among them nor `gone`."""
    covered = {*gone, *map(column_key, new)}
    kept = {name: value for name, value in old.items() if column_key(name) not in covered}
    order = {column_key(name): place for place, name in enumerate(old)}
    fields = (kept | dict(new)).items()
    return dict(sorted(fields, key=lambda pair: order.get(column_key(pair[0]), len(order))))


def _together(first: Entry, second: Entry) -> Entry:
    richer = max(first, second, key=lambda entry: len(entry.covers))
    return replace(
        richer,
        label=(first.label or second.label) if second.lone else (second.label or first.label),
        description=second.description or first.description,
        metadata=overlaid(first.metadata, second.metadata, ()),
        private=overlaid(first.private, second.private, ()),
        position=second.position or first.position,
        images=first.images | second.images,
        documents=first.documents if second.documents is None else second.documents,
        covers=first.covers | second.covers,
        unnamed=first.unnamed and second.unnamed,
        lone=False,
    )


def _file(entry: Entry) -> str:
    return os.path.realpath(str(next(iter(entry.images.values()))))
