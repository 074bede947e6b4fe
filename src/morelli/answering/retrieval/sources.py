"""One question's access to the description and the sources, a step at a time."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from morelli.answering.evidence import Evidence, without
from morelli.answering.planning.needs import Need
from morelli.answering.retrieval.passages import PassageSearch
from morelli.answering.retrieval.ranking import Ranker, Ranking
from morelli.answering.retrieval.weights import fitted_weights
from morelli.answering.subject import Subject
from morelli.answering.text_reader import TextReader
from morelli.collection import Collection
from morelli.knowledge.index import Index


@dataclass
class Sources:
    """Ranks sentences for each step once, however often the writer comes back to it."""

    collection: Collection
    subject: Subject
    question: str
    reader: TextReader | None  # one that gives probabilities, if there is one
    withheld: tuple[str, ...] = ()
    at_hand: Sequence[Evidence] = ()  # ranked beside whatever a search finds
    searches: bool = True  # false where another retrieval has already chosen the evidence
    _ranker: Ranker | None = None
    _rankings: dict[str, Ranking] = field(default_factory=dict)

    def ranking(self, need: Need) -> Ranking:
        if need.goal not in self._rankings:
            if self._ranker is None:
                search = PassageSearch(Index.of(self.collection), self.subject, self.question)
                self._ranker = Ranker(search, fitted_weights(), self.reader)
            prose = [
                piece
                for piece in self.at_hand
                if piece.kind in ("description", "passage", "entity") and piece.about != "another"
            ]
            ranking = self._ranker.rank(need, prose, search=self.searches)
            allowed = without(ranking.sentences, self.withheld)
            self._rankings[need.goal] = replace(ranking, sentences=allowed)
        return self._rankings[need.goal]

    def retrieve(self, needs: Sequence[Need]) -> list[Evidence]:
        """The documents' best sentences. The steps take turns, so that each is covered."""
        lists = [
            [piece for piece in self.ranking(need).sentences if piece.kind == "passage"]
            for need in needs
        ]
        found: dict[str, Evidence] = {}
        for piece in itertools.chain.from_iterable(itertools.zip_longest(*lists)):
            if piece is not None:
                found.setdefault(piece.sentence, piece)
        return list(found.values())
