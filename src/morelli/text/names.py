"""Names: the key under which spellings meet, and finding known names in a text."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

WORD = re.compile(r"[^\W_]+")
LONGEST_NAME = 8  # words

# Spellings that catalogues use interchangeably: Dürer and Duerer, Bruegel and Breughel.
_SPELLINGS = (
    ("gh", "g"),
    ("ck", "k"),
    ("ij", "i"),
    ("y", "i"),
    ("eu", "u"),
    ("ue", "u"),
    ("oe", "o"),
)
# Letters whose strokes and ligatures Unicode does not count as accents.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
SAME_WORD = {"st": "saint", "ste": "sainte", "jr": "younger", "sr": "elder"}
SHORT_WORD = 5  # letters, up to which a doubled one makes another name: More and Moore
PARTICLES = frozenset({
    "van", "von", "de", "der", "den", "del", "della", "di", "da", "du", "des", "la", "le", "ten",
    "ter", "dos", "el", "st", "saint", "y",
})  # fmt: skip
# For a pattern: one that may stand inside a name, with its space.
PARTICLE = f"(?:(?:{'|'.join(sorted(PARTICLES - {'st', 'saint', 'y'}))}) )"
ELDER = (
    r"(?:the )?Elder|Sr\.?|Senior|le Vieux|l['’](?:Ancien|A[iî]n[ée])|(?:le )?père"
    r"|(?:der|die) Ältere|d\. ?[ÄæeO]\.?|de Oude(?:re)?|il Vecchio|el Viejo|o Velho"
    r"|den (?:äldre|ældre|eldre)|starszy"
)
YOUNGER = (
    r"(?:the )?Younger|Jr\.?|Junior|le Jeune|(?:le )?fils|(?:der|die) Jüngere|d\. ?[Jy]\.?"
    r"|de Jongere|il Giovane|el (?:Joven|Mozo)|o Moço|den yngre|młodszy"
)
GENERATION = re.compile(rf",? ({ELDER}|{YOUNGER}|[IV]{{1,4}})$", re.I)


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_PLAIN_LETTERS)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    words = [word_key(word) for word in WORD.findall(name)]
    return " ".join(word for word in words if word != "the") or fold(name)


def without_brackets(text: str) -> str:
    return " ".join(re.sub(r"\([^()]*\)", " ", text).split())


def is_no_title(title: str) -> bool:
    """Whether it only says, in one of the usual languages, that the work has none."""
    usual = ("untitled", "sanstitre", "ohnetitel", "zondertitel", "sintitulo", "senzatitolo")
    return "".join(filter(str.isalnum, fold(title).casefold())) in usual


def surname(name: str) -> str:
    return GENERATION.sub("", name).split()[-1]


@dataclass(frozen=True, slots=True)
class NamePlace:
    """Where a text names an entity."""

    entity: str
    position: int  # the number of words before it
    start: int  # in characters
    end: int


class NameFinder:
    """Finds the longest known name at each place in a text."""

    def __init__(self) -> None:
        self._entities: dict[str, tuple[str, bool]] = {}
        self._starts: set[str] = set()

    def add(self, name: str, entity: str) -> None:
        """A name that begins with a capital is found only where the text has one too."""
        key = name_key(name)
        self._entities.setdefault(key, (entity, name[:1].isupper()))
        self._starts.add(key.partition(" ")[0])

    def find(self, text: str, *, any_case: bool = False) -> dict[str, int]:
        """Each entity named in the text, with the number of words before it."""
        found: dict[str, int] = {}
        for place in self.places(text, any_case=any_case):
            found.setdefault(place.entity, place.position)
        return found

    def places(self, text: str, *, any_case: bool = False) -> Iterator[NamePlace]:
        """Each name in the text, in order."""
        words = [word for word in WORD.finditer(text) if word_key(word[0]) != "the"]
        keys = [word_key(word[0]) for word in words]
        start = 0
        while start < len(keys):
            length = 1
            longest = min(LONGEST_NAME, len(keys) - start) if keys[start] in self._starts else 0
            for size in range(longest, 0, -1):
                entity, capital = self._entities.get(" ".join(keys[start : start + size]), ("", 0))
                if entity and (any_case or not capital or words[start][0][0].isupper()):
                    end = words[start + size - 1].end()
                    yield NamePlace(entity, position=start, start=words[start].start(), end=end)
                    length = size
                    break
            start += length


@lru_cache(maxsize=2**17)
def word_key(word: str) -> str:
    """The same for Brueghel and Bruegel, and for Pissarro and Pisarro. Not for Booth and Both."""
    word = fold(word)
    word = SAME_WORD.get(word, word)
    if re.fullmatch(r"[ivxlc]+|\D*\d.*|.{1,3}", word):  # II is no variant of I, nor 1660 of 160
        return word
    for spelling, plain in _SPELLINGS:
        word = word.replace(spelling, plain)
    single = re.sub(r"(.)\1", r"\1", word)
    return single if len(single) > SHORT_WORD else word
