"""A table's rows as entries."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path, PureWindowsPath
from urllib.parse import urlsplit

from morelli.collection import TITLE_FIELDS, column_key
from morelli.collection.privacy import is_position_private, sparing
from morelli.collection.splits import SPLIT, is_held_out_split, is_split_column
from morelli.collection.tags import TAGS
from morelli.errors import Advice, InputError, advised
from morelli.fields import DESCRIPTIVE
from morelli.fields.column_names import named
from morelli.fields.personal_names import puts_surnames_first
from morelli.fields.understanding import INVERTED, JOINED
from morelli.hashing import digest
from morelli.images import image_stem
from morelli.ingest.class_columns import advice_on_classes
from morelli.ingest.entries import Credit, Cutout, Entry, Layout, Location, Skipped, SourceRow, Url
from morelli.ingest.folders import Finder
from morelli.ingest.label_tags import BETWEEN, TaggedLabel, divided, notes_on_tags, with_tags
from morelli.ingest.labels import is_missing, label_in
from morelli.ingest.numbers import says_total, with_decimal_commas, with_point
from morelli.ingest.options import NO_COLUMN, VIEW, Reading, Unsettled
from morelli.ingest.relations import PreparedTable
from morelli.ingest.sky_doubts import Position, SettledPositions
from morelli.ingest.splits import is_plain_split, split_in_cell
from morelli.ingest.tables import Row, Table
from morelli.ingest.tables.table import CREDITS, column_among
from morelli.ingest.views import URL, images_named, with_frames
from morelli.ingest.votes import (
    VOTES,
    are_votes,
    classes_of_columns,
    vote_columns,
    votes_in,
    winner,
)
from morelli.text.markup import plain

_NO_LABEL = "Taken as no label: "
_NOTHING = re.compile(r"[-–—?.]*|n/?a|none|null|tb[acd]", re.I)  # in place of a description
_GARBLED = re.compile("[ÂÃ][\x80-\xbf]|â€")
_OVERFLOW = re.compile(r"#{5,}|#(N/A|REF!|VALUE!|NAME\?|DIV/0!)")  # what a spreadsheet left


class RowReader:
    """Takes each column for a field, then yields an `Entry` or a `Skipped` for each row."""

    def __init__(
        self, prepared: PreparedTable, options: Reading, finder: Finder, *, prefix: str, number: int
    ) -> None:
        """`prefix` begins the ids of rows that have nothing else to be known by."""
        self._number = number
        table, assigned = prepared.table, prepared.columns
        options = replace(options, private=sparing(options.private, assigned))
        self._table, self._options, self._finder, self._prefix = table, options, finder, prefix
        self._prepared = prepared
        self._is_keyed_by_several = assigned.get("id", NO_COLUMN) not in (*table.header, NO_COLUMN)
        self._find, self._name = partial(finder.find, table.path.parent), table.path.name
        self._columns = columns = {f: name for f, name in assigned.items() if name != NO_COLUMN}
        if options.mosaics and not {"ra", "dec"} <= columns.keys():
            raise InputError(
                f"{table.path}: cutouts need columns of RA and Dec. "
                f"Its columns are {', '.join(table.header)}.",
                Advice("Name them with {}.", "columns", {"ra": "COLUMN", "dec": "COLUMN"}),
            )
        self._views = [field for field in columns if field == "image" or field.startswith(VIEW)]
        self._views.sort(key=lambda field: field != "image")
        self._private = set(filter(options.is_private, table.header))
        self._hides_position = is_position_private(columns, self._private, options.private)
        # A museum may keep a work's text in any of several fields.
        taken = {*self._private, *columns.values()}
        spare = named("description", [name for name in table.header if name not in taken])
        self._texts = [columns["description"], *spare] if "description" in columns else []
        names = {columns.get(field) for field in ("id", "label", "accession", "title", "image")}
        # No angle has thousands, and `read_angle` takes either mark.
        angles = {columns.get("ra"), columns.get("dec")}
        self._commas = with_decimal_commas(table, names, angles, options)
        notes = table.notes + _garbled(table, self._private)
        notes += ["Commas in numbers are read as decimal points."] if self._commas else []
        if "label" not in assigned and not options.keeps_rows:
            notes += advice_on_classes(table, [name for name in table.header if name not in taken])
        self._tagged, votes = _tagged(prepared, options), _votes(prepared, options)
        notes += notes_on_tags(self._tagged)
        notes += (
            [f"Votes, whose shares are learned from: {', '.join(votes)}."]
            if votes and not options.keeps_rows
            else []
        )
        self._position = None
        if {"ra", "dec"} <= columns.keys():
            self._position = SettledPositions(prepared, options, finder)
            notes += self._position.notes
        if self._private:
            notes.append(f"Private: {', '.join(sorted(self._private))}.")
        if not (options.mosaics or {"id", "image"} & columns.keys()):
            advice = Advice("{} names one.", "columns", {"id": "COLUMN"})
            notes.append(advised("It has no known column of ids, so they are made up.", advice))
        self.layout = Layout(
            str(table.path),
            assigned,
            table.header,
            notes,
            sheet=table.sheet,
            units=table.units,
            kind=prepared.kind,
        )
        self._origins = _origins(prepared) | ({VOTES: JOINED.join(votes)} if votes else {})
        self._marks: list[str] = []
        self._repeats: Counter[str] = Counter()
        # A column of that name which means something else is not overwritten.
        self._split_column = f"data {SPLIT}" if SPLIT in self.layout.keys else SPLIT
        by_name = finder.splits.of_path(table.path, labelled="label" in columns)
        self._own_split = table.sheet if is_plain_split(table.sheet) else by_name

    def __iter__(self) -> Iterator[Entry | Skipped]:
        row = None
        for index, row in enumerate(self._table):
            entry = self._entry(row) if isinstance(row, Row) else row
            if self._options.keeps_rows and isinstance(row, Row) and isinstance(entry, Entry):
                cells = {k: v for k, v in row.cells.items() if k not in self._private}
                cells |= {
                    name: with_point(cells[name], self._table)
                    for name in cells.keys() & self._commas
                }
                entry = replace(
                    entry, row=SourceRow(self._table.path, index, cells, self._hides_position)
                )
                is_cut = self._options.mosaics and "id" not in self._columns
                if not entry.id or (is_cut and self._hides_position):
                    entry = replace(entry, id=f"{self._prefix}-row-{index + 1}")
            yield entry
        if row is None:
            raise InputError(f"{self._table.path}: the table has a header but no rows.")

    def _entry(self, row: Row) -> Entry | Skipped:
        columns = self._columns
        cells = {
            name: with_point(value, self._table) if name in self._commas else value
            for name, value in row.cells.items()
            if value and not (value[0] == "#" and _OVERFLOW.fullmatch(value))
        }
        fields = {field: cells[name] for field, name in columns.items() if name in cells}
        if self._is_keyed_by_several and (key := self._prepared.value("id", cells)):
            fields["id"] = key
        if (image := fields.get("image")) and (is_missing(image) or _NOTHING.fullmatch(image)):
            del fields["image"]
        images, place = self._images(fields) | row.images, self._place(row, cells)
        if isinstance(place, Skipped) and not self._options.keeps_rows:
            return place
        no_position = ""
        if isinstance(place, Skipped):
            images, no_position, place = {}, place.reason, (None, self._origins)
        position, origins = place
        if self._prepared.class_columns:
            origins = origins | self._take_class(row, cells, fields)
        if position and self._options.mosaics:
            name = f"the cutout of {row.place}" if self._hides_position else ""
            images = {"image": Cutout(*position, private_as=name)}
        is_named = "id" in columns or "image" in fields or bool(self._options.mosaics)
        item_id = self._id(fields, images) if is_named else self._made_up_id(fields, cells)
        # A table that is written out again keeps any row that says something.
        if not item_id and (
            not self._options.keeps_rows or all(map(_NOTHING.fullmatch, cells.values()))
        ):
            column = columns.get("id") or columns.get("image") or columns["ra"]
            return Skipped(row.place, f"the row has no id: its {column!r} cell is empty.")
        first = item_id if "id" in columns or "title" in fields else next(iter(cells.values()), "")
        if says_total(first or "") and not (images or "label" in fields):
            return Skipped(row.place, "it is a row of totals.")
        text = next((n for n in self._texts if not _NOTHING.fullmatch(cells.get(n, ""))), None)
        used = {text, *(name for name in self._texts if _NOTHING.fullmatch(cells.get(name, "")))}
        used |= {columns.get(field) for field in ("id", "label", "document")}
        used |= {columns[view] for view in self._views if not URL.match(fields.get(view, ""))}
        rest = {name: plain(value) for name, value in cells.items() if name not in used}
        if "title" in fields and columns["title"].casefold() not in TITLE_FIELDS[:1]:
            known = columns["title"].casefold() in TITLE_FIELDS and not named("title", rest)[1:]
            rest = rest if known else rest | {"title": plain(fields["title"])}
        if split := self._split(fields, images):
            rest[self._split_column] = split
        if text not in (None, *self._texts[:1]):
            origins = origins | {"description": text or ""}
        label = self._label(fields["label"]) if "label" in fields else None
        if label in self._tagged:
            label, tags = self._tagged[label]
            rest, origins = with_tags(rest, tags), origins | {TAGS: columns["label"]}
        names = filter(None, map(str.strip, fields.get("document", "").split(";")))
        return Entry(
            id=item_id or "",
            origin=row.place,
            source=self._name,
            label=label,
            description=plain(cells[text]) or None if text else None,
            metadata={name: v for name, v in rest.items() if v and name not in self._private},
            private={name: v for name, v in rest.items() if v and name in self._private},
            position=position,
            images=images if self._options.keeps_rows else with_frames(images),
            documents=tuple(map(self._find, names)) if "document" in columns else None,
            columns=origins,
            uri=row.uri,
            table=self._number,
            made_up=not is_named,
            unnamed="id" not in columns and "image" in fields,
            no_position=no_position,
        )

    def _place(
        self, row: Row, cells: dict[str, str]
    ) -> tuple[Position | None, dict[str, str]] | Skipped:
        """With the row's origins. With no position, it is skipped if it was to be cut out there."""
        if self._position is None:
            return None, self._origins
        try:
            position, others = self._position.read_any(cells)
        except Unsettled:
            raise
        except ValueError as error:
            why = "its private position cannot be read." if self._hides_position else str(error)
            if self._options.mosaics:
                return Skipped(row.place, why)
            if self._columns["ra"] in cells and self._columns["dec"] in cells:
                self._note_once("Some rows have no position", f", as {row.place}: {why}")
            return None, self._origins
        if not others:
            return position, self._origins
        self._note_once("Where those fail, positions are from ", "{ra} and {dec}.".format(**others))
        return position, self._origins | others

    def _take_class(
        self, row: Row, cells: dict[str, str], fields: dict[str, str]
    ) -> dict[str, str]:
        """Puts among the `fields` the class that has most of the row's votes. Gives its origin."""
        columns = self._prepared.class_columns
        votes = votes_in(cells, columns)
        if label := winner(votes):
            fields["label"] = label
            return {"label": columns[classes_of_columns(tuple(columns)).index(label)]}
        if VOTES in self._origins and cells.keys() & {*columns}:
            self._note_once("Rows in which no class leads get no label", f", as {row.place}.")
        elif votes:
            self._note_once("Rows with several classes get no label", f", as {row.place}.")
        return {"label": columns[0]}

    def _note_once(self, opening: str, rest: str) -> None:
        if not any(note.startswith(opening) for note in self.layout.notes):
            self.layout.notes.append(opening + rest)

    def _split(self, fields: dict[str, str], images: dict[str, Location]) -> str:
        """From its cell, its table's name or its picture's folder. Empty if the cell will do."""
        column, picture = self._prepared.columns.get(SPLIT, ""), images.get("image")
        if column == NO_COLUMN or (SPLIT in fields and is_split_column(column)):
            return ""
        if SPLIT in fields:
            return split_in_cell(column, fields[SPLIT])
        if is_held_out_split(self._own_split) or not isinstance(picture, Path):
            return self._own_split
        return (
            self._finder.splits.of_picture(picture, labelled="label" in fields) or self._own_split
        )

    def _label(self, cell: str) -> str | None:
        label = label_in(cell)
        if not is_missing(label, self._options.classes):
            return label
        if label and label not in self._marks:
            notes = self.layout.notes
            notes[:] = [note for note in notes if not note.startswith(_NO_LABEL)]
            self._marks.append(label)
            notes.append(f"{_NO_LABEL}{', '.join(map(repr, self._marks))}.")
        return None

    def _images(self, fields: dict[str, str]) -> dict[str, Location]:
        images: dict[str, Location] = {}
        for view in (view for view in self._views if view in fields):
            for n, name in enumerate(images_named(fields[view]), start=1):
                key = view.removeprefix(VIEW) + (f" {n}" if n > 1 else "")
                images[key] = (
                    Url(name) if URL.match(name) else self._find(name, subset=self._prepared.name)
                )
        return images

    def _made_up_id(self, fields: dict[str, str], cells: dict[str, str]) -> str | None:
        """By what the row says first and not by its place, which sorting would change."""
        loose = {*self._private, *self._texts, *self._prepared.class_columns}
        loose.update(self._columns.get(field, "") for field in ("label", "ra", "dec", "image"))
        first = [fields.get("title"), *(v for name, v in cells.items() if name not in loose)]
        if "image" in self._columns and not (
            any(first) or cells.keys() & {*self._texts} or "ra" in fields
        ):
            return None  # a label, of no picture
        key = digest(list(dict.fromkeys(filter(None, first)))[:2])[:8]
        self._repeats[key] += 1
        repeat = f"-{self._repeats[key]}" if self._repeats[key] > 1 else ""
        return f"{self._prefix}-{key}{repeat}"

    def _id(self, fields: dict[str, str], images: dict[str, Location]) -> str | None:
        if "id" in self._columns:
            return fields.get("id")
        place = images.get("image")
        if isinstance(place, Cutout):
            return f"{place.ra:.5f}{place.dec:+.5f}"
        if "image" not in fields:
            return None
        stem = _stem(fields["image"])
        if (
            isinstance(place, Path)
            and stem.endswith(f"-{image_stem(place)}")
            and self._stems[stem] == 1
        ):
            return image_stem(place)  # without the prefix that a labelling tool gave its upload
        return stem if self._stems[stem] == 1 else fields["image"].replace("\\", "/")

    @cached_property
    def _stems(self) -> Counter[str]:
        names = self._table.values(self._columns["image"])
        return Counter(map(_stem, {name.replace("\\", "/") for name in names}))


def _tagged(prepared: PreparedTable, options: Reading) -> dict[str, TaggedLabel]:
    table, column = prepared.table, prepared.column("label") or ""
    values = table.column(column).values if column in table.header else ()
    if values is not None and not any(map(BETWEEN.search, values)):
        return {}
    labels = (label_in(cells.get(column, "")) for cells in table.cells())
    return divided((one for one in labels if not is_missing(one, options.classes)), options.classes)


def _votes(prepared: PreparedTable, options: Reading) -> list[str]:
    """The columns that give the label by their votes, or that stand beside a column of labels."""
    table, label = prepared.table, prepared.column("label")
    if prepared.class_columns or not label:
        return prepared.class_columns if are_votes(table, prepared.class_columns) else []
    free = [
        n for n in table.header if n not in prepared.columns.values() and not options.is_private(n)
    ]
    return vote_columns(
        table, free, [*options.classes, *(table.column(label).values or ())], are_new=False
    )


def _garbled(table: Table, private: set[str]) -> list[str]:
    """A spreadsheet that opens UTF-8 in a code page saves `Dürer` as `DÃ¼rer`."""
    for name in (name for name in table.header if name not in private):
        if found := _GARBLED.search("\n".join(table.sample(name))):
            return [
                f"Some letters look garbled, such as {found[0]!r} in {name!r}, and are kept as "
                "they are. If a spreadsheet has saved this file, add its original."
            ]
    return []


def _origins(prepared: PreparedTable) -> dict[str, str]:
    """By field, the column that gives it. An empty name says that none may."""
    table, columns, origins = prepared.table, prepared.columns, {}
    for field in ("id", "image", "label", "description", "ra", "dec", *DESCRIPTIVE):
        if column := prepared.column(field):
            origins[field] = column
        elif field in columns and field in DESCRIPTIVE:
            origins[field] = ""
    if puts_surnames_first(table.sample(origins.get("maker", ""))):
        origins[INVERTED] = origins["maker"]
    # An image's own flags then go under another name.
    flags = [name for name in table.header if column_key(name) == "flags"]
    return origins | {"flags": flags[0]} if flags else origins


def credits(table: Table, files: str, finder: Finder) -> Iterator[Credit | Skipped]:
    """The rows of a sidecar table, each of which names a document."""
    columns = {field: column_among(table.header, keys) or "" for field, keys in CREDITS.items()}
    for row in table:
        if isinstance(row, Skipped):
            yield row
        elif name := row.cells.get(files):
            said = {field: plain(row.cells.get(column, "")) for field, column in columns.items()}
            yield Credit(finder.find(table.path.parent, name), **said)


def _stem(name: str) -> str:
    first = next(iter(images_named(name)), "")
    return image_stem(
        Path(PureWindowsPath(urlsplit(first).path if URL.match(first) else first).name)
    )
