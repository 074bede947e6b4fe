"""A collection: the folder, its settings, and the way to each part of the store."""

from __future__ import annotations

import json
import shutil
import threading
import tomllib
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any, Self, TypeVar

from morelli.collection.answers import Answers
from morelli.collection.cache import DiskCache
from morelli.collection.copies import Copies
from morelli.collection.corrections import Corrections
from morelli.collection.database import Database, listed
from morelli.collection.database_file import (
    check_present,
    create_database,
    is_present,
    sqlite_version,
    traces,
)
from morelli.collection.derivation import Derivation
from morelli.collection.documents import Documents
from morelli.collection.folder import FILE
from morelli.collection.graph import Graph
from morelli.collection.history import HELD_COPIES, History
from morelli.collection.items import UNPLACING, Items
from morelli.collection.links import Links
from morelli.collection.listings import LISTED_COPIES, Listings, Tables
from morelli.collection.lookup import Lookup
from morelli.collection.passages import Passages
from morelli.collection.privacy import is_position_private
from morelli.collection.private_positions import set_positions_apart
from morelli.collection.records import Info, Item
from morelli.collection.runs import Runs
from morelli.collection.tags import Tags
from morelli.collection.texts import ItemTexts
from morelli.collection.vectors import Vectors
from morelli.collection.withheld_files import WithheldFiles
from morelli.errors import InputError
from morelli.fields import Vocabulary
from morelli.fields.understanding import EDITION
from morelli.hashing import digest
from morelli.images import render
from morelli.linking import RULES

if TYPE_CHECKING:
    from PIL.Image import Image

    from morelli.domains import Domain

WASTE = 0.01  # the share of the items that may be replaced before the store is swept
_TEXT_INDEXES = (
    "passage_words",
    "text_words",
    "fields_words",
    "graph_words",
    "link_keys",
    "link_asked",
)
_WORK_OF_PEOPLE = {
    "corrections": "true",
    "answers": "kind != 'text'",
    "answer_works": "true",
    "texts": "(turn OR NOT by_model)",
    "corrected_links": "true",
    "withheld_links": "linked NOT NULL",
    "tags": "status != 'suggested'",
}
T = TypeVar("T")


class Collection:
    """Images, their records and the documents about them.

    Opens the collection in the folder `path`, and makes it if it is new and `create` is true.
    `domain` is `art`, `radio`, `general` or a TOML file; the collection remembers it.
    For a `dry_run`, opening changes nothing: nothing is made, and a collection of an older format
    or of another domain is read through a temporary copy.
    """

    def __init__(
        self,
        path: str | Path,
        domain: str | Path | None = None,
        *,
        create: bool = True,
        dry_run: bool = False,
    ) -> None:
        self.path = Path(path).expanduser()
        self.cache = self.path / "cache"  # may be deleted at any time
        self.is_temporary = False  # made for one job, so that its runs cannot be looked up later
        source = None
        if domain is not None:
            from morelli.domains import domain_source

            source = domain_source(domain)
        sqlite_version()
        if dry_run or not create:
            check_present(self.path)
        elif not is_present(self.path):
            create_database(self.path)
        self.database = Database(self.path / FILE)
        self.items = Items(self.database, lambda: self.vocabulary)
        self.listings = Listings(self.database)
        self.tables = Tables(self.database)
        self.copies = Copies(self.database)
        self.corrections = Corrections(self.database)
        self.documents = Documents(self.database)
        self.passages = Passages(self.database)
        self.links = Links(
            self.database, self.items, lambda: (self.domain.subject, *self.domain.ask.synonyms)
        )
        self.graph = Graph(self.database)
        self.vectors = Vectors(self.database)
        self.runs = Runs(self.database)
        self.answers = Answers(self.database)
        self.texts = ItemTexts(self.database, self.items, self.answers)
        self.withheld_files = WithheldFiles(self.database)
        self.tags = Tags(self.database)
        self.derivation = Derivation(self.database)
        self.history = History(self.database)
        self._deriving: dict[object, threading.RLock] = {}
        self._derived: dict[object, tuple[object, Any]] = {}

        def derive() -> None:
            self._understand()
            if self.setting(UNPLACING):
                self.set_positions_apart()
            if source is not None:
                self.set_domain(source)

        self.database.bring_up_to_date(derive, dry_run=dry_run)
        self.lookup = Lookup(self.database)
        if dry_run and self.database.is_copy:
            self._move_cache_aside()

    @staticmethod
    def exists(path: str | Path) -> bool:
        """Whether the folder holds a collection, even one that is damaged and cannot be opened."""
        folder = Path(path).expanduser()
        return (folder / FILE).is_file() or bool(traces(folder))

    @property
    def domain(self) -> Domain:
        """With any FITS scaling that `add` was given."""
        return _domain(self.setting("domain") or "general", self.setting("scaling") or "{}")

    @property
    def vocabulary(self) -> Vocabulary:
        """The domain's own words for columns and makers."""
        return _vocabulary(self.setting("domain") or "general")

    def set_domain(self, source: str) -> None:
        """`source` is what `domain_source` gives. The records are read again in its words."""
        if self.setting("domain") != source:
            with self.database.transaction():
                self.set("domain", source)
                self._understand()

    def setting(self, key: str) -> str | None:
        value: str | None = self.database.value("SELECT value FROM settings WHERE key = ?", key)
        return value

    def set(self, key: str, value: str) -> None:
        if self.setting(key) != value:
            self.database.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value)

    def unset(self, key: str) -> None:
        if self.setting(key) is not None:
            self.database.write("DELETE FROM settings WHERE key = ?", key)

    def info(self) -> Info:
        """Counts of the items, labels, documents, passages and the graph."""
        classes = self.items.classes()
        entities, relations = self.graph.size()
        domain = self.setting("domain") or "general"
        return Info(
            items=len(self.items),
            labelled=sum(classes.values()),
            documents=len(self.documents),
            passages=len(self.passages),
            entities=entities,
            relations=relations,
            classes=classes,
            domain=tomllib.loads(domain)["name"] if "=" in domain else domain,
            format=self.database.value("PRAGMA user_version"),
        )

    def image(self, item: Item | str, view: str | None = None) -> Image:
        """An item's default or named view, as the models see it."""
        item = self.items[item] if isinstance(item, str) else item
        chosen = next((v for v in item.views if view in (None, v.name)), None)
        if chosen is None:
            names = ", ".join(v.name for v in item.views)
            problem = f"no view {view!r}; it has {names}" if names else "no image"
            raise InputError(f"Item {item.id!r} has {problem}.")
        return render(self.copies[chosen.copy], self.domain.fits)

    def worked_on(self, ids: Iterable[str]) -> list[str]:
        """Those that a person has labelled, asked or written about, tagged or linked."""
        work = " OR ".join(
            f"EXISTS (SELECT 1 FROM {table} WHERE item = value AND {condition})"
            for table, condition in _WORK_OF_PEOPLE.items()
        )
        return self.database.column(f"SELECT value FROM json_each(?) WHERE {work}", listed(ids))

    def protect(self, *files: Path | None) -> None:
        """Call before writing a file, to refuse one that the collection was made from."""
        tables = {table.path for table in self.tables.in_use() if table.kind != "export"}
        for file in filter(None, files):
            path = file.expanduser().resolve()
            known = str(path) in tables or self.items.owner(str(path)) or self.documents.at(path)
            if known and path.exists():
                raise InputError(f"{file} is one of the sources, which are never changed.")

    @property
    def text_cache(self) -> Path:
        """The part of the cache that can hold words from records and documents."""
        return self.cache / "text"

    def model_caches(self, *, words: bool) -> tuple[DiskCache, DiskCache]:
        """Where a VLM keeps its replies and its vision features. Labels hold no such `words`."""
        replies = self.text_cache / "replies.sqlite" if words else self.cache / "labels.sqlite"
        return DiskCache(replies), DiskCache(self.cache / "features.sqlite")

    def derived(self, key: object, build: Callable[[], T]) -> T:
        """A value computed from the store, kept in memory until the store changes."""
        with self._deriving.setdefault(key, threading.RLock()):
            content = self.content()  # before it is built, so that a change meanwhile is noticed
            if key not in self._derived or self._derived[key][0] != content:
                self._derived[key] = (content, build())
            result: T = self._derived[key][1]
            return result

    def content(self) -> tuple[tuple[str, str], ...]:
        """Differs whenever items, documents, the graph or what encodes them have changed."""
        keys = "'edition', 'graph', 'domain', 'scaling', 'image_encoder', 'text_encoder'"
        sql = f"SELECT key, value FROM settings WHERE key IN ({keys}) ORDER BY key"
        return tuple(self.database.rows(sql))

    def renamed_classes(self) -> dict[str, str]:
        """The present names of former classes."""
        return dict(json.loads(self.setting("renamed") or "{}"))

    def set_private_columns(self, names: list[str]) -> None:
        """Call in the transaction that moves their values."""
        reading = json.loads(self.setting("reading") or "{}")
        self.set("reading", json.dumps(reading | {"private": names}))

    def hides_positions(self) -> bool:
        """Whether any column that may give a position is private. It reads no item."""
        private = self.items.private_columns()
        tables = (table.columns for table in (self.tables.all() if private else ()))
        return any(is_position_private(columns, private, private) for columns in ({}, *tables))

    def set_positions_apart(self) -> None:
        """Call once a column has been made private, or the setting `UNPLACING` asks for it."""
        set_positions_apart(self.database, self.items)

    def mark_unswept(self) -> None:
        """Call in the transaction that removes or replaces, so that a later job will finish."""
        self.set("unswept", "yes")

    def sweep(self) -> None:
        """Erase every trace of what has been removed, or replaced and is past undoing.

        It goes through the whole store, so replacements wait until they are a share of that.
        """
        replaced = int(self.setting("replaced") or 0)
        if not (self.setting("unswept") or (replaced and replaced >= WASTE * len(self.items))):
            return
        with self.database.transaction() as sql:
            wanted = f"SELECT copy FROM views UNION ALL {LISTED_COPIES} UNION ALL {HELD_COPIES}"
            sql.execute(f"DELETE FROM copies WHERE digest NOT IN ({wanted})")
            sql.execute(
                "DELETE FROM vectors WHERE digest NOT IN"
                " (SELECT copy FROM views UNION ALL SELECT digest FROM passages)"
            )
            for index in _TEXT_INDEXES:
                sql.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
            self.runs.forget_words()
            shutil.rmtree(self.text_cache, ignore_errors=True)
            self.unset("unswept")
            self.unset("replaced")

    def close(self) -> None:
        """Release the database. A `with` block does this by itself."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Collection({str(self.path)!r})"

    def _move_cache_aside(self) -> None:
        """Using a cache migrates it. The replies come along, as they tell which calls are saved."""
        own, self.cache = self.cache, Path(mkdtemp(prefix="morelli-"))
        weakref.finalize(self, shutil.rmtree, self.cache, ignore_errors=True)
        self.text_cache.mkdir()
        for words in (True, False):
            replies = self.model_caches(words=words)[0].file
            with suppress(OSError):
                shutil.copyfile(own / replies.relative_to(self.cache), replies)

    def _understand(self) -> None:
        """Derive every record's fields and all links, if the rules or the domain have changed."""
        state = digest(EDITION, RULES, self.setting("domain") or "general")
        if self.setting("fields") != state:
            with self.database.transaction():
                self.items.understand_all()
                self.set("fields", state)
        if self.setting("links") != state:
            self.links.start_again()
            self.links.refresh()
            self.set("links", state)


@lru_cache(maxsize=8)
def _domain(source: str, scaling: str) -> Domain:
    from morelli.domains import load_domain

    return load_domain(source).scaled(json.loads(scaling))


@lru_cache(maxsize=8)
def _vocabulary(source: str) -> Vocabulary:
    return Vocabulary.of(_domain(source, "{}"))
