"""Accession numbers, ids and old catalogue numbers in running text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_TOKEN = re.compile(r"(?<![^\W_])(?<![£$€])(?<!\d[.,])[^\W_]++(?:[./+_-][^\W_]++)*+")
_PREFIX = re.compile(r"\b\d?[A-Z][A-Z.-]{0,5} $")  # NG 1234, 3C 273
# Agendas and invoices number their items too, and tickets and people have ids.
_ANNOUNCED = re.compile(
    r"""\b(?: (?:acc|inv)\b
    | (?:accession|acc|inventory|inv|object|museum) [\W_]{1,3} (?:no|nr|number|id)\b
    | (?:accession|inventory|object) \**:
    | (?:(?<!\w\ )|(?:item|work|with|its|the)[\ _]) id\b
    ) [\W_]{0,6}$""",
    re.I | re.X,
)
_MEASURE = re.compile(
    r" ?(?:[%£$€]|[×x] ?\d|(?:[kcm]?[gm]|lbs?|oz|ft|inches|per cent|[kMG]?Hz"
    r"|dollars|pounds|euros?|francs|USD|GBP|EUR|CHF)\b)"
)
_YEAR = r"(?:1\d|20)\d\d"
_OLD = r"[A-Z]{0,2}[ .-]?\d{1,4}[a-z]?(?![.,/-]?\d|\w)"
_LISTED = re.compile(
    rf"\b(?i:cat\.? nos?|nos?|cat|numbers?)\b\.? ?({_OLD}(?:(?:,? and |, ){_OLD})*)"
)


@dataclass(frozen=True, slots=True)
class WrittenNumber:
    """What may be a work's number."""

    text: str
    start: int
    end: int
    is_announced: bool = False  # by such words as "inv. no."

    @property
    def is_distinctive(self) -> bool:
        """Whether it could be nothing else, as 897, 1650, 12.5 and A4 could."""
        if re.fullmatch(rf"{_YEAR}\.\d+[a-z]?", self.text):
            return True
        plain = rf"[\d,]+(?:[./-]\d+)?(?:st|nd|rd|th|s)?|\d\d?[./-]\d\d?[./-](?:\d\d|{_YEAR})"
        return len(self.text) > 3 and not re.fullmatch(plain, self.text)

    @property
    def form(self) -> str:
        """What the numbers of one series share: `P.0` for both P.1888.3 and P.1902.14.1."""
        return re.sub(r"\d+(?:\.\d+)*(?:[a-z]$)?", "0", self.text)

    def is_written_as(self, number: str) -> bool:
        """With figures alone the marks matter: 1931.6 is not June 1931, nor the loan 1931/6."""
        has_letters = re.search(r"[^\W\d_]", re.sub(r"(?<=\d)[a-z]$", "", self.text))
        figures = (re.sub(r"^\D+|\D+$", "", text) for text in (self.text, number))
        return bool(has_letters) or len(set(figures)) == 1


def numbers_in(text: str) -> Iterator[WrittenNumber]:
    """Each token that has a figure: as it stands, with a prefix, and without a part's letter."""
    for token in _TOKEN.finditer(text):
        if not re.search(r"\d", token[0]) or _MEASURE.match(text, token.end()):
            continue
        start, end = token.span()
        before = text[max(0, start - 30) : start]
        is_announced = bool(_ANNOUNCED.search(before))
        yield WrittenNumber(token[0], start, end, is_announced)
        if prefix := _PREFIX.search(before):
            yield WrittenNumber(prefix[0] + token[0], start - len(prefix[0]), end, is_announced)
        if whole := re.fullmatch(r"(.*\d[.-]\d+)[a-z](?:-[a-z])?", token[0]):
            yield WrittenNumber(whole[1], start, end, is_announced)


def old_numbers_in(text: str) -> Iterator[WrittenNumber]:
    """Those of "No. 31", "cat. 7" and "Nos. 1, 3 and 6"."""
    for listed in _LISTED.finditer(text):
        numbers = list(re.compile(_OLD).finditer(text, *listed.span(1)))
        is_plural = "s" in text[listed.start() : listed.start(1)].lower()
        for number in numbers if is_plural else numbers[:1]:
            if not re.match(r",? [A-Z][a-z]+ (?:St|Road|Lane|Ave)", text[number.end() :]):
                yield WrittenNumber(number[0].strip(), *number.span())
