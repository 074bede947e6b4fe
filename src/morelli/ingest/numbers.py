"""Numbers with decimal commas, as spreadsheets write them in much of the world."""

import re
from collections.abc import Collection

from morelli.ingest.options import Reading, Unsettled
from morelli.ingest.tables import Table

_GROUPING = " \u00a0\u202f'’"
_NUMBER = re.compile(
    rf"[-+]?(\d+|[1-9]\d{{0,2}}(\.\d{{3}})+|\d{{1,3}}([{_GROUPING}]\d{{3}})+)(,\d+)?([eE][-+]?\d+)?"
)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,250 and 1.250
_POINTED = re.compile(r"[-+]?\d+\.\d+")


def with_decimal_commas(
    table: Table, names: Collection[str | None], angles: Collection[str | None], options: Reading
) -> set[str]:
    """Columns of numbers such as 12,5. Those of `names`, such as ids, are no numbers.

    A column whose only marks are like that of 1,250 may have either meaning. The user is asked,
    unless the table shows that it comes from where the point is decimal.
    """
    is_typed = table.is_sheet  # whose own numbers have points, wherever it comes from
    samples = {name: table.sample(name) for name in table.header if table.separator or is_typed}

    def fits(value: str) -> bool:
        return _is_number_or_word(value) or (is_typed and bool(_POINTED.fullmatch(value)))

    marked: dict[str, dict[bool, str]] = {  # a value that is surely decimal, and one that is not
        name: {}
        for name, sample in samples.items()
        if name not in names
        and (table.column(name).has_comma or any(map(_EITHER.fullmatch, sample)))
        and all(map(fits, sample))
    }
    has_points = not is_typed and any(
        _POINTED.fullmatch(value) and not _EITHER.fullmatch(value)
        for name in samples.keys() - set(names)
        for value in samples[name]
    )
    may_group_by_points = options.decimal_mark == "comma" or (
        table.separator == ";" and not has_points
    )
    has_commas = any(table.column(name).has_comma for name in marked)
    for cells in table.cells() if has_commas or (marked and may_group_by_points) else ():
        for name in list(marked):
            value = cells.get(name, "")
            if not fits(value):
                del marked[name]
            elif is_typed and "," not in value:
                continue
            elif _EITHER.fullmatch(value) and name not in angles:
                marked[name].setdefault(False, value)
            elif True not in marked[name] and _has_decimal_comma(value):
                marked[name][True] = value
    sure = {name for name, values in marked.items() if True in values}
    doubtful = {
        name: values[False] for name, values in marked.items() if values and name not in sure
    }
    if options.decimal_mark == "comma":
        return sure | doubtful.keys()
    if is_typed or (table.separator == "," and has_points):
        # Here 3,4 may be a list. It stays as it is, unless it shows what 1,250 beside it means.
        sure = {name for name in sure if False in marked[name] or name in angles}
    asks = not (options.decimal_mark or options.keeps_rows)  # those rows are only copied
    for name, value in doubtful.items() if asks else ():
        # Where the comma is decimal, it does not part the columns: a semicolon mostly does.
        is_unshown = table.separator != "," and not has_points
        if sure or (is_unshown and ("," in value or table.separator == ";")):
            example = "1,250" if options.is_private(name) else value
            raise Unsettled(
                f"{table.path}: in {name!r}, the mark of a number such as {example} may be "
                "decimal, or may stand between thousands.",
                "decimal_mark",
            )
    return sure


def says_total(cell: str) -> bool:
    return cell.casefold().rstrip(":") in ("total", "totals", "sum", "grand total")


def with_point(value: str, table: Table) -> str:
    """Of a cell in such a column: `1 250,25` as `1250.25`. A sheet's own 1.125 stays."""
    if not _NUMBER.fullmatch(value) or (table.is_sheet and "," not in value):
        return value
    return re.sub(f"[.{_GROUPING}]", "", value).replace(",", ".")


def _is_number_or_word(value: str) -> bool:
    return bool(_NUMBER.fullmatch(value)) or not re.search(r"\d", value)


def _has_decimal_comma(value: str) -> bool:
    is_two_years = re.fullmatch(r"\d{4},\d{4}", value)
    return "," in value and bool(_NUMBER.fullmatch(value)) and not is_two_years
