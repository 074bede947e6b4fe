"""One question's access to the description and the sources, a step at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from morelli.answering.evidence import Evidence, without
from morelli.answering.planning.needs import Need
from morelli.answering.retrieval.answerable import together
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
            shares = dict(zip(map(id, ranking.sentences), ranking.shares, strict=True))
            self._rankings[need.goal] = replace(
                ranking, sentences=allowed, shares=[shares[id(piece)] for piece in allowed]
            )
        return self._rankings[need.goal]

    def answerable(self, needs: Sequence[Need]) -> float:
        """The chance that the sources answer the question of which these are the steps."""
        return together([self.ranking(need).answerable for need in needs])

    def retrieve(self, needs: Sequence[Need]) -> list[Evidence]:
        """The documents' sentences, by their chance of answering some step for each word spent."""
        pieces: dict[str, Evidence] = {}
        worth: defaultdict[str, float] = defaultdict(float)
        for ranking in map(self.ranking, needs):
            for piece, share in zip(ranking.sentences, ranking.shares, strict=True):
                if piece.kind == "passage":
                    pieces.setdefault(piece.sentence, piece)
                    worth[piece.sentence] += share / len(piece.text.split())
        found: list[Evidence] = []
        for sentence in sorted(worth, key=lambda sentence: -worth[sentence]):
            if not any(sentence in piece.text for piece in found):  # as another's antecedent
                found.append(pieces[sentence])
        return found
