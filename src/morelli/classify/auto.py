"""`auto`: compare methods on held-out labels, train where that pays, and remember the winner."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from scipy.special import softmax

from morelli.classify.examples import Examples
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.methods.probe import Probe
from morelli.classify.methods.vote import Vote
from morelli.classify.splits import assign_folds
from morelli.classify.surveys import draws
from morelli.classify.task import ClassificationTask, Method, Query
from morelli.classify.tuning.cards import Card
from morelli.classify.tuning.store import TunedModelStore
from morelli.errors import Advice, CollectionError, ModelError, advised
from morelli.hashing import digest
from morelli.options.classifier import ROUGH, ClassifierOptions
from morelli.stats.calibration import Floats
from morelli.stats.performance import ErrorRate

if TYPE_CHECKING:
    from morelli.classify.tuning.trainer import FoldTrainer

log = logging.getLogger(__name__)

TrainerKind = Callable[[], "type[FoldTrainer]"]
HeldOutScores = Mapping[int, Floats]  # by row: log-scores from a method that never saw its label
LEAST_MINUTES = 1 / 3  # of budget, below which no training is begun
_MORE_TIME = Advice("A larger {} would allow that.", "time_budget")
MARGIN = 0.95  # a method displaces a simpler one only below this share of its Brier score
# By the model that may be trained: the tuned models that compete, and where the choice is kept.
RIVALS = {"encoder": ("encoder", "lora"), "finder": ("finder",)}
KEPT_AS = {"encoder": "auto", "finder": "auto, rough"}
WITH_ARTICLE = {"encoder": "an encoder", "finder": "a finder"}


@dataclass(frozen=True)
class Choice:
    """The method that `auto` chose, and the errors that it compared."""

    method: str
    rates: dict[str, ErrorRate]  # of each method that was tried, on held-out labels
    notes: list[str]
    basis: str = ""  # digest of all that it depends on
    hurried: float | None = None  # the budget in minutes, if that cut training short
    expected: ErrorRate | None = None  # of choosing so, on labels that had no say in the choice

    def to_dict(self) -> dict[str, Any]:
        return {name: asdict(self)[name] for name in ("method", "expected", "rates", "notes")}

    def __str__(self) -> str:
        compared = ", ".join(f"{name} {rate.error:.1%}" for name, rate in self.rates.items())
        parts = [f"auto chose {self.method}."]
        if self.expected:
            parts += [f"Its error on images like the labelled ones: {self.expected}."]
        if self.rates:
            parts += [f"It compared these on held-out labels: {compared}."]
        return " ".join([*parts, *self.notes])


def choose(task: ClassificationTask, options: ClassifierOptions, finder: TrainerKind) -> Choice:
    """`finder` gives the trainer of the model for rough positions."""
    labels, budget = LabelledImages.of(task.collection), options.time_budget
    trained = "finder" if options.positions == ROUGH and task.domain.has_hosts else "encoder"
    former = _remembered(task, trained)
    unchanged = former is not None and former.basis == _basis(task, labels, trained)
    more_time = former is not None and former.hurried is not None and budget > former.hurried
    if former and former.expected and unchanged and not more_time:
        return former
    if former and not unchanged:
        log.info("The labels or models have changed since auto last chose, so it compares anew.")

    tuned = {name: _current(labels, name) for name in RIVALS[trained]}
    if more_time and (card := tuned[trained]) and card.settings["hurried"]:
        tuned[trained] = None
    seed = next((card.seed for card in tuned.values() if card), options.seed)
    scores = {
        "probe": _cross_scores(Probe, task.examples, labels, seed),
        "vote": _cross_scores(Vote, task.examples, labels, seed),
    }
    notes, hurried = list[str](), False
    if card := tuned[trained]:
        scores[trained], hurried = _stored_scores(card, labels), card.settings["hurried"]
    elif _wrong(scores[_best(scores, labels)], labels):
        kind = finder if trained == "finder" else _encoder_trainer
        hurried = _train(trained, kind, labels, scores, seed=seed, minutes=budget, notes=notes)
    else:
        notes.append("With no error left to remove, nothing was trained.")
    if card := tuned.get("lora"):
        scores["lora"] = _stored_scores(card, labels)

    method = _best(scores, labels)
    rates = {name: labels.error(list(s), np.array(list(s.values()))) for name, s in scores.items()}
    expected = _error_of_choosing(scores, labels)
    if method == "encoder" and (card := _current(labels, "encoder")) and card.has_finals:
        notes.append("Its final networks trained longer, on every label, and usually err less.")
    if trained == "finder":
        notes.append("The errors of probe and vote are on centred images, which flatters them.")
    if labels.surveys.any():
        notes.append("Those are of all surveys together. A batch's own is printed with its labels.")
    if not labels.beats_guessing(expected):
        notes.append("None does better than always naming the commonest class.")
    choice = Choice(
        method,
        rates,
        notes=notes,
        basis=_basis(task, labels, trained),
        hurried=budget if hurried else None,
        expected=expected,
    )
    try:
        task.collection.set(KEPT_AS[trained], TypeAdapter(Choice).dump_json(choice).decode())
    except CollectionError as error:
        log.warning("The choice cannot be kept: %s", error)
    return choice


def _encoder_trainer() -> "type[FoldTrainer]":
    from morelli.classify.tuning.encoder import Trainer

    return Trainer


def _train(
    method: str,
    kind: TrainerKind,
    labels: LabelledImages,
    scores: dict[str, HeldOutScores],
    *,
    seed: int,
    minutes: float,
    notes: list[str],
) -> bool:
    """Adds the model's scores, and keeps it if it wins. True if the budget fell short."""
    if minutes < LEAST_MINUTES:
        notes.append(advised(f"There was no time to tune {WITH_ARTICLE[method]}.", _MORE_TIME))
        return True
    store, rival = TunedModelStore(labels.collection, method), scores[_best(scores, labels)]
    log.info("Tuning %s.", WITH_ARTICLE[method])
    try:
        base = card.base if (card := store.card()) else None
        trainer = kind()(labels, seed, store.checkpoints, minutes, model=base)
        trainer.measure(go_on=lambda: not _clearly_worse(trainer.scores, rival, labels))
        if trainer.scores:
            scores[method] = trainer.scores
        if _best(scores, labels) == method:
            trainer.finish()
            with store.draft() as draft:
                store.keep(draft, trainer.save(draft))
    except (ModelError, OSError) as error:
        scores.pop(method, None)
        notes.append(f"No {method} could be tuned: {error}")
        return False
    if trainer.hurried:
        notes.append(advised("There was no time to train it fully.", _MORE_TIME))
    return trainer.hurried


def _cross_scores(
    kind: Callable[[Examples], Method], examples: Examples, labels: LabelledImages, seed: int
) -> HeldOutScores:
    folds, scores = labels.folds(seed), dict[int, Floats]()
    for fold in range(folds.max() + 1):
        method = kind(examples.only(np.flatnonzero(folds != fold).tolist()))
        rows = np.flatnonzero(folds == fold).tolist()
        verdicts = method.judge([Query.of(examples.vectors[row]) for row in rows])
        scores |= {row: np.asarray(v.terms)[0] for row, v in zip(rows, verdicts, strict=True)}
    return scores


def _best(scores: Mapping[str, HeldOutScores], labels: LabelledImages) -> str:
    """Each method meets the best so far, on the images for which both have held-out scores.

    Brier scores decide, since with few labels a count of errors is mostly luck.
    """
    best, *others = scores
    for name in others:
        rows = sorted(scores[name].keys() & scores[best].keys())
        if rows and _brier(scores[name], rows, labels) < MARGIN * _brier(
            scores[best], rows, labels
        ):
            best = name
    return best


def _error_of_choosing(scores: Mapping[str, HeldOutScores], labels: LabelledImages) -> ErrorRate:
    """The winner's own is the best of several. So each fold goes to the winner on the others."""
    rows = np.array(sorted(scores[_best(scores, labels)]))
    folds, chosen = assign_folds(labels.targets[rows], labels.groups[rows]), dict[int, Floats]()
    for fold in np.unique(folds):
        held = set(rows[folds == fold].tolist())
        others = {
            name: {row: score for row, score in own.items() if row not in held}
            for name, own in scores.items()
            if held <= own.keys()
        }
        winner = scores[_best(others, labels)]
        chosen |= {row: winner[row] for row in held}
    return labels.error(list(chosen), np.array(list(chosen.values())))


def _brier(scores: HeldOutScores, rows: Sequence[int], labels: LabelledImages) -> float:
    """At the best of a few temperatures, since each method will be calibrated."""
    terms, truth = np.array([scores[row] for row in rows]), np.eye(len(labels.classes))
    misses = (softmax(terms * t, axis=1) - truth[labels.targets[rows]] for t in (0.5, 1, 2))
    weights = draws(labels.surveys)[rows]
    return min(float(np.average((miss**2).sum(1), weights=weights)) for miss in misses)


def _wrong(scores: HeldOutScores, labels: LabelledImages) -> set[int]:
    return {row for row, score in scores.items() if score.argmax() != labels.targets[row]}


def _clearly_worse(scores: HeldOutScores, rival: HeldOutScores, labels: LabelledImages) -> bool:
    """By more than one and a half standard deviations of the paired difference."""
    own, other = _wrong(scores, labels), _wrong(rival, labels) & scores.keys()
    return bool(len(own) - len(other) > 1.5 * len(own ^ other) ** 0.5)


def _stored_scores(card: Card, labels: LabelledImages) -> HeldOutScores:
    held = card.held_out
    return {row: np.array(held[key]) for row, key in enumerate(labels.pixels) if key in held}


def _current(labels: LabelledImages, method: str) -> Card | None:
    card = TunedModelStore(labels.collection, method).card()
    return card if card and card.labels == labels.digest else None


def _basis(task: ClassificationTask, labels: LabelledImages, trained: str) -> str:
    cards = (_current(labels, method) for method in RIVALS[trained])
    return digest(labels.digest, task.encoder.stamp, [card and card.held_out for card in cards])


def _remembered(task: ClassificationTask, trained: str) -> Choice | None:
    try:
        return TypeAdapter(Choice).validate_json(task.collection.setting(KEPT_AS[trained]) or "")
    except ValidationError:
        return None
