"""What a collection holds, written out: as a table, and as a sheet of what the models see."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

from morelli.batch import batches, track
from morelli.collection import Collection, Item, column_key
from morelli.collection.privacy import PRIVATE
from morelli.collection.table_records import StoredTable
from morelli.curation.add.export_edits import LISTED
from morelli.curation.merge import IMAGE_FLAGS
from morelli.curation.texts.published import ANNOTATIONS, text_cells, write_annotations
from morelli.errors import Advice, CollectionError, InputError, UsageError, advised
from morelli.files import check_suffix, drafting
from morelli.hashing import file_sha256
from morelli.ingest.exported_texts import is_text_column
from morelli.sheets import ASTRONOMICAL, DELIMITED, write_table
from morelli.text.cells import kind_of_cell

log = logging.getLogger(__name__)

SHEETS = (".png", ".jpg", ".jpeg", ".pdf")
TILE, GAP, CAPTION = 160, 8, 34  # px
ACROSS = 10
EXPORTS_KEPT = 100
ON_A_PAGE, IN_A_PICTURE = 70, 500


def export(
    collection: Collection,
    path: str | Path,
    *,
    private: bool = False,
    own_headers: bool = False,
    bom: bool = False,
    base_url: str | None = None,
    canvas: str | None = None,
) -> int:
    """Write the items in the format that the suffix names, and give their number.

    Private fields are left out, unless `private` asks for them. With `own_headers`, the columns
    have the names and the order that they had in the user's tables. With `bom`, a CSV or TSV file
    begins with the byte order mark by which Excel knows that it is UTF-8.

    Each text has a column, beside its status and its author. A .json file has only the texts, as
    IIIF annotations that will be published under `base_url`. `canvas` is the address of a canvas,
    with `{id}` for the item and `{n}` for the number of its view.
    """
    path = Path(path).expanduser()
    collection.protect(path)
    if path.suffix.lower() == ANNOTATIONS:
        return write_annotations(collection, path, base_url=base_url, canvas=canvas)
    if base_url or canvas:
        raise UsageError("Only IIIF annotations have addresses. Name a .json file for those.")
    tables = [table for table in collection.tables.in_use() if table.kind != "export"]
    if own_headers and path.suffix.lower() == ".reg":
        raise UsageError("DS9 regions have no headers. Leave out --own-headers.")

    def rows() -> Iterator[dict[str, Any]]:
        for page in batches(collection.items, 1000):
            texts = groupby(collection.texts.among(item.id for item in page), lambda t: t.item)
            cells = {item_id: text_cells(own) for item_id, own in texts}
            for item in page:
                row = _row(item, private)
                row = _as_in_its_table(row, item) if own_headers else row
                yield row | cells.get(item.id, {})

    columns: dict[str, type] = {} if own_headers else {"id": str}
    for row in rows():
        columns |= {name: type(value) for name, value in row.items()}
    if own_headers:
        order = dict.fromkeys(name for table in tables for name in table.header)
        columns = {name: columns[name] for name in order if name in columns} | columns
    columns = dict(sorted(columns.items(), key=lambda column: is_text_column(column[0])))
    if path.suffix.lower() in ASTRONOMICAL:
        keys = {"id", "label", *(table.columns.get("id") for table in tables)}
        columns |= dict.fromkeys(_numeric(rows()) - keys, float)
    units = collection.tables.units()
    units = {n: unit for n, unit in units.items() if own_headers or n not in ("ra", "dec")}
    write_table(path, columns or {"id": str}, rows(), units=units, bom=bom)
    if path.suffix.lower() in DELIMITED and not bom and not _is_ascii(path):
        advice = Advice("For Excel, give {} or write .xlsx.", "bom", True)
        log.info(advised(f"{path} is UTF-8, whose accented letters Excel may garble.", advice))
    with suppress(CollectionError):  # as where the collection is read-only
        _remember(collection, path, [name for name in columns if not is_text_column(name)])
    return len(collection.items)


def _remember(collection: Collection, path: Path, header: list[str]) -> None:
    """So that `add` knows the file, if it comes back."""
    where, sha256 = str(path.resolve()), file_sha256(path)
    with collection.database.transaction():
        exports = [table for table in collection.tables.all() if table.kind == "export"]
        new = StoredTable(collection.tables.free_id(), where, kind="export")
        table = next((table for table in exports if table.path == where), new)
        collection.tables.put(replace(table, header=header, sha256=sha256))
        for old in exports[:-EXPORTS_KEPT]:
            if old.id != table.id:
                collection.tables.drop_if_unused(old.id)


def contact_sheet(
    collection: Collection, path: str | Path, ids: Sequence[str] | None = None
) -> int:
    """Draw each item's image as the models get it, and give how many were drawn.

    A PDF holds them all. A picture holds up to 500, spread evenly over the items.
    """
    path = Path(path).expanduser()
    check_suffix(path, SHEETS)
    collection.protect(path)
    items = collection.items if ids is None else map(collection.items.__getitem__, ids)
    shown = [item.id for item in items if item.views]
    if not shown:
        raise InputError(f"Cannot draw {path}: none of the items has an image.")
    paged = path.suffix.lower() == ".pdf"
    if not paged and len(shown) > IN_A_PICTURE:
        shown = [shown[n * len(shown) // IN_A_PICTURE] for n in range(IN_A_PICTURE)]
    with drafting(path) as draft:
        pages = batches(track(shown, "Drawing", len(shown)), ON_A_PAGE if paged else len(shown))
        for number, page in enumerate(pages):
            _page(collection, page).save(draft, quality=92, append=number > 0)
    return len(shown)


def _row(item: Item, private: bool) -> dict[str, Any]:
    ra, dec = item.position or (None, None)
    row = {"id": item.id, "label": item.label, "ra": ra, "dec": dec}
    whole = (view for view in item.views if not view.is_cutout)
    row |= {_column(view.name): view.path for view in whole if view.path != PRIVATE}
    for name, value in (item.metadata | (item.private if private else {})).items():
        # The coordinates as they were typed are in `ra` and `dec` already.
        if not (item.position and column_key(name) in ("ra", "dec")):
            own = name in ("id", "label", "ra", "dec", "image", "description")
            row[name + LISTED if own else name] = value
    return {k: v for k, v in (row | {"description": item.description}).items() if v is not None}


def _is_ascii(path: Path) -> bool:
    with path.open("rb") as file:
        return all(map(bytes.isascii, file))


def _as_in_its_table(row: dict[str, Any], item: Item) -> dict[str, Any]:
    columns = {field: name for field, name in item.origins.items() if name}
    names = {field: columns.get(field, field) for field in ("id", "label", "image", "description")}
    left_out = {"title"} if columns.get("title", "title") != "title" else set()
    typed = {
        name: item.metadata[name]
        for f in ("ra", "dec")
        if (name := columns.get(f)) in item.metadata
    }
    left_out |= {"ra", "dec"} if typed else set()
    own = {names.get(name, name): value for name, value in row.items() if name not in left_out}
    plain = {name: name.removesuffix(LISTED) for name in own}
    return {name if plain[name] in own else plain[name]: own[name] for name in own} | typed


def _numeric(rows: Iterator[dict[str, Any]]) -> set[str]:
    """The columns of measurements. Whole numbers may be codes, so one must have a fraction."""
    kinds: dict[str, type] = {}
    for name, value in (pair for row in rows for pair in row.items()):
        kinds[name] = kind_of_cell(str(value), kinds.get(name, int))
    return {name for name, kind in kinds.items() if kind is float}


def _column(view: str) -> str:
    return view if view == "image" else f"image.{view}"


def _page(collection: Collection, ids: Sequence[str]) -> Image.Image:
    import matplotlib

    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 11)
    across, step = min(ACROSS, len(ids)), (TILE + GAP, TILE + GAP + CAPTION)
    page = Image.new(
        "RGB", (GAP + across * step[0], GAP + -(-len(ids) // across) * step[1]), "#ddd"
    )
    for n, item in enumerate(map(collection.items.__getitem__, ids)):
        tile = Image.new("RGB", (TILE, TILE + CAPTION), "white")
        tile.paste(ImageOps.pad(_as_seen(collection, item), (TILE, TILE), color="white"))
        flags = item.metadata.get(IMAGE_FLAGS if "flags" in item.origins else "flags")
        lines = (item.id, flags or item.label or item.title or "")
        caption = "\n".join(" ".join(line.split())[:40] for line in lines)
        ImageDraw.Draw(tile).text((3, TILE + 3), caption, "black", font)
        page.paste(tile, (GAP + n % across * step[0], GAP + n // across * step[1]))
    return page


def _as_seen(collection: Collection, item: Item) -> Image.Image:
    image = collection.image(item)
    if size := collection.domain.image_size:
        image.thumbnail((size, size))
    return image
