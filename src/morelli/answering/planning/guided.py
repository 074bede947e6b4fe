"""The default planner: the question's own parts are the steps, and a classifier types each.

Left to write a plan, a small model repeats goals and picks types of evidence at random.
"""

import re
from collections.abc import Sequence

from morelli.answering.planning.needs import SURE, Need, evidence_of, kinds_of, referents_of
from morelli.answering.planning.plan import MOST_STEPS, PlanStep, topic
from morelli.answering.planning.question import Question
from morelli.answering.planning.references import Resolved, resolve
from morelli.answering.subject import Subject
from morelli.answering.text_reader import TextReader
from morelli.collection import Collection
from morelli.domains import Domain, fill
from morelli.text.keywords import stems
from morelli.text.names import surname

AT_HAND = 0.15  # a visual chance that is enough, where the user has pointed at a region


def guided_needs(
    collection: Collection,
    subject: Subject,
    question: Question,
    *,
    reader: TextReader | None,
    earlier: str = "",
) -> list[Need]:
    """`earlier` is the exchange that a follow-up question goes on from."""
    parts = list(question.parts[: MOST_STEPS - 1])
    if rest := question.parts[MOST_STEPS - 1 :]:
        parts.append(" ".join(rest))
    available = available_evidence(collection, subject)
    setting = f"{earlier} {question.setting}".strip()
    # "What is it?" has no topic of its own, and takes that of the sentence before it.
    parts = [
        part if stems(part) else f"{before} {part}".strip()
        for before, part in zip([question.setting, *parts], parts, strict=False)
    ]
    unnamed = [_without_makers_name(part, subject) for part in parts]
    typed = zip(parts, kinds_of(collection, unnamed), referents_of(collection, parts), strict=True)
    needs: list[Need] = []
    for part, kinds, about in typed:
        context = " ".join([setting, *(need.asked for need in needs)]).strip()
        evidence = _likeliest_evidence(kinds, available)
        if subject.region and (not stems(part) or kinds["visual"] + kinds["overview"] >= AT_HAND):
            evidence = "visual"
        # To the picture, a name means less than "the man".
        resolved = Resolved(part)
        if evidence != "visual":
            # A question for the record means the maker by "he", unless it goes on from another.
            is_plain = evidence == "metadata" and max(kinds.values()) >= SURE and not earlier
            asks = None if is_plain else reader
            resolved = resolve(collection, subject, part, context=context, about=about, reader=asks)
        if evidence == "metadata" and subject.is_stranger(resolved.referent):
            evidence = "kg-background"
        step = PlanStep(resolved.text, evidence)
        needs.append(
            Need(
                step,
                asked=part,
                setting=setting,
                context=context,
                kinds=kinds,
                about=about,
                referent=resolved.referent,
            )
        )
    return needs


def needs_of_steps(collection: Collection, steps: Sequence[PlanStep]) -> list[Need]:
    """For a plan that a model or the user wrote, whose goals stand alone already."""
    goals = [step.goal for step in steps]
    asked = [_as_question(goal) for goal in goals]
    typed = zip(kinds_of(collection, goals), referents_of(collection, goals), strict=True)
    return [
        Need(step, question, setting="", context="", kinds=kinds, about=about, is_typed=False)
        for step, question, (kinds, about) in zip(steps, asked, typed, strict=True)
    ]


def available_evidence(collection: Collection, subject: Subject) -> list[str]:
    present = {
        "visual": subject.picture is not None,
        "metadata": bool(subject.record.fields),
        "description": bool(subject.item.description),
        "kg-background": True,
        "common-knowledge": True,
        "examples": subject.picture is not None and bool(collection.items.classes()),
    }
    return [evidence for evidence, is_there in present.items() if is_there]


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


def _without_makers_name(question: str, subject: Subject) -> str:
    """The classifier knows few names, and cannot tell this maker's from anyone else's."""
    for maker in subject.record.makers:
        forms = "|".join(map(re.escape, (maker.name, surname(maker.name))))
        question = re.sub(
            rf"(?<=\b(?:was|did|had) )(?:{forms})\b", "the artist", question, flags=re.I
        )
    return question


def _likeliest_evidence(kinds: dict[str, float], available: list[str]) -> str:
    """The description and the sources are searched together, so their chances add up."""
    chances = dict.fromkeys(map(evidence_of, kinds), 0.0)
    for kind, probability in kinds.items():
        chances[evidence_of(kind)] += probability
    text = max(("description", "kg-background"), key=lambda evidence: chances[evidence])
    chances[text] = chances["description"] + chances["kg-background"]
    best = max([text, "visual", "metadata", "examples"], key=lambda evidence: chances[evidence])
    return best if best in available else "kg-background"


def _as_question(goal: str) -> str:
    """ "Find who she is" becomes "who she is?". An order to describe stays an order."""
    return goal if goal.startswith("Describe") else f"{topic(goal).rstrip('?.')}?"
