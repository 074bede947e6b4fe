"""A-MAR's planner: image, record and question give ordered goals and the evidence each needs."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Any

from morelli.answering.subject import Subject
from morelli.domains import Domain
from morelli.errors import InputError
from morelli.models import Decoding, Model, assistant, system, user
from morelli.models.protocol import OnText
from morelli.models.schemas import array, choice, record, text

EVIDENCE_TYPES = (
    "visual",
    "metadata",
    "description",
    "kg-background",
    "common-knowledge",
    "examples",
)
FROM_SOURCES = ("description", "kg-background", "common-knowledge")
FEWEST_STEPS, MOST_STEPS = 2, 5
# An order, with no full stop: the schema leaves no room for an answer.
GOAL = r'^(Describe|Identify|Find|Explain|Check|Compare) [^"\\.:\x00-\x1f]{4,100}$'
MAX_TOKENS = 400


@dataclass(frozen=True)
class PlanStep:
    goal: str
    evidence: str


@dataclass(frozen=True)
class Plan:
    """Steps to follow. The retrieval intent is built from them."""

    steps: tuple[PlanStep, ...]

    @classmethod
    def parse(cls, data: Any) -> "Plan":
        """From a list of `goal` and `evidence`, or an answer's JSON that holds one as `plan`."""
        rows = data.get("plan", data.get("steps")) if isinstance(data, dict) else data
        if not isinstance(rows, list) or not rows:
            raise InputError("A plan is a list of steps, each with a `goal` and its `evidence`.")
        steps = []
        for number, row in enumerate(rows, start=1):
            goal = row.get("goal") if isinstance(row, dict) else None
            if not isinstance(goal, str) or not goal.strip():
                raise InputError(f"Step {number} of the plan has no `goal`.")
            evidence = str(row.get("evidence")).strip("[] ").lower()
            if evidence not in EVIDENCE_TYPES:
                raise InputError(
                    f"Step {number} of the plan needs {row.get('evidence')!r} as evidence. "
                    f"Choose from {', '.join(EVIDENCE_TYPES)}."
                )
            steps.append(PlanStep(goal.strip(), evidence))
        return cls(tuple(steps))


def topic(goal: str) -> str:
    """A goal without its opening order."""
    return re.sub(r"^(Describe|Identify|Find( out)?|Explain|Check|Compare) ", "", goal)


def needs_of(steps: tuple[PlanStep, ...]) -> list[str]:
    """The goals that sources have to meet."""
    return [step.goal for step in steps if step.evidence in FROM_SOURCES]


def intent_of(steps: tuple[PlanStep, ...], subject: Subject) -> str:
    """The paper's retrieval intent: what the steps need from sources, not how it was asked."""
    goals = needs_of(steps) or [step.goal for step in steps]
    topics = "; ".join(topic(goal).rstrip("?") for goal in goals)
    return f"{subject.identity}: {topics}" if subject.identity else topics


def plan_steps(
    model: Model,
    domain: Domain,
    subject: Subject,
    question: str,
    available: list[str],
    on_text: OnText | None = None,
) -> tuple[PlanStep, ...] | None:
    """The model's plan over the `available` types of evidence, or None if its reply failed."""
    example = domain.ask.example
    shown = [asdict(PlanStep(*step)) for step in example.steps]
    prompt = [
        system(
            f"You plan how to answer a question about a {domain.subject}. Do not answer it. List "
            f"{FEWEST_STEPS} to {MOST_STEPS} steps in JSON, each with a goal and the evidence it "
            f"needs: {', '.join(EVIDENCE_TYPES)}."
        ),
        user(f"{example.record}\nQuestion: {example.question}"),
        assistant(json.dumps({"steps": shown}, ensure_ascii=False)),
        user(subject.picture, f"{subject.record}\nQuestion: {question}"),
    ]
    # A service cannot be held to a pattern, and a strong model needs none.
    free = model.capabilities.remote and model.capabilities.strong
    goal = text(300) if free else {"type": "string", "pattern": GOAL}
    step = record(goal=goal, evidence=choice(available))
    schema = record(steps=array(step, FEWEST_STEPS, MOST_STEPS))
    (reply,) = model.generate([prompt], Decoding(MAX_TOKENS, schema), on_text)
    if reply.outcome != "complete":
        return None
    rows = (row for row in reply.data["steps"] if row["goal"].strip(". "))
    steps = [PlanStep(row["goal"].strip().rstrip("."), row["evidence"]) for row in rows]
    distinct = tuple({step.goal.casefold(): step for step in steps}.values())
    return distinct if len(distinct) >= FEWEST_STEPS else None


def plan_query(model: Model, domain: Domain, subject: Subject, question: str) -> str | None:
    """The paper's text-only planner: one retrieval query, with no image and no steps."""
    example = domain.ask.example
    query = "; ".join(topic(goal) for goal, kind in example.steps if kind == "kg-background")
    prompt = [
        system(
            f"Write a search query, in JSON, for facts that a question on a {domain.subject} needs."
        ),
        user(f"{example.record}\nQuestion: {example.question}"),
        assistant(json.dumps({"query": query}, ensure_ascii=False)),
        user(f"{subject.record}\nQuestion: {question}"),
    ]
    (reply,) = model.generate([prompt], Decoding(MAX_TOKENS, record(query=text(200))))
    return str(reply.data["query"]) if reply.outcome == "complete" else None
