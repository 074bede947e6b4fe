"""The graph that needs no model, kept up to date by deriving only what has changed."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from morelli.collection import Collection
from morelli.collection.derivation import Due, GraphSource, NameFact
from morelli.collection.graph import Graph
from morelli.fields.understanding import EDITION
from morelli.hashing import digest
from morelli.knowledge.graph.lexicon import Lexicon
from morelli.knowledge.graph.mentions import Mentioning, words_of
from morelli.knowledge.graph.rules import SourceReader, SourceReading

RULES = 3  # raise it when the same passages give another graph, which is then derived again
RECORDS_AT_ONCE, DOCUMENTS_AT_ONCE = 2500, 8  # in one transaction


def refresh_graph(collection: Collection) -> None:
    """Call after writing. It also finishes what an interrupted writer has left."""
    collection.links.refresh()
    if collection.setting("graph") != _state(collection):
        _start_again(collection)
    if not collection.derivation.is_behind():
        return
    steps = _Steps(collection)
    while steps.take_next():
        pass


def graph_of(collection: Collection) -> Graph:
    """For readers, who derive nothing unless the graph is of another domain or format."""
    if collection.setting("graph") not in (None, _state(collection)):
        refresh_graph(collection)
    return collection.graph


def rebuild_graph(collection: Collection) -> None:
    collection.links.start_again()
    _start_again(collection)
    refresh_graph(collection)


def _state(collection: Collection) -> str:
    return digest(EDITION, RULES, collection.domain.model_dump(include={"entities", "ask"}))


def _start_again(collection: Collection) -> None:
    with collection.database.transaction():
        collection.derivation.start_again()
        collection.set("graph", _state(collection))


class _Steps:
    """All facts come first, so that prose is mostly read once, with the final lexicon."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._store = collection, collection.derivation
        self._domain = collection.domain
        self._reader, self._lexicon = SourceReader(self._domain), Lexicon(self._store, self._domain)

    def take_next(self) -> bool:
        """False if nothing was due."""
        with self._collection.database.transaction():
            if sources := self._due(Due.FACTS):
                self._tally(sources)
            elif sources := self._due(Due.MENTIONS):
                self._mention(self._read(sources))
            return bool(sources)

    def _due(self, stage: Due) -> list[GraphSource]:
        sources = self._store.due(stage, RECORDS_AT_ONCE)
        documents = [source for source in sources if not source.is_item]
        return documents[:DOCUMENTS_AT_ONCE] or sources

    def _tally(self, sources: Sequence[GraphSource]) -> None:
        read = self._read(sources)
        facts = {number: self._reader.facts(source) for number, source in read.items()}
        changes = Counter[NameFact](fact for own in facts.values() for fact in own)
        changes.subtract(fact for source in sources for fact in source.facts)
        self._store.keep_facts(facts)
        self._store.finish({}, gone=[s.number for s in sources if s.number not in read])
        self._lexicon.update(changes)
        self._mention({n: source for n, source in read.items() if not source.prose})

    def _mention(self, read: dict[int, SourceReading]) -> None:
        if not read:
            return
        words = {number: words_of(source) for number, source in read.items()}
        names = self._lexicon.for_words(set().union(*words.values()))
        in_prose = any(source.prose for source in read.values())
        found = Mentioning(self._domain, self._lexicon, names, in_prose=in_prose)
        for source in read.values():
            found.read(source)
        ids = [passage.id for source in read.values() for passage in source.passages]
        mentions = sorted(found.mentions, key=lambda mention: -mention.weight)
        self._collection.graph.put("text", mentions, found.relations, passages=ids)
        self._store.finish({number: sorted(own) for number, own in words.items()})

    def _read(self, sources: Sequence[GraphSource]) -> dict[int, SourceReading]:
        """By number: those that are still there."""
        collection, read = self._collection, {}
        ids = [source.name for source in sources if source.is_item]
        items, of_items = collection.items.among(ids), defaultdict(list)
        for passage in collection.passages.of_items(ids):
            of_items[passage.item].append(passage)
        for source in sources:
            if source.is_item and source.name in items:
                read[source.number] = self._reader.record(items[source.name], of_items[source.name])
            elif not source.is_item and (document := collection.documents.get(source.name)):
                own = collection.passages.of_document(source.name)
                if collection.graph.is_imported(source.name):  # which brings its own entities
                    read[source.number] = SourceReading(own)
                else:
                    read[source.number] = self._reader.document(document, own)
        return read
