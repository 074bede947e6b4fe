"""The editor of one text: drafted by a model, checked, and taken away as a file."""

import re
from dataclasses import asdict, replace
from typing import Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from pydantic import Field, TypeAdapter

import morelli
from morelli.answering import CheckedClaim
from morelli.answering.record import Record
from morelli.answering.results import Tombstone
from morelli.collection import Collection, ItemText
from morelli.collection.answers import KeptAnswer
from morelli.collection.seen import as_seen, has_changed
from morelli.collection.texts import TextFilter
from morelli.domains import Genre
from morelli.errors import InputError
from morelli.hashing import digest
from morelli.labels.kept import as_answer
from morelli.labels.tombstone import tombstone_of
from morelli.report.label_files import LabelText, label_file
from morelli.web.bodies import examples
from morelli.web.jobs import Job
from morelli.web.paths import each_without_paths
from morelli.web.rendering import download, page
from morelli.web.routes.activities import Activity, about, as_activity, listeners
from morelli.web.routes.texts import LONGEST_TEXT, DraftBody, genre_of
from morelli.web.state import State

router = APIRouter()
MEDIA_TYPES = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "md": "text/markdown",
    "html": "text/html",
}
_CLAIMS = TypeAdapter(list[CheckedClaim])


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

    It is stored, and replaces no person's text. The `result` has the `text`, its `version` and
    `tombstone`, any `notes`, and its `sentences`, each with its `text`, `support` and `sources`.
    Gives 400 for an unknown item or style.
    """
    collection = state.collection
    genre_of(collection, body.style)

    def work(job: Job) -> dict[str, Any]:
        drafted = morelli.explain(
            collection,
            body.item,
            style=body.style,
            redraft=True,
            model=state.model(),
            **listeners(job),
        )
        label = replace(LabelText.of(drafted), notes=each_without_paths(drafted.notes, collection))
        stored = collection.texts.version(drafted.version) if drafted.version else None
        return _finished(job, label, (stored or label).text) | {"version": drafted.version}

    return as_activity(state.jobs.start(Job("draft", body.model_dump(), [body.item]), work))


@router.post("/api/checks", status_code=202)
def start_check(state: State, body: CheckBody) -> Activity:
    """Start to check each sentence of a text, to follow or cancel at `/api/activities/{key}`.

    The check is kept, and its `result` is as for a draft. A sentence that is `unsupported` has the
    reason as its `sources`, and the words `at_fault`. For an opinion or an invitation, `is_claim`
    is false. Gives 400 for an unknown item or style, or an empty text.
    """
    collection = state.collection
    genre = genre_of(collection, body.style)
    if not body.text.strip():
        raise InputError("There is no text yet. Write one, or have one drafted.")

    def work(job: Job) -> dict[str, Any]:
        needs_model = collection.items[body.item].views or state.may_be_strong
        model = state.model() if needs_model else None
        seen = as_seen(collection, [body.item])
        claims = morelli.check(collection, body.item, body.text, model=model)
        with collection.database.transaction():
            state.jobs.commit(job)
            data = {"text": body.text, "claims": [claim.to_dict() for claim in claims]}
            collection.answers.keep(body.item, data | seen, "check")
        tombstone, claims = _tombstone(collection, body.item), list(map(_with_places, claims))
        label = LabelText.checked(tombstone, claims, genre=genre.title, text=body.text)
        return _finished(job, replace(label, item=body.item, status="draft"), body.text)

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


@router.get("/api/texts/{version}/text.{kind}", response_class=Response)
def text_download(state: State, version: int, kind: Literal["docx", "md", "html"]) -> Response:
    """A stored text with its sources and its latest check: as Word, Markdown or a page to print."""
    if not 0 < version < 2**63 or not (text := state.collection.texts.version(version)):
        raise InputError(
            "That text is gone. It may have drawn on something removed or made private."
        )
    label = _label(state.collection, text, _check_of(state.collection, text))
    name = f"text.{kind}"
    return download(label_file([label], name), name, MEDIA_TYPES[kind])


@router.get("/write/{item_id:path}")
def editor(
    request: Request,
    state: State,
    item_id: str,
    *,
    style: str = "label",
    view: str = "",
    mine: int | None = None,
    urgency: int | None = None,
    only: str = "",
) -> Response:
    """`mine` is an edit that came too late. With an `urgency`, it is a step of the queue."""
    collection, asked = state.collection, {"item": item_id, "style": style, "view": view}
    item = collection.items[item_id]
    known = about(state, item_id, "draft", "check")
    own = [job for job in known if asked.items() <= job.request.items()]
    versions = collection.texts.versions(item_id, style, view)
    text = next((one for one in versions if one.stands), None)
    others = {one.version: one for one in versions if not text or one.text != text.text}
    drafted = [job.result["version"] for job in own[:1] if job.kind == "draft" and job.result]
    newer = (n for n, one in others.items() if text and one.by_model and n > text.version)
    check = _check_of(collection, text) if text else None
    place = urlencode(asked | {"urgency": urgency, "only": only})
    return page(
        request,
        "label.html",
        fresh=True,
        item=item,
        shown=next((one for one in item.views if view in ("", one.name)), None),
        tombstone=_tombstone(collection, item_id),
        styles=collection.domain.styles,
        asked=asked,
        genre=genre_of(collection, style, is_stored=bool(versions)),
        longest=LONGEST_TEXT,
        text=text,
        mine=others.get(mine) if text and mine else None,
        offered=next((others[n] for n in (*drafted, *newer) if n in others), None),
        earlier=[one for one in versions if one != text],
        label=text and _label(collection, text, check),
        has_check=check is not None,
        is_checked=check and not has_changed(collection, check),
        onward=urgency is not None and f"/texts/review?{place}",
        waiting=collection.texts.count(TextFilter(only or None, only="waiting")),
        writing=next((job for job in own[:1] if job.status not in ("done", "cancelled")), None),
        storage_key=digest(str(collection.path.resolve()), item_id, style),
    )


def _check_of(collection: Collection, text: ItemText) -> KeptAnswer | None:
    checks = collection.answers.about(text.item, "check")
    return next((kept for kept in checks if kept.answer.get("text") == text.text), None)


def _label(collection: Collection, text: ItemText, check: KeptAnswer | None) -> LabelText:
    """With the verdicts of a check, or else the sources that it was written from."""
    label = LabelText.of(as_answer(collection, text))
    notes = each_without_paths(label.notes, collection)
    if check is None:
        return replace(label, notes=notes)
    if has_changed(collection, check):
        notes += ("The record or picture has changed since this check. Check it again.",)
    claims = map(_with_places, _CLAIMS.validate_python(check.answer["claims"]))
    sentences = LabelText.checked(label.tombstone, claims).sentences
    return replace(label, sentences=sentences, notes=notes)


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
