"""A question as a query, with each of its words accounted for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile, groupby, takewhile
from typing import Literal

from morelli.collection import Collection
from morelli.collection.query import CollectionQuery, Condition
from morelli.collection.query.value_tests import stemmed
from morelli.questions.amounts import SMALL, Amount
from morelli.questions.anchors import anchored
from morelli.questions.lexicon import SYNONYMS, TableLexicon
from morelli.questions.logic import read_logic
from morelli.questions.ranges import Ranges
from morelli.questions.results import WantedResult, read_contrast
from morelli.questions.spans import HARMLESS, Account, Span, having, read_as, rewrite, words_in
from morelli.questions.tagger import BREAKS, NAMING_FIELDS
from morelli.questions.values import CONTENT, read_values
from morelli.text.keywords import STOP_WORDS

# The probabilities from which the tagger is believed: of a small word, of another in its usual
# role, of one out of its role, and of a new one or any in a question that asks for everything.
# `benchmarks/collection_questions.py --sweep` tries others.
SURE = {"small": 0.55, "usual": 0.75, "unusual": 0.9, "new": 0.98}
MOST_WORDS = 80
MOST_DOUBTS = 3  # that are said
NOT_A_QUERY = "That does not seem to ask which items the collection has, or how many."
# A word is given one of these on trust, since it is a doubt unless a rule has a use for it.
_CHECKED = ("more", "less", "versus", "only", "those", "count", "field")
_NEGATIONS = ("not", "no", "never", "none", "nobody", "nothing", "hardly")
_ARTICLES = ("a", "an", "the")
_STATES = SYNONYMS["states"]
_TELLING = ("say", "tell", "report", "state", "explain")
_ANCHORED = {"maker": "condition", "makers": "condition", "value": "condition"}


@dataclass(frozen=True)
class QuestionReading:
    """With any `doubts` the question is declined, and `query` is what was understood of it."""

    query: CollectionQuery | None
    notes: tuple[str, ...] = ()  # how words were taken
    doubts: tuple[str, ...] = ()
    # Whether it asks for some of the "items", or for what only a "table" gives, such as a count.
    subject: Literal["", "items", "table"] = ""

    @property
    def refusal(self) -> str:
        return " ".join(["That question is not answered.", *self.doubts[:MOST_DOUBTS]])


def read_question(collection: Collection, text: str) -> QuestionReading:
    """It loads no model but the text encoder."""
    lexicon = TableLexicon.of(collection)
    account = Account()
    if len(text.split()) > MOST_WORDS:
        return QuestionReading(None, doubts=(f"The question has over {MOST_WORDS} words.",))
    words = anchored(" ".join(text.split()), lexicon, account)
    words = lexicon.tagger.tagged(words) if words else []
    if len(having(words, "foreign")) > 1:
        why = "The small models read only English. A strong model reads any language."
        return QuestionReading(None, doubts=(why,), subject="table")
    settled = [_settled(word, lexicon) for word in _with_negations(words)]
    spans = _meaningful(settled, lexicon, account)
    for state in _states(settled):
        account.doubt(f"No field answers to “{state}”.")
    try:
        spans = Ranges(lexicon, account).read(read_values(spans, lexicon, account))
        spans, parts = read_contrast(spans)
        query = WantedResult(read_logic(spans, lexicon, account), lexicon, account).query(parts)
    except ValueError as error:  # by which a query refuses what it cannot hold
        return QuestionReading(None, doubts=(f"It makes no query: {error}.",), subject="table")
    if not query.conditions and not query.by and not account.doubts:
        passed = [word for word in having(words, "frame") if word.key not in STOP_WORDS | {*BREAKS}]
        # "Total number" asks for a count, whichever way "total" is taken.
        passed = [word for word in passed if lexicon.tagger.usual_role(word.text) != query.result]
        if query.result == "list" and not having(words, "item"):
            account.doubt(NOT_A_QUERY)
        elif unsure := [word for word in passed if word.sure < SURE["new"]]:
            account.unread(*unsure)
    doubts = tuple(dict.fromkeys(account.doubts))
    offered = None if doubts and not query.conditions else query
    return QuestionReading(offered, tuple(account.notes), doubts, _subject(words))


def _subject(words: list[Span]) -> Literal["", "items", "table"]:
    """ "How many works" and "how many are" are for the table. "How many years" need not be."""
    for at, word in enumerate(words):
        is_of_items = word.role in ("item", "material") or word.anchor == "makers"
        # "Sources" are an astronomer's items, but not those that say something.
        is_of_items = is_of_items and not any(w.key in _TELLING for w in words[at + 1 : at + 2])
        has_no_noun = word.role == "verb" and word.before in ("many", "which")
        if has_no_noun or (is_of_items and word.key.endswith("s")):
            return "table" if having(words[:at], "count", "share", "sum", "average") else "items"
    return ""


def _states(words: list[Span]) -> Iterator[str]:
    """Words that are each harmless, and together say where the items are or who has them."""
    said = " ".join("," if w.key in BREAKS else w.key if w.role in HARMLESS else "@" for w in words)
    for pattern in _STATES["patterns"]:
        yield from (match[0] for match in re.finditer(pattern.format(**_STATES), said))
    for _, own in groupby(words, lambda word: word.key in BREAKS):
        clause = list(own)
        ending = [*takewhile(lambda word: word.role in HARMLESS, clause[::-1])][::-1]
        predicate = [*dropwhile(lambda word: word.role != "verb" or word.key == "which", ending)]
        subject = clause[: len(clause) - len(predicate)]
        is_idle = all(w.role == "item" or w.key in _STATES["having"].split() for w in predicate)
        if not is_idle and any(word.role != "frame" or word.key == "what" for word in subject):
            yield words_in(predicate)


def _with_negations(words: list[Span]) -> Iterator[Span]:
    """ "Don't we have any?" denies nothing. After "which" or "how many", a negation always does."""
    is_asking = False
    for word in words:
        is_passed = word.key in _NEGATIONS and word.role in (*HARMLESS, *NAMING_FIELDS)
        yield replace(word, role="other") if is_asking and is_passed else word
        opens = word.key in ("which", "what") or word.role in ("count", "share")
        is_asking = opens or (is_asking and BREAKS.get(word.key) != "stop")


def _settled(word: Span, lexicon: TableLexicon) -> Span:
    """Its role, once what rules found and the tagger's doubt are taken into account."""
    if word.anchor == "column":
        role = word.role if word.role in (*NAMING_FIELDS, "order") else "field"
        return replace(word, role=role, field=word.value)
    if word.anchor == "quote" or (word.anchor and word.role not in ("other", "word")):
        role = _ANCHORED.get(word.anchor, word.anchor)
        return replace(word, role=role, field=word.value.field if role == "condition" else "")
    if word.key in BREAKS:
        return word if word.role == "between" else replace(word, role="frame")
    if word.role == "other" and word.key in ("only", "just"):
        return replace(word, role="only")
    if word.role == "number":
        amount = Amount(SMALL[word.key]) if word.key in SMALL else None
        return replace(word, role="number" if amount else "other", value=amount)
    # Where one column tells paintings from prints, "paintings" is no word for all the items.
    usual, _, field = lexicon.tagger.usual.get(word.key, "").partition(".")
    is_a_value = lexicon.whole_values.get(stemmed(word.text), {}).keys() - {"title"}
    if word.role in HARMLESS and is_a_value and (word.role == "item" or not usual):
        return replace(word, role="value")
    is_an_article = word.key in _ARTICLES and word.role in HARMLESS
    if word.role in (*CONTENT, "word") or is_an_article or word.sure >= _needed(word, usual):
        return word
    return replace(word, role=usual if usual in _CHECKED else "other", field=field)


def _needed(word: Span, usual: str) -> float:
    """The probability from which a role is believed."""
    if not usual:
        return SURE["new"]
    if word.role in HARMLESS and usual in HARMLESS:
        return SURE["small" if usual != "frame" or word.key in STOP_WORDS else "usual"]
    is_unusual = word.role in HARMLESS or usual in CONTENT or "field" == usual != word.role
    return SURE["unusual" if is_unusual else "small"]


def _meaningful(words: list[Span], lexicon: TableLexicon, account: Account) -> list[Span]:
    """Neighbours with one role are joined, and the harmless ones leave only a mark in a `gap`."""
    spans, gap = list[Span](), set[str]()
    for pattern in (
        "show (frame? (thing|genre|word|name|or))+",
        "thing (or? (genre|word)|or value)",
    ):
        words = rewrite(words, pattern, partial(_all_as, "thing"))
    words = rewrite(words, "(name|genre) frame? word|word frame? name", partial(_all_as, "word"))
    owned = "count condition+ distinct.maker item"  # "how many Dutch artists' works" counts works
    words = rewrite(words, owned, lambda own: [*own[:-2], own[-1]])
    for _, own in groupby(words, _kind):
        run = list(own)
        if run[0].role in HARMLESS:
            gap |= {BREAKS.get(word.key, word.role) for word in run}
            gap |= {word.field for word in run if word.role == "verb"}
            continue
        sure = min(word.sure for word in run)
        field = max((word.field for word in run), key=bool)
        span = replace(run[0], text=words_in(run), field=field, gap=frozenset(gap), sure=sure)
        # "Date of birth" names one field, and "number of" asks once.
        goes_on = gap == {"frame"} and span.role not in (*CONTENT, "word", "not", "number")
        is_same = spans and (spans[-1].role, spans[-1].field) == (span.role, span.field)
        if not (goes_on and is_same and not span.anchor):
            spans.append(span)
        gap = set()
    return [own for span in spans for own in _with_field(span, lexicon, account)]


def _kind(word: Span) -> object:
    """What two neighbours must share to be one span."""
    return id(word) if word.anchor else (word.role, word.role in NAMING_FIELDS and word.field)


def _all_as(role: str, words: list[Span]) -> list[Span] | None:
    """The words of one phrase, such as "John the Baptist", get one role."""
    if any(w.anchor or (w.role == "frame" and w.key not in (*_ARTICLES, "of")) for w in words):
        return None
    if role == "thing" and any(word.is_capital for word in words):
        return None  # a small model cannot tell who is shown
    return [word if word.role in ("show", "or") else replace(word, role=role) for word in words]


def _with_field(span: Span, lexicon: TableLexicon, account: Account) -> list[Span]:
    """The tagger's name for a field becomes the table's."""
    if span.role in ("other", "foreign"):
        return account.unread(span)
    if span.role == "firm" and lexicon.tagger.usual_role(span.text) == "qualifier":
        return [replace(span, role="qualifier")]  # "attributed", with no "firmly" before it
    if span.role == "firm":
        return read_as([span], Condition("qualifier", "known", negated=True))
    if span.role not in NAMING_FIELDS and not (span.role == "order" and span.field):
        return [span]
    field = span.field if span.anchor else lexicon.field_for(span.field)
    if field is None:
        return account.doubt(f"No field answers to “{span.text}”.")
    if span.role in ("known", "lack"):
        return read_as([span], Condition(field, "known", negated=span.role == "lack"))
    return [replace(span, field=field, anchor="event" if span.field == "acquired" else span.anchor)]
