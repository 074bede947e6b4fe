"""What a collection's folder holds, who has it open, and the exchange of its contents for others.

An exchange takes several moves. One rename decides it, and whoever comes next finishes it.
"""

import os
import shutil
import sys
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from morelli.errors import CollectionError, first_line

if TYPE_CHECKING:
    from filelock import BaseFileLock

FILE = "collection.sqlite"
JOURNAL = f"{FILE}-journal"
PRIVATE_NOTE = "private.json"
KEPT = ("tuned", "uploads", "reports")  # the folders that cannot be made again
_EXCHANGED = (FILE, JOURNAL, f"{FILE}-wal", f"{FILE}-shm", PRIVATE_NOTE, *KEPT, "cache")
_SHARING_VIOLATION = 32
_DRAFT, _DECIDED = ".restore-draft", ".restoring"


class FolderClaim:
    """A lock on a folder, until it is released or the process ends.

    On file systems without such locks, every claim is granted.
    """

    def __init__(self, folder: Path, *, alone: bool = False) -> None:
        """A shared claim waits for one that is `alone`, which waits for nothing."""
        self.is_granted = True
        opened = ExitStack()
        self.release = weakref.finalize(self, opened.close)
        if sys.platform == "win32":
            self.is_granted = not (alone and _is_open_on_windows(folder / FILE))
            return
        import fcntl

        try:
            descriptor = os.open(folder, os.O_RDONLY)
            opened.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
        except BlockingIOError:
            self.is_granted = False
        except OSError:
            pass

    def __enter__(self) -> "FolderClaim":
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()


def _is_open_on_windows(file: Path) -> bool:
    """There a file that any program has open cannot be renamed, not even to its own name."""
    try:
        file.rename(file)
    except OSError as error:
        return getattr(error, "winerror", None) == _SHARING_VIOLATION
    return False


def folder_lock(folder: Path) -> "BaseFileLock":
    """Held while the database's file is put in place."""
    from filelock import FileLock

    return FileLock(folder / f".{FILE}.lock")


@contextmanager
def exchanging(folder: Path) -> Iterator[Path]:
    """Call with the folder claimed alone. Fill the one that this gives, and `commit_exchange`."""
    with folder_lock(folder):
        _settle(folder)
        (folder / _DRAFT).mkdir(mode=0o700)
        (folder / _DRAFT / "new").mkdir()
        try:
            yield folder / _DRAFT / "new"
        finally:
            shutil.rmtree(folder / _DRAFT, ignore_errors=True)


def commit_exchange(folder: Path) -> Path | None:
    """Gives the folder in which the former contents are kept, if there were any."""
    (folder / _DRAFT / "old").mkdir()
    (folder / _DRAFT).rename(folder / _DECIDED)
    return _move(folder)


def is_being_exchanged(folder: Path) -> bool:
    return (folder / _DECIDED).is_dir()


def finish_exchange(folder: Path) -> None:
    """Waits for one that is under way. One that was killed is finished, or dropped if undecided."""
    if not (is_being_exchanged(folder) or (folder / _DRAFT).is_dir()):
        return
    try:
        with folder_lock(folder):
            _settle(folder)
    except OSError as error:
        if is_being_exchanged(folder):
            raise CollectionError(
                f"A restore of {folder} was interrupted, and cannot be finished "
                f"({first_line(error)}). Mend that, and run the command again."
            ) from error


def _settle(folder: Path) -> None:
    shutil.rmtree(folder / _DRAFT, ignore_errors=True)
    if is_being_exchanged(folder):
        _move(folder)


def _move(folder: Path) -> Path | None:
    """Can be begun again at any point."""
    new, coming, old = (folder / _DECIDED / name for name in ("new", "coming", "old"))
    if new.is_dir():
        for name in _EXCHANGED:
            with suppress(FileNotFoundError):
                (folder / name).rename(old / name)
        new.rename(coming)
    for name in _EXCHANGED:
        with suppress(FileNotFoundError):
            (coming / name).rename(folder / name)
    kept = _keep(old, folder.resolve()) if old.is_dir() and any(old.iterdir()) else None
    shutil.rmtree(folder / _DECIDED)
    return kept


def _keep(old: Path, folder: Path) -> Path:
    """Beside the collection, or inside it where that is a disk of its own or the only place."""
    with suppress(OSError):  # some file systems have no permissions
        old.chmod(folder.stat().st_mode | 0o700)
    try:
        return old.rename(_unused(folder.parent, f"{folder.name}-replaced"))
    except OSError:
        return old.rename(_unused(folder, "replaced"))


def _unused(parent: Path, stem: str) -> Path:
    places = (parent / f"{stem}-{number}" for number in count(1))
    return next(place for place in places if not os.path.lexists(place))
