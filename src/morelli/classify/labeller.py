"""A fitted method: from images to predictions, with the baselines' labels beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from morelli.classify.auto import Choice
from morelli.classify.calibration import Calibration
from morelli.classify.examples import NEIGHBOURS, Examples
from morelli.classify.image_label import NOVEL, ImageLabel
from morelli.classify.likeness import Scorers
from morelli.classify.method_spec import FittedMethod, MethodSpec
from morelli.classify.methods.baselines import BASELINES
from morelli.classify.novelty import Novelty
from morelli.classify.task import ClassificationTask, Method, Query, Verdict
from morelli.images import WorkingCopy, copy_of, render
from morelli.images.duplicates import pixel_digest
from morelli.knowledge.vectors import image_vectors, stored_image_vectors
from morelli.models.encoders import Matrix
from morelli.stats.performance import ErrorRate

SURE = 0.75  # without a calibration, a label less probable than this is marked unsure
ODD_IMAGE = "unlike any labelled image"
UNTOLD = "too few images are labelled to tell whether it is of their kind"


@dataclass(frozen=True)
class Judged:
    """A prediction, with the image as the method saw it and its vector in the method's space."""

    prediction: ImageLabel
    verdict: Verdict
    seen: WorkingCopy
    vector: Matrix
    calibration: Calibration


@dataclass
class Labeller:
    """Holds all that `Classifier.fit` has worked out, for one kind of position."""

    task: ClassificationTask
    spec: MethodSpec
    fitted: FittedMethod
    doubts_all: bool = False  # where nothing is known of the method's error
    calibration: Calibration = field(default_factory=Calibration)
    choice: Choice | None = None  # where `auto` chose the method
    scorers: Scorers = field(default_factory=Scorers)

    def __post_init__(self) -> None:
        self.method, self.model = self.fitted.method, self.fitted.model
        self._novelties: dict[int, Novelty] = {}  # by survey
        self._baseline_names = [n for n in BASELINES if self.task.known and n != self.spec.name]

    @property
    def unseen(self) -> list[int]:
        """The labelled images whose labels neither the method nor the encoder has learned."""
        if self.fitted.unseen is not None:
            return self.fitted.unseen
        if self.task.unseen is not None:
            return self.task.unseen
        return list(range(len(self.task.known.members))) if self.task.known else []

    @cached_property
    def space(self) -> Examples | None:
        """The labelled images, with their vectors in the deciding model's own space."""
        known, own = self.task.known, self.fitted.space
        if known is None or own is None:
            return known
        vectors = stored_image_vectors(self.task.collection, own, [m.copy for m in known.members])
        return Examples(
            known.members, vectors, known.classes, groups=known.groups, surveys=known.surveys
        )

    @property
    def expected(self) -> ErrorRate | None:
        """The error on held-out labels. Being chosen on them would flatter it, so that counts."""
        rates = [self.calibration.error(self.task.classes)]
        is_mixed = self.task.known and self.task.known.surveys.any()  # as the choice's then is
        rates += [self.choice.expected] if self.choice and not is_mixed else []
        return max(filter(None, rates), key=lambda rate: rate.error, default=None)

    def vectors(self, copies: Sequence[WorkingCopy]) -> Matrix:
        """In that space."""
        return image_vectors(self.task.collection, self.fitted.space or self.task.encoder, copies)

    def queries(self, copies: Sequence[WorkingCopy]) -> list[Query]:
        """A method with a space of its own has no use for the general encoder's vectors."""
        return list(map(Query.bare, copies)) if self.fitted.space else self.task.queries(copies)

    def seen(self, copy: WorkingCopy, verdict: Verdict) -> WorkingCopy:
        """With the likeliest host in the middle, as the labelled images have it."""
        if verdict.hosts is None:
            return copy
        down, right = verdict.hosts[verdict.hosts[:, 2].argmax(), :2].round().astype(int).tolist()
        image = render(copy, self.task.domain.fits).convert("L")
        return copy_of(image.crop((right, down, image.width + right, image.height + down)))

    def judge(
        self,
        copies: Sequence[WorkingCopy],
        calibrations: Sequence[Calibration] = (),
        *,
        forced: bool = False,
    ) -> list[Judged]:
        """Each under its own calibration, if they are given. With `forced`, none is `NOVEL`."""
        if not copies:
            return []
        verdicts = self.method.judge(self.queries(list(map(self._as_learned, copies))))
        seen = list(map(self.seen, copies, verdicts))
        vectors = self.vectors(seen) if self.space else np.zeros((len(seen), 0), np.float32)
        if self.space:
            for copy, vector in zip(seen, vectors, strict=True):
                self.space.note_copy(vector, self.task.originals(copy))
        judged = []
        for n, verdict in enumerate(verdicts):
            calibration = calibrations[n] if calibrations else self.calibration
            prediction = self._classed(verdict, calibration)
            prediction = self._placed(prediction, vectors[n], calibration, forced)
            prediction = replace(prediction, **self.scorers(vectors[n]))
            judged.append(Judged(prediction, verdict, seen[n], vectors[n], calibration))
        return judged

    @property
    def rival_names(self) -> Sequence[str]:
        return [*self.spec.parts, *self._baseline_names]

    def _classed(self, verdict: Verdict, calibration: Calibration) -> ImageLabel:
        classes = self.task.classes
        label, candidates, shares = verdict.label, None, None
        unsure = True  # a reply does not say how near it came to another class
        if verdict.terms is not None:
            probabilities = calibration.probabilities(verdict.terms)
            if calibration.blend or calibration.shift:
                label = classes[probabilities.argmax()]
            shares = dict(zip(classes, probabilities.round(8).tolist(), strict=True))
            unsure = shares[label or ""] < SURE
            if calibration.thresholds is not None:
                kept = probabilities >= calibration.thresholds
                candidates = tuple(c for c, k in zip(classes, kept, strict=True) if k or c == label)
                # An image that reaches no class's threshold is as doubtful as one that reaches two.
                is_ambiguous = len(candidates) > 1 or not kept.any()
                unsure = is_ambiguous or shares[label or ""] < calibration.sure_from
        basis = "votes" if verdict.voted else "scores" if shares else "reply"
        return ImageLabel(
            id="",
            label=label,
            probabilities=shares,
            unsure=unsure or self.doubts_all or calibration.may_be_chance,
            examples=verdict.examples,
            candidates=candidates,
            outcome=verdict.outcome,
            reply=verdict.reply,
            basis=basis if label else None,
        )

    def usual_novelty(self, changed: Mapping[int, WorkingCopy], survey: int) -> float:
        """The median of these changed labelled images, which are by their rows. At least 1."""
        copies = list(changed.values())
        if self.spec.finds_hosts:
            copies = list(map(self.seen, copies, self.method.judge(self.queries(copies))))
        scores = map(self._novelty(survey).score, self.vectors(copies) if copies else [], changed)
        return max(1.0, round(float(np.median([*scores] or [1])), 3))

    def _novelty(self, survey: int) -> Novelty:
        if survey not in self._novelties:
            self._novelties[survey] = Novelty(self.space or self.task.examples, survey)
        return self._novelties[survey]

    def _placed(
        self, prediction: ImageLabel, vector: Matrix, calibration: Calibration, forced: bool
    ) -> ImageLabel:
        """With its novelty, and with the nearest labelled images if the method named none."""
        if self.space is None:
            return prediction
        novelty = self._novelty(calibration.survey)
        score = novelty.score(vector) / calibration.usual_novelty
        prediction = replace(prediction, novelty=round(score, 3))
        if prediction.label and not (prediction.examples or self.fitted.picks_examples):
            nearest = self.space.ids(self.space.nearest(vector, NEIGHBOURS))
            prediction = replace(prediction, examples=nearest)
        if prediction.label and (novelty.is_odd(score) or novelty.is_in_doubt(score)):
            warnings = (*prediction.warnings, ODD_IMAGE if novelty.is_odd(score) else UNTOLD)
            prediction = replace(prediction, warnings=warnings, unsure=True)
        if prediction.label and novelty.is_novel(score) and not forced:
            prediction = replace(prediction, label=None, candidates=None, basis=None, outcome=NOVEL)
        return prediction

    def rivals(self, judged: Judged) -> dict[str, str | None]:
        """What the blend's parts and the baselines would have said."""
        labels: dict[str, str | None] = {}
        calibration = judged.calibration
        for name, part in calibration.parts.items() if judged.verdict.terms is not None else ():
            alone = replace(calibration, blend=part).probabilities(judged.verdict.terms)
            labels[name] = self.task.classes[alone.argmax()]
        queries = self.task.queries([judged.seen])
        return labels | {name: m.judge(queries)[0].label for name, m in self._baselines.items()}

    def _as_learned(self, copy: WorkingCopy) -> WorkingCopy:
        """A tuned model knows a labelled image by its pixels, so it is given a copy's original."""
        rows = self.task.originals(copy) if self.fitted.card else []
        return self.task.held_out(rows[:1])[0].copy if rows else copy

    def is_labelled(self, judged: Judged) -> bool:
        """Whether it is one of the labelled images. A tuned model's vectors do not tell that,
        since it gives small sources that merely look alike the same."""
        if self.fitted.space:
            return bool(self.task.originals(judged.seen))
        return bool(self.space and self.space.duplicates(judged.vector))

    def has_learned(self, copy: WorkingCopy) -> bool:
        """Whether the verdict on an image rests on that image's own label."""
        card = self.fitted.card
        if card is None:
            return False
        key = pixel_digest(self.task.picture(self._as_learned(copy)).image)
        return key in card.folds and key not in card.held_out

    @cached_property
    def _baselines(self) -> dict[str, Method]:
        return {name: BASELINES[name](self.task.examples) for name in self._baseline_names}
