"""Entries into the store: what each one updates, and what of the old stays."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from morelli.astronomy.sky import Sky, describe
from morelli.batch import batches, track
from morelli.collection import AWAITS, OWN_ID, Collection, Item, View, column_key
from morelli.curation.ledger import Ledger
from morelli.domains import Domain
from morelli.errors import InputError
from morelli.fields import DESCRIPTIVE
from morelli.fields.understanding import INVERTED
from morelli.images import WorkingCopy, image_stem, render
from morelli.images.duplicates import thumbprint
from morelli.ingest import Entry, Loader, Reading, Skipped, Url
from morelli.ingest.joining import overlaid
from morelli.knowledge.records import main_first

# Where a table has a column `flags` of its own, an image's flags are kept under this name.
IMAGE_FLAGS = "image flags"
ITEMS_PER_TRANSACTION, RECORDS_PER_TRANSACTION = 32, 1000  # with pictures, and without


@dataclass
class EntryImages:
    """An entry's images, once they have been read."""

    views: list[View] = field(default_factory=list)
    copies: list[WorkingCopy] = field(default_factory=list)  # the new ones
    thumbprints: dict[str, Future[bytes]] = field(default_factory=dict)  # made on another core
    sky: Sky = field(default_factory=Sky)
    awaited: dict[str, str] = field(default_factory=dict)  # the names of missing files, by view


_NO_IMAGES = EntryImages()


@dataclass(kw_only=True)
class Storing:
    """The items of one call of `add` as it writes, with the tallies for its report."""

    collection: Collection
    ledger: Ledger
    options: Reading
    domain: Domain
    former: Mapping[str, str]  # the ids that rows had before their table's id column changed
    dropped: frozenset[str]  # the column keys of a table that is replaced

    def __post_init__(self) -> None:
        self.ids: dict[str, None] = {}  # of the items that were read, in order
        self.skipped: list[Skipped] = []
        self.without_image: list[Skipped] = []
        self.flagged: dict[str, str] = {}
        self.imageless: list[str] = []
        self.not_downloaded = 0
        self.has_new_pictures = False
        self.ledger.keep_private(self.options.private)

    def items(self, entries: Sequence[Entry], loader: Loader) -> None:
        is_pictured = any(entry.images for entry in entries)
        size = ITEMS_PER_TRANSACTION if is_pictured else RECORDS_PER_TRANSACTION
        for batch in batches(track(entries, "Reading items", len(entries)), size):
            pairs = [
                (entry, self.ledger.item(entry.id) if entry.images else None) for entry in batch
            ]
            stored = {view.path for _, old in pairs if old for view in old.views}
            new = (p for entry in batch for p in entry.images.values() if str(p) not in stored)
            with loader.fetching(new), ThreadPoolExecutor(1) as self._printer:
                read = [
                    (e, self._see(e, old, loader) if e.images else _NO_IMAGES) for e, old in pairs
                ]
            with self.ledger.transaction([entry.id for entry in batch]):
                for entry, seen in read:
                    if seen.views or not entry.lone:
                        self._put(entry, seen)

    def drop_the_rest(self, earlier: Sequence[str]) -> list[str]:
        """Take out these items, but for those just read. Gives those that someone has worked on."""
        kept, links = [], self.collection.links
        with self.ledger.transaction():
            for item in (self.ledger.item(name) for name in earlier if name not in self.ids):
                if item and (
                    self.collection.is_worked_on(item.id) or links.has_corrections(item.id)
                ):
                    kept.append(item.id)
                elif item:
                    self.ledger.remove_item(item)
        return kept

    def _see(self, entry: Entry, old: Item | None, loader: Loader) -> EntryImages:
        known, seen = {view.name: view for view in old.views} if old else {}, EntryImages()
        for name, place in entry.images.items():
            if isinstance(place, Url) and not self.options.download:
                self.not_downloaded += name not in known
                continue
            try:
                view, copy = loader.view(name, place, known.get(name))
            except InputError as error:
                # The working copy outlives its original.
                file = place if isinstance(place, Path) and not os.path.lexists(place) else None
                if file and name in known and _is_named_alike(file, known[name]):
                    continue
                failures = self.skipped if entry.lone else self.without_image
                failures.append(Skipped.because(place, error))
                if file:
                    seen.awaited[name] = file.name
                continue
            seen.views.append(view)
            if copy:
                seen.copies.append(copy)
                seen.thumbprints[copy.digest] = self._printer.submit(self._thumbprint, copy)
                if copy.format == "fits" and name == next(iter(entry.images)):
                    seen.sky = describe(copy.data)
        return seen

    def _put(self, entry: Entry, seen: EntryImages) -> None:
        """The stored item is read in the transaction, since another writer may have changed it."""
        old = self.ledger.item(entry.id)
        old = self._absorbed(entry, seen, old) if seen.views or self.former else old
        if self.dropped and not entry.lone:
            entry = replace(entry, covers=entry.covers | self.dropped)
        item = _merged(entry, seen, old or Item(entry.id)) if old or entry.images else _new(entry)
        if (ordered := main_first(item.metadata, self.domain)) is not item.metadata:
            item = replace(item, metadata=ordered)
        self.has_new_pictures = self.has_new_pictures or bool(seen.copies)
        self.ids[item.id] = None
        if not (item.views or entry.images):
            self.imageless.append(item.id)
        if seen.sky.flags:
            self.flagged[item.id] = "; ".join(seen.sky.flags)
        thumbprints = {digest: made.result() for digest, made in seen.thumbprints.items()}
        self.ledger.put_item(item, seen.copies, thumbprints)

    def _thumbprint(self, copy: WorkingCopy) -> bytes:
        return thumbprint(render(copy, self.domain.fits))

    def _absorbed(self, entry: Entry, seen: EntryImages, old: Item | None) -> Item | None:
        """Takes in what stood for the item under another id: its own row, or a bare picture."""
        items = self.collection.items
        paths = [view.path for view in seen.views if entry.placed or not entry.unnamed]
        for name in dict.fromkeys(
            filter(None, (self.former.get(entry.id), *map(items.owner, paths)))
        ):
            if name == entry.id or not (other := self.ledger.item(name)):
                continue
            ours = name == self.former.get(entry.id) or "table" not in other.origins
            labelled = old and other.label not in (None, old.label, entry.label)
            pictured = old and other.views and not seen.views
            if ours and not (labelled or pictured or self.collection.answers.about(name)):
                self.ledger.remove_item(other, successor=entry.id)
                origins = {key: value for key, value in other.origins.items() if key != OWN_ID}
                old = old or replace(other, id=entry.id, source="", origins=origins)
        return old


def _new(entry: Entry) -> Item:
    """A row with no picture, and no item to be merged with."""
    return Item(
        entry.id,
        label=entry.label,
        description=entry.description,
        metadata=entry.metadata,
        source=entry.source,
        private=entry.private,
        position=entry.position,
        listed=entry.label,
        origins=entry.origins | {"flags": "flags"} if "flags" in entry.covers else entry.origins,
    )


def _merged(entry: Entry, seen: EntryImages, old: Item) -> Item:
    """A table sets the columns that it has, and leaves the others as they were."""
    listed = entry.label or (None if "label" in entry.covers else old.listed)
    # A folder's name gives way to a table's label, and an exported correction changes no table's.
    if (entry.lone and "label" in old.origins) or (listed and listed == old.label):
        listed = old.listed
    views = {view.name: view for view in (*old.views, *seen.views)}
    placed = None if {"ra", "dec"} <= entry.covers else old.position
    says_most = entry.description or 2 * len(entry.metadata) > len(old.metadata)
    describes = bool(says_most and not entry.side) or not old.source
    metadata = _with_header(entry, seen, old)
    return Item(
        entry.id,
        label=old.label if listed == old.listed else listed,  # so that a person's correction stays
        description=entry.description
        or (None if "description" in entry.covers else old.description),
        metadata=metadata,
        views=tuple(sorted(views.values(), key=lambda view: view.name != "image")),
        source=entry.source if describes else old.source,
        private=overlaid(old.private, entry.private, entry.covers),
        position=entry.position
        or placed
        or seen.sky.position
        or (old.position if old.views else None),
        listed=listed,
        origins=_origins(entry, seen, old, describes=describes),
    )


def _with_header(entry: Entry, seen: EntryImages, old: Item) -> dict[str, str]:
    """What an image's header said goes with the image, and a table's own word stands above it."""
    said, stored = dict(seen.sky.metadata), dict(old.metadata)
    has_own_flags = "flags" in entry.covers or "flags" in old.origins
    is_ours = "flags" not in old.origins and not stored.get("flags", "0").isdecimal()
    if has_own_flags and is_ours and stored["flags"] != entry.metadata.get("flags"):
        stored[IMAGE_FLAGS] = stored.pop("flags")
    name = IMAGE_FLAGS if has_own_flags else "flags"
    if "flags" in said:
        said[name] = said.pop("flags")
    metadata = overlaid(stored, said, [column_key(name)] if seen.copies else [])
    return overlaid(metadata, entry.metadata, entry.covers - set(map(column_key, said)))


def _origins(entry: Entry, seen: EntryImages, old: Item, *, describes: bool) -> dict[str, str]:
    found = {f"{AWAITS}{view.name}" for view in seen.views}
    origins = {
        name: value
        for name, value in old.origins.items()
        if name not in found
        # A column that the table now has, or has dropped, is taken as the table says.
        and not (name in (*DESCRIPTIVE, INVERTED) and column_key(value) in entry.covers)
    }
    kept = () if describes else ("table", "id", "image")
    origins |= {name: value for name, value in entry.origins.items() if name not in kept}
    origins |= {"flags": "flags"} if "flags" in entry.covers else {}
    return origins | {f"{AWAITS}{view}": name for view, name in seen.awaited.items()}


def _is_named_alike(file: Path, view: View) -> bool:
    return image_stem(file).casefold() == image_stem(Path(view.path)).casefold()
