"""`Classifier`: label new images from a collection's labelled ones."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from morelli.batch import batches, track
from morelli.classify import Classification, Examples, Knn, Method, Prediction, Probe, Query, Vote
from morelli.collection import Collection
from morelli.errors import InputError, UsageError
from morelli.images import WorkingCopy, check_size, read_image
from morelli.ingest import Entry, Skipped, find, unify_labels
from morelli.knowledge.vectors import image_encoder_of, image_vectors
from morelli.models import Model, as_model
from morelli.stats import error_rate, performance

log = logging.getLogger(__name__)

METHODS = ("auto", "vote", "probe", "knn")
SURE = 0.75  # a label less probable than this is marked unsure
BATCH = 4
Source = str | Path


@dataclass
class _Tally:
    predictions: list[Prediction] = field(default_factory=list)
    baselines: list[dict[str, str]] = field(default_factory=list)  # their labels, by image
    twins: int = 0


class Classifier(BaseEstimator):  # type: ignore[misc]
    """Follows scikit-learn: the constructor only stores its arguments, and `fit` does the work.

    `method` is `vote`, `probe`, `knn`, or `auto` for whichever of the first two errs less on
    held-out labels. `k` is the number of neighbours. `model`, `order` (`nearest-last` or
    `nearest-first`) and `image_size` are for `knn`.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        k: int = 5,
        encoder: str | None = None,
        model: Model | str | None = None,
        order: str = "nearest-first",
        image_size: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.encoder = encoder
        self.model = model
        self.order = order
        self.image_size = image_size

    def fit(self, collection: Collection) -> Self:
        """Sets `classes_`, and `method_`, the method that will be used."""
        if self.method not in METHODS:
            raise UsageError(f"No method {self.method!r}. Choose from {', '.join(METHODS)}.")
        if self.k < 1:
            raise UsageError(f"k is {self.k}, but at least one neighbour is needed.")
        check_size(self.image_size)
        model = as_model(self.model) if self.method == "knn" else None
        self._collection = collection
        self._encoder = image_encoder_of(collection, self.encoder)
        self._examples = examples = Examples.of(collection, self._encoder)
        if self.k > len(examples.members):
            log.warning("Only %d images are labelled, so k is lower.", len(examples.members))
        vote, probe = Vote(examples), Probe(examples)
        self._methods: dict[str, Method] = {"vote": vote, "probe": probe}
        if model:
            self._methods["knn"] = Knn(examples, collection, model, self.order, self.image_size)
        self.classes_ = np.array(examples.classes)
        self.method_ = self._choose(vote, probe) if self.method == "auto" else self.method
        return self

    def predict_proba(self, images: Sequence[Source]) -> NDArray[np.float64]:
        """One row for each image file, one column for each of `classes_`."""
        self._check_fitted()
        files = [images] if isinstance(images, str | Path) else images
        rows = [
            self._methods[self.method_].probabilities(
                self._queries([read_image(Path(file)) for file in batch])
            )
            for batch in batches(files, BATCH)
        ]
        return np.vstack(rows) if rows else np.zeros((0, len(self.classes_)))

    def predict(self, images: Sequence[Source]) -> NDArray[np.str_]:
        best = self.predict_proba(images).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def classify(
        self, *sources: Source, columns: Mapping[str, str] | None = None
    ) -> Classification:
        """Label images, folders and tables without adding them, or else the unlabelled items.

        Labels in the sources are used only to report the error, beside the cheap baselines'.
        """
        self._check_fitted()
        entries, skipped = self._entries(sources, columns)
        tally = _Tally()
        for batch in batches(track(entries, "Classifying", len(entries)), BATCH):
            self._label(batch, dict(self._read(batch, bool(sources), skipped)), tally)
        if tally.twins:
            log.warning(
                "%d of these images are also among the labelled ones. None was its own example.",
                tally.twins,
            )
        known = [n for n, prediction in enumerate(tally.predictions) if prediction.truth]
        if not known:
            return Classification(self.method_, tally.predictions, None, skipped)
        truth = [tally.predictions[n].truth or "" for n in known]
        if strangers := sorted(set(truth) - set(self._examples.classes)):
            log.warning("No labelled image is of class %s; these count as errors.", strangers)
        names = [name for name in ("majority", "vote", "probe") if name != self.method_]
        result = performance(
            truth,
            [tally.predictions[n].label for n in known],
            {name: [tally.baselines[n].get(name) for n in known] for name in names},
        )
        return Classification(self.method_, tally.predictions, result, skipped)

    def _choose(self, vote: Vote, probe: Probe) -> str:
        examples = self._examples
        truth = [member.label for member in examples.members]
        votes = np.array([vote.shares(self._neighbours(vector)) for vector in examples.vectors])
        rates = {
            name: error_rate(truth, [examples.classes[n] for n in held_out.argmax(axis=1)])
            for name, held_out in (("probe", probe.held_out()), ("vote", votes))
        }
        best = min(rates, key=lambda name: rates[name].error)
        log.info("auto chose %s. Its error on held-out labels: %s.", best, rates[best])
        return best

    def _entries(
        self, sources: Sequence[Source], columns: Mapping[str, str] | None
    ) -> tuple[list[Entry], list[Skipped]]:
        if sources:
            found = find(sources, kind="items", mapping=columns, exclude=self._collection.path)
            return unify_labels(found.entries, self._examples.classes), found.skipped
        unlabelled = [item for item in self._collection.items if not item.label]
        if not unlabelled:
            raise InputError("Every item has a label. Name the images or the table to classify.")
        return [Entry(item.id, item.id, item.source) for item in unlabelled], []

    def _read(
        self, entries: Sequence[Entry], from_files: bool, skipped: list[Skipped]
    ) -> Iterator[tuple[str, WorkingCopy]]:
        items = self._collection.items
        for entry in entries:
            if path := next(iter(entry.images.values()), None):
                try:
                    yield entry.id, read_image(path)
                except InputError as error:
                    skipped.append(Skipped.because(path, error))
            elif not from_files and (views := items[entry.id].views):
                yield entry.id, items.copy(views[0].copy)
            else:
                skipped.append(Skipped(entry.origin, "it has no image."))

    def _label(
        self, entries: Sequence[Entry], copies: dict[str, WorkingCopy], tally: _Tally
    ) -> None:
        classes = self._examples.classes
        queries = self._queries(list(copies.values()))
        compared = self._methods if any(entry.label for entry in entries) else [self.method_]
        results = {name: self._methods[name].probabilities(queries) for name in compared if queries}
        majority = classes[Counter(self._examples.targets.tolist()).most_common(1)[0][0]]
        for entry in entries:
            prediction, labels = Prediction(entry.id, truth=entry.label), {}
            if entry.id in copies:
                row = list(copies).index(entry.id)
                labels = {name: classes[result[row].argmax()] for name, result in results.items()}
                labels["majority"] = majority
                shares = results[self.method_][row]
                tally.twins += bool(self._examples.twins(queries[row].vector))
                if np.isfinite(shares).all():
                    prediction = replace(
                        prediction,
                        label=labels[self.method_],
                        probabilities=dict(zip(classes, shares.round(8).tolist(), strict=True)),
                        unsure=bool(shares.max() < SURE),
                        examples=self._examples.ids(queries[row].neighbours),
                    )
            tally.predictions.append(prediction)
            tally.baselines.append(labels)

    def _queries(self, copies: Sequence[WorkingCopy]) -> list[Query]:
        vectors = image_vectors(self._collection, self._encoder, copies)
        return [Query(c, v, self._neighbours(v)) for c, v in zip(copies, vectors, strict=True)]

    def _neighbours(self, vector: NDArray[np.float32]) -> list[int]:
        if neighbours := self._examples.nearest(vector, self.k):
            return neighbours
        raise InputError(
            f"The labelled images in {self._collection.path} are all the same picture."
        )

    def _check_fitted(self) -> None:
        if not hasattr(self, "method_"):
            raise UsageError("Call `fit(collection)` first.")
