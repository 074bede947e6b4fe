"""A question as a row of spans, which rules replace by conditions until none is left over."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as default
from typing import Any

from morelli.collection.query import Condition

HARMLESS = ("frame", "item", "verb")  # the roles of words that cannot change the answer


@dataclass(frozen=True)
class Span:
    """Words with one role. `grammar/questions.txt` has examples of each."""

    text: str
    role: str = ""
    field: str = ""
    anchor: str = ""  # what a rule found it to be: a maker, a value, a period, a number...
    value: Any = None  # the anchor's or the role's `Condition`, `Years`, `Amount` or column
    is_capital: bool = False  # and not because a sentence begins
    before: str = ""  # the word that stands before it
    gap: frozenset[str] = frozenset()  # since the span before: "item", "verb", "comma", "stop"
    sure: float = 1.0  # the tagger's probability for the role

    @property
    def key(self) -> str:
        """What the tagger sees."""
        return f"@{self.anchor}" if self.anchor else self.text.lower()


@dataclass
class Account:
    """What has been said of a question's words. With any `doubts`, it is declined."""

    notes: list[str] = default(default_factory=list)
    doubts: list[str] = default(default_factory=list)

    def doubt(self, why: str) -> list[Span]:
        """Returns no spans, to take the place of those in doubt."""
        self.doubts.append(why)
        return []

    def unread(self, *spans: Span) -> list[Span]:
        return self.doubt(f"It is not clear how “{words_in(spans)}” bears on the query.")


def words_in(spans: Sequence[Span]) -> str:
    return " ".join(span.text for span in spans)


def having(spans: Sequence[Span], *roles: str) -> list[Span]:
    return [span for span in spans if span.role in roles]


def read_as(spans: Sequence[Span], condition: Condition) -> list[Span]:
    """One span in the place of several."""
    field = condition.field or spans[0].field
    return [replace(spans[0], text=words_in(spans), role="condition", field=field, value=condition)]


def joined(test: str, conditions: Sequence[Condition]) -> Condition:
    """`any` or `all` of them, as simply as it can be written."""
    own = list(dict.fromkeys(conditions))
    are_alike = len({replace(c, values=("-",)) for c in own}) == 1 and not own[0].negated
    if test == "any" and are_alike:
        return replace(own[0], values=tuple(dict.fromkeys(v for c in own for v in c.values)))
    return own[0] if len(own) == 1 else Condition(test=test, of=tuple(own))


def negation(condition: Condition) -> Condition:
    return replace(condition, negated=not condition.negated)


def rewrite(
    spans: list[Span], pattern: str, rule: Callable[[list[Span]], list[Span] | None]
) -> list[Span]:
    """Each run that fits the pattern is replaced by what the rule gives, unless that is None.

    The pattern is a regular expression whose letters are spans: `role`, or `role.field`.
    """
    expression = re.sub(
        r"([a-z]+)(?:\.([a-z]+))?", lambda m: rf"(?:<{m[1]}\.{m[2] or '[^>]*'}>)", pattern
    )
    code = "".join(f"<{span.role}.{re.sub('[<>]', '', span.field)}>" for span in spans)
    spans = list(spans)
    for match in reversed(list(re.finditer(expression.replace(" ", ""), code))):
        run = slice(code.count("<", 0, match.start()), code.count("<", 0, match.end()))
        if (replacement := rule(spans[run])) is not None:
            spans[run] = replacement
    return spans
