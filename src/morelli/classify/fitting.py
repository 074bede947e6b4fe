"""From a collection and options to a calibrated labeller."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from morelli.classify.auto import Choice, TrainerKind, choose
from morelli.classify.calibration import Calibration, calibrated, hold_out, needed_for, shift_to
from morelli.classify.examples import Examples, note_test_images, too_few_labels
from morelli.classify.labeller import Labeller
from morelli.classify.method_spec import MethodSpec
from morelli.classify.preparation import TUNED, portable_task, prepare_task
from morelli.classify.prompting.strategy import SETTINGS
from morelli.classify.registry import method_named
from morelli.classify.splits import FOLDS, assign_folds, calibration_split
from morelli.classify.surveys import USUAL
from morelli.classify.task import ClassificationTask, Method, Query
from morelli.classify.tuning.store import TunedModelStore
from morelli.collection import Collection
from morelli.errors import Advice, advised
from morelli.models.model import strong_model
from morelli.options.classifier import AUTO, ROUGH, ClassifierOptions

log = logging.getLogger(__name__)

HELD_OUT, HELD_OUT_WITH_VLM = 3000, 120  # labelled images to calibrate on
BLIND_FOLDS = 2  # of five, held out where images are changed and so could meet themselves
UNMEASURED = (
    "With too few labels to hold any out, the VLM goes by the classes' descriptions alone and its "
    "error is unknown, so every label is marked unsure. Label ten images of each class for a "
    "measured error."
)


def fit_labeller(
    collection: Collection, options: ClassifierOptions, finder: TrainerKind
) -> Labeller:
    """For rough positions it is left uncalibrated, since the labelled images are centred."""
    task = prepare_task(collection, options)
    if not task.known and options.method != AUTO and method_named(options.method).needs_labels:
        raise too_few_labels(collection)
    note_test_images(collection)
    if task.known and (options.k or 0) > len(task.examples.members):
        log.warning("Only %d images are labelled, so k is lower.", len(task.examples.members))
    choice = _choose(task, options, finder) if options.method == AUTO else None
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
        doubts_all=options.method == AUTO and not task.known,
    )


def portable_labeller(labeller: Labeller, options: ClassifierOptions) -> Callable[[], Labeller]:
    """Makes it again on a worker, which takes this choice and calibration."""
    if labeller.spec.takes_any_vlm:
        options = replace(options, model=labeller.model)
    make_task, method = portable_task(labeller.task, options), labeller.spec.name
    calibration, scorers = labeller.calibration, labeller.scorers

    def remake() -> Labeller:  # Ray pickles it with what it names, and so without the labeller
        remade = build_labeller(method_named(method), make_task(), options)
        remade.calibration, remade.scorers = calibration, scorers
        return remade

    return remake


def _as_measured(spec: MethodSpec, options: ClassifierOptions) -> ClassifierOptions:
    """What `auto` has chosen is run as it was measured: at its defaults, on its own model."""
    if options.method != AUTO:
        return options
    usual = {name: getattr(ClassifierOptions(), name) for name in SETTINGS}
    options = replace(options, **usual, calibrate=None, proportions=None)
    return replace(options, model=None, image_size=None) if spec.is_tuned else options


def _choose(task: ClassificationTask, options: ClassifierOptions, finder: TrainerKind) -> Choice:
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
    choice = choose(task, options, finder)
    log.info("%s", choice)
    return choice


def is_calibrated(labeller: Labeller, options: ClassifierOptions) -> bool:
    by_default = bool((labeller.spec.calibrates and labeller.task.known) or options.proportions)
    return by_default if options.calibrate is None else options.calibrate


def held_out_count(labeller: Labeller, options: ClassifierOptions, most: int = HELD_OUT) -> int:
    usual = HELD_OUT_WITH_VLM if labeller.spec.uses_vlm else most
    return options.held_out or max(
        usual, 2 * needed_for(options.level) * len(labeller.task.classes)
    )


def held_out_parts(
    examples: Examples, size: int, unseen: Sequence[int], survey: int = USUAL
) -> Sequence[list[int]]:
    """Of one survey's labels, so that borrowed ones never decide what is sure."""
    own = examples.of_survey(survey, unseen)
    if survey != USUAL or (examples.surveys.any() and len(own) <= HELD_OUT_WITH_VLM):
        return [examples.sample(size, among=own)]
    return calibration_split(examples, size, own)


def calibration_on(
    labeller: Labeller,
    options: ClassifierOptions,
    method: Method,
    *,
    halves: Sequence[list[int]],
    queries: Callable[[list[int]], list[Query]],
    survey: int = USUAL,
) -> Calibration:
    """`queries` gives the labelled images of the `halves` as they will be met in use."""
    task, spec = labeller.task, labeller.spec
    shift = shift_to(task, options.proportions) if options.proportions else None
    if not all(halves):
        log.warning("Too few labels were held out to calibrate on, so no class is ruled out.")
        return Calibration(thresholds=np.zeros(len(task.classes)), shift=shift, survey=survey)
    threads = labeller.model.capabilities.concurrency if labeller.model else 1
    held = [hold_out(task, method, half, queries, threads) for half in halves]
    return calibrated(
        task, method, held, level=options.level, shift=shift, parts=spec.parts, survey=survey
    )


def _calibration(labeller: Labeller, options: ClassifierOptions) -> Calibration:
    task = labeller.task
    if not is_calibrated(labeller, options) or (options.positions == ROUGH and task.known):
        return Calibration(
            shift=shift_to(task, options.proportions) if options.proportions else None
        )
    halves = held_out_parts(task.examples, held_out_count(labeller, options), labeller.unseen)
    return calibration_on(labeller, options, labeller.method, halves=halves, queries=task.held_out)


def blind_parts(
    labeller: Labeller, options: ClassifierOptions, survey: int = USUAL
) -> list[tuple[Method, list[int]]]:
    """Likes of its method, each with labelled images that it would not know even once changed."""
    task, spec, fitted = labeller.task, labeller.spec, labeller.fitted
    if spec.is_tuned:
        return fitted.blind() if fitted.blind else [(fitted.method, labeller.unseen)]
    folds = assign_folds(task.examples.targets, task.examples.groups)
    # Of local labels, which are few, each has its turn.
    turns = [range(BLIND_FOLDS)] if survey == USUAL else [range(n, n + 1) for n in range(FOLDS)]
    parts, own = [], task.examples.of_survey(survey, labeller.unseen)
    for rows in ([row for row in own if folds[row] in turn] for turn in turns):
        others = task.examples.only(np.setdiff1d(np.arange(len(folds)), rows).tolist())
        like = spec.build(replace(task, known=others), _as_measured(spec, options))
        parts.append((like.method, rows))
    return parts
