"""Checking what anyone wrote, sentence by sentence: on its citations, or else on the picture."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from morelli.answering.checking.claims import ClaimCheck, ClaimChecker
from morelli.answering.checking.picture import PictureCheck, can_be_seen
from morelli.answering.evidence import Evidence
from morelli.answering.grammar import names_in
from morelli.answering.results import MARKER, Citation, Step, Support
from morelli.text.sentences import split_sentences

SEEN = 0.5  # log-odds from which the picture shows a statement; see `benchmarks/seen.py`
_MARKS_AFTER_STOP = re.compile(rf"([.!?][\"”’]?)((?:{MARKER.pattern})+)")


@dataclass(frozen=True)
class Statement:
    """One sentence, and the ids of the evidence that its writer cited."""

    text: str  # without its citation marks
    cited: tuple[str, ...]


def statements_in(text: str) -> list[Statement]:
    """A mark belongs to its own sentence, whether it stands before the full stop or after it."""
    sentences = split_sentences(_MARKS_AFTER_STOP.sub(r"\2\1", text))
    statements = []
    for sentence in sentences:
        ids = (f"E{n}" for mark in MARKER.findall(sentence) for n in re.findall(r"\d+", mark))
        if plain := MARKER.sub("", sentence).strip():
            statements.append(Statement(plain, tuple(dict.fromkeys(ids))))
    return statements


@dataclass(frozen=True)
class StatementChecker:
    """Sends each statement to the check that suits it: the sources, or the picture."""

    claims: ClaimChecker
    evidence: Sequence[Evidence]
    picture: PictureCheck | None

    def check(self, statement: Statement, *, is_visual: bool = False) -> ClaimCheck:
        """A writer's own citations are the only ones tried. `is_visual` marks a visual step's."""
        pieces = {piece.id: piece for piece in self.evidence}
        if invented := [name for name in statement.cited if name not in pieces]:
            problem = f"it cites {invented[0]}, which is not in the evidence"
            return ClaimCheck("not found", tuple(map(Citation, invented)), problem)
        cited = [pieces[name] for name in statement.cited]
        image = next((piece for piece in cited or self.evidence if piece.kind == "image"), None)
        is_seeable = image is not None and can_be_seen(self.claims.collection, statement.text)
        # What a source says of herons in general does not show that this picture has one.
        needs_own = is_visual or (is_seeable and not names_in(statement.text))
        uncited = [piece for piece in self.evidence if piece.about == "this" or not needs_own]
        found = self.claims.check(statement.text, cited or uncited)
        if found.passed or image is None:
            return found
        if is_seeable:
            return self._on_picture(statement.text, image)
        if is_visual or cited == [image]:
            problem = "this cannot be seen in a picture"
            return ClaimCheck("not found", (Citation(image.id),), problem, "image")
        return found

    def step(self, text: str, goal: str | None = None, needs: str | None = None) -> Step:
        """A step holds when every one of its sentences does. What fails is kept, and marked."""
        statements = statements_in(text)
        checks = [self.check(statement, is_visual=needs == "visual") for statement in statements]
        plain = " ".join(statement.text for statement in statements)
        problems = tuple(dict.fromkeys(check.problem for check in checks if check.problem))
        is_contradicted = any(check.verdict == "contradicted" for check in checks)
        cites = any(statement.cited for statement in statements)
        if problems and needs == "common-knowledge" and not (cites or is_contradicted):
            return Step(
                text=plain, support="unchecked", basis="general knowledge", citations=(), goal=goal
            )
        citations = tuple(dict.fromkeys(c for check in checks for c in check.citations))
        weakest = min(checks, key=lambda check: check.basis != "image", default=None)
        if weakest is None:
            return Step(
                text=plain,
                support="unsupported",
                basis="general knowledge",
                citations=(),
                goal=goal,
            )
        support = "unsupported" if problems else support_of(weakest)
        return Step(
            text=plain,
            support=support,
            basis=weakest.basis,
            citations=citations,
            goal=goal,
            problems=problems,
        )

    def _on_picture(self, statement: str, image: Evidence) -> ClaimCheck:
        odds = self.picture.statement_odds(statement) if self.picture else math.nan
        citations = (Citation(image.id),)
        if odds > SEEN:
            return ClaimCheck("borne out", citations, None, "image")
        if odds <= SEEN:
            return ClaimCheck("contradicted", citations, "the picture does not show this", "image")
        return ClaimCheck("not found", citations, "the model gave no verdict on it", "image")


def support_of(check: ClaimCheck) -> Support:
    """Only a quote verifies. What a model sees stays unchecked, even at a second look."""
    if check.verdict == "no claim":
        return "unchecked"
    if not check.passed:
        return "unsupported"
    return "unchecked" if check.basis in ("image", "inference") else "verified"
