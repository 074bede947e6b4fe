"""The words of a claim that its sources lack: names, numbers, quotations and the rest."""

import re
from collections.abc import Iterable

from morelli.fields.dates import years_in
from morelli.text.keywords import STOP_WORDS, stem, stems
from morelli.text.names import WORD, fold, word_key
from morelli.text.sentences import without_footnotes

SAME_ROOT = 4  # letters, as in Italy and Italian
ENDING = 3  # letters by which two forms of a name may differ
_FIGURES = re.compile(r"\d+(?:[,.]\d+)*")
_PERIOD = re.compile(r"\d+(?:'?s\b|(?:st|nd|rd|th)[ -]century)")
_UNITS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_VALUES = dict(zip([*_UNITS, *_TENS], [*range(1, 20), *range(20, 100, 10)], strict=True))
_SPELLED = re.compile(
    rf"\b(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_UNITS[:9])}))?|{'|'.join(_UNITS[1:])})\b",
    re.I,
)


def stands_in(quote: str, text: str) -> bool:
    """Word for word, whatever the case, punctuation and footnote marks."""
    return bool(plain_words(quote).strip()) and plain_words(quote) in plain_words(text)


def plain_words(text: str) -> str:
    return f" {' '.join(WORD.findall(fold(without_footnotes(text))))} "


def capitalised(text: str) -> set[str]:
    return stems(" ".join(word for word in WORD.findall(text) if word[0].isupper()))


def missing_names(claim: str, sources: str) -> list[str]:
    """Capitalised words, but the first, that the sources have in no form."""
    known = {word_key(word) for word in WORD.findall(sources)}
    words = (word for word in WORD.findall(claim)[1:] if word[0].isupper() and len(word) > 1)
    return [
        word
        for word in words
        if word.lower() not in STOP_WORDS and not _has_form_of(word_key(word), known)
    ]


def missing_figures(claim: str, sources: str) -> list[str]:
    """Numbers in figures. A decade or a century is borne out by a year within it."""
    known, years = _numbers(sources), list(years_in(sources))
    known |= {str(end) for span in years for end in (span.first, span.last)}
    missing = []
    for figure in _FIGURES.finditer(claim):
        named = _PERIOD.match(claim, figure.start())
        period = next(years_in(named[0]), None) if named else None
        if period and any(period.first <= span.first <= period.last for span in years):
            continue
        if figure[0].replace(",", "") not in known:
            missing.append(figure[0])
    return missing


def missing_quotations(claim: str, sources: str) -> list[str]:
    quoted = re.findall(r'["“]([^"“”]+)["”]', claim)
    return [words for words in quoted if not stands_in(words, sources)]


def missing_phrases(claim: str, sources: str) -> list[str]:
    """Each run of words that the sources lack, from its first keyword to its last."""
    known, runs, is_open = stems(sources), list[list[int]](), False
    for word in WORD.finditer(claim):
        if word[0].lower() in STOP_WORDS:
            continue
        if stem(word[0].lower()) in known:
            is_open = False
        elif is_open and not re.search(r"[,;:(]", claim[runs[-1][1] : word.start()]):
            runs[-1][1] = word.end()
        else:
            runs.append([word.start(), word.end()])
            is_open = True
    return [claim[start:end] for start, end in runs]


def in_order(claim: str, phrases: Iterable[str]) -> tuple[str, ...]:
    """As they stand in the claim, with those that touch or overlap joined into one."""
    found = (re.search(rf"(?<!\w){re.escape(words)}", claim) for words in phrases)
    spans: list[list[int]] = []
    for start, end in sorted(match.span() for match in found if match):
        if spans and start <= spans[-1][1] + 1:
            spans[-1][1] = max(end, spans[-1][1])
        else:
            spans.append([start, end])
    return tuple(claim[start:end] for start, end in spans)


def _has_form_of(key: str, known: set[str]) -> bool:
    def is_form(word: str) -> bool:
        root = max(SAME_ROOT, len(key) - ENDING, len(word) - ENDING)
        return len(key) >= root and key[:root] == word[:root]

    return key in known or any(map(is_form, known))


def _numbers(text: str) -> set[str]:
    figures = {figure.replace(",", "") for figure in _FIGURES.findall(text)}
    return figures | {_value(words) for words in _SPELLED.findall(text)}


def _value(words: str) -> str:
    return str(sum(_VALUES[word] for word in WORD.findall(words.casefold())))
