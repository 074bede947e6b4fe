"""Files from a browser into one folder of `uploads`, from which no name can lead out."""

import re
import secrets
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from shutil import copyfileobj
from typing import Literal

from fastapi import UploadFile

from morelli.errors import InputError
from morelli.hashing import file_sha256
from morelli.images import is_image
from morelli.ingest.folders import CLUTTER, walk

_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|^(CON|PRN|AUX|NUL|COM\d|LPT\d) *(\.|$)', re.I)
OnClash = Literal["leave", "replace", "both"]
DEEPEST, LONGEST_NAME, LONGEST_PATH = 24, 200, 700  # folders, and bytes


@dataclass
class Receipt:
    """What became of the files of one request."""

    stored: int = 0
    clashes: list[str] = field(default_factory=list)  # another file already has the name
    refused: list[str] = field(default_factory=list)  # each with its reason


def receive(files: Sequence[UploadFile], folder: Path, on_clash: OnClash) -> Receipt:
    """A file that is there already counts as stored, so that a request may be repeated."""
    receipt = Receipt()
    for file in files:
        name = (file.filename or "").replace("%22", '"')  # as browsers send that character
        try:
            target = _place(name, folder)
            if target and _store(file, target, folder, on_clash):
                receipt.stored += 1
            elif target:
                receipt.clashes.append(name)
        except InputError as error:
            receipt.refused.append(f"{name[:LONGEST_NAME]!r}: {error}")
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            receipt.refused.append(f"{name!r}: a file and a folder cannot share a name.")
    return receipt


def names_in(folder: Path) -> list[str]:
    files = (file for file in walk(folder, None) if isinstance(file, Path))
    return [file.relative_to(folder).as_posix() for file in files]


def sources_in(folder: Path) -> list[Path]:
    """As `add` would be given them: a single folder stands for itself, since labels lie below."""
    tops = sorted({folder / name.partition("/")[0] for name in names_in(folder)})
    folders = [top for top in tops if top.is_dir()]
    named = [top for top in tops if top.is_file() and not is_image(top)]
    is_single = len(folders) == 1 and len(tops) == len(named) + 1
    return [*named, folders[0] if is_single else folder]


def _place(name: str, folder: Path) -> Path | None:
    """None for what operating systems leave lying about in folders."""
    parts = [part.rstrip(". ") for part in re.split(r"[/\\]", re.sub(r"^[A-Za-z]:[/\\]", "", name))]
    parts = list(filter(None, parts))
    sizes = [len(part.encode(errors="replace")) for part in parts]
    is_odd = not parts or re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", name)
    if is_odd or len(parts) > DEEPEST or max(sizes) > LONGEST_NAME or sum(sizes) > LONGEST_PATH:
        raise InputError("give it a shorter or more ordinary name.")
    if any(p.startswith((".", "~$", "collection.sqlite")) or p.lower() in CLUTTER for p in parts):
        return None
    if sys.platform == "win32" and any(map(_NOT_ON_WINDOWS.search, parts)):
        raise InputError("Windows allows no such name. Give it another.")
    target = folder.joinpath(*parts)
    if not target.resolve().is_relative_to(folder.resolve()):
        raise InputError("give it a more ordinary name.")
    return target


def _store(file: UploadFile, target: Path, folder: Path, on_clash: OnClash) -> bool:
    """Whole or not at all."""
    partial = folder / f".{secrets.token_hex(8)}"
    try:
        with partial.open("wb") as written:
            copyfileobj(file.file, written)
        if on_clash != "replace" and _is_taken(target, partial):
            if on_clash == "leave":
                return False
            others = (target.with_stem(f"{target.stem} ({number})") for number in count(2))
            target = next(other for other in others if not _is_taken(other, partial))
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.replace(target)
        return True
    finally:
        partial.unlink(missing_ok=True)


def _is_taken(target: Path, new: Path) -> bool:
    return target.is_file() and file_sha256(target) != file_sha256(new)
