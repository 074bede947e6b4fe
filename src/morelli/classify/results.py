"""What classifying gives back."""

import csv
import io
import json
from dataclasses import asdict, dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from morelli.files import as_cell, check_suffix, write_atomically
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
    candidates: tuple[str, ...] | None = None  # the conformal set, where there is a calibration
    warnings: tuple[str, ...] = ()
    outcome: str = "complete"  # or why there is no label
    reply: str | None = None  # what the model wrote, if it wrote

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Classification:
    method: str
    predictions: list[Prediction]
    performance: Performance | None = None  # where the sources had labels
    skipped: list[Skipped] = field(default_factory=list)
    level: float | None = None  # of the conformal sets

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def save(self, path: str | Path) -> None:
        """Write the predictions as CSV or JSON Lines, as the suffix says."""
        path = Path(path)
        check_suffix(path, FORMATS)
        if path.suffix.lower() == ".csv":
            write_atomically(path, self._csv().encode("utf-8"))
        else:
            lines = (json.dumps(p.to_dict()) + "\n" for p in self.predictions)
            write_atomically(path, "".join(lines).encode("utf-8"))

    def _csv(self) -> str:
        classes = next((list(p.probabilities) for p in self.predictions if p.probabilities), [])
        text = io.StringIO()
        writer = csv.writer(text)
        lists = ("examples", "candidates", "warnings")
        writer.writerow(["id", "label", *(f"p({c})" for c in classes), "unsure", *lists, "outcome"])
        for p in self.predictions:
            shares = [f"{p.probabilities[c]:.4f}" if p.probabilities else "" for c in classes]
            joined = [";".join(getattr(p, name) or ()) for name in lists]
            cells = [p.id, p.label or "", *shares, str(p.unsure).lower(), *joined, p.outcome]
            writer.writerow(map(as_cell, cells))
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
