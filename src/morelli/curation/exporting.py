"""What a collection holds, written out: as a table, and as a sheet of what the models see."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

from morelli.batch import batches, track
from morelli.collection import Collection, Item, column_key
from morelli.errors import InputError
from morelli.files import check_suffix, drafting
from morelli.sheets import ASTRONOMICAL, write_table
from morelli.text.cells import kind_of_cell

SHEETS = (".png", ".jpg", ".jpeg", ".pdf")
TILE, GAP, CAPTION = 160, 8, 34  # px
ACROSS = 10
ON_A_PAGE, IN_A_PICTURE = 70, 500


def export(collection: Collection, path: str | Path, *, private: bool = False) -> int:
    """Write the items in the format that the suffix names, and give their number.

    Private fields are left out, unless `private` asks for them.
    """
    path = Path(path).expanduser()
    collection.protect(path)
    columns: dict[str, type] = {"id": str}
    for row in _rows(collection, private):
        columns |= {name: type(value) for name, value in row.items() if value is not None}
    if path.suffix.lower() in ASTRONOMICAL:
        columns |= dict.fromkeys(_numeric(_rows(collection, private)) - {"id", "label"}, float)
    write_table(path, columns, _rows(collection, private))
    return len(collection.items)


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


def _rows(collection: Collection, private: bool) -> Iterator[dict[str, Any]]:
    for item in collection.items:
        ra, dec = item.position or (None, None)
        row = {"id": item.id, "label": item.label, "ra": ra, "dec": dec}
        row |= {_column(view.name): view.path for view in item.views if not view.is_cutout}
        for name, value in (item.metadata | (item.private if private else {})).items():
            # The coordinates as they were typed are in `ra` and `dec` already.
            if not (item.position and column_key(name) in ("ra", "dec")):
                own = name in ("id", "label", "ra", "dec", "image", "description")
                row[f"{name} (listed)" if own else name] = value
        yield {k: v for k, v in (row | {"description": item.description}).items() if v is not None}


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
        lines = (item.id, item.metadata.get("flags") or item.label or item.title or "")
        caption = "\n".join(" ".join(line.split())[:40] for line in lines)
        ImageDraw.Draw(tile).text((3, TILE + 3), caption, "black", font)
        page.paste(tile, (GAP + n % across * step[0], GAP + n // across * step[1]))
    return page


def _as_seen(collection: Collection, item: Item) -> Image.Image:
    image = collection.image(item)
    if size := collection.domain.image_size:
        image.thumbnail((size, size))
    return image
