"""From what each step found to one answer: corrections first, then each part with its reason."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from morelli.answering.results import Step, Written
from morelli.answering.writing.from_sources import StepOutcome
from morelli.answering.writing.quotes import SILENT, Quote, attributed, length, unmet_step, voiced
from morelli.answering.writing.writer_input import WriterInput
from morelli.text.keywords import stems

RESTATED = 0.6  # share of a quote's words in the direct answer, from which it is only cited
AS_SEEN = "That is what the model sees, and is unconfirmed."


@dataclass
class _Part:
    found: StepOutcome
    statement: Step | None = None
    quotes: list[Quote] = field(default_factory=list)

    def sentences(self) -> list[str]:
        said = [voiced(self.statement)] if self.statement else []
        return [*said, *attributed(self.quotes)]


def compose(
    given: WriterInput, findings: Sequence[StepOutcome], corrections: Sequence[Step]
) -> Written:
    parts = [_Part(found) for found in findings]
    silent = [found.need for found in findings if not found]
    opening, closing = [voiced(step) for step in corrections], []
    if silent and len(silent) < len(findings):
        closing.append(f"The sources do not answer this: {' '.join(n.asked for n in silent)}")
    seen = [
        part for part in parts if part.found.statement and part.found.statement.basis == "image"
    ]
    caveats = [AS_SEEN] if seen else []
    _fill(parts, given.words - sum(map(length, [*opening, *caveats, *closing])))

    steps = list(corrections)
    for part in parts:
        goal = part.found.need.goal
        steps += [part.statement] if part.statement else []
        cited = {citation.quote for citation in part.statement.citations} if part.statement else ()
        steps += [quote.step(goal) for quote in part.quotes if quote.evidence.text not in cited]
        steps += [] if part.found else [unmet_step(goal)]
    body: list[str] = []
    for part in parts:
        body += part.sentences()
        if seen and part is seen[-1]:
            body += caveats
    if not body:
        is_corrected = any(step.support == "verified" for step in corrections)
        return Written(" ".join(opening) or SILENT, tuple(steps), abstained=not is_corrected)
    return Written(" ".join([*opening, *body, *closing]), tuple(steps))


def _fill(parts: list[_Part], words: int) -> None:
    """Each part gets its best sentence, then its direct answer. The rest goes to more quotes."""

    def fits() -> bool:
        return sum(length(text) for part in parts for text in part.sentences()) <= words

    def add(part: _Part, quote: Quote, *, always: bool = False) -> None:
        quoted = (other.shown for each in parts for other in each.quotes)
        if not any(quote.shown in shown for shown in quoted):
            part.quotes.append(quote)
            if not (always or fits()):
                part.quotes.pop()

    for part in parts:
        statement, sentences = part.found.statement, part.found.sentences
        if statement and (statement.basis == "examples" or not sentences or _restates(part.found)):
            part.statement = statement
        elif sentences:
            add(part, Quote(sentences[0]), always=part is parts[0] and not statement)
    for part in (part for part in parts if part.found.statement and not part.statement):
        part.statement = part.found.statement
        if part.quotes and not fits():
            part.statement = None
    further = [
        (part, sentence)
        for part in parts
        for sentence in part.found.sentences[1 if _restates(part.found) else 0 :]
    ]
    for part, sentence in sorted(further, key=lambda pair: -pair[1].scores.get("chance", 0)):
        add(part, Quote(sentence))
    _add_antecedents(parts, fits)


def _add_antecedents(parts: list[_Part], fits: Callable[[], bool]) -> None:
    """A quote that opens with a pronoun gets the sentence before it, where there is room."""
    for part in parts:
        for place, quote in enumerate(part.quotes):
            antecedent = quote.evidence.text.removesuffix(quote.evidence.sentence).strip()
            if not any(antecedent == other.evidence.sentence for other in part.quotes):
                part.quotes[place] = replace(quote, with_antecedent=True)
                if part.statement or not fits():
                    part.quotes[place] = quote


def _restates(found: StepOutcome) -> bool:
    if not (found.statement and found.sentences):
        return False
    quoted = stems(found.sentences[0].sentence)
    return len(quoted & stems(found.statement.text)) >= RESTATED * len(quoted)
