"""The report's page. Nothing in it is loaded from elsewhere, and it runs no script."""

import base64
import io
from pathlib import Path

from jinja2 import Environment, PackageLoader
from PIL.Image import Image

from morelli.auditing import AnswerAudit, Audit
from morelli.files import check_suffix, write_atomically
from morelli.report.figures import figures

FORMATS = (".html", ".htm")
GALLERY = 60  # images


def write_report(audit: Audit | AnswerAudit, path: str | Path) -> None:
    check_suffix(path := Path(path), FORMATS)
    pages = Environment(loader=PackageLoader("morelli.report", "."), autoescape=True)
    pages.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    pages.filters["inline"] = _inline
    if isinstance(audit, Audit):
        page = pages.get_template("labels.html").render(
            audit=audit, figures=figures(audit), most=GALLERY
        )
    else:
        page = pages.get_template("answers.html").render(audit=audit)
    write_atomically(path, page.encode())


def _inline(picture: Image | bytes) -> str:
    """A photograph, or the bytes of an SVG figure, as a `data:` address."""
    if isinstance(picture, bytes):
        return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
    picture.save(buffer := io.BytesIO(), "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
