"""The loop: plan and call tools in rounds, write, check, and repair once."""

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from morelli.answering.evidence import class_evidence, within, without
from morelli.answering.planning.plan import PlanStep
from morelli.answering.querying import CollectionAnswer
from morelli.answering.replies import reply_to
from morelli.answering.research.brief import MOST_ROUNDS, Brief
from morelli.answering.research.calls import carry_out
from morelli.answering.research.dossier import Dossier, Exhibit, in_reading_order, joined, laid_out
from morelli.answering.research.tools import ToolResult, Tools
from morelli.answering.research.verifier import Verifier, WrittenSentence
from morelli.answering.task import AnswerTask
from morelli.models import assistant, system, user
from morelli.models.protocol import Part

FULL_ROUNDS = 3  # all the rounds together bring no more than so many full ones
MOST_PICTURES = 16
TOKENS, TOKENS_PER_WORD = 1000, 10  # of a reply; each word of the text brings its quotes
CHECKING_CALLS = 3  # the judge, a repair, and the judge again
IDLE = "That reply had neither `calls` nor `sentences`. Give one of them.\n"
LAST_ROUND = "There are no more rounds. Write now, from what you have."
_REPAIR = """\
These sentences failed their check:
{faults}
Give the whole text again. Mend each of them from the evidence, or leave it out, and keep the \
others exactly as they are. A failed check does not show that the sources are silent."""


@dataclass(frozen=True)
class Research:
    """What the rounds came to. With no `sentences`, the model gave nothing of use."""

    sentences: tuple[WrittenSentence, ...] = ()  # with those that still fail
    declined: bool = True
    plan: tuple[PlanStep, ...] = ()
    searches: tuple[str, ...] = ()
    dossier: Dossier = field(default_factory=Dossier)
    withdrawn: tuple[WrittenSentence, ...] = ()  # those that failed, and were mended or left out
    settled_by: CollectionAnswer | None = None
    notes: tuple[str, ...] = ()

    @property
    def changes(self) -> list[str]:
        """What the check changed, as notes."""
        return [
            f"The model mended or withdrew “{sentence.text}” ({'; '.join(sentence.problems)})."
            for sentence in self.withdrawn
        ]


class Rounds:
    """One task's conversation with a strong model. `tools` are in place of all of them."""

    def __init__(self, task: AnswerTask, brief: Brief, tools: Tools | None = None) -> None:
        self.task, self.brief, self.model = task, brief, task.writer
        collection, self.round_words = task.collection, task.options.evidence_words
        self._tools = tools or Tools(
            collection, brief.subjects, self.model, task.options.image_size
        )
        self._plan, self._request = brief.plan, brief.task
        if not brief.subjects:
            works, files = len(collection.items), len(collection.documents)
            self._request = f"The collection has {works:,} works and {files:,} files. {brief.task}"
        self._words_left = FULL_ROUNDS * self.round_words
        self._dossier, self._conversation = Dossier(), [system(brief.instructions(self._tools))]
        self._searches: list[str] = []
        self._queries: dict[str, CollectionAnswer] = {}  # by evidence id
        self._notes: list[str] = []

    def run(self) -> Research:
        reply = self._investigate()
        settled_by = self._settling(reply)  # which a repair may forget
        verifier = Verifier(
            self.model, self._dossier, self._request, self._tools.has_work, self.brief.breach
        )
        first = sentences = verifier.check(reply) if reply else []
        if failed := [sentence for sentence in first if sentence.can_be_mended]:
            faults = "\n".join(f"- {s.text} ({'; '.join(s.problems)})" for s in failed)
            mended = self._reply([_REPAIR.format(faults=faults)], may_call=False)
            if mended and mended["sentences"]:
                reply, sentences = mended, verifier.check(mended, is_repair=True)
        kept = {sentence.text for sentence in sentences}
        # The check may find that a sentence rests on a picture, where only sources are wanted.
        if unwanted := [s for s in sentences if s.grounds not in self.brief.grounds]:
            self._notes.append(
                f"Left out, for resting on no source: {len(unwanted)} of its sentences."
            )
            sentences = [sentence for sentence in sentences if sentence not in unwanted]
        return Research(
            sentences=self._fitting(sentences),
            declined=not sentences or bool(reply and reply["declined"]),
            plan=self._plan,
            searches=tuple(self._searches),
            dossier=self._dossier,
            withdrawn=tuple(sentence for sentence in failed if sentence.text not in kept),
            settled_by=self._settling(reply) or settled_by,
            notes=tuple(self._notes),
        )

    def _settling(self, reply: Mapping[str, Any] | None) -> CollectionAnswer | None:
        return self._queries.get(reply.get("settled_by", "").strip("[] ")) if reply else None

    def _investigate(self) -> dict[str, Any] | None:
        """The reply that has the text."""
        message = self._opening()
        for number in range(MOST_ROUNDS):
            reply = self._reply(message, may_call=True)
            if reply is None:
                self._count_the_rest(rounds=MOST_ROUNDS - number)
                return None
            if number == 0:
                steps = (PlanStep(row["goal"], row["evidence"]) for row in reply["plan"])
                self._plan = self._plan or tuple(steps)
                self.task.tell("plan", self._plan)
            if not reply["calls"] and (reply["sentences"] or reply["declined"]):
                return reply
            message = self._results(reply["calls"]) if reply["calls"] else [IDLE]
            if self._words_left <= 0:
                break
        self._notes.append("The search reached its limit, so there may be more to find.")
        reply = self._reply([*message, LAST_ROUND], may_call=False)
        if reply is None:
            self._count_the_rest(rounds=0)
        return reply

    def _opening(self) -> list[Part]:
        """Each work's picture, record and list of files, and the task."""
        parts: list[Part] = []
        for subject in self.brief.subjects:
            found = (
                [self._tools.look(subject.item.id)]
                if subject.picture and self._pictures_left
                else []
            )
            classes = class_evidence(self.task.domain, subject, self.brief.task)
            found += [self._tools.record(subject.item.id), ToolResult([*map(Exhibit, classes)])]
            for result in found:
                shown = [self._dossier.add(e) for e in result.exhibits]
                parts += [*laid_out(shown), f"{result.remark}\n" if result.remark else ""]
        if self._plan:
            steps = [[step.goal, step.evidence] for step in self._plan]
            parts.append(f"\nFollow this plan: {json.dumps(steps, ensure_ascii=False)}\n")
        self.task.tell("evidence", [exhibit.piece for exhibit in self._dossier])
        return [*parts, f"\n# Task\n{self._request}"]

    def _results(self, calls: Sequence[Mapping[str, Any]]) -> list[Part]:
        self._searches += [call["text"] for call in calls if call["tool"] == "search"]
        results = [carry_out(self._tools, call) for call in calls]
        offers = [self._allowed(result.exhibits) for result in results]
        shown = [self._dossier.add(exhibit) for exhibit in in_reading_order(self._taken(offers))]
        self._words_left -= sum(exhibit.words for exhibit in shown)
        lines = []
        for number, (result, offer) in enumerate(zip(results, offers, strict=True), start=1):
            ids = [self._dossier.add(e).piece.id for e in offer if e in self._dossier]
            if result.answer and ids:
                self._queries[ids[0]] = result.answer
            found = f"{', '.join(ids)}." if ids else ""
            lost = (
                f"There was no room for {len(offer) - len(ids)} more." if offer[len(ids) :] else ""
            )
            said = " ".join(filter(None, (found, lost, result.remark))) or "Nothing found."
            lines.append(f"Call {number}: {said}\n")
        self.task.tell("evidence", [exhibit.piece for exhibit in self._dossier])
        return [*lines, *laid_out(shown)]

    def _taken(self, offers: Sequence[Sequence[Exhibit]]) -> list[Exhibit]:
        """What is new and has room. The calls take turns, so that the first does not use it up."""
        taken: dict[object, Exhibit] = {}
        words, pictures = min(self.round_words, self._words_left), self._pictures_left
        for exhibit in itertools.chain.from_iterable(itertools.zip_longest(*offers)):
            if exhibit is None or exhibit in self._dossier or exhibit.key in taken:
                continue
            if words > 0 and (exhibit.picture is None or pictures > 0):
                taken[exhibit.key] = exhibit
                words -= exhibit.words
                pictures -= 1 if exhibit.picture else 0
        return list(taken.values())

    def _allowed(self, exhibits: Sequence[Exhibit]) -> list[Exhibit]:
        by_piece = {id(exhibit.piece): exhibit for exhibit in exhibits}
        pieces = self.task.rearrange(
            without((exhibit.piece for exhibit in exhibits), self.task.withheld)
        )
        return [by_piece[id(piece)] for piece in pieces]

    @property
    def _pictures_left(self) -> int:
        able = self.model.capabilities
        most = min(able.images or MOST_PICTURES, MOST_PICTURES) if able.sees else 0
        return most - self._dossier.pictures

    def _reply(self, message: Sequence[Part], *, may_call: bool) -> dict[str, Any] | None:
        self._conversation.append(user(*joined(message)))
        schema = self.brief.schema(self._tools, may_call=may_call)
        tokens = TOKENS + TOKENS_PER_WORD * self.brief.words
        reply = reply_to(self.model, self._conversation, schema, tokens)
        if reply is None and self.model.faults:
            self._notes.append(f"The model's reply was {self.model.faults[-1].outcome}.")
        if reply and self.task.on_text:
            self.task.on_text(_in_words(reply))
        self._conversation.append(assistant(json.dumps(reply, ensure_ascii=False)))
        return reply

    def _count_the_rest(self, *, rounds: int) -> None:
        """A dry run states the most that a task can take, though no reply says what comes next."""
        if not self.model.budget.dry:
            return
        for number in range(rounds + CHECKING_CALLS):
            is_full = number < min(rounds, FULL_ROUNDS)
            self._reply(["words " * (self.round_words if is_full else 1)], may_call=False)

    def _fitting(self, sentences: Sequence[WrittenSentence]) -> tuple[WrittenSentence, ...]:
        """The opening sentences that keep to the length; always the first."""
        kept = within(sentences, self.brief.words)
        if len(kept) < len(sentences):
            self._notes.append(f"The model's text was cut to keep to {self.brief.words} words.")
        return tuple(kept)


def _in_words(reply: Mapping[str, Any]) -> str:
    """A reply as progress is shown: its calls and its sentences, without the JSON."""
    calls = (
        " ".join(value for value in call.values() if isinstance(value, str) and value)
        for call in reply.get("calls", ())
    )
    return "".join(f"{line}\n" for line in (*calls, *(row["text"] for row in reply["sentences"])))
