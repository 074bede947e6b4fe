"""The labels that runs have given: ranked, filtered, pictured, and written as catalogues."""

import json
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from morelli.catalogue.prediction import NOT_CLASSIFIED, SET_ASIDE, Prediction
from morelli.collection import Collection, Item
from morelli.curation.corrections import class_for
from morelli.curation.erasure.reports import CORRECTIONS, SOURCES
from morelli.errors import InputError
from morelli.estimator.final_labels import (
    PERSON,
    galaxy_of,
    present_names,
    renamed,
    with_final_labels,
)
from morelli.estimator.inputs import Inputs
from morelli.files import write_atomically
from morelli.hashing import digest
from morelli.images import WorkingCopy
from morelli.ingest import Entry, Reading
from morelli.web.paths import each_without_paths
from morelli.web.runs.record import KeptResults, RunRecord, figure_file, read_results, run_folder
from morelli.web.runs.store import RunStore

CatalogueFormat = Literal["csv", "xlsx", "fits", "vot", "ecsv", "parquet", "jsonl", "reg"]


class ResultFilter(BaseModel):
    """Which of a run's images are wanted. All that is given must hold."""

    label: str = Field(default="", description="Only this final class.")
    show: Literal["all", "doubtful", "sure", "set-aside", "failed", "checked"] = Field(
        default="all",
        description="Doubtful labels are unsure, warned of, or contradicted. "
        "A person has given the checked ones.",
    )
    q: str = Field(default="", max_length=200, description="A part of the id.")

    def admits(self, final: Prediction, kind: str) -> bool:
        return (
            self.label in ("", final.label)
            and self.show in ("all", kind)
            and self.q.strip().casefold() in final.id.casefold()
        )


@dataclass(frozen=True)
class ResultRow:
    """What a model said of one image."""

    run: int
    rank: Annotated[int, Field(description="From 0, the most doubtful.")]
    kind: Annotated[str, Field(description="doubtful, sure, set-aside, failed or checked.")]
    label: Annotated[str | None, Field(description="The final class, as in the catalogue.")]
    labelled_by: Annotated[str | None, Field(description="person, table or model.")]
    doubts: Annotated[list[str], Field(description="Each reason to look at it again.")]
    is_item: Annotated[bool, Field(description="Whether its id is that of a collection's item.")]
    prediction: Prediction


@dataclass(frozen=True)
class ResultPage:
    """Some of a run's results, doubtful ones first."""

    method: str
    partial: bool
    total: Annotated[int, Field(description="That pass the filter.")]
    classes: Annotated[dict[str, int], Field(description="Images of each, in the whole run.")]
    kinds: Annotated[dict[str, int], Field(description="The same, by `kind`.")]
    placed: Annotated[bool, Field(description="Whether there are sky positions, for regions.")]
    grouped: Annotated[bool, Field(description="Whether the rows were grouped into galaxies.")]
    rows: list[ResultRow]


def kind_of(prediction: Prediction, final: Prediction) -> str:
    """One that a table has labelled stays as the model judged it, which is being tested on it."""
    if final.labelled_by == PERSON or (final.label and final.outcome == NOT_CLASSIFIED):
        return "checked"
    if prediction.label:
        return "doubtful" if prediction.doubts else "sure"
    return "set-aside" if prediction.outcome in SET_ASIDE else "failed"


class RunResults:
    """Only an erasure changes a run's file, so the few being looked at are held in memory."""

    def __init__(self, collection: Collection, runs: RunStore) -> None:
        self._collection, self._runs = collection, runs
        self._read = lru_cache(3)(self._read_anew)
        self._finals = lru_cache(2)(self._finals_anew)
        self._uploads = lru_cache(2)(self._uploads_anew)
        self._latest = lru_cache(1)(self._latest_anew)
        self._cutting, self._correcting = threading.Lock(), threading.Lock()

    def forget(self) -> None:
        for cache in (self._read, self._finals, self._uploads, self._latest):
            cache.cache_clear()

    def page(self, number: int, wanted: ResultFilter, start: int, size: int) -> ResultPage:
        run, (kept, ranked) = self._runs[number], self._read(number)
        finals, found = self._final(number), self.ranks(number, wanted)
        return ResultPage(
            method=kept.method,
            partial=run.partial,
            total=len(found),
            classes=dict(sorted(Counter(p.label for p, _ in finals if p.label).items())),
            kinds=dict(Counter(kind for _, kind in finals)),
            placed=any(p.ra is not None for p in ranked),
            grouped=any(p.parent_id for p in ranked),
            rows=[self._row(run, rank, ranked[rank]) for rank in found[start : start + size]],
        )

    def ranks(self, number: int, wanted: ResultFilter) -> list[int]:
        return [rank for rank, final in enumerate(self._final(number)) if wanted.admits(*final)]

    def correct(self, number: int, rank: int, label: str | None) -> ResultRow:
        """Keep a person's class for a source that was sent with a run. None takes it back."""
        run, key = self._runs[number], digest(galaxy_of(self.row(number, rank).prediction))
        if not run.given:
            raise InputError("This is one of the collection's items. Give its label to the item.")
        with self._correcting:
            stored = {k: name for k, name in self._corrections(run).items() if k != key}
            stored |= {} if label is None else {key: class_for(self._collection, label)}
            file = run_folder(self._collection.path, run.given.run) / CORRECTIONS
            write_atomically(file, json.dumps(stored).encode())
            self._finals.cache_clear()
        return self.row(number, rank)

    def row(self, number: int, rank: int) -> ResultRow:
        _, ranked = self._read(number)
        if not 0 <= rank < len(ranked):
            raise InputError(f"Run {number} has no image {rank}.")
        return self._row(self._runs[number], rank, ranked[rank])

    def judged_item(self, row: ResultRow) -> Item | None:
        """The collection's item, if it still has the picture that was judged."""
        item = self._collection.items.get(row.prediction.id) if row.is_item else None
        copy = self._read(row.run)[0].copies.get(row.prediction.id)
        return item if item and copy == (item.views[0].copy if item.views else None) else None

    def of_item(self, item: Item) -> ResultRow | None:
        """The latest that a model has said of the picture which the item has now."""
        numbers = tuple(run.id for run in self._runs.all() if run.results and not run.given)
        found = self._latest(numbers).get((item.id, item.views[0].copy)) if item.views else None
        return self._row(*found) if found else None

    def figure(self, row: ResultRow) -> Path | None:
        file = figure_file(run_folder(self._collection.path, row.run), row.prediction)
        is_gone = not self._runs[row.run].given and not self.judged_item(row)
        return file if file.is_file() and not is_gone else None

    def picture(self, row: ResultRow) -> WorkingCopy:
        """Of an upload. It is cut again when it is wanted, since most are never looked at."""
        with self._cutting:
            inputs, entries = self._uploads(row.run)
            entry = entries.get(row.prediction.key)
            copies = [copy for _, copy in inputs.read(iter([entry] if entry else [])) if copy]
        if not copies:
            raise InputError("There is no such picture.")
        return copies[0]

    def catalogue(
        self, number: int, wanted: ResultFilter, suffix: CatalogueFormat, *, galaxies: bool = False
    ) -> bytes:
        """The finished one, in the order of the input, without the columns private by now."""
        run, (kept, ranked) = self._runs[number], self._read(number)
        given, reading = run.given, Reading().within(self._collection)
        result = kept.classification(are_items=not given)
        if not given:  # what was said of a picture that has been replaced no longer holds
            copies = self._collection.lookup.pictures()
            judged = [p for p in kept.predictions if copies.get(p.id) == kept.copies.get(p.id)]
            result = replace(result, predictions=judged)
        result = result.finished(self._collection, self._corrected(run, ranked))
        kinds = {p.key: kind_of(p, p) for p in result.predictions}
        kinds |= {p.key: kind for p, kind in self._final(number)}
        chosen = [p for p in result.predictions if wanted.admits(p, kinds[p.key])]
        if galaxies:
            parents = {p.parent_id for p in chosen if p.parent_id}
            keys = {p.key for p in chosen}
            chosen = [p for p in result.predictions if p.parent_id in parents or p.key in keys]
        predictions = []
        for p in chosen:
            cells = {k: v for k, v in (p.columns or {}).items() if not reading.is_private(k)}
            predictions.append(replace(p, columns=cells or None))
        if not predictions:
            raise InputError("No image passes this filter, so there is nothing to download.")
        if suffix == "reg" and all(p.ra is None for p in predictions):
            raise InputError("Regions need sky positions, and these images have none.")
        result = replace(result, predictions=predictions)
        if given and kept.table:
            table = run_folder(self._collection.path, given.run) / SOURCES / kept.table
            result = replace(result, table=str(table))
        with TemporaryDirectory() as folder:
            file = Path(folder) / f"labels.{suffix}"
            (result.save_galaxies if galaxies else result.save)(file)
            return file.read_bytes()

    def _row(self, run: RunRecord, rank: int, prediction: Prediction) -> ResultRow:
        item = None if run.given else self._collection.items.get(prediction.id)
        warnings = each_without_paths(prediction.warnings, self._collection)
        prediction = renamed(prediction, present_names(self._collection))
        shown = replace(prediction, warnings=warnings, columns=None)
        final, kind = self._final(run.id)[rank]
        return ResultRow(
            run=run.id,
            rank=rank,
            kind=kind,
            label=final.label,
            labelled_by=final.labelled_by,
            doubts=shown.doubts,
            is_item=item is not None,
            prediction=shown,
        )

    def _corrections(self, run: RunRecord) -> dict[str, str]:
        """A run shares them with those that were run again on its files."""
        file = run.given and run_folder(self._collection.path, run.given.run) / CORRECTIONS
        return dict(json.loads(file.read_bytes())) if file and file.is_file() else {}

    def _corrected(self, run: RunRecord, rows: list[Prediction]) -> dict[str, str]:
        stored = self._corrections(run)
        keys = {name: digest(name) for name in map(galaxy_of, rows if stored else ())}
        return {name: stored[key] for name, key in keys.items() if key in stored}

    def _final(self, number: int) -> list[tuple[Prediction, str]]:
        """By rank, each row as the catalogue would have it now, and its kind."""
        labels = self._collection.content(), frozenset(self._collection.corrections.item_ids())
        return self._finals(number, labels)

    def _finals_anew(self, number: int, _labels: object) -> list[tuple[Prediction, str]]:
        run, (_, ranked) = self._runs[number], self._read(number)
        own = self._corrected(run, ranked)
        finals = with_final_labels(ranked, self._collection, are_items=not run.given, corrected=own)
        return [(final, kind_of(p, final)) for p, final in zip(ranked, finals, strict=True)]

    def _read_anew(self, number: int) -> tuple[KeptResults, list[Prediction]]:
        kept = read_results(self._collection, self._runs[number])
        return kept, kept.classification().doubtful_first()

    def _uploads_anew(self, number: int) -> tuple[Inputs, dict[tuple[str, int], Entry]]:
        given, path = self._runs[number].given, self._collection.path
        if not given:
            raise InputError(f"Run {number} was given no files.")
        inputs = Inputs(self._collection, given.paths(path), Reading(**given.reading(path)))
        return inputs, {entry.key: entry for entry in inputs.entries(())}

    def _latest_anew(
        self, numbers: tuple[int, ...]
    ) -> dict[tuple[str, str], tuple[RunRecord, int, Prediction]]:
        """By an item's id and its picture."""
        latest = {}
        for number in sorted(numbers):
            with suppress(InputError):
                kept, ranked = self._read(number)
                for rank, p in enumerate(ranked):
                    if kind_of(p, p) != "failed" and p.id in kept.copies:
                        latest[p.id, kept.copies[p.id]] = self._runs[number], rank, p
        return latest
