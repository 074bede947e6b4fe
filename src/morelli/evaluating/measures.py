"""Measures of an answer that need no judge. Each is from 0 to 1, or None if it does not apply."""

from collections.abc import Sequence
from statistics import fmean

from morelli.answering import Answer
from morelli.answering.checking.wording import stands_in
from morelli.answering.evidence import RUN
from morelli.evaluating.datasets import Gold
from morelli.text.names import WORD
from morelli.text.sentences import without_footnotes

MEASURES = (
    "plan_agreement",
    "evidence_recall",
    "quotes_exact",
    "abstains_rightly",
    "abstains_wrongly",
)


def measure(gold: Gold, answer: Answer | None) -> dict[str, float | None]:
    """An answer that failed has found nothing, and has not declined."""
    declined = float(bool(answer and answer.abstained))
    planned = [step.evidence for step in answer.plan] if answer else []
    texts = {piece.id: piece.text for piece in answer.evidence} if answer else {}
    cited = [c for step in answer.steps for c in step.citations if c.quote] if answer else []
    exact = [stands_in(c.quote or "", texts.get(c.evidence, "")) for c in cited]
    values = (
        agreement(planned, [kind for _, kind in gold.steps]) if planned and gold.steps else None,
        recall(gold.quotes, list(texts.values())),
        fmean(exact) if exact else None,
        None if gold.answerable else declined,
        declined if gold.answerable else None,
    )
    return dict(zip(MEASURES, values, strict=True))


def agreement(planned: Sequence[str], gold: Sequence[str]) -> float:
    """The F-measure of the longest run of kinds of evidence that both have in the same order."""
    lengths = [0] * (len(gold) + 1)
    for kind in planned:
        before = lengths[:]
        for n, wanted in enumerate(gold):
            lengths[n + 1] = before[n] + 1 if kind == wanted else max(lengths[n], before[n + 1])
    return 2 * lengths[-1] / (len(planned) + len(gold))


def recall(quotes: Sequence[Sequence[str]], evidence: Sequence[str]) -> float | None:
    """The share of gold steps for which eight words running of some quote are in the evidence."""

    def is_found(quote: str) -> bool:
        words = WORD.findall(without_footnotes(quote))
        runs = (" ".join(words[n : n + RUN]) for n in range(max(1, len(words) - RUN + 1)))
        return any(stands_in(run, pool) for run in runs)

    pool = " ".join(evidence)
    return fmean(any(map(is_found, step)) for step in quotes) if quotes else None
