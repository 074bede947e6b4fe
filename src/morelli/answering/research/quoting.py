"""What code can verify: that a quote stands in its source, and that names and numbers do."""

import calendar
import re
from collections.abc import Mapping, Sequence

from morelli.answering.research.dossier import Dossier
from morelli.answering.results import Citation
from morelli.models.schemas import array, record
from morelli.text.keywords import stem
from morelli.text.names import WORD, fold
from morelli.text.sentences import FOOTNOTE, split_sentences

QUOTES = array(record(evidence={"type": "string"}, quote={"type": "string"}), 0, 8)
_GAP = re.compile(r"\[?(?:\.\.\.|…)\]?")
# With its accents, however they are encoded. In Chinese and Japanese, each character.
_LETTERS = re.compile(r"[\u3040-\u9fff]|(?:[^\W_\u3040-\u9fff]|[\u0300-\u036f])+")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
# A decade, a century or a round sum stands for other numbers, which is for the judge to see.
_ROUNDED = re.compile(r"\d+0['’]?s\b|\d+(?:st|nd|rd|th)[ -]centur|[\d.]+ ?[mb]illion")
_RANGE = re.compile(r"\b(\d\d)\d\d ?[–/-] ?(\d\d)\b(?![/-]\d)")
_MONTH = re.compile(r"\b\d{4}-(0[1-9]|1[0-2])\b")
_CAPITALISED = re.compile(r"\b[^\W\d_]{2,}\b(?:\.? (?=(\w)))?")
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
    marks = list(_LETTERS.finditer(quote))
    if not marks:
        return None
    before, after = quote[: marks[0].start()].strip(), quote[marks[-1].end() :].strip()
    wanted = [fold(mark[0]) for mark in marks]
    # A writer may copy a footnote's mark, or pass over it.
    for searched in (text, FOOTNOTE.sub(lambda mark: " " * len(mark[0]), text)):
        words = list(_LETTERS.finditer(searched))
        folded = [fold(word[0]) for word in words]
        for start in range(len(words) - len(wanted) + 1):
            if folded[start : start + len(wanted)] == wanted:
                first, last = words[start].start(), words[start + len(wanted) - 1].end()
                # The quote's own "£" or closing bracket belongs to it, if the source has it too.
                first -= len(before) if text[:first].endswith(before) else 0
                last += len(after) if text[last:].startswith(after) else 0
                return text[first:last]
    return None


def numbers_lacking(sentence: str, sources: str) -> list[str]:
    """The sentence's numbers that the sources have neither in figures nor in words."""
    held = {_value(n) for n in (*_NUMBER.findall(sources), *re.findall(r"\d+", sources))}
    held |= {century + year for century, year in _RANGE.findall(sources)}
    plain = " ".join(WORD.findall(fold(sources)))
    in_full = _RANGE.sub(lambda years: f"{years[0][:4]} {years[1]}{years[2]}", sentence)
    no_months = _MONTH.sub(lambda date: date[0][:4], in_full)
    numbers = dict.fromkeys(_NUMBER.findall(_ROUNDED.sub(" ", no_months)))
    return [n for n in numbers if _value(n) not in held and not _is_spelt_in(_value(n), plain)]


def names_lacking(sentence: str, sources: str) -> list[str]:
    """The last word of each of the sentence's names, if the sources do not have it."""
    months = (calendar.month_name[int(month)] for month in _MONTH.findall(sources))
    words = WORD.findall(fold(" ".join([sources, *months])))
    known = {*map(stem, words), *(fold(m) for m in calendar.month_name if fold(m[:3]) in words)}
    # A capital at the start of a sentence, of speech or after a colon shows nothing.
    clauses = (c for one in split_sentences(sentence) for c in re.split(r"[:“\"‘]", one))
    later = (clause.strip().partition(" ")[2] for clause in clauses)
    names = (
        WORD.findall(word[0])[0]
        for clause in later
        for word in _CAPITALISED.finditer(clause)
        if word[0][0].isupper() and not (word[1] or "").isupper()
    )
    return [n for n in dict.fromkeys(names) if not {fold(n), stem(fold(n))} & known]


def _value(number: str) -> str:
    whole, _, fraction = number.replace(",", "").partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".rstrip(".")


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
