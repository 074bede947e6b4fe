"""How files are read, and what `add` does with them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from morelli.options import OptionSet, option

FIELDS = (
    *("id", "image", "label", "title", "description", "document", "ra", "dec"),
    *("maker", "role", "qualifier", "life", "date", "earliest", "latest"),
    *("medium", "dimensions", "accession", "split"),
)


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(OptionSet):
    """How tables and images are read, by every function that takes sources."""

    columns: Mapping[str, str] | None = option(
        None,
        "Take a field from this column; with `-`, from none; with `A+B`, from two. The fields are "
        f"{', '.join(FIELDS)} and image.VIEW.",
    )
    sheet: str | None = option(None, "Read only this sheet or table of a file.")
    encoding: str | None = option(None, "Of text files, such as cp1250. Else it is detected.")
    canvases: bool = option(False, "Make an item of each canvas of a IIIF manifest.")
    download: bool = option(False, "Fetch the images that tables give addresses of.")
    label_case: str | None = option(
        None, "Whether labels that differ only in case are `separate` classes or the `same`."
    )
    decimal_mark: str | None = option(
        None, "Of numbers such as 1,250, which can be read in two ways: `comma` or `point`."
    )
    ra_unit: str | None = option(None, "Of an RA that gives none: `degrees`, `hours` or `radians`.")
    unsigned_dec: str | None = option(
        None, "Where a Dec of 0 degrees with no sign lies: `unknown`, `north` or `south`."
    )
    hdu: int | str | None = option(None, "Of FITS files: a name, or a number from 0.")
    plane: int | Sequence[int] | None = option(
        None, "Of FITS cubes, from 0; one for each further axis."
    )
    mosaic: str | Path | Sequence[str | Path] = option(
        (), "Cut each row's RA and Dec from this FITS file, or from several."
    )
    size: float | str | None = option(None, "A cutout's width: arcseconds, or such as 4.5arcmin.")
    pixel_scale: float | str | None = option(
        None, "In arcseconds, of images whose files do not give it."
    )
    beam: float | str | None = option(
        None, "Its width at half maximum in arcseconds, of images whose files do not give it."
    )
    confined: Path | None = field(default=None, repr=False)  # outside it, tables name no file


@dataclass(frozen=True, kw_only=True)
class SourceOptions(ReadingOptions):
    """How `add` reads its sources."""

    kind: str | None = option(None, "Add only `items`, or only `documents`.")
    private: Sequence[str] = option(
        (), "Columns or documents to keep from every model, index and page. Remembered."
    )
    ids: str | None = option(
        None, "Whether another table's ids name the `same` things or `separate` ones."
    )


@dataclass(frozen=True, kw_only=True)
class AddOptions(OptionSet):
    """What `add` does with what it has read."""

    domain: str | Path | None = option(None, "`art`, `radio`, `general` or a TOML file.")
    public: Sequence[str] = option((), "Private columns or documents to open.")
    replaces: str | Path | None = option(
        None, "The table, document or picture that this one replaces."
    )
    for_item: str | None = option(None, "The id of the item that the pictures are of.")
    dry_run: bool = option(False, "Show what would change, and change nothing.")
    stretch: str | None = option(None, "Of FITS images: `linear`, `sqrt`, `asinh` or `log`.")
    clip_sigma: float | str | None = option(
        None, "Blacken FITS pixels under so many sigma, or `none`."
    )
    field: float | str | None = option(None, "Show a central disc of this width, or `none`.")
    image_encoder: str | None = option(None, "The encoder of images to use from now on.")
    text_encoder: str | None = option(None, "The encoder of text to use from now on.")
    embed: bool = option(
        True,
        "Compute vectors now. Without them, `search` goes by words.",
    )
