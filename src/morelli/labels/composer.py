"""A text composed for a small model, part by part: from looks, the record and borrowed prose."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from morelli.answering.evidence import Evidence, basis_of, from_passage
from morelli.answering.grammar import noun_phrases
from morelli.answering.results import Answer, Citation, Step, seen_step
from morelli.answering.retrieval.sentences import as_sentences, is_prose
from morelli.answering.subject import Subject
from morelli.answering.task import AnswerTask
from morelli.collection import Passage
from morelli.domains import Genre, fill
from morelli.knowledge.graph.mentions import SUBJECT_OF_DOCUMENT
from morelli.knowledge.index import Index
from morelli.labels import facts
from morelli.labels.conventions import as_sentence, breach, length, shortness, spoken
from morelli.labels.observer import Observer
from morelli.models.memory import release_freed_memory
from morelli.text.keywords import stems
from morelli.text.names import name_key, without_brackets
from morelli.text.sentences import without_footnotes

QUESTION_WORDS = 7  # that are kept free for the question


def composed_text(task: AnswerTask, genre: Genre) -> Answer:
    task.tell("evidence", list(task.pool.pieces))
    picture = task.subject.picture
    draft = Composer(task, genre, Observer(task, picture) if picture else None)
    draft.compose()
    task.check_calls()
    task.notes += draft.notes()
    release_freed_memory()
    settings = task.settings_used(planner="none", retrieval="sentences", writer="prose")
    text = " ".join(step.text for step in draft.steps)
    return task.answer(text, draft.steps, abstained=not draft.steps, settings=settings)


@dataclass
class Composer:
    """Each part of a genre is a method. Nothing enters the text that breaks the genre's rules."""

    task: AnswerTask
    genre: Genre
    observer: Observer | None
    steps: list[Step] = field(default_factory=list)

    def compose(self) -> None:
        record = self.task.subject.record
        parts: dict[str, Callable[[], None]] = {
            "introduction": lambda: self._state(facts.introduction(record), "introduction"),
            "seen": self._seen,
            "details": self._details,
            "description": self._describe,
            "background": self._background,
            "made": lambda: self._state(facts.made(record) if self._is_short else [], "made"),
            "life": lambda: self._state(facts.life(record), "life"),
            "question": self._question,
        }
        for part in sorted(self.genre.parts, key=lambda part: part == "question"):
            parts[part]()

    @property
    def words(self) -> int:
        return sum(length(step.text) for step in self.steps)

    def notes(self) -> Iterator[str]:
        if any(step.basis == "image" and step.goal != "question" for step in self.steps):
            yield "A small model wrote what the text says of the picture. Compare the two."
        if not self.steps:
            yield "No sentence passed the check, so there is no text."
        elif self._is_short:
            reason = "Little more is known that passes the check and suits this style."
            if not self.task.subject.item.description:
                reason = "Little is known of this work, and its record has no description."
            yield f"{shortness(self.words, self.genre)} {reason}"

    def _seen(self) -> None:
        """The record outranks the model, so a description that will be told takes its place."""
        description = (
            self.task.pool.own("description") if "description" in self.genre.parts else None
        )
        opening = as_sentences([description])[:1] if description else []
        if self.observer is None or any(self._fits(self._borrowed(piece)) for piece in opening):
            return
        caption = self.observer.caption
        if caption and stems(caption) - stems(self.observer.title):  # or it is only filler
            self._add(seen_step(self.task.pool, as_sentence(caption), "seen"))

    def _details(self) -> None:
        for text in self.observer.details() if self.observer else ():
            self._add(seen_step(self.task.pool, text, "details"))

    def _describe(self) -> None:
        if description := self.task.pool.own("description"):
            self._borrow(description, "description")

    def _background(self) -> None:
        if self._is_short:
            index, subject = Index.of(self.task.collection), self.task.subject
            for piece in (*_openings(index, subject), *_definitions(index, subject)):
                self._borrow(piece, "background")

    def _question(self) -> None:
        """A question claims only that its thing is there, so that is what is checked."""
        if self.observer is None or not self.steps:
            return
        phrasing = self.task.domain.phrasing
        phrases = list(noun_phrases(self.task.collection, self.observer.caption or ""))
        for thing in (phrase.head for phrase in reversed(phrases) if phrase.role == "thing"):
            step = seen_step(self.task.pool, fill(phrasing.find, thing=f"the {thing}"), "question")
            if self.observer.shows(f"any {thing}") and self._add(step):
                return
        self._add(seen_step(self.task.pool, phrasing.look, "question"))

    def _state(self, sentences: list[str], part: str) -> None:
        """What code has worded from the record is checked like anyone's sentence."""
        record = self.task.pool.own("metadata")
        for text in map(self._as_told, sentences):
            step = Step(text, "verified", "record", goal=part)
            if record and self._fits(step):
                found = self.task.checker.check(text, [record])
                if found.passed:
                    self._add(replace(step, citations=found.citations))

    def _borrow(self, source: Evidence, part: str) -> None:
        """Whole sentences from its start. One after a gap could lean on what is missing."""
        for piece in as_sentences([source]):
            step = self._borrowed(piece)
            is_heading = piece.kind != "description" and not is_prose(piece.sentence)
            if is_heading or not self._fits(step):
                return
            cited = Citation(self.task.pool.holding(piece).id, piece.sentence)
            self._add(replace(step, citations=(cited,), goal=part))

    def _borrowed(self, piece: Evidence) -> Step:
        return Step(self._as_told(without_footnotes(piece.sentence)), "verified", basis_of(piece))

    def _as_told(self, text: str) -> str:
        return spoken(text, self.task.domain.phrasing.abbreviations) if self.genre.spoken else text

    def _fits(self, step: Step) -> bool:
        genre = self.genre
        kept_free = QUESTION_WORDS if "question" in genre.parts and step.goal != "question" else 0
        return (
            self.words + length(step.text) + kept_free <= genre.most_words
            and (genre.most_sentences is None or len(self.steps) < genre.most_sentences)
            and all(step.text != earlier.text for earlier in self.steps)
            and breach(step.text, genre, may_quote=step.basis != "image") is None
        )

    def _add(self, step: Step) -> bool:
        if not self._fits(step):
            return False
        self.steps.append(step)
        self.task.tell("step", step)
        return True

    @property
    def _is_short(self) -> bool:
        return self.words < self.genre.fewest_words


def _openings(index: Index, subject: Subject) -> list[Evidence]:
    """The first passage of each document that begins on this work alone. It leans on nothing."""
    firsts: dict[str, Passage] = {}
    for passage in index.passages:
        if not passage.item:
            firsts.setdefault(passage.source, passage)
    own = (passage for passage in firsts.values() if set(passage.works) == {subject.item.id})
    return [piece for p in own if (piece := from_passage(p, subject)).about == "this"]


def _definitions(index: Index, subject: Subject) -> list[Evidence]:
    """The sentences in which documents define the maker, or what the title is the name of."""
    names = [without_brackets(subject.heading), *(maker.name for maker in subject.record.makers)]
    keys, found = set(map(name_key, names)), []
    for entity in index.concepts:
        if entity.weight >= SUBJECT_OF_DOCUMENT and name_key(entity.name) in keys:
            passage = index.passages[index.rows[entity.passage]]
            found += [
                piece
                for piece in as_sentences([from_passage(passage, subject)])[:1]
                if piece.about == "general" and index.defines(entity.key, piece.sentence)
            ]
    return found
