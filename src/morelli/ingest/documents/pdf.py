"""PDFs, page by page under their printed numbers. Scans go through Tesseract."""

import io
import logging
import os
import re
import shutil
import subprocess
import threading
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any

from morelli.batch import track
from morelli.collection import Page
from morelli.errors import InputError
from morelli.ingest.documents.content import Content

log = logging.getLogger(__name__)

SCAN_SIDE = 3500  # px: A4 at 300 dpi
FEW_LETTERS = 20  # a scanned page may carry a stamp or a number as real text
OPENING = 30  # characters by which a line is known again
MARGIN = 2  # lines at the top and the bottom of a page that may be running heads
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_NUMBER = re.compile(r"^\W*(?:(?:page|p\.) ?)?(\d{1,4})\b|\b(\d{1,4})\W*$", re.I)
HYPHEN = "\ufffe"  # at the end of a line, as PDFium marks it
_BREAK = re.compile(r"[\x02\ufffe]\s*|(?<=\w)-\r?\n(?=\w)")
COMPOUNDING = ("century", "known", "based", "born", "shaped", "scale")
_pdfium = threading.Lock()  # the library is not safe in threads


def read_pdf(path: Path, encoding: str | None) -> Content:
    import pypdfium2

    with _pdfium:
        try:
            opened = pypdfium2.PdfDocument(path)
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower():
                raise InputError(f"{path}: it needs a password. Save a copy without.") from error
            raise
        with closing(opened) as pdf:
            said, numbers = pdf.get_metadata_dict(), range(len(pdf))
            labels = [pdf.get_page_label(n) for n in numbers]
            read = [_text(pdf, n, path) for n in track(numbers, f"Reading {path.name}", len(pdf))]
            apart = [_after_gaps(pdf, n) for n in numbers]
    marked = [_BREAK.sub(HYPHEN, text or "") for text, _ in read]
    words = set(re.findall(r"[\w-]+", re.sub(rf"\w+{HYPHEN}\w+", "", " ".join(marked)).lower()))
    pages = [_lines(_rejoined(text, words)) for text in marked]
    if unread := sum(text is None for text, _ in read):
        advice = "Install Tesseract to read scans, and add the file again."
        if not any(pages):
            raise InputError(f"{path}: it has no text, only scanned pages. {advice}")
        log.warning("%s: %d pages have no text, only images. %s", path, unread, advice)
    printed = _printed_numbers(pages, labels)
    texts = map(_paragraphs, _without_running_heads(pages, printed), apart)
    opening = " ".join(line for lines in pages[:4] for line in lines)
    stated = re.search(r"(?:©|\bCopyright\b)[^.©]{0,60}?\b(\d{4})\b", opening)
    return Content(
        pages=list(zip(printed, texts, strict=True)),
        title=said.get("Title", ""),
        author=said.get("Author", ""),
        year=stated[1] if stated else "",
        saved="" if any(scanned for _, scanned in read) else said.get("CreationDate", ""),
        partial=bool(unread),
    )


def _text(pdf: Any, number: int, path: Path) -> tuple[str | None, bool]:
    """A page's text, or None for a scan that cannot be read; and whether it is a scan."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    with closing(pdf[number]) as page:
        with closing(page.get_textpage()) as layer:
            text = layer.get_text_range()
        if len(text.strip()) >= FEW_LETTERS or not any(page.get_objects([FPDF_PAGEOBJ_IMAGE])):
            return text, False
        program = shutil.which("tesseract")
        if not program:
            return text if re.search(r"[^\W\d]{3}", text) else None, True
        scan = page.render(SCAN_SIDE / max(page.get_size()), grayscale=True).to_pil()
        picture = io.BytesIO()
        scan.save(picture, "PNG", compress_level=1)
    command = [program, "stdin", "stdout", "-l", os.environ.get("MORELLI_OCR_LANGUAGES", "eng")]
    alone = os.environ | {"OMP_THREAD_LIMIT": "1"}  # its threads slow it down
    done = subprocess.run(command, input=picture.getvalue(), capture_output=True, env=alone)
    if done.returncode:
        problem = " ".join(done.stderr.decode(errors="replace").split())[:200]
        raise InputError(f"{path}: Tesseract failed on page {number + 1} ({problem}).")
    return done.stdout.decode(errors="replace").strip() or text, True


def _after_gaps(pdf: Any, number: int) -> set[str]:
    """The openings of the lines that stand well below the one before."""
    with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
        lines = list(re.finditer(r"\S[^\r\n\x02\ufffe]*", layer.get_text_range()))
        lines = [line for line in lines if line.start() < layer.count_chars()]
        heights = [layer.get_charbox(line.start(), loose=True)[1] for line in lines]
    drops = [above - below for above, below in pairwise(heights)]
    steps = sorted(drop for drop in drops if drop > 2)
    usual = steps[len(steps) // 3] if steps else 0
    wide = (line[0] for line, drop in zip(lines[1:], drops, strict=True) if drop > 1.6 * usual)
    return {line[:OPENING] for text in wide for line in _lines(text)}


def _rejoined(text: str, words: set[str]) -> str:
    """A hyphen at the end of a line goes, unless it belongs to the word, as far as can be told."""

    def join(broken: re.Match[str]) -> str:
        start, end = broken[1].lower(), broken[2].lower()
        compound = f"{start}-{end}" in words or (len(end) > 4 and {start, end} <= words)
        real = not broken[2][0].islower() or start[-1].isdigit() or end in COMPOUNDING
        return (
            broken[1] + ("-" if real or (compound and start + end not in words) else "") + broken[2]
        )

    return re.sub(rf"(\w+){HYPHEN}(\w+)", join, text).replace(HYPHEN, "-")


def _lines(text: str) -> list[str]:
    text = re.sub("\xad\\s*|\x00", "", text.translate(_LIGATURES))
    lines = unicodedata.normalize("NFC", text).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]


def _printed_numbers(pages: Sequence[list[str]], labels: Sequence[str]) -> list[Page]:
    """The file's own labels; else the numbers in the margins, where they run on; else 1, 2, 3."""
    counted = range(1, len(pages) + 1)
    if any(label and label != str(n) for n, label in zip(counted, labels, strict=True)):
        return [int(s) if s.isdecimal() else s or n for n, s in zip(counted, labels, strict=True)]
    offsets: Counter[int] = Counter()
    for n, lines in zip(counted, pages, strict=True):
        heads = (line for line in _margins(lines) if not re.search(r"[^\W\d]{2}.*[.!?]$", line))
        offsets.update({int(a or b) - n for line in heads for a, b in _NUMBER.findall(line)})
    offset, seen = max(offsets.items(), key=lambda pair: (pair[1], not pair[0]), default=(0, 0))
    if seen < max(2, len(pages) / 2):
        offset = 0
    return [n + offset if n + offset > 0 else f"[{n}]" for n in counted]


def _without_running_heads(pages: Sequence[list[str]], printed: Sequence[Page]) -> list[list[str]]:
    def shape(line: str, page: Page) -> str:
        return re.sub(rf"\b{re.escape(str(page))}\b", "", line).strip(" -–—|·")

    pairs = list(zip(pages, printed, strict=True))
    seen = Counter(s for lines, page in pairs for s in {shape(x, page) for x in _margins(lines)})

    def is_head(line: str, lines: list[str], page: Page) -> bool:
        bare = shape(line, page)
        recurs = seen[bare] >= max(3, len(pages) / 3) and len(bare) < 80 and bare[-1:] != "."
        return line in _margins(lines) and (recurs or bare.lower() in ("", "page"))

    return [[x for x in lines if not is_head(x, lines, page)] for lines, page in pairs]


def _margins(lines: list[str]) -> list[str]:
    return lines[:MARGIN] + lines[-MARGIN:]


def _paragraphs(lines: list[str], apart: set[str]) -> str:
    """A paragraph ends at a gap, or with a line that stops well short of the others."""
    full = sorted(map(len, lines))[3 * len(lines) // 4] if lines else 0
    text = ""
    for previous, line in zip(["", *lines], lines, strict=False):
        runs_on = (len(previous) >= 0.75 * full and line[:OPENING] not in apart) or line[
            0
        ].islower()
        text += (" " if runs_on else "\n\n") + line
    return text.strip()
