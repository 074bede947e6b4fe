"""Text, Markdown, HTML and Word documents."""

import re
import unicodedata
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from morelli.collection import Page
from morelli.ingest.documents.content import Content
from morelli.text.decoding import read_text

_FRONT_MATTER = re.compile(r"---\n(.*?)\n(?:---|\.\.\.)\n", re.S)
_UNREAD = "script, style, noscript, template, svg, nav, head, title, button, select, body > footer"
_BLOCKS = "p, div, li, tr, br, blockquote, pre, section, article, dt, dd, figcaption, table"
_METAS = {
    "title": ("citation_title", "dc.title", "og:title"),
    "author": ("citation_author", "dc.creator", "author"),
    "year": (
        "citation_publication_date",
        "citation_date",
        "dc.date",
        "article:published_time",
        "date",
    ),
}


def read_plain(path: Path, encoding: str | None) -> Content:
    text, said = read_text(path, encoding), dict[str, Any]()
    front = _FRONT_MATTER.match(text)
    if front and (said := _yaml(front[1])):
        text = text[front.end() :]
    # Form feeds are how pdftotext and its like mark pages.
    parts = text.split("\f")
    pages: list[tuple[Page, str]] = [(n if parts[1:] else None, t) for n, t in enumerate(parts, 1)]
    author, date = said.get("author") or said.get("authors"), said.get("year") or said.get("date")
    return Content(pages, _flat(said.get("title")), _flat(author), _flat(date))


def read_html(path: Path, encoding: str | None) -> Content:
    stated = re.search(rb"<meta[^>]+charset", path.read_bytes()[:2048], re.I)
    return _from_html(path.read_bytes() if stated and not encoding else read_text(path, encoding))


def read_docx(path: Path, encoding: str | None) -> Content:
    import mammoth

    with path.open("rb") as file:
        html = mammoth.convert_to_html(
            file, style_map="p[style-name='Title'] => h1", convert_image=lambda _: []
        ).value
    with zipfile.ZipFile(path) as archive:
        present = "docProps/core.xml" in archive.namelist()
        properties = ElementTree.fromstring(
            archive.read("docProps/core.xml") if present else "<a/>"
        )
    said = {element.tag.rpartition("}")[2]: element.text or "" for element in properties}
    title, author, saved = (said.get(name, "") for name in ("title", "creator", "created"))
    return replace(_from_html(html), title=title, author=author, saved=saved)


def _from_html(markup: str | bytes) -> Content:
    from bs4 import BeautifulSoup

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # that it looks like XML, or like a file name
        page: Any = BeautifulSoup(markup, "html.parser")
    metas: dict[str, list[str]] = {}
    for meta in page.select("meta[content]"):
        name = meta.get("name") or meta.get("property") or ""
        metas.setdefault(name.lower(), []).append(meta["content"])
    said = {
        field: _flat(next((metas[name] for name in names if name in metas), ""))
        for field, names in _METAS.items()
    }
    title = said["title"] or (page.title.get_text() if page.title else "")
    for element in page.select(_UNREAD):
        element.extract()
    for text in page.find_all(string=re.compile("\n")):  # a line break in the source is a space
        text.replace_with(type(text)(text.replace("\n", " ")))
    for element in page.select("td, th"):
        element.append(" ")
    for element in page.select(f"{_BLOCKS}, h1, h2, h3, h4, h5, h6"):
        mark = "# " if re.fullmatch(r"h\d", element.name) and element.get_text().strip() else ""
        element.insert_before(
            f"\n\n{mark or ('- ' if element.name == 'li' and not element.p else '')}"
        )
        element.insert_after("\n\n")
    words = unicodedata.normalize("NFC", page.get_text().replace("\xad", ""))
    return Content([(None, words)], title, said["author"], said["year"])


def _yaml(text: str) -> dict[str, Any]:
    import yaml

    try:
        data = yaml.load(text, yaml.BaseLoader)  # which makes nothing but text, lists and tables
    except (yaml.YAMLError, RecursionError):
        return {}
    return {key.lower(): value for key, value in data.items()} if isinstance(data, dict) else {}


def _flat(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    names = (part.get("name") if isinstance(part, dict) else part for part in parts)
    return "; ".join(name for name in names if isinstance(name, str))
