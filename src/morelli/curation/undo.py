"""`undo` takes back the latest `add`, and `redo` brings it back. Each exchanges two states."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from itertools import count
from typing import Any

from morelli.collection import Collection, Document, Passage
from morelli.collection.history import Addition, EarlierState
from morelli.collection.table_records import Listing, StoredTable
from morelli.curation.add.identity.likeness import Agreement, ComparedRecord, continuity
from morelli.curation.add.settings import UNREPORTED, put_settings
from morelli.curation.changes import StoredChange
from morelli.curation.corrections import present_name
from morelli.curation.erasure import erase
from morelli.curation.ledger import HeldItem, Ledger, Revision, locked, state_of
from morelli.curation.privacy import as_now_shown, hide
from morelli.curation.renamed_columns import former_names
from morelli.errors import InputError
from morelli.ingest import Reading
from morelli.knowledge.graph.derivation import refresh_graph


@dataclass(frozen=True)
class UndoReport:
    """Which `add` was taken back or brought back, and what that changed."""

    sources: list[str]
    made: str  # when, in UTC
    changes: list[StoredChange]
    kept: list[str]  # the items and documents that would go, and that a person has worked on
    addition: int = 0  # its number
    dry_run: bool = False
    was_done: bool = False  # already, by a call that was cut short or that named the addition

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def undo(
    collection: Collection, *, addition: int | None = None, dry_run: bool = False
) -> UndoReport:
    """Take back the latest `add` that changed anything. The last ten can be, one by one.

    A `dry_run` says what would go. With the number of the `addition` from its report, no other is
    taken back, however often the call is repeated. What `remove` took out stays out, and what was
    made private stays so. People's labels, texts and links stay.
    """
    with turning(collection, addition, is_undo=True, dry_run=dry_run) as report:
        return report


def redo(
    collection: Collection, *, addition: int | None = None, dry_run: bool = False
) -> UndoReport:
    """Bring back the `add` that was taken back last. That is possible until the next `add`."""
    with turning(collection, addition, is_undo=False, dry_run=dry_run) as report:
        return report


@contextmanager
def turning(
    collection: Collection, number: int | None, *, is_undo: bool, dry_run: bool = False
) -> Iterator[UndoReport]:
    """Until the block has ended, the user may not know of it, so repeating it does nothing more."""
    if dry_run:
        report = _exchanged(collection, number, is_undo=is_undo, dry_run=True)
        yield as_now_shown(collection, report)
        return
    with locked(collection):
        with collection.database.transaction():
            collection.history.finish()
            report = _exchanged(collection, number, is_undo=is_undo, dry_run=False)
            collection.set(UNREPORTED, json.dumps([report.addition, is_undo]))
            collection.mark_unswept()
        refresh_graph(collection)
        erase(collection)
        yield as_now_shown(collection, report)
        collection.unset(UNREPORTED)


def _exchanged(
    collection: Collection, number: int | None, *, is_undo: bool, dry_run: bool
) -> UndoReport:
    history = collection.history
    unreported, was_undo = json.loads(collection.setting(UNREPORTED) or "[null, null]")
    if number is None and was_undo == is_undo and history.get(unreported):
        number = unreported
    named = None if number is None else history.get(number)
    if named and named.is_undone == is_undo:
        return UndoReport(named.sources, named.made, [], [], named.id, dry_run, was_done=True)
    addition = history.latest() if is_undo else history.latest_undone()
    if addition is None:
        problem = "that can be taken back" if is_undo else "that was taken back, and can be redone"
        raise InputError(f"{collection.path} has no `add` {problem}.")
    if number not in (None, addition.id):
        raise InputError(
            f"The add that is next in turn is number {addition.id}, and not {number}. "
            "Nothing was changed."
        )
    exchange = _Exchange(collection, addition, dry_run=dry_run)
    exchange.run(is_undo=is_undo)
    changes = [*exchange.hidden, *exchange.ledger.changes]
    return UndoReport(addition.sources, addition.made, changes, exchange.kept, addition.id, dry_run)


class _Exchange:
    """Puts the states that an addition has noted in place, and notes the present ones instead."""

    def __init__(self, collection: Collection, addition: Addition, *, dry_run: bool) -> None:
        self._collection, self._addition, self._dry_run = collection, addition, dry_run
        self.kept: list[str] = []
        self._states = partial(collection.history.states, addition.id)
        settings = {key: collection.setting(key) for key in addition.settings}
        tables = {int(k): v and StoredTable(**v) for k, v in self._states("table").items()}
        private = tuple(collection.items.private_columns())
        former = former_names(collection.tables.all(), filter(None, tables.values()), private)
        options = Reading(private=former).within(collection)
        self.hidden = hide(collection, options, [], dry=dry_run).changes
        if not dry_run:
            put_settings(collection, addition.settings)
            collection.history.turn(addition.id, settings)
        self._tables, self._vocabulary = tables, options.vocabulary
        begin = None if dry_run else lambda: addition.id
        self.ledger = Ledger(collection, begin=begin, private=options.private, is_undo=True)

    def run(self, *, is_undo: bool) -> None:
        """Items are noted under the ids that the addition gave them."""
        former: dict[str, str] = self._states("id")
        if not is_undo:
            self._move({old: new for new, old in former.items()}, is_undo=False)
        documents = self._states("document")
        for source, state in documents.items():
            if state:
                self._restore_document(source, state)
        for states in self._collection.history.pages(self._addition.id, "item"):
            # A later page may hold the note of an item that has just come back under a new id.
            outcome = self.ledger.changes.outcome
            waiting = {k: v for k, v in states.items() if outcome("item", k) != "added"}
            self._restore_items(waiting, is_undo=is_undo)
        for item_id, sources in self._states("links").items():
            self._restore_links(item_id, sources)
        for source in (source for source, state in documents.items() if not state):
            if self._collection.links.is_corrected(source):
                self.kept.append(source)
            else:
                self.ledger.put_document(source, None, [])
        for number, table in self._tables.items():
            self._restore_table(number, table)
        if is_undo:
            self._move(former, is_undo=True)

    def _note(self, *states: EarlierState) -> None:
        if not self._dry_run:
            self._collection.history.note(self._addition.id, states, again=True)

    def _move(self, ids: dict[str, str], *, is_undo: bool) -> None:
        """An item that was kept for a person's work makes way, since the history goes by ids."""
        present = self._collection.items.present([*ids, *ids.values()])
        for change in (change for change in self.ledger.changes if change.kind == "item"):
            if change.action == "added":
                present.add(change.name)
            elif change.action == "removed":
                present.discard(change.name)
        ids = {old: new for old, new in ids.items() if old in present}
        aside = {n: self._free_id(n) for n in ids.values() if n in present and n not in ids}
        pairs = aside.items() if is_undo else ((new, old) for old, new in aside.items())
        self._note(*(EarlierState("id", *pair) for pair in pairs))
        self.ledger.move(ids | aside)

    def _free_id(self, item_id: str) -> str:
        """The addition's number keeps it apart from those that only the history has."""
        others = (f"{item_id}{'~' * n}{self._addition.id}" for n in count(1))
        return next(name for name in others if name not in self._collection.items)

    def _restore_items(self, states: dict[str, Any], *, is_undo: bool) -> None:
        collection, held = self._collection, self.ledger.read(states)
        leaving = (name for name in held if not states[name] or states[name].get("is_other"))
        kept = [
            name
            for name in collection.worked_on(leaving)
            if not (states[name] and self._is_of_one_thing(held[name], states[name]))
        ]
        for item_id in (name for name in kept if states[name]):
            # What had its id comes back beside it.
            beside = self._free_id(item_id)
            states[beside], states[item_id] = states[item_id] | {"is_other": False}, None
            if not self._dry_run:
                collection.history.rename(
                    item_id, beside, beyond=self._addition.id, is_back=is_undo
                )
        revisions = {
            item_id: Revision(
                [self._listing(one) for one in state["listings"]] if state else [],
                held.get(item_id),
                restored=self._listing(state["item"]) if state and "item" in state else None,
                is_other=bool(state and state.get("is_other")),
            )
            for item_id, state in states.items()
            if item_id not in kept
        }
        self.kept += kept
        self.ledger.revise(revisions)
        if self._dry_run:
            return
        if kept:
            collection.history.doubt(kept, is_back=is_undo)
            self._note(*(EarlierState("item", name, state_of(held[name])) for name in kept))
        for item_id, state in (pair for pair in states.items() if pair[1]):
            collection.graph.put_back("item", item_id, state.get("extracted", ()))
            if "texts" in state:
                collection.texts.put_back(item_id, state["texts"])

    def _is_of_one_thing(self, held: HeldItem, state: Mapping[str, Any]) -> bool:
        ours, theirs = (
            [ComparedRecord(listing, "works", self._vocabulary, {}) for listing in listings]
            for listings in (held.listings, map(self._listing, state["listings"]))
        )
        verdicts = (continuity(one, other) for one in ours for other in theirs)
        return max(verdicts) in (Agreement.LIKELY, Agreement.CERTAIN)

    def _listing(self, state: dict[str, Any]) -> Listing:
        listing = Listing.from_dict(dict(state))
        listing.label = listing.label and present_name(self._collection, listing.label)
        return listing

    def _restore_document(self, source: str, state: dict[str, Any]) -> None:
        passages = [Passage(**passage) for passage in state["passages"]]
        self.ledger.put_document(source, Document(**state["document"]), passages)
        if not self._dry_run:
            self._collection.graph.put_back("document", source, state.get("extracted", ()))

    def _restore_links(self, item_id: str, sources: list[str]) -> None:
        """Format 2 noted links apart from the items."""
        documents = self._collection.documents
        now, earlier = documents.linked_to(item_id), set(filter(documents.get, sources))
        if now != earlier and item_id in self._collection.items:
            self.ledger.changes.add_links(item_id, now, earlier)
            self._note(EarlierState("links", item_id, sorted(now)))
            if not self._dry_run:
                documents.relink(item_id, earlier)

    def _restore_table(self, number: int, table: StoredTable | None) -> None:
        present = self._collection.tables.get(number)
        if table:
            self.ledger.put_table(table)
        elif present and not self._dry_run:
            self._note(EarlierState("table", str(number), asdict(present)))
            self._collection.tables.drop_if_unused(number)
