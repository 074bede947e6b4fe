"""The radio paper's five strategies: pick examples, prompt, then score or read the label."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from PIL import Image
from scipy.special import log_softmax

from morelli.classify.prompting.diagram import Diagrams
from morelli.classify.prompting.prompts import build_prompt
from morelli.classify.prompting.replies import is_ambiguous, last_mention, read_label
from morelli.classify.prompting.strategy import BLANK, Strategy
from morelli.classify.task import ClassificationTask, Query, Verdict
from morelli.errors import once_each
from morelli.hashing import digest
from morelli.images import Picture
from morelli.images.symmetries import turned
from morelli.models import Capabilities, Decoding, Message, Model, Reply, assistant, user
from morelli.models.model import strong_model
from morelli.models.protocol import fingerprint

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """One prompt, with the strategy that built it and the ids of its examples."""

    strategy: Strategy
    prompt: list[Message]
    examples: tuple[str, ...]


def can_score(able: Capabilities, strategy: Strategy) -> bool:
    """At a temperature, a service is left to sample for itself."""
    return able.scores and not (able.remote and strategy.temperature)


def names_one_of(classes: Sequence[str], reply: Reply) -> bool:
    return read_label(reply.text, classes) is not None


class Prompter:
    """Takes many strategies and queries at once, so that the model can share their prefixes.

    If it `asks_again`, a cached reply that names no class is not taken. An audit counts those.
    """

    def __init__(self, task: ClassificationTask, model: Model, *, asks_again: bool = False) -> None:
        self.task, self._asks_again = task, asks_again
        self.model = model.caching(*task.collection.model_caches(words=False))
        self.subset = cache(lambda size: task.examples.subset(size) if size else task.examples)
        self._diagrams = Diagrams(task)
        self._warn = once_each(log.warning)

    def request(self, strategy: Strategy, query: Query) -> Request:
        shots, ids = self._examples(strategy, query) if strategy.shots else ([], ())
        picture = self.task.picture(query.copy)
        if strategy.turn == BLANK:
            picture = replace(picture, image=Image.new("RGB", picture.image.size))
        elif strategy.turn:
            picture = replace(picture, image=turned(picture.image, strategy.turn))
        task = self.task
        diagram = self._diagrams.of(query) if strategy.name == "diagram" else None
        if diagram and not self._diagrams.is_given:
            self._warn("The domain has no sketch of every class, so typical images stand in.")
        # A model that is not scored can only write a class that it has heard of.
        is_written = not self.model.capabilities.scores and strategy.labels != "last-mention"
        prompt = build_prompt(
            task,
            strategy,
            examples=shots,
            query=picture,
            diagram=diagram,
            must_name_classes=is_written,
        )
        return Request(strategy, prompt, ids)

    def judge(self, requests: Sequence[Request]) -> list[Verdict]:
        domain, verdicts = self.task.domain, {}
        scored = {n: r for n, r in enumerate(requests) if self.is_scored(r.strategy)}
        reasoning = {n: r for n, r in scored.items() if r.strategy.reasons(domain)}
        thoughts = self._write(reasoning, is_read=False)
        for n, reply in thoughts.items():
            # Reasoning that ran into the token cap can still be concluded from.
            if reply.outcome in ("complete", "cut-off"):
                ending = [assistant(reply.text), user(domain.prompts.conclusion)]
                scored[n] = replace(scored[n], prompt=scored[n].prompt + ending)
            else:
                verdicts[n] = self._read(scored.pop(n), reply)
        prompts = [request.prompt for request in scored.values()]
        rows = self.model.score(prompts, self.task.classes) if prompts else []
        for (n, request), row in zip(scored.items(), rows, strict=True):
            if len(row) == len(self.task.classes) and np.isfinite(np.array(row, float)).all():
                thought = thoughts[n].text if n in thoughts else None
                verdicts[n] = replace(self._chosen(request, row), reply=thought)
            else:
                self._warn(f"{self.model.name} did not score every label, so its reply is read.")
        rest = {n: request for n, request in enumerate(requests) if n not in verdicts}
        verdicts |= self._written_verdicts(rest)
        return [verdicts[n] for n in range(len(requests))]

    def _written_verdicts(self, requests: dict[int, Request]) -> dict[int, Verdict]:
        """A strong model may give its verdict first and a doubt last, so it is asked which."""
        replies, unclear = self._write(requests), {}
        question = user(f"{self.task.domain.prompts.conclusion} Give its name alone.")
        for n, reply in replies.items():
            request = requests[n]
            if (
                request.strategy.labels != "last-mention"
                and reply.outcome == "complete"
                and is_ambiguous(reply.text, self.task.classes)
                and strong_model(self.model)
            ):
                ending = [assistant(reply.text), question]
                unclear[n] = replace(request, prompt=request.prompt + ending)
        verdicts = {n: self._read(requests[n], reply) for n, reply in replies.items()}
        for n, conclusion in self._write(unclear).items():
            verdicts[n] = replace(self._read(requests[n], conclusion), reply=replies[n].text)
        return verdicts

    def _examples(
        self, strategy: Strategy, query: Query
    ) -> tuple[list[tuple[Picture, str]], tuple[str, ...]]:
        examples = self.subset(strategy.labelled)
        pick = {"fixed": examples.fixed, "knn": examples.nearest, "balanced": examples.balanced}
        chosen = pick[strategy.name](query.vector, strategy.shots)
        targets = examples.targets
        if strategy.shuffled:  # across all labelled images, since neighbours often share one label
            targets = np.random.default_rng(strategy.seed).permutation(targets)
        shots = [
            (self.task.shot(examples.members[n].copy), examples.classes[targets[n]])
            for n in strategy.arranged(chosen)
        ]
        return shots, examples.ids(chosen)

    def is_scored(self, strategy: Strategy) -> bool:
        labels = strategy.scoring(self.task.domain)
        if labels == "score" and not self.model.capabilities.scores:
            self._warn(f"{self.model.name} gives no log-probabilities, so its replies are read.")
            return False
        return labels == "score" and can_score(self.model.capabilities, strategy)

    def _chosen(self, request: Request, scores: Sequence[float]) -> Verdict:
        """At a temperature, the label is drawn as a model held to these labels would draw it."""
        log_p, strategy = log_softmax(scores), request.strategy
        luck = np.random.default_rng(int(digest(strategy.seed, fingerprint(request.prompt)), 16))
        best = np.argmax(log_p + strategy.temperature * luck.gumbel(size=len(log_p)))
        return Verdict(self.task.classes[best], log_p[None], request.examples)

    def _write(self, requests: dict[int, Request], *, is_read: bool = True) -> dict[int, Reply]:
        groups = defaultdict(list)
        for n, request in requests.items():
            strategy = request.strategy
            decoding = Decoding(
                strategy.max_tokens, temperature=strategy.temperature, seed=strategy.seed
            )
            groups[decoding].append(n)
        replies: dict[int, Reply] = {}
        usable = partial(names_one_of, self.task.classes) if is_read and self._asks_again else None
        for decoding, group in groups.items():
            prompts = [requests[n].prompt for n in group]
            written = self.model.generate(prompts, decoding, usable=usable)
            replies |= zip(group, written, strict=True)
        return replies

    def _read(self, request: Request, reply: Reply) -> Verdict:
        read = last_mention if request.strategy.labels == "last-mention" else read_label
        label = read(reply.text, self.task.classes) if reply.outcome == "complete" else None
        outcome = "unparsed" if reply.outcome == "complete" and not label else reply.outcome
        return Verdict(
            label, terms=None, examples=request.examples, outcome=outcome, reply=reply.text
        )
