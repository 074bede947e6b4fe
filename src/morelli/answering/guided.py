"""The planner for a small model: the question's own parts are the steps, after a look.

Left to itself, such a model repeats goals and picks types of evidence at random.
"""

import re

from morelli.answering.cues import asked_fields, is_visual, particulars
from morelli.answering.plan import MOST_STEPS, PlanStep, topic
from morelli.answering.question import Question
from morelli.answering.subject import Subject
from morelli.domains import Domain, fill
from morelli.knowledge.keywords import stems
from morelli.models import Decoding, Model, assistant, user
from morelli.models.protocol import OnText
from morelli.models.schemas import record

LOOK = r"^Describe the( [A-Za-z'-]{1,20}){1,10}$"
_ABOUT_CLASSES = re.compile(r"\b(similar|resembl\w*|class\w*|label\w*|kind of|type of)\b", re.I)


def guided_plan(
    model: Model | None,
    domain: Domain,
    subject: Subject,
    question: Question,
    classes: list[str],
    on_text: OnText | None = None,
) -> tuple[PlanStep, ...]:
    """`classes` are those of the collection's labelled items, which may serve as examples."""
    steps = [PlanStep(part, _evidence(part, subject, domain)) for part in question.parts]
    if len(steps) >= MOST_STEPS - 1:
        rest = " ".join(question.parts[MOST_STEPS - 3 :])
        steps[MOST_STEPS - 3 :] = [PlanStep(rest, "kg-background")]
    kinds = {step.evidence for step in steps}
    if subject.picture and "visual" not in kinds:
        look = model and _look(model, domain, subject, question, on_text)
        steps.insert(0, PlanStep(look or f"Describe the {domain.subject}", "visual"))
    elif kinds == {"visual"} and subject.item.description:
        steps.append(PlanStep(question.text, "description"))
    named = any(name.casefold() in question.text.casefold() for name in [*classes, *domain.classes])
    if subject.picture and classes and (named or _ABOUT_CLASSES.search(question.text)):
        steps.append(PlanStep("Compare it with similar labelled items", "examples"))
    if len(steps) == 1:
        steps.insert(0, PlanStep(f"Identify the {domain.subject}", "metadata"))
    return tuple(steps)


def explaining_plan(domain: Domain, subject: Subject) -> tuple[PlanStep, ...]:
    """The paper's three aspects of an explanation: content, form and context."""
    own = "visual" if subject.picture and not subject.item.description else "description"
    content, form, context = (
        fill(aspect, subject=domain.subject)
        for aspect in (domain.ask.content, domain.ask.form, domain.ask.context)
    )
    return (
        PlanStep(f"Identify the {domain.subject}", "metadata"),
        PlanStep(content, own),
        PlanStep(form, own),
        PlanStep(context, "kg-background"),
    )


def _evidence(part: str, subject: Subject, domain: Domain) -> str:
    if asked_fields(part, subject, domain):
        return "metadata"
    if particulars(part, domain):
        return "description"
    return "visual" if subject.picture and is_visual(part, domain) else "kg-background"


def _look(
    model: Model, domain: Domain, subject: Subject, question: Question, on_text: OnText | None
) -> str:
    """The model says what to look at. It must be something that the question or title names."""
    example = domain.ask.example
    shown = next((goal for goal, kind in example.steps if kind == "visual"), "Describe the image")
    request = "What must we look at to answer it?"
    prompt = [
        user(f"{example.record}\nQuestion: {example.question}\n{request}"),
        assistant(f'{{"goal": "{shown}"}}'),
        user(subject.picture, f"{subject.record}\nQuestion: {question.text}\n{request}"),
    ]
    schema = record(goal={"type": "string", "pattern": LOOK})
    (reply,) = model.generate([prompt], Decoding(80, schema), on_text)
    if on_text:
        on_text("\n")
    goal = str(reply.data["goal"]) if reply.outcome == "complete" else ""
    named = stems(topic(goal)) & stems(f"{question.text} {subject.heading}")
    return goal if named else ""
