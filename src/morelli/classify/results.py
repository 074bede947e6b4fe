"""What classifying gives back."""

import csv
import io
import json
from dataclasses import asdict, dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from morelli.errors import UsageError
from morelli.files import write_atomically
from morelli.ingest import Skipped
from morelli.stats import Performance

FORMATS = (".csv", ".jsonl")
ROWS_IN_NOTEBOOK = 20


@dataclass(frozen=True)
class Prediction:
    id: str
    label: str | None = None  # None when the image could not be labelled
    probabilities: dict[str, float] | None = None
    unsure: bool = True
    examples: tuple[str, ...] = ()  # the nearest labelled items, nearest first
    truth: str | None = None  # the source's own label, used only to report the error

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Classification:
    method: str
    predictions: list[Prediction]
    performance: Performance | None = None  # where the sources had labels
    skipped: list[Skipped] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def save(self, path: str | Path) -> None:
        """Write the predictions as CSV or JSON Lines, as the suffix says."""
        path = Path(path)
        check_format(path)
        if path.suffix.lower() == ".csv":
            write_atomically(path, self._csv().encode("utf-8"))
        else:
            lines = (json.dumps(p.to_dict()) + "\n" for p in self.predictions)
            write_atomically(path, "".join(lines).encode("utf-8"))

    def _csv(self) -> str:
        classes = next((list(p.probabilities) for p in self.predictions if p.probabilities), [])
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["id", "label", *(f"p({c})" for c in classes), "unsure", "examples"])
        for p in self.predictions:
            shares = [f"{p.probabilities[c]:.4f}" if p.probabilities else "" for c in classes]
            cells = [p.id, p.label or "", *shares, str(p.unsure).lower(), ";".join(p.examples)]
            writer.writerow(map(_as_text, cells))
        return text.getvalue()

    def _repr_html_(self) -> str:
        error = f", error {self.performance.rate}" if self.performance else ""
        rows = "".join(
            f"<tr><td>{escape(p.id)}</td><td>{escape(p.label or '')}</td>"
            f"<td>{max((p.probabilities or {'': 0}).values()):.2f}</td></tr>"
            for p in self.predictions[:ROWS_IN_NOTEBOOK]
        )
        return (
            f"<table><caption>{len(self.predictions)} images by {self.method}{error}</caption>"
            f"<tr><th>id</th><th>label</th><th>probability</th></tr>{rows}</table>"
        )


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f"Cannot write {path}. Give a name that ends in {' or '.join(FORMATS)}.")


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
