"""JSON records, as museums' APIs give them: single, listed or in an envelope."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from morelli.collection import column_key
from morelli.errors import InputError
from morelli.ingest.column_names import USUAL
from morelli.ingest.entries import Skipped
from morelli.ingest.options import Reading
from morelli.ingest.tables.iiif import is_manifest, read_manifests
from morelli.ingest.tables.table import Row, Table, as_text
from morelli.limits import NESTING
from morelli.text.decoding import encoding_of, read_text

ENVELOPES = (
    "data",
    "records",
    "record",
    "results",
    "result",
    "objects",
    "object",
    "artobjects",
    "artobject",
    "artworks",
    "items",
    "hits",
    "rows",
    "docs",
    "response",
    "value",
    "features",
)
WRAPPERS = ("_source", "fields", "attributes", "properties")  # around each record's own fields
_NAMING = {*USUAL["id"], *USUAL["title"], *USUAL["image"]}

# Numbers stay as written: 1996.10 is an id.
_parse = partial(json.loads, parse_float=str, parse_int=str, parse_constant=lambda _: None)
Records = Callable[[], Iterator[tuple[str, Any]]]  # each with its place


def read_json(path: Path, options: Reading) -> list[Table]:
    try:
        data = _parse(read_text(path, options.encoding), strict=False)
    except RecursionError as error:
        raise NESTING.refusal(path) from error
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return read_json_lines(path, options)
        raise InputError(f"{path}: not JSON, at line {error.lineno} ({error.msg}).") from error
    records = [data] if is_manifest(data) else _records(data, path, 0)
    if records and all(map(is_manifest, records)):
        return [read_manifests(path, records, options.canvases)]
    images = _image_service(data)
    return [_table(path, lambda: ((f"record {n}", r) for n, r in enumerate(records, 1)), images)]


def read_json_lines(path: Path, options: Reading) -> list[Table]:
    encoding = encoding_of(path, options.encoding)

    def records() -> Iterator[tuple[str, Any]]:
        with path.open(encoding=encoding) as file:
            for number, line in enumerate(file, start=1):
                try:
                    yield from [(f"line {number}", _parse(line))] if line.strip() else []
                except RecursionError:
                    yield f"line {number}", NESTING.refusal(path)
                except json.JSONDecodeError as error:
                    yield f"line {number}", InputError(f"not JSON ({error.msg}).")

    return [_table(path, records, None)]


def flattened(record: Any, path: Path) -> dict[str, str]:
    """Nested names are joined by dots, and the values of a list by semicolons."""
    found: dict[str, list[str]] = defaultdict(list)
    deepest = NESTING.value

    def visit(value: Any, name: str, depth: int) -> None:
        if depth > deepest:
            raise NESTING.refusal(path)
        if isinstance(value, dict) and value:
            for key, part in value.items():
                visit(part, f"{name}.{as_text(key)}" if name else as_text(key), depth + 1)
        elif isinstance(value, list | tuple) and value:
            for part in value:
                visit(part, name, depth + 1)
        else:
            found[name].append("" if value in ({}, [], ()) else as_text(value))

    visit(record, "", 0)
    return {name: "; ".join(dict.fromkeys(filter(None, v))) for name, v in found.items() if name}


def _table(path: Path, records: Records, images: str | None) -> Table:
    def read() -> Iterator[Row | Skipped]:
        for place, record in records():
            try:
                if not isinstance(record, dict):
                    raise record if isinstance(record, InputError) else InputError("not a record.")
                cells = flattened(_unwrapped(record), path)
            except InputError as error:
                yield Skipped(f"{path}, {place}", Skipped.because(path, error).reason)
                continue
            if images and cells.get("image_id"):
                cells["image url"] = f"{images}/{cells['image_id']}/full/843,/0/default.jpg"
            if any(cells.values()):
                yield Row(f"{path}, {place}", cells)

    table = Table(path, [], read)
    table.header += {name: 0 for row in table if isinstance(row, Row) for name in row.cells}
    return table


def _records(data: Any, path: Path, depth: int) -> list[Any]:
    NESTING.check(depth, path)
    if isinstance(data, list):  # which may be of pages, or of single records' envelopes
        parts = (_records(r, path, depth + 1) if _is_envelope(r) else [r] for r in data)
        return [record for part in parts for record in part]
    if not isinstance(data, dict) or not data:
        raise InputError(f"{path}: holds no records.")
    if isinstance(data.get("columns"), list) and isinstance(data.get("data"), list):
        return [dict(zip(data["columns"], row, strict=False)) for row in data["data"]]
    if _is_envelope(data):
        return _records(_inside(data), path, depth + 1)
    values, named = list(data.values()), bool(_NAMING & set(map(column_key, data)))
    if named and all(isinstance(v, list) and len(v) == len(values[0]) > 1 for v in values):
        return [dict(zip(data, row, strict=True)) for row in zip(*values, strict=True)]
    if not all(isinstance(value, dict) for value in values):
        return [data]
    if named:  # column by column, as pandas writes it
        return [{name: column.get(row) for name, column in data.items()} for row in values[0]]
    return [{"id": key} | record for key, record in data.items()]


def _is_envelope(data: Any) -> bool:
    if not isinstance(data, dict) or is_manifest(data) or (inside := _inside(data)) is None:
        return False
    own = {column_key(key) for key, value in data.items() if not isinstance(value, dict | list)}
    if not own & _NAMING:
        return True
    # An export may have a title. A record with a list of parts has an id too.
    listed = any(data[key] is inside and column_key(key) in ENVELOPES for key in data)
    return listed and isinstance(inside, list) and not own & {*USUAL["id"], *USUAL["image"]}


def _inside(data: dict[str, Any]) -> Any:
    lists = {
        key: value
        for key, value in data.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    by_key = {column_key(k): v for k, v in data.items() if k in lists or isinstance(v, dict)}
    usual = next((by_key[key] for key in ENVELOPES if by_key.get(key)), None)
    named = (v for v in lists.values() if _NAMING & set(map(column_key, _unwrapped(v[0]))))
    return usual or max(named, key=len, default=None)


def _unwrapped(record: dict[str, Any]) -> dict[str, Any]:
    for name in WRAPPERS:
        if isinstance(record.get(name), dict) and len(record) <= 8:
            return {key: value for key, value in record.items() if key != name} | record[name]  # type: ignore[no-any-return]
    return record


def _image_service(data: Any) -> str | None:
    """Where an envelope says that its records' `image_id` can be fetched."""
    config = data.get("config") if isinstance(data, dict) else None
    return str(config["iiif_url"]) if isinstance(config, dict) and "iiif_url" in config else None
