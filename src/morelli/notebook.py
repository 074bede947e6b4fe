"""How results show in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

ROWS = 20


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Of the first rows. Every cell stays text."""
    lines = [("th", header), *(("td", row) for row in islice(rows, ROWS))]
    body = "".join(
        f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"
        for tag, cells in lines
    )
    return f"<table><caption>{escape(caption)}</caption>{body}</table>"


def html_paragraphs(text: str) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())
