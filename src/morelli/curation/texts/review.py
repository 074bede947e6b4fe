"""`import_texts`: what people have changed in a sheet of texts, and nothing else."""

import getpass
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from morelli.collection import Collection, ItemText, TextConflict, column_key
from morelli.collection.text_records import view_key
from morelli.collection.text_sources import plain_text
from morelli.curation.texts.sheet import COLUMNS, VersionCell
from morelli.errors import InputError, one_of
from morelli.ingest import Reading, Skipped
from morelli.ingest.tables import Row, read_tables
from morelli.options import takes
from morelli.options.texts import ReviewOptions

STATUSES = ("approved", "draft", "rejected", "flagged")
FAULTS_TOLD = 10


@dataclass(frozen=True)
class RowConflict:
    """A row that was not taken, since the collection has changed under it."""

    place: str  # its file and line
    item: str
    style: str
    view: str
    problem: str
    theirs: str | None  # the text that stands
    yours: str
    version: int | None = None  # under which yours is kept, if it is


@dataclass(frozen=True)
class TextsReport:
    """How many rows did what. One that was edited and approved counts as both."""

    edited: int = 0
    approved: int = 0
    reopened: int = 0  # approved texts that are drafts again
    rejected: int = 0
    unchanged: int = 0
    conflicts: list[RowConflict] = field(default_factory=list)
    dry_run: bool = False

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class _Review:
    """What one row asks for."""

    place: str = field(compare=False)
    item: str
    style: str
    view: str
    base: ItemText | None  # the version that it began from
    text: str | None  # if that was changed
    status: str  # if that was changed, or the text was
    author: str = field(default="", compare=False)
    is_behind: bool = False  # whether the record or picture has changed since it was written out
    is_overtaken: bool = False  # whether it has been approved since it was written out
    is_lost: bool = False  # whether its version is not in the collection


class _DryRunEnded(Exception):
    """It takes the transaction back."""


@takes(ReviewOptions)
def import_texts(collection: Collection, path: str | Path, **options: Any) -> TextsReport:
    """Take back a sheet of `export_texts`. If any row is malformed, nothing is changed.

    A changed text becomes a person's version, and the status `approved` approves. A row whose text
    has been changed in the collection meanwhile is a conflict, and is kept among the versions.
    A row with no version needs an id, a style and a text.
    """
    chosen, counts, conflicts = ReviewOptions(**options), Counter[str](), list[RowConflict]()
    rows, name = _rows(Path(path).expanduser()), chosen.by or _login()
    with suppress(_DryRunEnded), collection.database.transaction():
        for review in _reviews(collection, rows):
            try:
                counts.update(list(_carry_out(collection, review, name)) or ["unchanged"])
            except InputError as error:
                standing = collection.texts.get(review.item, review.style, review.view)
                yours = review.text or (review.base.text if review.base else "")
                where = review.place, review.item, review.style, review.view
                kept = error.proposed if isinstance(error, TextConflict) else None
                both = standing.text if standing else None, yours
                version = kept.version if kept else None
                conflicts.append(RowConflict(*where, str(error), *both, version))
        if chosen.dry_run:
            raise _DryRunEnded
    return TextsReport(**counts, conflicts=conflicts, dry_run=chosen.dry_run)


def _rows(path: Path) -> list[Row | Skipped]:
    """With the sheet's own names for its columns, however they have been retyped."""
    rows: list[Row | Skipped] = []
    # The reader tells a header from a title above it by the names that it is given.
    for table in read_tables(path, Reading(columns={"description": "text", "label": "status"})):
        names = {column_key(name): name for name in table.header if column_key(name) in COLUMNS}
        is_keyed = "version" in names or {"id", "style", "text"} <= names.keys()
        if is_keyed and names.keys() & {"text", "status"}:
            rows += table.with_cells(partial(_renamed, names))
    if not rows:
        raise InputError(
            f"{path} has no rows of texts. They need the columns version, and text or status; or "
            "else id, style and text."
        )
    return rows


def _renamed(names: dict[str, str], cells: dict[str, str]) -> dict[str, str]:
    return {own: cells.get(name, "") for own, name in names.items()}


def _reviews(collection: Collection, rows: Sequence[Row | Skipped]) -> list[_Review]:
    faults, reviews = list[str](), dict[tuple[str, str, str], _Review]()
    lost = []
    for row in rows:
        if isinstance(row, Skipped):
            faults.append(f"{row.source}: {row.reason}")
            continue
        try:
            review = _review(collection, row)
        except InputError as error:
            faults.append(f"{row.place}: {error}")
            continue
        if review.is_lost:
            lost.append(review)
        elif (
            first := reviews.setdefault((review.item, review.style, review.view), review)
        ) != review:
            faults.append(f"{row.place}: it differs from {first.place}, which is of the same text.")
    replaced = {one.base.text: one for one in reviews.values() if one.base and one.text}
    for review in reviews.values():
        if review.text in replaced and replaced[review.text].text != review.text:
            other = replaced[review.text].place
            faults.append(f"{review.place}: it has the text of {other}. Sort whole rows.")
    if lost and not (reviews or faults):
        faults.append(f"{collection.path} has none of its versions. Is it of another collection?")
    if faults:
        more = [f"And {len(faults) - FAULTS_TOLD:,} more."] if faults[FAULTS_TOLD:] else []
        raise InputError("\n".join(["Nothing was changed.", *faults[:FAULTS_TOLD], *more]))
    return [*reviews.values(), *lost]


def _review(collection: Collection, row: Row) -> _Review:
    cells = row.cells
    text, status = plain_text(cells.get("text", "")), cells.get("status", "").lower()
    if status not in ("", *STATUSES):
        raise InputError(f"{cells['status']!r} is no status. Write {one_of(STATUSES[:3])}.")
    if not cells.get("version"):
        return _without_version(collection, row, text, status)
    if not (cell := VersionCell.parse(cells["version"])):
        raise InputError(f"{cells['version']!r} is no version. Leave that cell as it was written.")
    base = collection.texts.version(cell.version)
    if base is None or VersionCell.of(base).check != cell.check:
        item, style, view = (cells.get(name, "") for name in ("id", "style", "view"))
        return _Review(row.place, item, style, view, None, text, status, is_lost=True)
    _check_is_of(collection, cells, base)
    if "text" in cells and not text and status != "rejected":
        raise InputError("its text is empty. To refuse a draft, write rejected as its status.")
    is_edited = bool(text) and not _is_same_text(text, base.text)
    return _Review(
        *(row.place, base.item, base.style, base.view, base),
        text=text if is_edited else None,
        status=status if is_edited or status[:1] != cell.status else "",
        author=cells.get("author", ""),
        is_behind=bool(base.changed) and not cell.was_flagged,
        is_overtaken=base.status == "approved" and cell.status == "d",
    )


def _check_is_of(collection: Collection, cells: dict[str, str], text: ItemText) -> None:
    """An id that no item has was spoilt by a spreadsheet, or has been changed since."""
    given = {name: cells.get(name, "") for name in ("id", "style", "view")}
    differing = {
        "id": given["id"] in collection.items and not _is_same_id(given["id"], text.item),
        "style": given["style"].lower() not in ("", text.style.lower()),
        "view": bool(given["view"]) != bool(text.view) and "view" in cells,
    }
    if name := next((name for name, differs in differing.items() if differs), None):
        raise InputError(
            f"its {name} is {given[name]!r}, but its version is that of the {text.style} text of "
            f"{text.item}. Sort whole rows, and leave the version empty for a new text."
        )


def _without_version(collection: Collection, row: Row, text: str, status: str) -> _Review:
    """It began from the version that has its words, or else from any draft of a model."""
    item = collection.items[row.cells.get("id", "")]
    style, view = row.cells.get("style", "").lower(), row.cells.get("view", "")
    if style not in collection.domain.styles:
        raise InputError(f"{style!r} is no style. Write {one_of(list(collection.domain.styles))}.")
    view = view if collection.texts.get(item.id, style, view) else view_key(item, view)
    versions = collection.texts.versions(item.id, style, view)
    alike = [one for one in versions if _is_same_text(text, one.text)]
    same = max(alike, key=lambda one: one.stands, default=None)
    is_elsewhere = any(_is_same_text(text, t.text) for t in collection.texts.among([item.id]))
    if is_elsewhere and not same and "view" not in row.cells:
        raise InputError("it has neither a version nor a view, and its text is another view's.")
    if same or not text:
        # Its status may be the one that it was written out with, so it takes nothing back.
        is_new = same and status in ("approved", "rejected") and same.status == "draft"
        return _Review(row.place, item.id, style, view, same, None, status if is_new else "")
    base = next((one for one in versions if one.stands and not one.is_reviewed), None)
    return _Review(row.place, item.id, style, view, base, text, status, row.cells.get("author", ""))


def _carry_out(collection: Collection, review: _Review, name: str) -> Iterator[str]:
    """Gives what it did, and raises `InputError` for a conflict."""
    texts, text = collection.texts, review.base
    if review.is_lost:
        raise InputError("Its version has been removed or withheld, so the row is passed over.")
    if review.text and review.status != "rejected":
        versions = texts.versions(review.item, review.style, review.view)
        later = (one for one in versions if text is None or one.version > text.version)
        taken = next((v for v in later if v.text == review.text and v.status != "conflict"), None)
        is_named = review.author and all(one.author != review.author for one in versions)
        if taken and taken.is_reviewed and not taken.stands:
            return  # the sheet has been taken back before, and someone has gone on from there
        text = texts.write(
            *(review.item, review.style, review.text),
            view=review.view,
            author=review.author if is_named else name,
            based_on=text.version if text and not review.is_overtaken else None,
        )
        if text not in versions:
            yield "edited"
    if text is None:
        return
    if review.status == "approved" and text.shown_status != "approved":
        if review.is_behind:
            raise InputError("Its record or picture has changed meanwhile, so it is not approved.")
        texts.approve(text.version, by=name)
        yield "approved"
    elif review.status == "rejected" and text.status != "rejected":
        texts.reject(text.version)
        yield "rejected"
    elif review.status == "draft" and text.status == "approved" and not review.text:
        texts.reopen(text.version)
        yield "reopened"


def _is_same_text(cell: str, text: str) -> bool:
    """Whatever a spreadsheet's code page, or its guard against formulas, has made of it."""
    garbled = text.encode().decode("cp1252", "replace")
    narrowed = text.encode("cp1252", "replace").decode("cp1252")
    cell, *forms = (
        unicodedata.normalize("NFC", one).replace("\xa0", " ").lstrip("'").strip()
        for one in (cell, text, garbled, narrowed)
    )
    return cell in forms


def _is_same_id(cell: str, item_id: str) -> bool:
    """A spreadsheet makes 7 of 007, and 1996.1 of 1996.10."""
    with suppress(ValueError):
        return cell == item_id or float(cell) == float(item_id)
    return False


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # an account with no name
        return "a reviewer"
