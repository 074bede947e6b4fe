"""A-MAR's writer: the model follows the plan over the shared pool, then answers. All is checked."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

from morelli.answering.checking.claims import ClaimCheck, stands_in
from morelli.answering.checking.picture import PictureCheck
from morelli.answering.checking.statements import Statement, StatementChecker, statements_in
from morelli.answering.planning.plan import PlanStep
from morelli.answering.results import MARKER, Step, Written
from morelli.answering.writing.free_prompts import USE, dossier, final_request, rules
from morelli.answering.writing.quotes import SILENT
from morelli.answering.writing.replies import say
from morelli.answering.writing.writer_input import WriterInput
from morelli.models import Decoding, Model, assistant, system, user
from morelli.models.schemas import array, record
from morelli.text.keywords import stems
from morelli.text.sentences import without_footnotes

OnStepText = Callable[[str, PlanStep | None], None]
STEP_TOKENS, STRONG_STEP_TOKENS = 48, 200
VERDICTS = ("yes", "no")


@dataclass(frozen=True)
class _Reply:
    answer: str  # in English, which the checker reads
    translation: str = ""  # in the question's language, if that is another


class _FirstLook(PictureCheck):
    """A strong model is not asked to confirm its own sentence. What it saw is marked as seen."""

    def statement_odds(self, statement: str) -> float:
        return math.inf


def write_freely(model: Model, given: WriterInput) -> Written:
    picture = given.subject.picture
    look = _FirstLook if model.capabilities.strong else PictureCheck
    looks = look(model, picture) if picture else None
    checker = StatementChecker(given.checker, given.pool.pieces, looks)
    steps: list[Step] = []

    def check(text: str, planned: PlanStep | None) -> None:
        for part in [text] if planned else _marked_sentences(text):
            goal, needs = (planned.goal, planned.evidence) if planned else (None, None)
            steps.append(checker.step(part, goal, needs))
            given.on_step(steps[-1])

    reply = (_at_once if model.capabilities.remote else _in_turns)(model, given, check)
    statements = _within(statements_in(reply.answer), given.words)
    if not statements:
        return Written("The model gave no answer.", tuple(steps), abstained=True)
    checks = {s: checker.check(s) for s in statements if _claims_something(s.text)}
    failed = [statement for statement, found in checks.items() if not found.passed]
    known = {step.text for step in steps}
    for statement in checks:
        if not any(statement.text in text for text in known):
            steps.append(checker.step(_marked(statement)))
    if not given.may_abstain:  # the paper's modes show what the model wrote
        answer = " ".join(statement.text for statement in statements)
        return Written(answer, tuple(steps), unsupported=tuple(s.text for s in failed))
    return _mended(reply, statements, checks, steps)


def _mended(
    reply: _Reply,
    statements: list[Statement],
    checks: dict[Statement, ClaimCheck],
    steps: list[Step],
) -> Written:
    """A sentence that fails its check gives way to its quote, or is dropped."""
    sentences, has_substance = [], False
    is_sound = all(found.passed for found in checks.values())
    for statement in statements:
        found = checks.get(statement)
        if found is None:
            # A yes or a no falls with its reason.
            if is_sound or statement.text.lower().strip(".!") not in VERDICTS:
                sentences.append(statement.text)
        elif found.passed:
            ids = ", ".join(dict.fromkeys(citation.evidence for citation in found.citations))
            sentences.append(f"{statement.text} [{ids}]")
            has_substance = True
        elif (cited := next(iter(found.citations), None)) and _is_about(statement, cited.quote):
            quote = without_footnotes(cited.quote or "")
            sentences.append(f"The source says: “{quote}” [{cited.evidence}]")
            steps.append(Step(quote, "verified", found.basis, (cited,)))
            has_substance = True
    if not has_substance:
        return Written(
            reply.translation if not checks and reply.translation else SILENT,
            tuple(steps),
            abstained=True,
        )
    english = " ".join(dict.fromkeys(sentences))
    # A translation cannot be mended sentence by sentence, so it stands only if all of it passed.
    return Written(reply.translation if reply.translation and is_sound else english, tuple(steps))


def _in_turns(model: Model, given: WriterInput, check: OnStepText) -> _Reply:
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
    answer = turn(f"Now {final_request(given, strong)}", int(given.words * (2 if strong else 0.8)))
    if not (strong and given.may_abstain):
        return _Reply(answer)
    request = (
        "If the question is in English, reply only: Same. Otherwise give that answer in the "
        "question's language, with the same citations."
    )
    translation = turn(request, 3 * given.words)
    is_same = stands_in(translation, "Same") or MARKER.sub("", translation) == MARKER.sub(
        "", answer
    )
    return _Reply(answer, "" if is_same else translation)


def _at_once(model: Model, given: WriterInput, check: OnStepText) -> _Reply:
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
    if strong and given.may_abstain:
        fields["translation"] = words
        request += (
            "\nIn `translation`, give that answer in the question's language, with the same "
            "citations. Leave it empty if the question is in English."
        )
    prompt = [
        system(rules(given, strong)),
        user(given.subject.picture, dossier(given, strong) + request),
    ]
    longest = (count or 4) * STRONG_STEP_TOKENS + 3 * given.words * (len(fields) - 1)
    (reply,) = model.generate([prompt], Decoding(longest, record(**fields)), given.on_text)
    if reply.outcome != "complete":
        return _Reply("")
    for text, planned in itertools.zip_longest(reply.data["steps"], given.plan):
        check(text or "", planned)
    return _Reply(str(reply.data["answer"]), str(reply.data.get("translation", "")).strip())


def _claims_something(sentence: str) -> bool:
    """Not a bare verdict, nor that the sources are silent: no source could bear those out."""
    is_verdict = sentence.lower().strip(".!") in VERDICTS
    is_silence = sentence.startswith(SILENT.rstrip(".")) and "," not in sentence
    return not (is_verdict or is_silence)


def _is_about(statement: Statement, quote: str | None) -> bool:
    """Whether a quote is near enough to a failed sentence to stand in its place."""
    said = stems(statement.text)
    return quote is not None and 2 * len(said & stems(quote)) >= len(said)


def _marked(statement: Statement) -> str:
    return f"{statement.text} [{', '.join(statement.cited)}]" if statement.cited else statement.text


def _marked_sentences(text: str) -> list[str]:
    return [_marked(statement) for statement in statements_in(text)]


def _within(statements: list[Statement], words: int) -> list[Statement]:
    """The opening sentences that fit; always the first."""
    totals = itertools.accumulate(len(statement.text.split()) for statement in statements)
    return statements[: max(1, sum(total <= words for total in totals))]
