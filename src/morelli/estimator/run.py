"""A run of `classify` over any number of images, none of which is held for long."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from morelli.astronomy.sky import Sky
from morelli.batch import Failure, Ray, Worker, track
from morelli.batch.journal import Journal, Piece
from morelli.catalogue.cataloguer import Cataloguer, Target
from morelli.catalogue.cutter import Uncut, cutting_first
from morelli.catalogue.fitting import for_batch, portable_work
from morelli.catalogue.hosts import with_host
from morelli.catalogue.prediction import (
    IMAGELESS,
    NO_GALAXY,
    NO_IMAGE,
    NO_POSITION,
    SET_ASIDE,
    GalaxyGatherer,
    Prediction,
)
from morelli.classify.calibration import check_purity
from morelli.classify.fitting import is_calibrated
from morelli.errors import Advice, InputError, Stopped, advised
from morelli.estimator.first_look import FirstLook
from morelli.estimator.galaxy_rows import GalaxyRows, ListedRow
from morelli.estimator.inputs import Inputs
from morelli.estimator.reasons import reasons_for
from morelli.estimator.results import Classification, Reasons, galaxy_count
from morelli.estimator.run_settings import model_name, settings_of
from morelli.estimator.table import SourceColumns, save_predictions
from morelli.estimator.to_label import write_to_label
from morelli.images import WorkingCopy
from morelli.ingest import Entry, Skipped
from morelli.ingest.declarations import sky_of_copy
from morelli.ingest.spool import SpooledList
from morelli.models import Model
from morelli.options.classifier import HOST
from morelli.stats.performance import performance
from morelli.stats.selection import Selection

log = logging.getLogger(__name__)

HOSTED_BATCH, LOCAL_BATCH, BATCH_WITHOUT_VLM = 1, 4, 32
LASTING = ("complete", *SET_ASIDE)  # outcomes that another try would not change
NOTES = {
    "reply": "The labels were read from the model's replies, so none has a probability or is sure.",
    "votes": "The model gave no log-probabilities, so its replies were counted as votes.",
}
TOO_FEW = "There are too few labels to tell how often it is wrong."
UNTESTED = "This method is not tried on held-out labels, so how often it is wrong is not known."
WARNINGS_NAMED = 5
LIKELY = 0.8  # the probability of a host that the summary counts apart
_prediction = TypeAdapter(Prediction)


class ClassificationRun:
    """Iterate once for the predictions, in the order of the input. Then `summary` is complete."""

    def __init__(
        self, cataloguer: Cataloguer, inputs: Inputs, *, ray: Ray, purity: Mapping[str, float]
    ) -> None:
        self._labeller, self._inputs, self._ray = cataloguer.labeller, inputs, ray
        self._purity = check_purity(purity, self._labeller.task.classes)
        self._look = FirstLook(inputs)
        self._rows = GalaxyRows(self._look)
        self._go_by(cataloguer)
        self._known: list[tuple[Any, ...]] = []  # for each image that came with a label
        self._stopped: str | None = None
        self._to_label: dict[str, tuple[int, Entry, Prediction]] = {}  # by id, with each one's row
        self._rivals: Counter[str] = Counter()  # classes that were candidates beside the label
        self.labels: Counter[str] = Counter()  # these six count a galaxy's rows once
        self.set_aside: Counter[str] = Counter()  # by outcome
        self.failures: Counter[str] = Counter()  # by outcome
        self.selected: Counter[str] = Counter()  # by class
        self.warnings: Counter[str] = Counter()  # on the labelled ones
        self.counts: Counter[str] = Counter()  # twin, learned, and the signs of `_count`
        self.rows_of_galaxies = 0

    def __iter__(self) -> Iterator[Prediction]:
        try:
            with ExitStack() as stack:
                results = self._results(stack)
                for piece, value in track(results, "Classifying", self._inputs.total):
                    yield self._noted(piece.about, self._rows.result_of(piece, value))
        except Stopped as stop:
            self._stopped = str(stop)
        if learned := self.counts["learned"]:
            log.warning("The model was tuned on %d of these images, so they test nothing.", learned)
        elif duplicates := self.counts["twin"]:
            log.warning(
                "%d of these images are also among the labelled ones. None was its own example.",
                duplicates,
            )

    def save(
        self,
        path: str | Path | None,
        predictions: Iterator[Prediction] | None = None,
        *,
        galaxies: str | Path | None = None,
    ) -> None:
        """Run, and write each prediction to a table as it comes, and each galaxy to another."""
        inputs, gatherer, waiting = self._inputs, GalaxyGatherer(), SpooledList[Prediction](1000)
        inputs.protect(path, galaxies)

        def checked() -> Iterator[Prediction]:
            for prediction in predictions or self:
                if galaxies and (galaxy := gatherer.completed_by(prediction)):
                    waiting.append(galaxy)
                yield prediction
            were_judged = self.failures.keys() - {*IMAGELESS, "failed"}
            if not (self.labels or self.set_aside or were_judged or self.misses_the_mosaic):
                causes = " ".join(f"{s.source}: {s.reason}" for s in self._inputs.skipped[:3])
                why = self._stopped or causes or "no label."
                raise InputError(f"{path or galaxies} is not written: {why}")

        if path:
            self._write(Path(path), checked(), are_galaxies=False)
        else:
            sum(1 for _ in checked())
        if galaxies:
            self._write(Path(galaxies), chain(waiting, gatherer.unfinished()), are_galaxies=True)

    @property
    def misses_the_mosaic(self) -> bool:
        """One tile of a survey may hold none of the rows, and its table says so of each."""
        unseen = sum(self.failures[outcome] for outcome in IMAGELESS)
        return bool(self._inputs.options.mosaics) and unseen == self._inputs.total

    def counted(self, number: int) -> str:
        """So many of what the run labels."""
        if self._inputs.are_grouped:
            return galaxy_count(number)
        return "1 image" if number == 1 else f"{number:,} images"

    def warned(self) -> list[str]:
        """A sentence on each of the commonest warnings."""
        commonest = self.warnings.most_common(WARNINGS_NAMED)
        return [f"{self.counted(number)}: {warning}." for warning, number in commonest]

    def _write(self, path: Path, rows: Iterator[Prediction], *, are_galaxies: bool) -> None:
        inputs, task = self._inputs, self._labeller.task
        wanted = {"truth": inputs.labelled, "selected": self._selections}
        wanted |= dict.fromkeys(("ra", "dec", "edge"), inputs.placed)
        wanted["likeness"] = self._labeller.scorers.likeness
        wanted |= {f"p({tag})": True for tag in self._labeller.scorers.tags}
        wanted["parent_id"] = inputs.are_grouped and not are_galaxies
        wanted["row_ids"] = are_galaxies
        wanted["measurements"] = task.domain.is_surveyed
        save_predictions(
            path,
            rows,
            lambda: self._outline().provenance(),
            classes=task.classes,
            optional=[name for name, is_wanted in wanted.items() if is_wanted],
            source=SourceColumns() if are_galaxies else inputs.columns,
            table=None if are_galaxies else inputs.table,
            model=model_name(self._labeller),
            hosts=inputs.host_columns,
        )

    def summary(self, predictions: list[Prediction] | None = None) -> Classification:
        result = None
        if self._known:
            truth, given, candidates, *rivals = map(list, zip(*self._known, strict=True))
            if strangers := sorted(set(truth) - set(self._labeller.task.classes)):
                log.warning("No labelled image is of class %s; these count as errors.", strangers)
            others = dict(zip(self._labeller.rival_names, rivals, strict=True))
            result = performance(truth, given, others, candidates if self._level else None)
        return replace(self._outline(), predictions=predictions or [], performance=result)

    def _outline(self) -> Classification:
        notes = [note for basis, note in NOTES.items() if self.counts[basis]]
        batch, labeller, inputs = self._cataloguer.batch, self._labeller, self._inputs
        if not (batch.doubt or self._cataloguer.expected):
            options = self._cataloguer.options
            is_untested = labeller.task.known and not is_calibrated(labeller, options)
            advice = Advice("{} tries it.", "calibrate", True)
            notes.insert(0, advised(UNTESTED, advice) if is_untested else TOO_FEW)
        for name, count in self._rivals.most_common(1):
            if 2 * count > self.labels.total():
                problem = (
                    f"Most are unsure because {name} cannot be ruled out at the {self._level:.0%} "
                    "level. More or cleaner labels of it would help."
                )
                notes.append(advised(problem, Advice("So would a lower {}.", "level")))
        if inputs.hosts:
            weighed = (
                f" Its {inputs.hosts.magnitude} was weighed." if inputs.hosts.magnitude else ""
            )
            notes.append(
                f"The table has a host for {galaxy_count(self.counts['hosts'])}, and for "
                f"{self.counts['likely hosts']:,} the probability is {LIKELY} or more.{weighed}"
            )
        return Classification(
            labeller.spec.name,
            predictions=[],
            skipped=inputs.skipped,
            level=self._level,
            notes=notes,
            stopped=self._stopped,
            run=None if labeller.task.collection.is_temporary else self._journal.number,
            model=model_name(labeller),
            settings=self._settings,
            expected=self._cataloguer.expected,
            conditions=self._cataloguer.conditions,
            doubt=batch.doubt,
            to_label=batch.to_label,
            selections=self._selections,
            table=str(inputs.table) if inputs.table else None,
            host_units=inputs.hosts.units if inputs.hosts else None,
            are_items=inputs.are_items,
            units=dict(inputs.columns.units),
            explainer=self._reasons,
            label_writer=self._write_to_label if self._to_label else None,
        )

    def _go_by(self, cataloguer: Cataloguer) -> None:
        """First by the usual conditions, and then by those that the batch proves to have."""
        labeller, inputs = cataloguer.labeller, self._inputs
        self._cataloguer = cataloguer
        self._selections = {name: cataloguer.selection(name, p) for name, p in self._purity.items()}
        self._settings = settings_of(cataloguer) | {"declared": dict(inputs.declared)}
        models = {"model": labeller.model} if labeller.model else {}
        self._journal = Journal(
            labeller.task.collection, "classify", self._settings, models, inputs.record
        )
        is_conformal = cataloguer.calibration.thresholds is not None
        self._level = cataloguer.options.level if is_conformal else None

    def _results(self, stack: ExitStack) -> Iterator[tuple[Piece[ListedRow], Any]]:
        inputs, model, look = self._inputs, self._labeller.model, self._look
        is_dry = bool(model and model.budget.dry)
        cutting = self._ray if inputs.options.mosaics and not is_dry else None
        if cutting:
            from morelli.batch.cluster import connected

            stack.enter_context(connected(cutting))  # once, for all stages
        look.take(self._cataloguer, cutting)
        self._go_by(for_batch(self._cataloguer, look.sample))
        work = partial(self._cataloguer.work, inputs.declared)
        portable = partial(portable_work, self._cataloguer, inputs.declared)
        replies, _ = self._labeller.task.collection.model_caches(words=False)
        worker = Worker(work, portable, self._journal.threads, replies=replies)
        rows = stack.enter_context(closing(self._rows.read(enumerate(self._entries()), cutting)))
        results = self._journal.results(
            self._rows.pieces(rows),
            cutting_first(worker, inputs.options) if cutting else worker,
            size=_batch_size(model),
            ray=self._ray,
            lasting=lambda value: value["prediction"]["outcome"] in LASTING,
        )
        return stack.enter_context(closing(results))

    def _entries(self) -> Iterator[Entry]:
        return self._inputs.entries(self._labeller.task.classes)

    def _reasons(self, predictions: Sequence[Prediction]) -> Iterator[Reasons]:
        wanted = {p.key for p in predictions if p.outcome not in IMAGELESS}
        entries = {e.key: (n, e) for n, e in enumerate(self._entries()) if e.key in wanted}
        found = [prediction for prediction in predictions if prediction.key in entries]
        rows = self._rows.read((entries[prediction.key] for prediction in found), ray=None)
        for prediction, row in zip(found, rows, strict=True):
            if isinstance(row.image, WorkingCopy):
                target = Target(row.image, row.galaxy.members if row.galaxy else None)
                yield reasons_for(self._cataloguer, prediction, target, self._inputs.declared)

    def _write_to_label(self, folder: Path) -> str:
        named = self._to_label.values()
        rows = self._rows.read(((number, entry) for number, entry, _ in named), ray=None)
        pairs = ((p, row.image) for (_, _, p), row in zip(named, rows, strict=True))
        if self._cataloguer.tests_centring and self._inputs.positions(is_wary=False) == HOST:
            pairs = ((replace(p, centre=None), image) for p, image in pairs)  # they need no moving
        return write_to_label(
            folder,
            [(p, image) for p, image in pairs if isinstance(image, WorkingCopy)],
            collection=self._labeller.task.collection,
            declared=self._inputs.declared,
        )

    def _noted(self, row: ListedRow, value: Any) -> Prediction:
        entry, image = row.entry, row.image
        if isinstance(value, Failure):
            self._inputs.skipped.append(Skipped(entry.origin, value.reason))
        if not isinstance(value, dict):
            why = () if value else (self._inputs.reasons.pop(entry.key, ""),)
            lack = NO_POSITION if entry.no_position else NO_IMAGE
            unjudged = {"id": "", "outcome": "failed" if value else lack, "warnings": why}
            value = {"prediction": unjudged, "rivals": {}}
        sky = Sky()
        if image and not entry.position:
            sky = image.sky if isinstance(image, Uncut) else sky_of_copy(image)
        ra, dec = entry.position or sky.position or (None, None)
        known: dict[str, Any] = {"id": entry.id, "truth": entry.label, "ra": ra, "dec": dec}
        if entry.row:
            known |= {"row": entry.row.index, "columns": entry.row.cells, "repeat": entry.repeat}
        elif self._inputs.are_items:
            known["columns"] = entry.metadata or None
        p = replace(_prediction.validate_python(value["prediction"]), **known)
        p = self._rows.as_row(p, row)
        if self._inputs.hosts and p.outcome not in NO_GALAXY:
            p = with_host(p, self._inputs.hosts)
        if self._selections:
            p = replace(p, selected=_is_selected(p, self._selections))
        self.rows_of_galaxies += p.outcome not in NO_GALAXY
        if p.id in self._cataloguer.batch.to_label and p.outcome not in IMAGELESS:
            self._to_label.setdefault(p.id, (row.number, entry, p))
        if p.is_primary:
            self._count(p)
        self.counts.update(name for name in ("twin", "learned") if value.get(name))
        if entry.label and p.outcome != NO_POSITION and not value.get("learned"):
            others = [value["rivals"].get(name) for name in self._labeller.rival_names]
            first, *labels = (x and sys.intern(x) for x in (entry.label, p.label, *others))
            self._known.append((first, labels[0], p.candidates or (), *labels[1:]))
        return p

    def _count(self, p: Prediction) -> None:
        self._rivals.update(name for name in p.candidates or () if name != p.label)
        if p.label:
            self.labels[p.label] += 1
            self.selected[p.label] += bool(p.selected)
            self.warnings.update(p.warnings)
        else:
            (self.set_aside if p.outcome in SET_ASIDE else self.failures)[p.outcome] += 1
        signs = {"unsure": p.label and p.unsure, p.basis or "": True}
        signs |= {"galaxies": p.outcome not in NO_GALAXY, "hosts": bool(p.host_id)}
        signs["likely hosts"] = (p.host_probability or 0) >= LIKELY
        self.counts.update(name for name, sign in signs.items() if sign)


def _batch_size(model: Model | None) -> int:
    if model is None:
        return BATCH_WITHOUT_VLM
    return HOSTED_BATCH if model.capabilities.remote else LOCAL_BATCH


def _is_selected(prediction: Prediction, selections: Mapping[str, Selection]) -> bool:
    """An image with a warning is left out, since the held-out labels say nothing of such images."""
    label, probabilities = prediction.label or "", prediction.probabilities
    threshold = selections[label].threshold if label in selections else None
    if threshold is None or not probabilities or prediction.warnings:
        return False
    return probabilities[label] >= threshold
