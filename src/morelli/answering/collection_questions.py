"""`ask_collection`: a question that names no item, for the table or the documents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from morelli.answering.from_documents import ask_documents
from morelli.answering.options import AskOptions
from morelli.answering.querying import CollectionAnswer, CollectionQuery
from morelli.answering.querying.execution import bare_answer, run_query
from morelli.answering.questions import checked_question
from morelli.answering.research.answers import answer_on_collection
from morelli.answering.research.tools import Tools
from morelli.answering.subject import no_subject
from morelli.answering.task import AnswerTask
from morelli.collection import Collection
from morelli.collection.query import Condition
from morelli.collection.query.filters import SearchConditions, read_filters
from morelli.collection.query.table import QueryTable
from morelli.models import Model
from morelli.models.model import strong_model
from morelli.models.protocol import OnText
from morelli.models.settings import settings
from morelli.options import takes
from morelli.options.answers import ROUND_WORDS, AnswerOptions
from morelli.questions import read_question

READER = "text encoder"  # in an answer's settings, where no VLM wrote the query
UNFILTERED = "This answer is not from a query of the table, so it may go beyond the filters."
FOR_ONE_WORK = ("mode", "planner", "retrieval", "writer", "reranker_model", "writer_model")


@takes(AnswerOptions, but=FOR_ONE_WORK)
def ask_collection(
    collection: Collection,
    question: str | None = None,
    *,
    query: CollectionQuery | dict[str, Any] | None = None,
    where: SearchConditions | None = None,
    on_text: OnText | None = None,
    **options: Any,
) -> CollectionAnswer:
    """Answer a question that names no item, from the table, the pictures or the documents.

    A `query`, such as an earlier answer's that you have edited, is run in place of the question's.
    `where` narrows it to the items that pass those filters, which are written as for `search`.
    A strong `model` works on it in rounds. Beside a small one, a strong `planner_model` writes the
    queries, and `model` looks at the pictures. The other arguments are as for `ask`, but
    `evidence_words` is 2500 with any model.
    """
    question = (question or "").strip()
    question = checked_question(question) if question or query is None else ""
    options = {"evidence_words": ROUND_WORDS} | for_collection(options)
    given = AnswerOptions(**options)
    model, image_size, exact = given.model, given.image_size, given.exact
    among = read_filters(QueryTable.of(collection), where)
    if query is not None:
        chosen = query if isinstance(query, CollectionQuery) else CollectionQuery.parse(query)
        planner, notes = "given", tuple[str, ...]()
    elif strong := strong_reader(given):
        roles = dict.fromkeys(("model", "planner_model", "reranker_model", "writer_model"), strong)
        in_rounds = AskOptions.of(**options | roles | {"text_model": None})
        # A model that was named only as the planner is sent no document and no picture.
        is_planner = strong_model(model, exact) is None
        looker = model if is_planner else strong
        tools = Tools(collection, (), looker, image_size, only_queries=is_planner, among=among)
        scope = f" (Only the items where {', and '.join(map(str, among))}.)" if among else ""
        task = AnswerTask(collection, in_rounds, no_subject(collection), question + scope, on_text)
        return _noted(replace(answer_on_collection(task, tools), question=question), among)
    else:
        for_documents = partial(AskOptions.of, **options | {"planner_model": None})
        reading = read_question(collection, question)
        if reading.query is None or reading.doubts:
            answer = ask_documents(collection, question, for_documents, reading)
            declined = bare_answer(collection, question, reading.refusal, {"planner": READER})
            understood = reading.query and _narrowed(reading.query, among)
            return _noted(answer or replace(declined, query=understood, notes=reading.notes), among)
        chosen, notes, planner = reading.query, reading.notes, READER
    chosen = _narrowed(chosen, among)
    found = run_query(collection, chosen, model=model, image_size=image_size, exact=exact)
    return replace(
        found,
        question=question or found.question,
        settings={"planner": planner, **found.settings},
        notes=(*notes, *found.notes),
    )


def _narrowed(query: CollectionQuery, among: Sequence[Condition]) -> CollectionQuery:
    return replace(query, where=(*query.where, *among))


def _noted(answer: CollectionAnswer, among: Sequence[Condition]) -> CollectionAnswer:
    is_beyond = among and not (answer.query or answer.abstained)
    return replace(answer, notes=(UNFILTERED, *answer.notes)) if is_beyond else answer


def for_collection(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that bear on a question about the whole collection."""
    given = AnswerOptions.among(options).items()
    return {name: value for name, value in given if name not in FOR_ONE_WORK and value is not None}


def strong_reader(given: AnswerOptions) -> Model | None:
    """The model that reads such a question itself, if one is strong enough to."""
    planner, exact = given.planner_model or settings().planner_model, given.exact
    return strong_model(given.model, exact) or (strong_model(planner, exact) if planner else None)
