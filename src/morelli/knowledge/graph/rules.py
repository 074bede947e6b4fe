"""What one record or document says by itself: the names in its fields, its subject, its names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from morelli.collection import Document, Item, Mention, Passage, column_key
from morelli.collection.derivation import NameFact
from morelli.domains import Domain, EntityType
from morelli.fields import Maker, Vocabulary, read_makers
from morelli.knowledge.records import is_remark
from morelli.text.names import PARTICLE, WORD, name_key, without_brackets
from morelli.text.sentences import split_sentences

OTHER = "other"  # the type of a name that nothing explains
# The type of entity that has this relation takes the understood field, whatever its column is.
MADE_BY, MADE_WITH = "made by", "made with"
OPENING = 12  # passages in which a document may define its subject
OFTEN = 2  # passages that hold a title, from which a document keeps coming back to it
WHOLE = 8  # words, from which a line is a sentence and not a caption
LONGEST_UNKNOWN = 5  # words of a name that only recurs
# The ways in which a name becomes known, the most telling first.
IN_A_FIELD, AS_A_SUBJECT, IN_PROSE = 1, 2, 3

_CAPITALISED = r"[A-ZÀ-ÖØ-Þ][^\W\d_]+(?:-[^\W\d_]+)*"
_PARTICLES = rf"(?:{PARTICLE}|of |the )*"
PROPER_NAME = re.compile(rf"\b(\w++),? ({_CAPITALISED}(?: {_PARTICLES}{_CAPITALISED})+)")


class FieldName(NamedTuple):
    """Something that a record's field names."""

    key: str
    type: str
    named: Maker
    relation: str
    about: str  # the words that describe it


@dataclass(slots=True)
class SourceReading:
    """A record, with its `main` passage and its fields' names, or else a document."""

    passages: Sequence[Passage]
    item: Item | None = None
    main: Passage | None = None
    fields: list[FieldName] = field(default_factory=list)
    definition: Mention | None = None  # the sentence in which a document says what its subject is
    prose: list[Passage] = field(default_factory=list)


class SourceReader:
    """Reads sources by a domain's types of entity."""

    def __init__(self, domain: Domain) -> None:
        self._types = domain.entities
        self._vocabulary = Vocabulary.of(domain)
        self._plan = lru_cache(maxsize=256)(self._columns_by_type)
        self._by_cue = {cue: kind for kind, own in self._types.items() for cue in own.cues}
        self._in_cell = lru_cache(maxsize=2**14)(self._names_in_cell)

    def record(self, item: Item, passages: Sequence[Passage]) -> SourceReading:
        main = next((passage for passage in passages if not is_remark(passage)), None)
        # A record with no description has only its fields for a text.
        prose = [passage for passage in passages if passage.context and not passage.navigation]
        return SourceReading(
            passages, item, main, [*self._fields(item)] if main else [], prose=prose
        )

    def document(self, document: Document, passages: Sequence[Passage]) -> SourceReading:
        usable = [passage for passage in passages if not passage.navigation]
        prose = [passage for passage in usable if passage.context]
        return SourceReading(passages, definition=self._definition(document, usable), prose=prose)

    def facts(self, source: SourceReading) -> list[NameFact]:
        facts = [
            NameFact(own.key, IN_A_FIELD, own.named.name, own.type, own.named.since or 0)
            for own in source.fields
        ]
        if defined := source.definition:
            facts.append(NameFact(defined.entity, AS_A_SUBJECT, defined.name, defined.type, 0))
        for passage in source.prose:
            found = {name_key(name): (cue, name) for cue, name in PROPER_NAME.findall(passage.text)}
            facts += [
                NameFact(key, IN_PROSE, name, self._type_by_cue(cue), 0)
                for key, (cue, name) in found.items()
                if key.count(" ") < LONGEST_UNKNOWN
            ]
        return facts

    def _fields(self, item: Item) -> Iterator[FieldName]:
        understood = item.fields
        maker_column = understood.columns.get("maker", "")
        values = {"label": item.label, **item.metadata}
        for kind, entity_type, columns, has_makers in self._plan(tuple(values), maker_column):
            if has_makers:
                cell = item.metadata.get(maker_column, "") if len(understood.makers) == 1 else ""
                # "Rubens and workshop" is one relation, and the qualified one is the safer.
                for maker in sorted(understood.makers, key=lambda maker: not maker.qualifier):
                    yield _field_name(kind, entity_type, maker, cell or maker.name)
            cells = list(filter(None, map(values.get, columns)))
            if entity_type.relation == MADE_WITH and understood.medium:
                cells.append(understood.medium)
            for cell in dict.fromkeys(cells):
                yield from self._in_cell(kind, cell)

    def _columns_by_type(
        self, header: tuple[str, ...], maker_column: str
    ) -> list[tuple[str, EntityType, list[str], bool]]:
        """Each type that such a record may name, its columns, and whether it takes the makers."""
        by_key, maker_key, plan = {column_key(n): n for n in header}, column_key(maker_column), []
        for kind, own in self._types.items():
            keys = list(map(column_key, own.fields))
            has_makers = own.people and (own.relation == MADE_BY or maker_key in keys)
            keys = [key for key in keys if key in by_key and not (has_makers and key == maker_key)]
            if keys or has_makers or own.relation == MADE_WITH:
                plan.append((kind, own, [by_key[key] for key in keys], has_makers))
        return plan

    def _names_in_cell(self, kind: str, cell: str) -> list[FieldName]:
        entity_type = self._types[kind]
        if entity_type.people:
            names: Sequence[Maker] = read_makers(cell, vocabulary=self._vocabulary)
        else:  # what follows a comma is mostly measurements
            parts = (part.split(",")[0].strip() for part in re.split(r"[;|\n]", cell))
            vague = set(entity_type.unnamed)
            names = [Maker(p) for p in parts if not set(WORD.findall(p.casefold())) <= vague]
        return [_field_name(kind, entity_type, named, cell) for named in names]

    def _definition(self, document: Document, passages: Sequence[Passage]) -> Mention | None:
        """A document whose opening defines its title is about an entity of that name.

        So is one that opens a sentence with its title, and keeps coming back to it.
        """
        name = without_brackets(document.title)
        key, needed = name_key(name), _capitalised(name)
        is_recurring = sum(name.lower() in p.text.lower() for p in passages) >= OFTEN
        opening = None
        for passage in passages[:OPENING]:
            for sentence in split_sentences(passage.text):
                words = name_key(sentence).split()
                rest = re.search(r"\b(?:is|was|are|were) (?:an?|the|one) (.*)", sentence)
                # "Raffaello Sanzio, known as Raphael, was a painter"
                is_alias = rest and needed and needed <= _capitalised(sentence[: rest.start()])
                is_named = key.partition(" ")[0] in words[:4] or (is_alias and is_recurring)
                if rest and is_named and not sentence.startswith("This "):
                    return Mention(key, passage.id, name, self._type_by_cue(rest[1]), sentence)
                is_whole = len(words) >= WHOLE and "." in sentence[-12:]
                if not opening and is_whole and " ".join(words).startswith(f"{key} "):
                    opening = Mention(key, passage.id, name, self._type_by_cue(sentence), sentence)
        return opening if is_recurring else None

    def _type_by_cue(self, text: str) -> str:
        words = WORD.findall(text.casefold())[:25]
        return next((self._by_cue[word] for word in words if word in self._by_cue), OTHER)


def _capitalised(text: str) -> set[str]:
    return {name_key(word) for word in WORD.findall(text) if word[0].isupper()}


def _field_name(kind: str, entity_type: EntityType, named: Maker, cell: str) -> FieldName:
    relation = f"has the {named.role}" if named.assisted else entity_type.relation
    about = " ".join(cell.split()) if entity_type.people and not named.qualifier else named.name
    return FieldName(name_key(named.name), kind, named, named.qualifier or relation, about)
