"""A fitted method: from its verdicts to predictions, with the baselines' labels beside them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import softmax

from morelli.classify.calibration import blend_of, hold_out, warn_of_small_classes
from morelli.classify.examples import NEIGHBOURS
from morelli.classify.method_spec import FittedMethod
from morelli.classify.outliers import OutlierCheck
from morelli.classify.results import Prediction
from morelli.classify.splits import calibration_split
from morelli.classify.task import ClassificationTask, Method, Query, Verdict
from morelli.errors import UsageError
from morelli.images import WorkingCopy
from morelli.images.duplicates import pixel_digest
from morelli.stats.calibration import Blend, Floats, conformal_thresholds, shifted

log = logging.getLogger(__name__)

SURE = 0.75  # without a calibration, a label less probable than this is marked unsure


@dataclass
class Labeller:
    """Holds all that `Classifier.fit` has worked out."""

    task: ClassificationTask
    fitted: FittedMethod
    baselines: dict[str, Method]
    doubts_all: bool = False  # where nothing is known of the method's error
    blend: Blend | None = None
    thresholds: Floats | None = None
    parts: dict[str, Blend] = field(default_factory=dict)  # of the blend, each alone
    shift: tuple[Floats, Floats] | None = None  # the classes' proportions: known, then expected

    def __post_init__(self) -> None:
        self.method, self.model = self.fitted.method, self.fitted.model
        self._outliers = OutlierCheck(self.task) if self.task.known else None

    @property
    def unseen(self) -> list[int]:
        """The labelled images whose labels neither the method nor the encoder has learned."""
        if self.fitted.unseen is not None:
            return self.fitted.unseen
        if self.task.unseen is not None:
            return self.task.unseen
        return list(range(len(self.task.known.members))) if self.task.known else []

    def expect(self, proportions: Mapping[str, float]) -> None:
        """Shift the probabilities to the classes' proportions among the new images."""
        classes, counts = self.task.classes, self.task.examples.counts
        are_positive = all(0 < share < np.inf for share in proportions.values())
        if set(proportions) != set(classes) or not are_positive:
            raise UsageError(f"Give a proportion above 0 for each of {', '.join(classes)}.")
        self.shift = counts / counts.sum(), np.array([proportions[name] for name in classes], float)

    def calibrate(self, size: int, level: float, parts: Mapping[str, list[int]]) -> None:
        """Split-conformal: the weights and the thresholds come from different labelled images."""
        halves = calibration_split(self.task.examples, size, self.unseen)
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
        warnings = self._outliers.warnings(query) if self._outliers else ()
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
        basis = "votes" if verdict.voted else "scores" if shares else "reply"
        return Prediction(
            id=name,
            label=label,
            probabilities=shares,
            unsure=unsure or bool(warnings) or self.doubts_all,
            examples=verdict.examples or self._nearest(query),
            truth=truth,
            candidates=candidates,
            warnings=warnings,
            outcome=verdict.outcome,
            reply=verdict.reply,
            basis=basis if label else None,
        )

    def work(self, images: list[tuple[WorkingCopy, bool]]) -> list[dict[str, Any]]:
        """All that a run keeps of each image. The flag asks for the rivals' labels too."""
        queries, known = self.task.queries([copy for copy, _ in images]), self.task.known
        return [
            {
                "prediction": self.predict(query, verdict, "", None).to_dict(),
                "rivals": self.rivals(query, verdict) if compared else {},
                "twin": bool(known and known.duplicates(query.vector)),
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
        card = self.fitted.card
        if card is None:
            return False
        key = pixel_digest(self.task.picture(query.copy).image)
        return key in card.folds and key not in card.held_out

    @property
    def rival_names(self) -> Sequence[str]:
        return [*self.parts, *self.baselines]

    def _nearest(self, query: Query) -> tuple[str, ...]:
        """To compare with, where a tuned model has decided without examples."""
        known = self.task.known
        if known is None or self.fitted.picks_examples:
            return ()
        return known.ids(known.nearest(query.vector, NEIGHBOURS))

    def _shifted(self, probabilities: Floats) -> Floats:
        return shifted(probabilities, *self.shift) if self.shift else probabilities
