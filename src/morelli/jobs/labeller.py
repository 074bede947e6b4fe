"""A fitted method: from its verdicts to predictions, with the baselines' labels beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from morelli.classify import Method, Prediction, Query, Task, Verdict
from morelli.classify.calibrated import blend_of, hold_out, split, warn_of_small_classes
from morelli.classify.oddities import Oddities
from morelli.errors import UsageError
from morelli.stats.calibration import Blend, Floats, conformal_thresholds, shifted

SURE = 0.75  # without a calibration, a label less probable than this is marked unsure


@dataclass
class Labeller:
    task: Task
    method: Method
    baselines: dict[str, Method]
    blend: Blend | None = None
    thresholds: Floats | None = None
    parts: dict[str, Blend] = field(default_factory=dict)  # of the blend, each alone
    shift: tuple[Floats, Floats] | None = None  # the classes' proportions: known, then expected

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
        fitting, setting = (
            hold_out(self.task, self.method, part) for part in split(self.task.examples, size)
        )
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
            unsure or bool(warnings),
            verdict.examples,
            truth,
            candidates,
            warnings,
            verdict.outcome,
            verdict.reply,
        )

    def rivals(self, query: Query, verdict: Verdict) -> dict[str, str | None]:
        """What the blend's parts and the baselines would have said."""
        labels: dict[str, str | None] = {}
        for name, part in self.parts.items() if verdict.terms is not None else ():
            probabilities = self._shifted(part.probabilities(np.asarray(verdict.terms)))
            labels[name] = self.task.classes[probabilities.argmax()]
        return labels | {name: m.judge([query])[0].label for name, m in self.baselines.items()}

    @property
    def rival_names(self) -> Sequence[str]:
        return [*self.parts, *self.baselines]

    def _shifted(self, probabilities: Floats) -> Floats:
        return shifted(probabilities, *self.shift) if self.shift else probabilities
