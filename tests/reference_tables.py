"""The references that are tables of what the code declares, with the comments beside it."""

import inspect
import json
import re
import tomllib
import typing
from importlib import import_module
from importlib.resources import files

from pydantic import BaseModel

from morelli import extras, images, limits, sheets
from morelli.astronomy.measurements import Measurements
from morelli.catalogue import prediction
from morelli.collection import query
from morelli.collection.query.fields import FIELDS
from morelli.domains import Domain
from morelli.estimator.table import COLUMNS
from morelli.ingest import documents, tables
from morelli.ingest.tables import catalogue_text
from morelli.models import hosted
from morelli.options.services import Service, Settings

WRITTEN = "`make docs` writes this page from the code."
USUAL_NAMES = 5  # of columns, that are shown for each field
_DECLARATION = re.compile(r'(?m)^(?: *# (.*)\n)? *"?(\w+)"?(?:[:,]| =).*?(?:  # (.*))?$')


def settings_reference():
    settings = [
        (f"`{name}`", _default(field.default), Settings.description(name))
        for name, field in Settings.documented().items()
    ]
    services = []
    for prefix, (module, name) in hosted.SERVICES.items():
        service = getattr(import_module(f"{hosted.__name__}.{module}"), name)
        cells = [f"{prefix}:NAME"], service.EXTRA.split(), service.KEYS, [service.ADDRESS]
        services.append([_code(cell) for cell in cells])
    notes = _comments(limits)
    bounds = [
        (f"`{limit.setting}`", f"{limit.default:,}", f"{limit.unit} {notes[name]}")
        for name, limit in vars(limits).items()
        if isinstance(limit, limits.Limit)
    ]
    uses = _comments(extras)
    return _page(
        "Settings",
        "## Models",
        "[Use a strong model](models.md#settings) says where these are set.",
        _table(["Setting", "Default", "Meaning"], settings),
        f"A model's own table may have {_code(Service.documented())}.",
        "## Services",
        _table(["Model", "Extra", "Variable with the key", "Address"], services),
        "## Limits",
        inspect.getdoc(limits),
        _table(["Variable", "Default", "Meaning"], bounds),
        "## Extras",
        _table(["Extra", "It is for"], [(f"`{name}`", uses[name]) for name in extras.EXTRAS]),
    )


def format_reference():
    kinds = {
        "Tables": tables.READERS,
        "Astronomical catalogues as text": catalogue_text.SUFFIXES,
        "Pictures": images.RASTER_SUFFIXES,
        "FITS images and tables": images.FITS_SUFFIXES,
        "Documents": documents.READERS,
        "Tables that Morelli writes": sheets.FORMATS,
    }
    vocabulary = (files("morelli.fields") / "vocabulary.toml").read_text("utf-8")
    usual = tomllib.loads(vocabulary)["columns"]
    return _page(
        "Formats",
        "## Files",
        _table(["Kind", "Suffixes"], [(kind, _code(own)) for kind, own in kinds.items()]),
        "## Fields",
        _table(
            ["Field", "Some of the names by which its column is found"],
            [(f"`{field}`", ", ".join(names[:USUAL_NAMES])) for field, names in usual.items()],
        ),
        "## Queries",
        inspect.getdoc(query.CollectionQuery),
        f"A query's keys are {_code(query.CollectionQuery.__dataclass_fields__)}.",
        _table(["`result`", "Meaning"], [(f"`{k}`", text) for k, text in query.RESULTS.items()]),
        "### Conditions",
        inspect.getdoc(query.Condition),
        f"A condition's keys are {_code(query.Condition.__dataclass_fields__)}.",
        f"The understood fields are {_code(FIELDS)}.",
        _table(["`test`", "Meaning"], [(f"`{k}`", t.meaning) for k, t in query.TESTS.items()]),
    )


def column_reference():
    defined = _comments(Measurements)
    columns = []
    for column in COLUMNS:
        definition = f" ({_lower(defined[column.name])})" if column.name in defined else ""
        columns.append((f"`{column.name}`", column.unit or "", column.meaning + definition))
    meanings = {vars(prediction).get(name): text for name, text in _comments(prediction).items()}
    outcomes = [
        (f"`{outcome}`", meanings[outcome])
        for outcome in (*prediction.SET_ASIDE, *prediction.IMAGELESS, prediction.NOT_CLASSIFIED)
    ]
    return _page(
        "Catalogue columns",
        "## Columns",
        _table(["Column", "Unit", "Meaning"], columns),
        inspect.getdoc(Measurements),
        "## Outcomes",
        _table(["`outcome`", "Meaning"], outcomes),
    )


def domain_reference():
    return _page("Domain keys", *_domain_tables(Domain, ()))


def _domain_tables(model, paths):
    """The table of one class's keys, and then those of the classes inside it."""
    notes, rows, inner = _comments(model), [], {}
    for name, field in model.model_fields.items():
        kind = field.annotation
        rows.append((f"`{name}`", _toml_type(kind), _lower(notes[name])))
        for part in (kind, *typing.get_args(kind)):
            if inspect.isclass(part) and issubclass(part, BaseModel):
                key = f"{name}.NAME" if typing.get_origin(kind) is dict else name
                inner.setdefault(part, []).append(".".join([*paths[:1], key]))
    yield f"## {_code(paths) or 'The top of the file'}"
    yield inspect.getdoc(model)
    yield _table(["Key", "Type", "Meaning"], rows)
    for part, own_paths in inner.items():
        yield from _domain_tables(part, own_paths)


def _toml_type(kind):
    origin = typing.get_origin(kind)
    parts = [part for part in typing.get_args(kind) if part not in (type(None), ...)]
    if origin is typing.Literal:
        return " or ".join(f"`{json.dumps(part)}`" for part in parts)
    if origin is tuple:
        return f"[{_toml_type(parts[0])}, …]"
    if origin is dict:
        return f"NAME = {_toml_type(parts[1])}"
    if parts:
        return _toml_type(parts[0])
    return {str: "text", int: "integer", float: "number", bool: "boolean"}.get(kind, "table")


def _comments(thing):
    """By the name that a line declares, the comment beside that line or else above it."""
    found = _DECLARATION.findall(inspect.getsource(thing))
    return {name: beside or _lower(above) for above, name, beside in found if beside or above}


def _lower(sentence):
    return (sentence[0].lower() + sentence[1:]).removesuffix(".")


def _default(value):
    return "" if value is None else f"`{value}`"


def _code(names):
    return ", ".join(f"`{name}`" for name in names if name)


def _table(header, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def _page(title, *parts):
    return "\n\n".join([f"# {title}", WRITTEN, *parts]) + "\n"
