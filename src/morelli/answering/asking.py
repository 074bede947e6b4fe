"""`ask` and `explain`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from morelli.answering.job import Approach, Job
from morelli.answering.plan import Plan
from morelli.answering.results import Answer
from morelli.answering.subject import find_subject
from morelli.collection import Collection
from morelli.errors import InputError
from morelli.models.protocol import OnText

OnStage = Callable[[str, Any], None]


def ask(
    collection: Collection,
    subject: str | Path,
    question: str,
    *,
    plan: Plan | None = None,
    metadata: Mapping[str, str] | None = None,
    on_text: OnText | None = None,
    on_stage: OnStage | None = None,
    **options: Any,
) -> Answer:
    """Answer a question about an item, given by its id, or about an image file.

    A `plan` takes the planner's place. `metadata` is the record of an image from outside. `on_text`
    gets the model's text as it comes, and `on_stage` the "plan", the "evidence" and each "step".
    `options` are `mode`, `planner`, `retrieval`, `writer`, `words`, `evidence_words`, `image_size`,
    `model`, `planner_model`, `reranker_model` and `writer_model`; docs/asking.md explains them.
    """
    if not question.strip():
        raise InputError("The question is empty.")
    about = find_subject(collection, subject, metadata, options.get("image_size"))
    return Job(collection, Approach.of(**options), about, question, on_text, on_stage).run(plan)


def explain(
    collection: Collection,
    subject: str | Path,
    *,
    metadata: Mapping[str, str] | None = None,
    on_text: OnText | None = None,
    on_stage: OnStage | None = None,
    **options: Any,
) -> Answer:
    """Explain a work's content, form and context. The arguments are as for `ask`."""
    about = find_subject(collection, subject, metadata, options.get("image_size"))
    return Job(collection, Approach.of(**options), about, None, on_text, on_stage).run()
