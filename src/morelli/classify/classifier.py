"""`Classifier`: label new images from a collection's labelled ones."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from morelli.batch import Ray, Work, batches
from morelli.classify.auto import Choice, choose
from morelli.classify.calibration import needed_for
from morelli.classify.examples import are_enough
from morelli.classify.inputs import Inputs, Source, gathered
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.labeller import Labeller
from morelli.classify.method_spec import MethodSpec
from morelli.classify.methods.baselines import baselines
from morelli.classify.options import AUTO, ClassifierOptions, with_default_settings
from morelli.classify.preparation import PackedTask, TaskOptions, prepare_task
from morelli.classify.registry import METHODS, check_options, warn_of_idle_settings
from morelli.classify.results import Classification, Prediction
from morelli.classify.run import ClassificationRun
from morelli.classify.task import ClassificationTask
from morelli.collection import Collection
from morelli.errors import InputError, ModelError, UsageError
from morelli.images import WorkingCopy, copy_of
from morelli.ingest import Reading, ReadingKeywords
from morelli.knowledge.embedding import embed

log = logging.getLogger(__name__)

HELD_OUT, HELD_OUT_WITH_VLM = 3000, 120  # labelled images to calibrate on
BATCH = 4
UNMEASURED = (
    "With too few labels to hold any out, the VLM goes by the classes' descriptions alone and its "
    "error is unknown: a small model is often at chance, so every label is marked unsure. Label "
    "ten images of each class for a measured error. `add --map label=COLUMN` takes labels from a "
    "column of any name."
)


class NotFitted(UsageError, NotFittedError):  # type: ignore[misc]
    """A classifier was used before `fit`."""


class Classifier(ClassifierOptions, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Labels new images from labelled ones, by the named `method`.

    It follows scikit-learn: the constructor only stores its arguments, and `fit` does the work.
    docs/classifying.md explains the methods and each argument.
    """

    def fit(
        self, X: Collection | Iterable[Any], y: Iterable[Any] | None = None, *, ray: Ray = None
    ) -> Self:
        """Takes a collection, or images and their labels: files, PIL images or arrays.

        Sets `classes_`; `method_`, the method that will be used; and `choice_`, which for `auto`
        holds the error to expect. With `ray`, the vectors are computed there.
        """
        options = self._options()
        labels = [] if y is None or isinstance(X, Collection) else list(y)
        collection = X if isinstance(X, Collection) else gathered(X, labels, options.domain)
        check_options(options, collection.domain)
        if ray:
            embed(collection, ray)
        start = time.monotonic()
        task = prepare_task(collection, _task_options(options))
        warn_of_idle_settings(options)
        if task.known and (options.k or 0) > len(task.examples.members):
            log.warning("Only %d images are labelled, so k is lower.", len(task.examples.members))
        self.choice_ = _choose(task, options, start) if options.method == AUTO else None
        spec = METHODS[self.choice_.method if self.choice_ else options.method]
        if options.model and not spec.uses_vlm:
            log.warning("%s uses no VLM, so --model has no effect.", spec.name)
        labeller = _labeller(spec, task, options)
        _calibrate(labeller, spec, options)
        self._labeller, self.method_ = labeller, spec.name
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
        **reading: Unpack[ReadingKeywords],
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
        **reading: Unpack[ReadingKeywords],
    ) -> ClassificationRun:
        """As `classify`, for more images than memory holds: iterate over it, or `save` it."""
        options = Reading(columns=columns, **reading)
        return self.labelling(Inputs(self.labeller.task.collection, sources, options), ray)

    def check_inputs(
        self,
        collection: Collection,
        *sources: Source,
        out: str | Path | None = None,
        columns: Mapping[str, str] | None = None,
        **reading: Unpack[ReadingKeywords],
    ) -> Inputs:
        """Find faults in the options, the sources and the file `out` before a long `fit`.

        Give the result to `labelling` afterwards.
        """
        check_options(self._options(), collection.domain)
        file = Path(out) if out else None
        collection.protect(file)
        inputs = Inputs(collection, sources, Reading(columns=columns, **reading))
        if file and file.suffix.lower() == ".reg" and not inputs.placed:
            raise InputError("Regions need RA and Dec, and no source has them. Write a table.")
        return inputs

    def labelling(self, inputs: Inputs, ray: Ray = None) -> ClassificationRun:
        """As `stream`, for inputs that have been checked already."""
        return ClassificationRun(
            self.labeller,
            inputs,
            method=self.method_,
            settings=self._record(),
            portable=self._portable,
            ray=ray,
        )

    def may_call_a_model(self, collection: Collection) -> bool:
        """Whether `fit` could come to use a VLM here."""
        if self.method == AUTO:
            return not are_enough(collection.items.classes())
        return self.method in METHODS and METHODS[self.method].uses_vlm

    def _options(self) -> ClassifierOptions:
        return ClassifierOptions(**self.get_params(deep=False))

    def _record(self) -> dict[str, Any]:
        """All that a label depends on, beside the image and the VLM's revision."""
        labeller, thresholds = self.labeller, self.labeller.thresholds
        recorded_otherwise = ("model", "diagram", "domain", "time_budget", "group")
        given = vars(self._options())
        return {
            **{name: given[name] for name in sorted(given) if name not in recorded_otherwise},
            "proportions": labeller.shift and labeller.shift[1].tolist(),
            "temperature": float(self.temperature),  # 0 and 0.0 are one run
            "chose": self.method_,
            **labeller.task.record(),
            "tuned": None,
            **labeller.fitted.record,
            "thresholds": None if thresholds is None else thresholds.round(4).tolist(),
        }

    def _portable(self) -> Callable[[], Work]:
        labeller, options = self.labeller, self._options()
        if METHODS[self.method_].takes_any_vlm:
            options = replace(options, model=labeller.model)
        task = PackedTask.of(labeller.task, _task_options(options))
        return partial(_work_elsewhere, task, options, self.method_, labeller.calibration)

    def _predictions(self, images: Iterable[Any]) -> list[Prediction]:
        alone = isinstance(images, str | Path) or not isinstance(images, Iterable)
        plane = Reading().within(self.labeller.task.collection).image_plane
        return self.label(copy_of(image, plane) for image in ([images] if alone else images))


def _task_options(options: ClassifierOptions) -> TaskOptions:
    return TaskOptions(
        encoder=options.encoder,
        image_size=options.image_size,
        diagram=options.diagram,
        exact=options.exact,
        group=options.group,
        zero_shot=options.method == AUTO or not METHODS[options.method].needs_labels,
    )


def _choose(task: ClassificationTask, options: ClassifierOptions, start: float) -> Choice:
    if not task.known:
        choice = Choice("text", {}, [UNMEASURED])
        log.warning("%s", choice)
        return choice
    labels = LabelledImages.of(task.collection)
    choice = choose(task, labels, budget=options.time_budget, start=start, seed=options.seed)
    log.info("%s", choice)
    return choice


def _labeller(spec: MethodSpec, task: ClassificationTask, options: ClassifierOptions) -> Labeller:
    """What `auto` has chosen is run as it was measured: at its defaults, on its own model."""
    is_chosen = options.method == AUTO
    if is_chosen:
        options = replace(with_default_settings(options), calibrate=None, proportions=None)
    if is_chosen and spec.is_tuned:
        options = replace(options, model=None, image_size=None)
    fitted = spec.build(task, options)
    rivals = baselines(task.examples, without=spec.name) if task.known else {}
    return Labeller(task, fitted, rivals, doubts_all=is_chosen and not task.known)


def _calibrate(labeller: Labeller, spec: MethodSpec, options: ClassifierOptions) -> None:
    if options.proportions:
        labeller.expect({str(name): share for name, share in options.proportions.items()})
    by_default = bool((spec.calibrates and labeller.task.known) or options.proportions)
    if by_default if options.calibrate is None else options.calibrate:
        usual = HELD_OUT_WITH_VLM if spec.uses_vlm else HELD_OUT
        enough = max(usual, 2 * needed_for(options.level) * len(labeller.task.classes))
        labeller.calibrate(options.held_out or enough, options.level, spec.parts)


def _work_elsewhere(
    task: PackedTask, options: ClassifierOptions, method: str, calibration: dict[str, Any]
) -> Work:
    """On a worker, which takes the driver's choice and calibration."""
    return replace(_labeller(METHODS[method], task.unpack(), options), **calibration).work
