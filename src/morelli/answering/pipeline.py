"""`ask`: one answer, in a strong model's rounds or by planning, retrieving and writing in turn."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from morelli.answering.evidence import (
    Evidence,
    EvidencePool,
    class_evidence,
    example_evidence,
    own_evidence,
    within,
    without,
)
from morelli.answering.options import AskOptions, announce_local_models
from morelli.answering.planning.guided import explaining_plan, needs_of_steps
from morelli.answering.planning.needs import Need
from morelli.answering.planning.plan import FROM_SOURCES, Plan, PlanStep
from morelli.answering.planning.planner import PLANNING, Planned, following
from morelli.answering.questions import checked_question
from morelli.answering.research.answers import answer_in_rounds
from morelli.answering.results import Answer, OnStage, without_marks
from morelli.answering.retrieval.background import background
from morelli.answering.retrieval.rerank import dense_retrieval, reranked_retrieval
from morelli.answering.retrieval.sources import Sources
from morelli.answering.subject import find_subject
from morelli.answering.task import AnswerTask
from morelli.answering.writing.explanation import compose_explanation
from morelli.answering.writing.free import FreeWriter
from morelli.answering.writing.stepwise import StepwiseWriter
from morelli.collection import Collection
from morelli.images.regions import Region
from morelli.knowledge.index import Index
from morelli.models.memory import release_freed_memory
from morelli.models.protocol import OnText
from morelli.options import takes
from morelli.options.answers import AnswerOptions
from morelli.text.sentences import split_sentences

log = logging.getLogger(__name__)

WORTH_SEARCHING = 0.2  # a step's chance of needing the sources, though it was planned otherwise


@takes(AnswerOptions)
def ask(
    collection: Collection,
    subject: str | Path,
    question: str,
    *,
    plan: Plan | None = None,
    metadata: Mapping[str, str] | None = None,
    region: str | Sequence[float] | None = None,
    after: Answer | None = None,
    on_text: OnText | None = None,
    on_stage: OnStage | None = None,
    **options: Any,
) -> Answer:
    """Answer a question about an item, given by its id or by a photograph, or about another image.

    A `plan` takes the planner's place. `metadata` is the record of an image from outside. `region`
    is the X, Y, W and H of the part that is asked about. `after` is the answer that the question
    follows up. `on_text` gets the model's text as it comes, and `on_stage` the "plan", the
    "evidence" and each "step".
    """
    question = checked_question(question)
    part = None if region is None else Region.parse(region)
    announce_local_models(collection.domain, options)
    about = find_subject(collection, subject, metadata, options.get("image_size"), region=part)
    chosen = AskOptions.of(**options)
    earlier = _exchange(after, is_whole=chosen.in_rounds) if after else ""
    task = AnswerTask(collection, chosen, about, question, on_text, on_stage, earlier=earlier)
    return answer_task(task, plan)


def _exchange(answer: Answer, *, is_whole: bool) -> str:
    """What a follow-up's "he" or "that" can point to: what was said first, or else asked."""
    if is_whole:  # a strong model can use all that passed its check
        text = without_marks(answer.answer)
        for sentence in answer.unsupported:
            text = text.replace(sentence, "")
        return " ".join(f"{answer.question} {text}".split())
    said = [step.text for step in answer.steps if step.support != "unsupported"]
    opening = said[0] if said and answer.settings.get("writer") != "free" else answer.answer
    if answer.abstained:
        return answer.question
    return " ".join(split_sentences(without_marks(opening))[:2])


def answer_task(task: AnswerTask, given: Plan | None = None) -> Answer:
    """With no question, it explains the subject. A `given` plan takes the planner's place."""
    return (answer_in_rounds if task.options.in_rounds else _answer_in_stages)(task, given)


def _answer_in_stages(task: AnswerTask, given: Plan | None) -> Answer:
    planned = following(task, given.steps) if given else PLANNING[task.settings.planner](task)
    task.check_calls()
    task.tell("plan", planned.steps)
    sources = _gather(task, planned)
    task.tell("evidence", list(task.pool.pieces))
    answer = _write(task, planned, sources)
    task.check_calls()
    if task.writer.faults and task.writer.capabilities.remote:
        task.notes.append(f"The writer's reply was {task.writer.faults[-1].outcome}.")
    for note in () if task.writer.budget.dry else task.notes:
        log.warning(note)
    release_freed_memory()
    others = {
        f"{role}_model": m.name for role, m in task.models.items() if m.name != task.writer.name
    }
    settings = task.settings_used(planner="given" if given else task.settings.planner, **others)
    return replace(
        answer,
        intent=planned.intent,
        plan=planned.steps,
        settings=settings,
        notes=tuple(task.notes),
    )


def _gather(task: AnswerTask, planned: Planned) -> Sources:
    """Fills the pool. Gives the sources in which a step that it does not answer may search."""
    at_hand = list(own_evidence(task.subject))
    if task.settings.retrieval != "none":
        at_hand += class_evidence(task.domain, task.subject, task.question)
    if any(step.evidence == "examples" for step in planned.steps):
        at_hand += example_evidence(task.collection, task.subject)
    reader = task.reader if task.reader and task.reader.gives_odds else None
    sources = Sources(task, reader, at_hand)
    found = without(_retrieve(task, planned, sources), task.withheld)
    task.pool = EvidencePool(
        [*at_hand, *task.rearrange(within(found, task.options.evidence_words))]
    )
    if task.settings.retrieval == "sentences":
        return sources
    return Sources(task, reader, list(task.pool.pieces), searches=False)


def _retrieve(task: AnswerTask, planned: Planned, sources: Sources) -> list[Evidence]:
    retrieval = task.settings.retrieval
    if retrieval == "none" or not (index := Index.of(task.collection)).passages:
        return []
    if retrieval == "rerank":
        return reranked_retrieval(task, index, planned.intent)
    if retrieval == "dense":
        return dense_retrieval(index, task.subject, planned.intent)
    if task.asked is None and task.settings.planner in ("guided", "none"):
        return background(index, task.subject)
    if task.settings.planner == "text" and not planned.steps:
        query = PlanStep(planned.intent, "kg-background")
        return sources.retrieve(needs_of_steps(task.collection, [query]))
    # The stepwise writer searches for itself when a step's own evidence gives nothing.
    searches_later = task.settings.writer != "free" and len(planned.needs()) == 1
    needs = [
        need
        for need in planned.needs()
        if need.step.evidence in FROM_SOURCES
        or (not searches_later and need.is_typed and _may_need_sources(need))
    ]
    return [*sources.read_files(planned.needs()), *sources.retrieve(needs)]


def _write(task: AnswerTask, planned: Planned, sources: Sources) -> Answer:
    if task.settings.writer == "free":
        outline = explaining_plan(task.domain, task.subject) if task.options.outlined else None
        return FreeWriter(task, outline or planned.steps).write()
    if task.reader is None:  # there is no question to read for
        return compose_explanation(task)
    return StepwiseWriter(task, sources, task.reader).write(planned.needs())


def _may_need_sources(need: Need) -> bool:
    """A record seldom names the movement or the period, and a source often does."""
    return need.sources_likelihood + need.kinds["period"] >= WORTH_SEARCHING
