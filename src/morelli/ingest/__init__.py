"""Tables, documents and folders, read into records."""

from morelli.ingest.documents import read_document, split_passages
from morelli.ingest.entries import Credit, Entry, Layout, Skipped, Url
from morelli.ingest.labels import unify_labels
from morelli.ingest.loading import Loader
from morelli.ingest.options import Reading
from morelli.ingest.sentences import split_sentences, without_footnotes
from morelli.ingest.sources import Found, find, scan
from morelli.ingest.text import read_text

__all__ = [
    "Credit",
    "Entry",
    "Found",
    "Layout",
    "Loader",
    "Reading",
    "Skipped",
    "Url",
    "find",
    "read_document",
    "read_text",
    "scan",
    "split_passages",
    "split_sentences",
    "unify_labels",
    "without_footnotes",
]
