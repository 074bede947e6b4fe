"""A source's mentions and relations. They depend on that source and the lexicon, and no more."""

import itertools
from collections.abc import Mapping

from morelli.collection import Mention, Passage, Relation
from morelli.collection.derivation import KnownName
from morelli.domains import Domain
from morelli.knowledge.graph.lexicon import Lexicon, person_key, surname_key
from morelli.knowledge.graph.namesakes import KnownPeople, Namesakes
from morelli.knowledge.graph.rules import WHOLE, SourceReading
from morelli.text.names import WORD, NameFinder, word_key
from morelli.text.sentences import split_sentences

WORK = "work"
LIST_OF_NAMES = 6  # a sentence with more entities is a list, and relates none of them
# The weights that decide which mention describes an entity. One in running text is at most 1.
SUBJECT_OF_DOCUMENT, NAMED_IN_RECORD = 3, 2


def work_key(item_id: str) -> str:
    """Works go by id, since many share a title."""
    return f"{WORK}:{item_id}"


def words_of(source: SourceReading) -> set[str]:
    """The keys by which the lexicon's names that bear on it are found."""
    words = {word for passage in source.prose for word in WORD.findall(passage.text)}
    dated = (surname_key(own.named.name) for own in source.fields if own.named.since)
    return {*map(word_key, words), *dated}


class Mentioning:
    """Gathers `mentions` and `relations`. `names` has all that the sources could mention."""

    def __init__(
        self, domain: Domain, lexicon: Lexicon, names: Mapping[str, KnownName], *, in_prose: bool
    ) -> None:
        self._terms, self._names = lexicon.terms, names
        self._finder, people = NameFinder(), dict[str, str]()
        for key, known in names.items() if in_prose else ():
            if not known.generations:
                self._finder.add(known.name, key)
            if known.type in lexicon.people:
                keys = [f"{key}@{year}" for year in known.generations] or [key]
                people |= dict.fromkeys(keys, known.name)
        self._people = KnownPeople(people)
        cues = [domain.subject, *(cue for k in lexicon.people for cue in domain.entities[k].cues)]
        self._cues = frozenset([*cues, *(f"{cue}s" for cue in cues)])
        self.mentions: list[Mention] = []
        self.relations: list[Relation] = []

    def read(self, source: SourceReading) -> None:
        subjects = self._read_fields(source)
        if defined := source.definition:
            known = self._terms.get(defined.entity) or self._names.get(defined.entity) or defined
            said = defined._replace(name=known.name, type=known.type, weight=SUBJECT_OF_DOCUMENT)
            self.mentions.append(said)
            subjects.add(defined.entity)
        if source.prose:
            namesakes = Namesakes(
                self._finder,
                source.prose,
                people=self._people,
                subjects=subjects,
                cues=self._cues,
                terms=self._terms.keys(),
            )
            for passage in source.prose:
                self._read_sentences(passage, namesakes)

    def _read_fields(self, source: SourceReading) -> set[str]:
        item, passage, keys = source.item, source.main, set[str]()
        if item is None or passage is None:
            return keys
        work, title = work_key(item.id), item.title or item.id
        summary = passage.context or passage.text
        self.mentions.append(Mention(work, passage.id, title, WORK, summary, NAMED_IN_RECORD))
        for own in source.fields:
            name = own.named.name
            key = person_key(self._names.get(own.key), own.key, own.named.since)
            named = (term.name, term.type) if (term := self._terms.get(key)) else (name, own.type)
            weight = NAMED_IN_RECORD if own.about != name else 0
            self.mentions.append(Mention(key, passage.id, *named, own.about, weight))
            said = f"{title}: {own.relation} {name}"
            self.relations.append(Relation(work, key, passage.id, own.relation, said))
            keys.add(key)
        return keys

    def _read_sentences(self, passage: Passage, namesakes: Namesakes) -> None:
        for sentence in split_sentences(passage.text):
            found = namesakes.find(sentence, passage)
            whole = len(sentence.split()) >= WHOLE and "." in sentence[-12:]
            for key, position in found.items():
                known = self._names[key.partition("@")[0]]
                weight = (1 if whole else 0.1) / (1 + position)
                said = known.name, known.type, sentence
                self.mentions.append(Mention(key, passage.id, *said, weight))
            keys = [work_key(passage.item), *found] if passage.item else list(found)
            if whole and len(keys) <= LIST_OF_NAMES:
                self.relations += [
                    Relation(head, tail, passage.id, kind="mentioned with", description=sentence)
                    for head, tail in itertools.combinations(keys, 2)
                ]
