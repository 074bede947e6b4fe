"""Entries that speak of one item: a catalogue's row, a label table's, and a lone image."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from morelli.collection import Item, column_key, title_in
from morelli.ingest.entries import Entry, Skipped

SHEET = ", sheet "  # between a workbook's path and a sheet's name
APART = 0.1  # degrees, from which two positions are of different sources


def joined(entries: list[Entry], skipped: list[Skipped]) -> list[Entry]:
    """One entry for each item. A second row of one table with the same id is `skipped`."""
    by_id: dict[str, Entry] = {}
    owners = {_file(e): e.id for e in entries if e.images and not e.unnamed}
    seen: dict[tuple[str, str], Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.unnamed):
        if entry.unnamed and entry.images:
            entry = replace(entry, id=owners.get(_file(entry), entry.id))
        first = seen.setdefault((entry.origins.get("table", entry.origin), entry.id), entry)
        if first is entry:
            entry = next(e for e in renamings(entry) if not _is_other(e, by_id.get(e.id)))
            first = by_id.setdefault(entry.id, entry)
        if first is entry:
            continue
        if entry.covers != first.covers:
            by_id[entry.id] = together(first, entry)
        else:
            reason = f"the id {entry.id!r} is already used by {first.origin}."
            skipped.append(Skipped(entry.origin, reason))
    return list(by_id.values())


def renamings(entry: Entry) -> Iterator[Entry]:
    """The entry, and then the same under ever longer ids, for when another thing has its own."""
    yield entry
    if entry.unnamed and (place := entry.images.get("image")):
        yield replace(entry, id=place.as_posix() if isinstance(place, Path) else str(place))
    table, _, sheet = entry.origins.get("table", entry.source).partition(SHEET)
    name = sheet or Path(table).stem
    for prefix in chain(
        [name, f"{Path(table).parent.name}/{name}"], (f"{name}-{n}" for n in count(2))
    ):
        yield replace(entry, id=f"{prefix}:{entry.id}")


def are_strangers(entry: Entry, other: Entry | Item, pictures_differ: Callable[[], bool]) -> bool:
    """Two things that share an id by chance, as in the tables of two museums or two fields."""
    if entry.unnamed and pictures_differ():
        return True
    if entry.origins.get("table") == other.origins.get("table"):
        return False
    if entry.position and other.position:
        (ra, dec), (other_ra, other_dec) = entry.position, other.position
        across = ((ra - other_ra + 180) % 360 - 180) * math.cos(math.radians(dec))
        return math.hypot(across, dec - other_dec) > APART
    titles = [column_key(title_in(record.metadata) or "") for record in (entry, other)]
    own, theirs = (set(map(column_key, record.metadata)) for record in (entry, other))
    unlike = 2 * len(own & theirs) < min(len(own), len(theirs))
    return all(titles) and titles[0] != titles[1] and (unlike or pictures_differ())


def _is_other(entry: Entry, first: Entry | None) -> bool:
    def differ() -> bool:
        files = [_file(e) for e in (entry, first) if e and e.images]
        return len(set(files)) == 2 and all(map(os.path.isfile, files))

    return first is not None and are_strangers(entry, first, differ)


def overlaid(old: Mapping[str, str], new: Mapping[str, str], gone: Iterable[str]) -> dict[str, str]:
    """The new fields, and those of the old that are neither among them nor `gone`."""
    covered = {*gone, *map(column_key, new)}
    kept = {name: value for name, value in old.items() if column_key(name) not in covered}
    order = {column_key(name): place for place, name in enumerate(old)}
    fields = (kept | dict(new)).items()
    return dict(sorted(fields, key=lambda pair: order.get(column_key(pair[0]), len(order))))


def together(first: Entry, second: Entry) -> Entry:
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
        origins=first.origins | second.origins | {"table": richer.origins.get("table", "")},
        covers=first.covers | second.covers,
        unnamed=first.unnamed and second.unnamed,
        lone=False,
    )


def _file(entry: Entry) -> str:
    return os.path.realpath(str(next(iter(entry.images.values()))))
