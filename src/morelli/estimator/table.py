"""Predictions as a table: our columns first, then those of the user's own table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from morelli.astronomy.catalogue_files import kind_in, read_catalogues
from morelli.astronomy.catalogues import Original
from morelli.astronomy.measurements import Measurements
from morelli.classify.prediction import Prediction
from morelli.ingest.options import Reading
from morelli.ingest.tables.astronomical import is_catalogue, read_astronomical
from morelli.sheets import ASTRONOMICAL, write_table
from morelli.text.cells import HeaderValues, kind_of_cell

LISTS = ("examples", "candidates", "warnings")
MEASURED = {column.name: column.metadata["unit"] for column in fields(Measurements)}


@dataclass
class SourceColumns:
    """The columns of the tables that were classified, with the type that their cells show."""

    kinds: dict[str, type] = field(default_factory=dict)
    ids: set[str] = field(default_factory=set)  # the columns that only repeat each row's id

    def note(self, name: str, cells: Mapping[str, str]) -> None:
        """`name` is the row's id. A column of ids is text, since 1.10 is not 1.1."""
        for column, text in cells.items():
            if column not in self.kinds:
                self.kinds[column] = int
                self.ids.add(column)
            if text != name:
                self.ids.discard(column)
            if text:
                self.kinds[column] = kind_of_cell(text, self.kinds[column])

    def kind(self, column: str) -> type:
        return str if column in self.ids and self.kinds[column] is float else self.kinds[column]


def save_predictions(
    path: Path,
    predictions: Iterable[Prediction],
    about: HeaderValues = dict,
    *,
    source: SourceColumns,
    table: Path | None,  # where every prediction is of a row of this one table
    classes: Sequence[str] = (),
    optional: Sequence[str] = (),  # truth, ra, dec, edge, selected, measurements, likeness, p(TAG)
    model: str = "",
) -> None:
    columns = _own_columns(classes, optional)
    # Our names are kept for us, since scripts rely on them.
    names = {
        name: f"{name}_input" if name in columns else name
        for name in source.kinds
        if name != "id" or name not in source.ids
    }
    columns |= {ours: source.kind(theirs) for theirs, ours in names.items()}
    suffix = path.suffix.lower()
    original, units = None, {name: unit for name, unit in MEASURED.items() if unit}
    if table and suffix in ASTRONOMICAL and is_catalogue(table):
        original = _original(table, names)
        if not original:
            units |= {names[name]: unit for name, unit in _units(table) if name in names}
    is_text = suffix in (".csv", ".tsv", ".xlsx")  # which keep each number as it was written

    def rows() -> Iterator[dict[str, Any]]:
        for prediction in predictions:
            row = _flat(prediction) | {"model": model} | dict.fromkeys(names.values())
            for name, text in (prediction.columns or {}).items():
                if name in names and text:
                    row[names[name]] = text if is_text else source.kind(name)(text)
            if original:
                original.rows.append(prediction.row or 0)
            yield row

    write_table(
        path,
        columns,
        map(Prediction.to_dict, predictions) if suffix == ".jsonl" else rows(),
        about,
        units=units,
        original=original,
    )


def _original(path: Path, names: Mapping[str, str]) -> Original | None:
    """Only of a file with one table, since a row's number does not say which it is from."""
    kind = kind_in(path)
    tables = list(read_catalogues(path, kind, masked=True).tables.values()) if kind else []
    return Original(tables[0], names) if len(tables) == 1 else None


def _units(path: Path) -> list[tuple[str, str]]:
    """Each column with its unit, unless the file's tables give it several."""
    given = {pair for table in read_astronomical(path, Reading()) for pair in table.units.items()}
    counts = Counter(name for name, _ in given)
    return [(name, unit) for name, unit in given if counts[name] == 1]


def _own_columns(classes: Sequence[str], optional: Sequence[str]) -> dict[str, type]:
    columns: dict[str, type] = {"id": str, "label": str}
    columns |= {f"p({name})": float for name in classes} | {"unsure": bool}
    columns |= dict.fromkeys((*LISTS, "outcome", "basis"), str)
    kinds = {"truth": str, "ra": float, "dec": float, "edge": bool, "selected": bool}
    columns |= {name: kind for name, kind in kinds.items() if name in optional}
    columns |= {name: float for name in optional if name == "likeness" or name.startswith("p(")}
    columns |= {"novelty": float, "model": str}
    if "measurements" in optional:
        columns |= dict.fromkeys(MEASURED, float) | {"components": int}
    return columns


def _flat(prediction: Prediction) -> dict[str, Any]:
    row = prediction.to_dict()
    probabilities = (prediction.tags or {}) | (prediction.probabilities or {})
    shares = {f"p({name})": round(p, 4) for name, p in probabilities.items()}
    lists = {name: ";".join(row[name] or ()) for name in LISTS}
    return row | shares | lists | (row["measurements"] or {})
