"""From lines of cells to a table: which line is the header, and which do not fit under it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from morelli.collection import column_key
from morelli.errors import InputError
from morelli.images import is_image
from morelli.ingest.entries import Skipped
from morelli.ingest.options import Reading
from morelli.ingest.tables.table import KNOWN, Row, Table

Line = tuple[int, list[str]]  # its number, and its cells
OPENING = 200  # lines among which the header stands
_RULE = re.compile(r"-{2,}|={2,}|")


def known_names(options: Reading) -> set[str]:
    """Column keys that tell the header from a title above it."""
    mappings = [options.columns or {}, *(layout.columns for layout in options.layouts)]
    return KNOWN | {column_key(name) for m in mappings for name in m.values()} - {""}


def header_index(lines: Sequence[Line], known: set[str]) -> int:
    content = [cells for _, cells in lines if not cells[0].startswith("#")] or [lines[0][1]]
    widths = Counter(max(n for n, cell in enumerate(cells, 1) if cell) for cells in content)
    usual = max(widths, key=lambda width: (widths[width], width))

    def merit(index: int) -> tuple[int, bool, int]:
        cells = lines[index][1]
        names = len({column_key(cell) for cell in cells} & known)
        wide = 2 * _filled(lines[index]) > usual
        # A known word far down, or in a short line, is more likely a value or a title.
        early = index < 20 or lines[index - 1][1][0].startswith("#")
        score = names if early and (names > 1 or any(cells[usual - 1 :])) else 0
        fullness = min(_filled(lines[index]), usual) if index < 5 else 0
        return score, wide and not cells[0].startswith("#"), fullness

    best = max(range(min(len(lines), OPENING)), key=merit)
    # In a header of unknown names, a value such as "photo" must not pass for one.
    first = next(
        n for n in range(best + 1) if _filled(lines[n]) >= min(_filled(lines[best]), usual)
    )
    return first if merit(best)[0] < 2 and usual > 2 and merit(first)[1] else best


def from_grid(
    path: Path, lines: Callable[[], Iterator[Line]], options: Reading, sheet: str | None = None
) -> Table:
    """`lines` gives those that are not empty. In a `sheet`, a short one ends in empty cells."""
    opening = list(islice(lines(), OPENING))
    if not opening:
        raise InputError(f"{path}: the table is empty.")
    start = header_index(opening, known_names(options))
    names, notes = opening[start][1], []
    if any(is_image(Path(cell)) for cell in names):
        names, start = _invented(opening[0][1]), -1
        notes.append("The table has no header.")
    header = distinct_names(" ".join(name.removeprefix("# ").split()) for name in names)
    widest = _widest(opening[start + 1 :], names)

    def read() -> Iterator[Row | Skipped]:
        where = f"{path}, line " if sheet is None else f"{path}, sheet {sheet}, row "
        width = len(header)
        for number, cells in islice(lines(), start + 1, None):
            if cells == names or (cells[0][:1] in "-=" and all(map(_RULE.fullmatch, cells))):
                continue  # as after a page break
            if len(cells) == width:
                yield Row(f"{where}{number}", dict(zip(header, cells, strict=False)))
            elif problem := sheet is None and _misfit(cells, names, widest):
                yield Skipped(f"{where}{number}", problem)
            else:
                columns = header + [f"column {n + 1}" for n in range(width, len(cells))]
                yield Row(f"{where}{number}", dict(zip(columns, cells, strict=False)))

    return Table(path, header, read, notes, sheet=sheet or "", is_sheet=sheet is not None)


def _filled(line: Line) -> int:
    return sum(map(bool, line[1]))


def _invented(cells: list[str]) -> list[str]:
    other = "label" if len(cells) == 2 else ""
    return ["image" if is_image(Path(cell)) else other for cell in cells]


def _widest(lines: Sequence[Line], header: list[str]) -> int:
    """How many fields a sound row has: more than the header, if nearly all end in a separator."""
    widths = sorted(
        len(cells) for _, cells in lines if len(cells) >= len(header) and cells != header
    )
    return widths[len(widths) // 10] if widths else len(header)


def _misfit(cells: list[str], header: list[str], widest: int) -> str | None:
    counts = f"{len(cells)} fields, but the header has {len(header)}"
    if any(cells[len(header) :]) or len(cells) > widest:
        return f"{counts}. Quote values that contain the separator."
    if any(header[len(cells) :]):
        return f"{counts}. Fill the row with empty fields, or close an open quotation mark."
    return None


def distinct_names(names: Iterable[str]) -> list[str]:
    header: list[str] = []
    for number, name in enumerate(names, start=1):
        name = name or f"column {number}"
        header.append(f"{name} ({number})" if name in header else name)
    return header
