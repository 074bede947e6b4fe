"""A method's scores, calibrated on held-out labels and never on the images being labelled."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from morelli.batch import batches, track
from morelli.classify.surveys import USUAL
from morelli.classify.task import ClassificationTask, Method, Query
from morelli.errors import Advice, ModelError, UsageError
from morelli.stats.calibration import Blend, Floats, Targets, conformal_thresholds, shifted
from morelli.stats.performance import ErrorRate, error_rate
from morelli.stats.selection import Selection, selection_for
from morelli.text.classes import classes_meant

log = logging.getLogger(__name__)

Shift = tuple[Floats, Floats]  # the classes' proportions: among the labels, then expected


@dataclass(frozen=True)
class HeldOut:
    """A method's scores for labelled images whose labels it did not see."""

    terms: Floats  # (images, terms, classes)
    targets: Targets


@dataclass(frozen=True)
class Calibration:
    """From a verdict's terms to probabilities and candidates. An empty one changes nothing."""

    blend: Blend | None = None
    thresholds: Floats | None = None
    parts: dict[str, Blend] = field(default_factory=dict)  # of the blend, each alone
    shift: Shift | None = None
    held: HeldOut | None = None
    proportions: Floats | None = None  # of the classes, to be expected among new images
    sure_from: float = 0  # the least probability of a sure label, whatever its candidates
    survey: int = USUAL  # of the held-out images, which also show how novel an image usually is
    usual_novelty: float = 1  # of those, if they were changed to be like the images to come

    def probabilities(self, terms: Any) -> Floats:
        raw = self.blend.probabilities(terms) if self.blend else softmax(terms[0])
        return shifted(raw, *self.shift) if self.shift else raw

    def error(self, classes: Sequence[str]) -> ErrorRate | None:
        """On the held-out images."""
        if self.held is None:
            return None
        given = self.probabilities(self.held.terms).argmax(axis=1)
        return error_rate([classes[n] for n in self.held.targets], [classes[n] for n in given])

    @cached_property
    def may_be_chance(self) -> bool:
        """Whether the held-out images leave open that the method only guesses."""
        rate = self.held and self.error(list(map(str, range(self.held.terms.shape[-1]))))
        return bool(rate and rate.may_be_chance)

    def selection(
        self, target: int, purity: float, strangers: Floats | None = None, weight: float = 0
    ) -> Selection:
        """`strangers` are the terms of images of no class, each counting as `weight` images."""
        if self.held is None or self.proportions is None:
            raise UsageError(
                "A purity needs a calibration.",
                Advice("Label more images, or give {}.", "calibrate", True),
            )
        terms, targets = self.held.terms, self.held.targets
        shares = self.proportions / self.proportions.sum()
        weights = len(targets) * shares[targets] / np.bincount(targets)[targets]
        if strangers is not None and len(strangers) and weight:
            terms = np.concatenate([terms, strangers])
            targets = np.append(targets, np.full(len(strangers), -1))
            weights = np.append(weights, np.full(len(strangers), weight))
        probabilities = self.probabilities(terms).round(8)
        own = probabilities[:, target]
        may_be_selected = (probabilities.argmax(axis=1) == target) & (own >= self.sure_from)
        scores = np.where(may_be_selected, own, np.nan)
        return selection_for(purity, scores, belongs=targets == target, weights=weights)


def shift_to(task: ClassificationTask, proportions: Mapping[str, float]) -> Shift:
    """For the classes' proportions among the new images."""
    expected, counts = {str(k): share for k, share in proportions.items()}, task.examples.counts
    are_positive = all(0 < share < np.inf for share in expected.values())
    if set(expected) != set(task.classes) or not are_positive:
        raise UsageError(f"Give a proportion above 0 for each of {', '.join(task.classes)}.")
    return counts / counts.sum(), np.array([expected[name] for name in task.classes], float)


def calibrated(
    task: ClassificationTask,
    method: Method,
    halves: Sequence[HeldOut],
    *,
    level: float,
    shift: Shift | None,
    parts: Mapping[str, list[int]],
    survey: int = USUAL,
) -> Calibration:
    """Split-conformal: the weights and the thresholds come from different labelled images.

    Local labels are too few to split, and come as one part. A class that only other surveys have
    is a candidate where it is as probable as the level allows an error to be.
    """
    fitting, setting, examples = halves[0], halves[-1], task.examples
    counts = np.bincount(examples.targets[examples.of_survey(survey)], minlength=len(task.classes))
    warn_of_small_classes(task.classes, setting, level, among=counts > 0)
    blend = blend_of(fitting, method)
    probabilities = Calibration(blend, shift=shift).probabilities(setting.terms)
    thresholds = conformal_thresholds(probabilities, setting.targets, level)
    return Calibration(
        blend,
        thresholds=np.where(counts > 0, thresholds, 1 - level),
        parts={name: blend_of(fitting, method, terms) for name, terms in parts.items()},
        shift=shift,
        held=HeldOut(
            np.concatenate([half.terms for half in halves]),
            np.concatenate([half.targets for half in halves]),
        ),
        proportions=shift[1] if shift else counts.astype(float),
        survey=survey,
    )


def hold_out(
    task: ClassificationTask,
    method: Method,
    indices: list[int],
    queries: Callable[[list[int]], list[Query]],
    threads: int,
) -> HeldOut:
    """`queries` gives these labelled images as they will be met in use."""
    verdicts, size = [], 4 * threads
    with ThreadPoolExecutor(threads) as pool:
        for batch in batches(track(indices, "Calibrating", len(indices)), size):
            parts = map(queries, batches(batch, 1 if threads > 1 else size))
            verdicts += [
                v for part in (pool.map if threads > 1 else map)(method.judge, parts) for v in part
            ]
    terms = [verdict.terms for verdict in verdicts]
    if all(verdict.label is None for verdict in verdicts):
        raise ModelError(f"Cannot calibrate: every reply was {verdicts[0].outcome}.")
    scored = [n for n, term in zip(indices, terms, strict=True) if term is not None]
    if not scored:
        raise UsageError("Calibration needs scored labels, and these were read from replies.")
    return HeldOut(np.array([t for t in terms if t is not None]), task.examples.targets[scored])


def blend_of(held: HeldOut, method: Method, terms: list[int] | None = None) -> Blend:
    """With `terms`, the blend of only those, and no weight on the others."""
    kept = list(range(len(method.biased))) if terms is None else terms
    blend = Blend.fit(held.terms[:, kept], held.targets, [method.biased[n] for n in kept])
    weights = np.zeros(len(method.biased))
    weights[kept] = blend.weights
    return Blend(weights, blend.offset)


def needed_for(level: float) -> int:
    """Held-out images of a class, without which it can never be ruled out."""
    return math.ceil(round(level / (1 - level), 9))


def warn_of_small_classes(
    classes: list[str], held: HeldOut, level: float, among: NDArray[np.bool_]
) -> None:
    needed = needed_for(level)
    counts = np.bincount(held.targets, minlength=len(classes))
    if small := [classes[n] for n in np.flatnonzero(among & (counts < needed))]:
        log.warning(
            "Ruling a class out at the %.0f%% level takes %d held-out images of it, or %d labels "
            "(if enough of them may be held out). Always candidates, for want of those: %s.",
            100 * level,
            needed,
            math.ceil(1.5 * needed),
            ", ".join(small),
        )


def check_purity(purity: Mapping[str, float], classes: Sequence[str]) -> dict[str, float]:
    """The same, with each class spelt as the labels spell it."""
    spelt = {}
    for name, share in purity.items():
        meant = classes_meant(str(name), classes)
        if len(meant) != 1:
            raise UsageError(f"No class {name!r} to select. The classes are {', '.join(classes)}.")
        if not 0 < share < 1:
            raise UsageError(f"The purity of {name} is {share}. Give a share, such as 0.95.")
        spelt[meant[0]] = share
    return spelt
