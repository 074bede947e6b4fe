"""What an experiment gives back: tables, with what a reader must know to judge them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, TypeVar

from morelli.auditing import Audit
from morelli.errors import UsageError
from morelli.estimator.curve import Curve
from morelli.hashing import digest
from morelli.ingest import Skipped
from morelli.stats.performance import paired_interval

T = TypeVar("T")
Cell = str | int | float | None

TITLES = {
    "explanations": "Explanations (A-MAR, Table 2)",
    "reasoning": "Reasoning (A-MAR, Table 3)",
    "planners": "Planners (A-MAR, Table 4)",
    "retrieval": "Retrieval (AQUA)",
    "prompting": "Prompting (the radio paper, Figure 1)",
    "stability": "Stability (the radio paper, Figure 2)",
    "curve": "Learning curve (the radio paper, Table 1)",
    "timing": "Time (the radio paper, Table 2)",
    "mismatch": "Another prompt than in tuning (the radio paper, Appendix D)",
}


@dataclass(frozen=True)
class FindingsTable:
    """One table of an experiment. Each row has its cells by column."""

    title: str
    rows: list[dict[str, Cell]]
    digits: int = 1

    @property
    def columns(self) -> list[str]:
        return list({name: None for row in self.rows for name in row})

    def shown(self) -> list[list[str]]:
        """The header and the rows, as text."""

        def text(cell: Cell) -> str:
            return f"{cell:.{self.digits}f}" if isinstance(cell, float) else str(cell)

        cells = ([row.get(name) for name in self.columns] for row in self.rows)
        return [self.columns, *(["–" if c is None else text(c) for c in row] for row in cells)]


@dataclass(frozen=True)
class Findings:
    """One experiment's tables, its setting and its notes."""

    name: str
    title: str
    setting: dict[str, Any]  # models, data and sample size
    tables: list[FindingsTable]
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    samples: list[dict[str, Any]] = field(default_factory=list, repr=False)  # each thing scored
    drawn: Audit | Curve | None = field(default=None, repr=False)  # what the figures show

    @classmethod
    def of(cls, name: str, *parts: Any, **named: Any) -> "Findings":
        """Of one of the papers' experiments, under its title."""
        return cls(name, TITLES[name], *parts, **named)

    def to_dict(self) -> dict[str, Any]:
        return {
            "experiment": self.name,
            "setting": self.setting,
            "tables": [{"title": table.title, "rows": table.rows} for table in self.tables],
            "notes": self.notes,
            "skipped": [vars(entry) for entry in self.skipped],
        }

    def markdown(self) -> str:
        def plain(text: str) -> str:
            return escape(" ".join(text.split()), quote=False).replace("|", "\\|")

        setting = "; ".join(f"{name}: {value}" for name, value in self.setting.items())
        parts = [f"# {self.title}", plain(setting)]
        for table in self.tables:
            header, *rows = table.shown()
            lines = (
                f"| {' | '.join(map(plain, r))} |" for r in (header, ["---"] * len(header), *rows)
            )
            parts += [f"## {table.title}", "\n".join(lines)]
        return "\n\n".join([*parts, *map(plain, self.notes)]) + "\n"

    def _repr_markdown_(self) -> str:
        return self.markdown()


def sample(things: Iterable[T], limit: int | None, first: Callable[[T], bool] = bool) -> list[T]:
    """The same fair draw on every run, of which a smaller one is always a part."""
    if limit is not None and limit < 1:
        raise UsageError(f"The limit is {limit}. Give 1 or more.")
    mixed = sorted(things, key=lambda one: (not first(one), digest(str(getattr(one, "id", one)))))
    return mixed[:limit]


def difference(first: Sequence[float | None], second: Sequence[float | None]) -> str | None:
    """The mean of `first` less `second` with its 95% interval, over the pairs that have both."""
    pairs = [(a, b) for a, b in zip(first, second, strict=True) if a is not None and b is not None]
    if len(pairs) < 2:
        return None
    mean, low, high = paired_interval(pairs)
    return f"{mean:+z.2f} ({low:+z.2f} to {high:+z.2f})"
