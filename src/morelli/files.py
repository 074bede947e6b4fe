"""Writing a user's file whole or not at all, and reading one with errors in the user's terms."""

import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from morelli.errors import InputError, MorelliError, UsageError, first_line


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only if the block ends well."""
    draft = path.with_name(f".{secrets.token_hex(4)}.part{path.suffix}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        _replace(draft, path)
    except OSError as error:
        raise InputError(f"Cannot write {path} ({first_line(error)}).") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _replace(draft: Path, path: Path) -> None:
    """Windows replaces no file that is open, and a reader or a virus scanner soon lets go."""
    if sys.platform != "win32":
        draft.replace(path)
        return
    for pause in (0, 0.05, 0.2, 0.75):
        time.sleep(pause)
        with suppress(PermissionError):
            draft.replace(path)
            return
    raise InputError(f"Cannot write {path}. If another program has it open, close it there.")


def write_atomically(path: Path, data: bytes) -> None:
    with drafting(path) as draft:
        draft.write_bytes(data)


@contextmanager
def reading(path: object, kind: str) -> Iterator[None]:
    """Decoders raise many kinds of error for one damaged file."""
    try:
        yield
    except MorelliError:
        raise
    except Exception as error:
        raise InputError(f"{path}: cannot be read as {kind} ({first_line(error)}).") from error


def check_suffix(path: Path, suffixes: tuple[str, ...]) -> None:
    if path.suffix.lower() not in suffixes:
        *others, last = suffixes
        choice = f"{', '.join(others)} or {last}" if others else last
        raise UsageError(f"Cannot write {path}. Give a name that ends in {choice}.")
