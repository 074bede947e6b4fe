"""Pictures that are named after a record, but loosely: `1933_428 front.jpg` for `1933.428`."""

import logging
import os
import re
from collections import defaultdict
from dataclasses import replace

from morelli.collection import Collection
from morelli.ingest.entries import Entry
from morelli.ingest.joining import together

log = logging.getLogger(__name__)

Words = tuple[str, ...]


def attached(entries: list[Entry], collection: Collection) -> list[Entry]:
    """Lone pictures become views of the records that they name, where those have no other."""
    lone = [entry for entry in entries if entry.lone]
    if not lone:
        return entries
    by_id = {entry.id: entry for entry in entries}
    records = {e.id for e in entries if not e.lone} | collection.items.from_tables()
    named: dict[Words, list[str]] = defaultdict(list)
    for record in records:
        named[_words(record)].append(record)
    found: dict[str, list[tuple[Words, Entry]]] = defaultdict(list)
    for picture in (picture for picture in lone if picture.id not in records):
        words = _words(picture.id)
        start = next((words[:n] for n in range(len(words), 0, -1) if words[:n] in named), ())
        rest = words[len(start) :]
        # A further number makes another id: 1933.4.2 is not a view of 1933.4.
        if len(named.get(start, ())) == 1 and not re.match(r"[\d+]", "".join(rest)):
            found[named[start][0]].append((rest, picture))

    for record, pictures in found.items():
        pictures.sort(key=lambda pair: (pair[0] not in ((), ("front",), ("recto",)), pair[0]))
        first, row, stored = pictures[0][1], by_id.get(record), collection.items.get(record)
        file = os.path.realpath(str(first.images["image"]))
        if (row and row.images) or (stored and stored.views and stored.views[0].path != file):
            continue
        views = {picture.id: picture.images["image"] for _, picture in pictures[1:]}
        merged = replace(first, id=record, images=first.images | views, unnamed=False)
        by_id[record] = together(row, merged) if row else merged
        for _, picture in pictures:
            del by_id[picture.id]
            if not (stored and stored.views):
                log.info("%s is taken as a picture of %s.", picture.source, record)
    return list(by_id.values())


def _words(name: str) -> Words:
    return tuple(re.findall(r"\(\d+\)|[^\W_]+|\+", name.casefold()))
