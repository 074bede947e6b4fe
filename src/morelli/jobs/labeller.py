"""A fitted method: from its verdicts to predictions, with the baselines' labels beside them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import softmax

from morelli.classify import Method, Prediction, Prompted, Query, Task, Verdict
from morelli.classify.baselines import NEIGHBOURS
from morelli.classify.calibrated import blend_of, hold_out, split, warn_of_small_classes
from morelli.classify.oddities import Oddities
from morelli.errors import UsageError
from morelli.images import WorkingCopy
from morelli.images.duplicates import pixel_digest
from morelli.models import Model
from morelli.stats.calibration import Blend, Floats, conformal_thresholds, shifted
from morelli.tuning.cards import Card

log = logging.getLogger(__name__)

SURE = 0.75  # without a calibration, a label less probable than this is marked unsure


@dataclass
class Labeller:
    task: Task
    method: Method
    baselines: dict[str, Method]
    unseen: list[int]  # the labelled images whose labels the method has not learned
    card: Card | None = None  # of a tuned model
    model: Model | None = None  # any VLM that the method calls
    blend: Blend | None = None
    thresholds: Floats | None = None
    parts: dict[str, Blend] = field(default_factory=dict)  # of the blend, each alone
    shift: tuple[Floats, Floats] | None = None  # the classes' proportions: known, then expected
    doubts_all: bool = False

    def __post_init__(self) -> None:
        self._oddities = Oddities(self.task) if self.task.known else None

    def expect(self, proportions: Mapping[str, float]) -> None:
        classes, counts = self.task.classes, self.task.examples.counts
        if set(proportions) != set(classes) or not all(
            0 < v < np.inf for v in proportions.values()
        ):
            raise UsageError(f"Give a proportion above 0 for each of {', '.join(classes)}.")
        self.shift = counts / counts.sum(), np.array([proportions[name] for name in classes], float)

    def calibrate(self, size: int, level: float, parts: Mapping[str, list[int]]) -> None:
        """Split-conformal: the weights and the thresholds come from different labelled images."""
        halves = split(self.task.examples, size, self.unseen)
        if not all(halves):
            log.warning("Too few labels were held out to calibrate on, so scores are as they come.")
            return
        threads = self.model.capabilities.concurrency if self.model else 1
        fitting, setting = (hold_out(self.task, self.method, half, threads) for half in halves)
        self.blend = blend_of(fitting, self.method)
        self.parts = {name: blend_of(fitting, self.method, terms) for name, terms in parts.items()}
        probabilities = self._shifted(self.blend.probabilities(setting.terms))
        self.thresholds = conformal_thresholds(probabilities, setting.targets, level)
        warn_of_small_classes(self.task.classes, setting, level)

    def predict(self, query: Query, verdict: Verdict, name: str, truth: str | None) -> Prediction:
        classes, label, candidates, shares = self.task.classes, verdict.label, None, None
        warnings = self._oddities.of(query) if self._oddities else ()
        unsure = label is None
        if verdict.terms is not None:
            raw = (
                self.blend.probabilities(verdict.terms) if self.blend else softmax(verdict.terms[0])
            )
            probabilities = self._shifted(raw)
            if self.blend or self.shift:
                label = classes[probabilities.argmax()]
            shares = dict(zip(classes, probabilities.round(8).tolist(), strict=True))
            unsure = shares[label or ""] < SURE
            if self.thresholds is not None:
                kept = probabilities >= self.thresholds
                candidates = tuple(c for c, k in zip(classes, kept, strict=True) if k or c == label)
                # An image that reaches no class's threshold is as doubtful as one that reaches two.
                unsure = len(candidates) > 1 or not kept.any()
        return Prediction(
            name,
            label,
            shares,
            unsure or bool(warnings) or self.doubts_all,
            verdict.examples or self._nearest(query),
            truth,
            candidates,
            warnings,
            verdict.outcome,
            verdict.reply,
            label and ("votes" if verdict.voted else "scores" if shares else "reply"),
        )

    def work(self, images: list[tuple[WorkingCopy, bool]]) -> list[dict[str, Any]]:
        """All that a run keeps of each image. The flag asks for the rivals' labels too."""
        queries, known = self.task.queries([copy for copy, _ in images]), self.task.known
        return [
            {
                "prediction": self.predict(query, verdict, "", None).to_dict(),
                "rivals": self.rivals(query, verdict) if compared else {},
                "twin": bool(known and known.twins(query.vector)),
                "learned": self.has_learned(query),
            }
            for (_, compared), query, verdict in zip(
                images, queries, self.method.judge(queries), strict=True
            )
        ]

    @property
    def calibration(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("blend", "thresholds", "parts", "shift")}

    def rivals(self, query: Query, verdict: Verdict) -> dict[str, str | None]:
        """What the blend's parts and the baselines would have said."""
        labels: dict[str, str | None] = {}
        for name, part in self.parts.items() if verdict.terms is not None else ():
            probabilities = self._shifted(part.probabilities(np.asarray(verdict.terms)))
            labels[name] = self.task.classes[probabilities.argmax()]
        return labels | {name: m.judge([query])[0].label for name, m in self.baselines.items()}

    def has_learned(self, query: Query) -> bool:
        """Whether the verdict on an image rests on that image's own label."""
        if self.card is None:
            return False
        key = pixel_digest(self.task.picture(query.copy).image)
        return key in self.card.folds and key not in self.card.held_out

    @property
    def rival_names(self) -> Sequence[str]:
        return [*self.parts, *self.baselines]

    def _nearest(self, query: Query) -> tuple[str, ...]:
        """To compare with, where a tuned model has decided without examples."""
        known = self.task.known
        if known is None or isinstance(self.method, Prompted):
            return ()
        return known.ids(known.nearest(query.vector, NEIGHBOURS))

    def _shifted(self, probabilities: Floats) -> Floats:
        return shifted(probabilities, *self.shift) if self.shift else probabilities
