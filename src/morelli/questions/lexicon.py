"""The words that a collection has: the names of its columns, and those of its values and makers."""

import tomllib
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase

from morelli.collection import Collection
from morelli.collection.query.table import QueryTable
from morelli.collection.query.value_tests import stemmed
from morelli.fields import NATIONALITIES
from morelli.fields.column_names import words_of
from morelli.models.bert import vocabulary
from morelli.models.hub import locate
from morelli.questions.spans import HARMLESS
from morelli.questions.tagger import ENCODER, Tagger
from morelli.text.names import WORD, fold

SYNONYMS = tomllib.loads(Path(__file__).with_name("synonyms.toml").read_text("utf-8"))
LONG_NAME = 7  # letters, from which one wrong letter is a slip. Manet is not Monet
_OF_AN_ERROR = frozenset({"e", "err", "error", "rms", "sigma", "unc", "isl", "resid"})


class TableLexicon:
    """Made once for each state of a collection."""

    def __init__(self, collection: Collection) -> None:
        name = collection.setting("text_encoder") or collection.domain.encoders.text
        self.encoder = locate(name).folder if name.partition("@")[0] == ENCODER else None
        self.table, self.tagger = QueryTable.of(collection), Tagger.fitted(self.encoder)
        own = [name for name, column in self.table.columns.items() if column.kind == "names"]
        # Those whose values a question may use without naming the field.
        self.named_fields = ["label", "medium", *own]

    @staticmethod
    def of(collection: Collection) -> "TableLexicon":
        return collection.derived(TableLexicon, lambda: TableLexicon(collection))

    @cached_property
    def whole_values(self) -> dict[str, dict[str, str]]:
        """By its stems, each value with the fields that have it."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for field in (*self.named_fields, "title"):
            for value in self.table.distinct(field):
                found[stemmed(value)].setdefault(field, value)
        return dict(found)

    @cached_property
    def column_names(self) -> dict[str, str]:
        """By the stems of a column's name, or of a word that no other column's name has."""
        names: dict[str, str] = {}
        bearers = defaultdict(set)
        for column in [*self.table.columns, *self.table.sources("label")]:
            words, unit = words_of(column.rpartition(".")[2]), self.table.unit(column).lower()
            bare = [word for word in words if word != unit]
            for own in (bare[::-1], bare, words, ["".join(words)]):
                names[stemmed(" ".join(own))] = self.table.understood_as(column)
            for word in bare:
                if len(word) > 3 and self.tagger.usual_role(word) in ("", "value"):
                    bearers[stemmed(word)].add(self.table.understood_as(column))
        return {word: min(own) for word, own in bearers.items() if len(own) == 1} | names

    @cached_property
    def name_words(self) -> set[str]:
        return {word for name in self.table.makers for word in WORD.findall(fold(name))}

    @cached_property
    def value_words(self) -> set[str]:
        values = (v for field in self.named_fields for v in self.table.distinct(field))
        texts = (*values, *self.table.columns, *NATIONALITIES)
        return {word for text in texts for word in WORD.findall(fold(text))}

    def holding(self, field: str, words: str) -> list[str]:
        return [value for value in self.table.distinct(field) if stemmed(words) in stemmed(value)]

    def is_numeric(self, field: str) -> bool:
        column = self.table.columns.get(field)
        return column.kind == "number" if column else bool(self.table.unit(field))

    def field_for(self, kind: str) -> str | None:
        """The field or column that holds what the tagger calls so, if any item has it."""
        if kind not in SYNONYMS["columns"]:
            return kind if kind and self.table.has(kind) else None
        if kind == "size" and self.table.has("area"):
            return "area"
        usual = SYNONYMS["columns"][kind]
        ranks = {
            name: ("peak" in words, min(usual.index(word) for word in words if word in usual))
            for name, column in self.table.columns.items()
            if (words := set(words_of(name))) & set(usual) and not words & _OF_AN_ERROR
            if column.kind == "number" or (kind == "acquired" and words & {"date", "acquired"})
        }
        return min(ranks, key=ranks.__getitem__, default=None)

    def is_english(self, word: str) -> bool:
        """As far as the encoder's vocabulary goes. Without that, any word may be."""
        endings = ("", "s", "es", "d", "ed", "ing", "ly")
        forms = {fold(word).removesuffix(ending) for ending in endings}
        forms |= {form.removeprefix(start) for form in forms for start in ("un", "re")}
        known = vocabulary(self.encoder) if self.encoder else forms
        return fold(word) in known or any(len(form) > 3 and form in known for form in forms)

    def respelt(self, word: str, beside: tuple[str, str], *, is_name: bool) -> str:
        """The known word one slip away from what is no word, going by the two `beside` it."""
        plain, usual = fold(word), self.tagger.usual
        own = (self.name_words, self.value_words)
        is_known = any(form in known for form in (plain, plain.removesuffix("s")) for known in own)
        is_known = is_known or plain.removesuffix("es") in self.name_words
        if len(word) < 3 or not word.isalpha() or is_known or plain in usual:
            return word
        if self.is_english(word):
            return word
        for typed, ending in {plain.removesuffix("s"): "s", plain: ""}.items():
            near = _slips(typed, with_wrong_letters=len(typed) >= LONG_NAME) & self.name_words
            if len(near) == 1 and len(typed) > 3:
                return near.pop().capitalize() + ending
        slips = _slips(plain, with_wrong_letters=len(plain) > 4)
        near = slips & self.value_words
        near |= {
            w for w in slips if not is_name and len(w) > 2 and w in usual and usual[w] != "foreign."
        }
        near = {own for own in near if self.tagger.knows_beside(own, *beside)} or near
        meanings = {"" if self.tagger.usual_role(w) in HARMLESS else stemmed(w) for w in near}
        return max(sorted(near), key=len) if len(meanings) == 1 else word


def synonyms(words: str) -> list[str]:
    others = (own for word, own in SYNONYMS["values"].items() if stemmed(word) == stemmed(words))
    singular = [words[:-2]] if words.endswith("ses") else []  # which the stems do not give
    return [*singular, words, *next(others, ())]


def _slips(word: str, *, with_wrong_letters: bool) -> set[str]:
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    near = {a + b[1:] for a, b in cuts} | {a + b[1::-1] + b[2:] for a, b in cuts}
    near |= {a + letter + b for a, b in cuts for letter in ascii_lowercase}
    if with_wrong_letters:
        near |= {a + letter + b[1:] for a, b in cuts for letter in ascii_lowercase}
    return near
