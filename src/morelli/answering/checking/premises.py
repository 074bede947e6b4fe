"""What a question takes for granted, against the record and the picture.

Code finds a name, a date or a material in the question that the record does not have. A classifier
and the text model then say whether the question gives it to this work, or only mentions it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import scipy  # which loads its parts only when they are used

from morelli.answering.checking.picture import PictureCheck
from morelli.answering.evidence import EvidencePool
from morelli.answering.grammar import is_landmark, is_yes_or_no, noun_phrases
from morelli.answering.labelled import likeliest, wording_classifier
from morelli.answering.planning.needs import Need
from morelli.answering.planning.question import Question
from morelli.answering.record import Field
from morelli.answering.results import Citation, Step, seen_step
from morelli.answering.subject import Subject
from morelli.answering.text_reader import TextReader
from morelli.collection import Collection
from morelli.fields import periods_in
from morelli.knowledge.index import Index
from morelli.text.keywords import STOP_WORDS, stems
from morelli.text.names import PARTICLE, surname
from morelli.text.sentences import split_sentences

GOAL = "Check what the question takes for granted"
LEEWAY = 3  # years by which a question's date may miss the record's
ASSUMED = 0.75  # summed log-odds. `benchmarks/premises.py` prints what other limits correct
SURELY_A_THING = 0.6
MOST_THINGS = 2
# The words that stand for a doubt in labelled/premises.tsv, by the kind of field that it is about.
STAND_INS = {"maker": "Smith", "life": "Danish", "date": "1800", "medium": "enamel"}
_NAME = re.compile(rf"[A-ZÀ-Þ][\w-]+(?: {PARTICLE}*[A-ZÀ-Þ][\w-]+)*")


@dataclass(frozen=True)
class Discrepancy:
    """Words of the question that the record does not bear out."""

    words: str
    kind: str  # of the field
    assumption: str  # what the question assumes, if it says them of this work
    field: Field
    correction: str


@dataclass(frozen=True)
class PremiseChecker:
    """Gives a correction for the one premise that is most surely false, if any is."""

    collection: Collection
    subject: Subject
    pool: EvidencePool
    reader: TextReader

    def against_record(self, question: str, needs: Sequence[Need]) -> Step | None:
        record, weighed = self.pool.own("metadata"), self.weighed_doubts(question, needs)
        odds, doubt = max(weighed, key=lambda pair: pair[0], default=(ASSUMED, None))
        if record is None or doubt is None or odds <= ASSUMED:
            return None
        citation = Citation(record.id, doubt.field.line)
        return Step(doubt.correction, "verified", "record", (citation,), GOAL)

    def weighed_doubts(
        self, question: str, needs: Sequence[Need]
    ) -> list[tuple[float, Discrepancy]]:
        """Each doubt, after the log-odds that the question assumes it of this work."""
        # A year or a name in the work's own files is a part of its history, and no mistake.
        filed = (f"{p.text} {p.date}" for p in self.pool.pieces if p.kind == "passage" and p.works)
        known = stems(" ".join(filed))
        doubts = [
            doubt
            for doubt in self._doubts(question)
            if not (_is_asked(doubt, needs) or stems(doubt.words) <= known)
        ]
        if not doubts:
            return []
        classifier = wording_classifier(self.collection, "premises.tsv", "role")
        by_wording = classifier.probabilities([_masked(question, doubt) for doubt in doubts])
        by_reading = self.reader.assuming_odds(question, [doubt.assumption for doubt in doubts])
        return [
            (float(scipy.special.logit(roles["assumed"])) + odds, doubt)
            for roles, odds, doubt in zip(by_wording, by_reading, doubts, strict=True)
        ]

    def against_picture(self, needs: Sequence[Need], picture: PictureCheck) -> Step | None:
        for thing in self.things(needs)[:MOST_THINGS]:
            if picture.shows(f"any {thing}") is False:
                return seen_step(self.pool, f"The model sees no {thing} in the picture.", GOAL)
        return None

    def things(self, needs: Sequence[Need]) -> list[str]:
        """What an open question on the picture says is in it, and no text on the work names.

        Only its first part counts. A later part has often left the picture, and a visitor who
        states what they see is a better witness than a small VLM.
        """
        need = needs[0] if needs else None
        if need is None or is_yes_or_no(need.asked):
            return []
        if need.likelihood("visual") + need.likelihood("description") < 0.5:
            return []
        things = (
            phrase.head
            for phrase in noun_phrases(self.collection, need.asked)
            if phrase.role == "thing"
            and phrase.probability >= SURELY_A_THING
            and not is_landmark(need.asked, phrase)
        )
        return list(dict.fromkeys(filter(self._is_new, things)))

    def _doubts(self, question: str) -> Iterator[Discrepancy]:
        yield from self._makers(question)
        yield from self._nationalities(question)
        yield from self._dates(question)
        yield from self._materials(question)

    def _makers(self, question: str) -> Iterator[Discrepancy]:
        field, noun = self.subject.record.first("maker"), self.collection.domain.subject
        makers = self.subject.record.makers
        if field is None or any(stems(maker.name) & stems(question) for maker in makers):
            return
        for name in self._other_makers(question):
            correction = f"The record does not give it to {name}: it says “{field.value}”."
            if len(makers) == 1 and not makers[0].qualifier:
                correction = f"It is by {makers[0].name}, not {name}."
            yield Discrepancy(name, "maker", f"This {noun} is by {name}.", field, correction)

    def _other_makers(self, question: str) -> list[str]:
        """Names that the collection, or else the text model, knows as those of makers."""
        own = stems(self.subject.summary)
        names = [
            name
            for name in _names_in(question)
            if not (
                name.lower() in STOP_WORDS or name.lower() in self._nations or stems(name) & own
            )
        ]
        if not (names or question.islower()):
            return []
        index, types = Index.of(self.collection), self.collection.domain.entities
        named = (index.entities[key] for key in index.entities.find(question, any_case=True))
        known = [surname(e.name) for e in named if e.type in types and types[e.type].people]
        if question.islower():
            return [name for name in known if name.lower() in question]
        maker = self.collection.domain.ask.maker
        return [n for n in names if any(k in n for k in known) or self.reader.is_name_of(n, maker)]

    def _nationalities(self, question: str) -> Iterator[Discrepancy]:
        record = self.subject.record
        fields = [*record.of_kind("maker"), *record.of_kind("life")]
        field = next((f for f in fields if _mentions(f.value, self._nations)), None)
        if field is None:
            return
        for nation in filter(self._is_new, _mentions(question, self._nations)):
            assumption = f"The artist of this {self.collection.domain.subject} is {nation}."
            yield Discrepancy(nation, "life", assumption, field, _given_as(field, nation))

    def _dates(self, question: str) -> Iterator[Discrepancy]:
        field, made = self.subject.record.first("date"), self.subject.record.made
        if field is None or made is None:
            return
        for period in periods_in(question):
            if period.years.widened().gap_to(made) > LEEWAY:
                words = question[period.start : period.end]
                is_named = words.lower().endswith(("s", "century")) and not period.years.is_open
                when = f"the {words.replace('-', ' ')}" if is_named else words
                leads = "" if period.years.is_open or words.startswith("between") else "in "
                assumption = f"This {self.collection.domain.subject} was made {leads}{when}."
                correction = f"It dates from {field.value}, not {when}."
                yield Discrepancy(words, "date", assumption, field, correction)

    def _materials(self, question: str) -> Iterator[Discrepancy]:
        field, domain = self.subject.record.first("medium"), self.collection.domain
        for material in _mentions(question, domain.ask.materials):
            if field and not stems(material) <= stems(self.subject.summary):
                assumption = f"This {domain.subject} was made with {material}."
                yield Discrepancy(material, "medium", assumption, field, _given_as(field, material))

    def _is_new(self, words: str) -> bool:
        own = (piece.text for piece in self.pool.pieces if piece.about == "this")
        return not stems(words) <= stems(" ".join([self.subject.summary, *own]))

    @property
    def _nations(self) -> set[str]:
        return set(self.collection.domain.ask.nationalities)


def _names_in(question: str) -> Iterator[str]:
    for found in _NAME.finditer(question):
        words = found[0].split()
        opens_sentence = re.search(r"(?:^|[.?!:] )$", question[: found.start()])
        if name := " ".join(words[1:] if opens_sentence else words):
            yield name


def _is_asked(doubt: Discrepancy, needs: Sequence[Need]) -> bool:
    """ "Is it oil?" assumes nothing, and the record's own step answers it."""
    return any(
        doubt.words in need.asked
        and is_yes_or_no(need.asked)
        and likeliest(need.kinds) == doubt.kind
        for need in needs
    )


def _masked(question: str, doubt: Discrepancy) -> str:
    """The clause that holds the doubt, with a stand-in for its words."""
    parsed, words = Question.parse(question), re.compile(f"{re.escape(doubt.words)}s?", re.I)
    clauses = (*split_sentences(parsed.setting), *parsed.parts)
    return words.sub(STAND_INS[doubt.kind], next(filter(words.search, clauses), question))


def _given_as(field: Field, instead_of: str) -> str:
    return f"The record gives the {field.name.lower()} as “{field.value}”, not {instead_of}."


def _mentions(text: str, terms: Sequence[str] | set[str]) -> list[str]:
    """Those of the terms that stand in the text, as it spells them."""
    pattern = "|".join(map(re.escape, sorted(terms))) or "(?!)"
    return list(dict.fromkeys(re.findall(rf"\b((?:{pattern}))s?\b", text, re.I)))
