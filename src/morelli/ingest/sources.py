"""From the files and folders that a user names to entries and documents."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from morelli.errors import InputError, UsageError, first_line
from morelli.images import image_stem, is_image
from morelli.ingest.columns import check_mapping, table_entries
from morelli.ingest.entries import Entry, Skipped

log = logging.getLogger(__name__)

TABLES = (".csv", ".tsv", ".tab")
DOCUMENTS = (".txt", ".md", ".markdown", ".text")
CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")


@dataclass
class Found:
    entries: list[Entry] = field(default_factory=list)
    documents: list[Path] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def find(
    sources: Sequence[str | Path],
    *,
    kind: str | None = None,
    mapping: Mapping[str, str] | None = None,
    exclude: Path | None = None,
) -> Found:
    """Read the tables and list the rest. `kind` is `items` or `documents`; else suffixes decide."""
    if kind not in (None, "items", "documents"):
        raise UsageError(f"Cannot add as {kind!r}. Choose items or documents.")
    check_mapping(mapping or {})
    paths = [Path(source).expanduser() for source in sources]
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")

    found = Found()
    images: list[tuple[Path, Path]] = []  # each with the folder that it was found under
    seen = set()
    for path in paths:
        for file in _walk(path, exclude, found.skipped) if path.is_dir() else [path]:
            if file.absolute() in seen:
                continue
            seen.add(file.absolute())
            match _role(file, kind, named=file == path):
                case "image":
                    images.append((file, path if path.is_dir() else path.parent))
                case "document":
                    found.documents.append(file)
                case "table":
                    _read_table(file, mapping or {}, found, named=file == path)
                case _:
                    wanted = kind or "an image, a CSV or TSV table, or a text or Markdown document"
                    found.skipped.append(Skipped(str(file), f"cannot be added as {wanted}."))

    claimed = {image.resolve() for entry in found.entries for image in entry.images.values()}
    found.entries += _lone_images([pair for pair in images if pair[0].resolve() not in claimed])
    found.entries = list(_first_of_each_id(found.entries, found.skipped))
    return found


def unify_labels(entries: Iterable[Entry], classes: Iterable[str]) -> list[Entry]:
    """Labels that differ only in case are one class, spelt as it first was."""
    spelling = {name.casefold(): name for name in classes}
    unified, noted = [], set()
    for entry in entries:
        label = entry.label and spelling.setdefault(entry.label.casefold(), entry.label)
        if label != entry.label and entry.label not in noted:
            noted.add(entry.label)
            log.warning("%s: the label %r is taken as %r.", entry.origin, entry.label, label)
        unified.append(replace(entry, label=label))
    return unified


def _role(file: Path, kind: str | None, named: bool) -> str | None:
    suffix = file.suffix.lower()
    if kind == "documents":
        return "document" if suffix in DOCUMENTS + TABLES else None
    if is_image(file):
        return "image"
    if suffix in TABLES or (kind == "items" and named and suffix in DOCUMENTS):
        return "table"
    return "document" if suffix in DOCUMENTS and kind is None else None


def _walk(folder: Path, exclude: Path | None, skipped: list[Skipped]) -> Iterator[Path]:
    def wanted(name: str) -> bool:
        return not name.startswith((".", "~$")) and name.lower() not in CLUTTER

    def refused(error: OSError) -> None:
        skipped.append(Skipped(str(error.filename), f"{first_line(error)}."))

    visited = {exclude.resolve()} if exclude else set()
    for parent, folders, files in os.walk(folder, onerror=refused, followlinks=True):
        here = Path(parent)
        visited.add(here.resolve())
        folders[:] = sorted(n for n in folders if wanted(n) and (here / n).resolve() not in visited)
        yield from (here / name for name in sorted(files) if wanted(name) and not _is_ours(name))


def _is_ours(name: str) -> bool:
    return name.startswith("collection.sqlite")


def _read_table(file: Path, mapping: Mapping[str, str], found: Found, named: bool) -> None:
    try:
        rows = list(table_entries(file, mapping))
    except InputError as error:
        if named and mapping:
            raise
        rows = [Skipped.because(file, error)]
    found.entries += [row for row in rows if isinstance(row, Entry)]
    found.skipped += [row for row in rows if isinstance(row, Skipped)]


def _lone_images(images: list[tuple[Path, Path]]) -> list[Entry]:
    stems = Counter(image_stem(file) for file, _ in images)
    relative = Counter(file.relative_to(root) for file, root in images)
    subfolders: dict[Path, set[tuple[str, ...]]] = {}
    for file, root in images:
        subfolders.setdefault(root, set()).add(file.relative_to(root).parts[:-1])
    # Two or more subfolders that hold all the images, one level down, are classes.
    labelled = {
        root
        for root, parents in subfolders.items()
        if len(parents) > 1 and all(len(parts) == 1 for parts in parents)
    }
    for root in labelled:
        log.info("%s: the subfolders' names are taken as labels.", root)
    entries = []
    for file, root in images:
        short = file.relative_to(root)
        path_id = (short if relative[short] == 1 else file).as_posix()
        entries.append(
            Entry(
                id=image_stem(file) if stems[image_stem(file)] == 1 else path_id,
                origin=str(file),
                source=file.name,
                label=file.parent.name if root in labelled else None,
                images={"image": file},
                lone=True,
            )
        )
    return entries


def _first_of_each_id(entries: list[Entry], skipped: list[Skipped]) -> Iterator[Entry]:
    first: dict[str, Entry] = {}
    for entry in entries:
        if first.setdefault(entry.id, entry) is entry:
            yield entry
        else:
            reason = f"the id {entry.id!r} is already used by {first[entry.id].origin}."
            skipped.append(Skipped(entry.origin, reason))
