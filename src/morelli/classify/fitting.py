"""From a collection and options to a calibrated labeller."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from morelli.batch import Work
from morelli.classify.auto import Choice, choose
from morelli.classify.calibration import Calibration, calibrated, hold_out, needed_for, shift_to
from morelli.classify.examples import note_test_images, too_few_labels
from morelli.classify.labeller import Labeller
from morelli.classify.locating.rehearsal import displaced
from morelli.classify.method_spec import MethodSpec
from morelli.classify.methods.recentring import Recentring
from morelli.classify.preparation import TUNED, portable_task, prepare_task
from morelli.classify.prompting.strategy import SETTINGS
from morelli.classify.registry import method_named
from morelli.classify.splits import assign_folds, calibration_split
from morelli.classify.surveyor import Declared
from morelli.classify.task import ClassificationTask, Query
from morelli.classify.tuning.store import TunedModelStore
from morelli.collection import Collection
from morelli.errors import Advice, advised
from morelli.models.model import strong_model
from morelli.options.classifier import AUTO, ROUGH, ClassifierOptions

log = logging.getLogger(__name__)

# Labelled images to calibrate on: as they are, with a VLM, and displaced and so encoded anew.
HELD_OUT, HELD_OUT_WITH_VLM, DISPLACED = 3000, 120, 150
BLIND_FOLDS = 2  # of five, held out where images are changed and so could meet themselves
UNMEASURED = (
    "With too few labels to hold any out, the VLM goes by the classes' descriptions alone and its "
    "error is unknown, so every label is marked unsure. Label ten images of each class for a "
    "measured error."
)


def fit_labeller(collection: Collection, options: ClassifierOptions) -> Labeller:
    task = prepare_task(collection, options)
    if not task.known and options.method != AUTO and method_named(options.method).needs_labels:
        raise too_few_labels(collection)
    note_test_images(collection)
    if task.known and (options.k or 0) > len(task.examples.members):
        log.warning("Only %d images are labelled, so k is lower.", len(task.examples.members))
    choice = _choose(task, options) if options.method == AUTO else None
    spec = method_named(choice.method if choice else options.method)
    if options.model and not spec.uses_vlm:
        log.warning("%s uses no VLM, so the model that was given has no effect.", spec.name)
    if options.encoder == TUNED:
        TunedModelStore(collection, "encoder").check_labels()
    is_own = spec.is_tuned and not (spec.uses_vlm and options.model)
    if is_own and not choice:
        TunedModelStore(collection, spec.name).check_labels()
    labeller = build_labeller(spec, task, options)
    labeller.calibration, labeller.choice = _calibration(labeller, options), choice
    return labeller


def build_labeller(
    spec: MethodSpec, task: ClassificationTask, options: ClassifierOptions
) -> Labeller:
    """Not yet calibrated."""
    fitted = spec.build(task, _as_measured(spec, options))
    if fitted.card and not task.known:
        task = replace(task, classes=fitted.card.classes)
    return Labeller(
        task,
        spec,
        fitted,
        is_rough=options.positions == ROUGH,
        doubts_all=options.method == AUTO and not task.known,
    )


def portable_work(
    labeller: Labeller, options: ClassifierOptions, declared: Declared
) -> Callable[[], Work]:
    """Makes the labeller's work again on a worker, which takes this choice and calibration."""
    if labeller.spec.takes_any_vlm:
        options = replace(options, model=labeller.model)
    make_task, method = portable_task(labeller.task, options), labeller.spec.name
    calibration, scorers = labeller.calibration, labeller.scorers

    def make_work() -> Work:  # Ray pickles it with what it names, and so without the labeller
        remade = build_labeller(method_named(method), make_task(), options)
        remade.calibration, remade.scorers = calibration, scorers
        return partial(remade.work, declared)

    return make_work


def _as_measured(spec: MethodSpec, options: ClassifierOptions) -> ClassifierOptions:
    """What `auto` has chosen is run as it was measured: at its defaults, on its own model."""
    if options.method != AUTO:
        return options
    usual = {name: getattr(ClassifierOptions(), name) for name in SETTINGS}
    options = replace(options, **usual, calibrate=None, proportions=None)
    return replace(options, model=None, image_size=None) if spec.is_tuned else options


def _choose(task: ClassificationTask, options: ClassifierOptions) -> Choice:
    if not task.known:
        if not strong_model(options.model, options.exact):
            raise too_few_labels(
                task.collection,
                Advice(
                    "Without labels a small VLM only guesses, but {} takes a strong one.", "model"
                ),
                Advice("{} prompts a small one all the same.", "method", "text"),
            )
        advice = Advice("`add` takes a column of any name with {}.", "columns", {"label": "COLUMN"})
        choice = Choice("text", {}, [advised(UNMEASURED, advice)])
        log.warning("%s", choice)
        return choice
    choice = choose(task, options)
    log.info("%s", choice)
    return choice


def _calibration(labeller: Labeller, options: ClassifierOptions) -> Calibration:
    task, spec = labeller.task, labeller.spec
    shift = shift_to(task, options.proportions) if options.proportions else None
    by_default = bool((spec.calibrates and task.known) or options.proportions)
    if not (by_default if options.calibrate is None else options.calibrate):
        return Calibration(shift=shift)
    is_displaced = labeller.is_rough and not spec.finds_hosts
    usual = HELD_OUT_WITH_VLM if spec.uses_vlm else DISPLACED if is_displaced else HELD_OUT
    size = options.held_out or max(usual, 2 * needed_for(options.level) * len(task.classes))
    method, rows, queries = labeller.method, labeller.unseen, task.held_out
    if is_displaced:
        blind, rows = blind_labeller(labeller, options)
        method = Recentring(
            blind.fitted.method, labeller.queries, task.domain.fits, tests_shifts=False
        )
        queries = partial(_displaced, task)
    halves = calibration_split(task.examples, size, rows)
    if not all(halves):
        log.warning("Too few labels were held out to calibrate on, so scores are as they come.")
        return Calibration(shift=shift)
    threads = labeller.model.capabilities.concurrency if labeller.model else 1
    held = [hold_out(task, method, half, queries, threads) for half in halves]
    return calibrated(task, method, held, level=options.level, shift=shift, parts=spec.parts)


def _displaced(task: ClassificationTask, rows: list[int]) -> list[Query]:
    return [Query.bare(displaced(query.copy, task.domain.fits)) for query in task.held_out(rows)]


def blind_labeller(labeller: Labeller, options: ClassifierOptions) -> tuple[Labeller, list[int]]:
    """The like of a labeller, and labelled images that it would not know even once changed."""
    task, spec, fitted = labeller.task, labeller.spec, labeller.fitted
    if spec.is_tuned:
        method, rows = fitted.blind() if fitted.blind else (fitted.method, labeller.unseen)
    else:
        folds = assign_folds(task.examples.targets, task.examples.groups)
        rows = [row for row in labeller.unseen if folds[row] < BLIND_FOLDS]
        others = task.examples.only(np.setdiff1d(np.arange(len(folds)), rows).tolist())
        method = spec.build(replace(task, known=others), _as_measured(spec, options)).method
    return replace(labeller, fitted=replace(fitted, method=method, card=None)), rows
