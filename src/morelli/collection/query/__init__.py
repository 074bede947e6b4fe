"""The typed query: conditions on fields, and what to do with the items that meet them."""

import dataclasses
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from morelli.errors import InputError

MOST_CONDITIONS = 100  # in a query, with those in groups


class ConditionTest(NamedTuple):
    """How a test is read back, offered in the editor and told to a strong model."""

    takes: Literal["values", "range", "low", "high", "nothing", "conditions"]
    verb: str
    denied: str
    meaning: str


# What each does is in `value_tests.py`.
TESTS = {
    "is": ConditionTest(
        "values",
        "is",
        "is not",
        "the whole value. A surname is enough for maker, and date takes 1880s or 19th century",
    ),
    "has": ConditionTest("values", "has", "lacks", "a word or phrase, with any ending"),
    "starts": ConditionTest("values", "starts with", "does not start with", "its first words"),
    "matches": ConditionTest(
        "values", "matches", "does not match", "the whole value, with * for any characters"
    ),
    "between": ConditionTest(
        "range", "is between", "is not between", "low to high, ends included; one may be null"
    ),
    "above": ConditionTest("low", "is above", "is not above", "more than low, or after it"),
    "below": ConditionTest("high", "is below", "is not below", "less than high, or before it"),
    "known": ConditionTest("nothing", "is known", "is not known", "it has a value"),
    "shows": ConditionTest(
        "values",
        "shows",
        "does not show",
        "with the field picture: a model looks at them one by one, so narrow it first",
    ),
    "any": ConditionTest("conditions", "any of", "none of", "one of the conditions in `of` holds"),
    "all": ConditionTest("conditions", "all of", "not all of", "all of those in `of` hold"),
}
QueryResult = Literal[
    "list", "count", "first", "last", "group", "distinct", "average", "sum", "share", "difference"
]
RESULTS: dict[QueryResult, str] = {
    "list": "list them",
    "count": "count them",
    "first": "take the first",
    "last": "take the last",
    "group": "count them in groups",
    "distinct": "count the different values",
    "average": "take the average",
    "sum": "add up",
    "share": "take the share of one part",
    "difference": "compare two parts",
}
YEAR_FIELDS = ("date", "born", "died", "life")
_SPOKEN = {"born": "year of birth", "died": "year of death", "life": "lifetime"}
COMPARING = ("is", "between", "above", "below")  # the tests that can take an `other` field


@with_config(ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False))
@dataclass(frozen=True)
class Condition:
    """On an understood field or one of the user's columns. Any one of the `values` meets it.

    `between` includes its ends, and may lack one. `above` takes `low`, and `below` takes `high`.
    In their place, `other` names a field to compare with: of the same item, or else of the items
    that meet the conditions in `of`. The tests `any` and `all` have no field, and join those in
    `of`. With `loose`, near cases count, such as a qualified attribution or a date that overlaps.
    """

    field: str = ""
    test: Annotated[str, Field(json_schema_extra={"enum": [*TESTS]})] = "is"
    values: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    negated: bool = False
    loose: bool = False
    other: str | None = None
    of: tuple["Condition", ...] = ()

    def __post_init__(self) -> None:
        if self.test not in TESTS:
            raise ValueError(f"there is no test {self.test!r}; there are {', '.join(TESTS)}")
        if lack := self._lack():
            raise ValueError(f"a condition with “{TESTS[self.test].verb}” needs {lack}")
        if self.other and self.test not in COMPARING:
            raise ValueError(f"`other` goes with the tests {', '.join(COMPARING)}")
        if self.of and not (self.other or self.is_group):
            raise ValueError("`of` goes with `other`, or with the tests any and all")
        if any(inner.test == "shows" for inner in within(self.of)):
            raise ValueError("what a picture shows cannot be asked inside another condition")
        is_reversed = self.low is not None and self.high is not None and self.low > self.high
        if self.test == "between" and is_reversed:
            raise ValueError("the range ends before it begins")

    @property
    def is_group(self) -> bool:
        return TESTS[self.test].takes == "conditions"

    @property
    def compared_with(self) -> str:
        """In words, such as "the year of birth of “Monet”"."""
        other = self.other or ""
        if not self.of:
            return f"its maker's {spoken(other)}" if other in _SPOKEN else f"its {other}"
        tests = [(inner.field, inner.test, inner.negated, inner.other) for inner in self.of]
        if other in _SPOKEN and tests == [("maker", "is", False, None)]:
            return f"the {spoken(other)} of {_either(self.of[0].values)}"
        return f"the {spoken(other)} of the items where {_all(self.of)}"

    def __str__(self) -> str:
        test = TESTS[self.test]
        if self.is_group:
            joined = (" or " if self.test == "any" else " and ").join(map(str, self.of))
            return f"{'not ' if self.negated else ''}({joined})"
        near = " (near cases included)" if self.loose else ""
        verb = test.denied if self.negated else test.verb
        if test.takes == "nothing":
            return f"{spoken(self.field)} {verb}"
        if test.takes == "values" and not self.other:
            return f"{spoken(self.field)} {verb} {_either(self.values)}{near}"
        return f"{spoken(self.field)} is {'not ' if self.negated else ''}{self._range()}{near}"

    def _lack(self) -> str | None:
        takes = TESTS[self.test].takes
        if takes == "conditions":
            return None if self.of else "conditions of its own"
        if not self.field.strip():
            return "a field"
        if self.other or takes == "nothing":
            return None
        if takes == "values":
            return None if any(value.strip() for value in self.values) else "one or more values"
        if takes == "range":
            return "a low or a high end" if self.low is None and self.high is None else None
        return f"a {takes} end" if getattr(self, takes) is None else None

    def _range(self) -> str:
        is_year = self.field in YEAR_FIELDS
        above, below = ("after", "before") if is_year else ("above", "below")
        if self.other:
            relation = {"is": "the same as", "between": "within", "above": above, "below": below}
            return f"{relation[self.test]} {self.compared_with}"
        low, high = (None if end is None else f"{end:.10g}" for end in (self.low, self.high))
        if self.test != "between":
            return f"{above} {low}" if self.test == "above" else f"{below} {high}"
        if low is None:
            return f"{high} or earlier" if is_year else f"at most {high}"
        if high is None:
            return f"{low} or later" if is_year else f"at least {low}"
        return low if low == high else f"from {low} to {high}"


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class CollectionQuery:
    """All of `where` must hold. `by` is the field that is sorted, grouped or added up.

    Each of `parts` is counted by itself among those items: one for a `share`, two for a
    `difference`, or any number for a `count`. With the `attribution` "firm", a maker's works are
    not those of a follower or a workshop.
    """

    where: tuple[Condition, ...] = ()
    result: QueryResult = "list"
    by: str | None = None
    descending: bool = False  # of a list; groups come largest first unless it is set
    limit: int | None = None  # how many first or last items, or groups
    skip: int | None = None  # so many first or last items: 1 for the second oldest
    attribution: Literal["firm", "any"] = "firm"
    parts: tuple[Condition, ...] = ()
    at_least: int | None = None  # items in a group: 2 for values that repeat
    at_most: int | None = None

    def __post_init__(self) -> None:
        if self.result not in ("list", "count", "share", "difference") and not self.by:
            raise ValueError(f"to {RESULTS[self.result]}, say by which field")
        numbers = (self.limit, self.skip, self.at_least, self.at_most)
        if any(number is not None and not 1 <= number < 2**31 for number in numbers):
            raise ValueError("`limit`, `skip`, `at_least` and `at_most` are at least 1")
        if (self.at_least or self.at_most) and self.result not in ("group", "distinct"):
            raise ValueError("`at_least` and `at_most` go with the results group and distinct")
        needed = {"share": 1, "difference": 2}.get(self.result)
        if needed and len(self.parts) != needed:
            raise ValueError(f"to {RESULTS[self.result]}, the number of parts must be {needed}")
        if self.parts and (self.by or self.limit):
            raise ValueError("parts cannot be sorted or grouped by a field, or have a limit")
        if any(part.test == "shows" for part in self.parts):
            raise ValueError("what a picture shows cannot be asked in one of the parts")
        if len(self.conditions) > MOST_CONDITIONS:
            raise ValueError(f"a query has at most {MOST_CONDITIONS} conditions")

    @staticmethod
    def parse(data: Any) -> "CollectionQuery":
        """From its JSON, or from an answer's that holds it as `query`."""
        try:
            return _adapter().validate_python(
                data.get("query", data) if type(data) is dict else data
            )
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, e['loc'])) or 'query'}: "
                f"{e['msg'].removeprefix('Value error, ')}"
                for e in error.errors()[:3]
            )
            raise InputError(f"That is not a query. {'; '.join(faults)}.") from error

    @property
    def conditions(self) -> list[Condition]:
        """All of them, wherever they stand."""
        return list(within((*self.where, *self.parts)))

    @property
    def looks_at_pictures(self) -> bool:
        return any(condition.test == "shows" for condition in self.where)

    def loosened(self, names: Container[str | None]) -> "CollectionQuery":
        """With the near cases of the conditions on these fields."""

        def loose(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
            return tuple(
                replace(c, of=loose(c.of))
                if c.is_group and not c.negated
                else replace(c, loose=c.loose or (c.field in names and not c.negated))
                for c in conditions
            )

        return replace(self, where=loose(self.where), parts=loose(self.parts))

    def to_dict(self) -> dict[str, Any]:
        """Without what has its default, so that it is short enough to edit."""
        return {"where": [], **_as_json(self)}

    def __str__(self) -> str:
        subject = f"items where {_all(self.where)}" if self.where else "all items"
        number = f" {self.limit}" if self.limit and self.limit > 1 else ""
        number += f" but {self.skip}" if self.skip else ""
        size = "smallest" if self.descending else "largest"
        largest = f", and take the{number} {size}" if self.limit else ""
        order = f", by {self.by}{' in reverse' if self.descending else ''}" if self.by else ""
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        sized = " and ".join(f"{words} {bound}" for words, bound in bounds if bound)
        sized = sized and f", keeping those that {sized} of the items have"
        parts = [f"those where {part}" for part in self.parts]
        listed = f"{'; '.join(parts)}, among {subject}" if parts else subject
        page = f", pass over {self.skip}" if self.skip else ""
        page += f", and take {self.limit}" if self.limit else ""
        actions = {
            "list": f"List {listed}{order}{page}",
            "count": f"Count {listed}",
            "first": f"Take the first{number} by {self.by} of {subject}",
            "last": f"Take the last{number} by {self.by} of {subject}",
            "group": f"Count {subject}, for each {self.by}{sized}{largest}",
            "distinct": f"Count the different values of {self.by} in {subject}{sized}",
            "average": f"Average {self.by} over {subject}",
            "sum": f"Add up {self.by} over {subject}",
            "share": f"Of {subject}, take the share of {''.join(parts)}",
            "difference": f"Of {subject}, count {' against '.join(parts)}",
        }
        qualified = ", with qualified attributions" if self.attribution == "any" else ""
        return f"{actions[self.result]}{qualified}."


def within(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Each condition, and those that stand in it."""
    for condition in conditions:
        yield condition
        yield from within(condition.of)


def spoken(field: str) -> str:
    """A field's name, as a noun."""
    return _SPOKEN.get(field, field)


def _either(values: Iterable[str]) -> str:
    return " or ".join(f"“{value}”" for value in values)


def _all(conditions: Iterable[Condition]) -> str:
    return ", and ".join(map(str, conditions))


def _as_json(value: Any) -> Any:
    if isinstance(value, Condition | CollectionQuery):
        return {
            field.name: _as_json(own)
            for field in dataclasses.fields(value)
            if (own := getattr(value, field.name)) != field.default
            or field.name in ("test", "result")
        }
    if isinstance(value, tuple | list):
        return list(map(_as_json, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


@cache
def _adapter() -> TypeAdapter[CollectionQuery]:
    return TypeAdapter(CollectionQuery)
