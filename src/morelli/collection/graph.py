"""The knowledge graph. Every row hangs on a passage, and goes when that passage goes."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from morelli.collection.database import ANY_OF, StorePart, listed
from morelli.collection.records import Entity, Mention, Relation

Origin = Literal["text", "model", "import"]
Owner = Literal["item", "document"]
_EXTRACTED = {
    "mentions": "entity, origin, name, type, description, weight",
    "relations": "head, tail, origin, kind, description",
    "extractions": "model",
}
_IS_VAGUE = "kind = 'mentioned with'"  # "made by" tells more
_DEGREE = (
    "(SELECT count(*) FROM (SELECT tail FROM relations WHERE head = {0}"
    " UNION SELECT head FROM relations WHERE tail = {0}))"
)
_BETWEEN = "(head = ?1 AND tail = {0} OR head = {0} AND tail = ?1)"


class Graph(StorePart):
    """The tables of mentions and relations."""

    def size(self) -> tuple[int, int]:
        """The numbers of entities and of related pairs."""
        pairs = "SELECT DISTINCT min(head, tail), max(head, tail) FROM relations"
        return (
            self._db.value("SELECT count(DISTINCT entity) FROM mentions"),
            self._db.value(f"SELECT count(*) FROM ({pairs})"),
        )

    def entities(self, keys: Iterable[str] | None = None) -> dict[str, Entity]:
        """All of them, or those of these keys that there are."""
        wanted = "SELECT DISTINCT entity AS key FROM mentions"
        if keys is not None:
            wanted = "SELECT DISTINCT value AS key FROM json_each(?)"
        best = (
            "SELECT m.rowid FROM mentions m JOIN passages p ON p.id = passage WHERE entity = key"
            " ORDER BY weight DESC, digest, origin LIMIT 1"
        )
        rows = self._db.rows(
            f"SELECT key, name, type, description, passage, weight, {_DEGREE.format('key')}"
            f" FROM ({wanted}) JOIN mentions ON mentions.rowid = ({best}) ORDER BY key",
            *([] if keys is None else [listed(keys)]),
        )
        return {row[0]: Entity(*row) for row in rows}

    def keys_among(self, names: Iterable[str]) -> list[str]:
        """The entities that have one of these keys, perhaps with a year."""
        first = "SELECT min(entity) FROM mentions WHERE entity = value"
        dated = (
            "SELECT min(entity) FROM mentions WHERE entity > value || '@' AND entity < value || 'A'"
        )
        sql = f"SELECT coalesce(({first}), ({dated})) FROM json_each(?)"
        return sorted(filter(None, self._db.column(sql, listed(names))))

    def beginning_names(self, words: Iterable[str]) -> set[str]:
        """Those of the words that may be the first of an entity's key."""
        found = "SELECT 1 FROM mentions WHERE entity >= value AND entity < value || 'A'"
        sql = f"SELECT value FROM json_each(?) WHERE EXISTS ({found})"
        return set(self._db.column(sql, listed(words)))

    def named_in(self, passages: Iterable[int]) -> Sequence[tuple[str, int, float]]:
        """The entity, the passage and the weight of each mention in these passages."""
        sql = f"SELECT entity, passage, weight FROM mentions WHERE passage IN {ANY_OF}"
        return self._db.rows(f"{sql} ORDER BY 1, 2", listed(passages))

    def frequency(self, entity: str) -> int:
        """How often it is mentioned."""
        return int(self._db.value("SELECT count(*) FROM mentions WHERE entity = ?", entity))

    def mentions(self) -> list[Mention]:
        sql = "SELECT entity, passage, name, type, description, weight FROM mentions ORDER BY 1, 2"
        return [Mention(*row) for row in self._db.rows(sql)]

    def passages_on(
        self, entity: str, most: int, *, start: int = 0, other: str | None = None
    ) -> tuple[list[int], int]:
        """A page of the ids of the passages that mention an entity, and how many there are.

        Those most about it come first. With `other`, they are those that relate the two.
        """
        rows, keys = "FROM mentions WHERE entity = ?1", [entity]
        order = "max(weight) DESC, passage"
        if other is not None:
            rows, keys = f"FROM relations WHERE {_BETWEEN.format('?2')}", [entity, other]
            order = f"min({_IS_VAGUE}), passage"
        sql = f"SELECT passage {rows} GROUP BY 1 ORDER BY {order} LIMIT ? OFFSET ?"
        ids = self._db.column(sql, *keys, most, start)
        return ids, int(self._db.value(f"SELECT count(DISTINCT passage) {rows}", *keys))

    def neighbours(
        self, entity: str, most: int, *, start: int = 0, by_degree: bool = True
    ) -> Sequence[tuple[str, str, int, str]]:
        """A page of the entities that one is related to, the best supported first.

        Each is a key, the most telling kind of relation, the number of relations, and that kind's
        description. `by_degree` breaks ties for the better connected, at a look-up for each.
        """
        touching = (
            "SELECT tail AS other, kind FROM relations WHERE head = ?1 UNION ALL"
            " SELECT head, kind FROM relations WHERE tail = ?1 AND head != ?1"
        )
        order = "vague, support DESC, degree DESC, other"
        page = (
            f"SELECT other, min({_IS_VAGUE}) AS vague, count(*) AS support,"
            f" {_DEGREE.format('other') if by_degree else 0} AS degree FROM ({touching})"
            f" GROUP BY other ORDER BY {order} LIMIT ?2 OFFSET ?3"
        )
        best = (
            f"SELECT rowid FROM relations WHERE {_BETWEEN.format('other')}"
            f" ORDER BY {_IS_VAGUE}, head, tail, description LIMIT 1"
        )
        sql = (
            f"SELECT other, kind, support, description FROM ({page})"
            f" JOIN relations ON relations.rowid = ({best}) ORDER BY {order}"
        )
        return self._db.rows(sql, entity, most, start)

    def works_of(self, entity: str, most: int, *, in_prose: bool) -> list[str]:
        """The keys of some works whose fields name it, or else whose descriptions do."""
        works = "SELECT DISTINCT head FROM relations WHERE tail = ? AND head GLOB 'work:*'"
        return self._db.column(f"{works} AND ({_IS_VAGUE}) = ? LIMIT ?", entity, in_prose, most)

    def relations(self, entities: Iterable[str] | None = None) -> list[Relation]:
        """All relations, or those that touch one of the given entities."""
        sql = "SELECT head, tail, passage, kind, description FROM relations"
        if entities is None:
            return [Relation(*row) for row in self._db.rows(f"{sql} ORDER BY 1, 2, 5")]
        keys = listed(entities)
        sql += f" WHERE head IN {ANY_OF} OR tail IN {ANY_OF} ORDER BY 1, 2, 5"
        return [Relation(*row) for row in self._db.rows(sql, keys, keys)]

    def put(
        self,
        origin: Origin,
        mentions: Iterable[Mention],
        relations: Iterable[Relation],
        *,
        passages: Iterable[int],
    ) -> None:
        """Replace what one origin says about these passages."""
        said: list[tuple[str, Sequence[str], Iterable[Mention | Relation]]] = [
            ("mentions", Mention._fields, mentions),
            ("relations", Relation._fields, relations),
        ]
        ids = listed(passages)
        with self._db.amending() as sql:
            # Another writer may have removed a passage since it was read.
            alive = set(self._db.column(f"SELECT id FROM passages WHERE id IN {ANY_OF}", ids))
            for table, columns, rows in said:
                own = f"origin = '{origin}' AND passage IN {ANY_OF}"
                sql.execute(f"DELETE FROM {table} WHERE {own}", (ids,))
                sql.executemany(
                    f"INSERT OR IGNORE INTO {table} (origin, {', '.join(columns)})"
                    f" VALUES ('{origin}'{', ?' * len(columns)})",
                    [row for row in rows if row.passage in alive],
                )

    def is_imported(self, document: str) -> bool:
        own = "SELECT id FROM passages WHERE document = ?"
        sql = f"SELECT 1 FROM mentions WHERE passage IN ({own}) AND origin = 'import' LIMIT 1"
        return bool(self._db.value(sql, document))

    def imported(self) -> set[int]:
        """The passages of imported graphs."""
        own = "SELECT document FROM mentions JOIN passages ON id = passage WHERE origin = 'import'"
        return set(self._db.column(f"SELECT id FROM passages WHERE document IN ({own})"))

    def extracted(self, model: str) -> set[int]:
        """The passages that a model has read to the end."""
        return set(self._db.column("SELECT passage FROM extractions WHERE model = ?", model))

    def put_extraction(
        self, passage: int, model: str, mentions: list[Mention], relations: list[Relation]
    ) -> None:
        with self._db.transaction() as sql:
            self.put("model", mentions, relations, passages=[passage])
            sql.execute("DELETE FROM extractions WHERE passage = ?", (passage,))
            sql.execute(
                "INSERT INTO extractions SELECT id, ? FROM passages WHERE id = ?", (model, passage)
            )

    def extractions_of(self, owner: Owner, names: Iterable[str]) -> dict[str, list[Any]]:
        """What models have read out of these items or documents, by name, for `put_back`."""
        parts = ", ".join(
            f"(SELECT json_group_array(json_array({columns})) FROM {table} WHERE passage = p.id"
            + (")" if table == "extractions" else " AND origin = 'model')")
            for table, columns in _EXTRACTED.items()
        )
        rows = self._db.rows(
            f"SELECT {owner}, digest, {parts} FROM passages p WHERE {owner} IN {ANY_OF}"
            " AND EXISTS (SELECT 1 FROM extractions WHERE passage = p.id)",
            listed(names),
        )
        found: dict[str, list[Any]] = {}
        for name, digest, *tables in rows:
            found.setdefault(name, []).append([digest, *map(json.loads, tables)])
        return found

    def put_back(self, owner: Owner, name: str, extractions: Iterable[Any]) -> None:
        """On those passages whose words are the same again."""
        with self._db.transaction() as sql:
            for digest, *tables in extractions:
                for (table, columns), rows in zip(_EXTRACTED.items(), tables, strict=True):
                    marks = ", ".join("?" * len(columns.split(",")))
                    sql.executemany(
                        f"INSERT OR IGNORE INTO {table} (passage, {columns})"
                        f" SELECT id, {marks} FROM passages WHERE {owner} = ? AND digest = ?",
                        [(*row, name, digest) for row in rows],
                    )
