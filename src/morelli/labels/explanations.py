"""`explain` and `explain_all`: a plain explanation, or a text of a genre."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

from morelli.answering.bulk import Answered, answer_all
from morelli.answering.options import AskOptions
from morelli.answering.pipeline import answer_task
from morelli.answering.questions import Asked
from morelli.answering.results import Answer, OnStage
from morelli.answering.subject import find_subject
from morelli.answering.task import AnswerTask
from morelli.batch import Ray
from morelli.collection import Collection
from morelli.domains import Domain, Genre
from morelli.errors import Advice, UsageError
from morelli.ingest import Skipped
from morelli.labels.composer import composed_text
from morelli.labels.descriptions import descriptions
from morelli.labels.kept import as_answer, keep_draft
from morelli.labels.research import researched_text
from morelli.labels.tombstone import tombstone_of
from morelli.models.defaults import DEFAULT_VLM
from morelli.models.model import is_small_by_default
from morelli.models.protocol import OnText
from morelli.options import takes
from morelli.options.answers import AnswerOptions


@takes(AnswerOptions)
def explain(
    collection: Collection,
    subject: str | Path,
    *,
    style: str | None = None,
    redraft: bool = False,
    metadata: Mapping[str, str] | None = None,
    on_text: OnText | None = None,
    on_stage: OnStage | None = None,
    **options: Any,
) -> Answer:
    """Explain a work's content, form and context. The arguments are as for `ask`.

    With a `style` (`label`, `children`, `audio`, `alt` or `long`) the answer is prose of that
    genre, with a `tombstone`, and its `steps` are its sentences. If a person has written or
    approved that text, it is given, unless it is longer than `words` or you ask to `redraft`.
    Otherwise the model's text is stored as a draft. The small default model leaves another
    model's draft in place.
    """
    about = find_subject(collection, subject, metadata, options.get("image_size"))
    genre = None if style is None else _genre(collection.domain, style, options)
    may_be_stored = about.stored and not redraft
    if style and may_be_stored and (text := _standing(collection, about.item.id, style, options)):
        return text
    task = AnswerTask(collection, AskOptions.of(**options), about, None, on_text, on_stage)
    if genre is None:
        return answer_task(task)
    answer = _as_draft(_in_style(style, genre, task))
    is_kept = about.stored and not task.writer.budget.dry
    return keep_draft(collection, about.item, answer) if is_kept else answer


@takes(AnswerOptions)
def explain_all(
    collection: Collection,
    subjects: Sequence[str | Path] | None = None,
    *,
    style: str | None = None,
    redraft: bool = False,
    ray: Ray = None,
    **options: Any,
) -> Iterator[Answered | Skipped]:
    """As `ask_all`, with an explanation of each item or image; of every item, for None."""
    if subjects is None:
        subjects = [item.id for item in collection.items]
    asked = [Asked(str(subject), subject, None) for subject in subjects]
    if style is None:
        return answer_all(collection, asked, AskOptions.of(**options), ray)
    genre = _genre(collection.domain, style, options)
    return _all_in_style(collection, asked, style, genre, redraft=redraft, ray=ray, given=options)


def _all_in_style(
    collection: Collection,
    asked: Sequence[Asked],
    style: str,
    genre: Genre,
    *,
    redraft: bool,
    ray: Ray,
    given: dict[str, Any],
) -> Iterator[Answered | Skipped]:
    """Drafts are stored here as they come, since a worker on Ray has only a copy."""

    def standing(name: object) -> Answer | None:
        item_id = collection.items.id_of(str(name))
        return None if redraft else _standing(collection, item_id, style, given)

    options, known = AskOptions.of(**given), [standing(row.subject) for row in asked]
    due = [row for row, text in zip(asked, known, strict=True) if text is None]
    drafts: Iterator[Answered | Skipped] = iter(())
    if due:
        method = partial(_in_style, style, genre)
        variant = {"style": style, "genre": genre.model_dump(mode="json")}
        drafts = answer_all(collection, due, options, ray, method=method, variant=variant)
    is_dry = bool(due) and options.models["writer"].budget.dry
    for row, text in zip(asked, known, strict=True):
        result = Answered(row.id, text, 0.0) if text else next(drafts)
        if text is None and isinstance(result, Answered):
            answer = _as_draft(result.answer)
            if not is_dry and (item := collection.items.get(answer.item or "")):
                # A title or a photograph may have stood for an item that has a person's text.
                answer = standing(item.id) or keep_draft(collection, item, answer)
            result = replace(result, answer=answer)
        yield result
    yield from drafts  # none are left, but the run is then recorded as done


def _standing(
    collection: Collection, item_id: str, style: str, given: dict[str, Any]
) -> Answer | None:
    """A person's text; or another model's draft, which the small default would only make worse."""
    text = collection.texts.get(item_id, style)
    if text is None or len(text.text.split()) > (given.get("words") or inf):
        return None
    is_default = not (given.get("model") or given.get("writer_model")) and is_small_by_default()
    is_better = is_default and text.author != DEFAULT_VLM and not text.changed
    return as_answer(collection, text) if text.is_reviewed or is_better else None


def _as_draft(answer: Answer) -> Answer:
    return replace(answer, status="draft", author=answer.settings["model"])


def _genre(domain: Domain, style: str, given: dict[str, Any]) -> Genre:
    """The style's rules, with any length that was asked for."""
    if style not in domain.styles:
        raise UsageError(f"No style {style!r}. Choose from {', '.join(domain.styles)}.")
    parts = [name for name in ("planner", "retrieval", "writer") if given.get(name)]
    if parts or given.get("mode", "verified") != "verified":
        name = parts[0] if parts else "mode"
        raise UsageError("A style has its own way of writing.", Advice("Leave {} out.", name))
    genre = domain.styles[style]
    if genre.is_only_seen and given.get("sources_only"):
        raise UsageError(
            f"The style {style} says only what is seen.", Advice("Leave {} out.", "sources_only")
        )
    if given.get("words") is None:
        return genre
    fewest = min(genre.fewest_words, given["words"] // 2)
    return genre.model_copy(update={"most_words": given["words"], "fewest_words": fewest})


def _in_style(style: str | None, genre: Genre, task: AnswerTask) -> Answer:
    if genre.is_only_seen:
        (answer,) = descriptions(task, {"text": genre}).values()
    else:
        answer = (researched_text if task.options.in_rounds else composed_text)(task, genre)
    return replace(
        answer, question=genre.title, style=style, tombstone=tombstone_of(task.subject.record)
    )
