"""How sources are to be read, and the part of that which a collection remembers."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from morelli.astronomy.plane import Plane
from morelli.collection import Collection, Item
from morelli.collection.privacy import is_private
from morelli.collection.query.fields import parts_of
from morelli.domains import Domain
from morelli.errors import Advice, UsageError
from morelli.fields import Vocabulary
from morelli.ingest.entries import Layout
from morelli.options.sources import FIELDS, SourceOptions
from morelli.text.decoding import check_encoding

VIEW = "image."  # `--map image.back=Verso` makes that column a further view
NO_COLUMN = "-"
# The fields of `Reading` that settle what a table leaves open, with their answers.
ANSWERS = {
    "label_case": ("separate", "same"),
    "decimal_mark": ("comma", "point"),
    "ra_unit": ("degrees", "hours", "radians"),
    "unsigned_dec": ("unknown", "north", "south"),
}
LAYOUTS_KEPT = 100  # of the latest tables, whose mappings are tried on a new one
_ANGLE = re.compile(r"""(\d+(?:\.\d*)?|\.\d+) ?(arcsec|"|″|arcmin|'|′|deg|°|)""")
_ARCSECONDS = {"arcmin": 60, "'": 60, "′": 60, "deg": 3600, "°": 3600}


class Unsettled(UsageError):
    """A table that can be read in several ways, of which a guess could pick the wrong one."""

    def __init__(self, cause: str, option: str) -> None:
        """`option` is among the `ANSWERS`."""
        super().__init__(f"{cause} Nothing was changed.", _choosing(option))


@dataclass(frozen=True, kw_only=True)
class Reading(SourceOptions):
    """The user's options, checked, with what the collection adds to them."""

    layouts: Sequence[Layout] = field(default=(), repr=False)  # of earlier tables, in order
    exclude: Path | None = field(default=None, repr=False)  # a folder that is not to be read
    keeps_rows: bool = field(default=False, repr=False)  # in the entries, to be written out again
    vocabulary: Vocabulary = field(default_factory=Vocabulary, repr=False)  # the domain's
    classes: Sequence[str] = field(default=(), repr=False)  # that the collection or its domain has
    stored: Callable[[str], Item | None] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.kind not in (None, "items", "documents"):
            raise UsageError(f"Cannot add as {self.kind!r}. Choose items or documents.")
        if self.ids not in (None, "same", "separate"):
            raise UsageError(f"Cannot take the ids as {self.ids!r}. Choose same or separate.")
        check_answers(**{name: getattr(self, name) for name in ANSWERS})
        for name in self.columns or {}:
            if name not in FIELDS and not (name.startswith(VIEW) and name != VIEW):
                known = ", ".join(FIELDS)
                raise UsageError(f"Cannot map {name!r}. The fields are {known} and {VIEW}NAME.")
        check_encoding(self.encoding)
        if 0 in self.declared.values():
            raise UsageError("Give a pixel scale and a beam above 0.")
        if self.size is not None and isinstance(self.mosaic, list | tuple) and not self.mosaic:
            raise UsageError(
                "A cutout's width needs a mosaic to cut from.", Advice("Give {}.", "mosaic")
            )

    @property
    def mosaics(self) -> list[Path]:
        given = [self.mosaic] if isinstance(self.mosaic, str | Path) else self.mosaic
        return [Path(path).expanduser() for path in given]

    @property
    def declared(self) -> dict[str, float]:
        """In arcseconds, by their names among `Sky.conditions`."""
        given = {"pixel scale": self.pixel_scale, "beam": self.beam}
        return {name: arcseconds(angle) for name, angle in given.items() if angle is not None}

    @property
    def image_plane(self) -> Plane:
        index = (self.plane,) if isinstance(self.plane, int) else tuple(self.plane or ())
        return Plane(self.hdu, index)

    def is_private(self, column: str) -> bool:
        return bool(self.private) and is_private(column, tuple(self.private))

    def within(self, collection: Collection, domain: Domain | None = None) -> Self:
        """With what the collection remembers, where nothing else is given."""
        kept = json.loads(collection.setting("reading") or "{}")
        own = [self.private] if isinstance(self.private, str) else self.private
        domain = domain or collection.domain
        # A class with a semicolon in its name stays whole, also once it has another name.
        renamed = collection.renamed_classes()
        whole = [
            old for old, new in renamed.items() if parts_of(old)[1:] and new not in parts_of(old)
        ]
        field_of_view = domain.fits.field_arcsec
        # Twice the field leaves sky in which to measure the noise.
        usual = kept.get("size") or (field_of_view and 2 * field_of_view)
        return replace(
            self,
            private=list(dict.fromkeys([*kept.get("private", ()), *own])),
            hdu=kept.get("hdu") if self.hdu is None else self.hdu,
            plane=kept.get("plane") if self.plane is None else self.plane,
            size=usual if self.size is None and self.mosaics else self.size,
            layouts=[
                Layout(
                    table.path, table.columns, table.header, sheet=table.sheet, units=table.units
                )
                for table in collection.tables.latest(LAYOUTS_KEPT)
            ],
            exclude=collection.path,
            vocabulary=Vocabulary.of(domain),
            classes=[*collection.items.classes(), *domain.classes, *whole],
            stored=collection.items.get,
        )

    def to_remember(self, collection: Collection) -> dict[str, str]:
        """As settings. Private columns are stored apart from these, as they are made so."""
        kept = json.loads(collection.setting("reading") or "{}")
        own = {"hdu": self.hdu, "plane": list(self.image_plane.index) or None, "size": self.size}
        given = {name: value for name, value in own.items() if value is not None}
        return {"reading": json.dumps(kept | given)} if kept | given != kept else {}


def check_answers(**given: str | None) -> None:
    for name, answer in given.items():
        if answer not in (None, *ANSWERS[name]):
            raise UsageError(f"There is no choice {answer!r}.", _choosing(name))


def _choosing(option: str) -> Advice:
    return Advice("Give {}.", option, ANSWERS[option])


def arcseconds(angle: float | str) -> float:
    match = _ANGLE.fullmatch(str(angle).strip().lower())
    if not match:
        raise UsageError(f"{angle!r} is not an angle. Give arcseconds, or such as 4.5arcmin.")
    return float(match[1]) * _ARCSECONDS.get(match[2], 1)
