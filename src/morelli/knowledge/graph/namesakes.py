"""Whom a text means by a surname or another short form of a name, if anyone who is known."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from morelli.collection import Passage
from morelli.fields.same_maker import naming
from morelli.fields.vocabulary import LISTS
from morelli.text.keywords import STOP_WORDS
from morelli.text.names import PARTICLES, WORD, NameFinder, NamePlace, fold, surname, word_key
from morelli.text.sentences import split_sentences, without_footnotes

_PARTICLES = PARTICLES | {"d", "of"}
_TITLES = frozenset(LISTS["names"]["titles"])
# "The French painter" stands before a name without being part of it.
_DESCRIBING = frozenset({*LISTS["names"]["unnamed"], *map(str.lower, LISTS["nationalities"])})
_PLACING = frozenset({"in", "at", "near"})
_WITHIN_A_NAME = re.compile(r"[ \xa0-]|['’] ?")
_GENERATION_NEXT = re.compile(r",? (?:the (?:Elder|Younger)|[IV]{2,4}|[JS]r)\b")
_STRANGER = ""  # in place of an entity's key: the bearer of a name that is not known
_Bearers = dict[str, Counter[str]]  # for each surname, how often each bearer is named at length


@dataclass(frozen=True, slots=True)
class _Name:
    """Capitalised words that stand together, and the particles between them."""

    words: tuple[str, ...]  # keys, of all but particles
    written: str
    before: str  # the word before the name, in lower case
    place: NamePlace  # with no entity yet


@dataclass(frozen=True, slots=True)
class _Person:
    name: str
    words: frozenset[str]
    particle: str  # the "van" or "di" before a surname that is often a town or a father


class KnownPeople:
    """People by key, and their keys by surname."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.by_key = {key: _person(name) for key, name in names.items()}
        self.by_surname: dict[str, list[str]] = {}
        for key, name in sorted(names.items()):
            for word in WORD.findall(surname(name))[-1:]:
                self.by_surname.setdefault(word_key(word), []).append(key)


class Namesakes:
    """Finds entities in one source, and takes a person's surname only where it can mean no other.

    `subjects` are the people whom that record or document is about. `cues` are words that are said
    of such people, as "painter" is. `terms` are the keys of the domain's own words.
    """

    def __init__(
        self,
        finder: NameFinder,
        passages: Sequence[Passage],
        *,
        people: KnownPeople,
        subjects: Set[str],
        cues: Set[str],
        terms: Set[str],
    ) -> None:
        self._terms = terms
        self._finder, self._subjects, self._cues = finder, subjects, cues
        self._people, self._by_surname = people.by_key, people.by_surname
        self._common = {w for p in passages for w in WORD.findall(p.text) if w.islower()}
        self._in_sentence: dict[str, list[_Name]] = {}
        self._in_passage: dict[int, _Bearers] = {}
        self._in_source: _Bearers = defaultdict(Counter)
        for passage in passages:
            self._count(passage)

    def find(self, sentence: str, passage: Passage) -> dict[str, int]:
        """Each entity that a sentence of the passage names, with the number of words before it."""
        text = without_footnotes(sentence)
        names = self._names_in(text)
        around = {at: name for name in names for at in range(name.place.start, name.place.end)}
        found: dict[str, int] = {}
        taken: set[int] = set()
        places = list(self._finder.places(text))
        for place in places:
            if place.entity in self._people:
                if self._is_another(place, around.get(place.start), text):
                    continue
                taken.add(place.end)
            elif place.entity not in self._terms and _is_in_a_longer_name(place, places, text):
                continue
            found.setdefault(place.entity, place.position)
        for name in names:
            if name.place.end not in taken and (key := self._meant(name, passage)):
                found.setdefault(key, name.place.position)
        return dict(sorted(found.items(), key=lambda pair: pair[1]))

    def _is_another(self, place: NamePlace, name: _Name | None, text: str) -> bool:
        """True of Raphael in "Raphael Holinshed", and of Jan Steen in "Jan Steen the Younger"."""
        own = self._people[place.entity].words
        if place.entity in self._subjects:
            return False
        if _GENERATION_NEXT.match(text, place.end):
            return True
        return len(own) == 1 and name is not None and not own.issuperset(name.words)

    def _meant(self, name: _Name, passage: Passage) -> str | None:
        word = name.words[-1]
        if word not in self._by_surname:
            return None
        if len(name.words) > 1:
            return self._bearer(name, word)
        if (last := WORD.findall(name.written)[-1].lower()) in self._common or last in STOP_WORDS:
            return None
        bearers = self._by_surname[word]
        own = [key for key in bearers if key in self._subjects]
        for named in (
            self._in_passage.get(passage.id, {}).get(word),
            Counter(own),
            self._in_source.get(word),
        ):
            leaders = named.most_common(2) if named else []
            if leaders and (len(leaders) == 1 or leaders[0][1] > leaders[1][1]):
                key = leaders[0][0]
                is_town = key and self._people[key].particle and name.before in _PLACING
                return None if is_town else key
        return bearers[0] if len(bearers) == 1 and self._is_likely(name, passage) else None

    def _is_likely(self, name: _Name, passage: Passage) -> bool:
        """Of the one known bearer, whom the document does not introduce."""
        (word,) = name.words
        (key,) = self._by_surname[word]
        particle = self._people[key].particle
        if self._in_source.get(word):
            return False
        if particle:
            return name.before == particle
        has_cue = not self._cues.isdisjoint(WORD.findall(passage.text.lower()))
        return has_cue or self._names_others(passage, key)

    def _names_others(self, passage: Passage, key: str) -> bool:
        named = self._in_passage.get(passage.id, {}).values()
        return any(other not in (key, _STRANGER) for bearers in named for other in bearers)

    def _bearer(self, name: _Name, word: str) -> str:
        """The one person whose name holds all these words."""
        fitting = [k for k in self._by_surname[word] if naming(self._people[k].name, name.written)]
        whole = [k for k in fitting if self._people[k].words == set(name.words)]
        return (whole or fitting)[0] if len(whole or fitting) == 1 else _STRANGER

    def _count(self, passage: Passage) -> None:
        bearers: _Bearers = defaultdict(Counter)
        for sentence in split_sentences(passage.text):
            for name in self._names_in(without_footnotes(sentence)):
                for word in set(filter(self._by_surname.get, name.words)) if name.words[1:] else ():
                    bearers[word][self._bearer(name, word)] += 1
        for word, named in bearers.items():
            self._in_source[word].update(named)
        if bearers:
            self._in_passage[passage.id] = bearers

    def _names_in(self, text: str) -> list[_Name]:
        """None matters in a sentence that has no known person's surname."""
        if text not in self._in_sentence:
            has_surname = any(word_key(word) in self._by_surname for word in WORD.findall(text))
            self._in_sentence[text] = list(self._names(text)) if has_surname else []
        return self._in_sentence[text]

    def _names(self, text: str) -> Iterator[_Name]:
        words = list(WORD.finditer(text))
        articles = counted = 0
        for first, last in _runs(text, words):
            while first <= last and self._only_leads(words, first, last):
                first += 1
            keys = _keys(word[0] for word in words[first : last + 1])
            if not keys:
                continue
            articles += sum(word[0].lower() == "the" for word in words[counted:first])
            counted, start, end = first, words[first].start(), words[last].end()
            yield _Name(
                keys,
                written=text[start:end],
                before=words[first - 1][0].lower() if first else "",
                place=NamePlace("", position=first - articles, start=start, end=end),
            )

    def _only_leads(self, words: Sequence[re.Match[str]], at: int, last: int) -> bool:
        """Whether a word before a name is no part of it: "Later Monet", "Portrait of Monet"."""
        word = words[at][0].lower()
        if at == last or (len(word) == 1 and word != "a"):
            return False
        if word in STOP_WORDS or word in _TITLES or word in _DESCRIBING or word.endswith("ist"):
            return True
        if word in _PARTICLES:
            return word not in ("st", "saint")
        return word in self._common and (at == 0 or words[at + 1][0] == "of")


def _is_in_a_longer_name(place: NamePlace, known: Sequence[NamePlace], text: str) -> bool:
    """True of Mary in "Mary Cassatt" and "Queen Mary", but not of "Renaissance Florence"."""
    if " " in place.entity:
        return False
    words = list(WORD.finditer(text))
    runs = (words[first : last + 1] for first, last in _runs(text, words))
    run = next((run for run in runs if run[0].start() <= place.start < run[-1].end()), [])
    before = [word for word in run if word.start() < place.start][-1:]
    after = [word for word in run if word.start() >= place.end][:1]
    # A sentence's first word has a capital anyway. "Of" and "Saint" lead up to the name itself.
    leading = STOP_WORDS | _PARTICLES | _DESCRIBING
    before = [word for word in before if word is not words[0] and word[0].lower() not in leading]
    return any(not any(p.start <= w.start() < p.end for p in known) for w in (*before, *after))


def _runs(text: str, words: Sequence[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """The numbers of the first and the last word of each run of capitalised words."""
    first = last = -1
    for number, word in enumerate(words):
        previous = words[number - 1]
        gap = text[previous.end() : word.start()]
        is_initial = gap in (".", ". ") and (len(previous[0]) == 1 or previous[0] == "St")
        is_capital = word[0][0].isupper()
        is_link = word[0] in _PARTICLES or (
            word[0] == "the" and bool(_GENERATION_NEXT.match(text, previous.end()))
        )
        is_joined = is_initial or _WITHIN_A_NAME.fullmatch(gap)
        if first >= 0 and not (is_joined and (is_capital or is_link)):
            yield first, last
            first = -1
        if is_capital:
            first, last = number if first < 0 else first, number
    if first >= 0:
        yield first, last


def _keys(words: Iterable[str]) -> tuple[str, ...]:
    linking = _PARTICLES - {"st", "saint"} | {"the"}
    return tuple(word_key(word) for word in words if fold(word) not in linking)


@lru_cache(maxsize=2**14)
def _person(name: str) -> _Person:
    words = WORD.findall(name)
    *given, _ = fold(name.removesuffix(name.rpartition(surname(name))[2])).split() or [""]
    has_particle = given and given[-1] in _PARTICLES and "-" not in surname(name)
    return _Person(name, frozenset(_keys(words)), given[-1] if has_particle else "")
