"""The store: one SQLite file in a folder, beside disposable caches."""

from morelli.collection.collection import Collection
from morelli.collection.records import (
    Document,
    Entity,
    Info,
    Item,
    Mention,
    Passage,
    Relation,
    View,
)

__all__ = [
    "Collection",
    "Document",
    "Entity",
    "Info",
    "Item",
    "Mention",
    "Passage",
    "Relation",
    "View",
]
