"""A run of `classify` over any number of images, none of which is held for long."""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from morelli.astronomy.sky import describe
from morelli.batch import Failure, Ray, Work, Worker, track
from morelli.batch.journal import Journal, Piece
from morelli.classify.inputs import Inputs
from morelli.classify.labeller import Labeller
from morelli.classify.results import Classification, Prediction, save_predictions
from morelli.errors import InputError, Stopped
from morelli.images import WorkingCopy
from morelli.ingest import Entry, Skipped
from morelli.models import Model
from morelli.stats import performance

log = logging.getLogger(__name__)

HOSTED_BATCH, LOCAL_BATCH, BATCH_WITHOUT_VLM = 1, 4, 32
NOTES = {
    "reply": "The labels were read from the model's replies, and so have no probabilities.",
    "votes": "The model gave no log-probabilities, so its replies were counted as votes.",
}
_prediction = TypeAdapter(Prediction)


class ClassificationRun:
    """Iterate once for the predictions, in the order of the input. Then `summary` is complete."""

    def __init__(
        self,
        labeller: Labeller,
        inputs: Inputs,
        *,
        method: str,
        settings: Mapping[str, Any],
        portable: Callable[[], Callable[[], Work]],
        ray: Ray,
    ) -> None:
        self._labeller, self._method, self._inputs, self._ray = labeller, method, inputs, ray
        models = {"model": labeller.model} if labeller.model else {}
        self._journal = Journal(labeller.task.collection, "classify", settings, models)
        self._worker = Worker(labeller.work, portable, self._journal.threads)
        self._level = None if labeller.thresholds is None else settings["level"]
        self._known: list[tuple[Any, ...]] = []  # for each image that came with a label
        self._stopped: str | None = None
        self._rivals: Counter[str] = Counter()  # classes that were candidates beside the label
        self.labels: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()  # by outcome
        self.counts: Counter[str] = Counter()  # unsure, odd, twin, learned, and each basis

    def __iter__(self) -> Iterator[Prediction]:
        inputs, model = self._inputs, self._labeller.model
        pieces = (
            Piece(
                about=entry,
                name=entry.id,
                image=copy.digest,
                basis=bool(entry.label),
                payload=(copy, bool(entry.label)),
            )
            if copy
            else Piece(entry)
            for entry, copy in inputs.read(inputs.entries(self._labeller.task.classes))
        )
        results = self._journal.results(
            pieces,
            self._worker,
            size=_batch_size(model),
            ray=self._ray,
            lasting=lambda value: value["prediction"]["outcome"] in ("complete", "unparsed"),
        )
        try:
            for piece, value in track(results, "Classifying", inputs.total):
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
        classes = self._labeller.task.classes
        self._labeller.task.collection.protect(Path(path))

        def checked() -> Iterator[Prediction]:
            yield from predictions or self
            if not self.labels and self.failures.keys() <= {"no image", "failed"}:
                causes = " ".join(f"{s.source}: {s.reason}" for s in self._inputs.skipped[:3])
                raise InputError(f"{path} is not written: {self._stopped or causes or 'no label.'}")

        extra = ["truth"] if self._inputs.labelled else []
        if self._inputs.placed:
            extra += ["ra", "dec"]
        save_predictions(
            path=Path(path),
            predictions=checked(),
            classes=classes,
            extra=extra,
            about=lambda: self._outline().provenance(),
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
        for name, count in self._rivals.most_common(1):
            if 2 * count > self.labels.total():
                notes.append(
                    f"Most are unsure because {name} cannot be ruled out at the {self._level:.0%} "
                    "level. More or cleaner labels of it would help, and so would a lower --level."
                )
        return Classification(
            self._method,
            predictions=[],
            skipped=self._inputs.skipped,
            level=self._level,
            notes=notes,
            stopped=self._stopped,
            run=self._journal.number,
        )

    def _noted(self, entry: Entry, copy: WorkingCopy | None, value: Any) -> Prediction:
        if isinstance(value, Failure):
            self._inputs.skipped.append(Skipped(entry.origin, value.reason))
        if not isinstance(value, dict):
            outcome = "failed" if value else "no image"
            value = {"prediction": {"id": "", "outcome": outcome}, "rivals": {}}
        place = entry.position
        if not place and copy and copy.format == "fits":
            place = describe(copy.data).position
        ra, dec = place or (None, None)
        own = _prediction.validate_python(value["prediction"])
        p = replace(own, id=entry.id, truth=entry.label, ra=ra, dec=dec)
        if p.outcome == "no image":
            p = replace(p, warnings=(self._inputs.reasons.pop(entry.id, ""),))
        self._rivals.update(name for name in p.candidates or () if name != p.label)
        (self.labels if p.label else self.failures)[p.label or p.outcome] += 1
        signs = {"unsure": p.label and p.unsure, "odd": p.warnings, p.basis or "": True}
        self.counts.update(name for name, sign in signs.items() if sign)
        self.counts.update(name for name in ("twin", "learned") if value.get(name))
        if entry.label:
            others = [value["rivals"].get(name) for name in self._labeller.rival_names]
            first, *labels = (x and sys.intern(x) for x in (entry.label, p.label, *others))
            self._known.append((first, labels[0], p.candidates or (), *labels[1:]))
        return p


def _batch_size(model: Model | None) -> int:
    if model is None:
        return BATCH_WITHOUT_VLM
    return HOSTED_BATCH if model.capabilities.remote else LOCAL_BATCH
