"""Predictions as a table: our columns first, then those of the user's own table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from morelli.astronomy.catalogues import Original, kind_of
from morelli.astronomy.measurements import Measurements
from morelli.classify.prediction import Prediction
from morelli.sheets import ASTRONOMICAL, write_table
from morelli.text.cells import HeaderValues, kind_of_cell

LISTS = ("examples", "candidates", "warnings")
MEASURED = {column.name: column.metadata["unit"] for column in fields(Measurements)}


@dataclass
class SourceColumns:
    """The columns of the tables that were classified, with the type that their cells show."""

    kinds: dict[str, type] = field(default_factory=dict)

    def note(self, cells: Mapping[str, str]) -> None:
        for name, text in cells.items():
            so_far = self.kinds.setdefault(name, int)
            if text:
                self.kinds[name] = kind_of_cell(text, so_far)


@dataclass(frozen=True, kw_only=True)
class CatalogueForm:
    """What has to be known before the first row is written."""

    classes: Sequence[str]
    optional: Sequence[str]  # those of truth, ra, dec, edge, selected and measurements to write
    source: SourceColumns
    table: Path | None  # where every prediction is of a row of this one table
    model: str


def save_predictions(
    path: Path, predictions: Iterable[Prediction], form: CatalogueForm, about: HeaderValues
) -> None:
    columns = _own_columns(form)
    # The user's `id` is ours. Any other of our names is kept for us, since scripts rely on it.
    names = {
        name: f"{name}_input" if name in columns else name
        for name in form.source.kinds
        if name != "id"
    }
    columns |= {ours: form.source.kinds[theirs] for theirs, ours in names.items()}
    suffix = path.suffix.lower()
    original = None
    if form.table and kind_of(form.table) and suffix in ASTRONOMICAL:
        original = Original(form.table, names)
    is_text = suffix in (".csv", ".tsv")  # which keeps each number as it was written

    def rows() -> Iterator[dict[str, Any]]:
        for prediction in predictions:
            row = _flat(prediction) | {"model": form.model}
            for name, text in (prediction.columns or {}).items():
                if name in names and text:
                    row[names[name]] = text if is_text else form.source.kinds[name](text)
            if original:
                original.rows.append(prediction.row or 0)
            yield row

    write_table(
        path,
        columns,
        map(Prediction.to_dict, predictions) if suffix == ".jsonl" else rows(),
        about,
        units={name: unit for name, unit in MEASURED.items() if unit},
        original=original,
    )


def _own_columns(form: CatalogueForm) -> dict[str, type]:
    columns: dict[str, type] = {"id": str, "label": str}
    columns |= {f"p({name})": float for name in form.classes} | {"unsure": bool}
    columns |= dict.fromkeys((*LISTS, "outcome", "basis"), str)
    optional = {"truth": str, "ra": float, "dec": float, "edge": bool, "selected": bool}
    columns |= {name: kind for name, kind in optional.items() if name in form.optional}
    columns |= {"novelty": float, "model": str}
    if "measurements" in form.optional:
        columns |= dict.fromkeys(MEASURED, float) | {"components": int}
    return columns


def _flat(prediction: Prediction) -> dict[str, Any]:
    row = prediction.to_dict()
    shares = {f"p({name})": round(p, 4) for name, p in (prediction.probabilities or {}).items()}
    lists = {name: ";".join(row[name] or ()) for name in LISTS}
    return row | shares | lists | (row["measurements"] or {})
