"""Who is known by which id: in the store, and among what this `add` has placed so far."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from pathlib import Path

from morelli.batch import batches
from morelli.collection import Collection, View
from morelli.collection.privacy import is_position_private, possible_ids
from morelli.collection.table_records import NO_TABLE, Listing, StoredTable
from morelli.curation.add.identity.likeness import Agreement, ComparedRecord, continuity
from morelli.curation.merge import as_listing
from morelli.ingest import Entry, Found, Reading, Skipped
from morelli.ingest.sources import FoundTable

PAGE = 1000


@dataclass(frozen=True, slots=True)
class Attachment:
    """A picture that came by itself, as a view of an item."""

    entry: int
    view: str = "image"
    table: int = NO_TABLE  # whose row names it


@dataclass(frozen=True)
class Placement:
    """Where everything that was read belongs. Items go by the ids that they have before `moves`."""

    tables: dict[int, StoredTable] = field(default_factory=dict)  # by their numbers as found
    earlier: dict[int, StoredTable] = field(default_factory=dict)  # the same, as they were stored
    rows: dict[str, tuple[int, ...]] = field(default_factory=dict)  # by item: its entries
    pictures: dict[str, list[Attachment]] = field(default_factory=dict)  # by item
    # By entry and view: what is taken for a file that is not where the row says.
    stand_ins: dict[int, dict[str, View | Path]] = field(default_factory=dict)
    # By item and table: the id that it now has there, or "" if that has gone to another thing.
    own_ids: dict[str, dict[int, str]] = field(default_factory=dict)
    overwritten: set[str] = field(default_factory=set)  # items whose row may be of another thing
    withdrawn: dict[str, set[int]] = field(default_factory=dict)  # tables that no longer list it
    unlisted: list[str] = field(default_factory=list)  # whose rows went, and which stay
    joined: dict[str, str] = field(default_factory=dict)  # bare pictures, and the items they join
    moves: dict[str, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # by item: the id that its row has
    skipped: list[Skipped] = field(default_factory=list)

    def table_of(self, entry: Entry) -> int:
        return NO_TABLE if entry.table is None else self.tables[entry.table].id


class Roster:
    """Fills a `Placement`."""

    def __init__(self, collection: Collection, found: Found, options: Reading) -> None:
        self.collection, self.found, self.options = collection, found, options
        self.placement = Placement()
        self.tables = {table.id: table for table in collection.tables.all()}
        self._aliases: dict[str, list[str]] = defaultdict(list)  # items, by a row's own id
        self._numbered: dict[str, list[str]] = defaultdict(list)
        self._numbered_so_far = 0

    def record(self, number: int, table: int | None = None) -> ComparedRecord:
        """Of an entry, as a row of this `table` or of its own."""
        entry = self.found.entries[number]
        kind = "works" if entry.table is None else self.found.tables[entry.table].layout.kind
        return ComparedRecord(
            entry.as_listing(self.placement.table_of(entry) if table is None else table),
            kind,
            self.options.vocabulary,
            entry.images,
            is_named_by_picture=entry.unnamed,
        )

    def stored_record(self, listing: Listing) -> ComparedRecord:
        kind = self.tables[listing.table].kind if listing.table in self.tables else "works"
        return ComparedRecord(listing, kind, self.options.vocabulary, {})

    def records(self, ids: Iterable[str]) -> dict[str, list[ComparedRecord]]:
        """All that is said of each item, once the rows that are placed have been stored."""
        ids = list(ids)
        stored, found = self.collection.listings.of_items(ids), {}
        for item_id in ids:
            own = {one.table: self.stored_record(one) for one in stored.get(item_id, ())}
            pictures = (picture.entry for picture in self.placement.pictures.get(item_id, ()))
            for number in (*self.placement.rows.get(item_id, ()), *islice(pictures, 1)):
                record = self.record(number)
                if record.kind != "export" or not own:
                    own[record.listing.table] = record
            found[item_id] = list(own.values())
        return found

    def as_export(self, found: FoundTable) -> dict[str, Agreement]:
        """How each row agrees with the item that is stored under its id, where there is one."""
        return {
            item.id: continuity(
                self.record(found.rows[item.id], table=-1), self.stored_record(as_listing(item))
            )
            for ids in batches(found.rows, PAGE)
            for item in self.collection.items.among(ids).values()
        }

    def bearers(self, ids: Sequence[str]) -> dict[str, list[str]]:
        """The items that are known by each id, in any table."""
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for name, item_id, _ in self.collection.listings.bearers(ids):
            found[name][item_id] = None
        for name in ids:
            if name in self.placement.rows or name in self.placement.pictures:
                found[name][name] = None
            for item_id in self._aliases.get(name, ()):
                found[name][item_id] = None
        return {name: list(items) for name, items in found.items()}

    def is_reissued(self, row_id: str) -> bool:
        """Whether a table of this `add` has this id for another thing than the item that has it."""
        bearers = self._aliases.get(row_id)
        is_taken = bearers and self._concealed(row_id, row_id) not in bearers
        return bool(is_taken) and row_id not in self.placement.rows

    def numbered(self, accessions: Sequence[str]) -> dict[str, list[str]]:
        """The items that have each accession number."""
        for item_id, numbers in islice(self.placement.rows.items(), self._numbered_so_far, None):
            entry = self.found.entries[numbers[0]]
            if accession := entry.metadata.get(entry.columns.get("accession", "")):
                self._numbered[accession].append(item_id)
        self._numbered_so_far = len(self.placement.rows)
        found = {name: dict.fromkeys(self._numbered.get(name, ())) for name in accessions}
        for item in self.collection.items.numbered(accessions):
            found[item.fields.accession or ""][item.id] = None
        return {name: list(items) for name, items in found.items()}

    def burdened(self, ids: Iterable[str], table: int) -> set[str]:
        """Those of the items on which more hangs than the row of this table."""
        ids = list(ids)
        listings = self.collection.listings.of_items(ids).items()
        listed = {name for name, own in listings if any(one.table != table for one in own)}
        return listed | set(self.collection.worked_on(ids))

    def place(self, number: int, row_id: str, item_id: str) -> None:
        rows = self.placement.rows
        rows[item_id] = (*rows.get(item_id, ()), number)
        if row_id != item_id:
            self._aliases[row_id].append(item_id)

    def note_renamed(self, number: int, item_id: str) -> None:
        """An entry's id was taken. That goes unremarked if its folder tells it apart."""
        own = self.found.entries[number].id
        if not (item_id.endswith(f"/{own}") or item_id == self._concealed(own, own)):
            self.placement.renamed[item_id] = own

    def attach(self, item_id: str, picture: Attachment) -> None:
        self.placement.pictures.setdefault(item_id, []).append(picture)

    def free_ids(self, wanted: dict[int, str]) -> Iterator[tuple[int, str]]:
        """For new items, by entry: the id that it has, or a longer one where that is taken.

        Place each before asking for the next.
        """
        if self.options.private:
            wanted = {number: self._as_stored(number, own) for number, own in wanted.items()}
        stored = self.collection.items.present(wanted.values())
        for number, own in wanted.items():
            if own in stored or self._is_planned(own):
                longer = self._longer_ids(self.found.entries[number])
                others = (self._as_stored(number, name) for name in longer)
                is_stored = self.collection.items.__contains__
                yield number, next(n for n in others if not (self._is_planned(n) or is_stored(n)))
            else:
                yield number, own

    def withdraw_the_rest(self, tables: Iterable[StoredTable]) -> None:
        """The rows that these tables had, and that were not read again."""
        placement = self.placement
        for table in tables:
            numbers = {n for n, own in placement.tables.items() if own.id == table.id}
            read = {entry for n in numbers for entry in self.found.tables[n].rows.values()}
            for item_id in self.collection.listings.items_of(table.id):
                if read.isdisjoint(placement.rows.get(item_id, ())):
                    placement.withdrawn.setdefault(item_id, set()).add(table.id)

    def note_unlisted(self) -> None:
        """Rows that were deleted from a table. A file with under half of its rows is a batch."""
        placement = self.placement
        for number, table in placement.earlier.items():
            most = 2 * len(self.found.tables[number].rows)
            earlier = self.collection.listings.items_of(table.id, most=most + 1)
            if len(earlier) <= most and table.kind != "export":
                unread = (name for name in earlier if name not in placement.rows)
                placement.unlisted.extend(n for n in unread if n not in placement.withdrawn)

    def settle_moves(self) -> None:
        """An item stays under its id where another thing has the one that it was to take."""
        moves, renamed = self.placement.moves, self.placement.renamed
        for item_id in [name for name, own in renamed.items() if own in moves]:
            if item_id not in self.collection.items:  # a new one, whose id is being given up
                moves[item_id] = renamed.pop(item_id)
        stored = self.collection.items.present(moves.values())
        taken = {new for new in moves.values() if new in stored or self._is_planned(new)}
        takers = {new: old for old, new in moves.items()}
        blocked = [
            old
            for old, new in moves.items()
            if takers[new] != old or (new in taken and new not in moves)
        ]
        while blocked:
            if (old := blocked.pop()) in moves:
                renamed[old] = moves.pop(old)
                blocked += [takers[old]] if old in takers else []

    def _as_stored(self, number: int, name: str) -> str:
        entry = self.found.entries[number]
        is_private = is_position_private(entry.columns, entry.private, self.options.private)
        return self._concealed(name, entry.id) if is_private else name

    def _concealed(self, name: str, own: str) -> str:
        return possible_ids(name, own, self.collection.items.salt)[1]

    def _is_planned(self, item_id: str) -> bool:
        return item_id in self.placement.rows or item_id in self.placement.pictures

    def _longer_ids(self, entry: Entry) -> Iterator[str]:
        """None tells where a confined folder lies."""
        if entry.made_up:
            yield from (f"{entry.id}-{n}" for n in count(2))
        confined = self.options.confined
        if entry.unnamed and (place := entry.images.get("image")):
            if confined and Path(str(place)).is_relative_to(confined):
                place = Path(str(place)).relative_to(confined.parent)
            yield place.as_posix() if isinstance(place, Path) else str(place)
        table = None if entry.table is None else self.placement.tables[entry.table]
        name = table.prefix if table else Path(entry.source).stem
        folder = [f"{Path(table.path).parent.name}/{name}"] if table else []
        for prefix in chain([name], folder, (f"{name}-{n}" for n in count(2))):
            yield f"{prefix}:{entry.id}"
