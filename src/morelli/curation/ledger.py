"""Every write of an `add` or an `undo` passes here, so that it is reported and can be reversed."""

import logging
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from morelli.collection import Collection, Document, Item, Passage
from morelli.collection.history import EarlierState
from morelli.collection.items import NewPictures
from morelli.collection.privacy import hidden
from morelli.collection.table_records import Listing, StoredTable
from morelli.collection.tags import Tag, with_accepted_tags
from morelli.curation.changes import ChangeList, StoredChange, document_change, item_change
from morelli.curation.merge import Precedence, as_listing, merged
from morelli.domains import Domain
from morelli.errors import InputError
from morelli.knowledge.records import main_first, record_passages

log = logging.getLogger(__name__)

LOCK = ".lock"


class HeldItem(NamedTuple):
    """An item as it is stored, with all that it is merged from."""

    item: Item
    listings: list[Listing]
    correction: str | None = None  # a person's label
    tags: Sequence[Tag] = ()


class Revision(NamedTuple):
    """What an item's listings are to be. With none, it goes."""

    listings: Sequence[Listing]
    held: HeldItem | None
    restored: Listing | None = None  # what the item is to show again, where its tables disagree
    successor: str | None = None  # the item that it joins
    is_other: bool = False  # whether it may become the record of another thing


class Ledger:
    """With no `begin`, it is a dry run: the changes are listed, and nothing is written."""

    def __init__(
        self,
        collection: Collection,
        *,
        begin: Callable[[], int] | None,
        domain: Domain | None = None,
        private: Sequence[str] = (),
        is_undo: bool = False,
    ) -> None:
        """`begin` is called before the first write, and gives the number of the addition."""
        self._collection, self._begin, self._is_undo = collection, begin, is_undo
        self._domain, self._private = domain or collection.domain, private
        self._addition: int | None = None
        self._former: dict[str, str] = {}  # in a dry run: the stored ids, or "" if given up
        self.changes = ChangeList()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._collection.database.transaction() if self._begin else nullcontext():
            yield
            if self._addition is not None and self.changes:
                self._collection.history.mark_visible(self._addition)

    def read(self, ids: Iterable[str]) -> dict[str, HeldItem]:
        """Those that there are. Call in the transaction that revises them: others may write too."""
        collection = self._collection
        present = {stored: name for name in ids if (stored := self._former.get(name, name))}
        items = collection.items.among(present)
        if not items:
            return {}
        listings, tags = collection.listings.of_items(items), collection.tags.among(items)
        corrections = collection.corrections.latest_among(items)
        return {
            present[name]: HeldItem(
                item if present[name] == name else replace(item, id=present[name]),
                listings.get(name) or [as_listing(item)],
                # Before format 3, a table could overrule a person.
                corrections.get(name) if item.label in (None, corrections.get(name)) else None,
                tags.get(name, ()),
            )
            for name, item in items.items()
        }

    def revise(
        self,
        revisions: Mapping[str, Revision],
        pictures: NewPictures = (),
        *,
        insisting: Container[int] = (),
    ) -> None:
        """Call in a `transaction`. `insisting` are tables whose values outrank all others'."""
        collection = self._collection
        # Read under the lock, so that what another writer has just made private is so here.
        private = [*self._private, *collection.items.private_columns()]
        changed: dict[str, Revision] = {}
        items: dict[str, Item] = {}
        for item_id, revision in revisions.items():
            held, listings = revision.held, revision.listings
            is_same = listings == (held.listings if held else [])
            if is_same and not (insisting or revision.restored or self._is_undo):
                continue
            old = held.item if held else None
            if old and not self._begin:  # as a real run has hidden it by now
                old = hidden(old, private)
            item = shown_item(item_id, revision, self._domain, insisting) if listings else None
            item = item and hidden(item, private)
            if item != old or not is_same:
                changed[item_id] = revision
            if item == old:
                continue
            if item and old:  # so that a change in how its columns are understood is seen
                item = replace(item, fields=collection.items.understood(item))
            if item:
                items[item_id] = item
            self.changes.add(item_change(old, item, revision.successor))
        if self._begin and changed:
            self._write(changed, items, pictures)
        self._relink(revisions)

    def move(self, ids: Mapping[str, str]) -> None:
        """Give items other ids, by their present ones."""
        for old, new in ids.items():
            self.changes.add(StoredChange("item", new, "updated", {"id": (old, new)}))
        if not self._begin:
            self._former = dict.fromkeys(ids, "") | {new: old for old, new in ids.items()}
        elif ids:
            if not self._is_undo:
                self._note(EarlierState("id", new, old) for old, new in ids.items())
            self._collection.items.move(ids)

    def put_table(self, table: StoredTable) -> None:
        old = self._collection.tables.get(table.id)
        if self._begin and old != table:
            self._note([EarlierState("table", str(table.id), old and asdict(old))])
            self._collection.tables.put(table)

    def put_document(
        self, source: str, document: Document | None, passages: Sequence[Passage]
    ) -> None:
        """With no `document`, the one of that name goes."""
        collection = self._collection
        old, earlier = collection.documents.get(source), collection.passages.of_document(source)
        if document and collection.documents.is_private(document):
            raise InputError(f"{document.path}: it is a copy of a private document.")
        self.changes.add(document_change(old, document, earlier, passages))
        if not self._begin:
            return
        self._note([EarlierState("document", source, collection.documents.state_of(source))])
        if document:
            collection.documents.put(document, passages)
        else:
            collection.documents.remove(source)

    @property
    def is_open(self) -> bool:
        return self._addition is not None

    def open(self) -> int:
        """Begin the addition, if nothing has been written yet, and give its number."""
        if self._begin and self._addition is None:
            self._addition = self._begin()
        return self._addition or 0

    def _write(
        self, revisions: Mapping[str, Revision], items: Mapping[str, Item], pictures: NewPictures
    ) -> None:
        collection = self._collection
        stored = [item_id for item_id, revision in revisions.items() if revision.held]
        extracted = collection.graph.extractions_of("item", stored) if stored else {}
        texts = collection.texts.dump(name for name in stored if not revisions[name].listings)
        states = []
        for item_id, own in revisions.items():
            before = own.held and state_of(own.held, extracted.get(item_id), is_other=own.is_other)
            if before and item_id in texts:
                before["texts"] = texts[item_id]
            states.append(EarlierState("item", item_id, before, own.successor))
        self._note(states)
        for item_id in (name for name, revision in revisions.items() if not revision.listings):
            collection.items.remove(item_id)
        records = [(item, record_passages(item)) for item in items.values()]
        collection.items.put_all(records, pictures)
        collection.listings.put({name: own.listings for name, own in revisions.items()})
        for item_id in stored:
            held, item = revisions[item_id].held, items.get(item_id)
            if held and item and _first_copy(held.item) not in (None, _first_copy(item)):
                collection.tags.withdraw(item_id)

    def _relink(self, revisions: Mapping[str, Revision]) -> None:
        """A table withdraws only the links that it gave."""
        documents = self._collection.documents
        linked = set(documents.linked_among(self._former.get(name, name) for name in revisions))
        for item_id, revision in revisions.items():
            stored = self._former.get(item_id, item_id)
            given = {name for listing in revision.listings for name in listing.documents}
            if not (given or stored in linked):
                continue
            old, held = documents.linked_to(stored), revision.held
            withdrawn = {name for one in held.listings for name in one.documents} if held else old
            new = {name for name in given if name in old or self._has_document(name)}
            if revision.listings:
                new |= old - withdrawn
            if new != old and revision.listings:
                self.changes.add_links(item_id, old, new)
            if new != old and self._begin:
                self.open()
                documents.relink(item_id, new)

    def _has_document(self, source: str) -> bool:
        """In a dry run, a new one is only among the changes."""
        is_new = self.changes.outcome("document", source) == "added"
        return is_new or self._collection.documents.get(source) is not None

    def _note(self, states: Iterable[EarlierState]) -> None:
        self._collection.history.note(self.open(), states, again=self._is_undo)


def shown_item(
    item_id: str, revision: Revision, domain: Domain, insisting: Container[int] = ()
) -> Item:
    """What the tables say, and above that what people have said."""
    held, listings = revision.held, revision.listings
    precedence = Precedence(revision.restored, insisting=insisting)
    if len(listings) > 1 and not revision.restored:
        earlier = {listing.table: listing for listing in held.listings} if held else {}
        precedence = Precedence(as_listing(held.item) if held else None, earlier, insisting)
    item = merged(item_id, listings, precedence)
    if (ordered := main_first(item.metadata, domain)) is not item.metadata:
        item = replace(item, metadata=ordered)
    if held is None:
        return item
    if "ra" in held.item.origins and "ra" not in item.origins and not held.item.position:
        # A position that was private stays so when its columns go, though a header repeats it.
        axes = {axis: held.item.origins.get(axis, "") for axis in ("ra", "dec")}
        item = replace(item, origins=item.origins | axes)
    if held.correction:
        item = replace(item, label=held.correction)
    return with_accepted_tags(item, held.tags)


def state_of(
    held: HeldItem, extracted: list[Any] | None = None, *, is_other: bool = False
) -> dict[str, Any]:
    """As the history keeps it."""
    state: dict[str, Any] = {"listings": [listing.to_dict() for listing in held.listings]}
    if len(held.listings) > 1:
        state["item"] = as_listing(held.item).to_dict()
    if is_other:
        state["is_other"] = True
    return state | ({"extracted": extracted} if extracted else {})


def _first_copy(item: Item) -> str | None:
    return item.views[0].copy if item.views else None


@contextmanager
def locked(collection: Collection) -> Iterator[None]:
    """One `add` or `undo` at a time, since each plans from what it finds stored.

    The lock goes with its process. In a read-only folder, the first write gives the error.
    """
    lock = FileLock(collection.path / LOCK)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.acquire(timeout=0))
        except Timeout:
            log.warning("Waiting for another `add` or `undo` of %s to finish.", collection.path)
            stack.enter_context(lock)
        except OSError:
            pass
        yield
