"""What classifying gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from morelli.ingest import Skipped
from morelli.notebook import html_table
from morelli.sheets import write_table
from morelli.stats import Performance
from morelli.text.cells import HeaderValues
from morelli.version import __version__


@dataclass(frozen=True)
class Prediction:
    """The label of one image, with the reasons to doubt it."""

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

    @property
    def share(self) -> str:
        """The label's probability, as it is shown."""
        return f"{self.probabilities[self.label]:.2f}" if self.probabilities and self.label else ""

    @property
    def doubts(self) -> list[str]:
        """Each reason to look at the image again, in a few words."""
        doubts = []
        if not self.label:
            doubts.append(self.outcome)
        elif self.unsure:
            doubts.append("unsure")
        doubts += self.warnings
        if self.truth not in (None, self.label):
            doubts.append(f"listed as {self.truth}")
        return doubts

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Classification:
    """The predictions of one run, and their error where the sources had labels."""

    method: str
    predictions: list[Prediction] = field(repr=False)
    performance: Performance | None = None  # where the sources had labels
    skipped: list[Skipped] = field(default_factory=list)
    level: float | None = None  # of the conformal sets
    notes: list[str] = field(default_factory=list)
    stopped: str | None = None  # why the run ended before its last image
    run: int | None = None  # under which the collection keeps its settings and results

    def to_dict(self) -> dict[str, Any]:
        """As plain values, ready for JSON."""
        return asdict(self)

    def save(self, path: str | Path) -> None:
        """Write the predictions as a table or as DS9 regions, as the suffix says."""
        classes = next((list(p.probabilities) for p in self.predictions if p.probabilities), [])
        extra = [
            name
            for name in ("truth", "ra", "dec")
            if any(getattr(p, name) is not None for p in self.predictions)
        ]
        save_predictions(
            path=Path(path),
            predictions=self.predictions,
            classes=classes,
            extra=extra,
            about=self.provenance,
        )

    def provenance(self) -> dict[str, str]:
        """For the header of a FITS table or a VOTable."""
        known = {
            "MORELLI": __version__,
            "METHOD": self.method,
            "LEVEL": self.level,
            "RUN": self.run,
        }
        return {name: str(value) for name, value in known.items() if value}

    def _repr_html_(self) -> str:
        error = f", error {self.performance.rate}" if self.performance else ""
        rows = ((p.id, p.label or "", p.share, ", ".join(p.doubts)) for p in self.predictions)
        caption = f"Labels by {self.method}: {len(self.predictions):,}{error}"
        return html_table(caption, ("id", "label", "probability", "doubts"), rows)


def save_predictions(
    path: Path,
    predictions: Iterable[Prediction],
    classes: Sequence[str],
    extra: Sequence[str],
    about: HeaderValues,
) -> None:
    """`extra` names those of `truth`, `ra` and `dec` that are to be columns."""
    lists = ("examples", "candidates", "warnings")
    columns: dict[str, type] = {"id": str, "label": str}
    columns |= {f"p({name})": float for name in classes} | {"unsure": bool}
    columns |= dict.fromkeys((*lists, "outcome", "basis"), str)
    columns |= {name: str if name == "truth" else float for name in extra}

    def flat(p: Prediction) -> dict[str, Any]:
        shares = {f"p({name})": round(share, 4) for name, share in (p.probabilities or {}).items()}
        return p.to_dict() | shares | {name: ";".join(getattr(p, name) or ()) for name in lists}

    nested = path.suffix.lower() == ".jsonl"
    write_table(path, columns, map(Prediction.to_dict if nested else flat, predictions), about)
