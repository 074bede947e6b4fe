"""The day on which a document was written, as `1967`, `1967-03` or `1967-03-14`."""

import calendar
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from morelli.text.names import fold

OPENING, CLOSING = 10, 3  # paragraphs in which a letterhead or a signature may give the date
SHORT_LINE = 16  # words
_MONTH_NAMES = (
    "january jan janvier januar januari gennaio enero",
    "february feb fevrier februar februari febbraio febrero",
    "march mar mars marz maart marzo",
    "april apr avril aprile abril",
    "may mai mei maggio mayo",
    "june jun juin juni giugno junio",
    "july jul juillet juli luglio julio",
    "august aug aout augustus agosto",
    "september sep sept septembre settembre septiembre",
    "october oct octobre oktober ottobre octubre",
    "november nov novembre noviembre",
    "december dec decembre dezember dicembre diciembre",
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, start=1) for name in names.split()}
_MONTH = rf"\b(?P<month>{'|'.join(_MONTHS)})\b\.?"
_DAY = r"(?<![\d.])(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>(?:1[5-9]|20)\d\d)(?![.,/–-]?\d|s\b)"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_DAY}[ -](?:of |de )?{_MONTH},?[ -](?:de )?{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        r"(?<![\d.-])(?P<year>(?:1[5-9]|20)\d\d)-(?P<month>[01]\d)-(?P<day>[0-3]\d)(?!\d)",
        rf"(?<![\d./-])(?P<either>[0-3]?\d)(?P<mark>[./-])(?P<other>[0-3]?\d)(?P=mark){_YEAR}",
        rf"{_MONTH},? {_YEAR}",
        rf"(?<![\w£$€/–-])(?<!\d[.,]){_YEAR}(?!\w)",
    )
]


@dataclass(frozen=True, slots=True)
class WrittenDate:
    """A date at its place in a text."""

    value: str
    start: int
    end: int


def dates_in(text: str) -> list[WrittenDate]:
    """In order. The places are those in the folded text."""
    folded, found = fold(text), list[WrittenDate]()
    for form in _FORMS:
        for match in form.finditer(folded):
            if not any(match.start() < d.end and d.start < match.end() for d in found):
                found.append(WrittenDate(_value(match.groupdict()), *match.span()))
    return sorted(found, key=lambda date: date.start)


def stated_date(text: str) -> str:
    """From a file's metadata or a sidecar table."""
    return next((date.value for date in dates_in(text)), "")


def document_date(*, stated: str, file: str, title: str, paragraphs: Sequence[str]) -> str:
    """What is `stated` of it holds, and the text may tell more exactly. Else "" if in doubt."""
    candidates = list(_candidates(file, title, paragraphs))
    best = stated or next(iter(candidates), "")
    return next((date for date in candidates if date.startswith(best) and date != best), best)


def _candidates(file: str, title: str, paragraphs: Sequence[str]) -> Iterator[str]:
    for line in (title, *paragraphs[:OPENING], *paragraphs[-CLOSING:]):
        dates = dates_in(line)
        if len(dates) == 1 and "-" in dates[0].value and len(line.split()) <= SHORT_LINE:
            yield dates[0].value


def _value(parts: dict[str, str]) -> str:
    year, month, day = int(parts["year"]), parts.get("month", "0"), int(parts.get("day", 0))
    number = _MONTHS.get(month) or int(month)
    if "either" in parts:
        first, second = int(parts["either"]), int(parts["other"])
        # 3/4/1967 is in March in America and in April elsewhere.
        if parts["mark"] == "." or first > 12 or first == second:
            day, number = first, second
        elif second > 12:
            day, number = second, first
    if not 1 <= number <= 12:
        return str(year)
    is_a_day = 1 <= day <= calendar.monthrange(year, number)[1]
    return f"{year}-{number:02}" + (f"-{day:02}" if is_a_day else "")
