"""The writer for a small model: each step from its own evidence, and nothing recalled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from morelli.answering.checking.picture import PictureCheck
from morelli.answering.checking.premises import PremiseChecker
from morelli.answering.grammar import is_yes_or_no
from morelli.answering.labelled import likeliest
from morelli.answering.planning.needs import SURE, Need
from morelli.answering.planning.plan import FROM_SOURCES
from morelli.answering.results import Answer, Step
from morelli.answering.retrieval.sentences import as_sentences
from morelli.answering.retrieval.sources import Sources
from morelli.answering.task import AnswerTask
from morelli.answering.text_reader import TextReader
from morelli.answering.writing.composition import compose
from morelli.answering.writing.from_picture import Looker
from morelli.answering.writing.from_record import example_step, identifying_step, record_step
from morelli.answering.writing.from_sources import (
    MOST_QUOTES,
    StepOutcome,
    from_description,
    from_files,
    from_sources,
)

ANSWERABLE = 0.6  # for a whole question; `benchmarks/fit_ranking.py` prints what limits decline
PAID_LOOKS = 2  # with a plan and a reranking, a hosted model is called four times at most
SURELY_VISUAL = 0.8  # below this, the description gets the first word
ONLY_VISUAL = 0.97  # from this, the picture is asked even where the files answer
MAYBE_VISUAL = 0.3  # from this, the picture gets the last
WORTH_READING = 0.02  # the chance that the description holds the answer, from which it is read
Attempt = Callable[[Need], StepOutcome]


@dataclass
class StepwiseWriter:
    """Tries each type of evidence for a step in turn, then composes the answer."""

    task: AnswerTask
    sources: Sources
    reader: TextReader
    looks: int = 0
    _for_sources: Sequence[Need] = ()

    def write(self, needs: Sequence[Need]) -> Answer:
        corrections = self._corrections(needs)
        self._for_sources = [need for need in needs if need.step.evidence in FROM_SOURCES]
        findings = []
        for need in needs:
            if need.goal in self.sources.filed:
                findings.append(self._files(need))
                continue
            attempts = self._attempts(need, may_look=not corrections)
            findings.append(
                next(filter(None, (attempt(need) for attempt in attempts)), StepOutcome(need))
            )
        answer = compose(self.task, findings, corrections)
        self.task.tell("step", *answer.steps)
        return answer

    @property
    def _wording(self) -> TextReader | None:
        """None where the answer is to be in quotes alone."""
        return self.reader if self.task.settings.writer == "prose" else None

    def _corrections(self, needs: Sequence[Need]) -> list[Step]:
        task, picture = self.task, self.task.subject.picture
        premises = PremiseChecker(task.collection, task.subject, task.pool, self.reader)
        correction = premises.against_record(task.question, needs)
        if correction is None and picture and not task.writer.capabilities.remote:
            correction = premises.against_picture(needs, PictureCheck(task.writer, picture))
        return [correction] if correction else []

    def _attempts(self, need: Need, *, may_look: bool) -> list[Attempt]:
        """The planned type of evidence first, and the next whenever one gives nothing.

        The VLM answers anything, so it is asked only what seems visual, and not on a false premise.
        """
        planned, visual = need.step.evidence, need.likelihood("visual")
        # To anything at all, the VLM has a yes or a no.
        may_look = may_look and (self._is_visual(need) or not is_yes_or_no(need.asked))
        last_look = [self._picture] if may_look and visual >= MAYBE_VISUAL else []
        if planned == "visual":
            looks: list[Attempt] = [self._picture] if may_look else []
            if self._is_visual(need) and need.is_typed and may_look:
                return looks  # a text is seldom about the very thing that is pointed at
            if self._is_visual(need):
                return [*looks, self._texts]
            return [self._description, *looks, self._sources]
        if planned == "metadata":
            return [self._record, self._texts, *last_look, self._identity]
        if planned == "examples":
            return [self._examples, self._sources]
        if likeliest(need.kinds) == "overview":
            return [self._overview]
        assert planned in FROM_SOURCES
        return [self._texts, self._record, *last_look]

    def _is_visual(self, need: Need) -> bool:
        is_ordered = not need.is_typed or self.task.subject.region is not None
        is_sure = is_ordered or need.likelihood("visual") >= SURELY_VISUAL
        return need.step.evidence == "visual" and is_sure

    def _files(self, need: Need) -> StepOutcome:
        """The files may add to the record or the picture, or overturn them, so both are given."""
        first = StepOutcome(need)
        if self._is_visual(need) and need.likelihood("visual") >= ONLY_VISUAL:
            first = self._picture(need)
        elif need.likelihood("metadata") >= SURE:
            first = self._record(need)
        found = from_files(self.task, need, self.sources.filed[need.goal])
        return replace(found, statement=first.statement)

    def _picture(self, need: Need) -> StepOutcome:
        self.looks += 1
        if self.task.writer.capabilities.remote and self.looks > PAID_LOOKS:
            return StepOutcome(need)
        looker = Looker(self.task, self._wording)
        is_order = not need.is_typed and not need.asked.endswith("?")
        step = looker.describe(need.goal) if is_order else looker.answer(need)
        return StepOutcome(need, step if step and step.support != "unsupported" else None)

    def _record(self, need: Need) -> StepOutcome:
        return StepOutcome(need, record_step(self.task, need, self.reader))

    def _identity(self, need: Need) -> StepOutcome:
        """For a written plan's "Identify the painting", which asks for no one field."""
        return StepOutcome(need, None if need.is_typed else identifying_step(self.task, need.goal))

    def _examples(self, need: Need) -> StepOutcome:
        """Similar items show the class. What the class is, the sources say."""
        step = example_step(self.task, need.goal)
        if step is None:
            return StepOutcome(need)
        defining = [piece for piece in self.task.pool.pieces if piece.kind == "entity"]
        sentences = self._sources(need).sentences or as_sentences(defining)
        return StepOutcome(need, step, tuple(sentences))

    def _sources(self, need: Need, *, in_prose: bool = True) -> StepOutcome:
        others = [other for other in self._for_sources if other is not need]
        if self.task.settings.may_abstain and self.sources.answerable([need, *others]) < ANSWERABLE:
            return StepOutcome(need)
        reader = self._wording if in_prose else None
        return from_sources(self.task, need, self.sources.ranking(need), reader)

    def _description(self, need: Need) -> StepOutcome:
        return from_description(self.task, need, self.reader)

    def _texts(self, need: Need) -> StepOutcome:
        """The description's answer first, unless the library has the background that is asked."""
        ranked = self.sources.ranking(need).sentences
        chance = sum(s.scores.get("chance", 0) for s in ranked if s.kind == "description")
        own = self._description(need).sentences if chance >= WORTH_READING else ()
        if not own:
            return self._sources(need)
        found = self._sources(need, in_prose=False).sentences
        further = [piece for piece in found if piece.sentence != own[0].sentence]
        if need.step.evidence == "kg-background" and further and further[0].about != "this":
            return StepOutcome(need, sentences=(further[0], own[0], *further[1:]))
        return StepOutcome(need, sentences=(own[0], *further, *own[1:]))

    def _overview(self, need: Need) -> StepOutcome:
        described = self.task.pool.own("description")
        sentences = as_sentences([described] if described else [])[:MOST_QUOTES]
        return StepOutcome(need, identifying_step(self.task, need.goal), tuple(sentences))
