"""A work's label: drafted in a style, checked once it is edited, and taken away as a file."""

import re
from dataclasses import asdict, replace
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

import morelli
from morelli.answering import CheckedClaim
from morelli.answering.record import Record
from morelli.answering.results import Tombstone
from morelli.collection import Collection
from morelli.domains import Genre
from morelli.errors import InputError
from morelli.hashing import digest
from morelli.labels.tombstone import tombstone_of
from morelli.report.label_files import LabelText, label_file
from morelli.web.bodies import RequestBody, examples
from morelli.web.jobs import Job
from morelli.web.paths import each_without_paths
from morelli.web.rendering import download, page
from morelli.web.routes.activities import Activity, about, as_activity, listeners
from morelli.web.state import State

router = APIRouter()
LONGEST_TEXT = 20_000  # characters
MEDIA_TYPES = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "md": "text/markdown",
    "html": "text/html",
}


class DraftBody(RequestBody):
    """A text for a model to draft."""

    model_config = examples({"item": "example-1", "style": "children"})

    item: str = Field(description="The item's id.")
    style: str = Field(default="label", description="One of those at `/api/styles`.")


class CheckBody(DraftBody):
    """A person's own text about an item."""

    model_config = examples({"item": "example-1", "text": "Jan Steen painted it in 1660."})

    text: str = Field(max_length=LONGEST_TEXT, description="English prose.")


@router.get("/api/styles")
def styles(state: State) -> dict[str, Genre]:
    """The styles in which a text can be drafted, by name, each with its length and rules."""
    return dict(state.collection.domain.styles)


@router.post("/api/drafts", status_code=202)
def start_draft(state: State, body: DraftBody) -> Activity:
    """Start a draft in a style, to follow or cancel at `/api/activities/{key}`.

    The `result` has the `text`, its `tombstone`, any `notes`, and its `sentences`, each with its
    `text`, `support` and `sources`. Gives 400 for an unknown item or style.
    """
    collection = state.collection
    _genre(collection, body.style)

    def work(job: Job) -> dict[str, Any]:
        drafted = morelli.explain(
            collection,
            body.item,
            style=body.style,
            model=state.model(),
            **listeners(job),
        )
        label = replace(LabelText.of(drafted), notes=each_without_paths(drafted.notes, collection))
        return _finished(job, label, label.text)

    return as_activity(state.jobs.start(Job("draft", body.model_dump(), [body.item]), work))


@router.post("/api/checks", status_code=202)
def start_check(state: State, body: CheckBody) -> Activity:
    """Start to check each sentence of a text, to follow or cancel at `/api/activities/{key}`.

    The `result` is as for a draft. Every sentence is kept, and one that is `unsupported` has the
    reason first among its `sources`, and the words `at_fault`. For an opinion or an invitation,
    `is_claim` is false. Gives 400 for an unknown item or style, or an empty text.
    """
    collection = state.collection
    genre = _genre(collection, body.style)
    if not body.text.strip():
        raise InputError("There is no text yet. Write one, or have one drafted.")

    def work(job: Job) -> dict[str, Any]:
        needs_model = collection.items[body.item].views or state.may_be_strong
        model = state.model() if needs_model else None
        claims = map(_with_places, morelli.check(collection, body.item, body.text, model=model))
        label = LabelText.checked(
            _tombstone(collection, body.item), claims, genre=genre.title, text=body.text
        )
        return _finished(job, replace(label, item=body.item), body.text)

    return as_activity(state.jobs.start(Job("check", body.model_dump(), [body.item]), work))


@router.get("/api/activities/{key}/label.{kind}", response_class=Response)
def label_download(state: State, key: str, kind: Literal["docx", "md", "html"]) -> Response:
    """A finished draft or check with its sources: as Word, Markdown or a page to print.

    Gives 404 until it is done.
    """
    label = state.jobs[key].product
    if not isinstance(label, LabelText):
        raise InputError("This is not a finished draft or check.")
    name = f"label.{kind}"
    return download(label_file([label], name), name, MEDIA_TYPES[kind])


@router.get("/write/{item_id:path}")
def editor(request: Request, state: State, item_id: str, style: str = "label") -> Response:
    collection = state.collection
    known = about(state, item_id, "draft", "check")
    own = (a for a in known if a.request["style"] == style and a.status != "cancelled")
    return page(
        request,
        "label.html",
        fresh=True,
        item=collection.items[item_id],
        tombstone=_tombstone(collection, item_id),
        styles=collection.domain.styles,
        style=style,
        genre=_genre(collection, style),
        longest=LONGEST_TEXT,
        writing=next(own, None),
        # One address serves different collections in turn, and their ids can be the same.
        storage_key=digest(str(collection.path.resolve()), item_id, style),
    )


def _genre(collection: Collection, style: str) -> Genre:
    known = collection.domain.styles
    if style not in known:
        raise InputError(f"No style {style!r}. Choose from {', '.join(known)}.")
    return known[style]


def _tombstone(collection: Collection, item_id: str) -> Tombstone:
    return tombstone_of(Record(replace(collection.items[item_id], private={}), collection.domain))


def _with_places(claim: CheckedClaim) -> CheckedClaim:
    """A label lists its sources by name, so an id such as E4 would point at nothing."""
    places = {piece.id: piece.place for piece in claim.evidence}
    problem = re.sub(r"\bE\d+\b", lambda id_: places.get(id_[0], "a source"), claim.problem or "")
    return replace(claim, problem=problem or None)


def _finished(job: Job, label: LabelText, text: str) -> dict[str, Any]:
    job.product = label
    return {
        "text": text,
        "tombstone": asdict(label.tombstone),
        "sentences": [
            {
                "text": sentence.text,
                "support": sentence.support,
                "sources": sentence.remarks,
                "at_fault": sentence.at_fault,
                "is_claim": sentence.is_claim,
            }
            for sentence in label.sentences
        ],
        "notes": label.notes,
    }
