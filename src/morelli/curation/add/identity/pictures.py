"""Pictures that come by themselves, and find their records by their names."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import partial
from pathlib import Path

from morelli.batch import batches
from morelli.collection import View
from morelli.collection.table_records import NO_TABLE
from morelli.curation.add.identity.counterparts import counterparts
from morelli.curation.add.identity.replaced import Replaced
from morelli.curation.add.identity.roster import PAGE, Attachment, Roster
from morelli.errors import Advice, InputError, advised
from morelli.hashing import file_sha256
from morelli.images import image_stem
from morelli.ingest import Entry
from morelli.text.names import fold

log = logging.getLogger(__name__)

NameWords = tuple[str, ...]
Pictures = dict[int, Entry]  # those that are not yet placed, by their numbers
_FRONTS = ((), ("front",), ("recto",))


def place_pictures(roster: Roster, replaced: Replaced) -> None:
    standing_in = {one for own in roster.placement.stand_ins.values() for one in own.values()}
    pictures = {number: roster.found.entries[number] for number in roster.found.pictures}
    if replaced.picture or replaced.item:
        _as_told(roster, pictures, replaced)
        return
    pictures = {n: one for n, one in pictures.items() if one.images["image"] not in standing_in}
    bare = _shown_already(roster, pictures)
    by_id = partial(_with_records_ids, excluded=bare)
    for step in (_awaited, by_id, _sent_again, _named_after_records):
        if pictures:
            step(roster, pictures)
    attached = roster.placement.pictures.items() if bare else ()
    homes = {picture.entry: item_id for item_id, own in attached for picture in own}
    for item_id, number in bare.items():
        if pictures.pop(number, None):
            roster.attach(item_id, Attachment(number))
        else:
            roster.placement.joined[item_id] = homes[number]
    for page in batches(pictures.items(), PAGE):
        for number, item_id in roster.free_ids({number: entry.id for number, entry in page}):
            roster.attach(item_id, Attachment(number))
            if item_id != pictures[number].id:
                roster.note_renamed(number, item_id)


def _as_told(roster: Roster, pictures: Pictures, replaced: Replaced) -> None:
    """In the place of one picture, or as the item's first and further views."""
    items = roster.collection.items
    if replaced.item and not replaced.picture:
        for rank, (number, entry) in enumerate(pictures.items()):
            is_first = not (rank or items[replaced.item].views)
            roster.attach(replaced.item, Attachment(number, "image" if is_first else entry.id))
        return
    showing = {item_id for item_id, path in items.originals() if path == replaced.picture}
    if replaced.item and replaced.item not in showing:
        raise InputError(f"Item {replaced.item!r} does not show {replaced.picture}.")
    for item_id in [replaced.item] if replaced.item else sorted(showing):
        item = items[item_id]
        for view in (view for view in item.views if item.path_of(view) == replaced.picture):
            roster.attach(item_id, Attachment(next(iter(pictures)), view.name))


def _shown_already(roster: Roster, pictures: Pictures) -> dict[str, int]:
    """Gives the items that are only such a picture, with its entry. Those may yet find a record."""
    collection, bare = roster.collection, {}
    for number, entry in list(pictures.items()):
        path = os.path.realpath(entry.origin)
        if owner := collection.items.owner(path):
            listings = collection.listings.of_items([owner]).get(owner, [])
            is_bare = [(one.table, len(one.views), one.label) for one in listings] == [
                (NO_TABLE, 1, entry.label)
            ]
            if is_bare and not (owner in roster.placement.rows or collection.worked_on([owner])):
                bare[owner] = number
                continue
            places = ((v.name, one.table) for one in listings for v in one.views if v.path == path)
            roster.attach(owner, Attachment(number, *next(places, ("image", NO_TABLE))))
            del pictures[number]
    return bare


def _awaited(roster: Roster, pictures: Pictures) -> None:
    """By a stored row, which named the file before it was there."""
    waiting: dict[str, list[tuple[str, str, int]]] = defaultdict(list)
    for item_id, listing in roster.collection.listings.awaiting():
        for view, name in listing.awaited.items():
            waiting[fold(name)].append((item_id, view, listing.table))
    names = Counter(fold(entry.source) for entry in pictures.values())
    for number, entry in list(pictures.items()):
        keys = fold(entry.source), fold(image_stem(Path(entry.source)))
        rows = next((waiting[key] for key in keys if key in waiting), [])
        if rows and (names[keys[0]] > 1 or len({table for _, _, table in rows}) > 1):
            rows = _beside_their_table(roster, entry, rows)
        for item_id, view, table in rows:
            roster.attach(item_id, Attachment(number, view, table))
            pictures.pop(number, None)


def _beside_their_table(
    roster: Roster, picture: Entry, rows: Sequence[tuple[str, str, int]]
) -> list[tuple[str, str, int]]:
    """Of several pictures or rows of one name, those that lie under one folder belong together."""
    file = Path(picture.origin).resolve()
    folders = {n: Path(roster.tables[n].path).parent for _, _, n in rows if n in roster.tables}
    near = [row for row in rows if row[2] in folders and file.is_relative_to(folders[row[2]])]
    if len({table for _, _, table in near}) == 1:
        return near
    _warn_of_tie(picture, [item_id for item_id, _, _ in rows])
    return []


def _with_records_ids(roster: Roster, pictures: Pictures, *, excluded: Container[str]) -> None:
    ids = {number: entry.id for number, entry in pictures.items()}
    for number, items in counterparts(roster, ids, None, excluded=excluded).items():
        if len(items) == 1:
            roster.attach(items[0], Attachment(number))
            del pictures[number]
        else:
            _warn_of_tie(pictures[number], items)


def _sent_again(roster: Roster, pictures: Pictures) -> None:
    """Stored files, from another place, that have exchanged their names.

    Any other namesake may show another thing, unless the ids are said to be the `same`.
    """
    items, files = roster.collection.items, defaultdict(list)
    for number, entry in pictures.items():
        files[Path(entry.origin).name].append(number)
    showing: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for item_id, path in items.originals() if roster.options.ids != "separate" else ():
        if len(numbers := files.get(path.rpartition(os.sep)[2], [])) == 1:
            showing[numbers[0]].append((item_id, path))
    views: dict[int, list[tuple[str, View]]] = {}
    for number, own in showing.items():
        file, paths = Path(pictures[number].origin), {path for _, path in own}
        if len(paths) == 1 and file.is_file() and os.path.realpath(file) not in paths:
            views[number] = [
                (item_id, view)
                for item_id, path in own
                for view in items[item_id].views
                if view.path == path and not view.part
            ]
    old = {number: own[0][1].sha256 for number, own in views.items() if own}
    new = {number: file_sha256(Path(pictures[number].origin)) for number in old}
    exchanged = set(old.values()) & set(new.values())
    is_told = roster.options.ids == "same" and not roster.found.tables
    for number in old:
        if is_told or (old[number] != new[number] and {old[number], new[number]} <= exchanged):
            del pictures[number]
            for item_id, view in views[number]:
                roster.attach(item_id, Attachment(number, view.name))


def _warn_of_tie(picture: Entry, items: Sequence[str]) -> None:
    ids = " or ".join(map(repr, items[:5]))
    advice = Advice("To say which, give {}.", "for_item", "ID")
    log.warning(advised(f"{picture.origin} may be the picture of {ids}.", advice))


def _named_after_records(roster: Roster, pictures: Pictures) -> None:
    """Such as `1933_428 front.jpg` for `1933.428`, where that has no other picture."""
    records = roster.collection.listings.accessions()
    stems = {_words(image_stem(Path(picture.source))) for picture in pictures.values()}
    by_column: dict[str, dict[str, str | None]] = defaultdict(dict)
    for item_id, entries in roster.placement.rows.items():
        for row in map(roster.found.entries.__getitem__, entries):
            accession = row.metadata.get(row.columns.get("accession", ""))
            records[item_id] = accession or records.get(item_id) or row.id
            for column, value in () if row.images else row.metadata.items():
                if 3 < len(value) < 80 and not value.isdecimal() and _words(value) in stems:
                    by_column[column][item_id] = value
    # A column after which most of the pictures are named.
    naming = [own for own in by_column.values() if len(stems) <= 2 * len(own) <= 2 * len(stems)]
    named = _by_name(records, max(naming, key=len, default={}))
    found: dict[str, list[tuple[NameWords, int]]] = defaultdict(list)
    for number, picture in (pair for pair in pictures.items() if pair[1].id not in records):
        words = _words(image_stem(Path(picture.source)))
        start = next((words[:n] for n in range(len(words), 0, -1) if words[:n] in named), ())
        rest = words[len(start) :]
        # A further number makes another id: 1933.4.2 is not a view of 1933.4.
        if start and len(named[start]) == 1 and not re.match(r"[\d+]", "".join(rest)):
            found[min(named[start])].append((rest, number))
    for item_id, own in roster.records(found).items():
        numbers = [n for _, n in sorted(found[item_id], key=lambda p: (p[0] not in _FRONTS, p[0]))]
        are_namesakes = len({pictures[number].source for number in numbers}) < len(numbers)
        shown = roster.placement.pictures.get(item_id, [])
        folders = {Path(roster.found.entries[picture.entry].origin).parent for picture in shown}
        is_among_these = Path(pictures[numbers[0]].origin).parent in folders
        has_another = any(record.places or record.listing.views for record in own)
        if are_namesakes or (has_another and not is_among_these):
            continue
        for rank, number in enumerate(numbers):
            picture = pictures.pop(number)
            roster.attach(item_id, Attachment(number, picture.id if rank or shown else "image"))
            log.info("%s is taken as a picture of %s.", picture.source, item_id)


def _by_name(*names: Mapping[str, str | None]) -> dict[NameWords, set[str]]:
    """The records' ids by their own words, or else by those of their other names."""
    by_id, by_other = defaultdict(set), defaultdict(set)
    for record, name in (pair for mapping in names for pair in mapping.items()):
        by_id[_words(record)].add(record)
        if name:
            by_other[_words(name)].add(record)
    return {**by_other, **by_id}


def _words(name: str) -> NameWords:
    return tuple(re.findall(r"\(\d+\)|[^\W_]+|\+", name.casefold()))
