"""A-MAR's writer: the model follows the plan over the shared pool, then answers. All is checked."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

from morelli.answering.checking.picture import PictureCheck
from morelli.answering.checking.statements import Statement, StatementChecker, statements_in
from morelli.answering.planning.plan import PlanStep
from morelli.answering.results import Step, Written, marked
from morelli.answering.writing.free_prompts import USE, dossier, final_request, rules
from morelli.answering.writing.quotes import SILENT
from morelli.answering.writing.replies import say
from morelli.answering.writing.writer_input import WriterInput
from morelli.models import Decoding, Model, assistant, system, user
from morelli.models.schemas import array, record

OnStepText = Callable[[str, PlanStep | None], None]
STEP_TOKENS, STRONG_STEP_TOKENS = 48, 200
VERDICTS = ("yes", "no")


class _FirstLook(PictureCheck):
    """A strong model is not asked to confirm its own sentence. What it saw is marked as seen."""

    def statement_odds(self, statement: str) -> float:
        return math.inf


def write_freely(model: Model, given: WriterInput, *, sources_only: bool) -> Written:
    picture = given.subject.picture
    look = _FirstLook if model.capabilities.strong else PictureCheck
    looks = look(model, picture) if picture else None
    checker = StatementChecker(given.checker, given.pool.pieces, looks)
    steps: list[Step] = []

    def checked(text: str, goal: str | None = None, needs: str | None = None) -> Step:
        """Where a writer was asked to cite, a source that only shares its words is no citation."""
        step = checker.step(text, goal, needs)
        is_uncited = not all(statement.cited for statement in statements_in(text))
        must_cite = given.may_abstain and model.capabilities.strong
        if must_cite and is_uncited and step.support == "verified":
            return replace(
                step, support="unsupported", citations=(), problems=("it cites nothing",)
            )
        return step

    def check(text: str, planned: PlanStep | None) -> None:
        for part in [text] if planned else _marked_sentences(text):
            goal, needs = (planned.goal, planned.evidence) if planned else (None, None)
            steps.append(checked(part, goal, needs))
            given.on_step(steps[-1])

    reply = (_at_once if model.capabilities.remote else _in_turns)(model, given, check)
    statements = _within(statements_in(reply), given.words)
    if not statements:
        return Written("The model gave no answer.", tuple(steps), abstained=True)
    claims = {s: checked(_marked(s)) for s in statements if _claims_something(s.text)}
    known = {step.text for step in steps}
    steps += [step for step in claims.values() if not any(step.text in text for text in known)]
    if sources_only:
        steps = [step for step in steps if step.support != "unchecked"]
    failed = tuple(step.text for step in claims.values() if step.support == "unsupported")
    if not given.may_abstain:  # the paper's modes show what the model wrote
        return Written(" ".join(s.text for s in statements), tuple(steps), unsupported=failed)
    answer = " ".join(marked(claims[s]) if s in claims else s.text for s in statements)
    declines = statements[0].text.startswith(SILENT.rstrip(".")) or not claims
    return Written(answer, tuple(steps), abstained=declines, unsupported=failed)


def _in_turns(model: Model, given: WriterInput, check: OnStepText) -> str:
    """Each step is a turn of one conversation, so its prompt is the last one's prefix."""
    strong = model.capabilities.strong
    step_tokens = STRONG_STEP_TOKENS if strong else STEP_TOKENS
    conversation = [system(rules(given, strong))]
    opening = user(given.subject.picture, dossier(given, strong)).parts

    def turn(request: str, max_tokens: int) -> str:
        conversation.append(user(*(opening if len(conversation) == 1 else ()), request))
        text = say(model, conversation, max_tokens, given.on_text)
        conversation.append(assistant(text))
        return text

    for step in given.plan:
        check(turn(f"{USE[step.evidence]}. {step.goal}.", step_tokens), step)
    if not given.plan:
        check(turn("Reason about the question step by step.", 2 * step_tokens), None)
    return turn(f"Now {final_request(given, strong)}", int(given.words * (2 if strong else 0.8)))


def _at_once(model: Model, given: WriterInput, check: OnStepText) -> str:
    """One call for all the steps and the answer, since a service charges for each."""
    strong, count = model.capabilities.strong, len(given.plan)
    uses = "".join(f"Step {n}: {USE[s.evidence]}.\n" for n, s in enumerate(given.plan, start=1))
    request = (
        f"{uses}Reply in JSON. In `steps`, give one text for each step of "
        f"{'the plan, in its order' if count else 'a short explanation'}. "
        f"In `answer`, {final_request(given, strong)}"
    )
    words = {"type": "string"} if strong else {"type": "string", "maxLength": 6 * given.words}
    fields = {"steps": array(words, 0, 12 if strong else count or 3), "answer": words}
    prompt = [
        system(rules(given, strong)),
        user(given.subject.picture, dossier(given, strong) + request),
    ]
    longest = (count or 4) * STRONG_STEP_TOKENS + 3 * given.words
    (reply,) = model.generate([prompt], Decoding(longest, record(**fields)), given.on_text)
    if reply.outcome != "complete":
        return ""
    for text, planned in itertools.zip_longest(reply.data["steps"], given.plan):
        check(text or "", planned)
    return str(reply.data["answer"])


def _claims_something(sentence: str) -> bool:
    """Not a bare verdict, nor that the sources are silent: no source could bear those out."""
    is_verdict = sentence.lower().strip(".!") in VERDICTS
    is_silence = sentence.startswith(SILENT.rstrip(".")) and "," not in sentence
    return not (is_verdict or is_silence)


def _marked(statement: Statement) -> str:
    return f"{statement.text} [{', '.join(statement.cited)}]" if statement.cited else statement.text


def _marked_sentences(text: str) -> list[str]:
    return [_marked(statement) for statement in statements_in(text)]


def _within(statements: list[Statement], words: int) -> list[Statement]:
    """The opening sentences that fit; always the first."""
    totals = itertools.accumulate(len(statement.text.split()) for statement in statements)
    return statements[: max(1, sum(total <= words for total in totals))]
