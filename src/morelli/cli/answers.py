"""An answer, or a checked claim, in the terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from morelli.cli.output import console, printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from morelli.answering import Answer, CheckedClaim
    from morelli.answering.results import Step

MARKS = {"verified": ("✓", "green"), "unsupported": ("✗", "red"), "unchecked": ("?", "yellow")}
VERDICT_MARKS = {
    "borne out": ("✓", "green"),
    "contradicted": ("✗", "red"),
    "not found": ("?", "yellow"),
    "no claim": ("·", "dim"),
}
STREAMED_CHARACTERS = 400


def print_answer(answer: Answer) -> None:
    if answer.style:
        _print_label(answer)
        return
    out = console()
    out.print(_text((answer.subject, "bold"), "\n", (answer.question, "italic")))
    _heading(out, "No answer" if answer.abstained else "Answer")
    _row(out, "", _text(answer.answer))
    for sentence in answer.unsupported:
        _row(out, _text(MARKS["unsupported"]), _text(("Unsupported: ", "red"), sentence))
    for note in answer.notes:
        _row(out, "", _text((f"Note: {note}", "italic")))
    if answer.plan:
        _heading(out, "Plan")
        for number, planned in enumerate(answer.plan, start=1):
            _row(out, f"{number}.", _text(planned.goal, (f"  [{planned.evidence}]", "dim")))
    if answer.steps:
        _heading(out, "Steps")
        for step in answer.steps:
            _row(out, _text(MARKS[step.support]), _step(step))
    if answer.cited:
        _heading(out, "Sources")
        for evidence in answer.cited:
            where = evidence.context if evidence.kind == "passage" else evidence.kind
            _row(out, evidence.id, _text(evidence.place, (f"  ({where})", "dim")))
    out.print()


def _print_label(answer: Answer) -> None:
    from morelli.report.label_files import LabelText

    out, label = console(), LabelText.of(answer)
    out.print(_text(("\n".join(label.tombstone.lines) or label.name, "bold")))
    if label.sentences:
        _heading(out, label.genre)
        _row(out, "", _text(label.text))
        _heading(out, "Sources")
    for sentence in label.sentences:
        remarks = ((f"\n{remark}", "dim") for remark in sentence.remarks)
        _row(out, _text(MARKS[sentence.support]), _text(sentence.text, *remarks))
    for note in label.notes:
        out.print(_text((f"\nNote: {note}", "italic")))
    out.print()


def print_claim(claim: CheckedClaim) -> None:
    from morelli.text.sentences import without_footnotes

    mark = VERDICT_MARKS[claim.verdict]
    reason = claim.problem or ("by what the model sees" if claim.basis == "image" else None)
    text = _text(claim.claim, "\n", (claim.verdict.capitalize(), mark[1]))
    text += _text(f": {reason}" if reason else "")
    if claim.at_fault:
        text += _text("\nAt fault: " + ", ".join(f"“{words}”" for words in claim.at_fault))
    places = {piece.id: piece.place for piece in claim.evidence}
    for citation in claim.citations:
        if citation.quote:
            quote, place = without_footnotes(citation.quote), places[citation.evidence]
            text += _text((f"\n{citation.evidence}: “{quote}” ({place})", "dim"))
    _row(console(), _text(mark), text)


@contextmanager
def streaming() -> Iterator[Callable[[str], None] | None]:
    """Shows what the model is writing on standard error, if that is a terminal, then clears it."""
    from rich.console import Console
    from rich.live import Live

    terminal = Console(stderr=True)
    if not terminal.is_terminal:
        yield None
        return
    written = ""

    def on_text(piece: str) -> None:
        nonlocal written
        written = (written + piece)[-STREAMED_CHARACTERS:]
        live.update(_text((written, "dim")))

    with Live(_text(("Working…", "dim")), console=terminal, transient=True) as live:
        yield on_text


def _step(step: Step) -> Text:
    from morelli.answering.results import BASES
    from morelli.text.sentences import without_footnotes

    ids = ", ".join(dict.fromkeys(citation.evidence for citation in step.citations))
    status = f"{BASES[step.basis]}, {step.support}" + (f": {ids}" if ids else "")
    if step.support == "unsupported":
        status = "unsupported: " + "; ".join(step.problems)
    text = _text(step.text, (f"  [{status}]", "dim"))
    for citation in step.citations:
        quote = without_footnotes(citation.quote or "")
        if quote and quote not in step.text:
            text += _text((f"\n{citation.evidence}: “{quote}”", "dim"))
    return text


def _heading(out: Console, title: str) -> None:
    out.print(_text((f"\n{title}", "bold cyan")))


def _row(out: Console, mark: Text | str, body: Text) -> None:
    from rich.table import Table

    grid = Table.grid()
    grid.add_column(width=5)
    grid.add_column(overflow="fold")
    grid.add_row(_text(" ") + mark, body)
    out.print(grid)


def _text(*parts: str | tuple[str, str]) -> Text:
    from rich.text import Text

    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((printable(text), style) for text, style in pairs))
