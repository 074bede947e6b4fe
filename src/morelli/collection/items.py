"""Items, their views and the working copies of their images."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from morelli.collection.copies import PRIVATE_COLUMNS, Copies
from morelli.collection.database import ANY_OF, PAGE, Database, listed
from morelli.collection.derivation import mark_changed
from morelli.collection.field_words import Exactness, expressions, put_words
from morelli.collection.fields import SELECT_FIELDS, put_fields, read_fields
from morelli.collection.link_keys import changing_works, put_keys, unkeyed
from morelli.collection.passages import insert_passages, replace_passages
from morelli.collection.privacy import (
    CONCEALED,
    PRIVATE,
    concealed_id,
    due_id,
    has_private_position,
    hidden,
    may_encode_position,
    own_id,
    possible_ids,
)
from morelli.collection.records import (
    FILE_OF,
    Item,
    Passage,
    View,
    as_json,
    fields_in,
    packed_columns,
    unpacked_columns,
)
from morelli.collection.text_records import flag_changes
from morelli.errors import Advice, CollectionError, InputError
from morelli.fields import Fields, Vocabulary
from morelli.images import WorkingCopy

UNPLACING = "unplacing"  # the setting that asks for `set_positions_apart`
NewPictures = Sequence[tuple[WorkingCopy, bytes | None]]  # each with its thumbprint
_ITEM_IDS = (
    ("items", "id"),
    *((table, "item") for table in ("listings", "views", "passages", "corrections", "answers")),
    *((table, "item") for table in ("tags", "links", "corrected_links", "fields", "makers")),
    *((table, "item") for table in ("fields_rows", "link_paragraphs", "link_names")),
    *((table, "item") for table in ("answer_works", "texts", "withheld_links")),
)


class Items:
    """The table of items. Like a mapping it takes ids, but iterating gives the items."""

    def __init__(self, database: Database, vocabulary: Callable[[], Vocabulary]) -> None:
        self._db, self._vocabulary = database, vocabulary

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM items"))

    def __contains__(self, item_id: object) -> bool:
        return bool(self._db.value("SELECT 1 FROM items WHERE id = ?", item_id))

    def __getitem__(self, item_id: str) -> Item:
        if item := self.get(item_id) or self.get(self.id_of(item_id)):
            return item
        raise InputError(
            f"{self._db.path.parent} has no item {item_id!r}.",
            Advice("`morelli search` finds ids.", "search"),
        )

    def __iter__(self) -> Iterator[Item]:
        """In the order of their ids, whatever order they were added in."""
        last = ""
        while page := self._select(f"id > ? ORDER BY id LIMIT {PAGE}", last):
            yield from page
            last = page[-1].id

    def get(self, item_id: str) -> Item | None:
        return next(iter(self._select("id = ?", item_id)), None)

    @cached_property
    def salt(self) -> str:
        return str(self._db.value("SELECT value FROM settings WHERE key = 'salt'"))

    def id_of(self, name: str) -> str:
        """The id of the item that the user calls so, even where that name is concealed."""
        if may_encode_position(name) and name not in self:
            return next(iter(self.present([concealed_id(name, self.salt)])), name)
        return name

    def present_ids(self) -> dict[str, str]:
        """By the id that an item had before its position was made private, or public."""
        pairs = ((i.id, possible_ids(i.id, own_id(i), self.salt)) for i in self)
        found = {other: name for name, both in pairs for other in both if other != name}
        return {other: found[other] for other in found.keys() - self.present(found)}

    def among(self, ids: Iterable[str]) -> dict[str, Item]:
        """Those of the ids that there are."""
        return {item.id: item for item in self._select(f"id IN {ANY_OF}", listed(ids))}

    def in_order(self, ids: Sequence[str]) -> list[Item]:
        """The same, in the order of the ids."""
        return list(filter(None, map(self.among(ids).get, ids)))

    def present(self, ids: Iterable[str]) -> set[str]:
        """Those of the ids that there are."""
        return set(self._db.column(f"SELECT id FROM items WHERE id IN {ANY_OF}", listed(ids)))

    def classes(self) -> dict[str, int]:
        sql = "SELECT label, count(*) FROM items WHERE label NOT NULL GROUP BY 1 ORDER BY 1"
        return dict(self._db.rows(sql))

    def copy(self, digest: str) -> WorkingCopy:
        return Copies(self._db)[digest]

    def has_images(self) -> bool:
        return bool(self._db.value("SELECT EXISTS (SELECT 1 FROM views)"))

    def shows(self, digest: str) -> bool:
        """Whether any item has this working copy as a view."""
        return bool(self._db.value("SELECT 1 FROM views WHERE copy = ?", digest))

    def thumbprint(self, digest: str) -> bytes | None:
        """The few pixels by which `add` tells copies of a picture, if it stored them."""
        sql = "SELECT pixels FROM thumbprints WHERE copy = ?"
        return next(iter(self._db.column(sql, digest)), None)

    def with_thumbprints(self) -> Sequence[tuple[str, str]]:
        """Each id in order, with the digest of its default view, if that has a thumbprint."""
        return self._db.rows(
            "SELECT item, copy FROM views JOIN thumbprints USING (copy) WHERE position = 0"
            " ORDER BY item"
        )

    def showing(self, copies: Iterable[str]) -> list[Item]:
        """The items whose default view is one of these."""
        views = f"SELECT item FROM views WHERE position = 0 AND copy IN {ANY_OF}"
        return self._select(f"id IN ({views}) ORDER BY id", listed(copies))

    def owner(self, path: str) -> str | None:
        """The id of the item whose view was read from this file."""
        owner: str | None = self._db.value("SELECT min(item) FROM views WHERE path = ?", path)
        return owner

    def numbered(self, accessions: Iterable[str]) -> list[Item]:
        """The items that have these accession numbers."""
        ids = f"SELECT item FROM fields WHERE accession NOT NULL AND accession IN {ANY_OF}"
        return self._select(f"id IN ({ids})", listed(accessions))

    def titled(self, title: str, most: int = 100) -> list[Item]:
        """Some of the items whose titles have just these words."""
        found = "SELECT rowid FROM fields_words WHERE fields_words MATCH ? LIMIT ?"
        query = expressions(title).get(Exactness.TITLE)
        ids = f"SELECT item FROM fields_rows WHERE id IN ({found})"
        return self._select(f"id IN ({ids}) ORDER BY id", query, most) if query else []

    def originals(self) -> Sequence[tuple[str, str]]:
        """The id and the original's path of each view that is a whole file."""
        return self._db.rows("SELECT item, path FROM views WHERE part NOT LIKE 'the cutout%'")

    def labelled(self, label: str) -> list[Item]:
        """The items that have this label, or that their files gave it."""
        return self._select("label = ?1 OR listed = ?1 ORDER BY id", label)

    def put(
        self, item: Item, passages: Iterable[Passage], copies: Iterable[WorkingCopy] = ()
    ) -> None:
        """Insert or replace an item. Links from documents to it stay."""
        self.put_all([(item, passages)], [(copy, None) for copy in copies])

    def put_all(
        self, records: Sequence[tuple[Item, Iterable[Passage]]], pictures: NewPictures = ()
    ) -> None:
        """The same for several, each with its passages. A private value in the open is refused."""
        items = [item for item, _ in records]
        if not items:
            return
        with self._db.amending() as sql:
            private = self.private_columns()
            for item in items:
                if private and hidden(item, private) != item:
                    raise CollectionError(
                        f"Item {item.id!r} has a private value in the open. It is not stored."
                    )
            known = self.present(item.id for item in items)
            sql.executemany(
                "INSERT INTO items VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"
                " ON CONFLICT (id) DO UPDATE SET label = ?2, description = ?3, metadata = ?4,"
                " source = ?5, private = ?6, ra = ?7, dec = ?8, listed = ?9, origins = ?10",
                list(map(_row, items)),
            )
            sql.executemany(
                "INSERT OR IGNORE INTO copies VALUES (?, ?, ?)",
                [(copy.digest, copy.format, copy.data) for copy, _ in pictures],
            )
            thumbprints = [(copy.digest, pixels) for copy, pixels in pictures if pixels]
            sql.executemany("INSERT OR IGNORE INTO thumbprints VALUES (?, ?)", thumbprints)
            sql.execute(f"DELETE FROM views WHERE item IN {ANY_OF}", (listed(known),))
            sql.executemany(
                "INSERT INTO views VALUES (?, ?, ?, ?, ?, ?, ?)",
                [
                    (item.id, n, view.name, item.path_of(view), view.sha256, view.copy, view.part)
                    for item in items
                    for n, view in enumerate(item.views)
                ],
            )
            flag_changes(sql, [item for item in items if item.id in known])
            with changing_works(sql, [item.id for item in items]):
                self._derive(sql, items)
            mark_changed(sql, (item.id for item in items), are_items=True)
            insert_passages(
                sql, ((i.id, p) for i, own in records if i.id not in known for p in own)
            )
            for item, passages in (record for record in records if record[0].id in known):
                replace_passages(sql, "item", item.id, passages)

    def private_columns(self) -> list[str]:
        """As they are at this moment. In a transaction, no other writer can add to them."""
        return list(json.loads(self._db.value(PRIVATE_COLUMNS) or "[]"))

    def unplaced(self) -> Iterator[Item]:
        """Those whose position is private."""
        private = self.private_columns()
        return (item for item in (self if private else ()) if has_private_position(item, private))

    def understood(self, item: Item) -> Fields:
        """The fields that the item has once it is stored."""
        return fields_in(item.id, item.metadata, item.origins, self._vocabulary())

    def understand_all(self) -> None:
        """Read the fields of every record again."""
        with self._db.transaction() as sql:
            # Not by `_select`, since the stored fields may be damaged, or of an earlier format.
            rows = sql.execute("SELECT id, label, description, metadata, origins FROM items")
            while page := rows.fetchmany(PAGE):
                items = [
                    Item(name, label, text, metadata=json.loads(own), origins=json.loads(origins))
                    for name, label, text, own, origins in page
                ]
                self._derive(sql, items)

    def keep_only_labels(self, labels: Mapping[str, str]) -> None:
        """Give these labels, by id, and take every other away. For a scratch copy."""
        with self._db.amending() as sql:
            sql.execute("UPDATE items SET label = NULL")
            sql.executemany("UPDATE items SET label = ?2 WHERE id = ?1", labels.items())

    def remove(self, item_id: str) -> None:
        with self._db.amending() as sql:
            mark_changed(sql, [item_id], are_items=True)
            with changing_works(sql, [item_id]):
                sql.execute("DELETE FROM items WHERE id = ?", (item_id,))

    def move(self, ids: Mapping[str, str]) -> None:
        """Give items other ids, with all that belongs to them. A new id is free, or is given up."""
        with self._db.amending() as sql, changing_works(sql, [*ids, *ids.values()]):
            sql.execute("PRAGMA defer_foreign_keys = ON")
            for table, column in _ITEM_IDS:
                # By way of blobs, which equal no text, since two items may exchange their ids.
                sql.executemany(
                    f"UPDATE {table} SET {column} = CAST(?2 AS BLOB) WHERE {column} = ?1",
                    ids.items(),
                )
                sql.executemany(
                    f"UPDATE OR REPLACE {table} SET {column} = ?1"
                    f" WHERE {column} = CAST(?1 AS BLOB)",
                    [(new,) for new in ids.values()],
                )
            self._derive(sql, list(self.among(ids.values()).values()))
            mark_changed(sql, [*ids, *ids.values()], are_items=True)

    def _derive(self, sql: sqlite3.Connection, items: Sequence[Item]) -> None:
        vocabulary = self._vocabulary()
        items = [
            replace(i, fields=fields_in(i.id, i.metadata, i.origins, vocabulary)) for i in items
        ]
        private = self.private_columns()
        named = (i for i in items if has_private_position(i, private) or CONCEALED.search(i.id))
        if any(due_id(item, private, self.salt) != item.id for item in named):
            sql.execute("INSERT OR REPLACE INTO settings VALUES (?, 'due')", (UNPLACING,))
        put_fields(sql, {item.id: item.fields for item in items})
        is_linking = self._db.value("SELECT 1 FROM documents LIMIT 1") and not unkeyed(sql, 1)
        put_words(sql, items)
        if is_linking:
            put_keys(sql, items)

    def _select(self, condition: str, *values: object) -> list[Item]:
        rows = self._db.rows(
            "SELECT id, label, description, metadata, source, private, ra, dec, listed, origins,"
            " (SELECT json_group_array(json_array(position, name, path, sha256, copy, part))"
            f" FROM views WHERE views.item = id), {SELECT_FIELDS} FROM items LEFT JOIN "
            f"fields ON fields.item = id WHERE {condition}",
            *values,
        )
        return [_item(*row) for row in rows]


def _row(item: Item) -> tuple[object, ...]:
    metadata, private = (as_json(own) if own else "{}" for own in (item.metadata, item.private))
    return (
        *(item.id, item.label, item.description, metadata, item.source, private),
        *(*(item.position or (None, None)), item.listed, packed_columns(*item.origins.items())),
    )


def _item(*row: Any) -> Item:
    item_id, label, description, metadata, source, private, ra, dec, given, *rest = row
    origins, views, *understood = rest
    apart = {} if private == "{}" else json.loads(private)
    # The table of views has every path, by which `add` knows a file again.
    shown = (
        View(name, PRIVATE if apart.get(name + FILE_OF) == path else path, *more)
        for _, name, path, *more in (() if views == "[]" else sorted(json.loads(views)))
    )
    return Item(
        item_id,
        label=label,
        description=description,
        metadata=json.loads(metadata),
        views=tuple(shown),
        source=source,
        private=apart,
        position=None if ra is None else (ra, dec),
        listed=given,
        origins=dict(unpacked_columns(origins)),
        fields=read_fields(*understood),
    )
