"""The writer for a small model: the answer is composed of quotes, so nothing is recalled."""

import itertools
import re
from collections.abc import Iterator, Sequence

from morelli.answering.bearing import quotable
from morelli.answering.brief import Brief
from morelli.answering.cues import asked_fields, particulars
from morelli.answering.own import example_step, record_step, visual_step
from morelli.answering.plan import FROM_SOURCES, PlanStep, needs_of
from morelli.answering.question import Question
from morelli.answering.ranking import rank_sentences
from morelli.answering.results import Citation, Step, Written
from morelli.answering.selection import Quote, is_answered, length, select_quotes
from morelli.answering.statements import as_sentences
from morelli.answering.verify import basis_of
from morelli.answering.write import SILENT
from morelli.knowledge.index import Index
from morelli.models import Model

PAID_LOOKS = 2  # with a plan and a reranking, a hosted model is called four times at most
INDIRECT = "The sources come only near an answer."


def compose(model: Model, brief: Brief, index: Index) -> Written:
    parts = Question.parse(brief.question).parts
    plan = brief.plan or tuple(PlanStep(part, "kg-background") for part in parts)
    needs = needs_of(plan)

    # Steps that need no source come first, since what they say takes words from the quotes.
    steps: dict[PlanStep, list[Step]] = {}
    said: dict[PlanStep, str] = {}
    looks = [planned for planned in plan if planned.evidence == "visual"]
    for planned in (planned for planned in plan if planned.evidence not in FROM_SOURCES):
        if model.capabilities.remote and planned in looks[PAID_LOOKS:]:
            steps[planned] = []
            continue
        step = _without_sources(model, brief, planned)
        brief.on_step(step)
        steps[planned] = [step]
        asked = planned.goal in parts or planned.evidence == "examples"
        if step.support != "unsupported" and (
            asked or not (needs or set(parts) & set(_goals(plan)))
        ):
            said[planned] = voiced(step)

    quotes = _quotes(brief, index, needs, brief.words - sum(map(length, said.values())))
    silent = []
    for planned in (planned for planned in plan if planned.evidence in FROM_SOURCES):
        own = [quote for quote in quotes if needs[quote.need] == planned.goal]
        own.sort(key=lambda quote: quote.evidence.setting)
        steps[planned] = [quoting_step(quote, planned.goal) for quote in own]
        for step in steps[planned]:
            brief.on_step(step)
        if not own and (particulars(planned.goal, brief.domain) or not quotes):
            silent.append(planned.goal)
            steps[planned] = [unmet_step(planned.goal)]

    ordered = tuple(step for planned in dict.fromkeys(plan) for step in steps[planned])
    missing = f"The sources do not answer this: {' '.join(silent)}"
    history = [goal for goal in silent if particulars(goal, brief.domain)]
    if not (quotes or said) or (brief.may_abstain and 2 * len(history) >= len(parts)):
        return Written(missing if quotes or said else SILENT, ordered, abstained=True)
    quotes.sort(key=lambda quote: quote.need)
    caveat = [INDIRECT] * _is_indirect(quotes, brief)
    sentences = [*said.values(), *caveat, *attributed(quotes), *[missing] * bool(silent)]
    return Written(" ".join(sentences), ordered)


def quoting_step(quote: Quote, goal: str) -> Step:
    citation = Citation(quote.evidence.id, quote.text)
    return Step(quote.shown, "verified", basis_of(quote.evidence), (citation,), goal)


def unmet_step(goal: str) -> Step:
    return Step(SILENT, "unsupported", "source", (), goal, ("nothing found answers this step",))


def voiced(step: Step) -> str:
    """A step as part of the answer, where it must still be plain who is speaking."""
    marks = f"[{', '.join(dict.fromkeys(citation.evidence for citation in step.citations))}]"
    if step.basis == "image":
        return f"What the model sees, unchecked: {step.text} {marks}"
    return f"{step.text} {marks}"


def attributed(quotes: Sequence[Quote]) -> Iterator[str]:
    """Quotes from one source stand together, in its order, and are introduced by who says them."""

    def speaker(quote: Quote) -> str:
        piece = quote.evidence
        if piece.about == "this" and piece.kind == "description":
            return "The description"
        return f"The source on {re.sub(r' [(].*', '', piece.title)}"

    speakers = list(dict.fromkeys(map(speaker, quotes)))
    ordered = sorted(quotes, key=lambda q: (speakers.index(speaker(q)), q.evidence.setting))
    for number, (name, group) in enumerate(itertools.groupby(ordered, speaker)):
        text = " ".join(f"“{quote.shown}” [{quote.evidence.id}]" for quote in group)
        yield f"{name} {'adds' if number else 'says'}: {text}"


def _goals(plan: Sequence[PlanStep]) -> list[str]:
    return [step.goal for step in plan]


def _without_sources(model: Model, brief: Brief, planned: PlanStep) -> Step:
    if planned.evidence == "visual":
        step = visual_step(model, brief, planned.goal)
    elif planned.evidence == "metadata":
        fields = asked_fields(planned.goal, brief.subject, brief.domain)
        step = record_step(brief, planned.goal, fields)
    else:
        step = example_step(brief, planned.goal)
    return step or unmet_step(planned.goal)


def _quotes(brief: Brief, index: Index, needs: list[str], words: int) -> list[Quote]:
    sources = (
        piece
        for piece in brief.evidence
        if piece.kind in ("description", "passage", "entity") and piece.about != "another"
    )
    sentences = as_sentences(sources)
    if not needs or not sentences:
        return []
    ranking = rank_sentences(index, brief.subject, brief.question, needs, sentences)
    allowed = quotable(index, brief.subject, brief.question, needs, sentences)
    # A request such as "Tell me about it" has no one answer for a reader to find.
    if (
        brief.may_abstain
        and Question.parse(brief.question).asks
        and not is_answered(ranking, allowed)
    ):
        return []
    quotes = select_quotes(ranking, allowed, needs, words)
    if _is_indirect(quotes, brief):
        return select_quotes(ranking, allowed, needs, words - length(INDIRECT))
    return quotes


def _is_indirect(quotes: Sequence[Quote], brief: Brief) -> bool:
    asks = Question.parse(brief.question).asks
    return bool(asks and quotes and not any(quote.direct for quote in quotes))
