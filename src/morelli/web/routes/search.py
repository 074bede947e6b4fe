"""Searches, and the collection's page, on which each filter and search has an address."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

import morelli
from morelli.collection import Collection, Item
from morelli.collection.field_words import Exactness
from morelli.collection.query.offers import offered_fields
from morelli.collection.query.selection import LeftOut
from morelli.collection.query.table import QueryTable
from morelli.errors import InputError, UsageError
from morelli.estimator.look_alikes import PictureSpace
from morelli.hashing import file_sha256
from morelli.images import copy_of
from morelli.ingest import Reading
from morelli.knowledge.hits import Hit, Hits
from morelli.knowledge.picture_matches import standing_out
from morelli.knowledge.search import Sifting, find_records
from morelli.web.paths import without_paths
from morelli.web.rendering import page, picture_reply
from morelli.web.routes.items import Count, Filters, Sorting, Start
from morelli.web.routes.uploads import add_page
from morelli.web.state import State

router = APIRouter()
PAGE, RELATED, PASSAGES = 60, 12, 8
ORDERS = {
    "date": "Oldest first",
    "-date": "Newest first",
    "maker": "By maker",
    "title": "By title",
    "-height": "Tallest first",
}
_QUESTION = re.compile(r"\?$|^(?:how (?:many|much)|which|what|who|whose|are there|is there) ", re.I)
KEPT = 100  # images that were searched by, so that such a search has an address
_SUFFIX = r"(?:\.fits?|\.fts)?\.[a-z0-9]{1,5}"


class GridAddress(BaseModel):
    """All that the page's address can say. A `label` of `=NAME` is that class, and `=` is none."""

    q: str = Field(default="", max_length=2000)
    within: str = ""  # words, images or question; empty to tell words from a question
    like: str = ""  # the name of a kept image
    maker: str = ""
    date: str = ""
    medium: str = ""
    label: str = ""
    images: str = ""
    field: str = ""
    value: str = ""
    where: list[str] = []
    near: bool = False  # whether the filters take in their near cases
    less_alike: bool = False  # whether a search of the pictures goes on past its matches
    sort: str = ""
    page: int = Field(default=1, ge=1, le=10**9)

    @property
    def own_filters(self) -> list[str]:
        """Those that have no control of their own."""
        return [*filter(None, self.where), *([f"{self.field}={self.value}"] if self.field else [])]

    @property
    def filters(self) -> list[str]:
        """As `search` takes them."""
        named = {"maker": self.maker, "date": self.date, "medium": self.medium}
        found = [f"{name}={value}" for name, value in named.items() if value.strip()]
        found += [f"label={self.label[1:]}"] if self.label else []
        found += {"with": ["picture!="], "without": ["picture="]}.get(self.images, [])
        found += self.own_filters
        return [re.sub(r"^([^=]*[^=!~])=", r"\1~=", one) for one in found] if self.near else found

    def with_(self, **changes: Any) -> str:
        """The address after a change, which leads back to the first page."""
        changed = self.model_copy(update={"page": 1} | changes)
        return "/?" + urlencode(changed.model_dump(exclude_defaults=True), doseq=True)

    def without(self, condition: str) -> str:
        return self.with_(field="", value="", where=[c for c in self.own_filters if c != condition])


@dataclass(frozen=True)
class GridPage:
    """What one page shows. Likenesses have no `total`."""

    items: list[Item] = field(default_factory=list)
    total: int | None = None
    has_next: bool = False
    has_less_alike: bool = False
    related: list[Item] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)  # by id, where a card does not show why
    passages: list[Hit] = field(default_factory=list)
    left_out: Sequence[LeftOut] = ()
    notes: Sequence[str] = ()


@router.get("/api/search")
def search(
    state: State,
    response: Response,
    q: Annotated[str, Query(max_length=2000)] = "",
    images: bool = False,
    k: Annotated[int | None, Query(ge=1, le=500)] = None,
    where: Filters = None,
    sort: Sorting = None,
    start: Start = 0,
) -> list[Hit]:
    """Search records and documents, or with `images` what the images show.

    The header `X-Total-Count` gives the number of works that match exactly, and `X-Left-Out` that
    of those that nearly pass the filters.
    """
    hits = morelli.search(
        state.collection, q, images=images, k=k, where=where, sort=sort, start=start
    )
    response.headers["X-Total-Count"] = str(hits.total)
    response.headers["X-Left-Out"] = str(sum(len(out.items) for out in hits.left_out))
    return hits


@router.post("/api/search")
def search_by_image(
    state: State,
    response: Response,
    image: UploadFile,
    k: Count = 10,
    where: Filters = None,
    sort: Sorting = None,
    start: Start = 0,
) -> list[Hit]:
    """Find the items that look like an image. The header `X-Likeness` says by which model."""
    file = _keep_sought(state.collection, image)
    hits = morelli.search(state.collection, image=file, k=k, where=where, sort=sort, start=start)
    response.headers["X-Likeness"] = hits.likeness or ""
    return hits


@router.get("/")
def grid(request: Request, state: State, address: Annotated[GridAddress, Query()]) -> Response:
    collection, text = state.collection, address.q.strip()
    if not (len(collection.items) or len(collection.documents)):
        return add_page(request, state)
    if text and (address.within == "question" or (not address.within and _asks(collection, text))):
        asked = urlencode({"q": text, "where": address.filters}, doseq=True)
        return RedirectResponse(f"/ask?{asked}", 303)
    found, trouble = GridPage(), None
    try:
        found = _found(collection, address)
    except (InputError, UsageError) as error:  # said beside the form, which keeps what was typed
        trouble = without_paths(str(error), collection)
    return page(
        request,
        "grid.html",
        status=400 if trouble else 200,
        address=address,
        found=found,
        trouble=trouble,
        pages=math.ceil((found.total or 0) / PAGE),
        classes=collection.items.classes(),
        fields=offered_fields(QueryTable.of(collection)),
        orders=ORDERS,
    )


@router.post("/search")
def drop_image(state: State, image: UploadFile, rest: Annotated[str, Form()] = "") -> Response:
    """`rest` is the query of the page that it was dropped on, whose filters go on holding."""
    kept = [pair for pair in parse_qsl(rest) if pair[0] not in ("q", "within", "like", "page")]
    name = _keep_sought(state.collection, image).name
    return RedirectResponse("/?" + urlencode([("like", name), *kept]), 303)


@router.get("/sought/{name}")
def sought_picture(state: State, name: str) -> Response:
    collection = state.collection
    copy = copy_of(_sought_file(collection, name), Reading().within(collection).image_plane)
    return picture_reply(copy, collection, size="small", caching="private, max-age=600")


def _asks(collection: Collection, text: str) -> bool:
    """Whether it is a question, and no title or part of one, as "Where Do We Come From?" is."""
    if not _QUESTION.search(text):
        return False
    return all(way > Exactness.TITLE_PHRASE for way in collection.lookup.exact(text).values())


def _found(collection: Collection, address: GridAddress) -> GridPage:
    text, start = address.q.strip(), (address.page - 1) * PAGE
    where, sort = address.filters, address.sort or None
    find = partial(morelli.search, collection, k=PAGE, start=start, where=where, sort=sort)
    if text and address.within == "images":
        hits = find(text, images=True)
        found = standing_out(collection, text, [hit.item for hit in hits if hit.item])
        close = [hit for hit in hits if hit.item in found or hit.matched != "image"]
        return _likenesses(collection, hits, hits if address.less_alike else close)
    if address.like and not text:
        hits = find(image=_sought_file(collection, address.like))
        shown = _likenesses(collection, hits, hits)
        # Likeness to an image has no end of its own, so the first page is made one.
        is_ended = shown.has_next and not address.less_alike
        return replace(shown, has_next=False, has_less_alike=True) if is_ended else shown
    if text:
        hits = find(text)
    else:
        hits = find_records(collection, "", Sifting(collection, where, sort), start=start, k=PAGE)
    return GridPage(
        _items(collection, [hit for hit in hits if hit.exact]),
        hits.total,
        has_next=start + PAGE < hits.total,
        related=_items(collection, [hit for hit in hits if not hit.exact])[:RELATED],
        reasons=_reasons(hits),
        passages=[hit for hit in hits if not hit.item][:PASSAGES],
        left_out=hits.left_out,
        notes=hits.notes,
    )


def _likenesses(collection: Collection, hits: Hits, shown: Sequence[Hit]) -> GridPage:
    return GridPage(
        _items(collection, shown),
        has_next=len(shown) == PAGE,
        reasons=_reasons(shown),
        has_less_alike=len(shown) < len(hits),
        left_out=hits.left_out,
        notes=[note for note in hits.notes if note != str(PictureSpace())],  # which is the usual
    )


def _reasons(hits: Iterable[Hit]) -> dict[str, str]:
    told = (hit for hit in hits if not hit.exact and hit.matched not in ("image", "meaning"))
    return {hit.item: hit.matched for hit in told if hit.item}


def _items(collection: Collection, hits: Iterable[Hit]) -> list[Item]:
    return collection.items.in_order(list(dict.fromkeys(hit.item for hit in hits if hit.item)))


def _keep_sought(collection: Collection, upload: UploadFile) -> Path:
    """Under its content's digest. One that cannot be read is refused."""
    folder, name = collection.cache / "sought", PureWindowsPath(upload.filename or "image").name
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".") as staging:
        file = Path(staging, "image" + _suffix(name))
        with file.open("wb") as written:
            copyfileobj(upload.file, written)
        try:
            copy_of(file, Reading().within(collection).image_plane)
        except InputError as error:
            raise InputError(str(error).replace(str(file), name)) from error
        kept = file.replace(folder / (file_sha256(file)[:24] + _suffix(name)))
    with suppress(OSError):  # another request may be clearing them too
        for old in sorted(folder.glob("[!.]*"), key=lambda one: -one.stat().st_mtime)[KEPT:]:
            old.unlink()
    return kept


def _sought_file(collection: Collection, name: str) -> Path:
    file = collection.cache / "sought" / name
    if not (re.fullmatch(rf"[0-9a-f]{{24}}{_SUFFIX}", name) and file.is_file()):
        raise InputError("The image of this search is no longer kept. Choose it again.")
    return file


def _suffix(name: str) -> str:
    found = re.search(f"{_SUFFIX}$", name.lower()[-20:])
    return found[0] if found else ".jpg"  # any raster's will do
