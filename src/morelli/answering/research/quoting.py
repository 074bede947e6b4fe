"""What code can verify: that a quote stands in its source, and that names and numbers do."""

import re
from collections.abc import Iterator, Mapping, Sequence

from morelli.answering.research.dossier import Dossier
from morelli.answering.results import Citation
from morelli.models.schemas import array, record
from morelli.text.keywords import stem
from morelli.text.names import WORD, fold
from morelli.text.sentences import FOOTNOTE, split_sentences

QUOTES = array(record(evidence={"type": "string"}, quote={"type": "string"}), 0, 8)
_GAP = re.compile(r"\[?(?:\.\.\.|…)\]?")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_RANGE = re.compile(r"\b(\d\d)\d\d ?[–/-] ?(\d\d)\b")
# How the numbers below twenty, and the tens, begin in words, whether they count or rank.
_ONES = (
    *("zero", "one|first", "two|second", "three|third", "four", "five|fifth", "six", "seven"),
    *("eight", "nine|ninth", "ten", "eleven", "twelve|twelfth", "thirteen", "fourteen"),
    *("fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twent", "thirt", "fort", "fift", "sixt", "sevent", "eight", "ninet")


def citations_of(
    quotes: Sequence[Mapping[str, str]], dossier: Dossier
) -> tuple[list[Citation], list[str]]:
    """The citations that hold, in their sources' own letters, and what is wrong with the rest."""
    citations, problems = [], []
    for given in quotes:
        exhibit = dossier.get(given["evidence"].strip("[] "))
        if exhibit is None:
            problems.append(f"it cites {given['evidence']}, which is not in the evidence")
            continue
        piece = exhibit.piece
        if piece.kind == "image":
            citations.append(Citation(piece.id))
            continue
        for words in filter(WORD.search, _GAP.split(given["quote"])):
            if quote := located(words, piece.text):
                citations.append(Citation(piece.id, quote))
            else:
                problems.append(f"the words “{words.strip()}” are not in {piece.id}")
    return list(dict.fromkeys(citations)), problems


def located(quote: str, text: str) -> str | None:
    """The stretch of the text that has the quote's words, whatever the case and punctuation."""
    wanted = [fold(word[0]) for word in _words(quote)]
    words = list(_words(text))
    folded = [fold(word[0]) for word in words]
    for start in range(len(words) - len(wanted) + 1):
        if wanted and folded[start : start + len(wanted)] == wanted:
            first, last = words[start].start(), words[start + len(wanted) - 1].end()
            # The quote's own "£" or closing bracket belongs to it, if the source has it too.
            before, after = re.split(
                r"[^\W_].*[^\W_]|[^\W_]", quote.strip(), maxsplit=1, flags=re.S
            )
            first -= len(before) if text[:first].endswith(before) else 0
            last += len(after) if text[last:].startswith(after) else 0
            return text[first:last]
    return None


def unsourced(sentence: str, sources: str, *, names: bool = True) -> list[str]:
    """The sentence's numbers, and its `names` by their capitals, that the sources lack."""
    held = {_value(number) for number in _NUMBER.findall(sources)}
    held |= {_value(digits) for digits in re.findall(r"\d+", sources)}
    held |= {century + year for century, year in _RANGE.findall(sources)}
    plain = " ".join(WORD.findall(fold(sources)))
    missing = [
        number
        for number in _NUMBER.findall(_RANGE.sub(lambda r: f"{r[0][:4]} {r[1]}{r[2]}", sentence))
        if _value(number) not in held and not _is_spelt_in(_value(number), plain)
    ]
    if names:
        known = {stem(word) for word in plain.split()}
        # A capital at the start of a sentence, of speech or after a colon shows nothing.
        clauses = (c for one in split_sentences(sentence) for c in re.split(r"[:“\"‘]", one))
        later = (word for clause in clauses for word in WORD.findall(clause)[1:])
        capitals = (word for word in later if len(word) > 1 and word[0].isupper())
        missing += [word for word in capitals if stem(fold(word)) not in known]
    return list(dict.fromkeys(missing))


def _words(text: str) -> Iterator[re.Match[str]]:
    """Footnote marks are passed over, and the others keep their places."""
    return WORD.finditer(FOOTNOTE.sub(lambda mark: " " * len(mark[0]), text))


def _value(number: str) -> str:
    return number.replace(",", "").lstrip("0") or "0"


def _is_spelt_in(number: str, plain: str) -> bool:
    if not number.isdecimal() or len(number) > 2:
        return False
    tens, ones = divmod(int(number), 10)
    if tens < 2:
        spelt = rf"(?:{_ONES[int(number)]})(?:t?h)?"
    elif ones:
        spelt = rf"{_TENS[tens - 2]}y (?:{_ONES[ones]})(?:t?h)?"
    else:
        spelt = rf"{_TENS[tens - 2]}(?:y|ieth)"
    return re.search(rf"\b{spelt}\b", plain) is not None
