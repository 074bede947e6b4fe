"""`ask` and `explain`: plan, retrieve once for the plan, then write step by step."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from morelli.answering.brief import Brief
from morelli.answering.compose import compose
from morelli.answering.evidence import (
    Evidence,
    class_evidence,
    example_evidence,
    numbered,
    own_evidence,
    within,
)
from morelli.answering.explanation import background, compose_explanation
from morelli.answering.guided import explaining_plan, guided_plan
from morelli.answering.plan import Plan, PlanStep, intent_of, needs_of, plan_query, plan_steps
from morelli.answering.question import Question
from morelli.answering.rerank import dense_retrieval, reranked_retrieval
from morelli.answering.results import Answer, Written
from morelli.answering.sentences import sentence_retrieval
from morelli.answering.settings import Settings, choose
from morelli.answering.subject import Subject, find_subject
from morelli.answering.verify import Checker
from morelli.answering.write import write_freely
from morelli.collection import Collection
from morelli.domains import fill
from morelli.errors import InputError, UsageError
from morelli.knowledge.index import Index
from morelli.models import Model, as_model
from morelli.models.encoders import cross_encoder
from morelli.models.protocol import OnText

log = logging.getLogger(__name__)

FEWEST_WORDS = 20
WORDS, EVIDENCE_WORDS = 120, 1500


def ask(
    collection: Collection,
    subject: str | Path,
    question: str,
    *,
    mode: str = "verified",
    planner: str | None = None,
    retrieval: str | None = None,
    writer: str | None = None,
    plan: Plan | None = None,
    metadata: Mapping[str, str] | None = None,
    words: int = WORDS,
    evidence_words: int = EVIDENCE_WORDS,
    model: Model | str | None = None,
    image_size: int | None = None,
    on_text: OnText | None = None,
) -> Answer:
    """Answer a question about an item, given by its id, or about an image file.

    `mode` is a preset of `planner`, `retrieval` and `writer`. A `plan` takes the planner's place.
    `metadata` is the record of an image from outside. `on_text` gets the model's text as it comes.
    """
    if not question.strip():
        raise InputError("The question is empty.")
    about = find_subject(collection, subject, metadata, image_size)
    vlm = as_model(model)
    settings = choose(mode, planner, retrieval, writer, vlm.capabilities.strong)
    job = Job(collection, vlm, settings, about, Question.parse(question), on_text)
    return job.run(plan, words, evidence_words)


def explain(
    collection: Collection,
    subject: str | Path,
    *,
    words: int = WORDS,
    mode: str = "verified",
    planner: str | None = None,
    retrieval: str | None = None,
    writer: str | None = None,
    metadata: Mapping[str, str] | None = None,
    evidence_words: int = EVIDENCE_WORDS,
    model: Model | str | None = None,
    image_size: int | None = None,
    on_text: OnText | None = None,
) -> Answer:
    """Explain a work's content, form and context in at most `words`. The rest is as for `ask`."""
    about = find_subject(collection, subject, metadata, image_size)
    vlm = as_model(model)
    settings = choose(mode, planner, retrieval, writer, vlm.capabilities.strong)
    aspects = collection.domain.ask
    text = " ".join((aspects.content, aspects.form, aspects.context))
    question = Question.parse(fill(text, subject=collection.domain.subject))
    job = Job(collection, vlm, settings, about, question, on_text, open_ended=True)
    return job.run(None, words, evidence_words)


@dataclass
class Job:
    collection: Collection
    model: Model
    settings: Settings
    subject: Subject
    question: Question
    on_text: OnText | None = None
    open_ended: bool = False
    rearrange: Callable[[list[Evidence]], list[Evidence]] = (
        list  # the retrieved evidence, for audits
    )
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.domain = self.collection.domain
        replies = self.collection.text_cache / "replies.sqlite"
        self.model = self.model.caching(replies, self.collection.cache / "features.sqlite")

    def run(self, given: Plan | None, words: int, evidence_words: int) -> Answer:
        if min(words, evidence_words) < FEWEST_WORDS:
            raise UsageError(f"An answer and its evidence each need at least {FEWEST_WORDS} words.")
        plan = given.steps if given else self._plan()
        intent = self._intent(plan)
        retrieved = self.rearrange(within(self._retrieve(plan, intent), evidence_words))
        evidence = numbered([*self._at_hand(plan), *retrieved])
        written = self._write(plan, evidence, words)
        return Answer(
            subject=self.subject.name,
            question=self.question.text,
            answer=written.answer,
            abstained=written.abstained,
            intent=intent,
            plan=plan,
            evidence=tuple(evidence),
            steps=written.steps,
            unsupported=written.unsupported,
            settings={
                "model": self.model.name,
                "planner": "given" if given else self.settings.planner,
                "retrieval": self.settings.retrieval,
                "writer": self.settings.writer,
            },
            notes=tuple(self.notes),
        )

    def _plan(self) -> tuple[PlanStep, ...]:
        if self.settings.planner in ("none", "text"):
            return ()
        subject, classes = self.subject, list(self.collection.items.classes())
        if self.settings.planner == "multimodal":
            available = {
                "visual": subject.picture,
                "metadata": subject.record,
                "description": subject.item.description,
                "kg-background": True,
                "common-knowledge": True,
                "examples": subject.picture and classes,
            }
            kinds = [kind for kind, there in available.items() if there]
            text = self.question.text
            if steps := plan_steps(self.model, self.domain, subject, text, kinds, self.on_text):
                return steps
            self._note("The model gave no usable plan, so the question's parts are the steps.")
        if self.open_ended:
            return explaining_plan(self.domain, subject)
        return guided_plan(self.model, self.domain, subject, self.question, classes, self.on_text)

    def _intent(self, plan: tuple[PlanStep, ...]) -> str:
        if plan:
            return intent_of(plan, self.subject)
        if self.settings.planner == "text":
            if query := plan_query(self.model, self.domain, self.subject, self.question.text):
                return query
            self._note("The model gave no usable query, so the question is the query.")
        return f"{self.question.text} {' '.join(self.subject.record.splitlines())}".strip()

    def _retrieve(self, plan: tuple[PlanStep, ...], intent: str) -> list[Evidence]:
        retrieval = self.settings.retrieval
        if retrieval == "none":
            return []
        index = Index.of(self.collection)
        if not index.passages:
            return []
        if retrieval == "rerank" and self.model.capabilities.scores:
            return reranked_retrieval(index, self.subject, intent, self.model)
        if retrieval == "rerank":
            self._note("The model gives no log-probabilities, so candidates were not reranked.")
        if retrieval != "sentences":
            return dense_retrieval(index, self.subject, intent)
        if self.open_ended and self.settings.planner in ("guided", "none"):
            return background(index, self.subject)
        queries = [intent] if self.settings.planner == "text" else list(self.question.parts)
        return sentence_retrieval(
            index, self.subject, self.question.text, needs_of(plan) or queries
        )

    def _at_hand(self, plan: tuple[PlanStep, ...]) -> list[Evidence]:
        evidence = list(own_evidence(self.subject))
        if self.settings.retrieval != "none":
            evidence += class_evidence(self.domain, self.subject, self.question.text)
        if any(step.evidence == "examples" for step in plan):
            evidence += example_evidence(self.collection, self.subject)
        return evidence

    def _write(self, plan: tuple[PlanStep, ...], evidence: list[Evidence], words: int) -> Written:
        brief = Brief(
            self.domain,
            self.subject,
            self.question.text,
            plan,
            evidence,
            words,
            self.settings.may_abstain,
            self.on_text,
        )
        if self.settings.writer == "free":
            return write_freely(self.model, brief, Checker(evidence, self.domain, self._entail))
        if self.open_ended:
            return compose_explanation(self.model, brief)
        return compose(self.model, brief, Index.of(self.collection))

    def _entail(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        checker = cross_encoder(self.domain.encoders.entailment)
        return [float(probability) for probability in checker.entailment(pairs)]

    def _note(self, text: str) -> None:
        log.warning(text)
        self.notes.append(text)
