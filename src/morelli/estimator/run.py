"""A run of `classify` over any number of images, none of which is held for long."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from morelli.astronomy.sky import Sky
from morelli.batch import Failure, Ray, Worker, track
from morelli.batch.journal import Journal, Piece
from morelli.classify.calibration import check_purity
from morelli.classify.cutter import Uncut, cutting_first
from morelli.classify.fitting import portable_work
from morelli.classify.labeller import UNSTEADY, Labeller
from morelli.classify.prediction import IMAGELESS, NO_IMAGE, NO_POSITION, SET_ASIDE, Prediction
from morelli.classify.surveyor import sky_of_copy
from morelli.errors import Advice, InputError, Stopped, advised
from morelli.estimator.inputs import Inputs
from morelli.estimator.reasons import reasons_for
from morelli.estimator.results import Classification, Reasons
from morelli.estimator.table import save_predictions
from morelli.images import WorkingCopy
from morelli.ingest import Entry, Skipped
from morelli.ingest.options import declared_for
from morelli.models import Model
from morelli.options.classifier import ClassifierOptions
from morelli.stats.performance import performance
from morelli.stats.selection import Selection

log = logging.getLogger(__name__)

HOSTED_BATCH, LOCAL_BATCH, BATCH_WITHOUT_VLM = 1, 4, 32
LASTING = ("complete", "unparsed", *SET_ASIDE)  # outcomes that another try would not change
NOTES = {
    "reply": "The labels were read from the model's replies, and so have no probabilities.",
    "votes": "The model gave no log-probabilities, so its replies were counted as votes.",
    "no beam": "Some images give no beam, so they have no total flux, and a point was taken to be "
    "three pixels wide.",
    "undeclared": "The labelled images do not say their pixel scale and beam, so these could not "
    "be compared with the survey's.",
}
_ADVICE = {
    "no beam": [Advice("{} gives it.", "beam")],
    "undeclared": [Advice("`morelli add DIR --pixel-scale N --beam N` declares them.", "add")],
}
_prediction = TypeAdapter(Prediction)


class ClassificationRun:
    """Iterate once for the predictions, in the order of the input. Then `summary` is complete."""

    def __init__(
        self,
        labeller: Labeller,
        inputs: Inputs,
        options: ClassifierOptions,
        *,
        ray: Ray,
        purity: Mapping[str, float],
    ) -> None:
        self._labeller, self._inputs, self._ray = labeller, inputs, ray
        classes = labeller.task.classes
        self._selections = {
            name: labeller.calibration.selection(classes.index(name), share)
            for name, share in check_purity(purity, classes).items()
        }
        self._settings = _settings(labeller, options) | {"declared": dict(inputs.declared)}
        models = {"model": labeller.model} if labeller.model else {}
        self._journal = Journal(
            labeller.task.collection, "classify", self._settings, models, inputs.record
        )
        work = partial(labeller.work, inputs.declared)
        portable = partial(portable_work, labeller, options, inputs.declared)
        self._worker = Worker(work, portable, self._journal.threads)
        self._level = None if labeller.calibration.thresholds is None else options.level
        self._known: list[tuple[Any, ...]] = []  # for each image that came with a label
        self._stopped: str | None = None
        self._rivals: Counter[str] = Counter()  # classes that were candidates beside the label
        self.labels: Counter[str] = Counter()
        self.set_aside: Counter[str] = Counter()  # by outcome
        self.failures: Counter[str] = Counter()  # by outcome
        self.selected: Counter[str] = Counter()  # by class
        self.counts: Counter[str] = Counter()  # unsure, odd, twin, learned, and the `NOTES`

    def __iter__(self) -> Iterator[Prediction]:
        try:
            with ExitStack() as stack:
                results = self._results(stack)
                for piece, value in track(results, "Classifying", self._inputs.total):
                    yield self._noted(piece.about, piece.payload and piece.payload[0], value)
        except Stopped as stop:
            self._stopped = str(stop)
        if learned := self.counts["learned"]:
            log.warning("The model was tuned on %d of these images, which flatters it.", learned)
        elif duplicates := self.counts["twin"]:
            log.warning(
                "%d of these images are also among the labelled ones. None was its own example.",
                duplicates,
            )

    def save(self, path: str | Path, predictions: Iterator[Prediction] | None = None) -> None:
        """Run, and write each prediction to a table as it comes."""
        inputs, task = self._inputs, self._labeller.task
        task.collection.protect(Path(path))

        def checked() -> Iterator[Prediction]:
            yield from predictions or self
            were_judged = self.failures.keys() - {*IMAGELESS, "failed"}
            if not (self.labels or self.set_aside or were_judged):
                causes = " ".join(f"{s.source}: {s.reason}" for s in self._inputs.skipped[:3])
                raise InputError(f"{path} is not written: {self._stopped or causes or 'no label.'}")

        wanted = {"truth": inputs.labelled, "selected": self._selections}
        wanted |= dict.fromkeys(("ra", "dec", "edge"), inputs.placed)
        wanted["likeness"] = self._labeller.scorers.likeness
        wanted |= {f"p({tag})": True for tag in self._labeller.scorers.tags}
        wanted["measurements"] = task.domain.is_surveyed
        save_predictions(
            Path(path),
            checked(),
            lambda: self._outline().provenance(),
            classes=task.classes,
            optional=[name for name, is_wanted in wanted.items() if is_wanted],
            source=inputs.columns,
            table=inputs.table,
            model=_model_name(self._labeller),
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
        notes = [
            advised(note, *_ADVICE.get(basis, ()))
            for basis, note in NOTES.items()
            if self.counts[basis]
        ]
        for name, count in self._rivals.most_common(1):
            if 2 * count > self.labels.total():
                problem = (
                    f"Most are unsure because {name} cannot be ruled out at the {self._level:.0%} "
                    "level. More or cleaner labels of it would help."
                )
                notes.append(advised(problem, Advice("So would a lower {}.", "level")))
        labeller, inputs = self._labeller, self._inputs
        return Classification(
            labeller.spec.name,
            predictions=[],
            skipped=inputs.skipped,
            level=self._level,
            notes=notes,
            stopped=self._stopped,
            run=None if labeller.task.collection.is_temporary else self._journal.number,
            model=_model_name(labeller),
            settings=self._settings,
            expected=labeller.expected,
            selections=self._selections,
            table=str(inputs.table) if inputs.table else None,
            explainer=self._reasons,
        )

    def _results(self, stack: ExitStack) -> Iterator[tuple[Piece[Entry], Any]]:
        inputs, model, worker = self._inputs, self._labeller.model, self._worker
        entries = inputs.entries(self._labeller.task.classes)
        images: Iterator[tuple[Entry, WorkingCopy | Uncut | None]] = inputs.read(entries)
        is_dry = bool(model and model.budget.dry)
        if self._ray and inputs.options.mosaics and not is_dry:
            from morelli.batch.cluster import connected

            stack.enter_context(connected(self._ray))  # once, for both stages
            images = stack.enter_context(closing(inputs.read_on_workers(entries, self._ray)))
            worker = cutting_first(worker, inputs.options)
        results = self._journal.results(
            starmap(_piece, images),
            worker,
            size=_batch_size(model),
            ray=self._ray,
            lasting=lambda value: value["prediction"]["outcome"] in LASTING,
        )
        return stack.enter_context(closing(results))

    def _reasons(self, predictions: Sequence[Prediction]) -> Iterator[Reasons]:
        inputs, wanted = self._inputs, {p.key for p in predictions if p.outcome not in IMAGELESS}
        entries = {e.key: e for e in inputs.entries(self._labeller.task.classes) if e.key in wanted}
        found = [prediction for prediction in predictions if prediction.key in entries]
        read = inputs.read(entries[prediction.key] for prediction in found)
        for prediction, (_, copy) in zip(found, read, strict=True):
            if copy:
                yield reasons_for(self._labeller, prediction, copy, inputs.declared)

    def _noted(self, entry: Entry, image: WorkingCopy | Uncut | None, value: Any) -> Prediction:
        if isinstance(value, Failure):
            self._inputs.skipped.append(Skipped(entry.origin, value.reason))
        if not isinstance(value, dict):
            why = () if value else (self._inputs.reasons.pop(entry.key, ""),)
            lack = NO_POSITION if entry.no_position else NO_IMAGE
            unjudged = {"id": "", "outcome": "failed" if value else lack, "warnings": why}
            value = {"prediction": unjudged, "rivals": {}}
        sky = Sky()
        if image:
            sky = image.sky if isinstance(image, Uncut) else sky_of_copy(image)
        ra, dec = entry.position or sky.position or (None, None)
        known: dict[str, Any] = {"id": entry.id, "truth": entry.label, "ra": ra, "dec": dec}
        if entry.row:
            known |= {"row": entry.row.index, "columns": entry.row.cells, "repeat": entry.repeat}
        p = replace(_prediction.validate_python(value["prediction"]), **known)
        if self._selections:
            p = replace(p, selected=_is_selected(p, self._selections))
        self._count(p, sky)
        self.counts.update(name for name in ("twin", "learned") if value.get(name))
        if entry.label and p.outcome != NO_POSITION:
            others = [value["rivals"].get(name) for name in self._labeller.rival_names]
            first, *labels = (x and sys.intern(x) for x in (entry.label, p.label, *others))
            self._known.append((first, labels[0], p.candidates or (), *labels[1:]))
        return p

    def _count(self, p: Prediction, sky: Sky) -> None:
        self._rivals.update(name for name in p.candidates or () if name != p.label)
        if p.label:
            self.labels[p.label] += 1
            self.selected[p.label] += bool(p.selected)
        else:
            (self.set_aside if p.outcome in SET_ASIDE else self.failures)[p.outcome] += 1
        is_mapped = p.measurements is not None and p.measurements.noise is not None
        has_beam = "beam" in sky.scales or "beam" in self._inputs.declared
        signs = {
            "unsure": p.label and p.unsure,
            "odd": p.label and set(p.warnings) - {UNSTEADY},
            p.basis or "": True,
            "no beam": is_mapped and not has_beam,
            "undeclared": is_mapped and not self._labeller.surveyor.conditions,
        }
        self.counts.update(name for name, sign in signs.items() if sign)


def _piece(entry: Entry, image: WorkingCopy | Uncut | None) -> Piece[Entry]:
    if image is None:
        return Piece(entry)
    is_compared = bool(entry.label)
    is_unplaced = image.place.private_as if isinstance(image, Uncut) else image.trimmed_from
    return Piece(
        about=entry,
        name=entry.id,
        image=image.digest,
        basis=(is_compared, "unplaced") if is_unplaced else is_compared,
        payload=(image, is_compared),
    )


def _settings(labeller: Labeller, options: ClassifierOptions) -> dict[str, Any]:
    """All that a label depends on, beside the image and the VLM's revision."""
    recorded_otherwise = ("model", "diagram", "domain", "time_budget", "group", "with_images")
    given, calibration = vars(options), labeller.calibration
    thresholds = calibration.thresholds
    return {
        **{name: given[name] for name in sorted(given) if name not in recorded_otherwise},
        "proportions": calibration.shift and calibration.shift[1].tolist(),
        "temperature": float(options.temperature),  # 0 and 0.0 are one run
        "chose": labeller.spec.name,
        **labeller.task.record(),
        "labels declared": declared_for(labeller.task.collection),
        "tuned": None,
        **labeller.fitted.record,
        **({"scorers": labeller.scorers.stamp} if labeller.scorers.stamp else {}),
        "thresholds": None if thresholds is None else thresholds.round(4).tolist(),
    }


def _model_name(labeller: Labeller) -> str:
    if labeller.model:
        return f"{labeller.spec.name}: {labeller.model.name}"
    stamp = labeller.fitted.record.get("tuned") or labeller.task.encoder.stamp
    name, _, revision = stamp.rpartition("@")
    return f"{labeller.spec.name}: {name}@{revision[:12]}"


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
