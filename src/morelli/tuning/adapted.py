"""`lora`: asking an adapted VLM for a label, just as it was asked in training."""

from collections.abc import Sequence

import numpy as np
from PIL.Image import Image
from scipy.special import log_softmax

from morelli.classify import Query, Strategy, Verdict
from morelli.classify.prompts import blanks, shown
from morelli.domains import Domain, fill
from morelli.images import Picture, render
from morelli.images.symmetries import close_up, poses
from morelli.models import Message, Model, system, user
from morelli.tuning.cards import Card, Framing


def framing_of(
    domain: Domain, classes: Sequence[str], strategy: Strategy, size: int | None, close: bool
) -> Framing:
    wording, values = strategy.wording(domain), blanks(domain, classes)
    rules, question = fill(wording.system, **values), fill(wording.question, **values)
    return Framing(rules, question, strategy.layout, size, close)


def prompts_for(image: Image, framing: Framing, symmetries: Sequence[str]) -> list[list[Message]]:
    """One prompt for each pose."""
    if framing.close_up:
        image = close_up(image, symmetries).convert("RGB")
    pictures = [Picture(pose, framing.image_size) for pose in poses(image, symmetries)]
    return [
        [system(framing.rules), user(*shown(picture, framing.question, framing.layout))]
        for picture in pictures
    ]


class Adapted:
    biased = (False,)

    def __init__(self, model: Model, card: Card, framing: Framing) -> None:
        self.model, self._card, self.framing = model, card, framing

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        card, verdicts = self._card, []
        for query in queries:
            prompts = prompts_for(render(query.copy, card.scaling), self.framing, card.symmetries)
            scores = np.array(self.model.score(prompts, card.classes))  # (poses, classes)
            terms = log_softmax(scores.mean(axis=0))[None]
            verdicts.append(Verdict(card.classes[terms.argmax()], terms))
        return verdicts
