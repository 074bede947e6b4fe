"""What the readers produce, before anything is stored."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """An item as a table row or a lone image describes it."""

    id: str
    origin: str  # where to point the user: "paintings.csv, line 14"
    source: str
    label: str | None = None
    description: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    images: dict[str, Path] = field(default_factory=dict)  # by the name of the view
    documents: tuple[Path, ...] | None = None  # None where nothing is said of them
    lone: bool = False  # nothing but an image file


@dataclass(frozen=True)
class Skipped:
    source: str
    reason: str

    @classmethod
    def because(cls, path: Path, error: Exception | str) -> "Skipped":
        return cls(str(path), str(error).removeprefix(f"{path}: "))
