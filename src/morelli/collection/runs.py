"""The record of each batch job, and its results as they come."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from morelli.collection.database import ANY_OF, NOW, StorePart, listed
from morelli.collection.privacy import are_public
from morelli.collection.provenance import MORE_CAUSES, Withdrawn
from morelli.hashing import digest

WORDLESS = ("classify", "audit")  # jobs whose results quote no record and no document
ASKING = "ask"  # the job whose results are answers
_EVERY_RESULT = "(SELECT * FROM results UNION ALL SELECT * FROM withheld_results) AS result"


@dataclass(frozen=True)
class Run:
    """One batch job with one set of settings and inputs."""

    id: int
    job: str
    settings: dict[
        str, Any
    ]  # all that its results depend on but the images, and any `inputs` by name
    # running, done, stopped, withheld, stripped; from the web app also cancelled, failed, partial
    status: str
    started: str
    updated: str
    results: int

    @property
    def inputs(self) -> list[str]:
        """The names of its sources and mosaics."""
        return [name for names in self.settings.get("inputs", {}).values() for name in names]


@dataclass(frozen=True)
class StoredResult:
    """One item's result in a run."""

    key: str  # digest of all that it depends on
    name: str
    image: str  # digest of the working copy
    value: Any


class Runs(StorePart):
    """The tables of runs and results."""

    def all(self) -> list[Run]:
        """The latest first."""
        rows = self._db.rows(
            "SELECT id, job, settings, status, started, updated, (SELECT count(*) FROM results"
            " WHERE run = id) FROM runs ORDER BY updated DESC, id DESC"
        )
        return [Run(row[0], row[1], json.loads(row[2]), *row[3:]) for row in rows]

    def begin(self, job: str, settings: Mapping[str, Any], key: str | None = None) -> int:
        """A job with the key of an earlier one continues it. By default that is its settings."""
        with self._db.transaction() as sql:
            (number,) = sql.execute(
                f"INSERT INTO runs VALUES (NULL, ?, ?, ?, 'running', {NOW}, {NOW})"
                f" ON CONFLICT (key) DO UPDATE SET status = 'running', updated = {NOW}"
                " RETURNING id",
                (key or digest(job, settings), job, json.dumps(settings)),
            ).fetchall()[0]
            return int(number)

    def number(self, key: str) -> int | None:
        sql = "SELECT id FROM runs WHERE key = ?"
        return next(iter(self._db.column(sql, key)), None)

    def end(self, run: int, status: str) -> None:
        self._db.write(f"UPDATE runs SET status = ?, updated = {NOW} WHERE id = ?", status, run)

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """From whichever run has them."""
        rows = self._db.rows(f"SELECT key, value FROM results WHERE key IN {ANY_OF}", listed(keys))
        return {key: json.loads(value) for key, value in rows}

    def put(self, run: int, results: Iterable[StoredResult]) -> None:
        with self._db.transaction() as sql:
            sql.execute(f"UPDATE runs SET updated = {NOW} WHERE id = ?", (run,))
            sql.executemany(
                "INSERT OR IGNORE INTO results SELECT ?, id, ?, ?, ? FROM runs WHERE id = ?",
                [(r.key, r.name, r.image, json.dumps(r.value), run) for r in results],
            )

    def results(self, run: int) -> list[StoredResult]:
        sql = "SELECT key, name, image, value FROM results WHERE run = ? ORDER BY rowid"
        return [
            StoredResult(k, n, i, json.loads(value)) for k, n, i, value in self._db.rows(sql, run)
        ]

    def forget(self, run: int) -> bool:
        return bool(self._db.write("DELETE FROM runs WHERE id = ?", run).rowcount)

    def drawing_on(self, withdrawn: Withdrawn) -> dict[int, dict[str, set[str]]]:
        """By run and by key, the results that may speak of what is withdrawn, with their causes."""
        found = {run.id: self._drawing_on(run, withdrawn) for run in self.all()}
        return {run: results for run, results in found.items() if results}

    def strip(self, withdrawn: Withdrawn) -> None:
        """Delete the results that drew on what is removed. Started again, a run does them anew."""
        with self._db.transaction() as sql:
            for run, keys in self.drawing_on(withdrawn).items():
                for table in ("results", "withheld_results"):
                    own = f"{table} WHERE key IN {ANY_OF} AND run = ?"
                    sql.execute(f"DELETE FROM {own}", (listed(keys), run))
                for table in ("runs", "withheld_runs"):
                    sql.execute(f"UPDATE {table} SET status = 'stripped' WHERE id = ?", (run,))

    def withhold(self, withdrawn: Withdrawn) -> None:
        """Set apart the results that drew on what is now private. Their runs stay listed."""
        with self._db.transaction() as sql:
            for run, results in self.drawing_on(withdrawn).items():
                causes, documents = set[str]().union(*results.values()), withdrawn.documents
                sql.execute(
                    "INSERT INTO withheld_runs SELECT id, settings, status, ?1, ?2 FROM runs"
                    f" WHERE id = ?3 {MORE_CAUSES}",
                    (listed(causes - documents), bool(causes & documents), run),
                )
                own = f"FROM results WHERE key IN {ANY_OF} AND run = ?"
                keys = (listed(results), run)
                sql.execute(f"INSERT OR REPLACE INTO withheld_results SELECT * {own}", keys)
                sql.execute(f"DELETE {own}", keys)
                sql.execute("UPDATE runs SET status = 'withheld' WHERE id = ?", (run,))
            if withdrawn.label_columns:
                sql.execute("UPDATE runs SET settings = json_remove(settings, '$.classes')")

    def forget_document(self, runs: Iterable[int]) -> None:
        """These are no longer withheld for a document, unless `withhold` says so again."""
        sql = f"UPDATE withheld_runs SET has_document = 0 WHERE id IN {ANY_OF}"
        self._db.write(sql, listed(runs))

    def release(self, private: Sequence[str]) -> None:
        """Make whole the runs that drew on none of the columns that are still `private`."""
        with self._db.transaction() as sql:
            for run, settings, status, columns in self._db.rows(
                "SELECT id, settings, status, columns FROM withheld_runs WHERE NOT has_document"
            ):
                if are_public(json.loads(columns), private):
                    sql.execute(
                        "INSERT OR IGNORE INTO results"
                        " SELECT * FROM withheld_results WHERE run = ? ORDER BY rowid",
                        (run,),
                    )
                    sql.execute(
                        "UPDATE runs SET settings = ?, status = iif(status = 'withheld', ?, status)"
                        " WHERE id = ?",
                        (settings, status, run),
                    )
                    sql.execute("DELETE FROM withheld_runs WHERE id = ?", (run,))

    def forget_words(self) -> None:
        """Those whose results do not say what they drew on, and answers on items that are gone."""
        item = "json_extract(value, '$.answer.item')"
        with self._db.transaction() as sql:
            sql.execute(
                f"DELETE FROM runs WHERE job NOT IN {ANY_OF}"
                " AND id NOT IN (SELECT id FROM withheld_runs)",
                (listed((*WORDLESS, ASKING)),),
            )
            for table in ("results", "withheld_results"):
                sql.execute(
                    f"DELETE FROM {table} WHERE run IN (SELECT id FROM runs WHERE job = ?)"
                    f" AND {item} NOT NULL AND {item} NOT IN (SELECT id FROM items)",
                    (ASKING,),
                )

    def _drawing_on(self, run: Run, withdrawn: Withdrawn) -> dict[str, set[str]]:
        own = f"FROM {_EVERY_RESULT} WHERE run = ?"
        if run.job == ASKING:
            rows = self._db.rows(f"SELECT key, json_extract(value, '$.answer') {own}", run.id)
            answers = ((key, json.loads(text)) for key, text in rows)
            found = {key: withdrawn.drawn_on(one.get("item"), one) for key, one in answers}
            return {key: causes for key, causes in found.items() if causes}
        if run.job in WORDLESS and not withdrawn.label_columns:
            causes, ids = set(withdrawn.items), listed(withdrawn.items)
            naming = f"SELECT 1 FROM json_tree(result.value) WHERE atom IN {ANY_OF}"
            sql = f"SELECT key {own} AND (name IN {ANY_OF} OR EXISTS ({naming}))"
            rows = self._db.rows(sql, run.id, ids, ids) if causes else ()
            return {key: causes for (key,) in rows}
        causes = set(withdrawn.label_columns)
        if run.job not in WORDLESS:  # its results do not say what they drew on
            causes.update(withdrawn.items, withdrawn.documents, *withdrawn.values.values())
        return {key: causes for (key,) in self._db.rows(f"SELECT key {own}", run.id) if causes}
