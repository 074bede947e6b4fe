"""Predictions as a table: our columns first, then those of the user's own table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from morelli.astronomy.catalogue_files import kind_in, read_catalogues
from morelli.astronomy.catalogues import Original, OutputColumn
from morelli.astronomy.measurements import Measurements
from morelli.catalogue.prediction import NOT_CLASSIFIED, Prediction
from morelli.ingest.options import Reading
from morelli.ingest.tables.astronomical import is_catalogue, read_astronomical
from morelli.sheets import ASTRONOMICAL, write_table
from morelli.text.cells import HeaderValues, kind_of_cell

LISTS = ("examples", "candidates", "warnings", "row_ids")
CLASS, TAG = "p(CLASS)", "p(TAG)"  # each stands for as many columns as there are of those
MEASURED = tuple(
    OutputColumn(column.name, int if column.name == "components" else float, **column.metadata)
    for column in fields(Measurements)
)
OF_HOST = (
    OutputColumn("host_id", str, ucd="meta.id.cross", meaning="the likeliest host"),
    OutputColumn("host_probability", float, ucd="stat.probability", meaning="that it is the host"),
    OutputColumn(
        "host_separation", float, "arcsec", ucd="pos.angDistance", meaning="of it from the galaxy"
    ),
)
COLUMNS = (
    OutputColumn("id", str, ucd="meta.id;meta.main", meaning="the row's id, which may repeat"),
    OutputColumn("parent_id", str, ucd="meta.id.parent", meaning="which a galaxy's rows share"),
    OutputColumn("is_primary", bool, ucd="meta.code", meaning="it is its galaxy's brightest row"),
    OutputColumn("n_rows", int, ucd="meta.number", meaning="how many rows the galaxy has"),
    OutputColumn("row_ids", str, ucd="meta.id.part", meaning="the ids of those rows"),
    OutputColumn("label", str, ucd="src.class", meaning="the class that was given"),
    OutputColumn("labelled_by", str, ucd="meta.code", meaning="a person, a table or the model"),
    OutputColumn("predicted", str, ucd="src.class", meaning="the class that the model gave"),
    OutputColumn(CLASS, float, ucd="stat.probability", meaning="probability of the class"),
    OutputColumn("unsure", bool, ucd="meta.code.qual", meaning="the label is in doubt"),
    OutputColumn("examples", str, ucd="meta.id.assoc", meaning="the nearest labelled images"),
    OutputColumn("candidates", str, ucd="src.class", meaning="classes that are not ruled out"),
    OutputColumn("warnings", str, ucd="meta.note", meaning="reasons to look at it again"),
    OutputColumn(
        "outcome", str, ucd="meta.code.status", meaning="complete, or why it has no label"
    ),
    OutputColumn("basis", str, ucd="meta.code", meaning="scores, a reply or votes"),
    OutputColumn("truth", str, ucd="src.class", meaning="the class that the input gave"),
    OutputColumn("ra", float, "deg", ucd="pos.eq.ra;meta.main", meaning="right ascension (ICRS)"),
    OutputColumn("dec", float, "deg", ucd="pos.eq.dec;meta.main", meaning="declination (ICRS)"),
    OutputColumn("edge", bool, ucd="meta.code.qual", meaning="the cutout reaches past the mosaic"),
    OutputColumn("selected", bool, ucd="meta.code.member", meaning="in the sample of given purity"),
    OutputColumn("likeness", float, ucd="stat.value", meaning="likeness to the given examples"),
    OutputColumn(TAG, float, ucd="stat.probability", meaning="probability of the tag"),
    OutputColumn("novelty", float, ucd="stat.value", meaning="distance from the labelled images"),
    OutputColumn("model", str, ucd="meta.id", meaning="the model that decided"),
    *MEASURED,
    *OF_HOST,
)
# The columns that are written only if they are asked for, each with the name that asks for it.
OPTIONAL = {
    name: name for name in ("parent_id", "truth", "ra", "dec", "edge", "selected", "likeness")
}
OPTIONAL |= {"is_primary": "parent_id", "n_rows": "row_ids", "row_ids": "row_ids"}
OPTIONAL |= dict.fromkeys(("labelled_by", "predicted"), "labelled_by")
OPTIONAL |= {column.name: "measurements" for column in MEASURED}
OPTIONAL |= {column.name: "hosts" for column in OF_HOST}


@dataclass
class SourceColumns:
    """The columns of the tables that were classified, with the type that their cells show."""

    kinds: dict[str, type] = field(default_factory=dict)
    ids: set[str] = field(default_factory=set)  # the columns that only repeat each row's id
    units: Mapping[str, str] = field(default_factory=dict)  # by column, if no file is at hand

    @classmethod
    def of_hosts(
        cls, units: Mapping[str, str], rows: Iterable[tuple[str, Mapping[str, str]]]
    ) -> "SourceColumns":
        """`units` names every column. Each row is an id and its cells."""
        columns = cls(dict.fromkeys(units, int), set(units), units)
        for name, cells in rows:
            columns.note(name, {column: cells.get(column, "") for column in units})
        return columns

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
    optional: Sequence[str] = (),  # values of `OPTIONAL`, and p(TAG) for each tag
    model: str = "",
    hosts: SourceColumns | None = None,
) -> None:
    declared = list(own_columns(classes, [*optional, "hosts"] if hosts else optional))
    columns = {column.name: column.kind for column in declared}
    theirs = [name for name in source.kinds if name != "id" or name not in source.ids]
    names = names_beside(columns, theirs, suffix="_input")
    columns |= {ours: source.kind(name) for name, ours in names.items()}
    suffix = path.suffix.lower()
    original, units = None, {names[n]: unit for n, unit in source.units.items() if n in names}
    if table and suffix in ASTRONOMICAL and is_catalogue(table):
        original = _original(table, names)
        if not original:
            units = {names[name]: unit for name, unit in _units(table) if name in names}
    hosts = hosts or SourceColumns()
    host_names = names_beside(columns, list(hosts.kinds), suffix="_host")
    columns |= {ours: hosts.kind(name) for name, ours in host_names.items()}
    units |= {host_names[name]: unit for name, unit in hosts.units.items()}
    is_text = suffix in (".csv", ".tsv", ".xlsx")  # which keep each number as it was written

    def rows() -> Iterator[dict[str, Any]]:
        for prediction in predictions:
            row = _flat(prediction) | {
                "model": "" if prediction.outcome == NOT_CLASSIFIED else model
            }
            if suffix == ".fits":  # whose text is ASCII
                row["warnings"] = str(row["warnings"]).replace("″", " arcsec")
            for own, cells in ((names, prediction.columns), (host_names, prediction.host_columns)):
                for name, ours in own.items():
                    text = (cells or {}).get(name) or None
                    row[ours] = text if is_text or text is None else columns[ours](text)
            if original:
                original.rows.append(prediction.row or 0)
            yield row

    write_table(
        path,
        columns,
        map(Prediction.to_dict, predictions) if suffix == ".jsonl" else rows(),
        about,
        declared=declared,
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


def own_columns(classes: Sequence[str], optional: Sequence[str]) -> Iterator[OutputColumn]:
    """Those of `COLUMNS` that a table has."""
    several = {
        CLASS: [f"p({name})" for name in classes],
        TAG: [name for name in optional if name.startswith("p(")],
    }
    for column in COLUMNS:
        if column.name in several:
            for name in several[column.name]:
                yield replace(column, name=name, meaning=f"{column.meaning} {name[2:-1]}")
        elif column.name not in OPTIONAL or OPTIONAL[column.name] in optional:
            yield column


def names_beside(ours: Iterable[str], theirs: Sequence[str], *, suffix: str) -> dict[str, str]:
    """What each of `theirs` is called. Our names stay ours, in any case, as FITS compares them."""
    reserved, names = {name.casefold() for name in ours}, {}
    taken = reserved | {name.casefold() for name in theirs}
    for name in theirs:
        names[name] = name
        while name.casefold() in reserved and names[name].casefold() in taken:
            names[name] += suffix
        taken.add(names[name].casefold())
    return names


def _flat(prediction: Prediction) -> dict[str, Any]:
    row = prediction.to_dict()
    probabilities = (prediction.tags or {}) | (prediction.probabilities or {})
    shares = {f"p({name})": round(p, 4) for name, p in probabilities.items()}
    lists = {name: ";".join(row.get(name) or ()) for name in LISTS}
    return row | shares | lists | (row["measurements"] or {})
