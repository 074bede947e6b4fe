"""The report's page. Nothing in it is loaded from elsewhere, and it runs no script."""

import base64
import io
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL.Image import Image

from morelli.answering import Answer
from morelli.auditing import AnswerAudit, Audit
from morelli.classify.curve import Curve
from morelli.evaluating import Findings
from morelli.files import check_suffix, write_atomically
from morelli.report.figures import Plate, figures
from morelli.sheets import write_table

FORMATS = (".html", ".htm")
GALLERY = 60  # images


def write_report(audit: Audit | AnswerAudit, path: str | Path) -> None:
    """Write an audit as one HTML file, with its figures inside."""
    path = Path(path)
    check_suffix(path, FORMATS)
    told = {"audit": audit, "verdict": audit.verdict.splitlines(), "skipped": audit.skipped}
    if isinstance(audit, Audit):
        _write(path, "labels.html", figures=figures(audit), most=GALLERY, **told)
    else:
        _write(path, "answers.html", **told)


def write_findings(findings: Findings, folder: str | Path) -> list[Path]:
    """An experiment's tables as HTML, Markdown and CSV, and what it scored as JSON Lines."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    data = re.sub(r"\W+", "-", findings.setting.get("data", "").lower())
    stem = folder / f"{findings.name}-{data}".rstrip("-")
    page, markdown, table, lines = map(stem.with_suffix, (".html", ".md", ".csv", ".jsonl"))
    plates = figures(findings.drawn) if isinstance(findings.drawn, Audit) else []
    if isinstance(findings.drawn, Curve):
        plot = stem.with_suffix(".svg")
        findings.drawn.plot(plot)
        plates = [Plate("The learning curve", "Bands span the seeds.", plot.read_bytes())]
    told = {"verdict": findings.notes, "skipped": findings.skipped, "most": 5 * GALLERY}
    _write(page, "findings.html", findings=findings, figures=plates, **told)
    write_atomically(markdown, findings.markdown().encode())
    rows = [{"table": part.title, **row} for part in findings.tables for row in part.rows]
    write_table(table, {name: str for row in rows for name in row}, rows)
    if findings.samples:
        write_table(lines, {}, findings.samples)
    return [page, markdown, table, *([lines] if findings.samples else [])]


def answer_as_html(answer: Answer) -> str:
    """A page that stands alone, with the answer's quotes and sources."""
    return _rendered("answer.html", {"answer": answer, "verdict": [answer.answer]})


def _write(path: Path, template: str, **values: Any) -> None:
    write_atomically(path, _rendered(template, values).encode())


def _rendered(template: str, values: dict[str, Any]) -> str:
    pages = Environment(loader=PackageLoader("morelli.report", "."), autoescape=True)
    pages.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    pages.filters["inline"] = _inline
    return pages.get_template(template).render(values)


def _inline(picture: Image | bytes) -> str:
    """A photograph, or the bytes of an SVG figure, as a `data:` address."""
    if isinstance(picture, bytes):
        return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
