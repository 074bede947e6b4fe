"""The store: one SQLite file in a folder, beside disposable caches."""

from morelli.collection.collection import Collection
from morelli.collection.records import (
    TITLE_FIELDS,
    Document,
    Entity,
    Info,
    Item,
    Mention,
    Page,
    Passage,
    Relation,
    View,
    column_key,
    title_in,
)

__all__ = [
    "TITLE_FIELDS",
    "Collection",
    "Document",
    "Entity",
    "Info",
    "Item",
    "Mention",
    "Page",
    "Passage",
    "Relation",
    "View",
    "column_key",
    "title_in",
]
