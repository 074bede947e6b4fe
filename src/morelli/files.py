"""Writing a user's file whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path

from morelli.errors import InputError, first_line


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
