"""Tables, documents and folders, read into records."""

from morelli.ingest.documents import read_document, split_passages
from morelli.ingest.entries import Entry, Skipped
from morelli.ingest.sentences import split_sentences, without_footnotes
from morelli.ingest.sources import Found, find, unify_labels
from morelli.ingest.text import read_text

__all__ = [
    "Entry",
    "Found",
    "Skipped",
    "find",
    "read_document",
    "read_text",
    "split_passages",
    "split_sentences",
    "unify_labels",
    "without_footnotes",
]
