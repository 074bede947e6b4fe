"""`features`: the VLM answers questions about what is visible, and code weighs the answers."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image
from scipy.special import log_softmax

from morelli.classify.method_spec import FittedMethod, MethodSpec
from morelli.classify.methods.prompted import prompter_for
from morelli.classify.methods.similarity import Similarity
from morelli.classify.methods.stable import PARTS, weighted_vote
from morelli.classify.prompting.prompter import names_one_of
from morelli.classify.prompting.replies import read_label
from morelli.classify.task import ClassificationTask, Query, Verdict
from morelli.domains import Domain, FeatureQuestion
from morelli.errors import UsageError
from morelli.images import Picture
from morelli.models import Decoding, Model, user
from morelli.options.classifier import ClassifierOptions
from morelli.stats.calibration import Floats

SIZE = 512  # px; at half of that, a small VLM's answers are erratic
CLOSE_UP = 96  # px, at which an isolated source is sampled before it is enlarged
REPLY_TOKENS = 16
SAID = 0.8  # the probability that an answer is given, where it is read and not scored


class Features:
    """Gives two terms, which a calibration weighs: the neighbours' vote, and the answers' sum.

    The VLM is shown no example and no class name, so it has nothing to go by but the image.
    """

    biased = (False, True)

    def __init__(self, task: ClassificationTask, model: Model, size: int) -> None:
        self._task, self._model, self._size = task, model, size
        self.questions = [
            question
            for question in task.domain.prompts.features
            if set(task.classes) <= set(question.answers)
        ]
        if not self.questions:
            raise UsageError(
                f"No question in the domain's `prompts.features` has an answer for each of "
                f"{', '.join(task.classes)}. Add one, or use `stable`."
            )
        self._similarity = Similarity(task)

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        return [self._verdict(query) for query in queries]

    def look(self, image: Image.Image) -> tuple[Floats, str] | None:
        """The classes' log-scores, and the answers in words. None if it answered no question."""
        picture, classes = self.shown(image), self._task.classes
        rows, said = [], []
        for question in self.questions:
            if odds := self._answer(picture, question):
                rows.append([odds[question.answers[name]] for name in classes])
                best = max(odds, key=odds.__getitem__)
                said.append(f"{question.question} {best} ({np.exp(odds[best]):.2f}).")
        return (np.sum(rows, axis=0), " ".join(said)) if rows else None

    def _verdict(self, query: Query) -> Verdict:
        examples, seen = self._task.examples, self.look(self._task.picture(query.copy).image)
        if seen is None:
            return Verdict(label=None, outcome="unparsed")
        terms = np.vstack([weighted_vote(examples, self._similarity.nearest(query)), seen[0]])
        return Verdict(examples.classes[terms.sum(0).argmax()], terms, reply=seen[1])

    def _answer(self, picture: Picture, question: FeatureQuestion) -> dict[str, float] | None:
        """The log-probability of each answer."""
        answers = sorted(set(question.answers.values()))
        prompt = [user(picture, question.question)]
        if self._model.capabilities.scores:
            (row,) = self._model.score([prompt], answers, whole=False)
            if len(row) == len(answers) and np.isfinite(np.array(row, float)).all():
                return dict(zip(answers, log_softmax(row), strict=True))
        prompt = [user(picture, f"{question.question} Reply with {' or '.join(answers)} alone.")]
        usable = partial(names_one_of, answers)
        (reply,) = self._model.generate([prompt], Decoding(REPLY_TOKENS), usable=usable)
        given = read_label(reply.text, answers) if reply.outcome == "complete" else None
        if given is None:
            return None
        rest = (1 - SAID) / (len(answers) - 1)
        return {answer: float(np.log(SAID if answer == given else rest)) for answer in answers}

    def shown(self, image: Image.Image) -> Picture:
        """As the VLM gets it: an isolated source in its level view, in grey."""
        from morelli.classify.tuning.level_view import level_images

        domain = self._task.domain
        if not domain.has_hosts:
            return Picture(image, self._size)
        brightness = level_images(image, domain.symmetries, CLOSE_UP)[0].getchannel(0)
        enlarged = brightness.resize((self._size, self._size), Image.Resampling.BICUBIC)
        return Picture(enlarged.convert("RGB"), self._size)


def _build(task: ClassificationTask, options: ClassifierOptions) -> FittedMethod:
    model = prompter_for(task, options, "features").model
    method = Features(task, model, size=options.image_size or SIZE)
    record = {"questions": [question.model_dump() for question in method.questions]}
    return FittedMethod(method, model=model, record=record)


def _check(options: ClassifierOptions, domain: Domain) -> None:
    if not domain.prompts.features:
        raise UsageError("`features` needs questions, and the domain has no `prompts.features`.")


FEATURES = MethodSpec(
    "features",
    _build,
    uses_vlm=True,
    parts=PARTS,
    needs_images=lambda task: task.domain.isolated,
    check=_check,
)
