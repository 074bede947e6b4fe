"""Running the chosen planner, and falling back when a model gives no plan."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from morelli.answering.planning.guided import (
    available_evidence,
    explaining_plan,
    guided_needs,
    needs_of_steps,
)
from morelli.answering.planning.multimodal import plan_query, plan_steps
from morelli.answering.planning.needs import Need
from morelli.answering.planning.plan import FROM_SOURCES, PlanStep, intent_of
from morelli.answering.planning.question import Question
from morelli.answering.subject import Subject
from morelli.answering.text_reader import TextReader
from morelli.collection import Collection
from morelli.models import Model
from morelli.models.protocol import OnText


@dataclass(frozen=True)
class Planned:
    """A planner's steps, and the query that sums them up."""

    steps: tuple[PlanStep, ...]  # none, for the paper's baselines
    intent: str
    needs: Callable[[], list[Need]]  # worked out on demand: the paper's modes have no use for them


@dataclass(frozen=True)
class Planner:
    """Plans one question, by any of the planners."""

    collection: Collection
    subject: Subject
    question: str
    model: Model
    reader: TextReader | None
    earlier: str
    is_explanation: bool
    on_text: OnText | None
    note: Callable[[str], None]

    def plan(self, name: str) -> Planned:
        planners = {
            "none": self._unplanned,
            "text": self._by_query,
            "multimodal": self._by_model,
            "guided": self._by_parts,
        }
        return planners[name]()

    def following(self, steps: tuple[PlanStep, ...]) -> Planned:
        needs = cache(lambda: needs_of_steps(self.collection, steps))
        return Planned(steps, intent_of(steps, self.subject), needs)

    def _unplanned(self) -> Planned:
        record = " ".join(self.subject.summary.splitlines())
        return Planned((), f"{self._in_context} {record}".strip(), cache(self._parts_from_sources))

    def _by_query(self) -> Planned:
        query = plan_query(self.model, self.collection.domain, self.subject, self._in_context)
        if not query:
            self._note_failure("The model gave no usable query, so the question is the query.")
        return replace(self._unplanned(), intent=query) if query else self._unplanned()

    def _by_model(self) -> Planned:
        available = available_evidence(self.collection, self.subject)
        domain, question = self.collection.domain, self._in_context
        steps = plan_steps(
            self.model,
            domain,
            subject=self.subject,
            question=question,
            available=available,
            on_text=self.on_text,
        )
        if steps:
            return self.following(steps)
        self._note_failure("The model gave no usable plan, so the question's parts are the steps.")
        return self._by_parts()

    def _by_parts(self) -> Planned:
        if self.is_explanation:
            return self.following(explaining_plan(self.collection.domain, self.subject))
        needs = self._parts()
        steps = tuple(need.step for need in needs)
        return Planned(steps, intent_of(steps, self.subject), lambda: needs)

    def _parts(self) -> list[Need]:
        question, reader = Question.parse(self.question), self.reader
        return guided_needs(
            self.collection, self.subject, question, reader=reader, earlier=self.earlier
        )

    def _parts_from_sources(self) -> list[Need]:
        """With no plan, nothing decides that a part needs anything but the sources."""
        return [
            need
            if need.step.evidence in FROM_SOURCES
            else replace(need, step=PlanStep(need.goal, "kg-background"))
            for need in self._parts()
        ]

    def _note_failure(self, text: str) -> None:
        """A failed call ends the answer, and needs no note of a fallback."""
        if not any(reply.outcome == "failed" for reply in self.model.faults):
            self.note(text)

    @property
    def _in_context(self) -> str:
        return f"(Earlier: {self.earlier}) {self.question}" if self.earlier else self.question
