"""One answer: plan, retrieve once for the plan, then write step by step."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Any

from morelli.answering.brief import Brief
from morelli.answering.compose import compose
from morelli.answering.evidence import (
    Evidence,
    class_evidence,
    example_evidence,
    numbered,
    own_evidence,
    within,
    without,
)
from morelli.answering.explanation import background, compose_explanation
from morelli.answering.guided import explaining_plan, guided_plan
from morelli.answering.plan import Plan, PlanStep, intent_of, needs_of, plan_query, plan_steps
from morelli.answering.question import Question
from morelli.answering.rerank import dense_retrieval, reranked_retrieval
from morelli.answering.results import Answer, Step, Written
from morelli.answering.sentences import sentence_retrieval
from morelli.answering.settings import Settings, choose
from morelli.answering.subject import Subject
from morelli.answering.verify import Checker
from morelli.answering.write import write_freely
from morelli.collection import Collection
from morelli.domains import fill
from morelli.errors import CallError, UsageError
from morelli.knowledge.index import Index
from morelli.models import Model, as_model
from morelli.models.encoders import cross_encoder
from morelli.models.protocol import OnText
from morelli.models.settings import settings as model_settings

log = logging.getLogger(__name__)

FEWEST_WORDS = 20
WORDS, EVIDENCE_WORDS = 120, 1500


@dataclass(frozen=True)
class Approach:
    """All that decides an answer, beside the collection, the subject and the question."""

    settings: Settings
    models: dict[str, Model]  # by role
    words: int = WORDS
    evidence_words: int = EVIDENCE_WORDS
    image_size: int | None = None
    outlined: bool = False  # the writer follows a fixed outline, whatever was planned for retrieval

    @classmethod
    def of(
        cls,
        *,
        mode: str = "verified",
        planner: str | None = None,
        retrieval: str | None = None,
        writer: str | None = None,
        words: int = WORDS,
        evidence_words: int = EVIDENCE_WORDS,
        image_size: int | None = None,
        model: Model | str | None = None,
        planner_model: Model | str | None = None,
        reranker_model: Model | str | None = None,
        writer_model: Model | str | None = None,
        exact: bool = False,
    ) -> "Approach":
        choose(mode, planner, retrieval, writer)  # a wrong name is told before a model is fetched
        if min(words, evidence_words) < FEWEST_WORDS:
            raise UsageError(f"An answer and its evidence each need at least {FEWEST_WORDS} words.")
        usual, load = model_settings(), cache(lambda name: as_model(name, exact))
        own = {"planner": planner_model, "reranker": reranker_model, "writer": writer_model}
        models = {r: load(m or getattr(usual, f"{r}_model") or model) for r, m in own.items()}
        strong = (models[role].capabilities.strong for role in ("planner", "writer"))
        settings = choose(mode, planner, retrieval, writer, *strong)
        return cls(settings, models, words, evidence_words, image_size)

    def describe(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "models"}
        return plain | {"settings": asdict(self.settings)}


@dataclass
class Job:
    """With no question, it explains the subject."""

    collection: Collection
    approach: Approach
    subject: Subject
    asked: str | None
    on_text: OnText | None = None
    on_stage: Callable[[str, Any], None] | None = None
    withheld: tuple[str, ...] = ()  # texts that the evidence must not repeat, for evaluations
    rearrange: Callable[[list[Evidence]], list[Evidence]] = list  # what was retrieved, for audits
    notes: list[str] = field(default_factory=list)
    seconds: float = 0

    def __post_init__(self) -> None:
        self.domain, self.settings = self.collection.domain, self.approach.settings
        if self.withheld:
            self.subject = replace(self.subject, item=replace(self.subject.item, description=None))
        self.open_ended, aspects = self.asked is None, self.domain.ask
        broad = " ".join((aspects.content, aspects.form, aspects.context))
        self.question = Question.parse(self.asked or fill(broad, subject=self.domain.subject))
        files = self.collection.model_caches(words=True)
        self.models = {role: model.caching(*files) for role, model in self.approach.models.items()}

    @property
    def lasting(self) -> bool:
        """Whether asking again would give the same. A service's bad reply may not come twice."""
        return not any(model.faults for model in self.models.values() if model.capabilities.remote)

    def run(self, given: Plan | None = None) -> Answer:
        start, tell = time.monotonic(), self.on_stage or (lambda stage, value: None)
        plan = given.steps if given else self._plan()
        tell("plan", plan)
        intent = self._intent(plan)
        self._check_calls()
        found = without(self._retrieve(plan, intent), self.withheld)
        retrieved = self.rearrange(within(found, self.approach.evidence_words))
        evidence = numbered([*self._at_hand(plan), *retrieved])
        tell("evidence", evidence)
        followed = explaining_plan(self.domain, self.subject) if self.approach.outlined else plan
        written = self._write(followed, evidence, lambda step: tell("step", step))
        self._check_calls()
        for reply in self.models["writer"].faults[-1:]:
            if self.models["writer"].capabilities.remote:
                self._note(f"The writer's reply was {reply.outcome}.")
        self.seconds = time.monotonic() - start
        names = {role: model.name for role, model in self.models.items()}
        others = {f"{role}_model": name for role, name in names.items() if name != names["writer"]}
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
                "model": names["writer"],
                "planner": "given" if given else self.settings.planner,
                "retrieval": self.settings.retrieval,
                "writer": self.settings.writer,
                **others,
            },
            notes=tuple(self.notes),
        )

    def _check_calls(self) -> None:
        """An answer that a service's failure has spoiled must not pass for the sources' silence."""
        for reply in (reply for model in self.models.values() for reply in model.faults):
            if reply.outcome == "failed":
                raise CallError(reply.text)

    def _plan(self) -> tuple[PlanStep, ...]:
        if self.settings.planner in ("none", "text"):
            return ()
        subject, classes = self.subject, list(self.collection.items.classes())
        model: Model | None = self.models["planner"]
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
            if steps := plan_steps(
                self.models["planner"], self.domain, subject, text, kinds, self.on_text
            ):
                return steps
            self._check_calls()
            model = None if self.models["planner"].capabilities.remote else model
            self._note("The model gave no usable plan, so the question's parts are the steps.")
        if self.open_ended:
            return explaining_plan(self.domain, subject)
        return guided_plan(model, self.domain, subject, self.question, classes, self.on_text)

    def _intent(self, plan: tuple[PlanStep, ...]) -> str:
        if plan:
            return intent_of(plan, self.subject)
        if self.settings.planner == "text":
            if query := plan_query(
                self.models["planner"], self.domain, self.subject, self.question.text
            ):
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
        if retrieval == "rerank":
            return reranked_retrieval(
                index, self.subject, intent, self.models["reranker"], self._note
            )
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

    def _write(
        self, plan: tuple[PlanStep, ...], evidence: list[Evidence], on_step: Callable[[Step], None]
    ) -> Written:
        model = self.models["writer"]
        brief = Brief(
            self.domain,
            self.subject,
            self.question.text,
            plan,
            evidence,
            self.approach.words,
            self.settings.may_abstain,
            self.on_text,
            on_step,
        )
        if self.settings.writer == "free":
            return write_freely(model, brief, Checker(evidence, self.domain, self._entail))
        if self.open_ended:
            return compose_explanation(model, brief)
        return compose(model, brief, Index.of(self.collection))

    def _entail(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        checker = cross_encoder(self.domain.encoders.entailment)
        return [float(probability) for probability in checker.entailment(pairs)]

    def _note(self, text: str) -> None:
        if not self.models["writer"].budget.dry:
            log.warning(text)
        self.notes.append(text)
