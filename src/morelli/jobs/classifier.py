"""`Classifier`: label new images from a collection's labelled ones."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from morelli.batch import batches, track
from morelli.classify import (
    STRATEGIES,
    Classification,
    Method,
    Prediction,
    Prompted,
    Prompter,
    Stable,
    Strategy,
    Task,
)
from morelli.classify.baselines import baselines
from morelli.classify.calibrated import needed_for
from morelli.classify.stable import VLM, VOTE
from morelli.collection import Collection, Item, View
from morelli.errors import InputError, ModelError, UsageError
from morelli.images import read_image
from morelli.jobs.inputs import Inputs, Source, check_inputs
from morelli.jobs.labeller import Labeller
from morelli.models import Model, as_model
from morelli.stats import error_rate, performance

log = logging.getLogger(__name__)

USE_A_VLM = (*STRATEGIES, "stable")
METHODS = ("auto", "vote", "probe", *USE_A_VLM)
HELD_OUT = {True: 120, False: 3000}  # labelled images to calibrate on, by whether a VLM is used
BATCH = 4


class NotFitted(UsageError, NotFittedError):  # type: ignore[misc]
    pass


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Follows scikit-learn: the constructor only stores its arguments, and `fit` does the work.

    docs/classifying.md explains the methods and each argument.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        k: int | None = None,
        encoder: str | None = None,
        model: Model | str | None = None,
        prompt: int = 0,
        reasoning: bool | None = None,
        layout: str = "image-first",
        order: str = "nearest-first",
        temperature: float = 0,
        seed: int = 0,
        labels: str | None = None,
        diagram: str | Path | None = None,
        image_size: int | None = None,
        calibrate: bool | None = None,
        level: float = 0.9,
        held_out: int | None = None,
        proportions: Mapping[str, float] | None = None,
        domain: str | Path | None = None,
        exact: bool = False,
    ) -> None:
        self.method = method
        self.k = k
        self.encoder = encoder
        self.model = model
        self.prompt = prompt
        self.reasoning = reasoning
        self.layout = layout
        self.order = order
        self.temperature = temperature
        self.seed = seed
        self.labels = labels
        self.diagram = diagram
        self.image_size = image_size
        self.calibrate = calibrate
        self.level = level
        self.held_out = held_out
        self.proportions = proportions
        self.domain = domain
        self.exact = exact

    def fit(self, X: Collection | Sequence[Source], y: Iterable[Any] | None = None) -> Self:
        """Takes a collection, or image files and their labels.

        Sets `classes_`, and `method_`, the method that will be used.
        """
        collection = (
            X if isinstance(X, Collection) else self._gather(X, y := list(() if y is None else y))
        )
        strategy, uses_vlm = self._strategy(collection), self.method in USE_A_VLM
        model = as_model(self.model, self.exact) if uses_vlm else None
        task = Task.of(
            collection,
            encoder=self.encoder,
            exact=self.exact,
            image_size=self.image_size,
            diagram=self.diagram,
            zero_shot=self.method in ("text", "diagram"),
        )
        if task.known and (self.k or 0) > len(task.examples.members):
            log.warning("Only %d images are labelled, so k is lower.", len(task.examples.members))
        rivals = baselines(task.examples, None if uses_vlm else self.k) if task.known else {}
        name = _better_of(task, rivals) if self.method == "auto" else self.method
        method = self._prompting(Prompter(task, model), strategy) if model else rivals.pop(name)
        labeller = Labeller(task, method, rivals)
        if self.proportions:
            labeller.expect({str(name): share for name, share in self.proportions.items()})
        calibrating = name not in STRATEGIES or self.proportions
        if calibrating if self.calibrate is None else self.calibrate:
            parts = {"without the VLM": [VOTE], "the VLM alone": [VLM]} if name == "stable" else {}
            enough = max(HELD_OUT[uses_vlm], 2 * needed_for(self.level) * len(task.classes))
            labeller.calibrate(self.held_out or enough, self.level, parts)
        self._labeller, self.method_ = labeller, name
        self.classes_ = (
            np.array(task.classes) if isinstance(X, Collection) else np.unique(np.array(y))
        )
        return self

    def predict_proba(self, X: Sequence[Source]) -> NDArray[np.float64]:
        """One row for each image file, one column for each of `classes_`."""
        predictions = self._predictions(X)
        if any(prediction.probabilities is None for prediction in predictions):
            raise ModelError("Labels that are read from replies have no probabilities.")
        rows = [[(p.probabilities or {})[str(c)] for c in self.classes_] for p in predictions]
        return np.array(rows, dtype=np.float64).reshape(-1, len(self.classes_))

    def predict(self, X: Sequence[Source]) -> NDArray[Any]:
        """One of `classes_` for each image file, or None where a reply held no label."""
        labels = [prediction.label for prediction in self._predictions(X)]
        classes = {str(name): name for name in self.classes_}
        kind = object if None in labels else self.classes_.dtype
        return np.array([classes.get(label or "") for label in labels], dtype=kind)

    def classify(
        self, *sources: Source, columns: Mapping[str, str] | None = None
    ) -> Classification:
        """Label images, folders and tables without adding them, or else the unlabelled items.

        Labels in the sources are used only to report the error, beside the cheap baselines'.
        """
        labeller = self._fitted()
        check_inputs(labeller.task.collection, sources)
        task, inputs = labeller.task, Inputs(labeller.task, sources, columns)
        predictions = {
            e.id: Prediction(e.id, truth=e.label, outcome="no image") for e in inputs.entries
        }
        rivals, twins = {}, 0
        for batch in batches(track(inputs.entries, "Classifying", len(inputs.entries)), BATCH):
            read = [(entry, copy) for entry in batch if (copy := inputs.read(entry))]
            queries = task.queries([copy for _, copy in read])
            verdicts = labeller.method.judge(queries)
            for (entry, _), query, verdict in zip(read, queries, verdicts, strict=True):
                predictions[entry.id] = labeller.predict(query, verdict, entry.id, entry.label)
                rivals[entry.id] = labeller.rivals(query, verdict) if entry.label else {}
                twins += bool(task.known and task.known.twins(query.vector))
        if twins:
            log.warning(
                "%d of these images are also among the labelled ones. None was its own example.",
                twins,
            )
        level = None if labeller.thresholds is None else self.level
        result = None
        if known := [prediction for prediction in predictions.values() if prediction.truth]:
            truth = [prediction.truth or "" for prediction in known]
            if strangers := sorted(set(truth) - set(task.classes)):
                log.warning("No labelled image is of class %s; these count as errors.", strangers)
            result = performance(
                truth,
                [prediction.label for prediction in known],
                {n: [rivals.get(p.id, {}).get(n) for p in known] for n in labeller.rival_names},
                [prediction.candidates or () for prediction in known] if level else None,
            )
        return Classification(
            self.method_, list(predictions.values()), result, inputs.skipped, level
        )

    def _strategy(self, collection: Collection) -> Strategy:
        if self.method not in METHODS:
            raise UsageError(f"No method {self.method!r}. Choose from {', '.join(METHODS)}.")
        if not 0 < self.level < 1:
            raise UsageError(f"The level is {self.level}. Give a share, such as 0.9.")
        if self.held_out is not None and self.held_out < 12:
            raise UsageError(f"{self.held_out} held-out images are too few. Give 12 or more.")
        names = ("prompt", "reasoning", "layout", "k", "order", "temperature", "seed", "labels")
        settings = {name: getattr(self, name) for name in names}
        strategy = Strategy(self.method if self.method in STRATEGIES else "knn", **settings)
        strategy.check(collection.domain)
        taken = {"stable": ("k", "layout")}.get(
            self.method, names if self.method in STRATEGIES else ("k",)
        )
        default = Strategy()
        if idle := [n for n in names if n not in taken and settings[n] != getattr(default, n)]:
            log.warning("The method %s makes no use of %s.", self.method, " or ".join(idle))
        if self.method == "stable" and self.calibrate is False:
            raise UsageError("`stable` is always calibrated, since that is what weighs its parts.")
        if self.method in STRATEGIES and (self.calibrate or self.proportions):
            read = strategy.scoring(collection.domain) != "score"
            if read or self.temperature or self.calibrate is False:
                raise UsageError(
                    "Calibration needs scored labels at temperature 0, "
                    "and proportions need calibration."
                )
        return strategy

    def _prompting(self, prompter: Prompter, strategy: Strategy) -> Method:
        if self.method != "stable":
            return Prompted(prompter, strategy)
        if not prompter.model.capabilities.scores:
            raise ModelError(
                f"`stable` needs log-probabilities, and {prompter.model.name} gives none."
            )
        return Stable(prompter, strategy)

    def _gather(self, files: Sequence[Source], labels: list[Any]) -> Collection:
        """A collection that lasts as long as this classifier."""
        if isinstance(files, str | Path) or len(files) != len(labels):
            raise UsageError("Give a Collection, or a list of image files and one label for each.")
        if missing := [
            f for f, y in zip(files, labels, strict=True) if y is None or str(y) in ("", "nan")
        ]:
            raise InputError(f"{missing[0]} has no label. Leave unlabelled images out of `fit`.")
        self._folder = TemporaryDirectory(prefix="morelli-", ignore_cleanup_errors=True)
        collection = Collection(self._folder.name, self.domain)
        with collection.database.transaction():
            for number, (file, label) in enumerate(zip(files, np.array(labels), strict=True)):
                copy = read_image(Path(file))
                name = f"{file} ({number})" if str(file) in collection.items else str(file)
                views = (View("image", str(file), "", copy.digest),)
                collection.items.put(Item(name, str(label), views=views), [], {copy.digest: copy})
        return collection

    def _predictions(self, images: Sequence[Source]) -> list[Prediction]:
        labeller, predictions = self._fitted(), []
        for batch in batches([images] if isinstance(images, str | Path) else images, BATCH):
            queries = labeller.task.queries([read_image(Path(file)) for file in batch])
            pairs = zip(queries, labeller.method.judge(queries), strict=True)
            predictions += [labeller.predict(query, verdict, "", None) for query, verdict in pairs]
        return predictions

    def _fitted(self) -> Labeller:
        if not hasattr(self, "method_"):
            raise NotFitted("Call `fit` first.")
        return self._labeller


def _better_of(task: Task, rivals: dict[str, Method]) -> str:
    """Whichever of `probe` and `vote` errs less on held-out labels."""
    sample = task.examples.sample(HELD_OUT[False])
    truth = [task.examples.members[n].label for n in sample]
    labels: dict[str, list[str | None]] = {"probe": [], "vote": []}
    for queries in map(task.held_out, batches(sample, 64)):
        for name, given in labels.items():
            given += [verdict.label for verdict in rivals[name].judge(queries)]
    rates = {name: error_rate(truth, given) for name, given in labels.items()}
    best = min(rates, key=lambda name: rates[name].error)
    log.info("auto chose %s. Its error on held-out labels: %s.", best, rates[best])
    return best
