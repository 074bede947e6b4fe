"""The transformers back end."""

from morelli.models.local.backend import LocalBackend

__all__ = ["LocalBackend"]
