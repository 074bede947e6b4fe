"""The report's page. Nothing in it is loaded from elsewhere, and it runs no script."""

import base64
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL.Image import Image

from morelli.answering import Answer
from morelli.auditing import AnswerAudit, Audit, MethodAudit
from morelli.batch import track
from morelli.estimator.curve import Curve
from morelli.estimator.results import Classification
from morelli.evaluating import Findings
from morelli.files import check_suffix, write_atomically
from morelli.images import file_bytes
from morelli.report.figures import Plate, figures
from morelli.report.sources import drawn
from morelli.sheets import write_table

FORMATS = (".html", ".htm")
GALLERY = 60  # images
SOURCES_DRAWN, SOURCES_LISTED = 200, 5000
MEASURED = {
    "total_flux": "Flux (mJy)",
    "signal_to_noise": "S/N",
    "size": "Size (″)",
    "fr_ratio": "FR ratio",
}


def write_report(
    audit: Audit | AnswerAudit | MethodAudit | Classification,
    path: str | Path,
    *,
    most_figures: int = SOURCES_DRAWN,
) -> None:
    """Write an audit, or a run of `classify`, as one HTML file with its figures inside.

    Of a run, the most doubtful sources are drawn, up to `most_figures`.
    """
    path = Path(path)
    check_suffix(path, FORMATS)
    if isinstance(audit, Classification):
        _write_classification(audit, path, most_figures)
        return
    told = {"audit": audit, "verdict": audit.verdict.splitlines(), "skipped": audit.skipped}
    if isinstance(audit, Audit):
        _write(path, "labels.html", figures=figures(audit), most=GALLERY, **told)
    else:
        _write(
            path, "robustness.html" if isinstance(audit, MethodAudit) else "answers.html", **told
        )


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


def answer_as_html(answer: Answer, setting: Sequence[str] = (), part: Image | None = None) -> str:
    """A page that stands alone, with the answer's quotes and sources.

    The lines of `setting` stand above the question. `part` is the region that was asked about.
    """
    layout = answer.layout()
    body = replace(layout, title="", lead=[*setting, *layout.lead]).html(level=1)
    return _rendered("answer.html", {"title": answer.subject, "body": body, "part": part})


def _write_classification(result: Classification, path: Path, most_figures: int) -> None:
    ranked = [p for p in result.doubtful_first() if p.is_primary]
    # A survey is mostly point sources, which must not crowd out the sure labels.
    aside = {p.key for p in [p for p in ranked if not p.label][most_figures // 4 :]}
    crowded = len(ranked) > most_figures
    chosen = [p for p in ranked if not (crowded and p.key in aside)][:most_figures]
    plates = [
        (reasons.prediction, base64.b64encode(drawn(reasons)).decode())
        for reasons in track(result.reasons(*chosen) if chosen else (), "Drawing", len(chosen))
    ]
    _write(
        path,
        "classification.html",
        result=result,
        ranked=ranked,
        plates=plates,
        numbers={prediction.key: n for n, (prediction, _) in enumerate(plates, start=1)},
        most=SOURCES_LISTED,
        measured=MEASURED if any(p.measurements for p in ranked) else {},
        verdict=result.findings(),
        skipped=result.skipped[:SOURCES_LISTED],
    )


def _write(path: Path, template: str, **values: Any) -> None:
    write_atomically(path, _rendered(template, values).encode())


def _rendered(template: str, values: dict[str, Any]) -> str:
    pages = Environment(loader=PackageLoader("morelli.report", "."), autoescape=True)
    pages.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    pages.filters["figure"] = lambda value: "–" if value is None else f"{float(f'{value:.3g}'):g}"
    pages.filters["inline"] = _inline
    return pages.get_template(template).render(values)


def _inline(picture: Image | bytes) -> str:
    """A photograph, or the bytes of an SVG figure, as a `data:` address."""
    if isinstance(picture, bytes):
        return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
    photograph = file_bytes(picture, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(photograph).decode()}"
