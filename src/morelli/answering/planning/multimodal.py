"""A-MAR's planner, and its text-only baseline: a model writes the plan under a schema."""

import json
import textwrap
from dataclasses import asdict

from morelli.answering.planning.plan import (
    FEWEST_STEPS,
    MOST_STEPS,
    PlanStep,
    topic,
)
from morelli.answering.subject import Subject
from morelli.domains import Domain
from morelli.models import Decoding, Model, assistant, system, user
from morelli.models.protocol import OnText
from morelli.models.schemas import array, choice, record, text

# An order, with no full stop: the schema leaves no room for an answer.
GOAL = r'^(Describe|Identify|Find|Explain|Check|Compare) [^"\\.:\x00-\x1f]{4,100}$'
MAX_TOKENS = 400
DESCRIPTION_LENGTH = {"small": 400, "strong": 3000}  # characters that the planner is shown
FOR_A_STRONG_MODEL = (
    " Write each goal in English, so that it stands alone: put names in place of “it”, “he” and"
    " “the artist”. If the question takes something doubtful for granted, first check that."
)


def plan_steps(
    model: Model,
    domain: Domain,
    *,
    subject: Subject,
    question: str,
    available: list[str],
    on_text: OnText | None = None,
) -> tuple[PlanStep, ...] | None:
    """The model's plan over the `available` types of evidence, or None if its reply failed."""
    example = domain.ask.example
    shown = [asdict(PlanStep(*step)) for step in example.steps if step[1] in available]
    strong = model.capabilities.strong
    known = subject.summary
    if description := subject.item.description:
        length = DESCRIPTION_LENGTH["strong" if strong else "small"]
        known += f"\ndescription: {textwrap.shorten(description, length, placeholder=' …')}"
    prompt = [
        system(
            f"You plan how to answer a question about a {domain.subject}. Do not answer it. List "
            f"{FEWEST_STEPS} to {MOST_STEPS} steps in JSON, each with a goal and the evidence it "
            f"needs: {', '.join(available)}.{FOR_A_STRONG_MODEL if strong else ''}"
        ),
        user(f"{example.record}\nQuestion: {example.question}"),
        assistant(json.dumps({"steps": shown}, ensure_ascii=False)),
        user(subject.picture, f"{known}\nQuestion: {question}"),
    ]
    # A service cannot be held to a pattern, and a strong model needs none.
    free = model.capabilities.remote and strong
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
        user(f"{subject.summary}\nQuestion: {question}"),
    ]
    (reply,) = model.generate([prompt], Decoding(MAX_TOKENS, record(query=text(200))))
    return str(reply.data["query"]) if reply.outcome == "complete" else None
