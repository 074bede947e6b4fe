"""`remove`: items and documents out, with everything that came from them."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from morelli.collection import Collection
from morelli.collection.provenance import Withdrawn
from morelli.curation.erasure import erase
from morelli.curation.erasure.traces import Erasure
from morelli.errors import InputError
from morelli.knowledge.graph.derivation import refresh_graph


@dataclass(frozen=True)
class RemoveReport:
    """The ids and the names of what `remove` took out."""

    items: list[str]
    documents: list[str]
    answers: int = 0  # kept ones that drew on them, and went too
    files: list[str] = field(default_factory=list)  # uploads deleted, and runs stripped
    additions: int = 0  # that can no longer be taken back
    texts: int = 0  # versions. As with the next three, those that drew on them
    comparisons: int = 0
    tours: int = 0
    checks: int = 0


def remove(collection: Collection, *names: str | Path, history: bool = False) -> RemoveReport:
    """Remove items by id and documents by name or path. If one is unknown, none is removed.

    No `undo` brings them back. The collection's own copies of their files go too, but no file
    outside its folder is touched. With `history`, every earlier state that `undo` has kept goes.
    """
    # An interrupted removal left its names, so that the same command may finish it.
    begun = json.loads(collection.setting("removing") or "{}")
    found: dict[str, tuple[str, str]] = {}
    with collection.database.transaction():
        for name in map(str, names):
            if (item_id := collection.items.id_of(name)) in collection.items:
                found[name] = "item", item_id
            else:
                found[name] = begun.get(name) or ("document", _document(collection, name))
        items, documents = (
            list(dict.fromkeys(name for kind, name in found.values() if kind == wanted))
            for wanted in ("item", "document")
        )
        files = map(collection.documents.sha256, documents)
        Erasure.of(collection.items.among(items).values(), files).schedule(collection)
        collection.set("removing", json.dumps(found))
        gone = collection.answers.forget(items, documents)
        collection.runs.strip(Withdrawn(set(items), set(documents)))
        collection.history.forget(items, documents)
        additions = collection.history.clear() if history else 0
        for item_id in items:
            collection.links.forget(item_id)
            collection.items.remove(item_id)
        for source in documents:
            collection.documents.remove(source)
    refresh_graph(collection)
    changed = erase(collection)
    collection.unset("removing")
    return RemoveReport(items, documents, files=changed, additions=additions, **gone)


def _document(collection: Collection, name: str) -> str:
    private = collection.documents.private()
    if collection.documents.get(name) or name in private.values():
        return name
    where = str(Path(name).expanduser().resolve())
    if where in private:
        return private[where]
    matches = collection.documents.named(name)
    if len(matches) > 1:
        raise InputError(f"{name!r} could be {' or '.join(matches)}. Nothing was removed.")
    if not matches:
        raise InputError(
            f"{collection.path} has no item or document {name!r}. Nothing was removed."
        )
    return matches[0]
