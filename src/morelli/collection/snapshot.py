"""The part of a collection that a worker on another machine needs, as bytes. Nothing private."""

import weakref
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory, mkdtemp

from morelli.collection.collection import Collection
from morelli.collection.database import listed
from morelli.collection.folder import FILE
from morelli.collection.privacy import PRIVATE
from morelli.collection.records import FILE_OF
from morelli.collection.splits import is_held_out

Snapshot = dict[str, bytes]  # files, by their path in the folder
_SETTINGS = (
    "settings SELECT * FROM whole.settings WHERE key NOT IN ('reading', 'group', 'fields', 'salt')"
)
_VIEWS = (
    f"views SELECT item, position, name, iif((SELECT instr(private, name || '{FILE_OF}')"
    f" FROM whole.items WHERE id = item), '{PRIVATE}', path), sha256, copy, part FROM whole.views"
)
_LABELLED = (
    _SETTINGS,
    "items SELECT id, label, NULL, '{}', source, '{}', ra, dec, listed, '{}'"
    " FROM whole.items WHERE label NOT NULL AND id NOT IN (SELECT id FROM temp.held_out)",
    f"{_VIEWS} WHERE position = 0 AND item IN (SELECT id FROM main.items)",
    "copies SELECT * FROM whole.copies WHERE digest IN (SELECT copy FROM main.views)",
    "vectors SELECT * FROM whole.vectors WHERE digest IN (SELECT copy FROM main.views)",
)
_WORDS = (
    _SETTINGS,
    "items SELECT id, label, description, metadata, source, '{}', ra, dec, listed,"
    " origins FROM whole.items",
    _VIEWS,
    "copies SELECT digest, format, x'' FROM whole.copies",
    *(
        f"{table} SELECT * FROM whole.{table}"
        for table in (
            *("documents", "links", "passages", "mentions", "relations", "vectors"),
            *("corrected_links", "link_sources", "link_paragraphs", "link_names"),
        )
    ),
)


def packed(collection: Collection, *, words: bool, diagram: Path | None = None) -> Snapshot:
    """With `words`, all text and vectors but no pixels; else labelled images and tuned models."""
    tests = [] if words else [item.id for item in collection.items if is_held_out(item)]
    with TemporaryDirectory() as folder:
        with Collection(folder) as part:
            part.unset("fields")  # so that the worker derives them
            part.unset("links")  # the whole's setting comes with its links
            part.database.rows("PRAGMA foreign_keys = OFF")
            part.database.rows("ATTACH ? AS whole", str(collection.database.path))
            part.database.rows(
                "CREATE TEMP TABLE held_out AS SELECT value AS id FROM json_each(?)", listed(tests)
            )
            part.database.rows("BEGIN")  # which only reads from the whole
            for rows in _WORDS if words else _LABELLED:
                part.database.rows(f"INSERT INTO main.{rows}")
            part.database.rows("COMMIT")
            part.database.rows("DETACH whole")
            for digest in () if words else list(part.copies.shown()):
                if collection.copies.hides_position(digest):
                    part.copies.put_trimmed(digest, collection.copies[digest])
        files = {FILE: Path(folder, FILE).read_bytes()}
    files |= {f"diagram{diagram.suffix}": diagram.read_bytes()} if diagram else {}
    tuned = [] if words else collection.path.glob("tuned/[!.]*/*")
    return files | {
        file.relative_to(collection.path).as_posix(): file.read_bytes() for file in tuned
    }


def temporary_collection(domain: str | Path | None = None) -> Collection:
    """A new one, whose folder goes when it does."""
    collection = Collection(mkdtemp(prefix="morelli-"), domain)
    collection.is_temporary = True
    weakref.finalize(collection, rmtree, collection.path, ignore_errors=True)
    return collection


def unpacked(snapshot: Snapshot) -> Collection:
    """In a folder of its own, which goes when the collection does."""
    folder = Path(mkdtemp(prefix="morelli-"))
    for name, data in snapshot.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    collection = Collection(folder, create=False)
    weakref.finalize(collection, rmtree, folder, ignore_errors=True)
    return collection
