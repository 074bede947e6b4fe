"""Mapping work over many things, with progress."""

from morelli.batch.progress import batches, showing_progress, track

__all__ = ["batches", "showing_progress", "track"]
