"""Every write of an `add` passes here, so that each is reported and can be taken back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from typing import NamedTuple

from morelli.collection import Collection, Document, Item, Passage
from morelli.collection.history import EarlierState
from morelli.collection.privacy import hidden
from morelli.curation.changes import (
    ChangeList,
    StoredChange,
    are_reworded,
    document_change,
    item_change,
    links_change,
)
from morelli.errors import InputError
from morelli.images import WorkingCopy
from morelli.knowledge.records import record_passages

# The settings that an `add` may change.
SETTINGS = ("domain", "reading", "scaling", "declared", "image_encoder", "text_encoder")


class _Put(NamedTuple):
    item: Item
    old: Item | None
    copies: list[WorkingCopy]
    thumbprints: Mapping[str, bytes]


class Ledger:
    """In a `dry` run nothing is written, and reading gives what would have been."""

    def __init__(
        self,
        collection: Collection,
        *,
        sources: Sequence[str],
        settings: Mapping[str, str | None],
        remember: Callable[[], None],
        dry: bool,
    ) -> None:
        """`settings` are as they stood; `remember` stores the new ones with the first change."""
        self._collection, self._sources, self._settings = collection, sources, settings
        self._remember, self._dry = remember, dry
        self._addition: int | None = None
        self._unwritten: dict[str, Item | None] = {}
        self._removed: dict[str, Item] = {}  # whose ids may be used again
        self._read: dict[str, Item | None] = {}  # in this transaction
        self._pending: dict[str, _Put] = {}
        self._own_private: Sequence[str] = ()  # which a dry run has not stored
        self._private: Sequence[str] = ()
        self.changes = ChangeList()

    @contextmanager
    def transaction(self, ids: Sequence[str] = ()) -> Iterator[None]:
        """Items are written together at its end. `ids` are those that will be asked for."""
        with nullcontext() if self._dry else self._collection.database.transaction():
            # Read under the lock, so that what another writer has just made private is so here.
            self._private = [*self._own_private, *self._collection.items.private_columns()]
            self._read = dict.fromkeys(ids) | self._collection.items.among(ids)
            try:
                yield
                self._flush()
            finally:
                self._read, self._pending = {}, {}

    def keep_private(self, columns: Sequence[str]) -> None:
        self._own_private = columns

    def item(self, item_id: str) -> Item | None:
        for known in (self._unwritten, self._read):
            if item_id in known:
                return known[item_id]
        return self._collection.items.get(item_id)

    def put_item(
        self,
        item: Item,
        copies: Iterable[WorkingCopy] = (),
        thumbprints: Mapping[str, bytes] | None = None,
    ) -> None:
        """Call in a `transaction`."""
        item, old = hidden(item, self._private), self.item(item.id)
        if item == old:
            return
        earlier = old or self._removed.pop(item.id, None)
        if earlier:
            item = replace(item, fields=self._collection.items.understood(item))
        if earlier and not old:
            self.changes.forget("item", item.id)
        self.changes.add(item_change(earlier, item))
        if self._dry:
            self._unwritten[item.id] = item
            return
        if item.id in self._pending:
            self._flush()
        self._read[item.id] = item
        self._pending[item.id] = _Put(item, old, list(copies), thumbprints or {})

    def remove_item(self, item: Item, *, successor: str | None = None) -> None:
        """`successor` is the id under which the same thing goes on."""
        self._removed[item.id] = item
        values = {"id": (item.id, successor)} if successor else {}
        self.changes.add(StoredChange("item", item.id, "removed", dict(values)))
        if self._dry:
            self._unwritten[item.id] = None
            return
        self._flush()
        self._read[item.id] = None
        self._note(EarlierState("item", item.id, self._kept(item), successor))
        self._collection.items.remove(item.id)
        if successor:
            self._collection.links.hand_on(item.id, successor)

    def put_document(self, document: Document, passages: Sequence[Passage]) -> None:
        old = self._collection.documents.get(document.source)
        earlier = self._collection.passages.of_document(document.source)
        if self._collection.documents.is_private(document):
            raise InputError(f"{document.path}: it is a copy of a private document.")
        self.changes.add(document_change(old, document, reworded=are_reworded(earlier, passages)))
        if self._dry:
            return
        stated = self._collection.documents.as_stated(document.source)
        plain = [Passage(p.text, p.context, p.page, p.navigation) for p in earlier]
        before = stated and {"document": asdict(stated), "passages": list(map(asdict, plain))}
        self._note(EarlierState("document", document.source, before))
        self._collection.documents.put(document, passages)

    def relink(self, item_id: str, documents: set[str]) -> None:
        old = self._collection.documents.linked_to(item_id)
        if old == documents:
            return
        self.changes.add(links_change(item_id, old, documents))
        if not self._dry:
            with self.transaction():
                self._note(EarlierState("links", item_id, sorted(old)))
                self._collection.documents.relink(item_id, documents)

    def finish(self) -> None:
        """Store the settings. An `add` that changes only those can be taken back too."""
        with self.transaction():
            self._remember()
            now = {key: self._collection.setting(key) for key in self._settings}
            if now != self._settings:
                self._begin()

    def _flush(self) -> None:
        puts, self._pending = list(self._pending.values()), {}
        if not puts:
            return
        self._note(
            *(EarlierState("item", put.item.id, put.old and self._kept(put.old)) for put in puts)
        )
        self._collection.items.put_all(
            [(put.item, record_passages(put.item)) for put in puts],
            [copy for put in puts for copy in put.copies],
            {digest: pixels for put in puts for digest, pixels in put.thumbprints.items()},
        )
        for item, old, _, _ in puts:
            if old and old.views and [view.copy for view in item.views[:1]] != [old.views[0].copy]:
                self._collection.tags.withdraw(item.id)

    def _begin(self) -> int:
        if self._addition is None:
            self._remember()
            self._addition, final = self._collection.history.begin(self._sources, self._settings)
            if final:
                self._collection.mark_replaced(final)
        return self._addition

    def _note(self, *states: EarlierState) -> None:
        self._collection.history.note(self._begin(), states)
        if count := sum(state.before is not None for state in states):
            self._collection.mark_replaced(count)

    def _kept(self, item: Item) -> dict[str, object]:
        kept = {name: value for name, value in asdict(item).items() if name != "fields"}
        return kept | {"corrections": self._collection.corrections.of(item.id)}
