"""`Classifier`: label new images from a collection's labelled ones."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from morelli.batch import Ray, Work, batches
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
from morelli.classify.strategy import wordings
from morelli.collection import Collection
from morelli.collection.snapshot import Snapshot, packed, unpacked
from morelli.errors import ModelError, UsageError
from morelli.hashing import digest, file_sha256
from morelli.images import WorkingCopy, copy_of
from morelli.ingest import Reading
from morelli.jobs.auto import Choice, choose
from morelli.jobs.inputs import Inputs, Source, gathered
from morelli.jobs.labeller import Labeller
from morelli.jobs.labelling import Labelling
from morelli.jobs.methods import USE_A_VLM, strategy_of, warn_of_idle_settings
from morelli.jobs.tuned import (
    task_of,
    tuned_adapter,
    tuned_encoder,
    unseen_by,
    warn_of_adapter,
)
from morelli.models import Model, as_model
from morelli.tuning.labels import Labels

log = logging.getLogger(__name__)

HELD_OUT = {True: 120, False: 3000}  # labelled images to calibrate on, by whether a VLM is used
BATCH = 4
UNMEASURED = (
    "With too few labels to hold any out, the VLM goes by the classes' descriptions alone and its "
    "error is unknown: a small model is often at chance, so every label is marked unsure. Label "
    "ten images of each class for a measured error. `add --map label=COLUMN` takes labels from a "
    "column of any name."
)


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
        prompt: int | None = None,
        reasoning: bool | None = None,
        layout: str | None = None,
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
        time_budget: float = 10,
        group: str | None = None,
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
        self.time_budget = time_budget
        self.group = group

    def fit(self, X: Collection | Iterable[Any], y: Iterable[Any] | None = None) -> Self:
        """Takes a collection, or images and their labels: files, PIL images or arrays.

        Sets `classes_`; `method_`, the method that will be used; and `choice_`, which for `auto`
        holds the error to expect.
        """
        start = time.monotonic()
        labels = [] if y is None or isinstance(X, Collection) else list(y)
        collection = X if isinstance(X, Collection) else gathered(X, labels, self.domain)
        strategy, task = strategy_of(self, collection.domain), self._task(collection)
        warn_of_idle_settings(self)
        if task.known and (self.k or 0) > len(task.examples.members):
            log.warning("Only %d images are labelled, so k is lower.", len(task.examples.members))
        self.choice_ = self._choose(task, start) if self.method == "auto" else None
        name = self.choice_.method if self.choice_ else self.method
        labeller = self._labeller_for(name, task, strategy)
        if self.proportions:
            labeller.expect({str(name): share for name, share in self.proportions.items()})
        calibrating = (name not in STRATEGIES and task.known) or self.proportions
        if (
            name in STRATEGIES
            and (self.calibrate or self.proportions)
            and labeller.model
            and not labeller.model.capabilities.scores
        ):
            raise UsageError(
                f"{labeller.model.name} gives no log-probabilities to calibrate. Use `stable`."
            )
        if calibrating if self.calibrate is None else self.calibrate:
            parts = {"without the VLM": [VOTE], "the VLM alone": [VLM]} if name == "stable" else {}
            usual = HELD_OUT[name in (*USE_A_VLM, "lora")]
            enough = max(usual, 2 * needed_for(self.level) * len(task.classes))
            labeller.calibrate(self.held_out or enough, self.level, parts)
        self._labeller, self.method_ = labeller, name
        self.classes_ = (
            np.unique(np.array(labels)) if task.known and labels else np.array(task.classes)
        )
        return self

    @property
    def labeller(self) -> Labeller:
        if not hasattr(self, "method_"):
            raise NotFitted("Call `fit` first.")
        return self._labeller

    def predict_proba(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """One row for each image, one column for each of `classes_`."""
        predictions = self._predictions(X)
        if any(prediction.probabilities is None for prediction in predictions):
            raise ModelError("Labels that are read from replies have no probabilities.")
        rows = [[(p.probabilities or {})[str(c)] for c in self.classes_] for p in predictions]
        return np.array(rows, dtype=np.float64).reshape(-1, len(self.classes_))

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """One of `classes_` for each image, or None where a reply held no label."""
        labels = [prediction.label for prediction in self._predictions(X)]
        classes = {str(name): name for name in self.classes_}
        kind = object if None in labels else self.classes_.dtype
        return np.array([classes.get(label or "") for label in labels], dtype=kind)

    def label(self, copies: Iterable[WorkingCopy]) -> list[Prediction]:
        """For images that have been read already."""
        labeller, predictions = self.labeller, []
        for queries in map(labeller.task.queries, batches(copies, BATCH)):
            pairs = zip(queries, labeller.method.judge(queries), strict=True)
            predictions += [labeller.predict(query, verdict, "", None) for query, verdict in pairs]
        return predictions

    def classify(
        self,
        *sources: Source,
        columns: Mapping[str, str] | None = None,
        ray: Ray = None,
        **reading: Any,
    ) -> Classification:
        """Label images, folders and tables without adding them, or else the unlabelled items.

        Labels in the sources are used only to report the error, beside the cheap baselines'.
        `reading` is as for `add`. Run again, it does only what is left.
        """
        run = self.stream(*sources, columns=columns, ray=ray, **reading)
        result = run.summary(list(run))
        if result.stopped:
            log.warning("%s", result.stopped)
        return result

    def stream(
        self,
        *sources: Source,
        columns: Mapping[str, str] | None = None,
        ray: Ray = None,
        **reading: Any,
    ) -> Labelling:
        """As `classify`, for more images than memory holds: iterate over it, or `save` it."""
        inputs = Inputs(self.labeller.task.collection, sources, columns, **reading)
        return self.labelling(inputs, ray)

    def may_call_a_model(self, collection: Collection) -> bool:
        """Whether `fit` could come to use a VLM here."""
        if self.method != "auto":
            return self.method in (*USE_A_VLM, "lora")
        return sum(count >= 2 for count in collection.items.classes().values()) < 2

    def labelling(self, inputs: Inputs, ray: Ray = None) -> Labelling:
        return Labelling(self.labeller, self.method_, inputs, self._record(), self._portable, ray)

    def _record(self) -> dict[str, Any]:
        """All that a label depends on, beside the image and the VLM's revision."""
        labeller, task = self.labeller, self.labeller.task
        idle = ("model", "diagram", "domain", "time_budget", "group")
        record = {name: value for name, value in self.get_params().items() if name not in idle}
        if self.method_ in USE_A_VLM:
            wording = wordings(task.domain, self.method_)[self.prompt or 0]
            record["wording"] = wording.model_dump()
        return record | {
            "proportions": labeller.shift and labeller.shift[1].tolist(),
            "temperature": float(self.temperature),  # 0 and 0.0 are one run
            "chose": self.method_,
            "classes": task.classes,
            "domain": digest(task.domain.model_dump_json()),
            "diagram": self.diagram and file_sha256(Path(self.diagram)),
            "encoder": task.known and task.encoder.stamp,
            "examples": task.known and digest([vars(member) for member in task.known.members]),
            "tuned": getattr(labeller.method, "stamp", None),
            "thresholds": None
            if labeller.thresholds is None
            else labeller.thresholds.round(4).tolist(),
        }

    def _portable(self) -> Callable[[], Work]:
        labeller = self.labeller
        files = packed(labeller.task.collection, words=False, diagram=labeller.task.diagram_file)
        own = {"model": labeller.model} if self.method_ in USE_A_VLM else {}
        twin = Classifier(**self.get_params() | own | {"group": None})
        return partial(twin._elsewhere, files, self.method_, labeller.calibration)

    def _elsewhere(self, files: Snapshot, name: str, calibration: dict[str, Any]) -> Work:
        """On a worker, which takes the driver's choice and calibration."""
        collection = unpacked(files)
        self.diagram = next(collection.path.glob("diagram*"), None)
        labeller = self._labeller_for(
            name, self._task(collection), strategy_of(self, collection.domain)
        )
        return replace(labeller, **calibration).work

    def _task(self, collection: Collection) -> Task:
        return task_of(
            collection,
            encoder=self.encoder,
            exact=self.exact,
            image_size=self.image_size,
            diagram=self.diagram,
            zero_shot=self.method in ("auto", "text", "diagram", "lora"),
        )

    def _choose(self, task: Task, start: float) -> Choice:
        if task.known:
            labels = Labels.of(task.collection, self.group)
            choice = choose(task, labels, budget=self.time_budget, start=start, seed=self.seed)
            log.info("%s", choice)
        else:
            log.warning("%s", choice := Choice("text", {}, [UNMEASURED]))
        return choice

    def _labeller_for(self, name: str, task: Task, strategy: Strategy) -> Labeller:
        collection, everyone = task.collection, len(task.known.members) if task.known else 0
        rivals = baselines(task.examples, self.k if name == "vote" else None) if task.known else {}
        unseen = list(range(everyone)) if task.unseen is None else task.unseen
        if name in rivals:
            return Labeller(task, rivals.pop(name), rivals, unseen)
        if name in USE_A_VLM:
            model = as_model(self.model, self.exact)
            warn_of_adapter(model, name)
            prompter = Prompter(task, model)
            strategy = Strategy("text") if self.method == "auto" else strategy
            method = (
                Stable(prompter, strategy) if name == "stable" else Prompted(prompter, strategy)
            )
            return Labeller(
                task, method, rivals, unseen, None, model, doubts_all=self.method == "auto"
            )
        tuned: Method
        if name == "encoder":
            tuned, card = tuned_encoder(collection)
        elif self.method == "auto":
            tuned, card = tuned_adapter(collection, exact=self.exact)
        else:
            framing = {name: getattr(self, name) for name in ("prompt", "layout", "image_size")}
            tuned, card = tuned_adapter(collection, self.model, exact=self.exact, **framing)
        return Labeller(
            task,
            tuned,
            rivals,
            unseen_by(card, task, self.group),
            card,
            getattr(tuned, "model", None),
        )

    def _predictions(self, images: Iterable[Any]) -> list[Prediction]:
        alone = isinstance(images, str | Path) or not isinstance(images, Iterable)
        plane = Reading().within(self.labeller.task.collection).image_plane
        return self.label(copy_of(image, plane) for image in ([images] if alone else images))
