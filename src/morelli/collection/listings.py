"""What each table says of each item, word for word. An item is merged from its listings.

A listing holds private cells too, so nothing but `add` and `undo` may read one.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from morelli.collection.database import ANY_OF, StorePart, listed
from morelli.collection.records import unpacked_columns
from morelli.collection.table_records import NO_TABLE, Listing, StoredTable, insert_listings

# The working copies that listings need, even where another table's picture is shown instead.
LISTED_COPIES = "SELECT json_extract(value, '$[3]') FROM listings, json_each(said, '$.views')"
_SELECT = "SELECT item, source, id, file, columns, label, said FROM listings"


class Listings(StorePart):
    """The table of listings. Those of one item are in the order in which they first came."""

    def of_items(self, ids: Iterable[str]) -> dict[str, list[Listing]]:
        """Of those of the items that have any."""
        found = defaultdict(list)
        for item_id, listing in self._select(f"item IN {ANY_OF} ORDER BY item, place", listed(ids)):
            found[item_id].append(listing)
        return dict(found)

    def in_table(self, table: int, ids: Iterable[str]) -> dict[str, Listing]:
        """What one table says of those of the items that it lists."""
        return dict(
            self._select(f"source = ? AND item IN {ANY_OF} ORDER BY item", table, listed(ids))
        )

    def bearers(self, ids: Iterable[str]) -> Sequence[tuple[str, str, int]]:
        """Who is known by these ids: each id with an item, and a table that lists the item.

        An item is known by the id that it is stored under, and by those that its tables give it.
        """
        return self._db.rows(
            "SELECT item, item, source FROM listings"
            " WHERE item IN (SELECT value FROM json_each(?1))"
            " UNION ALL SELECT id, item, source FROM listings"
            " WHERE id != item AND id IN (SELECT value FROM json_each(?1))",
            listed(ids),
        )

    def by_own_id(self, table: int, ids: Iterable[str]) -> dict[str, tuple[str, Listing]]:
        """A table's rows with these ids, each after its item's. A row with none goes by that."""
        wanted = "(SELECT value FROM json_each(?2))"
        values = table, listed(ids)
        unnamed_too = self._select(
            f"source = ?1 AND item IN {wanted} AND id IN (item, '')", *values
        )
        renamed = self._select(f"+source = ?1 AND id != item AND id IN {wanted}", *values)
        return {one.id or item_id: (item_id, one) for item_id, one in (*unnamed_too, *renamed)}

    def items_of(self, table: int, most: int = -1) -> list[str]:
        """The ids of the items that a table lists."""
        sql = "SELECT item FROM listings WHERE source = ? ORDER BY item LIMIT ?"
        return self._db.column(sql, table, most)

    def awaiting(self) -> list[tuple[str, Listing]]:
        """Those that name a picture which has not been found, each after its item's id."""
        return self._select("json_extract(said, '$.awaited') NOT NULL ORDER BY item")

    def bare_pictures(self) -> dict[str, Listing]:
        """By id, the items that are a picture and have no record. The oldest come first."""
        has_record = "SELECT 1 FROM listings other WHERE other.item = listings.item AND source"
        found = self._select(
            f"source = {NO_TABLE} AND NOT EXISTS ({has_record})"
            " ORDER BY (SELECT rowid FROM items WHERE items.id = item)"
        )
        return {item_id: listing for item_id, listing in found if listing.views}

    def accessions(self) -> dict[str, str | None]:
        """The accession number of each item that a table lists, by id."""
        number = "iif(item LIKE 'cutout-%', id, accession)"  # a concealed id is no file's name
        sql = f"SELECT item, {number} FROM listings LEFT JOIN fields USING (item) WHERE source"
        return dict(self._db.rows(sql))

    def put(self, listings: Mapping[str, Sequence[Listing]]) -> None:
        """All that these items have, by id."""
        with self._db.transaction() as sql:
            sql.execute(f"DELETE FROM listings WHERE item IN {ANY_OF}", (listed(listings),))
            insert_listings(sql, listings)

    def rename_class(self, old: str, new: str) -> None:
        self._db.write("UPDATE listings SET label = ? WHERE label = ?", new, old)

    def _select(self, condition: str, *values: object) -> list[tuple[str, Listing]]:
        found = []
        for item_id, table, own_id, file, columns, label, said in self._db.rows(
            f"{_SELECT} WHERE {condition}", *values
        ):
            own = {"table": table, "id": own_id, "source": file, "label": label}
            listing = Listing.from_dict(own | json.loads(said))
            listing.columns = dict(unpacked_columns(columns))
            found.append((item_id, listing))
        return found


class Tables(StorePart):
    """The tables that a collection was made from, and those that were exported from it."""

    def all(self) -> list[StoredTable]:
        """The oldest first."""
        return self._select("1")

    def latest(self, most: int) -> list[StoredTable]:
        """Of the user's own."""
        own = "SELECT id FROM tables WHERE json_extract(about, '$.kind') != 'export'"
        return self._select(f"id IN ({own} ORDER BY id DESC LIMIT ?)", most)

    def in_use(self) -> list[StoredTable]:
        """Those that list an item."""
        return self._select("EXISTS (SELECT 1 FROM listings WHERE source = tables.id)")

    def units(self) -> dict[str, str]:
        """Of the columns on whose unit all the user's tables agree."""
        given: dict[str, set[str]] = {}
        for table in (table for table in self.in_use() if table.kind != "export"):
            for name in table.header:
                given.setdefault(name, set()).add(table.units.get(name, ""))
        return {name: min(found) for name, found in given.items() if len(found) == 1 and min(found)}

    def get(self, number: int) -> StoredTable | None:
        return next(iter(self._select("id = ?", number)), None)

    def of_item(self, item_id: str) -> list[StoredTable]:
        return self._select("id IN (SELECT source FROM listings WHERE item = ?)", item_id)

    def free_id(self) -> int:
        """None is used twice, since an undo may bring a table back."""
        return int(self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'tables'") or 0) + 1

    def put(self, table: StoredTable) -> None:
        if self.get(table.id) != table:
            with self._db.transaction() as sql:
                table.write(sql)

    def drop_if_unused(self, number: int) -> None:
        is_used = "SELECT 1 FROM listings WHERE source = ?1"
        self._db.write(f"DELETE FROM tables WHERE id = ?1 AND NOT EXISTS ({is_used})", number)

    def _select(self, condition: str, *values: object) -> list[StoredTable]:
        rows = self._db.rows(f"SELECT about FROM tables WHERE {condition} ORDER BY id", *values)
        return [StoredTable(**json.loads(about)) for (about,) in rows]
