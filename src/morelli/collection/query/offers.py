"""The fields and values that a filter offers. They are read from public columns only."""

from collections import Counter
from itertools import islice

from morelli.collection.query import spoken
from morelli.collection.query.fields import FIELDS, ITEMS
from morelli.collection.query.table import MOST_VALUES, QueryTable
from morelli.text.names import fold

_TITLES = {
    "label": "class",
    "text": "title or description",
    "maker text": "maker, as written",
    "qualifier": "attribution",
    "date text": "date, as written",
    "accession": "accession number",
    "ra": "right ascension",
    "dec": "declination",
}
_NOT_OFFERED = ("description", "text", "picture")


def offered_fields(table: QueryTable) -> dict[str, str]:
    """The name of each field and column that this collection uses, with its words for a reader."""
    return table.collection.derived(offered_fields, lambda: _fields(table))


def _fields(table: QueryTable) -> dict[str, str]:
    names = [name for name in FIELDS if table.is_in_sample(name)]
    names += [table.understood_as(table.resolved(name)) for name in table.column_names]
    titles = {}
    for name in names:
        title = name if table.field(name).is_column else _TITLES.get(name, spoken(name))
        unit = table.unit(name)
        titles[name] = f"{title} ({unit})" if unit not in title else title
    return titles


def offered_values(table: QueryTable, name: str, typed: str, most: int) -> dict[str, int]:
    """The commonest of a field's values that hold what has been typed, with their counts."""
    name, typed = table.understood_as(table.resolved(name)), typed.strip()
    if name in _NOT_OFFERED and not table.field(name).is_column:
        return {}
    known = table.collection.derived((offered_values, name), lambda: _values(table, name))
    sought = fold(typed)
    found = dict(islice(((value, n) for key, value, n in known if sought in key), most))
    if len(found) < most and typed and name != "maker" and len(known) >= MOST_VALUES // 2:
        rarer = table.counted(name, holding=typed).most_common()
        found |= {value: n for value, n in rarer if sought in fold(value) and value not in found}
    return dict(islice(found.items(), most))


def _values(table: QueryTable, name: str) -> list[tuple[str, str, int]]:
    """Each folded and as it is, with its count."""
    if table.field(name) is FIELDS["maker"]:
        rows = table.collection.database.rows
        counts = Counter(dict(rows("SELECT name, count(DISTINCT item) FROM makers GROUP BY 1")))
        unnamed = f"FROM {ITEMS} WHERE items.id NOT IN (SELECT item FROM makers)"
        schools = rows(f"SELECT {FIELDS['maker text'].sql}, count(*) {unnamed} GROUP BY 1")
        counts.update({school: number for school, number in schools if school})
    elif table.field(name) is FIELDS["date"]:
        counts = table.distinct("century") + table.distinct("decade")
    else:
        counts = table.distinct(name)
    return [(fold(value), value, number) for value, number in counts.most_common()]
