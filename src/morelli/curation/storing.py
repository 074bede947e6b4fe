"""Entries and documents into the store: what each one updates, and what of the old stays."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from morelli.astronomy.sky import Sky, describe
from morelli.batch import batches, track
from morelli.collection import Collection, Document, Item, Passage, View
from morelli.curation.privacy import hidden
from morelli.domains import Domain
from morelli.errors import InputError
from morelli.hashing import file_sha256
from morelli.images import WorkingCopy, render
from morelli.images.duplicates import thumbprint
from morelli.ingest import Credit, Entry, Found, Loader, Reading, Skipped, Url, read_document
from morelli.ingest.joining import are_strangers, overlaid, renamings
from morelli.knowledge.derive import mark_stale
from morelli.knowledge.records import main_first, record_passages

log = logging.getLogger(__name__)

ITEMS_PER_TRANSACTION = 32


@dataclass
class EntryImages:
    """An entry's images, once they have been read."""

    views: list[View] = field(default_factory=list)
    copies: list[WorkingCopy] = field(default_factory=list)  # the new ones
    thumbprints: dict[str, bytes] = field(default_factory=dict)
    sky: Sky = field(default_factory=Sky)


@dataclass
class Storing:
    """One call of `add` as it writes, with the tallies for its report."""

    collection: Collection
    options: Reading
    domain: Domain
    remember: Callable[[], None]  # stores the settings, which go in with the first change
    former: Mapping[str, str]  # the ids that rows had before their table's id column changed

    def __post_init__(self) -> None:
        self.outcomes: dict[str, str] = {}  # by the item's id
        self.document_outcomes: Counter[str] = Counter()
        self.skipped: list[Skipped] = []
        self.without_image: list[Skipped] = []
        self.flagged: dict[str, str] = {}
        self.imageless: list[str] = []
        self.not_downloaded = 0
        self._ids: dict[str, str] = {}  # of the entries that are stored under another
        self._remembered = False

    def items(self, entries: Sequence[Entry], loader: Loader) -> None:
        for batch in batches(track(entries, "Reading items", len(entries)), ITEMS_PER_TRANSACTION):
            pairs = [self._counterpart(entry) for entry in batch]
            self._ids |= {a.id: b.id for a, (b, _) in zip(batch, pairs, strict=True) if a is not b}
            stored = {view.path for _, old in pairs if old for view in old.views}
            new = (p for entry in batch for p in entry.images.values() if str(p) not in stored)
            with loader.fetching(new):
                read = [(entry, self._see(entry, old, loader)) for entry, old in pairs]
            with self.collection.database.transaction():
                for entry, seen in read:
                    if seen.views or not entry.lone:
                        self._put(entry, seen)

    def documents(self, found: Found) -> None:
        linked = (Credit(path) for entry in found.entries for path in entry.documents or ())
        # A sidecar's row comes after the bare file, and takes its place.
        ordered = sorted((*found.documents, *linked), key=lambda c: c != Credit(c.path))
        credits = {os.path.realpath(credit.path): credit for credit in ordered}
        for credit in track(credits.values(), "Reading documents", len(credits)):
            try:
                self.document_outcomes[self._put_document(credit)] += 1
            except InputError as error:
                self.skipped.append(Skipped.because(credit.path, error))
        store = self.collection.documents
        for entry in (entry for entry in found.entries if entry.documents is not None):
            known = filter(None, (store.at(path.resolve()) for path in entry.documents or ()))
            item_id = self._ids.get(entry.id, entry.id)
            relinked = store.relink(item_id, {document.source for document in known})
            if relinked and self.outcomes.get(item_id) == "unchanged":
                self.outcomes[item_id] = "updated"

    def _counterpart(self, entry: Entry) -> tuple[Entry, Item | None]:
        """The stored item that an entry updates. One that only shares its name is left alone."""
        items, file = self.collection.items, entry.images.get("image")
        by_file = entry.unnamed and isinstance(file, Path)
        if by_file and (owner := items.owner(os.path.realpath(str(file)))):
            own = next(v.name for v in items[owner].views if v.path == os.path.realpath(str(file)))
            images = {own: file} if entry.lone and file else entry.images
            return replace(entry, id=owner, images=images), items[owner]
        for renamed in renamings(entry):
            old = items.get(renamed.id)
            if old is None or not are_strangers(entry, old, partial(_differ, file, old)):
                break
        if renamed is not entry and old is None:
            log.info("%s: the id %r is taken, so it is %r.", entry.origin, entry.id, renamed.id)
        return renamed, old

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
                lost = isinstance(place, Path) and name in known and not os.path.lexists(place)
                failures = self.skipped if entry.lone else self.without_image
                failures += [] if lost else [Skipped.because(place, error)]
                continue
            seen.views.append(view)
            if copy:
                seen.copies.append(copy)
                seen.thumbprints[copy.digest] = thumbprint(render(copy, self.domain.fits))
                if copy.format == "fits" and name == next(iter(entry.images)):
                    seen.sky = describe(copy.data)
        return seen

    def _put(self, entry: Entry, seen: EntryImages) -> None:
        """The stored item is read in the transaction, since another writer may have changed it."""
        old = self.collection.items.get(entry.id)
        item = _merged(entry, seen, self._absorbed(entry, seen, old) or Item(entry.id))
        item = hidden(replace(item, metadata=main_first(item.metadata, self.domain)), self.options)
        outcome = "added" if old is None else "unchanged" if _same(item, old) else "updated"
        self.outcomes[item.id] = outcome
        if not (item.views or entry.images):
            self.imageless.append(item.id)
        if flags := item.metadata.get("flags") if seen.sky.flags else None:
            self.flagged[item.id] = flags
        if item != old:
            self._change(replaces=outcome == "updated")
            self.collection.items.put(item, record_passages(item), seen.copies, seen.thumbprints)

    def _absorbed(self, entry: Entry, seen: EntryImages, old: Item | None) -> Item | None:
        """Takes in what stood for the item under another id: its own row, or a bare picture."""
        items = self.collection.items
        owners = [items.owner(view.path) for view in seen.views if not entry.unnamed]
        for name in dict.fromkeys(filter(None, (self.former.get(entry.id), *owners))):
            if name == entry.id or not (other := items.get(name)):
                continue
            ours = name == self.former.get(entry.id) or "table" not in other.origins
            labelled = old and other.label not in (None, old.label, entry.label)
            pictured = old and other.views and not seen.views
            if ours and not (labelled or pictured or self.collection.answers.about(name)):
                self._change(replaces=False)
                items.remove(name)
                old = old or replace(other, id=entry.id, source="")
        return old

    def _put_document(self, credit: Credit) -> str:
        store, path = self.collection.documents, credit.path.resolve()
        old = store.at(path)
        if old and not self.options.encoding and _is_current(old, credit):
            return "unchanged"
        document, passages = read_document(credit, self.options.encoding)
        with self.collection.database.transaction():
            name = store.free_name(path, document.digest)
            return self._keep(replace(document, source=name), passages, store.get(name), credit)

    def _keep(
        self, new: Document, passages: list[Passage], old: Document | None, credit: Credit
    ) -> str:
        if old:
            new = replace(new, author=new.author or old.author, year=new.year or old.year)
            if old.digest == new.digest and _is_credited(old, credit):
                if Path(old.path).exists():
                    return "unchanged"
                new = replace(old, path=new.path)  # it has moved
        outcome = "added" if not old else "updated" if replace(old, path=new.path) != new else None
        self._change(replaces=outcome == "updated")
        self.collection.documents.put(new, passages)
        return outcome or "unchanged"

    def _change(self, replaces: bool) -> None:
        if not self._remembered:
            self.remember()
            self._remembered = True
        mark_stale(self.collection)
        if replaces:
            self.collection.mark_unswept()


def hide_private_fields(
    collection: Collection, options: Reading, remember: Callable[[], None]
) -> list[str]:
    """Of the stored items, when a field is newly made private. Gives the ids that had it."""
    if options.private == Reading().within(collection).private:
        return []
    changed = []
    with collection.database.transaction():
        for item in collection.items:
            public = hidden(item, options)
            if public != item:
                collection.items.put(public, record_passages(public))
                changed.append(item.id)
        if changed:
            remember()
            mark_stale(collection)
            collection.mark_unswept()
            collection.answers.forget(changed)
    return changed


def _merged(entry: Entry, seen: EntryImages, old: Item) -> Item:
    """A table sets the columns that it has, and leaves the others as they were."""
    listed = entry.label or (None if "label" in entry.covers else old.listed)
    # A folder's name gives way to a table's label, and an exported correction changes no table's.
    if (entry.lone and "label" in old.origins) or (listed and listed == old.label):
        listed = old.listed
    views = {view.name: view for view in (*old.views, *seen.views)}
    # What the header said goes with the image, and a table's own word stands above it.
    metadata = overlaid(old.metadata, seen.sky.metadata, (["flags"] if seen.copies else []))
    gone = entry.covers - {key.casefold() for key in seen.sky.metadata}
    placed = None if {"ra", "dec"} <= entry.covers else old.position
    describes = entry.description or 2 * len(entry.metadata) > len(old.metadata) or not old.source
    return Item(
        entry.id,
        label=old.label if listed == old.listed else listed,  # so that a person's correction stays
        description=entry.description
        or (None if "description" in entry.covers else old.description),
        metadata=overlaid(metadata, entry.metadata, gone),
        views=tuple(sorted(views.values(), key=lambda view: view.name != "image")),
        source=entry.source if describes else old.source,
        private=overlaid(old.private, entry.private, entry.covers),
        position=entry.position
        or placed
        or seen.sky.position
        or (old.position if old.views else None),
        listed=listed,
        origins=old.origins | {k: v for k, v in entry.origins.items() if describes or k != "table"},
    )


def _same(item: Item, old: Item) -> bool:
    """Wherever their originals now lie, and whichever file spoke of them last."""
    first, second = (
        replace(i, views=tuple(replace(v, path="") for v in i.views), source="", origins={})
        for i in (item, old)
    )
    return first == second


def _differ(file: object, old: Item) -> bool:
    """Two different pictures, rather than one that was edited in place, moved or copied."""
    if not isinstance(file, Path) or not old.views or str(file.resolve()) == old.views[0].path:
        return False
    try:
        return file_sha256(file) != old.views[0].sha256
    except OSError:
        return False


def _is_current(old: Document, credit: Credit) -> bool:
    """Known without reading the document, which for a scan takes minutes."""
    try:
        unchanged = old.digest.split()[0] == file_sha256(credit.path)
    except OSError:
        return False
    return unchanged and "in part" not in old.digest and _is_credited(old, credit)


def _is_credited(old: Document, credit: Credit) -> bool:
    year = not credit.year or (old.year and old.year in credit.year)
    return bool(year) and credit.title in ("", old.title) and credit.author in ("", old.author)
