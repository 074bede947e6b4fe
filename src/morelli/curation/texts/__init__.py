"""Texts out of the collection, for review and for publication, and back from a review."""
