"""What is said of one image."""

from dataclasses import asdict, dataclass, field
from typing import Any

from morelli.astronomy.measurements import Measurements
from morelli.astronomy.triage import ARTEFACT, NO_DETECTION, UNRESOLVED

NOVEL = "novel"
SET_ASIDE = (UNRESOLVED, NO_DETECTION, ARTEFACT, NOVEL)  # findings, where other outcomes are faults
NO_IMAGE, NO_POSITION = IMAGELESS = "no image", "no position"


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
    outcome: str = "complete"  # or why there is no label, such as one of `SET_ASIDE`
    reply: str | None = None  # what the model wrote, if it wrote
    basis: str | None = None  # of the label: "scores", a "reply", or the "votes" of several
    ra: float | None = None  # ICRS, in degrees
    dec: float | None = None
    novelty: float | None = None  # 1 is as far from the labelled images as they lie from each other
    likeness: float | None = None  # to the examples that were given as `like`, from -1 to 1
    tags: dict[str, float] | None = None  # the probability of each that many labelled images have
    measurements: Measurements | None = None  # of a source on noise
    centre: tuple[float, float] | None = None  # where it was found: row and column, from the top
    edge: bool = False  # its cutout reaches past the mosaic's edge
    selected: bool | None = None  # for a sample of the purity that was asked for
    row: int | None = None  # of its table, from 0
    columns: dict[str, str] | None = field(default=None, repr=False)  # that row's cells
    repeat: int = 0  # how many earlier rows have its id

    @property
    def key(self) -> tuple[str, int]:
        """Its own, where rows share an id."""
        return self.id, self.repeat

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
        return vars(self) | {"measurements": self.measurements and asdict(self.measurements)}
