"""What classifying gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from morelli.ingest import Skipped
from morelli.sheets import write_table
from morelli.stats import Performance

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
    basis: str | None = None  # of the label: "scores", a "reply", or the "votes" of several
    ra: float | None = None  # ICRS, in degrees
    dec: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Classification:
    method: str
    predictions: list[Prediction]
    performance: Performance | None = None  # where the sources had labels
    skipped: list[Skipped] = field(default_factory=list)
    level: float | None = None  # of the conformal sets
    notes: list[str] = field(default_factory=list)
    stopped: str | None = None  # why the run ended before its last image

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def save(self, path: str | Path) -> None:
        """Write the predictions as a table or as DS9 regions, as the suffix says."""
        classes = next((list(p.probabilities) for p in self.predictions if p.probabilities), [])
        placed = any(p.ra is not None for p in self.predictions)
        save_predictions(Path(path), self.predictions, classes, placed)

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


def save_predictions(
    path: Path, predictions: Iterable[Prediction], classes: Sequence[str], placed: bool
) -> None:
    """With `placed`, there are columns for the coordinates."""
    lists = ("examples", "candidates", "warnings")
    columns: dict[str, type] = {"id": str, "label": str}
    columns |= {f"p({name})": float for name in classes} | {"unsure": bool}
    columns |= dict.fromkeys((*lists, "outcome", "basis"), str)
    columns |= dict.fromkeys(("ra", "dec") if placed else (), float)

    def flat(p: Prediction) -> dict[str, Any]:
        shares = {f"p({name})": round(share, 4) for name, share in (p.probabilities or {}).items()}
        return p.to_dict() | shares | {name: ";".join(getattr(p, name) or ()) for name in lists}

    nested = path.suffix.lower() == ".jsonl"
    write_table(path, columns, map(Prediction.to_dict if nested else flat, predictions))
