"""What is said of one image."""

from dataclasses import dataclass, field

NOVEL = "novel"


@dataclass(frozen=True)
class ImageLabel:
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
    novelty: float | None = None  # 1 is as far from the labelled images as they lie from each other
    likeness: float | None = None  # to the examples that were given as `like`, from -1 to 1
    tags: dict[str, float] | None = None  # the probability of each that many labelled images have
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
        share = (self.probabilities or {}).get(self.label or "")
        return "" if share is None else f"{share:.2f}"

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
