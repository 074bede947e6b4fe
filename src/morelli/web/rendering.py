"""Replies: pages, whose templates escape all that they are given, pictures and downloads."""

import math
import posixpath
from functools import partial
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from morelli.answering.planning.plan import EVIDENCE_WORDS
from morelli.answering.results import BASES
from morelli.collection import Collection, View
from morelli.domains import Scaling
from morelli.hashing import digest
from morelli.images import WorkingCopy, file_bytes, render
from morelli.text.differences import differences
from morelli.text.markup import italic_runs
from morelli.text.sentences import without_footnotes
from morelli.version import __version__
from morelli.web.alt_texts import PageAlts
from morelli.web.answer_text import AnswerText, marks, pieces, source_name, source_text
from morelli.web.originals import file_key

SIDES = {"small": 400, "full": 2048}  # px


def page(
    request: Request, template: str, status: int = 200, *, fresh: bool = False, **values: Any
) -> HTMLResponse:
    """Back does not show a stored copy of a `fresh` page, which would miss what happened since."""
    collection = request.app.state.morelli.collection
    alts = PageAlts(collection)
    usual = {
        "alt": alts,
        "request": request,
        "query": request.query_params,
        "name": collection.path.resolve().name,
        "subject": collection.domain.subject,
        "answering_models": request.app.state.morelli.answering_models(),
        "isolated": collection.domain.isolated,
        "picture": partial(picture_address, scaling=collection.domain.fits),
        "stored_item": collection.items.get,
    }
    text = alts.filled(_templates.get_template(template).render(usual | values))
    return HTMLResponse(text, status, {"Cache-Control": "no-store"} if fresh else None)


def download(content: str | bytes, name: str, media_type: str) -> Response:
    saving = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=media_type, headers=saving)


def picture_reply(
    copy: WorkingCopy, collection: Collection, *, size: str, caching: str
) -> Response:
    image = render(copy, collection.domain.fits)
    image.thumbnail((SIDES[size], SIDES[size]))
    kind = "PNG" if max(image.size) < SIDES["small"] else "JPEG"
    data = file_bytes(image, kind, quality=88, compress_level=1)
    headers = {"Cache-Control": caching}
    return Response(data, media_type=f"image/{kind.lower()}", headers=headers)


def picture_address(view: View, scaling: Scaling, size: str = "full") -> str:
    """It changes whenever the picture would, so a browser may keep it for good."""
    return f"/pictures/{view.copy}?size={size}&v={digest(str(scaling))[:8]}"


def ring(count: int) -> list[tuple[float, float]]:
    """Places on a circle of radius 1, evenly spaced in height so that names do not collide."""
    right = -(-count // 2)
    rows = [(1, n, right) for n in range(right)] + [
        (-1, n, count - right) for n in range(count - right)
    ]
    heights = ((side, (2 * n + 1) / size - 1) for side, n, size in rows)
    return [(side * math.sqrt(1 - 0.85 * y * y), y) for side, y in heights]


_templates = Environment(
    loader=PackageLoader("morelli.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.globals.update(pieces=pieces, marks=marks, ring=ring, bases=BASES, version=__version__)
_templates.globals.update(answer_text=AnswerText, evidence_words=EVIDENCE_WORDS)
_templates.filters.update(
    source_name=source_name,
    source_text=source_text,
    part=partial(quote, safe=""),
    commas="{:,}".format,
    percent="{:.0%}".format,
    prose=without_footnotes,
    file_key=file_key,
    differences=differences,
    italic_runs=italic_runs,
    file_name=posixpath.basename,
)
