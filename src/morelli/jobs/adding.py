"""`add`: files in, with a report of what became of each."""

import hashlib
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from morelli.batch import batches, track
from morelli.collection import Collection, Item, View
from morelli.errors import InputError, first_line
from morelli.images import WorkingCopy, read_image
from morelli.ingest import Entry, Found, Skipped, find, read_document, unify_labels
from morelli.knowledge.derive import mark_stale, refresh_graph
from morelli.knowledge.records import record_passages
from morelli.knowledge.vectors import embed_collection, image_encoder_of, text_encoder_of
from morelli.models.encoders import text_encoder

log = logging.getLogger(__name__)

ITEMS_PER_TRANSACTION = 32


@dataclass(frozen=True)
class AddReport:
    """Counts are of items and documents together."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    items: int = 0
    documents: int = 0
    without_image: list[Skipped] = field(default_factory=list)  # loaded all the same


def add(
    collection: Collection,
    *sources: str | Path,
    kind: str | None = None,
    columns: Mapping[str, str] | None = None,
    embed: bool = True,
    image_encoder: str | None = None,
    text_encoder: str | None = None,
) -> AddReport:
    """Add images, tables, documents and folders of them. Only what changed is written.

    `kind` is `items` or `documents`, where suffixes should not decide. `columns` maps `id`,
    `image`, `image.VIEW`, `label`, `description` or `document` to a table's column. Without
    `embed`, vectors are computed when first needed. The collection remembers the encoders.
    """
    found = find(sources, kind=kind, mapping=columns, exclude=collection.path)
    encoders = _check_encoders(collection, found, embed, image_encoder, text_encoder)
    skipped, without_image = list(found.skipped), list[Skipped]()
    entries = unify_labels(found.entries, collection.items.classes())
    by_id = _add_items(collection, entries, skipped, without_image)
    documents, relinked = _add_documents(collection, found, skipped)
    by_id |= {item_id: "updated" for item_id in relinked if by_id[item_id] == "unchanged"}
    items = Counter(by_id.values())
    outcomes = items + documents
    if outcomes.total():
        for key, name in encoders.items():
            collection.set(key, name)
        refresh_graph(collection)
        if outcomes["updated"]:
            collection.sweep()
        if embed:
            embed_collection(collection)
    return AddReport(
        outcomes["added"],
        outcomes["updated"],
        outcomes["unchanged"],
        skipped,
        items.total(),
        documents.total(),
        without_image,
    )


def _check_encoders(
    collection: Collection, found: Found, embed: bool, image: str | None, text: str | None
) -> dict[str, str]:
    """Fail before anything is written if an encoder cannot be had. Returns the new settings."""
    settings = {}
    if image:
        settings["image_encoder"] = image_encoder_of(collection, image).load()
    elif embed and any(path.is_file() for e in found.entries for path in e.images.values()):
        image_encoder_of(collection)
    if text:
        settings["text_encoder"] = text_encoder(text).load()
    elif embed and (found.documents or any(e.description or e.metadata for e in found.entries)):
        text_encoder_of(collection)
    return settings


def _add_items(
    collection: Collection,
    entries: Sequence[Entry],
    skipped: list[Skipped],
    without_image: list[Skipped],
) -> dict[str, str]:
    outcomes = {}
    for batch in batches(track(entries, "Reading items", len(entries)), ITEMS_PER_TRANSACTION):
        changed: list[tuple[Item, dict[str, WorkingCopy]]] = []
        for entry in batch:
            entry, old = _counterpart(collection, entry)
            views, copies, failures = _read_views(entry, old)
            if entry.lone and failures:
                skipped += failures
                continue
            without_image += failures
            item = _merge(entry, old, views)
            outcomes[item.id] = (
                "added" if old is None else "unchanged" if _same(item, old) else "updated"
            )
            if item != old:
                changed.append((item, copies))
        if changed:
            with collection.database.transaction():
                mark_stale(collection)
                for item, copies in changed:
                    collection.items.put(item, record_passages(item), copies)
    return outcomes


def _same(item: Item, old: Item) -> bool:
    """Wherever their originals now lie."""
    first, second = (
        replace(i, views=tuple(replace(v, path="") for v in i.views)) for i in (item, old)
    )
    return first == second


def _counterpart(collection: Collection, entry: Entry) -> tuple[Entry, Item | None]:
    """The stored item that an entry updates. A different file of the same name is a new item."""
    old = collection.items.get(entry.id)
    if entry.lone and old and old.views:
        file = entry.images["image"]
        if _are_namesakes(file, old.views[0]):
            entry = replace(entry, id=file.as_posix())
            log.info("%s: the id %r is taken, so its path is its id.", file, old.id)
            return entry, collection.items.get(entry.id)
    return entry, old


def _are_namesakes(file: Path, stored: View) -> bool:
    """Two different files, rather than one that was edited in place, moved or copied."""
    try:
        return str(file.resolve()) != stored.path and _sha256(file) != stored.sha256
    except OSError:
        return False


def _merge(entry: Entry, old: Item | None, views: tuple[View, ...]) -> Item:
    """A table's row replaces the record; a lone image replaces only its own view."""
    if old and entry.lone:
        return replace(old, views=views + old.views[1:], label=entry.label or old.label)
    views = views or (old.views if old else ())
    return Item(entry.id, entry.label, entry.description, entry.metadata, views, entry.source)


def _read_views(
    entry: Entry, old: Item | None
) -> tuple[tuple[View, ...], dict[str, WorkingCopy], list[Skipped]]:
    known = {view.name: view for view in old.views} if old else {}
    views, copies, failures = [], {}, []
    for name, path in entry.images.items():
        try:
            sha256 = _sha256(path)
            if name in known and known[name].sha256 == sha256:
                moved = not Path(known[name].path).exists()
                views.append(
                    replace(known[name], path=str(path.resolve())) if moved else known[name]
                )
                continue
            copy = read_image(path)
        except (InputError, OSError) as error:
            if name in known:  # the working copy outlives its original
                views.append(known[name])
            if entry.lone or name not in known or path.exists():
                reason = f"{first_line(error)}." if isinstance(error, OSError) else error
                failures.append(Skipped.because(path, reason))
            continue
        copies[copy.digest] = copy
        views.append(View(name, str(path.resolve()), sha256, copy.digest))
    return tuple(views), copies, failures


def _add_documents(
    collection: Collection, found: Found, skipped: list[Skipped]
) -> tuple[Counter[str], set[str]]:
    """The documents' outcomes, and the items whose links changed."""
    linked = (path for entry in found.entries for path in entry.documents or ())
    paths = list(dict.fromkeys(path.resolve() for path in (*found.documents, *linked)))
    names = {Path(document.path): document.source for document in collection.documents}
    outcomes: Counter[str] = Counter()
    for path in track(paths, "Reading documents", len(paths)):
        try:
            document, passages = read_document(path, path.name)
        except InputError as error:
            skipped.append(Skipped.because(path, error))
            continue
        names[path] = collection.documents.free_name(path, document.digest)
        old = collection.documents.get(names[path])
        same = old is not None and old.digest == document.digest
        outcomes["added" if old is None else "unchanged" if same else "updated"] += 1
        if not old or not same or not Path(old.path).exists():  # or it has moved
            with collection.database.transaction():
                mark_stale(collection)
                collection.documents.put(replace(document, source=names[path]), passages)
    relinked = set()
    for entry in (entry for entry in found.entries if entry.documents is not None):
        sources = {names.get(path.resolve(), "") for path in entry.documents or ()} - {""}
        if collection.documents.relink(entry.id, sources):
            relinked.add(entry.id)
    return outcomes, relinked


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
