"""The runs in `reports/` lose what was removed or made private, say so, and can be run again.

A run that loses only private values is withheld first, as it stood.
"""

import csv
import html
import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from morelli.astronomy.coordinate_names import is_own_coordinate, read_name
from morelli.collection import Item, column_key
from morelli.collection.privacy import (
    PRIVATE,
    has_private_position,
    may_encode_position,
    tells_position,
)
from morelli.collection.private_positions import renaming
from morelli.curation.erasure.catalogues import SUFFIXES, rewritten, strip_catalogue
from morelli.curation.erasure.traces import Traces, delete, files_in, holds, may_be_a_table
from morelli.errors import InputError
from morelli.files import drafting, write_atomically
from morelli.hashing import file_sha256
from morelli.images import is_fits
from morelli.ingest import Reading
from morelli.ingest.tables import is_table, read_tables

RECORD, RESULTS, FIGURES = "run.json", ".results.json", ".figures"
CORRECTIONS = ".corrections.json"  # people's classes for the files sent, by digests of their ids
SOURCES, MOSAICS = ".sources", ".mosaics"  # the files that were sent with a run
STRIPPED = "What is private or has been removed was taken out of this run."
NO_HOST: dict[str, Any] = {"host_candidates": []} | dict.fromkeys(
    ("host_id", "host_probability", "host_separation", "host_columns")
)
_Json = dict[str, Any]
_PAGES = (".html", ".md", ".svg", ".txt")
_BETWEEN_CELLS = re.compile(r"<[^<>]*>|[|\n]")


def erase_reports(traces: Traces) -> list[str]:
    """Gives the names of the runs' folders that it changed."""
    root, changed = traces.collection.path / "reports", []
    # Oldest first, since a run that was run again reads the files of the first.
    for folder in sorted(root.glob("run-*/"), key=lambda one: (len(one.name), one.name)):
        if not folder.is_symlink() and RunFolder(folder, traces).strip():
            changed.append(f"reports/{folder.name}")
    return changed


class RunFolder:
    """What is derived goes before what it is derived from, so that a kill leaves none behind."""

    def __init__(self, folder: Path, traces: Traces) -> None:
        self._folder, self._traces, self._erasure = folder, traces, traces.erasure
        self._record = _read(folder / RECORD) or {}
        self._given = self._record.get("given") or {}
        self._sources = folder.with_name(f"run-{self._given.get('run')}") / SOURCES
        self._withheld, self._is_withheld = traces.collection.withheld_files, False

    def strip(self) -> bool:
        """Whether that changed it."""
        before = json.dumps(self._record)
        for draft in self._folder.glob("**/.*.part.*"):  # of a writer that was killed
            draft.unlink(missing_ok=True)
        has_lost_sources = self._strip_sources()
        is_changed = self._strip_results() | self._strip_pages() or has_lost_sources
        self._follow_sources()
        if not self._record:
            return is_changed
        self._record["files"] = [n for n in self._record["files"] if (self._folder / n).exists()]
        if warnings := self._record.get("warnings"):  # format 1 has none
            self._record["warnings"] = [
                w for w in warnings if not (is_changed or self._names_one(w))
            ]
        if not is_changed and json.dumps(self._record) == before:
            return False
        self._record["summary"] = list(dict.fromkeys([*self._record["summary"], STRIPPED]))
        self._keep_record()
        return True

    def _sent(self) -> list[Path]:
        """What was sent as a mosaic may be one item's own picture."""
        return [file for part in (SOURCES, MOSAICS) for file in files_in(self._folder / part)]

    def _strip_sources(self) -> bool:
        is_changed = self._erasure.hides_labels and self._delete(CORRECTIONS)
        for file in self._sent():
            if self._traces.files and file_sha256(file) in self._traces.files:
                file.unlink()
                is_changed = True
            elif is_fits(file) and file_sha256(file) in self._traces.unplaced_pictures:
                self._withheld.keep([file], self._traces.private)
                file.unlink()
                is_changed = True
            elif file.parent.name != MOSAICS and may_be_a_table(file):
                id_column = self._given.get("id_column")
                is_changed |= strip_catalogue(file, self._traces, id_column, self._withhold)
        return is_changed

    def _follow_sources(self) -> None:
        if self._given:
            folder = self._sources
            places = (
                [folder / name, *(rewritten(folder / name, suffix) for suffix in SUFFIXES)]
                for name in self._given["sources"]
            )
            found = (next((file for file in own if file.is_file()), None) for own in places)
            # With nothing left, the names stay, so that running it again says what is missing.
            self._given["sources"] = [f.name for f in found if f] or self._given["sources"]
            if name := self._given.get("hosts"):
                stripped = (rewritten(folder / name, suffix) for suffix in SUFFIXES)
                self._given["hosts"] = next((f.name for f in stripped if f.is_file()), name)
            for kind, part in (("sources", SOURCES), ("mosaics", MOSAICS)):
                files = map(folder.with_name(part).joinpath, self._given[kind])
                self._given[kind] = [
                    PRIVATE if may_encode_position(f.name) and not f.exists() else f.name
                    for f in files
                ]

    def _strip_results(self) -> bool:
        kept = _read(self._folder / RESULTS)
        if kept is None:
            is_lost = self._delete(RESULTS, FIGURES)  # results that cannot be read
            labels = self._folder / "labels.csv"
            if self._given or is_lost or not labels.is_file():
                return self._delete("labels*") or is_lost
            return self._strip_bare(labels)
        predictions = self._stripped(kept["predictions"])
        if self._has_lost_hosts(kept):
            predictions, kept = [p | NO_HOST for p in predictions], kept | {"host_units": None}
        has_lost_table = kept["table"] and not (self._sources / kept["table"]).exists()
        if predictions == kept["predictions"] and not (self._given and has_lost_table):
            return False
        self._delete("labels*", FIGURES)
        ids = {prediction["id"] for prediction in predictions}
        now = self._traces.present_ids
        copies = {now.get(k, k): copy for k, copy in kept["copies"].items() if now.get(k, k) in ids}
        kept |= {"predictions": predictions, "copies": copies, "table": None}
        self._record |= {"results": len(predictions), "summary": []} if self._record else {}
        self._keep_record()
        if predictions:
            self._write_catalogue(kept)
            write_atomically(self._folder / RESULTS, json.dumps(kept).encode())
        else:
            self._delete(RESULTS)
        return True

    def _has_lost_hosts(self, kept: _Json) -> bool:
        """Any column of that table may have given the hosts their ids or their positions."""
        return any(map(self._traces.is_private, kept.get("host_units") or ()))

    def _strip_bare(self, file: Path) -> bool:
        """Format 1 kept only the catalogue, whose every row is of one of the collection's items."""
        with file.open(encoding="utf-8", errors="replace", newline="") as text:
            rows = list(csv.DictReader(text))
        examples = (name for row in rows for name in (row.get("examples") or "").split(";"))
        items = self._traces.collection.items.among({*(r.get("id", "") for r in rows), *examples})
        clean = []
        for row in () if self._erasure.hides_labels else rows:
            if item := items.get(row.get("id", "")):
                own = {"examples": ";".join(filter(items.get, row.get("examples", "").split(";")))}
                if has_private_position(item, list(item.private)):
                    own |= {"ra": "", "dec": ""}
                clean.append({name: own.get(name, cell) for name, cell in row.items()})
        if clean == rows:
            return False
        self._record |= {"summary": []} if self._record else {}
        self._keep_record()
        if not clean:
            return self._delete(file.name)
        with drafting(file) as draft, draft.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerows([list(clean[0]), *(row.values() for row in clean)])
        return True

    def _stripped(self, predictions: list[_Json]) -> list[_Json]:
        if self._erasure.hides_labels:
            return []
        traces, stripped = self._traces, []
        now = traces.present_ids
        predictions = [
            p
            | {"id": now.get(p["id"], p["id"]), "examples": [now.get(n, n) for n in p["examples"]]}
            for p in predictions
        ]
        named_ids = {name for p in predictions for name in (p["id"], *p["examples"])}
        items = traces.collection.items.among(named_ids)
        columns = self._columns_left()
        for p in predictions:
            cells, item = p.get("columns") or {}, items.get(p["id"])
            private = {
                name: value
                for name, value in cells.items()
                if traces.is_private(name) or (columns is not None and name not in columns)
            }
            values = {column_key(value) for value in private.values() if value}
            is_removed = p["id"] in traces.ids or traces.is_removed(cells, ())
            is_gone = is_removed if self._given else item is None
            if is_gone or p["id"] in private.values():
                continue
            new = p | {"examples": [name for name in p["examples"] if name in items]}
            if private:
                new["columns"] = {k: v for k, v in cells.items() if k not in private}
            if p["truth"] and column_key(p["truth"]) in values:
                new["truth"] = None
            if self._is_placed_privately(p, private, item):
                new = _unplaced(new)
            stripped.append(new)
        return _with_parents_among(stripped)

    def _is_placed_privately(self, p: _Json, private: dict[str, str], item: Item | None) -> bool:
        """As `classify` would now decide."""
        if item and has_private_position(item, self._traces.private):
            return True
        if not self._given:
            return False
        if any(map(is_own_coordinate, private)):
            return True
        public = (name for name in p.get("columns") or () if name not in private)
        if any(read_name(name).axis for name in public):
            return False
        return any(read_name(name).axis for name in private) or bool(self._traces.unplaced_pictures)

    def _columns_left(self) -> set[str] | None:
        """Of the stripped tables, which may have lost a private column under another name."""
        self._follow_sources()
        files = [self._sources / name for name in self._given.get("sources", ())]
        try:
            tables = [t for f in files if may_be_a_table(f) for t in read_tables(f, Reading())]
        except InputError:
            return None
        return {name for table in tables for name in table.header} or None

    def _write_catalogue(self, kept: _Json) -> None:
        from morelli.catalogue.prediction import Prediction
        from morelli.estimator.results import Classification

        predictions = TypeAdapter(list[Prediction]).validate_python(kept["predictions"])
        result = Classification(
            kept["method"], predictions, model=kept["model"], host_units=kept.get("host_units")
        )
        for name in self._record.get("files", ()):
            if name in ("labels.csv", "labels.partial.csv"):
                result.save(self._folder / name)
        if self._record:
            self._record["summary"] = result.findings()

    def _strip_pages(self) -> bool:
        """An audit's report shows labelled pictures, and every file of it names the classes."""
        if self._record.get("job") == "classify":
            return False
        if self._erasure.hides_labels:
            self._record |= {"summary": []} if self._record else {}
            return self._delete("report*", "variants*")
        pages = self._folder.glob("report*") if self._traces.unplaced_pictures else ()
        concealed = renaming(self._traces.present_ids)
        texts = (page.read_text("utf-8", "replace") for page in pages)
        is_placing = any(concealed(text) != text for text in texts)
        return (self._erasure.has_examples or is_placing) and self._delete("report*")

    def _names_one(self, warning: str) -> bool:
        if self._erasure.hides_labels:
            return True
        ids = (name for name in self._traces.ids if name in warning)
        return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", warning) for name in ids)

    def _delete(self, *patterns: str) -> bool:
        found = [path for pattern in patterns for path in self._folder.glob(pattern)]
        for path in found:
            self._withhold()
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return bool(found)

    def _withhold(self) -> None:
        """All but the pictures that were sent with it, which no private column changes."""
        if self._is_withheld or not self._traces.causes:
            return
        self._is_withheld = True
        sent = set(self._sent())
        files = [f for f in files_in(self._folder) if f not in sent or may_be_a_table(f)]
        earlier = self._withheld.names(f"{self._withheld.name_of(self._folder)}/")
        with self._traces.collection.database.transaction():
            self._withheld.keep(files, self._traces.causes)
            self._withheld.bind(earlier, self._traces.causes)

    def _keep_record(self) -> None:
        self._withhold()
        if self._record:
            write_atomically(self._folder / RECORD, json.dumps(self._record).encode())


def _with_parents_among(predictions: list[_Json]) -> list[_Json]:
    """A galaxy is named after a row, which may have gone or have another id by now."""
    from morelli.catalogue.prediction import parent_id

    galaxies: dict[str, list[_Json]] = {}
    for p in predictions:
        if p.get("parent_id"):
            galaxies.setdefault(p["parent_id"], []).append(p)
    for rows in galaxies.values():
        primary = max(rows, key=lambda p: p["is_primary"])
        for p in rows:
            p["parent_id"] = parent_id(primary["id"], primary["repeat"])
            p["is_primary"] = p is primary
    return predictions


def _unplaced(p: _Json) -> _Json:
    cells = {k: v for k, v in (p.get("columns") or {}).items() if not tells_position(k, v)}
    measured, is_telling = p.get("measurements"), may_encode_position(p["id"])
    return p | {
        "id": f"row-{p['row'] + 1}" if is_telling and p.get("row") is not None else p["id"],
        "ra": None,
        "dec": None,
        "host_places": [],
        **NO_HOST,
        "columns": cells if p.get("columns") else p.get("columns"),
        "measurements": measured and measured | {"centre_ra": None, "centre_dec": None},
    }


def _read(file: Path) -> _Json | None:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def erase_other_reports(traces: Traces) -> list[str]:
    """Those of no run, as `eval` or a killed server leaves them. Gives the names that went."""
    collection, deleted = traces.collection, list[str]()
    root = collection.path / "reports"
    for file in files_in(root):
        top = file.relative_to(root).parts[0]
        if not re.fullmatch(r"run-\d+", top) and _tells(file, traces):
            if traces.causes and not top.startswith("."):
                collection.withheld_files.keep([file], traces.causes)
            delete(file, collection, deleted)
    return deleted


def _tells(file: Path, traces: Traces) -> bool:
    if traces.erasure.hides_labels:
        return True
    with suppress(InputError):  # a file of no known kind is searched as text
        if file.suffix.lower() not in _PAGES and (is_table(file) or not may_be_a_table(file)):
            return holds(file, traces)
    text = file.read_text(encoding="utf-8", errors="replace")
    if traces.erasure.has_examples and re.search("data:image/(png|jpeg|webp)", text):
        return True
    cells = {html.unescape(cell).strip() for cell in _BETWEEN_CELLS.split(text)}
    return any(map(traces.is_private_value, cells)) or any(map(traces.is_removed_value, cells))
