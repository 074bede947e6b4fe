"""From the files and folders that a user names to entries and documents."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from morelli.collection import column_key
from morelli.errors import Advice, InputError, UsageError, advised
from morelli.images import is_image
from morelli.ingest.columns import as_written, sidecar_column
from morelli.ingest.documents import is_document
from morelli.ingest.entries import Credit, Entry, Layout, Skipped
from morelli.ingest.exported_texts import without_texts
from morelli.ingest.folders import Finder, lone_images, under_their_parents, walk
from morelli.ingest.options import Reading
from morelli.ingest.relations import related
from morelli.ingest.rows import RowReader, credits
from morelli.ingest.spool import SpooledList
from morelli.ingest.tables import Table, is_table, read_tables
from morelli.ingest.tables.table import USUAL
from morelli.text.decoding import inner_suffix

Source = str | Path | Iterable[str | Path]  # a file or a folder, or a list of them
Finding = Entry | Credit | Skipped | Layout
SAVE_AS = {
    ".numbers": "xlsx or CSV",
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "DOCX or PDF"),
    **dict.fromkeys((".psd", ".dng", ".cr2", ".nef"), "TIFF or JPEG"),
}


@dataclass(frozen=True)
class FoundTable:
    """A table that has been read to its end."""

    layout: Layout
    rows: dict[str, int] = field(default_factory=dict)  # by id: the numbers of its entries
    labels: Counter[str] = field(default_factory=Counter)
    filled_private: set[str] = field(default_factory=set)  # the private columns with a value
    pictured: list[int] = field(default_factory=list)  # the entries that name a picture


@dataclass(frozen=True)
class Found:
    """Everything in the sources of one `add`. An entry is known by its number among `entries`."""

    entries: SpooledList[Entry] = field(default_factory=SpooledList)
    tables: list[FoundTable] = field(default_factory=list)
    pictures: list[int] = field(default_factory=list)  # the entries that are nothing else
    folder_labels: Counter[str] = field(default_factory=Counter)  # of those pictures
    documents: list[Credit] = field(default_factory=list)
    linked: set[Path] = field(default_factory=set)  # the documents that rows name
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def layouts(self) -> list[Layout]:
        return [table.layout for table in self.tables]


def find(sources: Sequence[Source], options: Reading | None = None) -> Found:
    """Everything in the sources. A row that repeats an id of its own table is skipped."""
    found = Found()
    for finding in scan(sources, options or Reading()):
        match finding:
            case Entry(table=None):
                found.pictures.append(len(found.entries))
                found.entries.append(finding)
                found.folder_labels.update(filter(None, [finding.label]))
            case Entry(table=int(number)):
                _take_row(finding, found.tables[number], found)
            case Credit():
                found.documents.append(finding)
            case Skipped():
                found.skipped.append(finding)
            case Layout():
                found.tables.append(FoundTable(finding))
    return found


def _take_row(entry: Entry, table: FoundTable, found: Found) -> None:
    if entry.id in table.rows:
        first = found.entries[table.rows[entry.id]]
        reason = f"the id {entry.id!r} is already used by {first.origin}."
        advice = Advice("If they are two things, {} joins two columns.", "columns", {"id": "A+B"})
        found.skipped.append(Skipped(entry.origin, advised(reason, advice)))
        return
    number = table.rows[entry.id] = len(found.entries)
    found.entries.append(entry)
    if entry.label:
        table.labels[entry.label] += 1
    if entry.private:
        table.filled_private.update(entry.private)
    if entry.images:
        table.pictured.append(number)
    if entry.documents:
        found.linked.update(entry.documents)


def scan(sources: Sequence[Source], options: Reading) -> Iterator[Finding]:
    """Tables row by row, and documents; then the images that no table has claimed."""
    paths = check_sources(sources)
    given = set(paths)
    finder = Finder(paths, options.exclude, options.confined)
    images: list[tuple[str, Path]] = []
    files: list[Path] = []
    for file, root in _files(paths, options):
        if isinstance(file, Skipped):
            yield file
            continue
        try:
            match _role(file, options, named=file in given):
                case "image":
                    images.append((file.relative_to(root).as_posix(), root))
                case "document":
                    yield Credit(file)
                case _:
                    files.append(file)
        except InputError as error:
            yield Skipped.because(file, error)
    tables: list[Table] = []
    for file in files:
        yield from _opened(file, tables, options, finder)
    _check_mapping(options, tables)
    prefixes, claimed = _prefixes(files, options), set[str]()
    sheets = Counter(table.path for table in tables)
    readers: list[RowReader] = []
    for prepared in related(tables, options, finder):
        file, sheet = prepared.table.path, prepared.table.sheet
        prefix = prefixes[file] + (f"-{sheet}" if sheets[file] > 1 else "")
        try:
            reader = RowReader(prepared, options, finder, prefix=prefix, number=len(readers))
            if file not in given:
                _check_lists_items(reader.layout)
            readers.append(reader)
            yield reader.layout
        except InputError as error:
            yield Skipped.because(file, error)
    for finding in _rows(readers):
        if images and isinstance(finding, Entry):
            claimed |= {os.path.realpath(str(place)) for place in finding.images.values()}
        yield finding
    unclaimed = [(n, r) for n, r in images if os.path.realpath(r / n) not in claimed]
    yield from lone_images(under_their_parents(unclaimed, given, options), options, finder.splits)


def _rows(readers: Iterable[RowReader]) -> Iterator[Entry | Skipped]:
    for reader in readers:
        try:
            yield from reader
        except InputError as error:
            yield Skipped.because(reader.layout.source, error)


def check_sources(sources: Sequence[Source]) -> list[Path]:
    paths = []
    for source in sources:
        for one in (
            source if isinstance(source, Iterable) and not isinstance(source, str) else [source]
        ):
            if not isinstance(one, str | os.PathLike):
                raise UsageError(f"A source is a file or a folder, and not a {type(one).__name__}.")
            path = Path(one).expanduser()
            if not path.exists():
                raise InputError(f"{path}: no such file or folder.")
            paths.append(path)
    return paths


def _files(paths: list[Path], options: Reading) -> Iterator[tuple[Path | Skipped, Path]]:
    seen = {str(path.absolute()) for path in options.mosaics}
    for path in paths:
        root = path if path.is_dir() else path.parent
        for file in walk(path, options.exclude) if path.is_dir() else [path]:
            key = str(file.absolute() if isinstance(file, Path) else file)
            if key not in seen:
                seen.add(key)
                yield file, root


def _role(file: Path, options: Reading, named: bool) -> str:
    suffix, kind = file.suffix.lower(), options.kind
    if not str(file).isprintable() and "\udc80" <= max(str(file)) <= "\udcff":
        raise InputError("its name is not valid text. Rename it.")
    if kind == "documents":
        if is_document(file) or suffix in (".csv", ".tsv"):
            return "document"
    elif is_table(file, options.sheet, options.encoding) or (
        kind == "items" and named and suffix in (".txt", ".dat", "")
    ):
        return "table"
    elif is_image(file):
        return "image"
    elif is_document(file) and kind is None:
        return "document"
    if suffix in SAVE_AS:
        raise InputError(f"this format is not read. Save it as {SAVE_AS[suffix]}.")
    raise InputError(f"cannot be added as {kind or 'an image, a table or a document'}.")


def _opened(
    file: Path, tables: list[Table], options: Reading, finder: Finder
) -> Iterator[Credit | Skipped]:
    """Puts the file's tables of items among the `tables`, and reads any that lists documents."""
    mapped = set(map(column_key, (options.columns or {}).values())) - {"title"}
    try:
        for table in map(without_texts, read_tables(file, options)):
            is_mapped = mapped & set(map(column_key, table.header))
            if not is_mapped and (column := sidecar_column(table)):
                yield from credits(table, column, finder)
            else:
                tables.append(table)
    except InputError as error:
        yield Skipped.because(file, error)


def _check_lists_items(layout: Layout) -> None:
    """A folder also holds settings, manifests of other programs, and questions."""
    is_alien = not layout.columns.keys() & USUAL.keys() or "question" in layout.keys
    if is_alien and inner_suffix(Path(layout.source)) in (".json", ".xml"):
        raise InputError("it does not seem to list items. Name it to add it all the same.")


def _prefixes(files: Sequence[Path], options: Reading) -> dict[Path, str]:
    """Each table's name; with its folder's, if another table had that name first."""
    earlier = [Path(layout.source) for layout in options.layouts]
    homes: dict[str, Path] = {}
    for path in (path for path in (*earlier, *files) if path.exists()):
        homes.setdefault(path.stem, path.resolve().parent)
    folders = {file: file.resolve().parent for file in files}
    return {
        file: file.stem if homes[file.stem] == folder else f"{folder.name}/{file.stem}"
        for file, folder in folders.items()
    }


def _check_mapping(options: Reading, tables: Sequence[Table]) -> None:
    for wanted in (options.columns or {}).values():
        if tables and not any(as_written(wanted, table.header) for table in tables):
            known = ", ".join(tables[0].header)
            raise InputError(f"{tables[0].path}: no column {wanted!r}. Its columns are {known}.")
