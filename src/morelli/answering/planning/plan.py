"""A plan: ordered goals, and the type of evidence that each needs."""

import re
from dataclasses import dataclass
from typing import Any

from morelli.answering.subject import Subject
from morelli.errors import InputError

# Each under the paper's name, with its words for a reader.
EVIDENCE_WORDS = {
    "visual": "the picture",
    "metadata": "the record",
    "description": "the description",
    "kg-background": "the documents",
    "common-knowledge": "general knowledge",
    "examples": "similar items",
}
EVIDENCE_TYPES = tuple(EVIDENCE_WORDS)
FROM_SOURCES = ("description", "kg-background", "common-knowledge")
FEWEST_STEPS, MOST_STEPS = 2, 5


@dataclass(frozen=True)
class PlanStep:
    """One goal, and the type of evidence that is to meet it."""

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


def intent_of(steps: tuple[PlanStep, ...], subject: Subject) -> str:
    """The paper's retrieval intent: what the steps need from sources, not how it was asked."""
    goals = [s.goal for s in steps if s.evidence in FROM_SOURCES] or [s.goal for s in steps]
    topics = "; ".join(topic(goal).rstrip("?") for goal in goals)
    return f"{subject.identity}: {topics}" if subject.identity else topics
