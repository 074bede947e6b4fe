"""A query's names and values, as the collection has them. What cannot match is said."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from morelli.collection.query import TESTS, YEAR_FIELDS, CollectionQuery, Condition
from morelli.collection.query.fields import century_of, decade_of
from morelli.collection.query.selection import ItemSelection, span_of, values_taken
from morelli.collection.query.table import QueryTable
from morelli.collection.query.value_tests import TEXT_TESTS, stemmed, value_key
from morelli.errors import UsageError
from morelli.fields import nationality_named, persons, read_makers, read_period
from morelli.fields.makers import Maker
from morelli.text.names import fold, surname

NEAREST = 3  # values that are offered
LIKENESS = 0.7  # of their spelling, by difflib
LOOKED_UP = 20  # values of one condition, each of which may take a pass over the table


@dataclass
class Resolution:
    """`notes` say how values were taken. With any `lacks`, the table cannot answer."""

    table: QueryTable
    notes: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)

    def query(self, query: CollectionQuery) -> CollectionQuery:
        by = query.by and self.table.understood_as(self.table.resolved(query.by))
        if by and query.result not in ("list", "count"):
            self._need(by)
        return replace(
            query, where=self.conditions(query.where), parts=self.conditions(query.parts), by=by
        )

    def conditions(self, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        return tuple(map(self._condition, conditions))

    def _condition(self, given: Condition) -> Condition:
        if given.is_group:
            inner = (replace(c, loose=c.loose or given.loose) for c in given.of)
            return replace(given, of=self.conditions(inner), loose=False)
        if given.test == "shows":
            return replace(given, field="picture")
        table = self.table
        name = table.resolved(given.field)
        # Words are sought in the cell itself, which may hold more than was understood of it.
        if given.test == "is" or given.test not in TEXT_TESTS:
            name = table.understood_as(name)
        other = given.other and table.understood_as(table.resolved(given.other))
        values = tuple(value.strip() for value in given.values if value.strip())
        condition = replace(
            given, field=name, other=other, values=values, of=self.conditions(given.of)
        )
        if condition.test == "known":
            if not table.has(name):
                self.notes.append(f"No item has a value for “{name}”.")
        elif other:
            self._need(name)
            self._say_what_is_taken(condition)
        elif condition.test not in TEXT_TESTS:
            self._need_amounts(name)
        elif condition.test == "is" and name in YEAR_FIELDS and not table.field(name).is_column:
            self._need(name)
            return _any_of([self._period(name, value) for value in values], condition)
        else:
            return self._with_values(self._respelt(condition))
        return condition

    def _period(self, name: str, value: str) -> Condition:
        """A lone "-1900" is the counterpart of "1850-", unless some item is from a year BC."""
        open_start = re.fullmatch(r"[-–—]\s*(\d+)", value)
        if open_start and not self._can_hold(Condition(name, "below", high=1)):
            value = f"..{open_start[1]}"
        return period_condition(name, value)

    def _respelt(self, condition: Condition) -> Condition:
        """As the field writes its values: "19th century" for "19th", "French" for "France"."""
        name, values = condition.field, condition.values
        if condition.test != "is" or self.table.field(name).is_column:
            return condition
        if name == "nationality":
            column = self.table.column_called(name)
            if column and column != name and not all(map(nationality_named, values)):
                return replace(condition, field=column)
            values = tuple(nationality_named(value) or value for value in values)
        elif name in ("century", "decade"):
            values = tuple(_named_span(name, value) for value in values)
        elif name == "maker":
            values = tuple(name for value in values for name in self._names_in(value))
        return replace(condition, values=values)

    def _names_in(self, value: str) -> list[str]:
        """A cell may be given whole, with the maker's life."""
        makers = () if self.table.makers_called(value) else read_makers(value)
        if makers and all(not m.qualifier and self.table.makers_called(m.name) for m in makers):
            return [maker.name for maker in makers]
        return [value]

    def _with_values(self, condition: Condition) -> Condition:
        """Where no value is just so, but some have those words, they are taken."""
        name, schools = condition.field, []
        for value in condition.values[:LOOKED_UP]:
            alone = Condition(name, condition.test, (value,))
            if (name, condition.test) == ("maker", "is") and self.table.makers_called(value):
                self._say_who(value)
            elif self._can_hold(alone):
                continue
            elif name == "maker" and self._can_hold(_unnamed(value)):
                schools.append(value)
                self._say_who_else(value)
            elif condition.test == "is" and self._can_hold(replace(alone, loose=True)):
                condition = replace(condition, loose=True)
                if name == "medium":
                    return self._with_values(replace(condition, test="has", loose=False))
            elif self._need(name, value):
                self.notes.append(self._no_match(alone))
        if not schools:
            return condition
        named = tuple(value for value in condition.values if value not in schools)
        own = [Condition(name, condition.test, named)] if named else []
        return _any_of([*own, *map(_unnamed, schools)], condition)

    def _can_hold(self, condition: Condition) -> bool:
        return ItemSelection(self.table, [condition], firm=False).has_any()

    def _need(self, name: str, value: str = "") -> bool:
        if not self.table.has(name):
            self.lacks.append(f"No item has a value for “{name}”.{self._elsewhere(name, value)}")
        return self.table.has(name)

    def _need_amounts(self, name: str) -> None:
        anything = Condition(name, "between", low=-1e300, loose=True)
        if self._need(name) and not self._can_hold(anything):
            shown = _quoted(value for value, _ in self.table.distinct(name).most_common(NEAREST))
            self.lacks.append(f"No value of “{name}” is a plain number or a date: {shown}.")

    def _say_what_is_taken(self, condition: Condition) -> None:
        other = condition.other or ""
        if not self._need(other) or not condition.of:
            return
        whose = condition.compared_with
        values = values_taken(self.table, condition)
        span = None if condition.test == "is" else span_of(values)
        if span:
            self.notes.append(
                f"For {whose}, it takes {' to '.join(f'{end:g}' for end in dict.fromkeys(span))}."
            )
        elif not values or condition.test != "is":
            self.lacks.append(f"It does not give {whose}.")

    def _say_who(self, value: str) -> None:
        people = persons([Maker(name) for name in self.table.makers_called(value)])
        if len(people) > 1:
            names = _quoted(own[0].name for own in people[: 2 * NEAREST])
            self.notes.append(f"“{value}” is the name of {len(people)} makers, such as {names}.")

    def _say_who_else(self, school: str) -> None:
        people = Condition("nationality", "is", (nationality_named(school) or school,))
        if ItemSelection(self.table, [people, Condition("maker", "known")]).has_any():
            self.notes.append(
                f"“{school}” finds the works whose maker has no name. For those of named makers "
                "too, filter by nationality."
            )

    def _no_match(self, condition: Condition) -> str:
        name, (value,) = condition.field, condition.values
        known = self.table.makers if name == "maker" else self.table.distinct(name)
        near = _nearest(value, known, are_people=name == "maker")
        advice = f" The nearest: {_quoted(near)}." if near else ""
        verb = TESTS[condition.test].verb
        return f"No item's {name} {verb} “{value}”.{advice}{self._elsewhere(name, value)}"

    def _elsewhere(self, name: str, value: str) -> str:
        for column in self.table.columns.values() if value else ():
            if column.name != name and value_key(value) in map(value_key, column.examples):
                return f" “{value}” is a value of the column “{column.name}”."
        return ""


def period_condition(name: str, text: str) -> Condition:
    """That a date lies in a period such as "1880s", "before 1900" or "1880..1889"."""
    period = read_period(text)
    if period is None:
        raise UsageError(
            f"{text!r} is no date. Write 1885, 1880..1889, 1880s, 19th century or before 1900."
        )
    wide = period.widened()
    return Condition(name, "between", low=wide.first, high=wide.last)


def _any_of(conditions: list[Condition], like: Condition) -> Condition:
    own = tuple(replace(condition, loose=like.loose) for condition in conditions)
    return replace(own[0] if len(own) == 1 else Condition(test="any", of=own), negated=like.negated)


def _unnamed(school: str) -> Condition:
    """That the record names no one, and says such a thing as "Flemish"."""
    unknown = Condition("maker", "known", negated=True)
    return Condition(test="all", of=(Condition("maker text", "has", (school,)), unknown))


def _named_span(name: str, value: str) -> str:
    if name == "century" and value.isdecimal() and 0 < len(value) <= 2:
        return century_of(100 * int(value) - 1)
    period = read_period(value) or read_period(f"{value} {name}")
    if period is None or period.first is None or period.last is None:
        return value
    named, length = (century_of, 100) if name == "century" else (decade_of, 10)
    middle = (period.first + period.last) // 2
    return named(middle) if period.last - period.first <= length else value


def _nearest(value: str, known: Iterable[str], *, are_people: bool) -> list[str]:
    """Those that have its words, and then those that are spelt most like it."""
    holding = [own for own in known if stemmed(value) in stemmed(own)]
    spellings = {fold(own): own for own in known}
    spellings |= {fold(surname(own)): own for own in known if are_people}
    alike = get_close_matches(fold(value), spellings, NEAREST, LIKENESS)
    return list(dict.fromkeys([*holding, *(spellings[own] for own in alike)]))[:NEAREST]


def _quoted(values: Iterable[str]) -> str:
    return ", ".join(f"“{value}”" for value in values)
