"""A method's scores, calibrated on held-out labels and never on the images being labelled."""

import logging
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from morelli.batch import batches, track
from morelli.classify.task import ClassificationTask, Method
from morelli.errors import ModelError, UsageError
from morelli.stats.calibration import Blend, Floats, Targets

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HeldOut:
    """A method's scores for labelled images whose labels it did not see."""

    terms: Floats  # (images, terms, classes)
    targets: Targets


def hold_out(
    task: ClassificationTask, method: Method, indices: list[int], threads: int = 1
) -> HeldOut:
    verdicts, size = [], 4 * threads
    with ThreadPoolExecutor(threads) as pool:
        for batch in batches(track(indices, "Calibrating", len(indices)), size):
            parts = map(task.held_out, batches(batch, 1 if threads > 1 else size))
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


def warn_of_small_classes(classes: list[str], held: HeldOut, level: float) -> None:
    needed = needed_for(level)
    counts = np.bincount(held.targets, minlength=len(classes))
    if small := [name for name, count in zip(classes, counts, strict=True) if count < needed]:
        log.warning(
            "To rule a class out at the %.0f%% level takes %d held-out images of it, or %d labels "
            "and a --held-out that allows them. Always candidates, for want of those: %s.",
            100 * level,
            needed,
            math.ceil(1.5 * needed),
            ", ".join(small),
        )
