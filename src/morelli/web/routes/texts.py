"""The texts of items: read, written and approved, and the queue of those that wait."""

from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import Field, StringConstraints

from morelli.collection import Collection, TextConflict
from morelli.collection.texts import TextFilter
from morelli.domains import Genre
from morelli.errors import InputError
from morelli.web.bodies import RequestBody, examples
from morelli.web.state import State

router = APIRouter()
LONGEST_TEXT = 20_000  # characters
AuthorName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class DraftBody(RequestBody):
    """One text of an item."""

    model_config = examples({"item": "example-1", "style": "children"})

    item: str = Field(description="The item's id.")
    style: str = Field(default="label", description="One of those at `/api/styles`.")
    view: str = Field(default="", description="The name of a further view, for a text on that.")


class TextBody(DraftBody):
    """A person's text, or their approval of one."""

    model_config = examples({"item": "example-1", "text": "A mill turns.", "author": "A curator"})

    text: str = Field(max_length=LONGEST_TEXT)
    author: AuthorName
    approve: bool = False
    based_on: int | None = Field(default=None, description="The version that they began from.")
    was_approved: bool | None = Field(default=None, description="Whether it then was approved.")


@router.get("/api/texts")
def item_texts(state: State, item: str) -> list[dict[str, Any]]:
    """An item's texts, each with its `style`, `text`, `status`, `author` and `version`."""
    found = state.collection.texts.among([state.collection.items[item].id])
    return [text.to_dict() for text in found]


@router.post("/api/texts", response_model=None, responses={409: {"description": "A conflict."}})
def write_text(state: State, body: TextBody) -> dict[str, Any] | Response:
    """Store a text as a draft, or approve it, and give it.

    Gives 409 if another person has changed it since `based_on`. Then theirs stands, and this one
    is kept among its versions, as the `version` of the reply.
    """
    texts, (item, style, view) = state.collection.texts, (body.item, body.style, body.view)
    with state.collection.database.transaction():
        versions = texts.versions(item, style, view)
        genre_of(state.collection, style, is_stored=bool(versions))
        if body.based_on not in (None, *(one.version for one in versions)):
            raise InputError(
                "The text that you began from drew on something that has since been removed or "
                "made private. Copy what may stay, and load the page again."
            )
        standing, based_on = next((one for one in versions if one.stands), None), body.based_on
        if standing and not standing.is_reviewed:
            based_on = standing.version  # a model's newer draft holds no one up
        elif standing and standing.status == "approved" and body.was_approved is False:
            based_on = None
        try:
            stored = texts.write(
                item,
                style,
                body.text,
                author=body.author,
                based_on=based_on,
                view=view,
                approve=body.approve,
            )
        except TextConflict as conflict:
            kept = conflict.proposed and conflict.proposed.version
            return JSONResponse({"detail": str(conflict), "version": kept}, 409)
    return stored.to_dict()


@router.delete("/api/texts/{version}")
def discard_draft(state: State, version: int) -> dict[str, Any]:
    """Discard a model's draft. It stays among the versions. Gives 400 for a person's text."""
    return state.collection.texts.reject(version).to_dict()


@router.delete("/api/texts/{version}/approval")
def withdraw_approval(state: State, version: int) -> dict[str, Any]:
    """Make an approved text a draft again. Gives 400 if another has taken its place."""
    return state.collection.texts.reopen(version).to_dict()


@router.get("/texts/review")
def next_to_review(
    state: State,
    *,
    only: str = "",
    urgency: Annotated[int, Query(ge=-1, le=3)] = -1,
    item: str = "",
    style: str = "",
    view: str = "",
) -> Response:
    """Leads to the text after the one that is named, so that others' work shifts no one's place."""
    waiting = TextFilter(only or None, only="waiting", after=(urgency, item, style, view))
    for text in state.collection.texts.queue(waiting, limit=1):
        place = {"style": text.style, "view": text.view, "urgency": text.urgency, "only": only}
        return RedirectResponse(f"/write/{quote(text.item, safe='')}?{urlencode(place)}", 303)
    return RedirectResponse("/texts?ended=true", 303)


def genre_of(collection: Collection, style: str, *, is_stored: bool = False) -> Genre:
    """A stored text can be reviewed even if the domain has lost its style."""
    known = collection.domain.styles
    if style not in known and is_stored:
        return known["label"].model_copy(update={"title": style})
    if style not in known:
        raise InputError(f"No style {style!r}. Choose from {', '.join(known)}.")
    return known[style]
