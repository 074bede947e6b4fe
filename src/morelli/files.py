"""Writing a user's file: whole or not at all, and with text that stays text."""

import os
from contextlib import suppress
from pathlib import Path

from morelli.errors import InputError, UsageError, first_line


def write_atomically(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path} ({first_line(error)}).") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def check_suffix(path: Path, suffixes: tuple[str, ...]) -> None:
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"Cannot write {path}. Give a name that ends in {' or '.join(suffixes)}.")


def as_cell(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
