"""How a question's conditions go together: "or", "not" and "including". What is unclear is said."""

from dataclasses import replace
from itertools import pairwise

from morelli.collection.query import Condition, within
from morelli.collection.query.value_tests import stemmed
from morelli.questions.lexicon import TableLexicon
from morelli.questions.spans import Account, Span, having, joined, negation, read_as, rewrite

_APART = frozenset({"verb", "comma", "stop"})
_MAKER, _QUALIFIER = "condition.maker", "condition.qualifier"


def read_logic(spans: list[Span], lexicon: TableLexicon, account: Account) -> list[Span]:
    """Afterwards, all the conditions that are left must hold."""
    exactly = "only (condition|field.title condition.title)|condition only"
    spans = rewrite(spans, exactly, lambda own: _exact(own, spans, lexicon))
    is_both = bool(having(spans, "both"))
    spans = rewrite(spans, "condition.medium condition.medium+", _one_medium)
    spans = _with_lists(spans, lexicon, account, is_both=is_both)
    spans = rewrite(spans, f"not ({_MAKER} {_QUALIFIER}|{_QUALIFIER} {_MAKER})", _not_outright)
    spans = _with_attributions(spans)
    spans = rewrite(spans, "condition include condition", _included)
    spans = rewrite(spans, "not (or? condition)+ aside", _said_once)
    spans = rewrite(spans, "not not", lambda _: [])
    spans = rewrite(
        spans, "not condition (or condition)* condition?", lambda own: _denied(own, account)
    )
    spans = rewrite(spans, "not condition", lambda own: _denied(own, account))
    spans = rewrite(spans, "condition? condition aside", _set_aside)
    spans = rewrite(spans, "condition+ (or condition+)+", lambda own: _either(own, account))
    conditions = [span.value for span in having(spans, "condition")]
    if having(spans, "loose") or any(map(_wants_qualified, conditions)):
        spans = [_loosened(span) for span in spans]
    is_loose = any(c.loose for span in having(spans, "condition") for c in within([span.value]))
    return [s for s in spans if s.role != "and" and not (s.role == "loose" and is_loose)]


def _exact(own: list[Span], spans: list[Span], lexicon: TableLexicon) -> list[Span] | None:
    """ "Plain oil on canvas" is a whole value. "Only tempera" may be none, and is left over."""
    (span,) = having(own, "condition")
    condition: Condition = span.value
    is_whole = all(span.field in lexicon.whole_values.get(stemmed(v), ()) for v in condition.values)
    if condition.test == "has" and not is_whole:
        return None
    if span.field == "nationality" and all(other.field != "maker" for other in spans):
        return None  # which may mean that the record names no one
    exact = replace(condition, test="is") if condition.test == "has" else condition
    return [replace(span, value=exact, gap=own[0].gap)]


def _one_medium(spans: list[Span]) -> list[Span] | None:
    if any(span.gap & _APART for span in spans[1:]):
        return None
    return read_as(spans, joined("all", [span.value for span in spans]))


def _with_lists(
    spans: list[Span], lexicon: TableLexicon, account: Account, *, is_both: bool
) -> list[Span]:
    """Conditions on one field that "or", "and" or commas join become one."""
    runs: list[list[Span]] = []
    for span in spans:
        is_linked = bool(runs) and [own.role for own in runs[-1]] in (["or"], ["and"])
        earlier = runs[-1 - is_linked][-1] if len(runs) > is_linked else span
        is_alike = earlier is not span and (earlier.role, earlier.field) == (span.role, span.field)
        is_listed = is_linked or span.gap & _APART == {"comma"}
        if span.role == "condition" and is_alike and is_listed:
            link = runs.pop() if is_linked else []
            runs[-1] += [*link, span]
        else:
            runs.append([span])
    read = []
    for run in runs:
        members = having(run, "condition")
        if len(members) < 2 or (run[0].field == "picture" and not having(run, "or")):
            read += run
        elif run[0].field == "medium" and _is_phrase(members[0]) and not _is_phrase(members[-1]):
            read += account.unread(*run)  # "oil on copper or panel"
        else:
            is_either = not is_both and (having(run, "or") or _are_apart(members, lexicon))
            read += read_as(run, joined("any" if is_either else "all", [m.value for m in members]))
    return read


def _is_phrase(span: Span) -> bool:
    return span.value.test == "all" or (span.value.test == "is" and " " in span.text)


def _are_apart(members: list[Span], lexicon: TableLexicon) -> bool:
    """Whether no item could meet them all, so that "and" means either."""
    conditions: list[Condition] = [member.value for member in members]
    if all(own.test == "has" for own in conditions) and members[0].field != "description":
        holders = [set(lexicon.holding(own.field, own.values[0])) for own in conditions]
        return not set.intersection(*holders) or all(m.text.endswith("s") for m in members)
    return any(excludes(one, other) for one, other in pairwise(conditions))


def excludes(one: Condition, other: Condition) -> bool:
    """Whether they ask for different values of one field."""
    if one.field != other.field or one.negated or other.negated:
        return one == negation(other)
    if one.test == other.test == "is":
        return not set(one.values) & set(other.values)
    lows = [own.low for own in (one, other) if own.low is not None]
    highs = [own.high for own in (one, other) if own.high is not None]
    return bool(lows and highs) and max(lows) > min(highs)


def _not_outright(spans: list[Span]) -> list[Span] | None:
    """What is "not by Voss herself" is still of Voss's."""
    qualifier, maker = sorted(spans[1:], key=lambda span: span.field == "maker")
    if not qualifier.value.negated:
        return None
    return [replace(maker, gap=spans[0].gap), replace(spans[0], gap=frozenset()), qualifier]


def _with_attributions(spans: list[Span]) -> list[Span]:
    """ "Voss or her workshop" is Voss's own work, and that of Voss's workshop."""
    named = [span for span in having(spans, "condition") if span.field == "maker"]
    if not named or len({span.value for span in named}) > 1 or named[0].value.test != "is":
        return spans
    maker, widening = named[0].value, list[Condition]()

    def widen(own: list[Span]) -> list[Span]:
        widening.extend(s.value for s in having(own, "condition") if s.field == "qualifier")
        return [span for span in own if span.field == "maker" or span.role == "loose"]

    for pattern in (
        "(or|include) (condition.qualifier (and|or)?)* (condition.qualifier|loose)",
        "condition.maker and condition.qualifier",
        "condition.qualifier (include|or condition.maker)",
    ):
        spans = rewrite(spans, pattern, widen)
    if widening:
        theirs = joined("all", [replace(maker, loose=True), joined("any", widening)])
        maker = maker if having(spans, "loose") else joined("any", [maker, theirs])
    first = next(at for at, span in enumerate(spans) if span.value == named[0].value)
    rest = [s for s in spans[first + 1 :] if not widening or s.value != named[0].value]
    return [*spans[:first], replace(spans[first], value=maker), *rest]


def _included(spans: list[Span]) -> list[Span] | None:
    if not excludes(spans[0].value, spans[2].value):
        return None
    return read_as(spans, joined("any", [spans[0].value, spans[2].value]))


def _denied(spans: list[Span], account: Account) -> list[Span]:
    """In "not Dutch oils", it is unclear how far the negation reaches."""
    follows = spans[-1:] if len(spans) % 2 else []
    own = spans[: len(spans) - len(follows)]
    denied = having(own, "condition")
    is_tight = spans[0].text.lower() == "non" or denied[-1].value.test == "known"
    if follows and not follows[0].gap & _APART and not is_tight:
        return account.unread(*spans)
    return read_as(own, joined("all", [negation(span.value) for span in denied])) + follows


def _said_once(spans: list[Span]) -> list[Span] | None:
    """ "Leaving the prints aside" is one negation. "Not Dutch, prints aside" is two."""
    return None if any(span.gap & {"comma", "stop"} for span in spans[1:]) else spans[:-1]


def _set_aside(spans: list[Span]) -> list[Span] | None:
    *earlier, last, _ = spans
    if earlier and not last.gap & _APART and last.value.test != "known":
        return None
    return [*earlier, replace(last, value=negation(last.value))]


def _either(spans: list[Span], account: Account) -> list[Span]:
    """Each side of an "or" must have as many conditions, up to the nearest verb or comma."""
    ors = [at for at, span in enumerate(spans) if span.role == "or"]
    start = max(at for at in range(ors[0]) if at == 0 or spans[at].gap & _APART)
    after = range(ors[-1] + 2, len(spans))
    end = min((at for at in after if spans[at].gap & _APART), default=len(spans))
    sides = [spans[a + 1 : b] for a, b in pairwise([start - 1, *ors, end])]
    is_a_list = start > 0 and spans[start].gap & _APART == {"comma"}  # "Dutch, on oak or undated"
    if len(set(map(len, sides))) > 1 or is_a_list:
        return account.unread(*spans[start:end])
    either = joined("any", [joined("all", [span.value for span in side]) for side in sides])
    return [*spans[:start], *read_as(spans[start:end], either), *spans[end:]]


def _wants_qualified(condition: Condition) -> bool:
    if condition.test == "any":
        return all(map(_wants_qualified, condition.of))
    return condition.field == "qualifier" and not condition.negated


def _loosened(span: Span) -> Span:
    is_a_maker = span.role == "condition" and (span.value.field, span.value.test) == ("maker", "is")
    return replace(span, value=replace(span.value, loose=True)) if is_a_maker else span
