"""A second file that a job writes beside the one that the user has named."""

from itertools import count
from pathlib import Path

from morelli.collection.cache import users_cache
from morelli.files import reading
from morelli.hashing import digest, file_sha256

WRITTEN = "companions.sqlite"


def companion_of(named: Path, kind: str, suffix: str) -> Path:
    """Such as `NAME.galaxies.fits`, or `NAME.galaxies-2.fits` if that would replace another file.

    It replaces only the former companion of the named file, and only if nobody has changed it.
    """
    endings = (f".{kind}{'' if number == 1 else -number}{suffix}" for number in count(1))
    return next(
        file
        for file in map(named.with_suffix, endings)
        if not (file.exists() or file.is_symlink())
        or (named.exists() and file.is_file() and users_cache(WRITTEN).get([_key(file)]))
    )


def note_companion(file: Path) -> None:
    """Once it is written."""
    users_cache(WRITTEN).put({_key(file): b""})


def _key(file: Path) -> str:
    with reading(file, "a file"):
        return digest(str(file.resolve()), file_sha256(file))
