"""What was stored while a position was public, or private, and no longer fits."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PurePath

from morelli.astronomy.coordinate_names import read_name
from morelli.astronomy.positions import spells_a_position
from morelli.collection.database import Database
from morelli.collection.items import UNPLACING, Items
from morelli.collection.passages import Passages
from morelli.collection.privacy import (
    PRIVATE,
    due_id,
    hidden,
    holds_position,
    may_encode_position,
    own_id,
)
from morelli.collection.records import OWN_ID, Item, Passage, as_json

POSITION_ID = re.compile(r"(?<![\d.])\d{1,3}\.\d{5}[-+]\d\d?\.\d{5}(?!\d)")
_JSON_TEXT = re.compile(r'"(?:[^"\\]|\\.)*+"')  # and never a number, though an id may be one
_WORD = re.compile(r"[^\W_]+")
# The texts that may cite an item by its id, besides those which `Items.move` follows.
_CITING = (
    *((table, "name", "renamed") for table in ("results", "withheld_results", "replaced")),
    *((table, "value", "in_json") for table in ("results", "withheld_results")),
    ("replaced", "successor", "renamed"),
    ("answers", "answer", "in_json"),
    ("answer_works", "named", "renamed"),
    ("withheld_answers", "original", "in_json"),
)


def set_positions_apart(database: Database, items: Items) -> None:
    """Take every private position out of the items, their ids and the kept runs.

    An item whose position is public again gets its id back, which its listings have kept.
    """
    with database.transaction() as sql:
        private, unplaced = items.private_columns(), list(items.unplaced())
        passages = Passages(database)
        for item in unplaced:
            if (public := hidden(item, private)) != item:
                items.put(public, _without_values(passages.of_item(item.id), public))
        _settle_ids(database, items)
        if unplaced or any(read_name(name).axis for name in private):
            _forget_centres(database)
        sql.execute("DELETE FROM settings WHERE key = ?", (UNPLACING,))


def renaming(names: Mapping[str, str]) -> Callable[[str], str]:
    """Replaces whole names in a text. Each is sought only where its rarest word stands."""
    counts = Counter(word for name in names for word in _WORD.findall(name))
    by_word = defaultdict(list)
    for name in names:
        by_word[min(_WORD.findall(name) or [""], key=counts.__getitem__)].append(name)

    def renamed(text: str) -> str:
        found = (n for word in by_word.keys() & _WORD.findall(text) for n in by_word[word])
        choice = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
        whole = rf"(?<![^\W_])(?<!\d\.)(?:{choice})(?![^\W_])"
        return re.sub(whole, lambda name: names[name[0]], text) if choice else text

    return renamed


def _settle_ids(database: Database, items: Items) -> None:
    private, moves, taken = items.private_columns(), {}, set[str]()
    files: dict[str, str] = {}
    for item in items:
        names = (PurePath(item.path_of(v)).name for v in item.views if v.path == PRIVATE)
        files |= {n: PRIVATE for n in names if holds_position(n) and item.id not in n}
        new = due_id(item, private, items.salt)
        # The same source may have come from another table, and have that id already.
        while new != item.id and (new in items or new in taken):
            new = f"{new} (2)" if may_encode_position(item.id) else item.id
        if new != item.id:
            moves[item.id] = new
            taken.add(new)
    if not (moves or files):
        return
    renamed = renaming(moves)
    # Within JSON, where a name must stay one text.
    in_json = renaming({as_json(k)[1:-1]: as_json(v)[1:-1] for k, v in (files | moves).items()})
    database.define("renamed", lambda text: text and renamed(text))
    database.define("in_json", lambda text: _JSON_TEXT.sub(lambda own: in_json(own[0]), text))
    with database.transaction() as sql:
        items.move(moves)
        for old, new in moves.items():
            item, told = items[new], Passages(database).of_item(new)
            origins = {role: name for role, name in item.origins.items() if role != OWN_ID}
            origins |= {OWN_ID: own} if (own := own_id(item) or old) != new else {}
            item = hidden(replace(item, origins=origins), private)
            items.put(item, [replace(p, context=renamed(p.context)) for p in told])
        for table, column, rename in _CITING:
            sql.execute(
                f"UPDATE OR REPLACE {table} SET {column} = {rename}({column})"
                f" WHERE {column} != {rename}({column})"
            )
        sql.execute("UPDATE replaced SET before = in_json(before) WHERE kind = 'id'")
        sql.execute("INSERT OR REPLACE INTO settings VALUES ('unswept', 'yes')")
        sql.execute("INSERT OR IGNORE INTO settings VALUES ('erasing', '{}')")  # for reports/


def _without_values(passages: list[Passage], item: Item) -> list[Passage]:
    """A record's passages give its values one after another."""
    values = sorted(filter(None, item.private.values()), key=len, reverse=True)
    if not values:
        return passages
    told = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, values))})(?!\.?\w)(?:\. )?")
    return [
        replace(p, text=told.sub("", p.text), context=told.sub("", p.context)) for p in passages
    ]


def _forget_centres(database: Database) -> None:
    """But for those of items that are placed. With another key, a result is not used again."""
    centre, hosts = "$.prediction.measurements.centre", "$.prediction.host_places"
    placed = "SELECT copy FROM views JOIN items ON id = item WHERE ra NOT NULL"
    database.define("is_position_id", lambda name: bool(POSITION_ID.search(name)))
    database.define("spells_a_position", spells_a_position)
    with database.transaction() as sql:
        for table in ("runs", "withheld_runs"):
            sql.execute(
                f"UPDATE {table} SET settings = json_remove(settings, '$.inputs')"
                " WHERE spells_a_position(coalesce(json_extract(settings, '$.inputs'), ''))"
            )
        sql.execute(
            "UPDATE OR REPLACE results SET key = key || '-',"
            f" value = json_set(value, '{centre}_ra', NULL,"
            f" '{centre}_dec', NULL, '{hosts}', json('[]'))"
            f" WHERE (json_extract(value, '{centre}_ra') NOT NULL"
            f" OR json_array_length(value, '{hosts}'))"
            f" AND image NOT IN ({placed})"
        )
        sql.execute(
            "UPDATE OR REPLACE results SET name = 'cutout' WHERE is_position_id(name)"
            " AND name NOT IN (SELECT id FROM items)"
        )
